//! The `GhostPlayer` class.

mod animation;
mod audio_tracks;
mod binding;
mod clip_view;
mod effects;
mod ghost_bindings;
mod material;
mod part_drivers;
mod presence;
mod puppet_source;
mod puppet_view;
mod reader;
mod request;
mod root_pose;
mod settings;
mod source_hider;
mod state;
mod tiles;
mod tree;

use std::sync::Arc;

use ghost_core::ghost::{CallbackMode, EndBehavior, Ghost};
use godot::classes::{Engine, Material};
use godot::prelude::*;

use super::data::GhostData;
use super::playback::{set_callback_mode, set_end_behavior};
use super::puppet::StylePreset;
use crate::engine::lifecycle::{Lifecycle, LifecycleEvent, LifecycleListener};
use crate::engine::misuse::misuse;
use crate::engine::requests::{Requester, perform_requests, perform_requests_in_setter};
use crate::engine::shared_state::SharedState;
use crate::engine::spatial::Spatial;
use crate::engine::variant::to_gstring;
use clip_view::CameraMode;
use puppet_view::{DEFAULT_TINT, ViewChange};
use request::PlayerRequest;
use state::PlayerState;

/// Plays a `GhostData` on a translucent copy of a character, or on a ghost that you built.
///
/// Point `source_path` at the character or `scene` at its scene, set `data` or `ghost_path`, and
/// call `play()`. The copy runs no script and has no collision, group, camera, light or sound, so
/// the game goes on exactly as without it. A clip plays the same way, on a copy of its level that is
/// laid over the game's view.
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

    /// A live character or level to copy. If it holds a `GhostRecorder`, that one's target is copied.
    #[export_group(name = "Puppet")]
    #[export]
    #[var(set)]
    source_path: NodePath,
    /// A character's or a level's scene to copy, if `source_path` is empty. It is read, never instantiated.
    #[export]
    #[var(set)]
    scene: Option<Gd<PackedScene>>,
    /// A `Node2D` or `Node3D` of your own to move instead of a copy. Its children are matched to the
    /// recorded ones by path.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    target_path: NodePath,
    /// The entries of the recorder's `properties` that may be set on the puppet. A file can set
    /// nothing else but how nodes look.
    #[export]
    #[var(set)]
    properties: PackedStringArray,
    /// The scenes and resources that a run may name although the game has not loaded them, as
    /// patterns such as `res://cars/*.tscn`. A ghost wears the scene that it was recorded in if it may.
    #[export]
    #[var(set)]
    allowed_paths: PackedStringArray,
    /// The node that stands for the recorder's `relative_to_path`.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    relative_to_path: NodePath,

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
    #[var(get, set)]
    callback_mode: PhantomVar<i32>,
    /// What the ghost does after its end: `END_HIDE` or `END_HOLD`.
    #[export(enum = (Hide, Hold))]
    #[var(get, set)]
    end_behavior: PhantomVar<i32>,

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
    /// How a copy is drawn: `STYLE_OUTLINED`, `STYLE_PLAIN` or `STYLE_SILHOUETTE`.
    #[export(enum = (Outlined, Plain, Silhouette))]
    #[var(set)]
    style: i32,
    /// Your own material in place of `style`: in 2D that of the `CanvasGroup` around the copy, and in
    /// 3D each mesh's override.
    #[export]
    #[var(set)]
    material: Option<Gd<Material>>,
    /// The ghost's `layers` in 3D or `visibility_layer` in 2D, or 0 for those of the character.
    #[export(flags_3d_render)]
    #[var(set)]
    render_layers: u32,
    /// If `true`, a copy has the particles of a run with `record_particles`. Making them draws from
    /// the game's random numbers.
    #[export]
    #[var(set)]
    show_particles: bool,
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

    /// If `true`, the live level at `source_path` is unseen and unheard while a clip shows.
    #[export_group(name = "Clip")]
    #[export]
    #[var(set)]
    hide_source: bool,
    /// What a clip is seen through: `CAMERA_RECORDED`, `CAMERA_FOLLOW` or `CAMERA_FREE`.
    #[export(enum = (Recorded, Follow, Free))]
    #[var(set)]
    camera_mode: i32,
    /// For `CAMERA_FOLLOW`, the path of a node from the level's root, such as `Enemies/Boss`.
    #[export]
    #[var(set)]
    camera_target_path: NodePath,
    /// Where a following 3D camera is from that node.
    #[export]
    #[var(set)]
    #[init(val = Vector3::new(0.0, 2.0, 5.0))]
    camera_offset: Vector3,

    state: PlayerState,
    error_message: GString,
    #[init(val = Lifecycle::new::<Self>(&base))]
    lifecycle: Lifecycle,
    base: Base<Node>,
}

