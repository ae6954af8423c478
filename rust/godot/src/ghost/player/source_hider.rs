//! Keeps a live level unseen and unheard while a clip of it plays.
//!
//! The clip covers the level's world. What is left is its canvas layers, which are hidden in the
//! renderer alone, and its sounds, which go on playing into a muted bus. Nothing changes that a
//! script of the level would normally look at, or that a recorder records.

use godot::classes::RenderingServer;
use godot::classes::{AudioServer, CanvasItem, CanvasLayer};
use godot::prelude::*;

use crate::ghost::puppet::{IGNORED_GROUP, SOUNDS};

const MUTED_BUS: &str = "GhostReplayMuted";

/// The level is searched whenever the tree's size changes, and this often in case it is swapped
/// node for node.
const UPDATES_PER_SEARCH: u32 = 10;

#[derive(Default)]
pub(super) struct SourceHider {
    /// The topmost canvas items of the level's layers.
    items: Vec<Gd<CanvasItem>>,
    /// Each sound with its own bus.
    sounds: Vec<(Gd<Node>, Variant)>,
    has_added_bus: bool,
    tree_size: i32,
    updates: u32,
}

impl SourceHider {
    /// Call it for each step. `clip` is the node that shows the clip, and is left alone.
    pub(super) fn hide(&mut self, source: &Gd<Node>, clip: &Gd<Node>) {
        let tree_size = source.get_tree().get_node_count();
        if std::mem::replace(&mut self.tree_size, tree_size) != tree_size
            || self.updates.is_multiple_of(UPDATES_PER_SEARCH)
        {
            self.sounds.retain(|(sound, _)| sound.is_instance_valid());
            self.items.retain(Gd::is_instance_valid);
            self.search(source, clip, false);
        }
        self.updates = self.updates.wrapping_add(1);
        // The renderer is told again whenever the game shows one of them.
        for item in self.items.iter().filter(|item| item.is_instance_valid()) {
            RenderingServer::singleton().canvas_item_set_visible(item.get_canvas_item(), false);
        }
    }

    pub(super) fn give_back(self) {
        for item in self.items.iter().filter(|item| item.is_instance_valid()) {
            RenderingServer::singleton()
                .canvas_item_set_visible(item.get_canvas_item(), item.is_visible_in_tree());
        }
        for (mut sound, bus) in self
            .sounds
            .into_iter()
            .filter(|(sound, _)| sound.is_instance_valid())
        {
            // The game may have chosen another bus meanwhile.
            if sound.is_instance_valid() && is_muted(&sound) {
                sound.set("bus", &bus);
            }
        }
        let mut audio = AudioServer::singleton();
        let index = audio.get_bus_index(MUTED_BUS);
        if self.has_added_bus && index > 0 {
            audio.remove_bus(index);
        }
    }

    fn search(&mut self, node: &Gd<Node>, clip: &Gd<Node>, mut is_in_layer: bool) {
        if node == clip || node.is_in_group(IGNORED_GROUP) {
            return;
        }
        match_class! { node.clone(),
            layer @ CanvasLayer => is_in_layer = layer.get_layer() >= 0,
            item @ CanvasItem => {
                if std::mem::take(&mut is_in_layer) && !self.items.contains(&item) {
                    self.items.push(item);
                }
            },
        }
        if SOUNDS.iter().any(|class| node.is_class(*class)) && !is_muted(node) {
            self.mute(node.clone());
        }
        for child in node.get_children().iter_shared() {
            self.search(&child, clip, is_in_layer);
        }
    }

    fn mute(&mut self, mut sound: Gd<Node>) {
        let mut audio = AudioServer::singleton();
        if audio.get_bus_index(MUTED_BUS) < 0 {
            let index = audio.get_bus_count();
            audio.add_bus();
            audio.set_bus_name(index, MUTED_BUS);
            audio.set_bus_mute(index, true);
            self.has_added_bus = true;
        }
        self.sounds.retain(|(known, _)| *known != sound);
        self.sounds.push((sound.clone(), sound.get("bus")));
        sound.set("bus", &StringName::from(MUTED_BUS).to_variant());
    }
}

fn is_muted(sound: &Gd<Node>) -> bool {
    sound.get("bus").stringify() == MUTED_BUS
}
