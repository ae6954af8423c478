//! The methods of `Input` that ask.
//!
//! They take one of two ways through `routing`. What changes as the player plays is polled: it is
//! an `InputSource`, which a recording follows from moment to moment. What is seldom asked, such as
//! a pad's name, goes through `ask` and is stored as a capture.
//!
//! `get_vector` and `get_axis` are worked out from their actions, so they store nothing of their
//! own but the deadzones.

use ghost_core::replay::{InputSource, stick_vector};
use godot::classes::InputEvent;
use godot::prelude::*;

use super::routing::{ask, deadzone_of, point, poll, poll_action, poll_by_name};
use crate::engine::gdext::input_calls::ActionQuery;
use crate::replay::node::{SReplayNode, WithState};

#[godot_api(secondary)]
impl SReplayNode {
    // A left-out argument costs more here than a call in GDScript, so the autoload's script has
    // `get_vector`. The five queries of one action are in `quick_polls`.
    #[func(gd_self)]
    fn _get_vector(
        this: Gd<Self>,
        negative_x: StringName,
        positive_x: StringName,
        negative_y: StringName,
        positive_y: StringName,
        deadzone: f32,
    ) -> Vector2 {
        let state = &mut *this.state();
        let actions = [&positive_x, &negative_x, &positive_y, &negative_y];
        let [right, left, down, up] =
            actions.map(|it| poll_action(state, it, ActionQuery::RawStrength, false));
        let stick = [right - left, down - up];
        // As in `Input.get_vector()`, a negative deadzone stands for the mean of the four actions'.
        // A stick at rest gives 0 under any, so those are then not asked for.
        let deadzone = match deadzone < 0.0 && stick != [0.0; 2] {
            true => {
                0.25 * actions
                    .map(|action| deadzone_of(state, action))
                    .iter()
                    .sum::<f32>()
            }
            false => deadzone.max(0.0),
        };
        Vector2::from_array(stick_vector(stick, deadzone))
    }

    /// As `Input.get_axis()`.
    #[func(gd_self)]
    fn get_axis(this: Gd<Self>, negative_action: StringName, positive_action: StringName) -> f32 {
        let state = &mut *this.state();
        poll_action(state, &positive_action, ActionQuery::Strength, false)
            - poll_action(state, &negative_action, ActionQuery::Strength, false)
    }

    /// As `Input.is_action_just_pressed_by_event()`.
    #[func(gd_self)]
    fn is_action_just_pressed_by_event(
        this: Gd<Self>,
        action: StringName,
        event: Option<Gd<InputEvent>>,
        #[opt(default = false)] exact_match: bool,
    ) -> bool {
        let source = InputSource::PressedByEvent(action.to_string());
        let method = "is_action_just_pressed_by_event";
        poll_by_name(
            &mut this.state(),
            &source,
            method,
            vslice![action, event, exact_match],
        )
    }

    /// As `Input.is_action_just_released_by_event()`.
    #[func(gd_self)]
    fn is_action_just_released_by_event(
        this: Gd<Self>,
        action: StringName,
        event: Option<Gd<InputEvent>>,
        #[opt(default = false)] exact_match: bool,
    ) -> bool {
        let source = InputSource::ReleasedByEvent(action.to_string());
        let method = "is_action_just_released_by_event";
        poll_by_name(
            &mut this.state(),
            &source,
            method,
            vslice![action, event, exact_match],
        )
    }

    /// As `Input.is_anything_pressed()`.
    #[func(gd_self)]
    fn is_anything_pressed(this: Gd<Self>) -> bool {
        poll(&mut this.state(), &InputSource::Anything).pressed()
    }

    /// As `Input.is_key_pressed()`.
    #[func(gd_self)]
    fn is_key_pressed(this: Gd<Self>, keycode: i32) -> bool {
        poll(&mut this.state(), &InputSource::Key(keycode)).pressed()
    }

    /// As `Input.is_physical_key_pressed()`.
    #[func(gd_self)]
    fn is_physical_key_pressed(this: Gd<Self>, keycode: i32) -> bool {
        poll(&mut this.state(), &InputSource::PhysicalKey(keycode)).pressed()
    }

    /// As `Input.is_key_label_pressed()`.
    #[func(gd_self)]
    fn is_key_label_pressed(this: Gd<Self>, keycode: i32) -> bool {
        poll(&mut this.state(), &InputSource::KeyLabel(keycode)).pressed()
    }

    /// As `Input.is_mouse_button_pressed()`.
    #[func(gd_self)]
    fn is_mouse_button_pressed(this: Gd<Self>, button: i32) -> bool {
        // Button 1 is bit 0, and a reading has 16 bits.
        (1..=16).contains(&button) && Self::get_mouse_button_mask(this) >> (button - 1) & 1 == 1
    }

