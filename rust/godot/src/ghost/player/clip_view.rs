//! Shows a clip in a world of its own, laid over the game's.
//!
//! Its lights, environment, cameras and tiles then meet nothing of the live level, which goes on
//! underneath as if nothing had happened.
//!
//! Under the player there is a `CanvasLayer` with two children: a `SubViewport`, which holds the
//! copy and the cameras, and a `TextureRect`, which shows its picture. The game can reach and free
//! any of them, so `is_alive` is asked before they are used.

use super::puppet_view::Visibility;
use ghost_core::ghost::{Ghost, Space};
use ghost_core::scene::channel_name::{
    AFTER_LEVEL, BEFORE_LEVEL, CAMERA_2D, CAMERA_3D, channel, child_key,
};
use godot::classes::canvas_item_material::{BlendMode, LightMode};
use godot::classes::control::{LayoutPreset, MouseFilter};
use godot::classes::node::InternalMode;
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::texture_rect::ExpandMode;
use godot::classes::{
    Camera2D, Camera3D, CanvasItemMaterial, CanvasLayer, SubViewport, TextureRect, Viewport,
    World3D,
};
use godot::prelude::*;

use super::level_hider::LevelHider;
use crate::engine::misuse::describe;
use crate::engine::optional_parts::has_3d;
use crate::engine::spatial::{Spatial, find_node};
use crate::ghost::puppet::{Interpolation, Puppet, PuppetPlan};
use crate::scene::PuppetNode;

/// What a clip is seen through. The discriminants are the public `CAMERA_` constants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum CameraMode {
    /// The game's own view, as it was.
    #[default]
    Recorded = 0,
    /// A camera of the player's that stays on one node.
    Follow = 1,
    /// The game's present camera.
    Free = 2,
}

impl CameraMode {
    /// `None` for a number that is no `CAMERA_` constant.
    pub(super) fn from_constant(constant: i32) -> Option<Self> {
        let all = [Self::Recorded, Self::Follow, Self::Free];
        all.into_iter().find(|mode| *mode as i32 == constant)
    }
}

/// The player's properties that only a clip uses.
#[derive(Default)]
pub(super) struct ClipSettings {
    /// `hide_source`.
    pub(super) hides_level: bool,
    pub(super) camera_mode: CameraMode,
    /// From the level's root.
    pub(super) camera_target_path: NodePath,
    /// From the followed node to a 3D camera, in the world's axes.
    pub(super) camera_offset: Vector3,
    /// The keys of the spawned nodes, by their parents' keys and their names in the game.
    pub(super) spawned_keys: VarDictionary,
}

/// The settings of a viewport that decide how its picture looks.
#[rustfmt::skip]
const COPIED_SETTINGS: [&str; 17] = [
    "canvas_item_default_texture_filter", "canvas_item_default_texture_repeat", "msaa_2d", "msaa_3d",
    "snap_2d_transforms_to_pixel", "snap_2d_vertices_to_pixel", "screen_space_aa", "use_taa",
    "use_debanding", "use_hdr_2d", "scaling_3d_mode", "scaling_3d_scale", "mesh_lod_threshold",
    "positional_shadow_atlas_size", "anisotropic_filtering_level", "texture_mipmap_bias", "canvas_cull_mask",
];

/// The settings of a 3D camera that decide how its picture looks.
const LENS: [&str; 7] = [
    "projection",
    "fov",
    "size",
    "near",
    "far",
    "keep_aspect",
    "cull_mask",
];

