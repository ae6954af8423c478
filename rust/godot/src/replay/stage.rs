//! The scene that a session runs in: loading it afresh, waiting for it, and following its nodes.

use ghost_core::replay::{BodyPrints, Draw, Environment};
use godot::classes::animation_mixer::AnimationCallbackModeProcess as MixerMode;
use godot::classes::object::ConnectFlags;
use godot::classes::timer::TimerProcessCallback as TimerMode;
use godot::classes::tween::TweenProcessMode;
use godot::classes::{
    AnimationMixer, CharacterBody2D, CharacterBody3D, Control, DisplayServer, LineEdit,
    PhysicsServer2D, PhysicsServer3D, RenderingServer, ResourceLoader, RigidBody2D, RigidBody3D,
    TextEdit, Timer, Window, World2D, World3D,
};
use godot::global::Error;
use godot::prelude::*;

use crate::engine::files::Failure;

const DRAWN: &str = "frame_post_draw";

/// Loads the scene of a recording.
pub(super) fn open_scene(path: &str) -> Result<Gd<PackedScene>, Failure> {
    let mut loader = ResourceLoader::singleton();
    let extension = path.rsplit('.').next().unwrap_or_default();
    let is_scene = matches!(extension, "tscn" | "scn") || path.starts_with("uid://");
    let scene = (is_scene && loader.exists(path)).then(|| loader.load(path));
    let scene = scene.flatten().and_then(|scene| scene.try_cast().ok());
    scene.ok_or_else(|| {
        Failure::new(
            Error::ERR_FILE_NOT_FOUND,
            format!("there is no scene at {path:?}"),
        )
    })
}

/// Replaces the current scene and its physics worlds, since a world that has held other bodies
/// orders its contacts differently. Call it at the end of a tick; physics then rests until
/// [`wake_physics`], so that the scene's first tick is the first thing that happens to it.
pub(super) fn load_afresh(tree: &mut Gd<SceneTree>, scene: &Gd<PackedScene>, seed: Option<i64>) {
    let mut root = root_of(tree);
    tree.set_pause(false);
    tree.unload_current_scene();
    // The old worlds must outlive the swap.
    let old = (root.get_world_2d(), root.get_world_3d());
    let mut world = World3D::new_gd();
    if let Some(old) = &old.1 {
        world.set_fallback_environment(old.get_fallback_environment().as_ref());
    }
    root.set_world_2d(&World2D::new_gd());
    root.set_world_3d(&world);
    // Freeing a space flushes the server's pending shapes, which would reorder the new ones.
    drop(old);
    reseed(seed);
    if let Some(node) = scene.instantiate() {
        // As the engine does it, so that `current_scene` is set when `_ready` runs.
        let mut tree = tree.clone();
        let mut entering = node.clone();
        let adopt = Callable::from_fn("adopt", {
            let node = node.clone();
            move |_| tree.set_current_scene(&node)
        });
        entering.connect_flags("tree_entered", &adopt, ConnectFlags::ONE_SHOT);
        root.add_child(&node);
    }
    if tree.has_signal("scene_changed") {
        tree.emit_signal("scene_changed", &[]);
    }
    wake_physics(false);
}

pub(super) fn wake_physics(awake: bool) {
    PhysicsServer2D::singleton().set_active(awake);
    PhysicsServer3D::singleton().set_active(awake);
}

pub(super) fn reseed(seed: Option<i64>) {
    if let Some(seed) = seed {
        godot::global::seed(seed);
    }
}

pub(super) fn root_of(tree: &Gd<SceneTree>) -> Gd<Window> {
    tree.get_root().expect("a scene tree has a root")
}

pub(super) fn is_headless() -> bool {
    DisplayServer::singleton().get_name() == "headless"
}

/// Calls `visit` for a node and all below it, in tree order.
pub(super) fn walk(node: Gd<Node>, visit: &mut impl FnMut(&Gd<Node>)) {
    visit(&node);
    let children = node.get_children_ex().include_internal(true).done();
    children.iter_shared().for_each(|child| walk(child, visit));
}

fn is<T: Inherits<Node>>(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<T>().is_ok()
}

