//! Reads one property on each tick, and reports it when it changes.

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use godot::classes::AnimationNodeStateMachinePlayback;
use godot::prelude::*;

use super::channel::{LazyChannel, SampleOutput};
use crate::engine::spatial::Spatial;

pub(super) enum ReadMethod {
    Property(StringName),
    /// A line's or a polygon's points, of which a player takes this many.
    Points(StringName, usize),
    Path(NodePath),
    /// The current state of the state machine whose playback is this parameter.
    State(StringName),
    /// Asks `SReplay` or `Input`.
    Action(StringName, Variant),
}

pub(super) struct PropertySampler {
    pub(super) channel: LazyChannel,
    object: Gd<Object>,
    method: ReadMethod,
    last: Variant,
    /// Samples to let pass before a long list is read again.
    wait: usize,
}

impl PropertySampler {
    pub(super) fn new(channel: LazyChannel, object: Gd<Object>, method: ReadMethod) -> Self {
        Self {
            channel,
            object,
            method,
            last: Variant::nil(),
            wait: 0,
        }
    }

    /// Reads the first value, as [`LazyChannel::start`] takes it.
    pub(super) fn start(
        &mut self,
        out: &mut SampleOutput,
        was_shown: bool,
    ) -> ghost_core::Result<()> {
        let at_rest = self
            .channel
            .rest
            .clone()
            .filter(|_| self.channel.animations > 0);
        self.last = at_rest.or_else(|| self.value()).unwrap_or_default();
        self.channel.start(out, &self.last, was_shown)
    }

    /// Returns whether the value changed.
    #[inline]
    pub(super) fn read(&mut self, out: &mut SampleOutput) -> bool {
        if self.channel.animations > 0 || self.wait > 0 {
            self.wait = self.wait.saturating_sub(1);
            return false;
        }
        let Some(variant) = self.value() else {
            return false;
        };
        // Arrays and dictionaries change in place, so the one from last time says nothing.
        let is_shared = variant.get_type().ord >= VariantType::DICTIONARY.ord
            && !matches!(self.method, ReadMethod::Points(..));
        if !is_shared && variant == self.last {
            return false;
        }
        if let Ok(mut value) = out.resources.value_of(&variant) {
            self.limit_points(&mut value, out);
            self.channel.write(out, value, Timing::Now);
        }
        self.last = variant;
        true
    }

    /// Each change stores all the points, so a long line is read less often, and only its end is kept.
    fn limit_points(&mut self, value: &mut Value, out: &mut SampleOutput) {
        const NUMBERS_PER_SAMPLE: usize = 128;
        let (ReadMethod::Points(_, most), Value::Floats(_, numbers)) = (&self.method, value) else {
            return;
        };
        numbers.drain(..numbers.len().saturating_sub(2 * most));
        self.wait = numbers.len() / NUMBERS_PER_SAMPLE;
        if let Some(left) = &mut out.list_bytes_left {
            *left = left.saturating_sub(size_of_val(numbers.as_slice()));
            if *left == 0 {
                numbers.clear();
                out.report(format!("the later part of {}", self.channel.name));
            }
        }
    }

    fn value(&mut self) -> Option<Variant> {
        if !self.object.is_instance_valid() {
            return None;
        }
        Some(match &self.method {
            ReadMethod::Property(name) | ReadMethod::Points(name, _) => self.object.get(name),
            ReadMethod::Path(path) => self.object.get_indexed(path),
            ReadMethod::State(name) => {
                let playback = self
                    .object
                    .get(name)
                    .try_to::<Gd<AnimationNodeStateMachinePlayback>>();
                playback.ok()?.get_current_node().to_variant()
            }
            ReadMethod::Action(method, action) => {
                self.object.call(method, std::slice::from_ref(action))
            }
        })
    }
}

/// What the numbers of a channel of `node` are, going by the steps of its name after the colon.
pub(super) fn unit_of(node: &Gd<Node>, name: &str) -> ChannelUnit {
    let (property, _) = name.split_once(':').unwrap_or((name, ""));
    match property.rsplit('/').next().unwrap_or(property) {
        "position" | "offset" if node.is_class("Skeleton3D") && name.contains('/') => {
            ChannelUnit::Position(length_of_unit(Some(node.clone())))
        }
        "position" | "offset" => ChannelUnit::Position(length_of_unit(node.get_parent())),
        "global_position" => ChannelUnit::Position(1.0),
        "rotation" | "global_rotation" | "quaternion" => ChannelUnit::Rotation,
        "scale" => ChannelUnit::Scale,
        _ => ChannelUnit::Plain,
    }
}

/// How many pixels or metres a unit inside `node` is.
fn length_of_unit(node: Option<Gd<Node>>) -> f64 {
    f64::from(match node.and_then(Spatial::new) {
        Some(Spatial::TwoD(node)) => {
            let transform = node.get_global_transform();
            transform.a.length().max(transform.b.length())
        }
        Some(Spatial::ThreeD(node)) if !node.is_inside_tree() => 1.0,
        Some(Spatial::ThreeD(node)) => node
            .get_global_basis()
            .to_cols()
            .map(Vector3::length)
            .into_iter()
            .fold(0.0, f32::max),
        None => 1.0,
    })
    .max(1e-3)
}
