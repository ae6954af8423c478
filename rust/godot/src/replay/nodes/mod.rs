//! The nodes that a session keeps track of, by what it does with them.

mod bodies;
pub(super) mod clipboard;
pub(super) mod frozen;
mod generators;
mod node_list;
mod notifiers;
mod retimed;
pub(super) mod script_traits;
mod sounds;
mod state_watch;
mod tree_parts;
mod watched_values;

use ghost_core::replay::Environment;
use godot::classes::{Control, LineEdit, TextEdit};
use godot::prelude::*;

use super::scene;
use bodies::Bodies;
pub(super) use generators::Generators;
use node_list::{is, keep};
pub(super) use notifiers::Notifiers;
pub(super) use retimed::RetimedNodes;
pub(super) use sounds::Sounds;
pub(super) use state_watch::StateWatch;
pub(super) use tree_parts::LIVE_GROUP;
use tree_parts::TreeParts;

#[derive(Debug)]
pub(super) struct FollowedNodes {
    pub bodies: Bodies,
    pub retimed: RetimedNodes,
    pub sounds: Sounds,
    pub notifiers: Notifiers,
    pub generators: Generators,
    /// `None` if nothing is checked, and while it is lent out to read the game's variables.
    pub watch: Option<Box<StateWatch>>,
    text_fields: Vec<Gd<Control>>,
    clipboard: clipboard::ClipboardShield,
    parts: TreeParts,
    environment: Environment,
    has_details: bool,
    /// Looks for generators once a node is ready.
    on_ready: Callable,
}

impl FollowedNodes {
    /// Follows the nodes that are in the tree. Those that have yet to enter it will be announced by
    /// `node_added`.
    pub fn new(
        tree: &Gd<SceneTree>,
        environment: &Environment,
        has_details: bool,
        on_ready: Callable,
    ) -> Self {
        let mut nodes = Self {
            bodies: Bodies::default(),
            retimed: RetimedNodes::new(environment.advances_animation_trees()),
            sounds: Sounds::default(),
            notifiers: Notifiers::default(),
            generators: Generators::default(),
            watch: None,
            text_fields: Vec::new(),
            clipboard: clipboard::ClipboardShield::default(),
            parts: TreeParts::new(tree),
            environment: environment.clone(),
            has_details,
            on_ready,
        };
        nodes.start_watch();
        nodes.follow_all(tree);
        nodes
    }

    /// Numbers the nodes anew. Call it once the old scene has gone, and before the new one comes.
    pub fn start_over(&mut self, tree: &Gd<SceneTree>) {
        if self.environment.lockstep {
            std::mem::take(&mut self.sounds).give_back();
            std::mem::take(&mut self.notifiers).give_back();
            self.generators = Generators::default();
            self.parts = TreeParts::new(tree);
            self.start_watch();
            self.follow_all(tree);
        }
    }

    pub fn follow(&mut self, node: &Gd<Node>) {
        if is::<LineEdit>(node) || is::<TextEdit>(node) {
            keep(&mut self.text_fields, node.clone().cast());
        }
        if self.environment.unchanged_game {
            self.clipboard.follow(node);
        }
        if self.environment.checks_bodies() {
            self.bodies.follow(node);
        }
        if self.environment.timers_on_ticks {
            self.retimed.follow(node);
        }
        if !self.environment.lockstep {
            return;
        }
        let Some(place) = self.parts.place_of(node) else {
            return;
        };
        self.sounds.follow(node, place.part);
        self.notifiers.follow(node, place.part);
        if let Some(watch) = self.watch.as_mut().filter(|_| !place.is_tool) {
            watch.follow(node, place.part);
            self.generators
                .follow(node, place.part, watch.scripts(), &self.on_ready);
        }
    }

    /// Whether a `LineEdit` or a `TextEdit` has the keyboard.
    pub fn is_typing(&self) -> bool {
        let mut fields = self.text_fields.iter();
        // Only the main thread may ask a node.
        !self.text_fields.is_empty()
            && godot::init::is_main_thread()
            && fields.any(|field| field.is_instance_valid() && field.has_focus())
    }

    pub fn give_back(self) {
        self.clipboard.give_back();
        self.retimed.give_back();
        self.sounds.give_back();
        self.notifiers.give_back();
    }

    fn start_watch(&mut self) {
        let watch = || {
            Box::new(StateWatch::new(
                self.environment.tick_rate,
                self.has_details,
            ))
        };
        self.watch = self.environment.watches_state().then(watch);
    }

    fn follow_all(&mut self, tree: &Gd<SceneTree>) {
        scene::walk(scene::root_of(tree).upcast(), &mut |node| {
            if node.is_inside_tree() {
                self.follow(node);
            }
        });
    }
}
