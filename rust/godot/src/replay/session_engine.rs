//! The engine as one session sees it, and what that session has borrowed of it.

use std::time::Instant;

use ghost_core::replay::session::{EngineClock, EngineView};
use ghost_core::replay::{
    BodyPrints, Environment, Event, InputReading, InputSource, ReplayRecorder, Stretch,
};
use godot::classes::{Engine, Input, Window};
use godot::prelude::*;

use super::followed_nodes::FollowedNodes;
use super::input::ffi::InputFfi;
use super::input::injector::{self, Injector};
use super::input::live;
use super::input::sampler::InputSampler;
use super::{engine_clock, scene};

#[derive(Debug)]
pub(super) struct SessionEngine {
    pub tree: Gd<SceneTree>,
    pub root: Gd<Window>,
    pub nodes: FollowedNodes,
    /// The recording's scene, if the session may have to load it.
    pub scene: Option<Gd<PackedScene>>,
    /// Set while recording.
    pub sampler: Option<InputSampler>,
    /// Set while playing an unchanged game.
    pub injector: Option<Injector>,
    /// The window's size before the session changed it.
    pub original_window_size: Option<Vector2i>,
    calls: InputFfi,
    is_seeded: bool,
    is_headless: bool,
    fixed_fps: Option<u32>,
    started: Instant,
}

impl SessionEngine {
    pub fn new(tree: Gd<SceneTree>, calls: InputFfi, environment: &Environment) -> Self {
        let root = scene::root_of(&tree);
        let mut nodes = FollowedNodes::new(environment);
        // Nodes that have yet to enter the tree will be announced by `node_added`.
        scene::walk(root.clone().upcast(), &mut |node| {
            if node.is_inside_tree() {
                nodes.follow(node);
            }
        });
        Self {
            tree,
            root,
            nodes,
            scene: None,
            sampler: None,
            injector: None,
            original_window_size: None,
            calls,
            is_seeded: environment.seed.is_some(),
            is_headless: scene::is_headless(),
            fixed_fps: engine_clock::fixed_fps(),
            started: Instant::now(),
        }
    }

    /// Puts back what the session changed. This can run scripts.
    pub fn give_back(mut self) {
        self.nodes.give_back();
        if self.is_seeded {
            godot::global::randomize();
        }
        if let Some(mut injector) = self.injector {
            injector.enable_bindings();
            injector::release_all(&injector.take_releases());
        }
        if let Some(size) = self.original_window_size {
            self.root.set_size(size);
        }
    }
}

impl EngineView for SessionEngine {
    #[inline]
    fn physics_frames(&self) -> u64 {
        self.calls.physics_frames()
    }

    fn is_in_tick(&self) -> bool {
        Engine::singleton().is_in_physics_frame()
    }

    fn is_paused(&self) -> bool {
        self.tree.is_paused()
    }

    fn has_scene(&self) -> bool {
        self.tree.get_current_scene().is_some()
    }

    fn awaits_draw(&self) -> bool {
        scene::awaits_draw()
    }

    fn is_headless(&self) -> bool {
        self.is_headless
    }

    fn clock(&self) -> EngineClock {
        engine_clock::read()
    }

    fn fixed_fps(&self) -> Option<u32> {
        self.fixed_fps
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn stretch(&self) -> Stretch {
        live::stretch(&self.root)
    }

    fn unstretch(&self) -> Stretch {
        live::unstretch(&self.root)
    }

    fn is_typing(&self) -> bool {
        self.nodes.is_typing()
    }

    fn read(&self, source: &InputSource) -> InputReading {
        live::read(&self.calls, &Input::singleton(), source)
    }

    fn mark_touched(&mut self, event: &Event) {
        if let Some(sampler) = &mut self.sampler {
            sampler.mark_touched(event);
        }
    }

    fn is_touched(&self) -> bool {
        self.sampler.as_ref().is_some_and(|it| it.is_touched)
    }

    fn sample_input(&mut self, recorder: &mut ReplayRecorder, hides_keys: bool) {
        if let Some(sampler) = &mut self.sampler {
            sampler.sample(recorder, hides_keys);
        }
    }

    fn list_actions(&mut self) {
        if let Some(sampler) = &mut self.sampler {
            sampler.list_actions();
        }
    }

    fn body_prints(&mut self) -> &BodyPrints {
        self.nodes.body_prints()
    }

    fn body_path(&self, index: usize) -> String {
        self.nodes.body_path(index)
    }
}
