//! What a clip's viewport was seen through, wherever in the tree its cameras are.
//!
//! A clip does not say which of the game's cameras was current. It holds the resulting view, under
//! the keys `@camera2d` and `@camera3d`, and a change of camera is a jump in those channels.
//!
//! The player has two cameras of its own among the puppet's nodes, under those keys. They are
//! played as any node's properties are, so this kind only records.

use std::rc::Rc;

use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::scene::channel_name::{CAMERA_2D, CAMERA_3D};
use ghost_core::scene::classes::CopyScope;
use godot::classes::{Camera3D, Viewport};
use godot::prelude::*;

use super::pose::CAMERA_CLOSENESS;
use super::properties::PropertyWatch;
use super::{Arrival, LazyChannel, NodeKind, ReadTurn, SampleOutput, Sampler, SamplerPace};
use crate::engine::optional_parts::has_3d;
use crate::engine::variant::to_value;
use crate::scene::{ClassInfo, NodeRest, UnsaidRest, pose_parts};

/// The kind of a clip's view.
pub(super) struct Cameras;

impl NodeKind for Cameras {
    fn run_sampler(&self, target: &Gd<Node>, scope: CopyScope) -> Option<Box<dyn Sampler>> {
        (scope == CopyScope::Scene).then(|| {
            Box::new(CameraSampler {
                target: target.clone(),
                camera_2d: CameraChannels::new(CAMERA_2D),
                camera_3d: CameraChannels::new(CAMERA_3D),
                lens: None,
                center_at_tick: None,
            }) as _
        })
    }
}

/// Follows the view of the level's viewport, in 2D and in 3D at once, as a 3D game has a 2D
/// interface.
struct CameraSampler {
    /// The level, by which the viewport is found anew for each sample.
    target: Gd<Node>,
    camera_2d: CameraChannels,
    camera_3d: CameraChannels,
    /// Watches the settings of the current 3D camera, such as its field of view. It is replaced
    /// when another camera becomes current.
    lens: Option<PropertyWatch>,
    /// Where an interpolated 2D camera looked at the end of the last tick. `None` without such a
    /// camera, and the canvas transform then gives the centre.
    center_at_tick: Option<Vector2>,
}

/// The pose of whichever camera is current.
struct CameraChannels {
    /// The key of the player's own camera, with which these channels' names begin.
    key: Rc<str>,
    /// The camera that was current at the last sample.
    camera: Option<InstanceId>,
    /// Each with the value that it was last given.
    channels: Vec<(LazyChannel, Variant)>,
}

impl Sampler for CameraSampler {
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        if let Some(viewport) = self.viewport() {
            self.read_2d(out, &viewport);
            if has_3d()
                && let Some(camera) = viewport.get_camera_3d()
            {
                self.read_3d(out, camera, turn);
            }
        }
        SamplerPace::EverySample
    }

    fn retarget(&mut self, target: &Gd<Node>) {
        self.target = target.clone();
    }

    /// With physics interpolation a frame shows the canvas between two ticks, while every other node
    /// is read as it is at the last. Only within a tick does a 2D camera say where it is at that.
    fn see_tick(&mut self) {
        let camera = self
            .viewport()
            .and_then(|viewport| viewport.get_camera_2d());
        let camera = camera.filter(|camera| camera.is_physics_interpolated_and_enabled());
        self.center_at_tick = camera.map(|camera| camera.get_screen_center_position());
    }
}

impl CameraSampler {
    /// `None` once the level has been freed or has left the tree.
    fn viewport(&self) -> Option<Gd<Viewport>> {
        self.target
            .is_instance_valid()
            .then(|| self.target.get_viewport())?
    }

