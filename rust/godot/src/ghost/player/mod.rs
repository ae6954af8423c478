//! The `GhostPlayer` class.

mod animation;
mod binding;
mod ghost_bindings;
mod puppet_source;
mod puppet_view;
mod reader;
mod root_pose;
mod transport;
mod tree;

use ghost_core::ghost::Playhead;
use godot::classes::Engine;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use crate::engine::misuse::misuse;
use crate::engine::spatial::Spatial;
use crate::ghost::data::GhostData;
use crate::ghost::puppet::PropertyPath;
use crate::ghost::recorder::was_counted;
use puppet_source::PuppetSource;
use puppet_view::{DEFAULT_TINT, PuppetView};
use transport::PendingUpdate;

/// Plays a `GhostData` on a translucent copy of a character, or on a ghost that you built.
///
/// Point `source_path` at the character or `scene` at its scene, set `data` or `ghost_path`, and
/// call `play()`. The copy runs no script and has no collision, group, camera, light or sound, so
/// the game goes on exactly as without it. In a signal handler, remove nodes with `queue_free()`.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct GhostPlayer {
    /// The run to play. Changing it keeps the playback position; `null` stops playback.
    #[var(set)]
    data: Option<Gd<GhostData>>,
    /// A file to load into `data`. If it is missing or bad, `data` is `null` and
    /// `get_error_message()` says why; `play()` then tries again.
    #[export(file = "*.ghost")]
    #[var(set)]
    ghost_path: GString,

    /// A live character to copy. If it holds a `GhostRecorder`, that recorder's target is copied.
    #[export_group(name = "Puppet")]
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    source_path: NodePath,
    /// A character's scene to copy, if `source_path` is empty. It is read, never instantiated.
    #[export]
    #[var(set)]
    scene: Option<Gd<PackedScene>>,
    /// A `Node2D` or `Node3D` of your own to move instead of a copy. Its children are matched to the
    /// recorded ones by path.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    target_path: NodePath,
    /// The entries of the recorder's `properties` that may be set on the puppet. A file can set
    /// nothing else but poses, animations, frames, flips, colours and visibility.
    #[export]
    #[var(set)]
    properties: PackedStringArray,

    /// If `true`, plays as soon as the node is ready, provided that there is a run.
    #[export_group(name = "Playback")]
    #[export]
    autoplay: bool,
    /// Seconds of the run for each second of game time. Negative plays backwards.
    #[export(range = (-4.0, 4.0, 0.01, or_less, or_greater))]
    #[var(get, set)]
    speed_scale: PhantomVar<f64>,
    /// If `true`, starts over at the end instead of finishing.
    #[export]
    #[var(rename = loop, get = is_looping, set = set_loop)]
    looping: PhantomVar<bool>,
    /// When the ghost moves: `CALLBACK_PHYSICS`, `CALLBACK_IDLE` or `CALLBACK_MANUAL`.
    #[export(enum = (Physics, Idle, Manual))]
    #[var(set)]
    callback_mode: i32,
    /// What the ghost does after its end: `END_HIDE` or `END_HOLD`.
    #[export(enum = (Hide, Hold))]
    #[var(set)]
    end_behavior: i32,

    /// If `false`, the ghost is hidden at once. Playback and its signals go on.
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    #[init(val = true)]
    ghost_visible: bool,
    /// Multiplies the ghost's colours; its alpha is the ghost's opacity. A `target_path` node keeps
    /// its own look until this or `fade_distance` is changed from its default.
    #[export]
    #[var(set)]
    #[init(val = DEFAULT_TINT)]
    tint: Color,
    /// A name to show above the ghost.
    #[export]
    #[var(set)]
    label: GString,
    /// Within this many pixels or metres of the live character the ghost fades, to nothing where
    /// they meet. 0 turns that off.
    #[export(range = (0.0, 200.0, 0.1, or_greater))]
    #[var(set)]
    fade_distance: f32,
    /// The live character for `fade_distance`. By default that of `source_path`.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    fade_target_path: NodePath,

    clock: Playhead,
    /// Absent while it works, which may run the game's scripts and so call back.
    #[init(val = Some(Box::default()))]
    stage: Option<Box<PuppetView>>,
    pending: PendingUpdate,
    /// From `play()` or `seek()` until `stop()`.
    is_cued: bool,
    /// Counts jumps, so that a handler which makes one ends the signals of the step it is in.
    jumps: u32,
    /// The physics frame in which `play()` was called, if that tick still has to be played.
    owed_frame: Option<u64>,
    entered_frame: u64,
    puppet: Option<Spatial>,
    error_message: GString,
    base: Base<Node>,
}

