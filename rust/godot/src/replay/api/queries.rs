//! The methods of `Input` that ask.

use ghost_core::replay::{InputReading, InputSource, stick_vector};
use godot::classes::InputEvent;
use godot::prelude::*;

use super::routing::{ask, deadzone_of, point, poll, poll_action, poll_with};
use crate::replay::input::ffi::ActionQuery;
use crate::replay::node::SReplayNode;
use crate::replay::state::AutoloadState;

#[godot_api(secondary)]
impl SReplayNode {
    // A left-out argument costs more here than a call in GDScript, so the autoload's script has
    // `get_vector`. The five queries of one action are in `quick_polls`.
    #[func]
    fn _get_vector(
        &self,
        negative_x: StringName,
        positive_x: StringName,
        negative_y: StringName,
        positive_y: StringName,
        deadzone: f32,
    ) -> Vector2 {
        let state = &mut *self.state();
        let actions = [&positive_x, &negative_x, &positive_y, &negative_y];
        let [right, left, down, up] =
            actions.map(|it| poll_action(state, it, ActionQuery::RawStrength, false));
        let stick = [right - left, down - up];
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
    #[func]
    fn get_axis(&self, negative_action: StringName, positive_action: StringName) -> f32 {
        let state = &mut *self.state();
        poll_action(state, &positive_action, ActionQuery::Strength, false)
            - poll_action(state, &negative_action, ActionQuery::Strength, false)
    }

    /// As `Input.is_action_just_pressed_by_event()`.
    #[func]
    fn is_action_just_pressed_by_event(
        &self,
        action: StringName,
        event: Option<Gd<InputEvent>>,
        #[opt(default = false)] exact_match: bool,
    ) -> bool {
        let source = InputSource::PressedByEvent(action.to_string());
        let ask_input = |state: &mut AutoloadState| {
            state
                .input
                .call(
                    "is_action_just_pressed_by_event",
                    vslice![action, event, exact_match],
                )
                .booleanize()
        };
        poll_with(&mut self.state(), &source, |state| {
            InputReading::from_bits(ask_input(state))
        })
        .pressed()
    }

    /// As `Input.is_action_just_released_by_event()`.
    #[func]
    fn is_action_just_released_by_event(
        &self,
        action: StringName,
        event: Option<Gd<InputEvent>>,
        #[opt(default = false)] exact_match: bool,
    ) -> bool {
        let source = InputSource::ReleasedByEvent(action.to_string());
        let ask_input = |state: &mut AutoloadState| {
            state
                .input
                .call(
                    "is_action_just_released_by_event",
                    vslice![action, event, exact_match],
                )
                .booleanize()
        };
        poll_with(&mut self.state(), &source, |state| {
            InputReading::from_bits(ask_input(state))
        })
        .pressed()
    }

    /// As `Input.is_anything_pressed()`.
    #[func]
    fn is_anything_pressed(&self) -> bool {
        poll(&mut self.state(), &InputSource::Anything).pressed()
    }

    /// As `Input.is_key_pressed()`.
    #[func]
    fn is_key_pressed(&self, keycode: i32) -> bool {
        poll(&mut self.state(), &InputSource::Key(keycode)).pressed()
    }

    /// As `Input.is_physical_key_pressed()`.
    #[func]
    fn is_physical_key_pressed(&self, keycode: i32) -> bool {
        poll(&mut self.state(), &InputSource::PhysicalKey(keycode)).pressed()
    }

    /// As `Input.is_key_label_pressed()`.
    #[func]
    fn is_key_label_pressed(&self, keycode: i32) -> bool {
        poll(&mut self.state(), &InputSource::KeyLabel(keycode)).pressed()
    }

    /// As `Input.is_mouse_button_pressed()`.
    #[func]
    fn is_mouse_button_pressed(&self, button: i32) -> bool {
        (1..=16).contains(&button) && self.get_mouse_button_mask() >> (button - 1) & 1 == 1
    }

    /// As `Input.get_mouse_button_mask()`.
    #[func]
    fn get_mouse_button_mask(&self) -> i64 {
        poll(&mut self.state(), &InputSource::MouseButtons)
            .bits
            .into()
    }

    /// As `Input.is_joy_button_pressed()`.
    #[func]
    fn is_joy_button_pressed(&self, device: i32, button: i32) -> bool {
        poll(&mut self.state(), &InputSource::JoyButton(device, button)).pressed()
    }

    /// As `Input.get_joy_axis()`.
    #[func]
    fn get_joy_axis(&self, device: i32, axis: i32) -> f32 {
        poll(&mut self.state(), &InputSource::JoyAxis(device, axis)).floats()[0]
    }

    /// As `Input.get_gravity()`.
    #[func]
    fn get_gravity(&self) -> Vector3 {
        Vector3::from_array(poll(&mut self.state(), &InputSource::Gravity).floats())
    }

    /// As `Input.get_accelerometer()`.
    #[func]
    fn get_accelerometer(&self) -> Vector3 {
        Vector3::from_array(poll(&mut self.state(), &InputSource::Accelerometer).floats())
    }

    /// As `Input.get_magnetometer()`.
    #[func]
    fn get_magnetometer(&self) -> Vector3 {
        Vector3::from_array(poll(&mut self.state(), &InputSource::Magnetometer).floats())
    }

    /// As `Input.get_gyroscope()`.
    #[func]
    fn get_gyroscope(&self) -> Vector3 {
        Vector3::from_array(poll(&mut self.state(), &InputSource::Gyroscope).floats())
    }

    /// As `Input.get_last_mouse_velocity()`.
    #[func]
    fn get_last_mouse_velocity(&self) -> Vector2 {
        point(&mut self.state(), &InputSource::MouseVelocity)
    }

    /// As `Input.get_last_mouse_screen_velocity()`.
    #[func]
    fn get_last_mouse_screen_velocity(&self) -> Vector2 {
        point(&mut self.state(), &InputSource::MouseScreenVelocity)
    }

    /// Returns the pointer in the root viewport. `Viewport.get_mouse_position()` asks the system,
    /// which a replay cannot answer for.
    #[func]
    fn get_mouse_position(&self) -> Vector2 {
        point(&mut self.state(), &InputSource::MousePosition)
    }

    /// Returns the pointer in the root viewport's 2D world, as
    /// `CanvasItem.get_global_mouse_position()` does outside a `CanvasLayer`.
    #[func]
    fn get_global_mouse_position(&self) -> Vector2 {
        point(&mut self.state(), &InputSource::GlobalMousePosition)
    }

    /// As `Input.get_mouse_mode()`.
    #[func]
    fn get_mouse_mode(&self) -> i64 {
        poll(&mut self.state(), &InputSource::MouseMode).bits.into()
    }

    /// As `Input.is_joy_known()`.
    #[func]
    fn is_joy_known(&self, device: i32) -> bool {
        ask(&mut self.state(), "is_joy_known", vslice![device])
    }

    /// As `Input.has_joy_light()`.
    #[func]
    fn has_joy_light(&self, device: i32) -> bool {
        ask(&mut self.state(), "has_joy_light", vslice![device])
    }

    /// As `Input.get_joy_name()`.
    #[func]
    fn get_joy_name(&self, device: i32) -> GString {
        ask(&mut self.state(), "get_joy_name", vslice![device])
    }

    /// As `Input.get_joy_guid()`.
    #[func]
    fn get_joy_guid(&self, device: i32) -> GString {
        ask(&mut self.state(), "get_joy_guid", vslice![device])
    }

    /// As `Input.get_joy_info()`.
    #[func]
    fn get_joy_info(&self, device: i32) -> VarDictionary {
        ask(&mut self.state(), "get_joy_info", vslice![device])
    }

    /// As `Input.get_joy_vibration_strength()`.
    #[func]
    fn get_joy_vibration_strength(&self, device: i32) -> Vector2 {
        ask(
            &mut self.state(),
            "get_joy_vibration_strength",
            vslice![device],
        )
    }

    /// As `Input.get_joy_vibration_duration()`.
    #[func]
    fn get_joy_vibration_duration(&self, device: i32) -> f64 {
        ask(
            &mut self.state(),
            "get_joy_vibration_duration",
            vslice![device],
        )
    }

    /// As `Input.should_ignore_device()`.
    #[func]
    fn should_ignore_device(&self, vendor_id: i32, product_id: i32) -> bool {
        ask(
            &mut self.state(),
            "should_ignore_device",
            vslice![vendor_id, product_id],
        )
    }

    /// As `Input.get_connected_joypads()`.
    #[func]
    fn get_connected_joypads(&self) -> Array<i64> {
        ask(&mut self.state(), "get_connected_joypads", &[])
    }

    /// As `Input.get_current_cursor_shape()`.
    #[func]
    fn get_current_cursor_shape(&self) -> i64 {
        ask(&mut self.state(), "get_current_cursor_shape", &[])
    }
}
