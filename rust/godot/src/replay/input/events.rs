//! Godot's input events to and from the core's.

use std::sync::LazyLock;

use ghost_core::replay::session::IncomingEvent;
use ghost_core::replay::{DeviceIds, Event, EventField, EventKind, FieldType};
use godot::classes::{ClassDb, InputEvent, InputEventAction, InputEventMouseMotion};
use godot::global::MouseButtonMask;
use godot::prelude::*;

use crate::engine::variant::to_gstring;

static DEVICE_IDS: LazyLock<DeviceIds> = LazyLock::new(|| {
    match ClassDb::singleton().class_has_integer_constant("InputEvent", "DEVICE_ID_KEYBOARD") {
        true => DeviceIds::Separate,
        false => DeviceIds::AllZero,
    }
});

/// The kind of an event, if it is one that a replay can hold.
pub(in crate::replay) fn kind_of(event: &Gd<InputEvent>) -> Option<EventKind> {
    if event.clone().try_cast::<InputEventMouseMotion>().is_ok() {
        return Some(EventKind::MouseMotion);
    }
    let class = event.get_class().to_string();
    let mut kinds = EventKind::ALL.iter().copied();
    kinds.find(|kind| kind.class() == class)
}

/// Copies an event.
pub(in crate::replay) fn read(event: &Gd<InputEvent>) -> Option<Event> {
    if let Ok(motion) = event.clone().try_cast::<InputEventMouseMotion>() {
        return Some(read_motion(&motion));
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
    if let Ok(action) = event.clone().try_cast::<InputEventAction>() {
        copy.action = action.get_action().to_string();
    }
    Some(copy)
}

/// Makes an event. `None` for a pad's connection, which is a signal.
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

/// An event of the engine, as a session is shown it.
#[derive(Debug)]
pub(in crate::replay) struct EngineEvent<'a>(pub &'a Gd<InputEvent>);

impl IncomingEvent for EngineEvent<'_> {
    fn id(&self) -> i64 {
        self.0.instance_id().to_i64()
    }

    fn copy(&self) -> Option<Event> {
        read(self.0)
    }

    fn is_same_motion(&self, other: &Event) -> bool {
        let motion = self.0.clone().try_cast::<InputEventMouseMotion>();
        other.kind == EventKind::MouseMotion
            && motion.is_ok_and(|motion| {
                let fields = [
                    (EventField::Position, motion.get_position()),
                    (EventField::Relative, motion.get_relative()),
                    (EventField::Velocity, motion.get_velocity()),
                ];
                let is_same = |(field, value): (EventField, Vector2)| {
                    other.get(field) == value.to_array().map(f32::to_bits)
                };
                fields.into_iter().all(is_same)
            })
    }
}

// Mouse motion comes every frame, so it goes through typed calls, in the order of its fields.

fn read_motion(motion: &Gd<InputEventMouseMotion>) -> Event {
    let numbers = [
        motion.get_pen_inverted().into(),
        motion.is_alt_pressed().into(),
        motion.is_shift_pressed().into(),
        motion.is_ctrl_pressed().into(),
        motion.is_meta_pressed().into(),
        motion.get_button_mask().ord() as u32,
        motion.get_device() as u32,
        motion.get_window_id() as u32,
        motion.get_pressure().to_bits(),
    ];
    let vectors = [
        motion.get_tilt(),
        motion.get_screen_relative(),
        motion.get_relative(),
        motion.get_position(),
        motion.get_global_position(),
        motion.get_screen_velocity(),
        motion.get_velocity(),
    ];
    let vectors = vectors.map(|vector| vector.to_array().map(f32::to_bits));
    let mut event = Event::new(EventKind::MouseMotion);
    event.words[..numbers.len()].copy_from_slice(&numbers);
    event.words[numbers.len()..].copy_from_slice(vectors.as_flattened());
    event
}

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
    let mut motion = InputEventMouseMotion::new_gd();
    motion.set_pen_inverted(pen != 0);
    motion.set_alt_pressed(alt != 0);
    motion.set_shift_pressed(shift != 0);
    motion.set_ctrl_pressed(ctrl != 0);
    motion.set_meta_pressed(meta != 0);
    motion.set_button_mask(MouseButtonMask::from_ord(mask.into()));
    motion.set_device(DEVICE_IDS.device_of(event));
    motion.set_window_id((window as i32).into());
    motion.set_pressure(f32::from_bits(pressure));
    motion.set_tilt(vector(0));
    motion.set_screen_relative(vector(1));
    motion.set_relative(vector(2));
    motion.set_position(vector(3));
    motion.set_global_position(vector(4));
    motion.set_screen_velocity(vector(5));
    motion.set_velocity(vector(6));
    motion
}