    /// The view as it is drawn, after the camera's smoothing, limits and offset.
    ///
    /// It is taken from the canvas transform. A sample in which that cannot be inverted is passed
    /// over.
    fn read_2d(&mut self, out: &mut SampleOutput, viewport: &Gd<Viewport>) {
        let (camera, to_screen) = (viewport.get_camera_2d(), viewport.get_canvas_transform());
        // A game may move its canvas without any camera.
        let is_unused = camera.is_none()
            && to_screen == Transform2D::IDENTITY
            && self.camera_2d.channels.is_empty();
        if is_unused || !to_screen.determinant().is_normal() {
            return;
        }
        let view = to_screen.affine_inverse();
        let center = self
            .center_at_tick
            .unwrap_or_else(|| view * (viewport.get_visible_rect().size / 2.0));
        // A mirrored view has a negative determinant, which is stored as a negative zoom in y.
        let zoom = Vector2::new(
            1.0 / view.a.length(),
            view.determinant().signum() / view.b.length(),
        );
        let values = [
            center.to_variant(),
            view.a.angle().to_variant(),
            zoom.to_variant(),
        ];
        let names = [
            ("position", ChannelUnit::Position(CAMERA_CLOSENESS)),
            ("rotation", ChannelUnit::ViewRotation),
            ("zoom", ChannelUnit::Plain),
        ];
        self.camera_2d.write(
            out,
            camera.map(|camera| camera.instance_id()),
            names.into_iter().zip(values),
        );
    }

    /// Reads the camera's pose and its lens. `turn` says how much of the lens.
    fn read_3d(&mut self, out: &mut SampleOutput, camera: Gd<Camera3D>, mut turn: ReadTurn) {
        let id = Some(camera.instance_id());
        if self.camera_3d.camera != id
            && let Some(table) = ClassInfo::of(&camera).table(CopyScope::Scene)
        {
            let mut lens = PropertyWatch::new(
                &camera,
                &self.camera_3d.key,
                table,
                NodeRest::unsaid(UnsaidRest::Default),
            );
            // These belong to the game's camera as a node, and would hide or displace the view's.
            lens.skip(|property| matches!(property.title.as_str(), "top_level" | "visible"));
            // The channels may hold the last camera's settings, which even defaults must overwrite.
            (self.lens, turn) = (Some(lens), ReadTurn::First(Arrival::Successor));
        }
        if let Some(lens) = &mut self.lens {
            // There is only one lens, so what may flash of it is read for every sample.
            lens.read(out, turn.max(ReadTurn::Flashing));
        }
        let names = [
            ("position", ChannelUnit::Position(CAMERA_CLOSENESS)),
            ("rotation", ChannelUnit::ViewRotation),
        ];
        let values = pose_parts(camera.get_global_transform());
        self.camera_3d.write(out, id, names.into_iter().zip(values));
    }
}

impl CameraChannels {
    /// No channel is made until there is a camera.
    fn new(key: &str) -> Self {
        Self {
            key: key.into(),
            camera: None,
            channels: Vec::new(),
        }
    }

    /// Writes the values that have changed, as a jump if another camera has become current.
    ///
    /// `values` must have the same names in the same order on each call, as channels are found by
    /// their places.
    fn write(
        &mut self,
        out: &mut SampleOutput,
        camera: Option<InstanceId>,
        values: impl Iterator<Item = ((&'static str, ChannelUnit), Variant)>,
    ) {
        let timing = if std::mem::replace(&mut self.camera, camera) == camera {
            Timing::Now
        } else {
            Timing::Jump
        };
        for (index, ((name, unit), value)) in values.enumerate() {
            match self.channels.get_mut(index) {
                Some((_, last)) if *last == value => {}
                Some((channel, last)) => {
                    channel.write(out, to_value(&value).unwrap_or_default(), timing);
                    *last = value;
                }
                None => {
                    // With no rest it is stored even if the view never moves.
                    let mut channel = LazyChannel::new(&self.key, name, unit, None);
                    // Numbers can always be stored.
                    _ = channel.start(out, &value, Arrival::Successor);
                    self.channels.push((channel, value));
                }
            }
        }
    }
}
