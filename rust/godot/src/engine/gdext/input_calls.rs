//! The engine calls that every poll of input makes.
//!
//! A game polls dozens of times a tick, and through gdext each call would cost more than `Input`'s
//! answer. Each number below is the hash of its method's signature in Godot's API file.
//!
//! These calls go by pointers, which no stand-in intercepts. So they give the engine's own answers.

use ghost_core::replay::{InputReading, InputSource};
use godot::classes::{Engine, Input, InputMap};
use godot::prelude::*;
use godot::sys;

use super::method_bind::{MethodBind, argument};

/// One of the five things that `Input` tells of an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ActionQuery {
    Pressed,
    JustPressed,
    JustReleased,
    Strength,
    RawStrength,
}

/// In the order of [`ActionQuery`].
static ACTION_QUERIES: [MethodBind; 5] = [
    MethodBind::new("Input", "is_action_pressed", 1_558_498_928),
    MethodBind::new("Input", "is_action_just_pressed", 1_558_498_928),
    MethodBind::new("Input", "is_action_just_released", 1_558_498_928),
    MethodBind::new("Input", "get_action_strength", 801_543_509),
    MethodBind::new("Input", "get_action_raw_strength", 801_543_509),
];
static KEY: MethodBind = MethodBind::new("Input", "is_key_pressed", 1_938_909_964);
static PHYSICAL_KEY: MethodBind =
    MethodBind::new("Input", "is_physical_key_pressed", 1_938_909_964);
static KEY_LABEL: MethodBind = MethodBind::new("Input", "is_key_label_pressed", 1_938_909_964);
static JOY_BUTTON: MethodBind = MethodBind::new("Input", "is_joy_button_pressed", 787_208_542);
static JOY_AXIS: MethodBind = MethodBind::new("Input", "get_joy_axis", 4_063_175_957);
static HAS_ACTION: MethodBind = MethodBind::new("InputMap", "has_action", 2_619_796_661);
static DEADZONE: MethodBind = MethodBind::new("InputMap", "action_get_deadzone", 1_391_627_649);
static PHYSICS_FRAMES: MethodBind = MethodBind::new("Engine", "get_physics_frames", 3_905_245_786);

/// The singletons that a poll asks. They outlive every node.
#[derive(Debug, Clone, Copy)]
pub(crate) struct InputFfi {
    input: sys::GDExtensionObjectPtr,
    input_map: sys::GDExtensionObjectPtr,
    engine: sys::GDExtensionObjectPtr,
}

impl InputFfi {
    /// Call it once the engine's singletons exist, which is by the scene stage.
    pub fn new() -> Self {
        Self {
            input: Input::singleton().obj_sys(),
            input_map: InputMap::singleton().obj_sys(),
            engine: Engine::singleton().obj_sys(),
        }
    }

    /// What `Input` says of an action. The answer to a query for a flag is 0 or 1.
    #[inline]
    pub fn action(&self, action: &StringName, query: ActionQuery, exact_match: bool) -> f32 {
        let method = &ACTION_QUERIES[query as usize];
        let arguments = [argument(action), argument(&exact_match)];
        // SAFETY: each takes a StringName and a bool, and returns a float or a bool.
        unsafe {
            match query {
                ActionQuery::Strength | ActionQuery::RawStrength => {
                    method.call::<f64>(self.input, &arguments) as f32
                }
                _ => method.call::<bool>(self.input, &arguments).into(),
            }
        }
    }

    /// What `Input` says of a key, a pad's button or its axis. `None` for any other source.
    ///
    /// The code is passed as a plain number. gdext's methods take only the codes that have a name,
    /// which leaves out most of the world's letters.
    pub fn key_or_pad(&self, source: &InputSource) -> Option<InputReading> {
        let (method, numbers) = match *source {
            InputSource::Key(code) => (&KEY, [code, 0]),
            InputSource::PhysicalKey(code) => (&PHYSICAL_KEY, [code, 0]),
            InputSource::KeyLabel(code) => (&KEY_LABEL, [code, 0]),
            InputSource::JoyButton(device, button) => (&JOY_BUTTON, [device, button]),
            InputSource::JoyAxis(device, axis) => (&JOY_AXIS, [device, axis]),
            _ => return None,
        };
        // A method for a key reads only the first of the two.
        let numbers = numbers.map(i64::from);
        let arguments = numbers.each_ref().map(argument);
        // SAFETY: each takes one or two integers. The axis is a float, and the rest are bools.
        Some(unsafe {
            match source {
                InputSource::JoyAxis(..) => {
                    InputReading::from_floats(&[method.call::<f64>(self.input, &arguments) as f32])
                }
                _ => InputReading::from_bits(method.call::<bool>(self.input, &arguments)),
            }
        })
    }

    /// `InputMap.has_action`.
    #[inline]
    pub fn has_action(&self, action: &StringName) -> bool {
        // SAFETY: it takes a StringName and returns a bool.
        unsafe { HAS_ACTION.call(self.input_map, &[argument(action)]) }
    }

    /// `InputMap.action_get_deadzone`.
    #[inline]
    pub fn deadzone(&self, action: &StringName) -> f32 {
        // SAFETY: it takes a StringName and returns a float.
        unsafe { DEADZONE.call::<f64>(self.input_map, &[argument(action)]) as f32 }
    }

    /// `Engine.get_physics_frames`.
    #[inline]
    pub fn physics_frames(&self) -> u64 {
        // SAFETY: it takes nothing and returns an integer.
        unsafe { PHYSICS_FRAMES.call(self.engine, &[]) }
    }
}