#[godot_api]
impl INode for GhostPlayer {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        settings::warnings(self)
    }
}

#[godot_api]
impl GhostPlayer {
    /// The ghost moves on each physics tick.
    #[constant]
    const CALLBACK_PHYSICS: i32 = CallbackMode::Physics as i32;
    /// The ghost moves on each drawn frame.
    #[constant]
    const CALLBACK_IDLE: i32 = CallbackMode::Idle as i32;
    /// The ghost moves only in `advance()`.
    #[constant]
    const CALLBACK_MANUAL: i32 = CallbackMode::Manual as i32;
    /// The ghost is hidden after its end, and returns after a seek back.
    #[constant]
    const END_HIDE: i32 = EndBehavior::Hide as i32;
    /// The ghost stays in its last pose.
    #[constant]
    const END_HOLD: i32 = EndBehavior::Hold as i32;

    /// Translucent, with a light and a dark line around it that show on any background.
    #[constant]
    const STYLE_OUTLINED: i32 = StylePreset::Outlined as i32;
    /// Translucent and no more.
    #[constant]
    const STYLE_PLAIN: i32 = StylePreset::Plain as i32;
    /// Outlined, and filled with the tint alone.
    #[constant]
    const STYLE_SILHOUETTE: i32 = StylePreset::Silhouette as i32;
    /// A clip is seen as it was.
    #[constant]
    const CAMERA_RECORDED: i32 = CameraMode::Recorded as i32;
    /// The camera stays with the node at `camera_target_path`.
    #[constant]
    const CAMERA_FOLLOW: i32 = CameraMode::Follow as i32;
    /// A clip is seen through the game's current camera, wherever you move that.
    #[constant]
    const CAMERA_FREE: i32 = CameraMode::Free as i32;

    /// Emitted when playback reaches the end, or the start when going backwards, unless it loops.
    #[signal]
    fn finished();

    /// Emitted once for each `GhostRecorder.add_event()` that playback passes going forwards.
    /// Seeking and going backwards emit none.
    #[signal]
    fn event_reached(name: StringName, value: Variant);

    /// Plays from `from` seconds and poses the ghost at once. At a negative `speed_scale`, 0 stands
    /// for the end. To go on after `pause()`, call `play(get_playback_position())`.
    #[func(gd_self)]
    pub(crate) fn play(this: Gd<Self>, #[opt(default = 0.0)] from: f64) {
        let node = this.clone().upcast();
        Self::change(this, |player| {
            if player.load_run() {
                player.state.play(from, &node);
            }
        });
    }

    /// Stops the clock and leaves the ghost where it is.
    #[func]
    fn pause(&mut self) {
        self.state.playback.playhead.pause();
    }

    /// Stops, goes back to the start and hides the ghost.
    #[func(gd_self)]
    pub(crate) fn stop(this: Gd<Self>) {
        Self::change(this, |player| player.state.stop());
    }

