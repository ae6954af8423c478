//! The engine calls that every poll makes, without the bindings' builders and liveness checks, which
//! cost three times as much as the calls.

#![allow(unsafe_code, reason = "direct calls into the engine")]

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use ghost_core::replay::{InputReading, InputSource};
use godot::classes::{Engine, Input, InputMap};
use godot::obj::Singleton;
use godot::prelude::*;
use godot::sys;

/// A method of a singleton. Singletons outlive every node.
#[derive(Debug, Clone, Copy)]
struct SingletonMethod {
    object: sys::GDExtensionObjectPtr,
    bind: sys::GDExtensionMethodBindPtr,
}

impl SingletonMethod {
    /// `hash` stands for the signature: the engine gives no method for another.
    fn new<T: Singleton>(name: &str, hash: i64) -> Self {
        let (class, method) = (T::class_id(), StringName::from(name));
        // SAFETY: both names are alive during the call.
        let bind = unsafe {
            sys::interface_fn!(classdb_get_method_bind)(
                class.string_sys(),
                method.string_sys(),
                hash,
            )
        };
        assert!(!bind.is_null(), "this Godot has no {class}.{name}");
        Self {
            object: T::singleton().obj_sys(),
            bind,
        }
    }

    /// # Safety
    /// `arguments` and `R` must be what the method's signature passes by pointer.
    #[inline]
    unsafe fn call<R: Default>(self, arguments: &[sys::GDExtensionConstTypePtr]) -> R {
        let mut result = R::default();
        let (arguments, out) = (arguments.as_ptr(), (&raw mut result).cast());
        // SAFETY: the object and the method belong together; the caller vouches for the rest.
        unsafe {
            sys::interface_fn!(object_method_bind_ptrcall)(self.bind, self.object, arguments, out)
        };
        result
    }
}

#[inline]
fn name_pointer(name: &StringName) -> sys::GDExtensionConstTypePtr {
    name.string_sys().cast()
}

/// One of the five things that `Input` tells of an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::replay) enum ActionQuery {
    Pressed,
    JustPressed,
    JustReleased,
    Strength,
    RawStrength,
}

/// The methods, looked up once.
#[derive(Debug, Clone, Copy)]
pub(in crate::replay) struct InputFfi {
    parts: [SingletonMethod; 5],
    keys: [SingletonMethod; 3],
    joy_button: SingletonMethod,
    joy_axis: SingletonMethod,
    has_action: SingletonMethod,
    deadzone: SingletonMethod,
    physics_frames: SingletonMethod,
}

impl InputFfi {
    pub fn new() -> Self {
        const FLAG: i64 = 1_558_498_928;
        const STRENGTH: i64 = 801_543_509;
        let parts = [
            ("is_action_pressed", FLAG),
            ("is_action_just_pressed", FLAG),
            ("is_action_just_released", FLAG),
            ("get_action_strength", STRENGTH),
            ("get_action_raw_strength", STRENGTH),
        ];
        Self {
            parts: parts.map(|(name, hash)| SingletonMethod::new::<Input>(name, hash)),
            keys: [
                "is_key_pressed",
                "is_physical_key_pressed",
                "is_key_label_pressed",
            ]
            .map(|name| SingletonMethod::new::<Input>(name, 1_938_909_964)),
            joy_button: SingletonMethod::new::<Input>("is_joy_button_pressed", 787_208_542),
            joy_axis: SingletonMethod::new::<Input>("get_joy_axis", 4_063_175_957),
            has_action: SingletonMethod::new::<InputMap>("has_action", 2_619_796_661),
            deadzone: SingletonMethod::new::<InputMap>("action_get_deadzone", 1_391_627_649),
            physics_frames: SingletonMethod::new::<Engine>("get_physics_frames", 3_905_245_786),
        }
    }