#[godot_api]
impl INode for GhostPlayer {
    fn enter_tree(&mut self) {
        self.entered_frame = Engine::singleton().get_physics_frames();
        // Through the signal, as the `_ready` of a script on this node would replace ours.
        if !self.base().is_node_ready() && !Engine::singleton().is_editor_hint() {
            let flags = ConnectFlags::ONE_SHOT;
            self.signals()
                .ready()
                .builder()
                .flags(flags)
                .connect_self_mut(Self::begin);
        }
    }

    fn physics_process(&mut self, delta: f64) {
        if self.callback_mode == Self::CALLBACK_PHYSICS {
            let is_late = self.owed_frame.take().is_some_and(was_counted);
            self.step(if is_late { 2.0 * delta } else { delta }, true);
        }
    }

    fn process(&mut self, delta: f64) {
        if self.callback_mode == Self::CALLBACK_IDLE {
            self.step(delta, false);
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut warnings = self
            .casting()
            .warnings(&self.base(), self.ghost().map(|ghost| ghost.space()));
        // A file under user:// is often one that the game has yet to write.
        if !self.error_message.is_empty() && !self.ghost_path.begins_with("user://") {
            warnings.push(format!(
                "{}. Choose another ghost_path.",
                self.error_message
            ));
        }
        if self.fade_distance > 0.0 && Spatial::find(&self.base(), &self.fade_path()).is_none() {
            warnings.push(
                "There is nothing to fade near. Set fade_target_path to the live character.".into(),
            );
        }
        warnings.iter().map(GString::from).collect()
    }
}

#[godot_api]
impl GhostPlayer {
    /// The ghost moves on each physics tick.
    #[constant]
    pub(crate) const CALLBACK_PHYSICS: i32 = 0;
    /// The ghost moves on each drawn frame.
    #[constant]
    pub(crate) const CALLBACK_IDLE: i32 = 1;
    /// The ghost moves only in `advance()`.
    #[constant]
    pub(crate) const CALLBACK_MANUAL: i32 = 2;
    /// The ghost is hidden after its end, and returns after a seek back.
    #[constant]
    pub(crate) const END_HIDE: i32 = 0;
    /// The ghost stays in its last pose.
    #[constant]
    pub(crate) const END_HOLD: i32 = 1;

    /// Emitted when playback reaches the end, or the start when going backwards, unless it loops.
    #[signal]
    fn finished();

    /// Emitted once for each `GhostRecorder.add_event()` that playback passes going forwards.
    /// Seeking and going backwards emit none.
    #[signal]
    fn event_reached(name: StringName, value: Variant);

    /// Plays from `from` seconds and poses the ghost at once. At a negative `speed_scale`, 0 stands
    /// for the end. To go on after `pause()`, call `play(get_playback_position())`.
    #[func]
    pub(crate) fn play(&mut self, #[opt(default = 0.0)] from: f64) {
        if self.cue() {
            self.clock.play(from);
            self.owe_open_tick();
            self.refresh();
        }
    }

    /// Stops the clock and leaves the ghost where it is.
    #[func]
    pub(crate) fn pause(&mut self) {
        self.clock.pause();
    }

    /// Stops, goes back to the start and hides the ghost.
    #[func]
    pub(crate) fn stop(&mut self) {
        self.clock.stop();
        self.jumps = self.jumps.wrapping_add(1);
        if std::mem::take(&mut self.is_cued) {
            self.refresh();
        }
    }

    /// Goes to `time` seconds and poses the ghost at once, playing or not.
    #[func]
    pub(crate) fn seek(&mut self, time: f64) {
        if self.cue() {
            self.clock.seek(time);
            self.refresh();
        }
    }

    /// Plays `delta` seconds, times `speed_scale`, if playing. For `CALLBACK_MANUAL`.
    #[func]
    fn advance(&mut self, delta: f64) {
        self.step(delta, Engine::singleton().is_in_physics_frame());
    }

    /// Returns `true` from `play()` until playback is paused, stopped or finished.
    #[func]
    pub(crate) fn is_playing(&self) -> bool {
        self.clock.is_playing()
    }

    /// Returns the position in the run, in seconds.
    #[func]
    pub(crate) fn get_playback_position(&self) -> f64 {
        self.clock.time()
    }

    /// Returns the node that is moved: the `target_path` node, or the copy, which is made now if it
    /// has not been. `null` if there is neither.
    #[func]
    pub(crate) fn get_puppet(&mut self) -> Option<Gd<Node>> {
        if self.pending.recast || self.puppet.as_ref().is_none_or(|puppet| !puppet.is_alive()) {
            self.pending.wants_puppet = true;
            self.refresh();
        }
        self.puppet
            .as_ref()
            .filter(|puppet| puppet.is_alive())
            .map(Spatial::node)
    }

