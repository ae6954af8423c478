//! Godot's input events to and from the core's.
//!
//! The core's `EventKind` lists the fields of each class, so one loop serves all of them. Mouse motions
//! come by the thousand, and have a quicker way of their own.

use std::sync::LazyLock;

use ghost_core::replay::session::IncomingEvent;
use ghost_core::replay::{DeviceIds, Event, EventField, EventKind, FieldType};
use godot::classes::{
    ClassDb, InputEvent, InputEventAction, InputEventFromWindow, InputEventMouse,
    InputEventMouseMotion, InputEventWithModifiers,
};
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::engine::variant::to_gstring;

/// How this engine numbers the keyboard and the mouse. An event that was recorded under the other
/// numbering is given this one's, or it would match no binding.
static DEVICE_IDS: LazyLock<DeviceIds> = LazyLock::new(|| {
    match ClassDb::singleton().class_has_integer_constant("InputEvent", "DEVICE_ID_KEYBOARD") {
        true => DeviceIds::Separate,
        false => DeviceIds::AllZero,
    }
});

/// The kind of an event, if it is one that a replay can hold.
pub(in crate::replay) fn kind_of(event: &Gd<InputEvent>) -> Option<EventKind> {
    if RawObject::new(event).as_motion().is_some() {
        return Some(EventKind::MouseMotion);
    }
    let class = event.get_class().to_string();
    let mut kinds = EventKind::ALL.iter().copied();
    kinds.find(|kind| kind.class() == class)
}

/// The core's copy of an event. `None` if it is of a class that a replay cannot hold.
pub(in crate::replay) fn read(event: &Gd<InputEvent>) -> Option<Event> {
    if let Some(motion) = RawObject::new(event).as_motion() {
        return read_motion(motion);
    }
    let mut copy = Event::new(kind_of(event)?);
    for &(field, field_type) in copy.kind.fields() {
        let value = event.get(field.name());
        copy = match field_type {
            FieldType::Bool => copy.with_int(field, value.booleanize()),
            FieldType::Int => copy.with_int(field, value.try_to::<i64>().unwrap_or(0) as i32),
            FieldType::Float => copy.with_floats(field, &[value.try_to().unwrap_or(0.0)]),
            FieldType::Vector2 => {
                let vector: Vector2 = value.try_to().unwrap_or_default();
                copy.with_floats(field, &vector.to_array())
            }
        };
    }
    // The action's name is text, and so is not among the fields.
    if let Ok(action) = event.clone().try_cast::<InputEventAction>() {
        copy.action = action.get_action().to_string();
    }
    Some(copy)
}

/// The engine's form of an event, as a new object. `None` for a pad's connection, which is a
/// signal.
pub(in crate::replay) fn make(event: &Event) -> Option<Gd<InputEvent>> {
    let mut made: Gd<InputEvent> = match event.kind {
        EventKind::MouseMotion => return Some(make_motion(event).upcast()),
        EventKind::JoyConnection => return None,
        kind => ClassDb::singleton()
            .instantiate(kind.class())
            .try_to()
            .ok()?,
    };
    for ((field, field_type), words) in event.fields() {
        let float = |index: usize| f32::from_bits(words[index]);
        let value = match field_type {
            FieldType::Bool => (words[0] != 0).to_variant(),
            FieldType::Int => (words[0] as i32).to_variant(),
            FieldType::Float => float(0).to_variant(),
            FieldType::Vector2 => Vector2::new(float(0), float(1)).to_variant(),
        };
        made.set(field.name(), &value);
    }
    made.set_device(DEVICE_IDS.device_of(event));
    if event.kind == EventKind::Action {
        made.set("action", &to_gstring(&event.action).to_variant());
    }
    Some(made)
}

/// An event of the engine, as a session is shown it. It is copied only if the session asks.
#[derive(Debug)]
pub(in crate::replay) struct EngineEvent<'a>(pub &'a Gd<InputEvent>);

