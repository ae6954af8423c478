//! Draws a 2D copy where its character is drawn: among the level's y-sorted nodes, and just behind
//! the character.
//!
//! The copy stays a child of its player, so the game's tree is as it was. Only the renderer is told
//! that it hangs in the level, through two canvas items that have no node: one at the ghost's place,
//! which is sorted, and under it one that undoes that move and the level's own.

use godot::classes::canvas_item::{ClipChildrenMode, TextureFilter, TextureRepeat};
use godot::classes::{CanvasItem, RenderingServer};
use godot::prelude::*;

use super::draw_order::{PlaceBehind, Siblings};

/// The two canvas items by which a copy hangs in a level. Dropping it frees them.
pub(super) struct CanvasPlacement {
    /// The item at the ghost's place, which the level sorts.
    sorted: Rid,
    /// The item under that, which leads back to global space.
    undoing: Rid,
    /// `None` if the character is at the top of its canvas.
    level: Option<Gd<CanvasItem>>,
    /// The transforms that `sorted` and `undoing` were last given.
    transforms: Option<[Transform2D; 2]>,
    /// Keeps it behind the character. `None` without one, when the ghost is drawn after all of its
    /// level.
    _place: Option<PlaceBehind>,
}

impl CanvasPlacement {
    /// `None` if there is no level to draw `holder` in, which then stays where its player is. `holder`
    /// must be in the tree. The level is the parent of `character`, or without one that of `player`.
    pub(super) fn new(
        holder: &Gd<CanvasItem>,
        player: &Gd<Node>,
        character: Option<Gd<Node>>,
    ) -> Option<Self> {
        let is_on_canvas = |item: &Gd<CanvasItem>| {
            item.is_inside_tree() && item.get_canvas() == holder.get_canvas()
        };
        let character = character
            .and_then(|node| node.try_cast::<CanvasItem>().ok())
            .filter(is_on_canvas);
        let parent = character
            .as_ref()
            .map_or_else(|| player.get_parent(), |character| character.get_parent());
        let level = parent
            .and_then(|parent| parent.try_cast::<CanvasItem>().ok())
            .filter(is_on_canvas);
        inherit_texture_settings(holder.clone(), level.clone());
        // A hidden parent holds a model, not a level. A player's own parent is taken for the level
        // only if it sorts: it could be the character, and would hide and tint the ghost.
        let is_usable = |level: &Gd<CanvasItem>| {
            let is_group = |item: Gd<CanvasItem>| {
                item.is_class("CanvasGroup")
                    || item.get_clip_children_mode() != ClipChildrenMode::DISABLED
            };
            level.is_visible_in_tree()
                && (character.is_some() || level.is_y_sort_enabled())
                && !ancestors(level.clone()).any(is_group)
        };
        let mut server = RenderingServer::singleton();
        let parent = match &level {
            Some(level) if is_usable(level) => level.get_canvas_item(),
            None if character.is_some() => holder.get_canvas(),
            // An earlier placement may have moved the holder, so it is hung in its canvas again.
            _ => {
                server.canvas_item_set_parent(holder.get_canvas_item(), holder.get_canvas());
                return None;
            }
        };
        let [sorted, undoing] = [(); 2].map(|()| server.canvas_item_create());
        for (item, parent) in [
            (sorted, parent),
            (undoing, sorted),
            (holder.get_canvas_item(), undoing),
        ] {
            server.canvas_item_set_parent(item, parent);
        }
        // An item that a viewport's cull mask hides takes its children along, so these hide nothing.
        for item in [sorted, undoing] {
            server.canvas_item_set_visibility_layer(item, u32::MAX);
        }
        // It is drawn last, unless it is given a place behind a character.
        server.canvas_item_set_draw_index(sorted, i32::MAX);
        let siblings = match &level {
            Some(level) => Siblings::Under(level.instance_id()),
            None => Siblings::AtTopOf(parent, holder.get_tree().instance_id()),
        };
        let place =
            |character: Gd<CanvasItem>| PlaceBehind::new(siblings, sorted, character.instance_id());
        Some(Self {
            sorted,
            undoing,
            level,
            transforms: None,
            _place: character.and_then(place),
        })
    }

    /// False once the level is gone, when the placement has to be made anew.
    pub(super) fn is_current(&self) -> bool {
        self.level
            .as_ref()
            .is_none_or(|level| level.is_instance_valid() && level.is_inside_tree())
    }

    /// Follows the level, and the ghost at the global `position`, which is asked for only if the
    /// level sorts by y. The renderer is told only of a change.
    pub(super) fn update(&mut self, position: impl FnOnce() -> Vector2) {
        if self.is_current()
            && let Some(level) = &self.level
        {
            // A level that is scaled to nothing has no inverse.
            let global = Some(level.get_global_transform())
                .filter(|global| global.determinant().is_normal());
            let to_level = global.map_or(Transform2D::IDENTITY, |global| global.affine_inverse());
            let place = if level.is_y_sort_enabled() {
                to_level * position()
            } else {
                Vector2::ZERO
            };
            // Together the two are `to_level`, so the copy's own transform stays a global one.
            let transforms = [
                Transform2D::IDENTITY.translated(place),
                to_level.translated(-place),
            ];
            let last = self.transforms.replace(transforms);
            if last == Some(transforms) {
                return;
            }
            let mut server = RenderingServer::singleton();
            for (item, transform) in [self.sorted, self.undoing].into_iter().zip(transforms) {
                server.canvas_item_set_transform(item, transform);
                // It would otherwise slide in from the origin.
                if last.is_none() {
                    server.canvas_item_reset_physics_interpolation(item);
                }
            }
        }
    }
}

impl Drop for CanvasPlacement {
    fn drop(&mut self) {
        for item in [self.undoing, self.sorted] {
            RenderingServer::singleton().free_rid(item);
        }
    }
}

/// `item` and the canvas items above it.
fn ancestors(item: Gd<CanvasItem>) -> impl Iterator<Item = Gd<CanvasItem>> {
    std::iter::successors(Some(item), |item| item.get_parent()?.try_cast().ok())
}

/// Gives `holder` the texture filter and repeat that are in force at `level`. Nodes work these out
/// along the scene tree, so the renderer's own parents do not pass them on.
fn inherit_texture_settings(mut holder: Gd<CanvasItem>, level: Option<Gd<CanvasItem>>) {
    let above = || level.clone().into_iter().flat_map(ancestors);
    let filter = above()
        .map(|item| item.get_texture_filter())
        .find(|filter| *filter != TextureFilter::PARENT_NODE);
    let repeat = above()
        .map(|item| item.get_texture_repeat())
        .find(|repeat| *repeat != TextureRepeat::PARENT_NODE);
    holder.set_texture_filter(filter.unwrap_or(TextureFilter::PARENT_NODE));
    holder.set_texture_repeat(repeat.unwrap_or(TextureRepeat::PARENT_NODE));
}