    /// What `Input` says of an action; a flag as 0 or 1.
    #[inline]
    pub fn action(&self, action: &StringName, part: ActionQuery, exact_match: bool) -> f32 {
        let method = self.parts[part as usize];
        let arguments = [name_pointer(action), (&raw const exact_match).cast()];
        // SAFETY: each takes a StringName and a bool. A bool is one byte and a float is 64 bits.
        unsafe {
            match part {
                ActionQuery::Strength | ActionQuery::RawStrength => {
                    method.call::<f64>(&arguments) as f32
                }
                _ => method.call::<u8>(&arguments).into(),
            }
        }
    }

    /// What `Input` says of a key, a pad's button or its axis; `None` for any other source. The
    /// bindings take only the codes that have a name, which leaves out most of the world's letters.
    pub fn key_or_pad(&self, source: &InputSource) -> Option<InputReading> {
        let (method, numbers) = match *source {
            InputSource::Key(code) => (self.keys[0], [code, 0]),
            InputSource::PhysicalKey(code) => (self.keys[1], [code, 0]),
            InputSource::KeyLabel(code) => (self.keys[2], [code, 0]),
            InputSource::JoyButton(device, button) => (self.joy_button, [device, button]),
            InputSource::JoyAxis(device, axis) => (self.joy_axis, [device, axis]),
            _ => return None,
        };
        let numbers = numbers.map(i64::from);
        let arguments = numbers
            .each_ref()
            .map(|number| std::ptr::from_ref(number).cast());
        // SAFETY: each takes one or two 64-bit integers. The axis is a 64-bit float, the rest bools.
        Some(unsafe {
            match source {
                InputSource::JoyAxis(..) => {
                    InputReading::from_floats(&[method.call::<f64>(&arguments) as f32])
                }
                _ => InputReading::from_bits(method.call::<u8>(&arguments) != 0),
            }
        })
    }

    /// `InputMap.has_action`.
    #[inline]
    pub fn has_action(&self, action: &StringName) -> bool {
        // SAFETY: it takes a StringName and returns a bool.
        unsafe { self.has_action.call::<u8>(&[name_pointer(action)]) != 0 }
    }

    /// `InputMap.action_get_deadzone`.
    #[inline]
    pub fn deadzone(&self, action: &StringName) -> f32 {
        // SAFETY: it takes a StringName and returns a 64-bit float.
        unsafe { self.deadzone.call::<f64>(&[name_pointer(action)]) as f32 }
    }

    /// `Engine.get_physics_frames`.
    #[inline]
    pub fn physics_frames(&self) -> u64 {
        // SAFETY: it takes nothing and returns a 64-bit integer.
        unsafe { self.physics_frames.call(&[]) }
    }
}

/// A map from names that finds one without asking the engine for its hash.
#[derive(Debug)]
pub(in crate::replay) struct NameMap<T> {
    /// Each name is kept alive, so that its address stays its own.
    entries: HashMap<usize, (StringName, T), BuildHasherDefault<AddressHasher>>,
}

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self {
            entries: HashMap::default(),
        }
    }
}

impl<T: Copy> NameMap<T> {
    /// A game that makes up names for ever must not grow it for ever.
    const MOST: usize = 1 << 14;

    /// The entry for `name`, made by `make` if there is none and that gives one.
    #[inline]
    pub fn get_or(&mut self, name: &StringName, make: impl FnOnce() -> Option<T>) -> Option<T> {
        // SAFETY: a StringName is one pointer to its interned text, which equal names share.
        let address = unsafe { name.string_sys().cast::<usize>().read_unaligned() };
        if let Some(entry) = self.entries.get(&address) {
            return Some(entry.1);
        }
        let value = make()?;
        if self.entries.len() == Self::MOST {
            self.entries.clear();
        }
        self.entries.insert(address, (name.clone(), value));
        Some(value)
    }
}

#[derive(Debug, Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = (bytes.iter()).fold(self.0, |hash, &byte| hash << 8 | u64::from(byte));
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = address as u64;
    }
}