impl IncomingEvent for EngineEvent<'_> {
    fn id(&self) -> i64 {
        self.0.instance_id_unchecked().to_i64()
    }

    fn copy(&self) -> Option<Event> {
        read(self.0)
    }

    fn is_same_motion(&self, other: &Event) -> bool {
        let motion = RawObject::new(self.0).as_motion();
        other.kind == EventKind::MouseMotion
            && motion.is_some_and(|motion| {
                let fields = [
                    (
                        EventField::Position,
                        motion.upcast::<InputEventMouse>().get_position(),
                    ),
                    (EventField::Relative, motion.get_relative()),
                    (EventField::Velocity, motion.get_velocity()),
                ];
                let is_same = |(field, value): (EventField, Option<Vector2>)| {
                    value.is_some_and(|it| other.get(field) == it.to_array().map(f32::to_bits))
                };
                fields.into_iter().all(is_same)
            })
    }
}

/// Reads a motion by direct calls. `numbers` and then `vectors` must be in the order of the fields
/// of `EventKind::MouseMotion`.
fn read_motion(motion: RawObject<InputEventMouseMotion>) -> Option<Event> {
    let (mouse, keys) = (
        motion.upcast::<InputEventMouse>(),
        motion.upcast::<InputEventWithModifiers>(),
    );
    let numbers = [
        motion.get_pen_inverted()?.into(),
        keys.is_alt_pressed()?.into(),
        keys.is_shift_pressed()?.into(),
        keys.is_ctrl_pressed()?.into(),
        keys.is_meta_pressed()?.into(),
        mouse.get_button_mask()? as u32,
        motion.upcast::<InputEvent>().get_device()? as u32,
        motion.upcast::<InputEventFromWindow>().get_window_id()? as u32,
        (motion.get_pressure()? as f32).to_bits(),
    ];
    let vectors = [
        motion.get_tilt()?,
        motion.get_screen_relative()?,
        motion.get_relative()?,
        mouse.get_position()?,
        mouse.get_global_position()?,
        motion.get_screen_velocity()?,
        motion.get_velocity()?,
    ];
    let vectors = vectors.map(|vector| vector.to_array().map(f32::to_bits));
    let mut event = Event::new(EventKind::MouseMotion);
    event.words[..numbers.len()].copy_from_slice(&numbers);
    event.words[numbers.len()..].copy_from_slice(vectors.as_flattened());
    Some(event)
}

/// The reverse of [`read_motion`], with the words in the same order.
fn make_motion(event: &Event) -> Gd<InputEventMouseMotion> {
    let [
        pen,
        alt,
        shift,
        ctrl,
        meta,
        mask,
        _device,
        window,
        pressure,
        vectors @ ..,
    ] = event.words;
    let vector = |index: usize| {
        Vector2::from_array([vectors[2 * index], vectors[2 * index + 1]].map(f32::from_bits))
    };
    let made = InputEventMouseMotion::new_gd();
    let motion = RawObject::new(&made);
    let (mouse, keys) = (
        motion.upcast::<InputEventMouse>(),
        motion.upcast::<InputEventWithModifiers>(),
    );
    motion.set_pen_inverted(&(pen != 0));
    // These setters emit `changed`, which is slow, so a field that is at rest is left alone.
    let modifiers = [
        (alt, RawObject::set_alt_pressed as fn(_, &bool) -> _),
        (shift, RawObject::set_shift_pressed),
        (ctrl, RawObject::set_ctrl_pressed),
        (meta, RawObject::set_meta_pressed),
    ];
    for (word, set) in modifiers {
        if word != 0 {
            set(keys, &true);
        }
    }
    if mask != 0 {
        mouse.set_button_mask(&mask.into());
    }
    if window != 0 {
        motion
            .upcast::<InputEventFromWindow>()
            .set_window_id(&window.cast_signed().into());
    }
    motion
        .upcast::<InputEvent>()
        .set_device(&DEVICE_IDS.device_of(event).into());
    motion.set_pressure(&f32::from_bits(pressure).into());
    motion.set_tilt(&vector(0));
    motion.set_screen_relative(&vector(1));
    motion.set_relative(&vector(2));
    mouse.set_position(&vector(3));
    mouse.set_global_position(&vector(4));
    motion.set_screen_velocity(&vector(5));
    motion.set_velocity(&vector(6));
    made
}
