//! Draws a 2D copy where its character is drawn: among the level's y-sorted nodes, and just behind
//! the character.
//!
//! The copy stays a child of its player, so the game's tree is as it was. Only the renderer is told
//! that it hangs in the level, through two canvas items that have no node: one at the ghost's place,
//! which is sorted, and under it one that undoes that move and the level's own.

use std::cell::Cell;

use godot::classes::canvas_item::{ClipChildrenMode, TextureFilter, TextureRepeat};
use godot::classes::{CanvasItem, Engine, RenderingServer};
use godot::prelude::*;

use crate::scene::{Connection, Mailbox};

/// Godot numbers siblings anew whenever one comes or goes, which leaves the ghost level with the
/// character. Putting it behind again touches them all, so it is done at most this often.
const TICKS_PER_ORDERING: u64 = 30;

thread_local! {
    /// The character whose siblings were last numbered, with the tick and the frame. Every ghost of a
    /// character needs the same numbers.
    static LAST_NUMBERED: Cell<Option<(InstanceId, u64, u64)>> = const { Cell::new(None) };
}

/// The two canvas items by which a copy hangs in a level. Dropping it frees them.
pub(super) struct CanvasPlacement {
    /// The item at the ghost's place, which the level sorts.
    sorted: Rid,
    /// The item under that, which leads back to global space.
    undoing: Rid,
    holder: Gd<CanvasItem>,
    /// `None` if the character is at the top of its canvas.
    level: Option<Gd<CanvasItem>>,
    character: Option<Gd<CanvasItem>>,
    /// What those two were last given.
    transforms: Option<[Transform2D; 2]>,
    /// How often it has been updated. The first few updates always order the siblings.
    updates: u32,
    /// Whether the character's siblings have changed since they were numbered, and what tells of that.
    is_disordered: bool,
    changes: Mailbox<()>,
    _connection: Option<Connection>,
}

impl CanvasPlacement {
    /// `None` if there is no level to draw `holder` in, which then stays where its player is.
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
        for item in [sorted, undoing] {
            server.canvas_item_set_visibility_layer(item, u32::MAX);
        }
        server.canvas_item_set_draw_index(sorted, i32::MAX);
        let changes = Mailbox::default();
        let listen = |level: &Gd<CanvasItem>| {
            let changes = changes.clone();
            Connection::new(level, "child_order_changed", move |_| {
                changes.open().push(())
            })
        };
        Some(Self {
            _connection: level.as_ref().map(listen),
            changes,
            is_disordered: false,
            sorted,
            undoing,
            holder: holder.clone(),
            level,
            character,
            transforms: None,
            updates: 0,
        })
    }

    /// False once the level is gone, when the placement has to be made anew.
    pub(super) fn is_current(&self) -> bool {
        self.level
            .as_ref()
            .is_none_or(|level| level.is_instance_valid() && level.is_inside_tree())
    }

    /// Follows the level, and the ghost at `position`.
    pub(super) fn update(&mut self, position: impl FnOnce() -> Vector2) {
        let mut server = RenderingServer::singleton();
        if self.is_current()
            && let Some(level) = &self.level
        {
            let global = Some(level.get_global_transform())
                .filter(|global| global.determinant().is_normal());
            let to_level = global.map_or(Transform2D::IDENTITY, |global| global.affine_inverse());
            let place = if level.is_y_sort_enabled() {
                to_level * position()
            } else {
                Vector2::ZERO
            };
            let transforms = [
                Transform2D::IDENTITY.translated(place),
                to_level.translated(-place),
            ];
            let last = self.transforms.replace(transforms);
            for (item, transform) in [self.sorted, self.undoing].into_iter().zip(transforms) {
                if last != Some(transforms) {
                    server.canvas_item_set_transform(item, transform);
                }
                if last.is_none() {
                    server.canvas_item_reset_physics_interpolation(item);
                }
            }
        }
        // Godot numbers the siblings at the end of a frame in which they changed, or in which the copy
        // was added. Nothing tells of the other items at the top of a canvas, which are few.
        let has_just_changed = !self.changes.take().is_empty() || self.level.is_none();
        self.is_disordered |= has_just_changed;
        let is_due = || {
            Engine::singleton()
                .get_physics_frames()
                .is_multiple_of(TICKS_PER_ORDERING)
        };
        if self.updates < 3 || (self.is_disordered && is_due()) {
            self.order_behind_character();
            self.is_disordered = has_just_changed;
        }
        self.updates = self.updates.saturating_add(1);
    }

    fn has_level_with(&self, character: &Gd<CanvasItem>) -> bool {
        let parent = character.get_parent().map(|parent| parent.instance_id());
        self.level
            .as_ref()
            .is_some_and(|level| Some(level.instance_id_unchecked()) == parent)
    }

    /// Gives the character and what is drawn after it numbers one higher, which keeps their order.
    fn order_behind_character(&self) -> Option<()> {
        let character = self
            .character
            .as_ref()
            .filter(|character| character.is_instance_valid())?;
        let engine = Engine::singleton();
        let now = Some((
            character.instance_id(),
            engine.get_physics_frames(),
            engine.get_process_frames(),
        ));
        if self.has_level_with(character) && LAST_NUMBERED.replace(now) == now {
            let place = character.get_index_ex().include_internal(true).done();
            RenderingServer::singleton().canvas_item_set_draw_index(self.sorted, place);
            return Some(());
        }
        let siblings = match &self.level {
            Some(level) if self.is_current() => {
                level.get_children_ex().include_internal(true).done()
            }
            None if self.holder.is_instance_valid() && self.holder.is_inside_tree() => {
                let group = format!("_root_canvas{}", self.holder.get_canvas().to_u64());
                self.holder.get_tree().get_nodes_in_group(&group)
            }
            _ => return None,
        };
        let place = siblings
            .iter_shared()
            .position(|sibling| sibling.instance_id() == character.instance_id())?;
        let mut server = RenderingServer::singleton();
        server.canvas_item_set_draw_index(self.sorted, place as i32);
        for (index, sibling) in siblings.iter_shared().enumerate() {
            let item = sibling.try_cast::<CanvasItem>().ok();
            if let Some(item) =
                item.filter(|item| self.level.is_none() || !item.is_set_as_top_level())
            {
                server.canvas_item_set_draw_index(
                    item.get_canvas_item(),
                    (index + usize::from(index >= place)) as i32,
                );
            }
        }
        Some(())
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

/// Nodes work these out along the tree, so the renderer's own parents do not pass them on.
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