/// A viewport that holds the copy of a level, and the rectangle that shows it over the game.
pub(super) struct ClipView {
    /// The top of it all, which is an internal child of the player.
    layer: Gd<CanvasLayer>,
    /// It has worlds of its own, and is drawn only while the clip shows.
    viewport: Gd<SubViewport>,
    /// Shows the viewport's picture over the whole of the game's.
    screen: Gd<TextureRect>,
    /// The 2D and the 3D camera that the run moves. An engine without 3D has only the first.
    recorded: (Gd<Camera2D>, Option<Gd<Camera3D>>),
    /// The cameras that the player moves itself, for `CAMERA_FOLLOW` and `CAMERA_FREE`.
    own: (Gd<Camera2D>, Option<Gd<Camera3D>>),
    /// Whether the run has a 2D camera's channels. Without them the canvas is shown unmoved.
    has_2d_camera: bool,
    /// The mode whose cameras were last made current.
    current: Option<CameraMode>,
    /// The path that the camera is to follow, and the node that it leads to. A path that leads
    /// nowhere is kept too, so that it is warned about once.
    followed: Option<(NodePath, Option<Spatial>)>,
    /// Whether the layer was last shown and the viewport last told to draw.
    is_shown: bool,
    /// The live level that the clip is of. `None` if it plays on a scene alone.
    live_level: Option<InstanceId>,
    /// It is there just while the live level is hidden.
    hider: Option<LevelHider>,
}

impl ClipView {
    /// Adds a view under `player`, which must be in the tree, with the copy that `plan` describes. Both
    /// start hidden.
    pub(super) fn with_copy(
        player: &mut Gd<Node>,
        plan: PuppetPlan,
        space: Space,
    ) -> (Self, Puppet) {
        let view = Self::new(player, plan.live_nodes.root);
        let mut puppet = Puppet::copy_level(plan, space, &mut view.viewport());
        for camera in view.recorded_cameras() {
            puppet.add_node(camera);
        }
        (view, puppet)
    }

    /// The view alone, with its cameras, added under `player` and hidden.
    fn new(player: &mut Gd<Node>, live_level: Option<InstanceId>) -> Self {
        let mut viewport = SubViewport::new_alloc();
        let outer = player.get_viewport();
        if let Some(outer) = &outer {
            COPIED_SETTINGS
                .into_iter()
                .for_each(|name| viewport.set(name, &outer.get(name)));
        }
        if has_3d() {
            let mut world = World3D::new_gd();
            // The game's environment may come from a node outside the level.
            let environment = outer
                .and_then(|outer| outer.find_world_3d())
                .and_then(|world| world.get_environment().or(world.get_fallback_environment()));
            world.set_fallback_environment(environment.as_ref());
            viewport.set_world_3d(&world);
            viewport.set_as_audio_listener_3d(true);
        }
        viewport.set_disable_input(true);
        // This lets `fit_to_screen` give it the game's units and the screen's pixels.
        viewport.set_size_2d_override_stretch(true);
        viewport.set_as_audio_listener_2d(true);
        viewport.set_update_mode(UpdateMode::DISABLED);
        let cameras = || {
            let mut camera_2d = Camera2D::new_alloc();
            // By default a 2D camera's view does not turn with its node.
            camera_2d.set_ignore_rotation(false);
            // Godot would otherwise change this itself under physics interpolation, with a warning.
            if player.get_tree().is_physics_interpolation_enabled() {
                camera_2d.set_process_callback(
                    godot::classes::camera_2d::Camera2DProcessCallback::PHYSICS,
                );
            }
            (camera_2d, has_3d().then(Camera3D::new_alloc))
        };
        let (recorded, own) = (cameras(), cameras());
        for (camera_2d, camera_3d) in [&recorded, &own] {
            viewport.add_child(camera_2d);
            if let Some(camera_3d) = camera_3d {
                viewport.add_child(camera_3d);
            }
        }
        let mut blending = CanvasItemMaterial::new_gd();
        blending.set_blend_mode(BlendMode::PREMULT_ALPHA);
        // It is on the game's canvas layer 0, where the live level's lights would shine on it.
        blending.set_light_mode(LightMode::UNSHADED);
        let mut screen = TextureRect::new_alloc();
        screen.set_material(&blending);
        screen.set_mouse_filter(MouseFilter::IGNORE);
        screen.set_expand_mode(ExpandMode::IGNORE_SIZE);
        screen.set_anchors_preset(LayoutPreset::FULL_RECT);
        // Layer 0 is over the game's own canvas, and under the layers that hold its interface.
        let mut layer = CanvasLayer::new_alloc();
        layer.set_layer(0);
        layer.set_visible(false);
        layer.add_child(&viewport);
        layer.add_child(&screen);
        player
            .add_child_ex(&layer)
            .internal(InternalMode::BACK)
            .done();
        screen.set_texture(viewport.get_texture().as_ref());
        let mut view = Self {
            layer,
            viewport,
            screen,
            recorded,
            own,
            has_2d_camera: false,
            current: None,
            followed: None,
            is_shown: false,
            live_level,
            hider: None,
        };
        view.fit_to_screen();
        view
    }

