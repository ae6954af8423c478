//! What makes a character's copy a ghost: its tint, its layers, its label and its place in a 2D level.
//!
//! In 2D the whole copy hangs under one holder, which is tinted and drawn as one picture. In 3D there
//! is no such thing, so each mesh gets materials of its own.

use ghost_core::ghost::Space;
use godot::classes::node::InternalMode;
use godot::classes::{CanvasItem, Engine};
use godot::prelude::*;

use super::label::{NameLabel, layers_property};
use super::placement::CanvasPlacement;
use super::{
    GhostStyle, Interpolation, Puppet, PuppetPlan, StyleChoice, StylePreset, alive, style,
};
use crate::engine::spatial::Spatial;
use crate::kinds::Look;
use crate::scene::{PuppetNode, copy};

impl Puppet {
    /// Copies a character under `player`, as an internal child. It starts hidden. `None` if the
    /// character is neither 2D nor 3D.
    pub(crate) fn copy_character(
        plan: PuppetPlan,
        choice: StyleChoice,
        player: &mut Gd<Node>,
    ) -> Option<Self> {
        let space = plan.part.space()?;
        let z_index = plan.live_nodes.root();
        let z_index = z_index.map_or(copy::z_index(&plan.part), |node| z_index_in_world(&node));
        let mut puppet = Self::copy(plan, space);
        let mut holder = puppet.root.node();
        let mut style = GhostStyle::new(choice.clone());
        if space == Space::TwoD {
            let mut group = style::holder_for(alive(&puppet.nodes), &choice);
            // It hangs under its player, whose z index has nothing to do with the character's.
            group.set_z_as_relative(false);
            group.set_z_index(z_index);
            group.add_child(&holder);
            holder = group.upcast();
            style.add(&holder);
        } else {
            alive(&puppet.nodes).for_each(|node| style.add(node));
        }
        player
            .add_child_ex(&holder)
            .internal(InternalMode::BACK)
            .done();
        (puppet.holder, puppet.style) = (Some(holder), Some(style));
        Some(puppet)
    }

    /// Turns a character's copy into that for a run which differs only in the nodes that it adds.
    /// Returns `false` if the copy cannot be used after all.
    pub(crate) fn change_added_parts(&mut self, plan: &PuppetPlan) -> bool {
        let (part, others) = (plan.part.clone()).visible_parts_and_others(plan.scope, &plan.wanted);
        // Whatever is made anew is not put to rest, which only the added nodes can do without.
        if !self.nodes.iter().all(PuppetNode::is_alive)
            || !self.nodes[0].is_copy_of(&part, plan.scope, plan.purpose)
        {
            return false;
        }
        let earlier = std::mem::take(&mut self.nodes);
        let ids: Vec<_> = earlier.iter().map(|it| it.node.instance_id()).collect();
        let copy = copy::update(&part, plan.scope, plan.purpose, earlier, None);
        (self.nodes, self.spared_keys) = (copy.nodes, others.into_iter().collect());
        self.take_over_at(&copy.made);
        let (Some(style), Some(holder)) = (&mut self.style, &self.holder) else {
            return false;
        };
        for freed in ids.into_iter().filter(|id| !id.lookup_validity()) {
            style.remove(freed);
        }
        if self.root.space() == Space::ThreeD {
            copy.made
                .iter()
                .for_each(|place| style.add(&self.nodes[*place].node));
        } else if style::needs_group(alive(&self.nodes), style.choice())
            != holder.is_class("CanvasGroup")
        {
            return false;
        }
        self.focus.is_alive()
    }

    /// Gives a `Line2D` a tint and a z index of its own if the run makes it top-level, as a trail
    /// often is. Such a line ignores its parent, and so gets neither from the holder.
    /// `is_top_level` is asked with each line's key.
    pub(crate) fn tint_apart(&mut self, is_top_level: impl Fn(&str) -> bool) {
        let holder = self
            .holder
            .as_ref()
            .filter(|holder| holder.is_instance_valid());
        let (Some(style), Some(z_index)) = (&mut self.style, holder.map(z_index_in_world)) else {
            return;
        };
        for made in self
            .nodes
            .iter_mut()
            .filter(|it| it.class.is("Line2D") && it.is_alive())
        {
            let (key, line) = (&made.key, &mut made.node);
            // The last run may have set this line apart, and this one may not.
            style.remove(line.instance_id());
            line.set(
                "z_index",
                &(if is_top_level(key) { z_index } else { 0 }).to_variant(),
            );
            if is_top_level(key) {
                style.add(line);
            }
        }
    }

    /// Runs `work` while a 3D ghost has its character's own materials and colours, as a run's channels
    /// have to be matched to those.
    pub(crate) fn with_own_look<T>(&mut self, work: impl FnOnce(&Self) -> T) -> T {
        let mut styled = Vec::new();
        if self.root.space() == Space::ThreeD
            && let Some(style) = &mut self.style
        {
            styled.extend(
                alive(&self.nodes)
                    .filter(|node| style.remove(node.instance_id()))
                    .cloned(),
            );
        }
        let result = work(self);
        if let Some(style) = &mut self.style {
            styled
                .iter()
                .filter(|node| node.is_instance_valid())
                .for_each(|node| style.add(node));
            style.drop_unused_materials();
        }
        result
    }

