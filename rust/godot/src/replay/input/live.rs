//! What the real `Input` says, as readings.
//!
//! A recording stores these, and a playback compares them with what it has stored. Nothing here runs a
//! script or changes `Input`.

use ghost_core::replay::{InputReading, InputSource, Stretch};
use godot::classes::{Engine, Input, Viewport, Window};
use godot::prelude::*;

use super::pointer;
use crate::engine::gdext::input_calls::{ActionQuery, InputFfi};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::gdext::raw_object::session_calls::INPUT;

impl ActionQuery {
    /// This part of an action's reading; a flag as 0 or 1.
    #[inline]
    pub fn of(self, reading: InputReading) -> f32 {
        match self {
            Self::Pressed => reading.pressed().into(),
            Self::JustPressed => reading.just_pressed().into(),
            Self::JustReleased => reading.just_released().into(),
            Self::Strength => reading.strength(),
            Self::RawStrength => reading.raw_strength(),
        }
    }
}

/// Everything about an action, in five or six calls. The input map must have it, or `Input` logs an
/// error.
pub(in crate::replay) fn action(calls: &InputFfi, name: &StringName) -> InputReading {
    use ActionQuery::*;
    let parts = [Pressed, JustPressed, JustReleased, Strength, RawStrength];
    let [pressed, just_pressed, just_released, strength, raw] =
        parts.map(|part| calls.action(name, part, false));
    let edges = just_pressed as u8 * InputReading::JUST_PRESSED
        + just_released as u8 * InputReading::JUST_RELEASED;
    let mut reading = InputReading::action(pressed != 0.0, edges, strength, raw);
    // `Input` does not say whether the last event matched exactly. But if it did not, every part is
    // 0 under `exact_match`, so one part that is not 0 is asked again that way.
    let shown = parts.into_iter().find(|part| part.of(reading) != 0.0);
    if shown.is_some_and(|part| calls.action(name, part, true) == 0.0) {
        reading.bits |= InputReading::INEXACT;
    }
    reading
}

/// Reads a source that needs nothing but its name to be read. Any other, such as an action, is
/// given as at rest.
pub(in crate::replay) fn read(
    calls: &InputFfi,
    input: &Gd<Input>,
    source: &InputSource,
) -> InputReading {
    let plane = |vector: Vector2| InputReading::from_floats(&vector.to_array());
    let space =
        |vector: Option<Vector3>| InputReading::from_floats(&vector.unwrap_or_default().to_array());
    let root = || {
        let tree = Engine::singleton()
            .get_main_loop()?
            .try_cast::<SceneTree>()
            .ok()?;
        tree.get_root()
    };
    let of_root =
        |read: fn(&Gd<Window>) -> Vector2| plane(root().as_ref().map_or(Vector2::ZERO, read));
    match *source {
        InputSource::Anything => InputReading::from_bits(INPUT.is_anything_pressed() == Some(true)),
        InputSource::MouseButtons => {
            InputReading::from_bits(INPUT.get_mouse_button_mask().unwrap_or(0) as u16)
        }
        InputSource::MouseMode => {
            InputReading::from_bits(INPUT.get_mouse_mode().unwrap_or(0) as u16)
        }
        InputSource::MouseVelocity => plane(input.clone().get_last_mouse_velocity()),
        InputSource::MouseScreenVelocity => plane(input.clone().get_last_mouse_screen_velocity()),
        InputSource::MousePosition => of_root(|root| root.get_mouse_position()),
        InputSource::GlobalMousePosition => {
            of_root(|root| on_canvas(root, root.get_mouse_position()))
        }
        // The bit keeps a pointer at the window's very corner from being taken for one at rest.
        InputSource::SystemPointer => InputReading {
            bits: 1,
            ..plane(pointer::position())
        },
        InputSource::Gravity => space(INPUT.get_gravity()),
        InputSource::Accelerometer => space(INPUT.get_accelerometer()),
        InputSource::Magnetometer => space(INPUT.get_magnetometer()),
        InputSource::Gyroscope => space(INPUT.get_gyroscope()),
        InputSource::WindowSize => of_root(|root| root.get_size().to_vector2()),
        _ => calls.key_or_pad(source).unwrap_or_default(),
    }
}

/// Where a point of the root viewport lies in its 2D world, under the present camera.
pub(in crate::replay) fn on_canvas(root: &Gd<Window>, point: Vector2) -> Vector2 {
    inverse(root.get_canvas_transform()) * point
}

/// The map from window pixels to the coordinates that nodes get their events in.
pub(in crate::replay) fn stretch(root: &Gd<Window>) -> Stretch {
    as_stretch(inverse(
        RawObject::new(root)
            .upcast::<Viewport>()
            .get_final_transform()
            .unwrap_or_default(),
    ))
}

/// The map from those coordinates back to window pixels.
pub(in crate::replay) fn unstretch(root: &Gd<Window>) -> Stretch {
    as_stretch(root.get_final_transform())
}

/// Keeps a transform's scale and offset, and drops any rotation or skew.
fn as_stretch(transform: Transform2D) -> Stretch {
    Stretch {
        scale: [transform.a.x, transform.b.y],
        offset: transform.origin.to_array(),
    }
}

/// The engine's own inverse, since gdext's may differ in the last bit. A transform that has none
/// gives the identity.
fn inverse(transform: Transform2D) -> Transform2D {
    if transform == Transform2D::IDENTITY || transform.determinant() == 0.0 {
        return Transform2D::IDENTITY;
    }
    let inverse = transform.to_variant().call("affine_inverse", &[]);
    inverse.try_to().unwrap_or(Transform2D::IDENTITY)
}