    /// The node that the copy of the level goes under.
    pub(super) fn viewport(&self) -> Gd<Node> {
        self.viewport.clone().upcast()
    }

    /// The cameras that a run's channels move, with their keys.
    fn recorded_cameras(&self) -> impl Iterator<Item = PuppetNode> + use<> {
        let (camera_2d, camera_3d) = self.recorded.clone();
        let camera_3d =
            camera_3d.map(|camera_3d| PuppetNode::new(CAMERA_3D.into(), camera_3d.upcast()));
        std::iter::once(PuppetNode::new(CAMERA_2D.into(), camera_2d.upcast())).chain(camera_3d)
    }

    /// Gets ready for another clip, whose cameras are chosen anew.
    pub(super) fn set_ghost(&mut self, ghost: &Ghost) {
        self.has_2d_camera = ghost.track(&channel(CAMERA_2D, "position")).is_some();
        (self.current, self.followed) = (None, None);
    }

    /// Finds the node for `CAMERA_FOLLOW` among those of the copy, and warns once if there is none.
    pub(super) fn choose_followed(
        &mut self,
        settings: &ClipSettings,
        nodes: &[PuppetNode],
        player: &Gd<Node>,
    ) {
        let path = &settings.camera_target_path;
        if settings.camera_mode != CameraMode::Follow
            || self.followed.as_ref().is_some_and(|it| it.0 == *path)
        {
            return;
        }
        let found = find_recorded(&path.to_string(), &settings.spawned_keys, nodes).or_else(|| {
            let level = nodes.first().filter(|level| level.is_alive())?;
            // A unique name, or a node that the game has put in the copy.
            find_node(&level.node, path).filter(|node| level.node.is_ancestor_of(node))
        });
        let found = found.and_then(Spatial::new);
        if found.is_none() && !path.is_empty() {
            godot_warn!(
                "{}: The clip has no 2D or 3D node at \"{path}\", so it is seen as it was recorded. Set camera_target_path to the path from the level's root.",
                describe(player)
            );
        }
        self.followed = Some((path.clone(), found));
    }

    /// Multiplies the whole picture by `tint`. The picture is blended as premultiplied, so its tint
    /// has to be too.
    pub(super) fn set_tint(&mut self, tint: Color) {
        if self.is_alive() {
            self.screen.set_modulate(Color::from_rgba(
                tint.r * tint.a,
                tint.g * tint.a,
                tint.b * tint.a,
                tint.a,
            ));
        }
    }