/// What recording and playing both need of the tree.
#[derive(Debug)]
pub(super) struct SessionScene {
    pub tree: Gd<SceneTree>,
    pub root: Gd<Window>,
    pub environment: Environment,
    /// A scene to load at the end of this tick or the next.
    pub scene_to_load: Option<Gd<PackedScene>>,
    /// Whether physics rests after a load.
    pub physics_rests: bool,
    /// Whether the game waits for something that only an idle frame brings. How many ticks come
    /// before that depends on the frame rate, so none of them is run.
    pub awaits_frame: bool,
    had_scene: bool,
    /// Events and frames since the last tick.
    events: u32,
    frames: u32,
    bodies: Vec<Gd<Node>>,
    prints: BodyPrints,
    text_fields: Vec<Gd<Control>>,
    /// The timers and mixers that were moved to physics ticks.
    retimed: Vec<Gd<Node>>,
    is_headless: bool,
}

impl SessionScene {
    pub fn new(tree: Gd<SceneTree>, environment: Environment) -> Self {
        let mut stage = Self {
            root: root_of(&tree),
            had_scene: tree.get_current_scene().is_some(),
            tree,
            environment,
            scene_to_load: None,
            physics_rests: false,
            awaits_frame: false,
            events: 0,
            frames: 0,
            bodies: Vec::new(),
            prints: BodyPrints::default(),
            text_fields: Vec::new(),
            retimed: Vec::new(),
            is_headless: is_headless(),
        };
        walk(stage.root.clone().upcast(), &mut |node| {
            if node.is_inside_tree() {
                stage.follow(node);
            }
        });
        stage
    }

    pub fn seed(&self, tick: u32, draw: Draw) {
        reseed(self.environment.seed_for(tick, draw));
    }

    pub fn seed_event(&mut self, tick: u32) {
        self.seed(tick, Draw::Event(self.events));
        self.events += 1;
    }

    pub fn seed_frame(&mut self, tick: u32) {
        self.seed(tick, Draw::Frame(self.frames));
        self.frames = self.frames.wrapping_add(1);
    }

    /// Starts the count of events and frames anew.
    pub fn start_gap(&mut self) {
        (self.events, self.frames) = (0, 0);
    }

    /// Lets physics run again after a load.
    pub fn end_rest(&mut self) {
        if std::mem::take(&mut self.physics_rests) {
            wake_physics(!self.tree.is_paused());
        }
    }

    pub fn node_added(&mut self, node: &Gd<Node>, tick: u32) {
        if !godot::classes::Engine::singleton().is_in_physics_frame()
            && node.get_parent() == Some(self.root.clone().upcast())
        {
            self.seed(tick, Draw::Scene);
        }
        self.follow(node);
    }

    fn follow(&mut self, node: &Gd<Node>) {
        if is::<LineEdit>(node) || is::<TextEdit>(node) {
            keep(&mut self.text_fields, node.clone().cast());
        }
        if self.environment.unchanged_game
            && (is::<CharacterBody2D>(node)
                || is::<RigidBody2D>(node)
                || is::<CharacterBody3D>(node)
                || is::<RigidBody3D>(node))
            && !self.bodies.iter().any(|body| is_same(body, node))
        {
            self.bodies.push(node.clone());
        }
        if self.environment.timers_on_ticks && retime(node, true) {
            keep(&mut self.retimed, node.clone());
        }
    }

    /// Moves the tweens of a game that cannot do so itself to physics ticks.
    pub fn retime_tweens(&mut self) {
        if self.environment.timers_on_ticks && self.environment.unchanged_game {
            for mut tween in self.tree.get_processed_tweens().iter_shared() {
                tween.set_process_mode(TweenProcessMode::PHYSICS);
            }
        }
    }

    /// Whether a `LineEdit` or a `TextEdit` has the keyboard.
    pub fn is_typing(&self) -> bool {
        let mut fields = self.text_fields.iter();
        fields.any(|field| field.is_instance_valid() && field.has_focus())
    }

