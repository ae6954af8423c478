//! Reads one value, and writes it when it has changed.
//!
//! It knows nothing of turns, and reads whenever it is told to. Kinds use it for whatever is one
//! value of one object: a property, a parameter of a material or a tree, or an action.

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::value::Length;
use godot::classes::{AnimationNodeStateMachinePlayback, CanvasItem};
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::engine::spatial::Spatial;
use crate::engine::variant::to_variant;
use crate::kinds::{Arrival, LazyChannel, SampleOutput};

/// How a value is got from its object.
pub(crate) enum ReadMethod {
    /// A property, by its name.
    Property(StringName),
    /// A packed array, such as a line's points, with the most numbers of it that a player takes.
    List(StringName, usize),
    /// A property or a part of one, which the game listed.
    Path(NodePath),
    /// See [`visible_text`].
    VisibleText,
    /// The current state of the state machine whose playback is this parameter.
    State(StringName),
    /// A method with one argument, by which `SReplay` or `Input` is asked whether an action is
    /// pressed.
    Call(StringName, Variant),
}

/// Follows one value of one object, which it does not keep alive.
pub(crate) struct ValueSampler {
    pub(crate) channel: LazyChannel,
    object: RawObject<Object>,
    method: ReadMethod,
    /// What it read last, whether that could be stored or not.
    last: Variant,
    /// A value that is never written, because we put it there and the game did not: the muted bus.
    pub(super) ignored: Option<Variant>,
    /// Samples to let pass before a long list is read again.
    wait: usize,
}

impl ValueSampler {
    /// It reads nothing until [`Self::start`] or [`Self::read`].
    pub(crate) fn new(channel: LazyChannel, object: RawObject<Object>, method: ReadMethod) -> Self {
        Self {
            channel,
            object,
            method,
            last: Variant::nil(),
            ignored: None,
            wait: 0,
        }
    }

    /// Reads the first value. Fails if that cannot be stored.
    pub(crate) fn start(
        &mut self,
        out: &mut SampleOutput,
        arrival: Arrival,
    ) -> ghost_core::Result<()> {
        self.start_at(out, self.value().unwrap_or_default(), arrival)
    }

    /// Like [`Self::start`], with a value that the caller has read already.
    pub(super) fn start_at(
        &mut self,
        out: &mut SampleOutput,
        value: Variant,
        arrival: Arrival,
    ) -> ghost_core::Result<()> {
        self.last = value;
        if matches!(self.method, ReadMethod::List(..))
            && self.channel.rest.as_ref() != Some(&self.last)
        {
            let mut list = out.resources.value_of(&self.last)?;
            self.limit_list(&mut list, out);
            return self.channel.start(out, &to_variant(&list), arrival);
        }
        self.channel.start(out, &self.last, arrival)
    }

    /// Reads the value, writes it if it has changed, and returns whether it had.
    ///
    /// It returns false without reading while a long list waits, and once the object has been
    /// freed. A listed array or dictionary always counts as changed.
    #[inline]
    pub(crate) fn read(&mut self, out: &mut SampleOutput) -> bool {
        if self.wait > 0 {
            self.wait -= 1;
            return false;
        }
        let Some(variant) = self.value() else {
            return false;
        };
        // A script's arrays and dictionaries change in place, so the one from last time says nothing.
        let is_shared = matches!(self.method, ReadMethod::Path(_))
            && variant.get_type().ord >= VariantType::DICTIONARY.ord;
        let has_changed =
            (is_shared || variant != self.last) && self.ignored.as_ref() != Some(&variant);
        if has_changed {
            self.write(out, variant);
        }
        has_changed
    }

    /// Writes a value that the caller has read and found to be new. One that cannot be stored is
    /// left out, and the channel keeps its last.
    pub(super) fn write(&mut self, out: &mut SampleOutput, variant: Variant) {
        if let Ok(mut value) = out.resources.value_of(&variant) {
            self.limit_list(&mut value, out);
            self.channel.write(out, value, Timing::Now);
        }
        self.last = variant;
    }