    /// Returns the recorded nodes, animations and properties that the puppet does not have, such as
    /// those renamed since the run. The rest of the run still plays.
    #[func]
    fn get_missing_names(&mut self) -> PackedStringArray {
        self.pending.wants_puppet = true;
        self.refresh();
        self.stage
            .iter()
            .flat_map(|stage| stage.missing())
            .map(|name| crate::engine::variant::to_gstring(name))
            .collect()
    }

    /// Returns why `ghost_path` could not be loaded, or an empty string.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.clone()
    }

    /// Sets `data`.
    #[func]
    pub(crate) fn set_data(&mut self, data: Option<Gd<GhostData>>) {
        self.data = data;
        self.error_message = GString::new();
        match self.ghost() {
            Some(ghost) => self.clock.set_duration(ghost.duration()),
            None => self.stop(),
        }
        self.jumps = self.jumps.wrapping_add(1);
        self.changed();
    }

    /// Sets `ghost_path` and loads the file.
    #[func]
    fn set_ghost_path(&mut self, path: GString) {
        let had_file = !std::mem::replace(&mut self.ghost_path, path).is_empty();
        if !self.ghost_path.is_empty() {
            self.load_ghost_path();
        } else if had_file {
            self.set_data(None);
        }
    }

    /// Sets `source_path`.
    #[func]
    fn set_source_path(&mut self, path: NodePath) {
        self.source_path = path;
        self.recast();
    }

    /// Sets `scene`.
    #[func]
    fn set_scene(&mut self, scene: Option<Gd<PackedScene>>) {
        self.scene = scene;
        self.recast();
    }

    /// Sets `target_path`.
    #[func]
    fn set_target_path(&mut self, path: NodePath) {
        self.target_path = path;
        self.recast();
    }

    /// Sets `properties`.
    #[func]
    fn set_properties(&mut self, properties: PackedStringArray) {
        self.properties = properties;
        self.recast();
    }

    /// Returns `speed_scale`.
    #[func]
    fn get_speed_scale(&self) -> f64 {
        self.clock.speed()
    }

    /// Sets `speed_scale`.
    #[func]
    fn set_speed_scale(&mut self, speed: f64) {
        self.clock.set_speed(speed);
    }

    /// Returns `loop`.
    #[func]
    fn is_looping(&self) -> bool {
        self.clock.is_looping()
    }

    /// Sets `loop`.
    #[func]
    fn set_loop(&mut self, enabled: bool) {
        self.clock.set_looping(enabled);
    }

    /// Sets `callback_mode`.
    #[func]
    fn set_callback_mode(&mut self, mode: i32) {
        if !(Self::CALLBACK_PHYSICS..=Self::CALLBACK_MANUAL).contains(&mode) {
            return misuse(
                &self.base(),
                &format!("{mode} is no callback_mode. Use a CALLBACK_ constant."),
            );
        }
        self.callback_mode = mode;
        self.owed_frame = None;
        self.choose_callback();
    }

    /// Sets `end_behavior`.
    #[func]
    fn set_end_behavior(&mut self, behavior: i32) {
        if !(Self::END_HIDE..=Self::END_HOLD).contains(&behavior) {
            return misuse(
                &self.base(),
                &format!("{behavior} is no end_behavior. Use END_HIDE or END_HOLD."),
            );
        }
        self.end_behavior = behavior;
        self.changed();
    }

    /// Sets `ghost_visible`.
    #[func]
    pub(crate) fn set_ghost_visible(&mut self, visible: bool) {
        if std::mem::replace(&mut self.ghost_visible, visible) != visible {
            self.changed();
        }
    }

    /// Sets `tint`.
    #[func]
    fn set_tint(&mut self, tint: Color) {
        self.tint = tint;
        self.restyle();
    }

    /// Sets `label`.
    #[func]
    fn set_label(&mut self, text: GString) {
        self.label = text;
        self.restyle();
    }

    /// Sets `fade_distance`.
    #[func]
    fn set_fade_distance(&mut self, distance: f32) {
        self.fade_distance = distance;
        self.restyle();
    }

    /// Sets `fade_target_path`.
    #[func]
    fn set_fade_target_path(&mut self, path: NodePath) {
        self.fade_target_path = path;
        self.restyle();
    }
}

impl GhostPlayer {
    /// `ghost_visible`.
    pub(crate) fn is_ghost_visible(&self) -> bool {
        self.ghost_visible
    }

    fn casting(&self) -> PuppetSource {
        PuppetSource {
            target_path: self.target_path.clone(),
            source_path: self.source_path.clone(),
            scene: self.scene.clone(),
            listed: PropertyPath::all(&self.properties),
        }
    }

    fn fade_path(&self) -> NodePath {
        if self.fade_target_path.is_empty() {
            &self.source_path
        } else {
            &self.fade_target_path
        }
        .clone()
    }
}
