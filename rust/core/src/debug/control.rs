//! The keys, buttons and axes that can be held down, and their names.

use std::fmt;

use crate::replay::{Event, EventField, EventKind};

/// Godot's `KEY_SPECIAL`: the codes below it are characters.
const SPECIAL: i32 = 1 << 22;
/// The names of the special keys, in runs: the first code of a run, less [`SPECIAL`], and its names.
const SPECIAL_KEYS: [(i32, &str); 2] = [
    (
        0x01,
        "Escape Tab Backtab Backspace Enter KpEnter Insert Delete Pause Print SysReq Clear Home End \
         Left Up Right Down PageUp PageDown Shift Ctrl Meta Alt CapsLock NumLock ScrollLock \
         F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12",
    ),
    (
        0x81,
        "KpMultiply KpDivide KpSubtract KpPeriod KpAdd Kp0 Kp1 Kp2 Kp3 Kp4 Kp5 Kp6 Kp7 Kp8 Kp9",
    ),
];
/// From Godot's button 1 on.
const MOUSE_BUTTONS: [&str; 7] = [
    "MouseLeft",
    "MouseRight",
    "MouseMiddle",
    "WheelUp",
    "WheelDown",
    "WheelLeft",
    "WheelRight",
];

/// Something that a player can hold down.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Control {
    /// A key, by its physical code if the event has one.
    Key(i32),
    /// A mouse button.
    Mouse(i32),
    /// A gamepad's button.
    Pad(i32),
    /// A gamepad's axis, which is down while it is not at rest.
    Axis(i32),
    /// A finger.
    Touch(i32),
    /// An action that is pressed with no device.
    Action(String),
}

impl Control {
    /// What an event presses or releases, and whether that is then down.
    pub fn of(event: &Event) -> Option<(Self, bool)> {
        let control = match event.kind {
            EventKind::Key => Self::Key(match event.int(EventField::PhysicalKeycode) {
                0 => event.int(EventField::Keycode),
                physical => physical,
            }),
            EventKind::MouseButton => Self::Mouse(event.int(EventField::ButtonIndex)),
            EventKind::JoypadButton => Self::Pad(event.int(EventField::ButtonIndex)),
            EventKind::ScreenTouch => Self::Touch(event.int(EventField::Index)),
            EventKind::Action => Self::Action(event.action.clone()),
            EventKind::JoypadMotion => {
                let value = f32::from_bits(event.int(EventField::AxisValue) as u32);
                return Some((Self::Axis(event.int(EventField::Axis)), value != 0.0));
            }
            _ => return None,
        };
        Some((control, event.flag(EventField::Pressed)))
    }

    /// The event of a plain press.
    pub fn press(&self) -> Event {
        let event = match self {
            &Self::Key(code) => {
                let typed = char::from_u32(code as u32).filter(|it| !it.is_control());
                let typed = typed.map_or(0, |it| it.to_ascii_lowercase() as i32);
                Event::new(EventKind::Key)
                    .with_int(EventField::PhysicalKeycode, code)
                    .with_int(EventField::Keycode, code)
                    .with_int(EventField::KeyLabel, code)
                    .with_int(EventField::Unicode, typed)
            }
            &Self::Mouse(button) => Event::new(EventKind::MouseButton)
                .with_int(EventField::ButtonIndex, button)
                .with_floats(EventField::Factor, &[1.0]),
            &Self::Pad(button) => {
                Event::new(EventKind::JoypadButton).with_int(EventField::ButtonIndex, button)
            }
            &Self::Axis(axis) => Event::new(EventKind::JoypadMotion)
                .with_int(EventField::Axis, axis)
                .with_floats(EventField::AxisValue, &[1.0]),
            &Self::Touch(finger) => {
                Event::new(EventKind::ScreenTouch).with_int(EventField::Index, finger)
            }
            Self::Action(name) => Event {
                action: name.clone(),
                ..Event::new(EventKind::Action)
                    .with_int(EventField::EventIndex, -1)
                    .with_floats(EventField::Strength, &[1.0])
            },
        };
        event.with_int(EventField::Pressed, true)
    }

    /// The control of that name, in any case. The names are those that `Display` gives.
    pub fn named(name: &str) -> Option<Self> {
        if let Some(action) = name.strip_prefix("action:") {
            return Some(Self::Action(super::text::unescape(action)?));
        }
        let is_named = |it: &&str| it.eq_ignore_ascii_case(name);
        if let Some(index) = MOUSE_BUTTONS.iter().position(is_named) {
            return Some(Self::Mouse(index as i32 + 1));
        }
        if let Some((code, _)) = named_keys().find(|it| is_named(&it.1)) {
            return Some(Self::Key(code));
        }
        if let &[letter] = name.as_bytes() {
            return Some(Self::Key(letter.to_ascii_uppercase().into()));
        }
        // What is left is a kind and a number, such as `Pad3`.
        let digits = name.find(|it: char| !it.is_ascii_alphabetic())?;
        let number = name[digits..].parse().ok()?;
        match name[..digits].to_ascii_lowercase().as_str() {
            "key" => Some(Self::Key(number)),
            "mouse" => Some(Self::Mouse(number)),
            "pad" => Some(Self::Pad(number)),
            "axis" => Some(Self::Axis(number)),
            "touch" => Some(Self::Touch(number)),
            _ => None,
        }
    }
}

/// The event that lets go of what `press` holds down.
pub(super) fn release_of(press: &Event) -> Event {
    (press.clone())
        .with_int(EventField::Pressed, false)
        .with_int(EventField::Echo, false)
        .with_floats(EventField::AxisValue, &[0.0])
}

/// Each key that is written as a word, with its code.
fn named_keys() -> impl Iterator<Item = (i32, &'static str)> {
    let special = SPECIAL_KEYS.into_iter();
    let special = special.flat_map(|(first, names)| (SPECIAL + first..).zip(names.split(' ')));
    special.chain([(b' '.into(), "Space")])
}

impl fmt::Display for Control {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Key(code) => {
                let letter = u8::try_from(code).map(char::from).ok();
                // These two mean something else in a line of text.
                let letter = letter.filter(|it| it.is_ascii_graphic() && !"#=".contains(*it));
                match (named_keys().find(|it| it.0 == code), letter) {
                    (Some((_, name)), _) => out.write_str(name),
                    (_, Some(letter)) if !letter.is_ascii_lowercase() => write!(out, "{letter}"),
                    _ => write!(out, "Key{code}"),
                }
            }
            Self::Mouse(button @ 1..=7) => out.write_str(MOUSE_BUTTONS[button as usize - 1]),
            Self::Mouse(button) => write!(out, "Mouse{button}"),
            Self::Pad(button) => write!(out, "Pad{button}"),
            Self::Axis(axis) => write!(out, "Axis{axis}"),
            Self::Touch(finger) => write!(out, "Touch{finger}"),
            Self::Action(ref name) => write!(out, "action:{}", super::text::escape(name)),
        }
    }
}