    /// Draws it on these render layers, unless they are 0. A label gets them when it is next made.
    pub(crate) fn set_layers(&mut self, layers: u32) {
        self.layers = layers;
        if layers == 0 {
            return;
        }
        let holder = self
            .holder
            .iter()
            .filter(|holder| holder.is_instance_valid());
        for node in alive(&self.nodes).chain(holder) {
            // A mesh that only cast a shadow has been taken off every layer.
            if node.get(layers_property(node)).booleanize() {
                self.loans.set(node, layers_property(node), layers);
            }
        }
    }

    /// Has a 2D copy drawn in the level, as the live character is. It does nothing for any other
    /// puppet, in the editor, or if the copy is placed already.
    ///
    /// Godot gives a canvas item its own parent again when it enters the tree, so this has to be
    /// called again after that.
    pub(crate) fn place_in_level(&mut self, player: &Gd<Node>) {
        let is_placed = self
            .placement
            .as_ref()
            .is_some_and(CanvasPlacement::is_current);
        let holder = self
            .holder
            .as_ref()
            .filter(|holder| !is_placed && holder.is_instance_valid() && holder.is_inside_tree());
        if let Some(holder) = holder.and_then(|holder| holder.clone().try_cast::<CanvasItem>().ok())
            && !self.target.is_clip()
            && !Engine::singleton().is_editor_hint()
        {
            let character = self.live_nodes.root();
            self.placement = CanvasPlacement::new(&holder, player, character);
        }
    }

    /// `None` if it is not placed in a level, and otherwise whether that level is still there.
    pub(crate) fn has_level(&self) -> Option<bool> {
        self.placement.as_ref().map(CanvasPlacement::is_current)
    }

    /// Gives up a copy's places in its level and among the labels, as it leaves the tree.
    pub(crate) fn leave_level(&mut self) {
        self.placement = None;
        if let Some(label) = &self.label {
            label.release_place();
        }
    }

    /// Keeps a 2D copy's place among the level's y-sorted nodes. Call it after each pose.
    pub(crate) fn follow_level(&mut self) {
        if let Some(placement) = &mut self.placement
            && self.focus.is_alive()
        {
            let focus = &self.focus;
            placement.update(|| Vector2::new(focus.position().x, focus.position().y));
        }
    }

    /// Whether it has a ghost's look. A character's copy always has, and a ghost that the game
    /// built has from the first [`Self::set_tint`] on.
    pub(crate) fn is_tinted(&self) -> bool {
        self.style.is_some()
    }

    /// Multiplies the puppet's colours by `tint`.
    pub(crate) fn set_tint(&mut self, tint: Color) {
        // Only a ghost that the game built has no style yet. It is made translucent and no more.
        let style = self.style.get_or_insert_with(|| {
            let mut style = GhostStyle::new(StyleChoice {
                preset: StylePreset::Plain,
                material: None,
            });
            match &self.root {
                Spatial::TwoD(root) => style.add(&root.clone().upcast()),
                Spatial::ThreeD(_) => alive(&self.nodes).for_each(|node| style.add(node)),
            }
            style
        });
        style.set_tint(tint);
    }

    /// Shows `text` above the puppet, in a child of `parent`. Empty text removes the label.
    pub(crate) fn set_label(&mut self, text: &GString, parent: &mut Gd<Node>) {
        self.remove_label();
        if !text.is_empty() && self.focus.is_alive() && self.focus.is_inside_tree() {
            let mut label = NameLabel::new(text, &self.focus, alive(&self.nodes));
            let holder = self
                .holder
                .as_ref()
                .filter(|holder| holder.is_instance_valid());
            label.set_layers(self.layers, holder.map_or(0, z_index_in_world));
            parent
                .add_child_ex(&label.anchor.node())
                .internal(InternalMode::BACK)
                .done();
            self.label = Some(label);
        }
    }

    /// Brings the label to the puppet. An opacity of 0 hides it.
    pub(crate) fn place_label(&mut self, opacity: f32, interpolation: Interpolation) {
        if let Some(label) = self.label.as_mut().filter(|label| label.is_alive()) {
            // The game may have freed the part that moves, and the caller has seen to the root.
            let focus = if self.focus.is_alive() {
                &self.focus
            } else {
                &self.root
            };
            label.follow(focus, opacity, interpolation);
        }
    }

    /// Frees the label, if there is one. It is hidden at once, as a new one may take its place in
    /// this frame.
    pub(super) fn remove_label(&mut self) {
        if let Some(mut label) = self.label.take().filter(|label| label.anchor.is_alive()) {
            label.anchor.set_visible(false);
            label.anchor.node().queue_free();
        }
    }
}

/// The z index at which `node` is drawn, its parents' included.
fn z_index_in_world(node: &Gd<Node>) -> i32 {
    let Ok(item) = node.clone().try_cast::<CanvasItem>() else {
        return 0;
    };
    let inherited = match item.get_parent() {
        Some(parent) if item.is_z_relative() => z_index_in_world(&parent),
        _ => 0,
    };
    // These are the renderer's limits, past which the setter logs an error.
    (item.get_z_index() + inherited).clamp(-4096, 4096)
}