    /// Whether the last value was a resource, whose change may bring other properties with it.
    pub(super) fn holds_object(&self) -> bool {
        self.last.get_type() == VariantType::OBJECT
    }

    /// Bounds what a list costs, since each change stores it whole.
    ///
    /// A list that is longer than a player takes loses its start. The longer it is, the more
    /// samples pass before it is read again. Once the recording has no more room for lists, it is
    /// stored as empty.
    fn limit_list(&mut self, value: &mut Value, out: &mut SampleOutput) {
        const NUMBERS_PER_SAMPLE: usize = 128;
        const LONGEST_WAIT: usize = 60;
        let (ReadMethod::List(_, most), Value::Floats(shape, numbers)) = (&self.method, value)
        else {
            return;
        };
        let (Length::Fixed(width) | Length::Each(width)) = shape.length();
        // The limit is rounded down to whole items, so that no vector is cut in two.
        numbers.drain(..numbers.len().saturating_sub(most / width * width));
        self.wait = (numbers.len() / NUMBERS_PER_SAMPLE).min(LONGEST_WAIT);
        if !out.afford_list(size_of_val(numbers.as_slice()), &self.channel.name()) {
            numbers.clear();
        }
    }

    /// `None` once the object has been freed. It may run a script's getter.
    #[inline]
    fn value(&self) -> Option<Variant> {
        match &self.method {
            ReadMethod::Property(name) | ReadMethod::List(name, _) => self.object.get(name),
            ReadMethod::VisibleText => visible_text(self.object),
            ReadMethod::Path(path) => Some(self.object.to_gd()?.get_indexed(path)),
            ReadMethod::State(name) => {
                let playback = self
                    .object
                    .get(name)?
                    .try_to::<Gd<AnimationNodeStateMachinePlayback>>();
                Some(playback.ok()?.get_current_node().to_variant())
            }
            ReadMethod::Call(method, argument) => Some(
                self.object
                    .to_gd()?
                    .call(method, std::slice::from_ref(argument)),
            ),
        }
    }
}

/// As much of a field's text as the player sees, since a clip may be shared: stars for a secret, and
/// nothing while the field is hidden. `None` once it has been freed.
pub(super) fn visible_text(field: RawObject<Object>) -> Option<Variant> {
    let field = field.to_gd()?.try_cast::<CanvasItem>().ok()?;
    let text = field.get("text").stringify();
    Some(match () {
        () if !field.is_visible_in_tree() => GString::new().to_variant(),
        () if field.get("secret").booleanize() => "*".repeat(text.len()).to_variant(),
        () => text.to_variant(),
    })
}

/// What the numbers of a channel of `node` are, which decides how closely they are kept. `name` is
/// what follows the key's colon, such as `scale:x` or `Hips/position`.
///
/// A position's unit depends on the global scale around it at this moment. Without a node, as for a
/// resource, all is plain.
pub(crate) fn unit_of(node: Option<&Gd<Node>>, name: &str) -> ChannelUnit {
    let Some(node) = node else {
        return ChannelUnit::Plain;
    };
    let (property, _) = name.split_once(':').unwrap_or((name, ""));
    match property.rsplit('/').next().unwrap_or(property) {
        // A bone's position is measured inside its skeleton, and a node's inside its parent.
        "position" | "offset" if name.contains('/') && node.is_class("Skeleton3D") => {
            ChannelUnit::Position(length_of_unit(Some(node.clone())))
        }
        "position" | "offset" => ChannelUnit::Position(length_of_unit(node.get_parent())),
        "global_position" => ChannelUnit::Position(1.0),
        "rotation" | "global_rotation" | "quaternion" => ChannelUnit::Rotation,
        "scale" => ChannelUnit::Scale,
        _ => ChannelUnit::Plain,
    }
}

/// How many pixels or metres a unit inside `node` is, along its longest axis. It is 1 for a node
/// that is neither 2D nor 3D, and never 0.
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