    /// Brings the picture up to date, after the copy has been posed. It also hides the live level
    /// or gives it back, and so has to be called for a clip that has just been hidden too.
    pub(super) fn update(
        &mut self,
        visibility: Visibility,
        settings: &ClipSettings,
        interpolation: Interpolation,
    ) {
        let is_shown =
            visibility == Visibility::Shown && self.is_alive() && self.layer.is_inside_tree();
        let live_level = self
            .live_level
            .and_then(|id| Gd::<Node>::try_from_instance_id(id).ok())
            .filter(|live_level| live_level.is_inside_tree());
        match &live_level {
            Some(live_level) if is_shown && settings.hides_level => {
                if self
                    .hider
                    .as_ref()
                    .is_some_and(|hider| !hider.hides(live_level))
                {
                    self.give_level_back();
                }
                self.hider
                    .get_or_insert_with(|| LevelHider::new(live_level))
                    .update();
            }
            _ => self.give_level_back(),
        }
        if std::mem::replace(&mut self.is_shown, is_shown) != is_shown && self.is_alive() {
            self.layer.set_visible(is_shown);
            self.viewport.set_update_mode(if is_shown {
                UpdateMode::ALWAYS
            } else {
                UpdateMode::DISABLED
            });
        }
        if !is_shown {
            return;
        }
        // A live level that is not hidden shows through where the clip draws nothing.
        let is_transparent = live_level.is_some() && !settings.hides_level;
        if self.viewport.has_transparent_background() != is_transparent {
            self.viewport.set_transparent_background(is_transparent);
        }
        self.fit_to_screen();
        self.move_cameras(settings, interpolation);
    }

    /// Lets the live level be seen and heard again.
    pub(super) fn give_level_back(&mut self) {
        if let Some(hider) = self.hider.take() {
            hider.give_back();
        }
    }

    /// Gives the live level back, and frees the view with the copy in it.
    pub(super) fn discard(mut self) {
        self.give_level_back();
        if self.layer.is_instance_valid() {
            self.layer.set_visible(false);
            self.layer.queue_free();
        }
    }

    /// Whether the cameras and the screen are all still there. A game can reach them through the
    /// puppet's parent, and free them.
    pub(super) fn is_alive(&self) -> bool {
        let cameras = [&self.recorded, &self.own]
            .iter()
            .all(|(camera_2d, camera_3d)| {
                camera_2d.is_instance_valid() && camera_3d.iter().all(Gd::is_instance_valid)
            });
        cameras && self.screen.is_instance_valid()
    }

    /// Gives the viewport as many pixels as the screen, and as many units as the game's own view.
    /// It is resized only if either has changed.
    fn fit_to_screen(&mut self) {
        let Some(outer) = self.layer.get_viewport() else {
            return;
        };
        let units = outer.get_visible_rect().size;
        // A viewport is at least two pixels each way.
        let pixels = (units * outer.get_stretch_transform().scale())
            .round()
            .to_vector2i()
            .coord_max(Vector2i::splat(2));
        if (
            self.viewport.get_size(),
            self.viewport.get_size_2d_override(),
        ) != (pixels, units.to_vector2i())
        {
            self.viewport.set_size(pixels);
            self.viewport.set_size_2d_override(units.to_vector2i());
        }
    }

    /// Places the cameras for the chosen mode, or for the recorded one while there is no node to
    /// follow.
    fn move_cameras(&mut self, settings: &ClipSettings, interpolation: Interpolation) {
        let followed = match &self.followed {
            Some((_, Some(node)))
                if settings.camera_mode == CameraMode::Follow && node.is_alive() =>
            {
                Some(node.clone())
            }
            _ => None,
        };
        let mode = match settings.camera_mode {
            CameraMode::Follow if followed.is_none() => CameraMode::Recorded,
            mode => mode,
        };
        // A camera in the middle of the view leaves the canvas unmoved.
        if !self.has_2d_camera {
            self.recorded
                .0
                .set_position(self.viewport.get_visible_rect().size / 2.0);
        }
        match (followed, self.layer.get_viewport()) {
            (Some(followed), _) => self.follow(&followed, settings.camera_offset),
            (None, Some(outer)) if mode == CameraMode::Free => self.mirror(&outer),
            _ => {}
        }
        let (camera_2d, camera_3d) = if mode == CameraMode::Recorded {
            &mut self.recorded
        } else {
            &mut self.own
        };
        // Only a change makes one current, so that the game can put a camera of its own in the clip.
        if self.current.replace(mode) != Some(mode) {
            camera_2d.make_current();
            if let Some(camera_3d) = camera_3d {
                camera_3d.make_current();
            }
        }
        if interpolation == Interpolation::Reset {
            camera_2d.force_update_scroll();
            camera_2d.reset_physics_interpolation();
            if let Some(camera_3d) = camera_3d {
                camera_3d.reset_physics_interpolation();
            }
        }
    }

