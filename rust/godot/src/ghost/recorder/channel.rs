//! A channel that comes into being only when its value leaves its rest: most of a level never changes.

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelId, ChannelUnit, ChannelWriter, Timing};
use ghost_core::ghost::layout::UNRECORDED;
use godot::prelude::*;

use super::property_lists::ThemeProperties;
use crate::ghost::resources::ResourceNamer;

/// What every sampler of a recording writes to.
pub(super) struct SampleOutput {
    pub(super) writer: ChannelWriter,
    pub(super) resources: ResourceNamer,
    /// Whether this is the reading of time 0.
    pub(super) is_start: bool,
    /// Seconds since the last sample.
    pub(super) delta: f64,
    /// How a value that moved in the last frame is timed; `None` if there was none since the last tick.
    pub(super) frame_part: Option<f64>,
    /// The bytes that lines and polygons may still take. `None` if old ones are forgotten anyway.
    pub(super) list_bytes_left: Option<usize>,
    pub(super) theme_properties: ThemeProperties,
    unrecorded: Vec<String>,
}

impl SampleOutput {
    pub(super) fn new(writer: ChannelWriter, is_rolling: bool) -> Self {
        /// Well under what a file may hold, so that a long trail never ends a recording.
        const LIST_BYTES: usize = 8 << 20;
        Self {
            writer,
            resources: ResourceNamer::default(),
            is_start: true,
            delta: 0.0,
            frame_part: None,
            list_bytes_left: (!is_rolling).then_some(LIST_BYTES),
            theme_properties: ThemeProperties::default(),
            unrecorded: Vec::new(),
        }
    }

    /// Sets a channel of exact values that was `rest` until now, or at time 0 never was.
    pub(super) fn set_step(&mut self, name: &str, rest: Value, value: Value) {
        let earlier = if self.is_start {
            value.clone()
        } else {
            rest.clone()
        };
        self.writer.set_step(name, Some(rest), &earlier, value);
    }

    /// Notes something that the ghost will lack, for its player to say.
    pub(super) fn report(&mut self, name: String) {
        const MOST_NAMES: usize = 16;
        if self.unrecorded.len() < MOST_NAMES && !self.unrecorded.contains(&name) {
            self.unrecorded.push(name);
            self.set_step(
                UNRECORDED,
                Value::Nil,
                Value::Strings(self.unrecorded.clone()),
            );
        }
    }
}

pub(super) struct LazyChannel {
    pub(super) name: String,
    unit: ChannelUnit,
    id: Option<ChannelId>,
    /// What the puppet has where nothing is stored. With `None` the channel is always stored.
    pub(super) rest: Option<Variant>,
    /// How many playing animations set it. They will do so again on the ghost, so it is not read.
    pub(super) animations: u8,
}

impl LazyChannel {
    pub(super) fn new(name: String, unit: ChannelUnit, rest: Option<Variant>) -> Self {
        Self {
            name,
            unit,
            id: None,
            rest,
            animations: 0,
        }
    }

    /// Takes the first value of a node. `was_shown` says whether another node had the channel's
    /// place before. Fails if the value cannot be stored.
    pub(super) fn start(
        &mut self,
        out: &mut SampleOutput,
        value: &Variant,
        was_shown: bool,
    ) -> ghost_core::Result<()> {
        self.id = out.writer.find(&self.name);
        if self.id.is_none() && self.rest.as_ref() == Some(value) {
            return Ok(());
        }
        let value = out.resources.value_of(value)?;
        if self.id.is_none() && (out.is_start || !was_shown || self.rest.is_none()) {
            let rest = self.rest_value(out);
            self.id = out.writer.add(&self.name, self.unit, rest, value);
        } else {
            self.write(out, value, Timing::Jump);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn write(&mut self, out: &mut SampleOutput, value: Value, timing: Timing) {
        if self.id.is_none() && !out.writer.is_full() {
            let rest = self.rest_value(out);
            let earlier = rest.clone().unwrap_or_else(|| value.clone());
            self.id = out
                .writer
                .find(&self.name)
                .or_else(|| out.writer.add(&self.name, self.unit, rest, earlier));
        }
        if let Some(id) = self.id {
            out.writer.set(id, value, timing);
        }
    }

    fn rest_value(&self, out: &mut SampleOutput) -> Option<Value> {
        out.resources.value_of(self.rest.as_ref()?).ok()
    }
}