    /// Goes to `time` seconds and poses the ghost at once, playing or not.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, time: f64) {
        Self::change(this, |player| {
            if player.load_run() {
                player.state.seek(time);
            }
        });
    }

    /// Plays `delta` seconds, times `speed_scale`, if playing. For `CALLBACK_MANUAL`.
    #[func(gd_self)]
    fn advance(this: Gd<Self>, delta: f64) {
        let in_tick = Engine::singleton().is_in_physics_frame();
        Self::change(this, |player| player.state.step(delta, in_tick));
    }

    /// Returns `true` from `play()` until playback is paused, stopped or finished.
    #[func]
    pub(crate) fn is_playing(&self) -> bool {
        self.state.playback.playhead.is_playing()
    }

    /// Returns the position in the run, in seconds.
    #[func]
    pub(crate) fn get_playback_position(&self) -> f64 {
        self.state.playback.playhead.time()
    }

    /// Returns the node that is moved: the `target_path` node, or the copy, which is made now if it
    /// has not been. `null` if there is neither.
    #[func(gd_self)]
    pub(crate) fn get_puppet(this: Gd<Self>) -> Option<Gd<Node>> {
        Self::with_puppet(this, |state| state.puppet())?
    }

    /// Returns the recorded nodes, animations and properties that the puppet does not have, such as
    /// those renamed since the run. The rest of the run still plays.
    #[func(gd_self)]
    fn get_missing_names(this: Gd<Self>) -> PackedStringArray {
        Self::with_puppet(this, PlayerState::missing_names).unwrap_or_default()
    }

    /// Returns why `ghost_path` could not be loaded, or an empty string.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.clone()
    }

    /// Sets `data`.
    #[func]
    pub(crate) fn set_data(&mut self, data: Option<Gd<GhostData>>) {
        self.take_data(data);
        self.show(ViewChange::Pose);
    }

    /// Sets `ghost_path` and loads the file.
    #[func]
    fn set_ghost_path(&mut self, path: GString) {
        let had_file = !std::mem::replace(&mut self.ghost_path, path).is_empty();
        if !self.ghost_path.is_empty() {
            self.load_ghost_path();
            self.show(ViewChange::Pose);
        } else if had_file {
            self.set_data(None);
        }
    }

    /// Returns `speed_scale`.
    #[func]
    fn get_speed_scale(&self) -> f64 {
        self.state.playback.playhead.speed()
    }

    /// Sets `speed_scale`.
    #[func]
    fn set_speed_scale(&mut self, speed: f64) {
        self.state.playback.playhead.set_speed(speed);
    }

    /// Returns `loop`.
    #[func]
    fn is_looping(&self) -> bool {
        self.state.playback.playhead.is_looping()
    }

    /// Sets `loop`.
    #[func]
    fn set_loop(&mut self, enabled: bool) {
        self.state.playback.playhead.set_looping(enabled);
    }

    /// Returns `end_behavior`.
    #[func]
    fn get_end_behavior(&self) -> i32 {
        self.state.playback.end_behavior as i32
    }

    /// Sets `end_behavior`.
    #[func]
    fn set_end_behavior(&mut self, behavior: i32) {
        let node = self.to_gd().upcast();
        set_end_behavior(&mut self.state.playback, behavior, &node);
        self.show(ViewChange::Pose);
    }

    /// Returns `callback_mode`.
    #[func]
    fn get_callback_mode(&self) -> i32 {
        self.state.playback.mode() as i32
    }

    /// Sets `callback_mode`.
    #[func]
    fn set_callback_mode(&mut self, mode: i32) {
        let node = self.to_gd().upcast();
        set_callback_mode(&mut self.state.playback, mode, &node);
        self.choose_callbacks();
    }

    /// Sets `ghost_visible`.
    #[func]
    pub(crate) fn set_ghost_visible(&mut self, visible: bool) {
        if std::mem::replace(&mut self.ghost_visible, visible) != visible {
            self.show(ViewChange::Pose);
        }
    }

    /// Sets `style`.
    #[func]
    fn set_style(&mut self, style: i32) {
        if StylePreset::from_constant(style).is_none() {
            return misuse(
                &self.base(),
                &format!("{style} is no style. Use a STYLE_ constant."),
            );
        }
        self.style = style;
        self.show(ViewChange::Puppet);
    }

    /// Sets `camera_mode`.
    #[func]
    fn set_camera_mode(&mut self, mode: i32) {
        if CameraMode::from_constant(mode).is_none() {
            return misuse(
                &self.base(),
                &format!("{mode} is no camera_mode. Use a CAMERA_ constant."),
            );
        }
        self.camera_mode = mode;
        self.show(ViewChange::Pose);
    }

    /// Sets `source_path`.
    #[func]
    fn set_source_path(&mut self, path: NodePath) {
        self.source_path = path;
        self.show(ViewChange::Puppet);
    }

    /// Sets `scene`.
    #[func]
    fn set_scene(&mut self, scene: Option<Gd<PackedScene>>) {
        self.scene = scene;
        self.show(ViewChange::Puppet);
    }

    /// Sets `target_path`.
    #[func]
    fn set_target_path(&mut self, path: NodePath) {
        self.target_path = path;
        self.show(ViewChange::Puppet);
    }

    /// Sets `properties`.
    #[func]
    fn set_properties(&mut self, properties: PackedStringArray) {
        self.properties = properties;
        self.show(ViewChange::Puppet);
    }

    /// Sets `allowed_paths`.
    #[func]
    fn set_allowed_paths(&mut self, patterns: PackedStringArray) {
        self.allowed_paths = patterns;
        self.show(ViewChange::Puppet);
    }

    /// Sets `relative_to_path`.
    #[func]
    fn set_relative_to_path(&mut self, path: NodePath) {
        self.relative_to_path = path;
        self.show(ViewChange::Pose);
    }

    /// Sets `tint`.
    #[func]
    fn set_tint(&mut self, tint: Color) {
        self.tint = tint;
        self.show(ViewChange::Style);
    }

    /// Sets `material`.
    #[func]
    fn set_material(&mut self, material: Option<Gd<Material>>) {
        self.material = material;
        self.show(ViewChange::Puppet);
    }

    /// Sets `render_layers`.
    #[func]
    fn set_render_layers(&mut self, layers: u32) {
        self.render_layers = layers;
        self.show(ViewChange::Puppet);
    }

    /// Sets `show_particles`.
    #[func]
    fn set_show_particles(&mut self, enabled: bool) {
        self.show_particles = enabled;
        self.show(ViewChange::Puppet);
    }

    /// Sets `label`.
    #[func]
    fn set_label(&mut self, text: GString) {
        self.label = text;
        self.show(ViewChange::Style);
    }

    /// Sets `fade_distance`.
    #[func]
    fn set_fade_distance(&mut self, distance: f32) {
        self.fade_distance = distance;
        self.show(ViewChange::Style);
    }

    /// Sets `fade_target_path`.
    #[func]
    fn set_fade_target_path(&mut self, path: NodePath) {
        self.fade_target_path = path;
        self.show(ViewChange::Style);
    }

    /// Sets `hide_source`.
    #[func]
    fn set_hide_source(&mut self, enabled: bool) {
        self.hide_source = enabled;
        self.show(ViewChange::Style);
    }

    /// Sets `camera_target_path`.
    #[func]
    fn set_camera_target_path(&mut self, path: NodePath) {
        self.camera_target_path = path;
        self.show(ViewChange::Style);
    }

    /// Sets `camera_offset`.
    #[func]
    fn set_camera_offset(&mut self, offset: Vector3) {
        self.camera_offset = offset;
        self.show(ViewChange::Style);
    }
}