    /// Centres the player's own 2D camera on `followed`, or aims its 3D one at that from `offset`.
    fn follow(&mut self, followed: &Spatial, offset: Vector3) {
        let (place, (camera_2d, camera_3d)) = (followed.position(), &mut self.own);
        // A 3D level's own controls stay where they were.
        camera_2d.set_position(self.recorded.0.get_position());
        camera_2d.set_zoom(self.recorded.0.get_zoom());
        match followed {
            Spatial::TwoD(_) => camera_2d.set_position(Vector2::new(place.x, place.y)),
            // Godot cannot aim a camera straight down its own up direction.
            Spatial::ThreeD(_)
                if place.is_finite() && offset.is_finite() && offset.length() > 0.01 =>
            {
                let up = if offset.x.hypot(offset.z) < 0.01 * offset.y.abs() {
                    Vector3::FORWARD
                } else {
                    Vector3::UP
                };
                let back = offset.normalized();
                let right = up.cross(back).normalized();
                let aimed = Transform3D::from_cols(right, back.cross(right), back, place + offset);
                if let Some((camera_3d, recorded)) =
                    camera_3d.as_mut().zip(self.recorded.1.as_ref())
                {
                    camera_3d.set_transform(aimed);
                    LENS.into_iter()
                        .for_each(|name| camera_3d.set(name, &recorded.get(name)));
                }
            }
            Spatial::ThreeD(_) => {}
        }
    }

    /// Takes the view of the game's own current cameras.
    fn mirror(&mut self, outer: &Gd<Viewport>) {
        let ((camera_2d, camera_3d), to_screen) = (&mut self.own, outer.get_canvas_transform());
        // The 2D view is read from the canvas transform, so the game need not have a `Camera2D`.
        if to_screen.determinant().is_normal() {
            let view = to_screen.affine_inverse();
            camera_2d.set_position(view * (outer.get_visible_rect().size / 2.0));
            camera_2d.set_rotation(view.a.angle());
            camera_2d.set_zoom(Vector2::new(1.0 / view.a.length(), 1.0 / view.b.length()));
        }
        if let Some(camera_3d) = camera_3d
            && let Some(camera) = outer.get_camera_3d()
        {
            camera_3d.set_transform(camera.get_global_transform());
            LENS.into_iter()
                .for_each(|name| camera_3d.set(name, &camera.get(name)));
        }
    }
}

/// The copy of the node that was at `path` from the live level. `spawned_keys` turns each step of
/// the path into a key, since a spawned node's is that of its slot. A path that starts with `../`
/// leads outside the level, and is looked for under both holders.
fn find_recorded(
    path: &str,
    spawned_keys: &VarDictionary,
    nodes: &[PuppetNode],
) -> Option<Gd<Node>> {
    let inside = path.trim_start_matches("../");
    let starts: &[&str] = if inside == path {
        &[""]
    } else {
        &[AFTER_LEVEL, BEFORE_LEVEL]
    };
    let descend = |parent: String, name: &str| {
        let key = child_key(&parent, name);
        spawned_keys
            .get(key.as_str())
            .map_or(key, |key| key.to_string())
    };
    let mut keys = starts
        .iter()
        .map(|start| inside.split('/').fold((*start).to_owned(), descend));
    let found =
        keys.find_map(|key| nodes.iter().find(|node| node.key == key && !key.is_empty()))?;
    found.is_alive().then(|| found.node.clone())
}
