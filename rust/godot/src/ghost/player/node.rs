//! The `GhostPlayer` class: its properties with their accessors, its constants and its signals.
//!
//! Each setter says how much of what is shown it outdates, as a [`ViewChange`].
//!
//! The methods are in `methods.rs`. A setter that can run a script takes `Gd<Self>`, and its
//! property reaches it through `accessors_without_borrow!`.

use ghost_core::ghost::{CallbackMode, EndBehavior};
use godot::classes::Material;
use godot::prelude::*;

use super::clip_view::CameraMode;
use super::level_standby::StandbyPlace;
use super::puppet_look::DEFAULT_TINT;
use super::puppet_view::ViewChange;
use super::settings;
use super::state::PlayerState;
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::lifecycle::Lifecycle;
use crate::engine::misuse::misuse;
use crate::ghost::data::GhostData;
use crate::ghost::playback::{set_callback_mode, set_end_behavior};
use crate::ghost::puppet::StylePreset;
use crate::scene::SceneLibrary;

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
    #[var(set = data_setter)]
    pub(super) data: Option<Gd<GhostData>>,
    /// A file to load into `data`. If it is missing or bad, `data` is `null` and
    /// `get_error_message()` says why; `play()` then tries again.
    #[export(file = "*.ghost")]
    #[var(set = ghost_path_setter)]
    pub(super) ghost_path: GString,

    /// A live character or level to copy. If it holds a `GhostRecorder`, that one's target is copied.
    #[export_group(name = "Puppet")]
    #[export]
    #[var(set = source_path_setter)]
    pub(super) source_path: NodePath,
    /// A character's or a level's scene to copy, if `source_path` is empty. It is read, never instantiated.
    #[export]
    #[var(set = scene_setter)]
    pub(super) scene: Option<Gd<PackedScene>>,
    /// A `Node2D` or `Node3D` of your own to move instead of a copy. Its children are matched to the
    /// recorded ones by path.
    #[export]
    #[var(set = target_path_setter, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    pub(super) target_path: NodePath,
    /// The entries of the recorder's `properties` that may be set on the puppet. A file can set
    /// nothing else but how nodes look.
    #[export]
    #[var(set = properties_setter)]
    pub(super) properties: PackedStringArray,
    /// The scenes and resources that a run may name although the game has not loaded them, as
    /// patterns such as `res://cars/*.tscn`. A ghost wears the scene that it was recorded in if it may.
    #[export]
    #[var(set = allowed_paths_setter)]
    pub(super) allowed_paths: PackedStringArray,
    /// Old node paths and animation names, each with the new one, for runs from before an update. It is
    /// needed only for what `get_missing_names()` lists: a part that was moved or renamed is found by
    /// itself if no other could be meant.
    #[export]
    #[var(set = renames_setter)]
    pub(super) renames: VarDictionary,
    /// The node that stands for the recorder's `relative_to_path`.
    #[export]
    #[var(set = relative_to_path_setter, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    pub(super) relative_to_path: NodePath,

    /// If `true`, plays as soon as the node is ready, provided that there is a run.
    #[export_group(name = "Playback")]
    #[export]
    pub(super) autoplay: bool,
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
    #[var(get, set = end_behavior_setter)]
    end_behavior: PhantomVar<i32>,

    /// If `false`, the ghost is hidden at once. Playback and its signals go on.
    #[export_group(name = "Look")]
    #[export]
    #[var(set = ghost_visible_setter)]
    #[init(val = true)]
    pub(super) ghost_visible: bool,
    /// Multiplies the ghost's colours; its alpha is the ghost's opacity. A `target_path` node keeps
    /// its own look until this or `fade_distance` is changed from its default.
    #[export]
    #[var(set = tint_setter)]
    #[init(val = DEFAULT_TINT)]
    pub(super) tint: Color,
    /// How a copy is drawn: `STYLE_OUTLINED`, `STYLE_PLAIN` or `STYLE_SILHOUETTE`.
    #[export(enum = (Outlined, Plain, Silhouette))]
    #[var(set = style_setter)]
    pub(super) style: i32,
    /// Your own material in place of `style`: in 2D that of the `CanvasGroup` around the copy, and in
    /// 3D each mesh's override.
    #[export]
    #[var(set = material_setter)]
    pub(super) material: Option<Gd<Material>>,
    /// The ghost's `layers` in 3D or `visibility_layer` in 2D, or 0 for those of the character.
    #[export(flags_3d_render)]
    #[var(set = render_layers_setter)]
    pub(super) render_layers: u32,
    /// If `true`, a copy has the particles of a run with `record_particles`. Making them draws from
    /// the game's random numbers.
    #[export]
    #[var(set = show_particles_setter)]
    pub(super) show_particles: bool,
    /// A name to show above the ghost.
    #[export]
    #[var(set = label_setter)]
    pub(super) label: GString,
    /// Within this many pixels or metres of the live character the ghost fades, to nothing where
    /// they meet. 0 turns that off.
    #[export(range = (0.0, 200.0, 0.1, or_greater))]
    #[var(set = fade_distance_setter)]
    pub(super) fade_distance: f32,
    /// The live character for `fade_distance`. By default that of `source_path`.
    #[export]
    #[var(set = fade_target_path_setter, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    pub(super) fade_target_path: NodePath,

    /// If `true`, the live level at `source_path` is unseen and unheard while a clip shows.
    #[export_group(name = "Clip")]
    #[export]
    #[var(set = hide_source_setter)]
    pub(super) hide_source: bool,
    /// What a clip is seen through: `CAMERA_RECORDED`, `CAMERA_FOLLOW` or `CAMERA_FREE`.
    #[export(enum = (Recorded, Follow, Free))]
    #[var(set = camera_mode_setter)]
    pub(super) camera_mode: i32,
    /// For `CAMERA_FOLLOW`, the path of a node from the level's root, such as `Enemies/Boss`.
    #[export]
    #[var(set = camera_target_path_setter)]
    pub(super) camera_target_path: NodePath,
    /// For `CAMERA_FOLLOW` in 3D, where the camera is from the node at `camera_target_path`.
    #[export]
    #[var(set = camera_offset_setter)]
    #[init(val = Vector3::new(0.0, 2.0, 5.0))]
    pub(super) camera_offset: Vector3,

    /// The playhead and the view.
    pub(super) state: PlayerState,
    /// Keeps the scenes of its last runs loaded.
    pub(super) library: SceneLibrary,
    /// Its copy of a level, while that has been made ahead and no clip has taken it.
    pub(super) standby: StandbyPlace,
    /// Whether it plays the replay viewer's preview.
    pub(super) is_preview: bool,
    /// Why `ghost_path` could not be loaded, or empty.
    pub(super) error_message: GString,
    #[init(val = Lifecycle::new::<Self>(&base))]
    pub(super) lifecycle: Lifecycle,
    base: Base<Node>,
}