    /// As `Input.get_mouse_button_mask()`.
    #[func(gd_self)]
    fn get_mouse_button_mask(this: Gd<Self>) -> i64 {
        poll(&mut this.state(), &InputSource::MouseButtons)
            .bits
            .into()
    }

    /// As `Input.is_joy_button_pressed()`.
    #[func(gd_self)]
    fn is_joy_button_pressed(this: Gd<Self>, device: i32, button: i32) -> bool {
        poll(&mut this.state(), &InputSource::JoyButton(device, button)).pressed()
    }

    /// As `Input.get_joy_axis()`.
    #[func(gd_self)]
    fn get_joy_axis(this: Gd<Self>, device: i32, axis: i32) -> f32 {
        poll(&mut this.state(), &InputSource::JoyAxis(device, axis)).floats()[0]
    }

    /// As `Input.get_gravity()`.
    #[func(gd_self)]
    fn get_gravity(this: Gd<Self>) -> Vector3 {
        Vector3::from_array(poll(&mut this.state(), &InputSource::Gravity).floats())
    }

    /// As `Input.get_accelerometer()`.
    #[func(gd_self)]
    fn get_accelerometer(this: Gd<Self>) -> Vector3 {
        Vector3::from_array(poll(&mut this.state(), &InputSource::Accelerometer).floats())
    }

    /// As `Input.get_magnetometer()`.
    #[func(gd_self)]
    fn get_magnetometer(this: Gd<Self>) -> Vector3 {
        Vector3::from_array(poll(&mut this.state(), &InputSource::Magnetometer).floats())
    }

    /// As `Input.get_gyroscope()`.
    #[func(gd_self)]
    fn get_gyroscope(this: Gd<Self>) -> Vector3 {
        Vector3::from_array(poll(&mut this.state(), &InputSource::Gyroscope).floats())
    }

    /// As `Input.get_last_mouse_velocity()`.
    #[func(gd_self)]
    fn get_last_mouse_velocity(this: Gd<Self>) -> Vector2 {
        point(&mut this.state(), &InputSource::MouseVelocity)
    }

    /// As `Input.get_last_mouse_screen_velocity()`.
    #[func(gd_self)]
    fn get_last_mouse_screen_velocity(this: Gd<Self>) -> Vector2 {
        point(&mut this.state(), &InputSource::MouseScreenVelocity)
    }

    /// Returns the pointer in the root viewport. `Viewport.get_mouse_position()` asks the system,
    /// which a replay cannot answer for.
    #[func(gd_self)]
    fn get_mouse_position(this: Gd<Self>) -> Vector2 {
        point(&mut this.state(), &InputSource::MousePosition)
    }

    /// Returns the pointer in the root viewport's 2D world, as
    /// `CanvasItem.get_global_mouse_position()` does outside a `CanvasLayer`.
    #[func(gd_self)]
    fn get_global_mouse_position(this: Gd<Self>) -> Vector2 {
        point(&mut this.state(), &InputSource::GlobalMousePosition)
    }

    /// As `Input.get_mouse_mode()`.
    #[func(gd_self)]
    fn get_mouse_mode(this: Gd<Self>) -> i64 {
        poll(&mut this.state(), &InputSource::MouseMode).bits.into()
    }

    /// As `Input.is_joy_known()`.
    #[func(gd_self)]
    fn is_joy_known(this: Gd<Self>, device: i32) -> bool {
        ask(&mut this.state(), "is_joy_known", vslice![device])
    }

    /// As `Input.has_joy_light()`.
    #[func(gd_self)]
    fn has_joy_light(this: Gd<Self>, device: i32) -> bool {
        ask(&mut this.state(), "has_joy_light", vslice![device])
    }

    /// As `Input.get_joy_name()`.
    #[func(gd_self)]
    fn get_joy_name(this: Gd<Self>, device: i32) -> GString {
        ask(&mut this.state(), "get_joy_name", vslice![device])
    }

    /// As `Input.get_joy_guid()`.
    #[func(gd_self)]
    fn get_joy_guid(this: Gd<Self>, device: i32) -> GString {
        ask(&mut this.state(), "get_joy_guid", vslice![device])
    }

    /// As `Input.get_joy_info()`.
    #[func(gd_self)]
    fn get_joy_info(this: Gd<Self>, device: i32) -> VarDictionary {
        ask(&mut this.state(), "get_joy_info", vslice![device])
    }

    /// As `Input.get_joy_vibration_strength()`.
    #[func(gd_self)]
    fn get_joy_vibration_strength(this: Gd<Self>, device: i32) -> Vector2 {
        ask(
            &mut this.state(),
            "get_joy_vibration_strength",
            vslice![device],
        )
    }