impl GhostPlayer {
    /// `ghost_visible`.
    pub(crate) fn is_ghost_visible(&self) -> bool {
        self.ghost_visible
    }

    fn change(mut this: Gd<Self>, change: impl FnOnce(&mut Self)) {
        change(&mut this.bind_mut());
        perform_requests(&mut this);
    }

    /// Makes the puppet if there is none, and then reads the state, unless a script freed the node.
    fn with_puppet<T>(this: Gd<Self>, read: impl FnOnce(&PlayerState) -> T) -> Option<T> {
        Self::change(this.clone(), |player| player.state.want_puppet());
        this.is_instance_valid().then(|| read(&this.bind().state))
    }

    /// Shows a changed setting, if anything is shown.
    fn show(&mut self, change: ViewChange) {
        self.base_mut().update_configuration_warnings();
        self.choose_callbacks();
        self.state
            .note_setting(change, !self.target_path.is_empty());
        perform_requests_in_setter(self);
    }

    fn ghost(&self) -> Option<Arc<Ghost>> {
        self.data.as_ref()?.state().ghost()
    }

    fn take_data(&mut self, data: Option<Gd<GhostData>>) {
        self.data = data;
        self.error_message = GString::new();
        self.state.set_ghost(self.ghost());
    }

    fn load_ghost_path(&mut self) {
        let opened = GhostData::open(&self.ghost_path);
        let message = opened
            .as_ref()
            .err()
            .map(|failure| to_gstring(&failure.message));
        self.take_data(opened.ok());
        self.error_message = message.unwrap_or_default();
    }

