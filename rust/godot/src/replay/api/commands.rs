//! The methods of `Input` that do something. None holds a borrow, since some run the game's handlers.
//!
//! Each is passed on by name, under a rule of [`When`]. None is recorded as a call: a recording
//! sees what it has done to `Input`. The constants repeat `Input`'s, so that a script can put
//! `SReplay` wherever it had `Input`.

use godot::classes::InputEvent;
use godot::prelude::*;

use super::routing::call_input;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::state::Activity;

/// When a command is passed on to `Input`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum When {
    /// It changes nothing that a replay holds.
    Always,
    /// Not while a game that uses `SReplay` is played. What the command did is in the recording,
    /// and doing it again would leave the real input changed. An unchanged game is played through
    /// `Input` itself, so there it is passed on.
    NotInReplay,
    /// Not during a seek, which would set off every vibration that it runs through.
    NotInSeek,
}

/// Calls the method of `Input` that has the same name, unless `when` forbids it at present. The
/// borrow has ended by then.
fn forward(this: &Gd<SReplayNode>, when: When, method: &str, arguments: &[Variant]) {
    let is_allowed = match (&this.state().activity, when) {
        (Activity::Playing(run), When::NotInReplay) => run.session.is_unchanged_game(),
        (Activity::Playing(run), When::NotInSeek) => !run.session.is_seeking(),
        _ => true,
    };
    if is_allowed {
        call_input(method, arguments);
    }
}

#[godot_api(secondary)]
impl SReplayNode {
    /// As `Input.MOUSE_MODE_VISIBLE`.
    #[constant]
    const MOUSE_MODE_VISIBLE: i32 = 0;
    /// As `Input.MOUSE_MODE_HIDDEN`.
    #[constant]
    const MOUSE_MODE_HIDDEN: i32 = 1;
    /// As `Input.MOUSE_MODE_CAPTURED`.
    #[constant]
    const MOUSE_MODE_CAPTURED: i32 = 2;
    /// As `Input.MOUSE_MODE_CONFINED`.
    #[constant]
    const MOUSE_MODE_CONFINED: i32 = 3;
    /// As `Input.MOUSE_MODE_CONFINED_HIDDEN`.
    #[constant]
    const MOUSE_MODE_CONFINED_HIDDEN: i32 = 4;
    /// As `Input.MOUSE_MODE_MAX`.
    #[constant]
    const MOUSE_MODE_MAX: i32 = 5;
    /// As `Input.CURSOR_ARROW`.
    #[constant]
    const CURSOR_ARROW: i32 = 0;
    /// As `Input.CURSOR_IBEAM`.
    #[constant]
    const CURSOR_IBEAM: i32 = 1;
    /// As `Input.CURSOR_POINTING_HAND`.
    #[constant]
    const CURSOR_POINTING_HAND: i32 = 2;
    /// As `Input.CURSOR_CROSS`.
    #[constant]
    const CURSOR_CROSS: i32 = 3;
    /// As `Input.CURSOR_WAIT`.
    #[constant]
    const CURSOR_WAIT: i32 = 4;
    /// As `Input.CURSOR_BUSY`.
    #[constant]
    const CURSOR_BUSY: i32 = 5;
    /// As `Input.CURSOR_DRAG`.
    #[constant]
    const CURSOR_DRAG: i32 = 6;
    /// As `Input.CURSOR_CAN_DROP`.
    #[constant]
    const CURSOR_CAN_DROP: i32 = 7;
    /// As `Input.CURSOR_FORBIDDEN`.
    #[constant]
    const CURSOR_FORBIDDEN: i32 = 8;
    /// As `Input.CURSOR_VSIZE`.
    #[constant]
    const CURSOR_VSIZE: i32 = 9;
    /// As `Input.CURSOR_HSIZE`.
    #[constant]
    const CURSOR_HSIZE: i32 = 10;
    /// As `Input.CURSOR_BDIAGSIZE`.
    #[constant]
    const CURSOR_BDIAGSIZE: i32 = 11;
    /// As `Input.CURSOR_FDIAGSIZE`.
    #[constant]
    const CURSOR_FDIAGSIZE: i32 = 12;
    /// As `Input.CURSOR_MOVE`.
    #[constant]
    const CURSOR_MOVE: i32 = 13;
    /// As `Input.CURSOR_VSPLIT`.
    #[constant]
    const CURSOR_VSPLIT: i32 = 14;
    /// As `Input.CURSOR_HSPLIT`.
    #[constant]
    const CURSOR_HSPLIT: i32 = 15;
    /// As `Input.CURSOR_HELP`.
    #[constant]
    const CURSOR_HELP: i32 = 16;