    /// As `Input.get_joy_vibration_duration()`.
    #[func(gd_self)]
    fn get_joy_vibration_duration(this: Gd<Self>, device: i32) -> f64 {
        ask(
            &mut this.state(),
            "get_joy_vibration_duration",
            vslice![device],
        )
    }

    /// As `Input.get_joy_vibration_remaining_duration()` of Godot 4.7.
    #[func(gd_self)]
    fn get_joy_vibration_remaining_duration(this: Gd<Self>, device: i32) -> f64 {
        ask(
            &mut this.state(),
            "get_joy_vibration_remaining_duration",
            vslice![device],
        )
    }

    /// As `Input.has_joy_vibration()` of Godot 4.7.
    #[func(gd_self)]
    fn has_joy_vibration(this: Gd<Self>, device: i32) -> bool {
        ask(&mut this.state(), "has_joy_vibration", vslice![device])
    }

    /// As `Input.is_joy_vibrating()` of Godot 4.7.
    #[func(gd_self)]
    fn is_joy_vibrating(this: Gd<Self>, device: i32) -> bool {
        ask(&mut this.state(), "is_joy_vibrating", vslice![device])
    }

    /// As `Input.has_joy_motion_sensors()` of Godot 4.7.
    #[func(gd_self)]
    fn has_joy_motion_sensors(this: Gd<Self>, device: i32) -> bool {
        ask(&mut this.state(), "has_joy_motion_sensors", vslice![device])
    }

    /// As `Input.is_joy_motion_sensors_enabled()` of Godot 4.7.
    #[func(gd_self)]
    fn is_joy_motion_sensors_enabled(this: Gd<Self>, device: i32) -> bool {
        ask(
            &mut this.state(),
            "is_joy_motion_sensors_enabled",
            vslice![device],
        )
    }

    /// As `Input.is_joy_motion_sensors_calibrating()` of Godot 4.7.
    #[func(gd_self)]
    fn is_joy_motion_sensors_calibrating(this: Gd<Self>, device: i32) -> bool {
        ask(
            &mut this.state(),
            "is_joy_motion_sensors_calibrating",
            vslice![device],
        )
    }

    /// As `Input.is_joy_motion_sensors_calibrated()` of Godot 4.7.
    #[func(gd_self)]
    fn is_joy_motion_sensors_calibrated(this: Gd<Self>, device: i32) -> bool {
        ask(
            &mut this.state(),
            "is_joy_motion_sensors_calibrated",
            vslice![device],
        )
    }

    /// As `Input.get_joy_motion_sensors_calibration()` of Godot 4.7.
    #[func(gd_self)]
    fn get_joy_motion_sensors_calibration(this: Gd<Self>, device: i32) -> VarDictionary {
        ask(
            &mut this.state(),
            "get_joy_motion_sensors_calibration",
            vslice![device],
        )
    }

    /// As `Input.get_joy_motion_sensors_rate()` of Godot 4.7.
    #[func(gd_self)]
    fn get_joy_motion_sensors_rate(this: Gd<Self>, device: i32) -> f64 {
        ask(
            &mut this.state(),
            "get_joy_motion_sensors_rate",
            vslice![device],
        )
    }

    /// As `Input.get_joy_accelerometer()` of Godot 4.7.
    #[func(gd_self)]
    fn get_joy_accelerometer(this: Gd<Self>, device: i32) -> Vector3 {
        ask(&mut this.state(), "get_joy_accelerometer", vslice![device])
    }

    /// As `Input.get_joy_gravity()` of Godot 4.7.
    #[func(gd_self)]
    fn get_joy_gravity(this: Gd<Self>, device: i32) -> Vector3 {
        ask(&mut this.state(), "get_joy_gravity", vslice![device])
    }

    /// As `Input.get_joy_gyroscope()` of Godot 4.7.
    #[func(gd_self)]
    fn get_joy_gyroscope(this: Gd<Self>, device: i32) -> Vector3 {
        ask(&mut this.state(), "get_joy_gyroscope", vslice![device])
    }

    /// As `Input.should_ignore_device()`.
    #[func(gd_self)]
    fn should_ignore_device(this: Gd<Self>, vendor_id: i32, product_id: i32) -> bool {
        ask(
            &mut this.state(),
            "should_ignore_device",
            vslice![vendor_id, product_id],
        )
    }

    /// As `Input.get_connected_joypads()`.
    #[func(gd_self)]
    fn get_connected_joypads(this: Gd<Self>) -> Array<i64> {
        ask(&mut this.state(), "get_connected_joypads", &[])
    }

    /// As `Input.get_current_cursor_shape()`.
    #[func(gd_self)]
    fn get_current_cursor_shape(this: Gd<Self>) -> i64 {
        ask(&mut this.state(), "get_current_cursor_shape", &[])
    }
}