    /// Returns whether there is a run. The file may have been written, or `data` loaded anew, since
    /// either was set.
    fn load_run(&mut self) -> bool {
        if self.data.is_none() && !self.ghost_path.is_empty() {
            self.load_ghost_path();
        }
        let has_run = self.state.renew_ghost(self.ghost());
        if !has_run && self.ghost_path.is_empty() {
            misuse(
                &self.base(),
                "There is no run to play. Set data or ghost_path first.",
            );
        }
        has_run
    }

    fn choose_callbacks(&mut self) {
        let mode = self.state.playback.mode();
        let runs = !Engine::singleton().is_editor_hint();
        // A ghost on a moving node has to be posed after that node has moved.
        if !self.relative_to_path.is_empty() {
            self.lifecycle.set_priority(i32::MAX - 3);
        }
        self.lifecycle
            .set_ticks(runs && mode == CallbackMode::Physics);
        self.lifecycle
            .set_frames(runs && mode != CallbackMode::Physics);
    }
}

impl LifecycleListener for GhostPlayer {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        let id = this.instance_id_unchecked();
        let has_requests = {
            let mut player = this.bind_mut();
            let Self {
                state, lifecycle, ..
            } = &mut *player;
            let node = || Gd::from_instance_id(id);
            match event {
                LifecycleEvent::Tick(delta) => state.tick(delta, node),
                LifecycleEvent::Frame(delta) => state.frame(delta, node),
                LifecycleEvent::ExitingTree => state.exit_tree(),
                LifecycleEvent::EnteredTree => {
                    state.enter_tree(&node());
                    lifecycle.follow_on_main_thread(&node());
                    // The puppet has yet to enter, so the view waits for the next event.
                    return player.choose_callbacks();
                }
                LifecycleEvent::Ready if Engine::singleton().is_editor_hint() => {}
                LifecycleEvent::Ready => {
                    let node = node();
                    lifecycle.follow_on_main_thread(&node);
                    player.choose_callbacks();
                    let autoplays = player.autoplay && player.data.is_some() && player.load_run();
                    let source = Spatial::find(&node, &player.source_path);
                    player.state.ready(&node, source, autoplays);
                }
            }
            player.state.has_requests()
        };
        if has_requests {
            perform_requests(&mut this);
        }
    }
}

impl Requester for GhostPlayer {
    type Request = PlayerRequest;

    fn next_request(&mut self) -> Option<PlayerRequest> {
        let read = self
            .state
            .needs_settings()
            .then(|| settings::view_settings(self));
        self.state.next_request(read)
    }

    fn perform(this: &mut Gd<Self>, request: PlayerRequest) {
        let outcome = request.perform(this.clone().upcast());
        if this.is_instance_valid() {
            this.bind_mut().state.end_request(outcome);
        }
    }
}