    /// As `Input.set_mouse_mode()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn set_mouse_mode(this: Gd<Self>, mode: i32) {
        forward(&this, When::NotInReplay, "set_mouse_mode", vslice![mode]);
    }

    /// As `Input.action_press()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn action_press(this: Gd<Self>, action: StringName, #[opt(default = 1.0)] strength: f64) {
        forward(
            &this,
            When::NotInReplay,
            "action_press",
            vslice![action, strength],
        );
    }

    /// As `Input.action_release()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn action_release(this: Gd<Self>, action: StringName) {
        forward(&this, When::NotInReplay, "action_release", vslice![action]);
    }

    /// As `Input.parse_input_event()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn parse_input_event(this: Gd<Self>, event: Option<Gd<InputEvent>>) {
        forward(
            &this,
            When::NotInReplay,
            "parse_input_event",
            vslice![event],
        );
    }

    /// As `Input.flush_buffered_events()`.
    #[func(gd_self)]
    fn flush_buffered_events(this: Gd<Self>) {
        forward(&this, When::Always, "flush_buffered_events", &[]);
    }

    /// As `Input.warp_mouse()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn warp_mouse(this: Gd<Self>, position: Vector2) {
        forward(&this, When::NotInReplay, "warp_mouse", vslice![position]);
    }

    /// As `Input.set_gravity()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn set_gravity(this: Gd<Self>, value: Vector3) {
        forward(&this, When::NotInReplay, "set_gravity", vslice![value]);
    }

    /// As `Input.set_accelerometer()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn set_accelerometer(this: Gd<Self>, value: Vector3) {
        forward(
            &this,
            When::NotInReplay,
            "set_accelerometer",
            vslice![value],
        );
    }

    /// As `Input.set_magnetometer()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn set_magnetometer(this: Gd<Self>, value: Vector3) {
        forward(&this, When::NotInReplay, "set_magnetometer", vslice![value]);
    }

    /// As `Input.set_gyroscope()`.
    /// It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn set_gyroscope(this: Gd<Self>, value: Vector3) {
        forward(&this, When::NotInReplay, "set_gyroscope", vslice![value]);
    }

    /// As `Input.start_joy_vibration()`. It does nothing during a seek.
    #[func(gd_self)]
    fn start_joy_vibration(
        this: Gd<Self>,
        device: i32,
        weak_magnitude: f64,
        strong_magnitude: f64,
        #[opt(default = 0.0)] duration: f64,
    ) {
        forward(
            &this,
            When::NotInSeek,
            "start_joy_vibration",
            vslice![device, weak_magnitude, strong_magnitude, duration],
        );
    }

    /// As `Input.stop_joy_vibration()`.
    #[func(gd_self)]
    fn stop_joy_vibration(this: Gd<Self>, device: i32) {
        forward(&this, When::Always, "stop_joy_vibration", vslice![device]);
    }

    /// As `Input.vibrate_handheld()`. It does nothing during a seek.
    #[func(gd_self)]
    fn vibrate_handheld(
        this: Gd<Self>,
        #[opt(default = 500)] duration_ms: i32,
        #[opt(default = -1.0)] amplitude: f64,
    ) {
        forward(
            &this,
            When::NotInSeek,
            "vibrate_handheld",
            vslice![duration_ms, amplitude],
        );
    }

    /// As `Input.set_joy_light()`.
    #[func(gd_self)]
    fn set_joy_light(this: Gd<Self>, device: i32, color: Color) {
        forward(&this, When::Always, "set_joy_light", vslice![device, color]);
    }

    /// As `Input.set_joy_motion_sensors_enabled()` of Godot 4.7.
    #[func(gd_self)]
    fn set_joy_motion_sensors_enabled(this: Gd<Self>, device: i32, enable: bool) {
        forward(
            &this,
            When::Always,
            "set_joy_motion_sensors_enabled",
            vslice![device, enable],
        );
    }

    /// As `Input.start_joy_motion_sensors_calibration()` of Godot 4.7. It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn start_joy_motion_sensors_calibration(this: Gd<Self>, device: i32) {
        forward(
            &this,
            When::NotInReplay,
            "start_joy_motion_sensors_calibration",
            vslice![device],
        );
    }

    /// As `Input.stop_joy_motion_sensors_calibration()` of Godot 4.7. It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn stop_joy_motion_sensors_calibration(this: Gd<Self>, device: i32) {
        forward(
            &this,
            When::NotInReplay,
            "stop_joy_motion_sensors_calibration",
            vslice![device],
        );
    }

    /// As `Input.clear_joy_motion_sensors_calibration()` of Godot 4.7. It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn clear_joy_motion_sensors_calibration(this: Gd<Self>, device: i32) {
        forward(
            &this,
            When::NotInReplay,
            "clear_joy_motion_sensors_calibration",
            vslice![device],
        );
    }

    /// As `Input.set_joy_motion_sensors_calibration()` of Godot 4.7. It does nothing in the replay of a game that uses `SReplay`.
    #[func(gd_self)]
    fn set_joy_motion_sensors_calibration(
        this: Gd<Self>,
        device: i32,
        calibration_info: AnyDictionary,
    ) {
        forward(
            &this,
            When::NotInReplay,
            "set_joy_motion_sensors_calibration",
            vslice![device, calibration_info],
        );
    }

    /// As `Input.add_joy_mapping()`.
    #[func(gd_self)]
    fn add_joy_mapping(
        this: Gd<Self>,
        mapping: GString,
        #[opt(default = false)] update_existing: bool,
    ) {
        forward(
            &this,
            When::Always,
            "add_joy_mapping",
            vslice![mapping, update_existing],
        );
    }

    /// As `Input.remove_joy_mapping()`.
    #[func(gd_self)]
    fn remove_joy_mapping(this: Gd<Self>, guid: GString) {
        forward(&this, When::Always, "remove_joy_mapping", vslice![guid]);
    }

    /// As `Input.set_default_cursor_shape()`.
    #[func(gd_self)]
    fn set_default_cursor_shape(this: Gd<Self>, #[opt(default = 0)] shape: i32) {
        forward(
            &this,
            When::Always,
            "set_default_cursor_shape",
            vslice![shape],
        );
    }

    /// As `Input.set_custom_mouse_cursor()`.
    #[func(gd_self)]
    fn set_custom_mouse_cursor(
        this: Gd<Self>,
        image: Option<Gd<Resource>>,
        #[opt(default = 0)] shape: i32,
        #[opt(default = Vector2::ZERO)] hotspot: Vector2,
    ) {
        forward(
            &this,
            When::Always,
            "set_custom_mouse_cursor",
            vslice![image, shape, hotspot],
        );
    }
}
