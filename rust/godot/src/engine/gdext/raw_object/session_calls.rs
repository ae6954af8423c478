//! The direct calls that a recording or a playback makes on every tick, and for every mouse motion.
//!
//! They are methods of [`RawObject`] like those of the parent module. They go by pointers, which no
//! stand-in intercepts, so `Time` and `Input` give their true answers here.

use std::marker::PhantomData;
use std::sync::LazyLock;

use godot::classes::{
    Engine, Input, InputEvent, InputEventFromWindow, InputEventMouse, InputEventMouseMotion,
    InputEventWithModifiers, Time, Viewport,
};
use godot::prelude::*;
use godot::sys;

use super::{MethodBind, RawObject, argument};

/// The singletons, which outlive the library's classes.
pub(crate) static ENGINE: LazyLock<RawObject<Engine>> =
    LazyLock::new(|| RawObject::new(&Engine::singleton()));
pub(crate) static INPUT: LazyLock<RawObject<Input>> =
    LazyLock::new(|| RawObject::new(&Input::singleton()));
pub(crate) static TIME: LazyLock<RawObject<Time>> =
    LazyLock::new(|| RawObject::new(&Time::singleton()));

raw_methods! {
    Object {
        fn has_meta(name: &StringName) -> bool = 2_619_796_661;
        fn has_connections(signal: &StringName) -> bool = 2_619_796_661;
        fn connect(signal: &StringName, callable: &Callable, flags: &i64) -> i64 = 1_518_946_055;
        fn cancel_free() -> () = 3_218_959_716;
    }
    Engine {
        fn is_in_physics_frame() -> bool = 36_873_697;
        fn is_editor_hint() -> bool = 36_873_697;
        fn get_physics_interpolation_fraction() -> f64 = 1_740_695_150;
        fn get_physics_ticks_per_second() -> i64 = 3_905_245_786;
        fn set_physics_ticks_per_second(physics_ticks_per_second: &i64) -> () = 1_286_410_249;
        fn get_time_scale() -> f64 = 191_475_506;
        fn set_time_scale(time_scale: &f64) -> () = 373_806_689;
        fn get_max_physics_steps_per_frame() -> i64 = 3_905_245_786;
        fn set_max_physics_steps_per_frame(max_physics_steps: &i64) -> () = 1_286_410_249;
        fn get_physics_jitter_fix() -> f64 = 1_740_695_150;
        fn set_physics_jitter_fix(physics_jitter_fix: &f64) -> () = 373_806_689;
        fn get_max_fps() -> i64 = 3_905_245_786;
        fn set_max_fps(max_fps: &i64) -> () = 1_286_410_249;
    }
    Time {
        fn get_ticks_usec() -> i64 = 3_905_245_786;
    }
    Node {
        fn get_name() -> StringName = 2_002_593_661;
    }
    SceneTree {
        fn has_group(name: &StringName) -> bool = 2_619_796_661;
        fn get_node_count_in_group(group: &StringName) -> i64 = 2_458_036_349;
    }
    Viewport {
        fn get_final_transform() -> Transform2D = 3_814_499_831;
        fn set_input_as_handled() -> () = 3_218_959_716;
    }
    Input {
        fn is_anything_pressed() -> bool = 36_873_697;
        fn get_mouse_button_mask() -> i64 = 2_512_161_324;
        fn get_mouse_mode() -> i64 = 965_286_182;
        fn get_gravity() -> Vector3 = 3_360_562_783;
        fn get_accelerometer() -> Vector3 = 3_360_562_783;
        fn get_magnetometer() -> Vector3 = 3_360_562_783;
        fn get_gyroscope() -> Vector3 = 3_360_562_783;
    }
    InputEvent {
        fn get_device() -> i64 = 3_905_245_786;
        fn set_device(device: &i64) -> () = 1_286_410_249;
    }
    InputEventFromWindow {
        fn get_window_id() -> i64 = 3_905_245_786;
        fn set_window_id(id: &i64) -> () = 1_286_410_249;
    }
    InputEventWithModifiers {
        fn is_alt_pressed() -> bool = 36_873_697;
        fn set_alt_pressed(pressed: &bool) -> () = 2_586_408_642;
        fn is_shift_pressed() -> bool = 36_873_697;
        fn set_shift_pressed(pressed: &bool) -> () = 2_586_408_642;
        fn is_ctrl_pressed() -> bool = 36_873_697;
        fn set_ctrl_pressed(pressed: &bool) -> () = 2_586_408_642;
        fn is_meta_pressed() -> bool = 36_873_697;
        fn set_meta_pressed(pressed: &bool) -> () = 2_586_408_642;
    }
    InputEventMouse {
        fn get_button_mask() -> i64 = 2_512_161_324;
        fn set_button_mask(button_mask: &i64) -> () = 3_950_145_251;
        fn get_position() -> Vector2 = 3_341_600_327;
        fn set_position(position: &Vector2) -> () = 743_155_724;
        fn get_global_position() -> Vector2 = 3_341_600_327;
        fn set_global_position(global_position: &Vector2) -> () = 743_155_724;
    }
    InputEventMouseMotion {
        fn get_pen_inverted() -> bool = 36_873_697;
        fn set_pen_inverted(pen_inverted: &bool) -> () = 2_586_408_642;
        fn get_pressure() -> f64 = 1_740_695_150;
        fn set_pressure(pressure: &f64) -> () = 373_806_689;
        fn get_tilt() -> Vector2 = 3_341_600_327;
        fn set_tilt(tilt: &Vector2) -> () = 743_155_724;
        fn get_screen_relative() -> Vector2 = 3_341_600_327;
        fn set_screen_relative(relative: &Vector2) -> () = 743_155_724;
        fn get_relative() -> Vector2 = 3_341_600_327;
        fn set_relative(relative: &Vector2) -> () = 743_155_724;
        fn get_screen_velocity() -> Vector2 = 3_341_600_327;
        fn set_screen_velocity(velocity: &Vector2) -> () = 743_155_724;
        fn get_velocity() -> Vector2 = 3_341_600_327;
        fn set_velocity(velocity: &Vector2) -> () = 743_155_724;
    }
}