    /// Looks for a scene change that has been asked for; with `draw`, also for an await of the next
    /// drawn frame, which is how loading screens are shown. Returns whether it found one.
    pub fn look_for_wait(&mut self, draw: bool) -> bool {
        let has_scene = self.tree.get_current_scene().is_some();
        let lost_scene = std::mem::replace(&mut self.had_scene, has_scene) && !has_scene;
        let found = lost_scene || (draw && self.environment.unchanged_game && awaits_draw());
        self.awaits_frame |= found;
        found
    }

    /// Ends a frame, and with it any wait. Returns whether to [`pretend_drawn`].
    pub fn end_frame(&mut self, tick: u32) -> bool {
        self.awaits_frame = false;
        self.seed(tick, Draw::Contacts);
        self.is_headless && self.environment.unchanged_game
    }

    /// The fingerprints of the bodies that move by physics, in the order in which they entered.
    pub fn body_prints(&mut self) -> &BodyPrints {
        self.prints.clear();
        (self.bodies).retain(|body| body.is_instance_valid() && body.is_inside_tree());
        for body in &self.bodies {
            match body.clone().try_cast::<Node2D>() {
                Ok(body) => {
                    let Transform2D { a, b, origin } = body.get_global_transform();
                    (self.prints).push([a, b, origin].map(|it| it.to_array()).as_flattened());
                }
                Err(body) => {
                    let Transform3D { basis, origin } =
                        body.cast::<Node3D>().get_global_transform();
                    let [a, b, c] = basis.rows;
                    (self.prints).push([a, b, c, origin].map(|it| it.to_array()).as_flattened());
                }
            }
        }
        &self.prints
    }

    /// The path of the body with this index in [`body_prints`](Self::body_prints).
    pub fn body_path(&self, index: usize) -> String {
        let path = self.bodies.get(index).map(|body| body.get_path());
        path.unwrap_or_default().to_string()
    }

    /// Puts back what the session changed.
    pub fn strike(mut self) {
        self.end_rest();
        for node in self.retimed.iter().filter(|node| node.is_instance_valid()) {
            retime(node, false);
        }
        if self.environment.seed.is_some() {
            godot::global::randomize();
        }
    }
}

/// A headless engine draws nothing, and a game that awaits a drawn frame would wait for ever.
pub(super) fn pretend_drawn() {
    RenderingServer::singleton().emit_signal(DRAWN, &[]);
}

fn awaits_draw() -> bool {
    let connections = RenderingServer::singleton().get_signal_connection_list(DRAWN);
    connections.iter_shared().any(|connection| {
        let flags: i64 = connection.get_or_nil("flags").try_to().unwrap_or(0);
        flags as u64 & ConnectFlags::ONE_SHOT.ord() != 0
    })
}

fn is_same(a: &Gd<Node>, b: &Gd<Node>) -> bool {
    a.instance_id_unchecked() == b.instance_id_unchecked()
}

/// Adds to a list, and drops freed nodes before the list would grow.
fn keep<T: GodotClass>(list: &mut Vec<Gd<T>>, node: Gd<T>) {
    if list.len() == list.capacity() {
        list.retain(Gd::is_instance_valid);
        list.sort_by_key(Gd::instance_id_unchecked);
        list.dedup_by_key(|node| node.instance_id_unchecked());
    }
    list.push(node);
}

/// Moves a timer or an animation from idle frames to ticks, or back. Returns whether it did.
fn retime(node: &Gd<Node>, to_ticks: bool) -> bool {
    fn pair<T>(idle: T, physics: T, to_ticks: bool) -> (T, T) {
        if to_ticks {
            (idle, physics)
        } else {
            (physics, idle)
        }
    }
    if let Ok(mut timer) = node.clone().try_cast::<Timer>() {
        let (from, to) = pair(TimerMode::IDLE, TimerMode::PHYSICS, to_ticks);
        if timer.get_timer_process_callback() == from {
            timer.set_timer_process_callback(to);
            return true;
        }
    } else if let Ok(mut mixer) = node.clone().try_cast::<AnimationMixer>() {
        let (from, to) = pair(MixerMode::IDLE, MixerMode::PHYSICS, to_ticks);
        if mixer.get_callback_mode_process() == from {
            mixer.set_callback_mode_process(to);
            return true;
        }
    }
    false
}
