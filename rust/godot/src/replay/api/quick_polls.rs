//! The five action queries, registered by hand.
//!
//! Games call them with `exact_match` left out. For that, `#[func]` builds two lists on every call,
//! which costs several times the query, and a forwarder in GDScript costs as much. These entry
//! points fill the argument in and take the bindings' quick path.

#![allow(unsafe_code, reason = "entry points that the engine calls")]

use std::ffi::c_void;

use godot::prelude::*;
use godot::private::{
    CallContext, Signature, Storage, as_storage, handle_fallible_ptrcall, handle_fallible_varcall,
};
use godot::register::info::MethodFlags;
use godot::register::private::method::ClassMethodInfo;
use godot::sys;

use super::routing::poll_action;
use crate::replay::input::ffi::ActionQuery;
use crate::replay::node::SReplayNode;
use crate::replay::state_lock;

type Arguments = (StringName, bool);

macro_rules! register {
    ($name:literal, $part:ident, $answer:ty, $convert:expr) => {{
        const CONTEXT: CallContext = CallContext::func("SReplayNode", $name);

        fn poll(instance: sys::GDExtensionClassInstancePtr, arguments: Arguments) -> $answer {
            // SAFETY: the engine calls a class's method only on a live instance of that class.
            let storage = unsafe { as_storage::<SReplayNode>(instance) };
            $convert(poll_action(
                &mut state_lock::lock(|| Storage::get(storage).state_home()),
                &arguments.0,
                ActionQuery::$part,
                arguments.1,
            ))
        }

        unsafe extern "C" fn by_variants(
            _: *mut c_void,
            instance: sys::GDExtensionClassInstancePtr,
            arguments: *const sys::GDExtensionConstVariantPtr,
            count: sys::GDExtensionInt,
            result: sys::GDExtensionVariantPtr,
            error: *mut sys::GDExtensionCallError,
        ) {
            let inexact = false.to_variant();
            // SAFETY: the engine passes `count` arguments, and places for the result and the error.
            // `filled` and `inexact` outlive the call.
            unsafe {
                let filled = (count == 1).then(|| [*arguments, inexact.var_sys()]);
                let (arguments, count) = filled
                    .as_ref()
                    .map_or((arguments, count), |it| (it.as_ptr(), 2));
                handle_fallible_varcall(&CONTEXT, &mut *error, || {
                    Signature::<Arguments, $answer>::in_varcall(
                        instance,
                        &CONTEXT,
                        arguments,
                        count,
                        &[],
                        result,
                        error,
                        poll,
                    )
                });
            }
        }

        unsafe extern "C" fn by_pointers(
            _: *mut c_void,
            instance: sys::GDExtensionClassInstancePtr,
            arguments: *const sys::GDExtensionConstTypePtr,
            result: sys::GDExtensionTypePtr,
        ) {
            // SAFETY: the engine passes the arguments and the result of the registered signature.
            handle_fallible_ptrcall(&CONTEXT, || unsafe {
                let call_type = sys::PtrcallType::Standard;
                Signature::<Arguments, $answer>::in_ptrcall(
                    instance, &CONTEXT, arguments, result, poll, call_type,
                )
            });
        }

        // SAFETY: both entry points read and write the signature that is given here.
        let method = unsafe {
            ClassMethodInfo::from_signature::<SReplayNode, Arguments, $answer>(
                $name.into(),
                Some(by_variants),
                Some(by_pointers),
                MethodFlags::NORMAL,
                &["action", "exact_match"],
                vec![false.to_variant()],
            )
        };
        method.register_extension_class_method();
    }};
}

/// Adds the methods to `SReplayNode`, once the class is registered.
pub(crate) fn register_quick_polls() {
    register!("is_action_pressed", Pressed, bool, is_set);
    register!("is_action_just_pressed", JustPressed, bool, is_set);
    register!("is_action_just_released", JustReleased, bool, is_set);
    register!("get_action_strength", Strength, f32, std::convert::identity);
    register!(
        "get_action_raw_strength",
        RawStrength,
        f32,
        std::convert::identity
    );
}

/// The entries of these methods for the class's help page.
#[cfg(feature = "help")]
pub(crate) fn describe_quick_polls() -> String {
    let flags = [
        "is_action_pressed",
        "is_action_just_pressed",
        "is_action_just_released",
    ];
    let strengths = ["get_action_strength", "get_action_raw_strength"];
    let describe = |name: &str, answer: &str| {
        format!(
            r#"<method name="{name}"><return type="{answer}" />
            <param index="0" name="action" type="StringName" />
            <param index="1" name="exact_match" type="bool" default="false" />
            <description>As [method Input.{name}].</description></method>"#
        )
    };
    flags.map(|name| describe(name, "bool")).concat()
        + &strengths.map(|name| describe(name, "float")).concat()
}

fn is_set(flag: f32) -> bool {
    flag != 0.0
}