accessors_without_borrow! {
    GhostPlayer,
    set {
        data_setter => set_data,
        ghost_path_setter => set_ghost_path,
        end_behavior_setter => set_end_behavior,
        ghost_visible_setter => set_ghost_visible,
        style_setter => set_style,
        camera_mode_setter => set_camera_mode,
        source_path_setter => set_source_path,
        scene_setter => set_scene,
        target_path_setter => set_target_path,
        properties_setter => set_properties,
        allowed_paths_setter => set_allowed_paths,
        renames_setter => set_renames,
        relative_to_path_setter => set_relative_to_path,
        tint_setter => set_tint,
        material_setter => set_material,
        render_layers_setter => set_render_layers,
        show_particles_setter => set_show_particles,
        label_setter => set_label,
        fade_distance_setter => set_fade_distance,
        fade_target_path_setter => set_fade_target_path,
        hide_source_setter => set_hide_source,
        camera_target_path_setter => set_camera_target_path,
        camera_offset_setter => set_camera_offset
    }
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

    /// Sets `data`.
    #[func(gd_self)]
    fn set_data(this: Gd<Self>, data: Option<Gd<GhostData>>) {
        Self::change_setting(this, ViewChange::Pose, |player| player.take_data(data));
    }

    /// Sets `ghost_path` and loads the file.
    #[func(gd_self)]
    fn set_ghost_path(mut this: Gd<Self>, path: GString) {
        let has_file = !path.is_empty();
        let had_file = !std::mem::replace(&mut this.bind_mut().ghost_path, path).is_empty();
        if has_file {
            Self::load_ghost_path(&mut this);
            Self::change_setting(this, ViewChange::Pose, |_| {});
        } else if had_file {
            Self::set_data(this, None);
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
    #[func(gd_self)]
    fn set_end_behavior(this: Gd<Self>, behavior: i32) {
        let node = this.clone().upcast();
        Self::change_setting(this, ViewChange::Pose, |player| {
            set_end_behavior(&mut player.state.playback, behavior, &node);
        });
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
    #[func(gd_self)]
    fn set_ghost_visible(this: Gd<Self>, visible: bool) {
        if this.bind().ghost_visible != visible {
            Self::change_setting(this, ViewChange::Pose, |player| {
                player.ghost_visible = visible
            });
        }
    }

    /// Sets `style`.
    #[func(gd_self)]
    fn set_style(this: Gd<Self>, style: i32) {
        if StylePreset::from_constant(style).is_none() {
            let message = format!("{style} is no style. Use a STYLE_ constant.");
            return misuse(&this.upcast(), &message);
        }
        Self::change_setting(this, ViewChange::Puppet, |player| player.style = style);
    }

    /// Sets `camera_mode`.
    #[func(gd_self)]
    fn set_camera_mode(this: Gd<Self>, mode: i32) {
        if CameraMode::from_constant(mode).is_none() {
            let message = format!("{mode} is no camera_mode. Use a CAMERA_ constant.");
            return misuse(&this.upcast(), &message);
        }
        Self::change_setting(this, ViewChange::Pose, |player| player.camera_mode = mode);
    }

    /// Sets `source_path`.
    #[func(gd_self)]
    fn set_source_path(this: Gd<Self>, path: NodePath) {
        Self::change_setting(this, ViewChange::Puppet, |player| player.source_path = path);
    }

    /// Sets `scene`.
    #[func(gd_self)]
    fn set_scene(this: Gd<Self>, scene: Option<Gd<PackedScene>>) {
        Self::change_setting(this, ViewChange::Puppet, |player| player.scene = scene);
    }

    /// Sets `target_path`.
    #[func(gd_self)]
    fn set_target_path(this: Gd<Self>, path: NodePath) {
        Self::change_setting(this, ViewChange::Puppet, |player| player.target_path = path);
    }

    /// Sets `properties`.
    #[func(gd_self)]
    fn set_properties(this: Gd<Self>, properties: PackedStringArray) {
        Self::change_setting(this, ViewChange::Puppet, |player| {
            player.properties = properties
        });
    }

    /// Sets `allowed_paths`.
    #[func(gd_self)]
    fn set_allowed_paths(this: Gd<Self>, patterns: PackedStringArray) {
        Self::change_setting(this, ViewChange::Puppet, |player| {
            player.allowed_paths = patterns
        });
    }

    // For the replay viewer, whose player must not disturb the replay.
    #[func]
    fn _use_for_preview(&mut self) {
        self.is_preview = true;
    }

    /// Sets `renames`.
    #[func(gd_self)]
    fn set_renames(this: Gd<Self>, renames: AnyDictionary) {
        let renames = renames.iter_shared().collect();
        Self::change_setting(this, ViewChange::Puppet, |player| player.renames = renames);
    }

    /// Sets `relative_to_path`.
    #[func(gd_self)]
    fn set_relative_to_path(this: Gd<Self>, path: NodePath) {
        Self::change_setting(this, ViewChange::Pose, |player| {
            player.relative_to_path = path
        });
    }

    /// Sets `tint`.
    #[func(gd_self)]
    fn set_tint(this: Gd<Self>, tint: Color) {
        Self::change_setting(this, ViewChange::Style, |player| player.tint = tint);
    }

    /// Sets `material`.
    #[func(gd_self)]
    fn set_material(this: Gd<Self>, material: Option<Gd<Material>>) {
        Self::change_setting(this, ViewChange::Puppet, |player| {
            player.material = material
        });
    }

    /// Sets `render_layers`.
    #[func(gd_self)]
    fn set_render_layers(this: Gd<Self>, layers: u32) {
        Self::change_setting(this, ViewChange::Puppet, |player| {
            player.render_layers = layers
        });
    }

    /// Sets `show_particles`.
    #[func(gd_self)]
    fn set_show_particles(this: Gd<Self>, enabled: bool) {
        Self::change_setting(this, ViewChange::Puppet, |player| {
            player.show_particles = enabled
        });
    }

    /// Sets `label`.
    #[func(gd_self)]
    fn set_label(this: Gd<Self>, text: GString) {
        Self::change_setting(this, ViewChange::Style, |player| player.label = text);
    }

    /// Sets `fade_distance`.
    #[func(gd_self)]
    fn set_fade_distance(this: Gd<Self>, distance: f32) {
        Self::change_setting(this, ViewChange::Style, |player| {
            player.fade_distance = distance
        });
    }

    /// Sets `fade_target_path`.
    #[func(gd_self)]
    fn set_fade_target_path(this: Gd<Self>, path: NodePath) {
        Self::change_setting(this, ViewChange::Style, |player| {
            player.fade_target_path = path
        });
    }

    /// Sets `hide_source`.
    #[func(gd_self)]
    fn set_hide_source(this: Gd<Self>, enabled: bool) {
        Self::change_setting(this, ViewChange::Style, |player| {
            player.hide_source = enabled
        });
    }

    /// Sets `camera_target_path`.
    #[func(gd_self)]
    fn set_camera_target_path(this: Gd<Self>, path: NodePath) {
        Self::change_setting(this, ViewChange::Style, |player| {
            player.camera_target_path = path
        });
    }

    /// Sets `camera_offset`.
    #[func(gd_self)]
    fn set_camera_offset(this: Gd<Self>, offset: Vector3) {
        Self::change_setting(this, ViewChange::Style, |player| {
            player.camera_offset = offset
        });
    }
}
