//! Reads what only a clip has: sounds, tiles and the camera.

use std::collections::BTreeMap;

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::ghost::layout::{CAMERA_2D, CAMERA_3D};
use ghost_core::ghost::tiles::{TileGrid, unchanged_chunk};
use godot::classes::{Camera3D, Viewport};
use godot::prelude::*;

use super::channel::{LazyChannel, SampleOutput};
use super::property_sampler::{PropertySampler, ReadMethod};
use crate::engine::optional_parts::has_3d;
use crate::engine::variant::to_value;
use crate::ghost::puppet::{CopyScope, SOUND_CHANNELS, TileData, TileNode, pose_parts, visuals_of};

/// Follows an audio stream player of any dimension.
pub(super) struct SoundSampler {
    node: Gd<Node>,
    playing: LazyChannel,
    time: LazyChannel,
    /// Each `play()` makes a new playback, which tells a restart from playing on.
    playback: Option<InstanceId>,
    seconds: f64,
    is_playing: StringName,
}

impl SoundSampler {
    pub(super) fn start(out: &mut SampleOutput, key: &str, node: Gd<Node>) -> Self {
        let [playing, time] = SOUND_CHANNELS.map(|name| format!("{key}:{name}"));
        let mut sampler = Self {
            node,
            playing: LazyChannel::new(playing, ChannelUnit::Plain, Some(false.to_variant())),
            time: LazyChannel::new(time, ChannelUnit::Time, Some(0.0.to_variant())),
            playback: None,
            seconds: 0.0,
            is_playing: "playing".into(),
        };
        sampler.playback = sampler.playback();
        sampler.seconds = sampler.playback.map_or(0.0, |_| sampler.position());
        // A flag and a number can always be stored.
        _ = sampler
            .playing
            .start(out, &sampler.playback.is_some().to_variant(), true);
        _ = sampler.time.start(out, &sampler.seconds.to_variant(), true);
        sampler
    }

    /// The mixer keeps the wall clock's time, so the time is counted here: a straight line is free.
    pub(super) fn read(&mut self, out: &mut SampleOutput) {
        let playback = self.playback();
        if std::mem::replace(&mut self.playback, playback) != playback {
            self.playing
                .write(out, Value::Bool(playback.is_some()), Timing::Jump);
            if playback.is_some() {
                self.seconds = self.position();
                self.time
                    .write(out, Value::Float(self.seconds), Timing::Jump);
            }
        } else if playback.is_some() {
            self.seconds += out.delta * self.node.get("pitch_scale").try_to().unwrap_or(1.0);
            self.time
                .write(out, Value::Float(self.seconds), Timing::Now);
        }
    }

    pub(super) fn end(&mut self, out: &mut SampleOutput) {
        if self.playback.take().is_some() {
            self.playing.write(out, Value::Bool(false), Timing::Jump);
        }
    }

    fn playback(&mut self) -> Option<InstanceId> {
        let has_one = self.node.get(&self.is_playing).booleanize()
            && self.node.call("has_stream_playback", &[]).booleanize();
        let playback = has_one.then(|| {
            self.node
                .call("get_stream_playback", &[])
                .try_to::<Gd<Object>>()
                .ok()
        })??;
        // An animation's audio track plays through a stream of this class, and is played from the
        // animation on the copy.
        (!playback.is_class("AudioStreamPlaybackPolyphonic")).then(|| playback.instance_id())
    }

    /// A sound that has just started may be a few mixed blocks in, which is still its start.
    fn position(&mut self) -> f64 {
        const JUST_STARTED: f64 = 0.1;
        let position = self
            .node
            .call("get_playback_position", &[])
            .try_to()
            .unwrap_or(0.0);
        if position < JUST_STARTED {
            0.0
        } else {
            position
        }
    }
}

/// Follows a tile map or a `GridMap`, which has no signal for a changed cell.
pub(super) struct TileSampler {
    node: TileNode,
    key: String,
    original: TileGrid,
    data: TileData,
    chunks: BTreeMap<String, Value>,
    wait: usize,
}

impl TileSampler {
    pub(super) fn new(key: &str, node: TileNode, rest: Option<Variant>) -> Self {
        let rest = rest
            .and_then(|rest| rest.try_to::<TileData>().ok())
            .unwrap_or_default();
        Self {
            key: key.to_owned(),
            original: node.cells(&rest),
            node,
            data: rest,
            chunks: BTreeMap::new(),
            wait: 0,
        }
    }

    /// Reading costs in proportion to the cells, so a large layer is read less often.
    pub(super) fn read(&mut self, out: &mut SampleOutput) {
        const BYTES_PER_SAMPLE: usize = 12 * 1000;
        const LONGEST_WAIT: usize = 14;
        if self.wait > 0 {
            self.wait -= 1;
            return;
        }
        let data = self.node.data();
        let bytes: usize = data.iter_shared().map(|layer| layer.len()).sum();
        self.wait = (bytes / BYTES_PER_SAMPLE).min(LONGEST_WAIT);
        let is_same =
            |(new, old): (PackedByteArray, PackedByteArray)| new.as_slice() == old.as_slice();
        if data.len() != self.data.len()
            || !data.iter_shared().zip(self.data.iter_shared()).all(is_same)
        {
            self.write(out, self.node.cells(&data).changes_from(&self.original));
            self.data = data;
        }
    }

