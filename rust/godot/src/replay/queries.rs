//! The methods of `Input` that ask.

use ghost_core::replay::{InputReading, InputSource, stick_vector};
use godot::classes::{Input, InputEvent};
use godot::prelude::*;

use super::node::{SReplayNode, Session};
use super::raw::ActionQuery;
use super::{live, stage};

#[godot_api(secondary)]
impl SReplayNode {
    // A left-out argument costs more here than a call in GDScript, so the autoload's script has
    // `get_vector`. The five queries of one action are in `quick_polls`.
    #[func]
    fn _get_vector(
        &mut self,
        negative_x: StringName,
        positive_x: StringName,
        negative_y: StringName,
        positive_y: StringName,
        deadzone: f32,
    ) -> Vector2 {
        let actions = [&positive_x, &negative_x, &positive_y, &negative_y];
        let [right, left, down, up] =
            actions.map(|it| self.action(it, ActionQuery::RawStrength, false));
        let stick = [right - left, down - up];
        let deadzone = match deadzone < 0.0 && stick != [0.0; 2] {
            true => {
                0.25 * actions
                    .map(|action| self.deadzone(action))
                    .iter()
                    .sum::<f32>()
            }
            false => deadzone.max(0.0),
        };
        Vector2::from_array(stick_vector(stick, deadzone))
    }

    /// As `Input.get_axis()`.
    #[func]
    fn get_axis(&mut self, negative_action: StringName, positive_action: StringName) -> f32 {
        self.action(&positive_action, ActionQuery::Strength, false)
            - self.action(&negative_action, ActionQuery::Strength, false)
    }

    /// As `Input.is_action_just_pressed_by_event()`.
    #[func]
    fn is_action_just_pressed_by_event(
        &mut self,
        action: StringName,
        event: Option<Gd<InputEvent>>,
        #[opt(default = false)] exact_match: bool,
    ) -> bool {
        let source = InputSource::PressedByEvent(action.to_string());
        let ask = |node: &mut Self| {
            node.input
                .call(
                    "is_action_just_pressed_by_event",
                    vslice![action, event, exact_match],
                )
                .booleanize()
        };
        self.poll_with(&source, |node| InputReading::from_bits(ask(node)))
            .pressed()
    }

    /// As `Input.is_action_just_released_by_event()`.
    #[func]
    fn is_action_just_released_by_event(
        &mut self,
        action: StringName,
        event: Option<Gd<InputEvent>>,
        #[opt(default = false)] exact_match: bool,
    ) -> bool {
        let source = InputSource::ReleasedByEvent(action.to_string());
        let ask = |node: &mut Self| {
            node.input
                .call(
                    "is_action_just_released_by_event",
                    vslice![action, event, exact_match],
                )
                .booleanize()
        };
        self.poll_with(&source, |node| InputReading::from_bits(ask(node)))
            .pressed()
    }

    /// As `Input.is_anything_pressed()`.
    #[func]
    fn is_anything_pressed(&mut self) -> bool {
        self.poll(&InputSource::Anything).pressed()
    }

    /// As `Input.is_key_pressed()`.
    #[func]
    fn is_key_pressed(&mut self, keycode: i32) -> bool {
        self.poll(&InputSource::Key(keycode)).pressed()
    }

    /// As `Input.is_physical_key_pressed()`.
    #[func]
    fn is_physical_key_pressed(&mut self, keycode: i32) -> bool {
        self.poll(&InputSource::PhysicalKey(keycode)).pressed()
    }

    /// As `Input.is_key_label_pressed()`.
    #[func]
    fn is_key_label_pressed(&mut self, keycode: i32) -> bool {
        self.poll(&InputSource::KeyLabel(keycode)).pressed()
    }

    /// As `Input.is_mouse_button_pressed()`.
    #[func]
    fn is_mouse_button_pressed(&mut self, button: i32) -> bool {
        (1..=16).contains(&button) && self.get_mouse_button_mask() >> (button - 1) & 1 == 1
    }

    /// As `Input.get_mouse_button_mask()`.
    #[func]
    fn get_mouse_button_mask(&mut self) -> i64 {
        self.poll(&InputSource::MouseButtons).bits.into()
    }

    /// As `Input.is_joy_button_pressed()`.
    #[func]
    fn is_joy_button_pressed(&mut self, device: i32, button: i32) -> bool {
        self.poll(&InputSource::JoyButton(device, button)).pressed()
    }

    /// As `Input.get_joy_axis()`.
    #[func]
    fn get_joy_axis(&mut self, device: i32, axis: i32) -> f32 {
        self.poll(&InputSource::JoyAxis(device, axis)).floats()[0]
    }

    /// As `Input.get_gravity()`.
    #[func]
    fn get_gravity(&mut self) -> Vector3 {
        Vector3::from_array(self.poll(&InputSource::Gravity).floats())
    }

    /// As `Input.get_accelerometer()`.
    #[func]
    fn get_accelerometer(&mut self) -> Vector3 {
        Vector3::from_array(self.poll(&InputSource::Accelerometer).floats())
    }

    /// As `Input.get_magnetometer()`.
    #[func]
    fn get_magnetometer(&mut self) -> Vector3 {
        Vector3::from_array(self.poll(&InputSource::Magnetometer).floats())
    }

    /// As `Input.get_gyroscope()`.
    #[func]
    fn get_gyroscope(&mut self) -> Vector3 {
        Vector3::from_array(self.poll(&InputSource::Gyroscope).floats())
    }

    /// As `Input.get_last_mouse_velocity()`.
    #[func]
    fn get_last_mouse_velocity(&mut self) -> Vector2 {
        self.point(&InputSource::MouseVelocity)
    }

