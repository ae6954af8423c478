//! Keeps a live level unseen and unheard while a clip of it plays.
//!
//! The clip covers the level's world. What is left is its canvas layers, which are hidden in the
//! renderer alone, and the sounds that the clip has too, which go on playing into a muted bus. Nothing
//! changes that a script of the level would normally look at, or that a recorder records.

use godot::classes::{AudioServer, CanvasItem, RenderingServer};
use godot::prelude::*;

use crate::kinds::{MUTED_BUS, is_sound};
use crate::scene::{IGNORED_GROUP, Loans, SceneChange, SceneIndex, SceneNode};

pub(super) struct LevelHider {
    level: InstanceId,
    /// All of the level's viewport, as a clip has the sounds of things outside the level.
    index: SceneIndex,
    /// The topmost canvas items of the level's layers.
    items: Vec<Gd<CanvasItem>>,
    loans: Loans,
}

impl LevelHider {
    /// Searches `level`, which must be in the tree. From then on it only hears of new nodes.
    pub(super) fn new(level: &Gd<Node>) -> Self {
        let top = level
            .get_viewport()
            .map_or_else(|| level.clone(), Gd::upcast);
        let mut hider = Self {
            level: level.instance_id(),
            index: SceneIndex::new(&top),
            items: Vec::new(),
            loans: Loans::default(),
        };
        let is_wanted = |node: &&SceneNode| is_sound(&node.class) || hider.is_top_item(node);
        let nodes: Vec<_> = hider
            .index
            .all()
            .into_iter()
            .filter(is_wanted)
            .cloned()
            .collect();
        for node in nodes {
            hider.meet(&node);
        }
        hider
    }

    pub(super) fn hides(&self, level: &Gd<Node>) -> bool {
        self.level == level.instance_id()
    }

    /// Call it for each step.
    pub(super) fn update(&mut self) {
        for change in self.index.update() {
            if let SceneChange::Entered(node) = change {
                self.meet(&node);
            }
        }
        self.items.retain(Gd::is_instance_valid);
        // The renderer is told again whenever the game shows one of them.
        for item in &self.items {
            RenderingServer::singleton().canvas_item_set_visible(item.get_canvas_item(), false);
        }
    }

    pub(super) fn give_back(self) {
        self.loans.give_back();
    }

    /// Hides or mutes a node, if it is one that would be seen or heard over the clip.
    fn meet(&mut self, met: &SceneNode) {
        let is_item = self.is_top_item(met);
        if !is_item && !is_sound(&met.class) {
            return;
        }
        let Some(node) = met.get() else {
            return;
        };
        let line = || std::iter::successors(Some(node.clone()), |node| node.get_parent());
        let is_in_level = line().any(|above| above.instance_id() == self.level);
        if line().any(|above| above.is_in_group(IGNORED_GROUP)) {
            return;
        }
        if is_item
            && is_in_level
            && let Ok(item) = node.clone().try_cast::<CanvasItem>()
        {
            if item
                .get_canvas_layer_node()
                .is_some_and(|it| it.get_layer() >= 0)
                && !self.items.contains(&item)
            {
                self.loans.undo_later(&item, |item| {
                    let is_visible = item.is_visible_in_tree();
                    RenderingServer::singleton()
                        .canvas_item_set_visible(item.get_canvas_item(), is_visible);
                });
                self.items.push(item);
            }
        } else if !is_item && (is_in_level || !met.class.is("AudioStreamPlayer")) {
            self.mute(node);
        }
    }

    /// Whether it is a canvas item whose parent is none.
    fn is_top_item(&self, node: &SceneNode) -> bool {
        let parent = node.parent.and_then(|parent| self.index.get(parent));
        node.class.is("CanvasItem") && parent.is_some_and(|it| !it.class.is("CanvasItem"))
    }

    /// Sends `sound` to the muted bus, which is added when the first one needs it.
    fn mute(&mut self, mut sound: Gd<Node>) {
        let mut audio = AudioServer::singleton();
        if audio.get_bus_index(MUTED_BUS) < 0 {
            let index = audio.get_bus_count();
            audio.add_bus();
            audio.set_bus_name(index, MUTED_BUS);
            audio.set_bus_mute(index, true);
            self.loans.undo_later(&audio, |mut audio| {
                let index = audio.get_bus_index(MUTED_BUS);
                if index > 0 {
                    audio.remove_bus(index);
                }
            });
        }
        if !is_muted(&sound) {
            let own_bus = sound.get("bus");
            self.loans.undo_later(&sound, move |mut sound| {
                // The game may have chosen another bus meanwhile.
                if is_muted(&sound) {
                    sound.set("bus", &own_bus);
                }
            });
            sound.set("bus", &StringName::from(MUTED_BUS).to_variant());
        }
    }
}

fn is_muted(sound: &Gd<Node>) -> bool {
    sound.get("bus").stringify() == MUTED_BUS
}