    /// The next layer in its place starts from the original.
    pub(super) fn end(&mut self, out: &mut SampleOutput) {
        self.write(out, BTreeMap::new());
    }

    fn write(&mut self, out: &mut SampleOutput, chunks: BTreeMap<String, Value>) {
        let changed = chunks
            .iter()
            .filter(|(name, value)| self.chunks.get(*name) != Some(value));
        let restored = self
            .chunks
            .keys()
            .filter(|name| !chunks.contains_key(*name));
        let changes = changed
            .map(|(name, value)| (name, value.clone()))
            .chain(restored.map(|name| (name, unchanged_chunk())));
        for (name, value) in changes {
            out.set_step(&format!("{}:{name}", self.key), unchanged_chunk(), value);
        }
        self.chunks = chunks;
    }
}

/// Follows what a viewport is seen through, wherever in the tree its cameras are.
#[derive(Default)]
pub(super) struct CameraSampler {
    flat: CameraChannels,
    solid: CameraChannels,
    settings: Vec<PropertySampler>,
    /// Where an interpolated 2D camera looked at the end of the last tick.
    center_at_tick: Option<Vector2>,
}

/// The pose of whichever camera is current.
#[derive(Default)]
struct CameraChannels {
    camera: Option<InstanceId>,
    channels: Vec<(LazyChannel, Variant)>,
}

impl CameraSampler {
    /// With physics interpolation a frame shows the canvas between two ticks, while every other node
    /// is read as it is at the last. Only within a tick does a 2D camera say where it is at that.
    pub(super) fn see_tick(&mut self, viewport: &Gd<Viewport>) {
        let camera = viewport
            .get_camera_2d()
            .filter(|camera| camera.is_physics_interpolated_and_enabled());
        self.center_at_tick = camera.map(|camera| camera.get_screen_center_position());
    }

    pub(super) fn read(&mut self, out: &mut SampleOutput, viewport: &Gd<Viewport>) {
        self.read_2d(out, viewport);
        if has_3d()
            && let Some(camera) = viewport.get_camera_3d()
        {
            self.read_3d(out, camera);
        }
    }

    /// The view as it is drawn, after the camera's smoothing, limits and offset.
    fn read_2d(&mut self, out: &mut SampleOutput, viewport: &Gd<Viewport>) {
        let (camera, to_screen) = (viewport.get_camera_2d(), viewport.get_canvas_transform());
        let is_unused =
            camera.is_none() && to_screen == Transform2D::IDENTITY && self.flat.channels.is_empty();
        if is_unused || !to_screen.determinant().is_normal() {
            return;
        }
        let view = to_screen.affine_inverse();
        let center = self
            .center_at_tick
            .unwrap_or_else(|| view * (viewport.get_visible_rect().size / 2.0));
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
            ("position", ChannelUnit::Position(8.0)),
            ("rotation", ChannelUnit::ViewRotation),
            ("zoom", ChannelUnit::Plain),
        ];
        self.flat.write(
            out,
            CAMERA_2D,
            camera.map(|camera| camera.instance_id()),
            names.into_iter().zip(values),
        );
    }

    fn read_3d(&mut self, out: &mut SampleOutput, camera: Gd<Camera3D>) {
        let id = Some(camera.instance_id());
        if self.solid.camera != id {
            let visuals = visuals_of(
                &[(CAMERA_3D.to_owned(), camera.clone().upcast())],
                CopyScope::Scene,
            );
            let settings = visuals
                .into_iter()
                .filter(|visual| visual.rule.is_some() && visual.name() != "top_level");
            let sampler = |visual: crate::ghost::puppet::VisualProperty| {
                let channel = LazyChannel::new(visual.channel, ChannelUnit::Plain, None);
                let mut sampler = PropertySampler::new(
                    channel,
                    visual.node.upcast(),
                    ReadMethod::Property(visual.property),
                );
                sampler.start(out, true).ok().map(|()| sampler)
            };
            self.settings = settings.filter_map(sampler).collect();
        }
        self.settings
            .iter_mut()
            .for_each(|setting| _ = setting.read(out));
        let names = [
            ("position", ChannelUnit::Position(8.0)),
            ("rotation", ChannelUnit::ViewRotation),
        ];
        self.solid.write(
            out,
            CAMERA_3D,
            id,
            names
                .into_iter()
                .zip(pose_parts(camera.get_global_transform())),
        );
    }
}

impl CameraChannels {
    fn write(
        &mut self,
        out: &mut SampleOutput,
        key: &str,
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
                    let mut channel = LazyChannel::new(format!("{key}:{name}"), unit, None);
                    // Numbers can always be stored.
                    _ = channel.start(out, &value, true);
                    self.channels.push((channel, value));
                }
            }
        }
    }
}