/// As `raw_methods!`, for methods that return a node or the tree. Their `None` means that the
/// object has been freed, or that the method returned null.
macro_rules! raw_node_getters {
    ($($class:ident { $(fn $method:ident($($name:ident: &$kind:ty),*) -> $result:ident = $hash:literal;)* })*) => {$(
        impl RawObject<$class> {$(
            #[inline]
            pub fn $method(self, $($name: &$kind),*) -> Option<RawObject<$result>> {
                static METHOD: MethodBind =
                    MethodBind::new(stringify!($class), stringify!($method), $hash);
                let object = self.pointer()?;
                // SAFETY: the object is alive and of this class, and the signature is Godot's. What it
                // returns is not counted by reference, so it comes as a plain pointer.
                unsafe { RawObject::from_pointer(METHOD.call(object, &[$(argument($name)),*])) }
            }
        )*}
    )*};
}

raw_node_getters! {
    Node {
        fn get_parent() -> Node = 3_160_264_692;
        fn get_viewport() -> Viewport = 3_596_683_776;
        fn get_tree() -> SceneTree = 2_958_820_483;
    }
    SceneTree {
        fn get_current_scene() -> Node = 3_160_264_692;
        fn get_first_node_in_group(group: &StringName) -> Node = 4_071_044_623;
    }
}

impl RawObject<Object> {
    /// The object that a variant holds, which may have been freed.
    pub fn of_variant(value: &Variant) -> Option<Self> {
        Some(Self {
            id: value.object_id_unchecked()?,
            class: PhantomData,
        })
    }
}

impl<T> RawObject<T> {
    /// The object that a method has returned, or `None` for null.
    ///
    /// # Safety
    /// `object` must be null, or alive and of class `T`.
    unsafe fn from_pointer(object: sys::GDExtensionObjectPtr) -> Option<Self> {
        if object.is_null() {
            return None;
        }
        // SAFETY: the caller vouches that it is alive.
        let id = unsafe { sys::interface_fn!(object_get_instance_id)(object) };
        Some(Self {
            id: InstanceId::try_from_i64(id.cast_signed())?,
            class: PhantomData,
        })
    }
}

impl RawObject<Object> {
    /// Calls a method by name with one argument, which can run a script. The result is dropped.
    /// Nothing is logged if the object has been freed, lacks the method or refuses the argument.
    pub fn call_if_there(self, method: &StringName, argument: &Variant) {
        let Some(object) = self.pointer() else { return };
        let (mut receiver, mut result) = (Variant::nil(), Variant::nil());
        let (arguments, mut error) = ([argument.var_sys()], sys::default_call_error());
        // SAFETY: the object is alive. Both variants are nil, so nothing is lost by writing over them.
        unsafe {
            let wrap = sys::builtin_fn!(object_to_variant);
            wrap(
                (&raw mut receiver).cast(),
                (&raw const object).cast_mut().cast(),
            );
            sys::interface_fn!(variant_call)(
                (&raw mut receiver).cast(),
                method.string_sys(),
                arguments.as_ptr(),
                1,
                (&raw mut result).cast(),
                &raw mut error,
            );
        }
    }
}

impl RawObject<SceneTree> {
    /// `SceneTree.queue_delete()`, unless either has been freed.
    pub fn queue_delete(self, object: RawObject<Object>) -> Option<()> {
        static METHOD: MethodBind = MethodBind::new("SceneTree", "queue_delete", 3_975_164_845);
        let (tree, object) = (self.pointer()?, object.pointer()?);
        // SAFETY: both are alive, and an object is passed as the address of its pointer.
        unsafe { METHOD.call::<()>(tree, &[argument(&object)]) };
        Some(())
    }
}

impl RawObject<InputEvent> {
    /// The same event, if it is alive and a mouse motion. It compares the addresses of two class
    /// names, in place of a cast.
    pub fn as_motion(self) -> Option<RawObject<InputEventMouseMotion>> {
        // SAFETY: a StringName is one pointer to its interned text, which equal names share. The engine
        // keeps the names of its classes for as long as it runs.
        let address = |name: &StringName| unsafe { name.string_sys().cast::<usize>().read() };
        static MOTION: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let motion = *MOTION.get_or_init(|| address(&"InputEventMouseMotion".into()));
        let (object, mut class) = (self.pointer()?, StringName::default());
        // SAFETY: the object is alive, and an empty name may be written over.
        unsafe {
            sys::interface_fn!(object_get_class_name)(
                object,
                sys::get_library(),
                (&raw mut class).cast(),
            );
        }
        (address(&class) == motion).then_some(RawObject {
            id: self.id,
            class: PhantomData,
        })
    }
}