    /// As `Input.get_last_mouse_screen_velocity()`.
    #[func]
    fn get_last_mouse_screen_velocity(&mut self) -> Vector2 {
        self.point(&InputSource::MouseScreenVelocity)
    }

    /// Returns the pointer in the root viewport. `Viewport.get_mouse_position()` asks the system,
    /// which a replay cannot answer for.
    #[func]
    fn get_mouse_position(&mut self) -> Vector2 {
        self.point(&InputSource::MousePosition)
    }

    /// Returns the pointer in the root viewport's 2D world, as
    /// `CanvasItem.get_global_mouse_position()` does outside a `CanvasLayer`.
    #[func]
    fn get_global_mouse_position(&mut self) -> Vector2 {
        self.point(&InputSource::GlobalMousePosition)
    }

    /// As `Input.get_mouse_mode()`.
    #[func]
    fn get_mouse_mode(&mut self) -> i64 {
        self.poll(&InputSource::MouseMode).bits.into()
    }

    /// As `Input.is_joy_known()`.
    #[func]
    fn is_joy_known(&mut self, device: i32) -> bool {
        self.ask("is_joy_known", vslice![device])
    }

    /// As `Input.has_joy_light()`.
    #[func]
    fn has_joy_light(&mut self, device: i32) -> bool {
        self.ask("has_joy_light", vslice![device])
    }

    /// As `Input.get_joy_name()`.
    #[func]
    fn get_joy_name(&mut self, device: i32) -> GString {
        self.ask("get_joy_name", vslice![device])
    }

    /// As `Input.get_joy_guid()`.
    #[func]
    fn get_joy_guid(&mut self, device: i32) -> GString {
        self.ask("get_joy_guid", vslice![device])
    }

    /// As `Input.get_joy_info()`.
    #[func]
    fn get_joy_info(&mut self, device: i32) -> VarDictionary {
        self.ask("get_joy_info", vslice![device])
    }

    /// As `Input.get_joy_vibration_strength()`.
    #[func]
    fn get_joy_vibration_strength(&mut self, device: i32) -> Vector2 {
        self.ask("get_joy_vibration_strength", vslice![device])
    }

    /// As `Input.get_joy_vibration_duration()`.
    #[func]
    fn get_joy_vibration_duration(&mut self, device: i32) -> f64 {
        self.ask("get_joy_vibration_duration", vslice![device])
    }

    /// As `Input.should_ignore_device()`.
    #[func]
    fn should_ignore_device(&mut self, vendor_id: i32, product_id: i32) -> bool {
        self.ask("should_ignore_device", vslice![vendor_id, product_id])
    }

    /// As `Input.get_connected_joypads()`.
    #[func]
    fn get_connected_joypads(&mut self) -> Array<i64> {
        self.ask("get_connected_joypads", &[])
    }

    /// As `Input.get_current_cursor_shape()`.
    #[func]
    fn get_current_cursor_shape(&mut self) -> i64 {
        self.ask("get_current_cursor_shape", &[])
    }
}

impl SReplayNode {
    #[inline]
    pub(super) fn action(
        &mut self,
        name: &StringName,
        part: ActionQuery,
        exact_match: bool,
    ) -> f32 {
        match &mut self.session {
            Session::Off => self.calls.action(name, part, exact_match),
            Session::Recording(session) => {
                let answer = self.calls.action(name, part, exact_match);
                session.action_polled(name, (part, exact_match), answer);
                answer
            }
            Session::Playing(session) => match session.action(name) {
                Some(reading) => part.of(reading.matching(exact_match)),
                None if self.calls.has_action(name) => 0.0,
                // `Input` reports the unknown action.
                None => self.calls.action(name, part, exact_match),
            },
        }
    }

    fn poll_with(
        &mut self,
        source: &InputSource,
        live: impl FnOnce(&mut Self) -> InputReading,
    ) -> InputReading {
        if let Session::Playing(session) = &mut self.session {
            return session.poll(source);
        }
        let answer = live(self);
        if let Session::Recording(session) = &mut self.session {
            session.polled(source, answer);
        }
        answer
    }

    fn poll(&mut self, source: &InputSource) -> InputReading {
        self.poll_with(source, |node| {
            live::read(
                &node.calls,
                &node.input,
                || stage::root_of(&node.base().get_tree()),
                source,
            )
        })
    }

    fn point(&mut self, source: &InputSource) -> Vector2 {
        let [x, y, _] = self.poll(source).floats();
        Vector2::new(x, y)
    }

    /// Players change deadzones in their settings, so the recorded one counts.
    fn deadzone(&mut self, action: &StringName) -> f32 {
        let recorded = match &mut self.session {
            Session::Playing(session) => session.deadzone(action),
            _ => None,
        };
        recorded.unwrap_or_else(|| {
            let deadzone = self.calls.deadzone(action);
            if let Session::Recording(session) = &mut self.session {
                session.deadzone_polled(action, deadzone);
            }
            deadzone
        })
    }

    /// Asks `Input` by name, and treats the answer as a capture.
    fn ask<T: FromGodot + Default>(&mut self, method: &str, arguments: &[Variant]) -> T {
        let mut answer = Input::singleton().call(method, arguments);
        if !matches!(self.session, Session::Off) {
            let arguments: Vec<_> = arguments.iter().map(Variant::to_string).collect();
            let key = format!("Input.{method}({})", arguments.join(", "));
            answer = self.exchange(&StringName::from(&key), answer, false);
        }
        answer.try_to().unwrap_or_default()
    }
}
