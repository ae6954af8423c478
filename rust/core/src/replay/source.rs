//! The things that a game can poll, and their values.

use crate::bytes::{Reader, put};
use crate::{Budget, Error, Result};

/// Something whose [`InputReading`] a replay follows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum InputSource {
    /// An input action: the flags of [`InputReading`], then strength and raw strength.
    Action(String),
    /// An action's deadzone, in the first float. The bits are 1 once it is known.
    Deadzone(String),
    /// Whether an action was just pressed by a given event, in the bits.
    PressedByEvent(String),
    /// Whether an action was just released by a given event, in the bits.
    ReleasedByEvent(String),
    /// Whether the key with this keycode is down.
    Key(i32),
    /// Whether the key with this physical keycode is down.
    PhysicalKey(i32),
    /// Whether the key with this label is down.
    KeyLabel(i32),
    /// Whether a device's button is down.
    JoyButton(i32, i32),
    /// A device's axis, in the first float.
    JoyAxis(i32, i32),
    /// Whether anything is down.
    Anything,
    /// The mask of mouse buttons, in the bits.
    MouseButtons,
    /// The mouse mode, in the bits.
    MouseMode,
    /// The mouse's velocity.
    MouseVelocity,
    /// The mouse's velocity in screen pixels.
    MouseScreenVelocity,
    /// The pointer in the root viewport.
    MousePosition,
    /// The pointer on the root viewport's canvas.
    GlobalMousePosition,
    /// The gravity sensor.
    Gravity,
    /// The accelerometer.
    Accelerometer,
    /// The magnetometer.
    Magnetometer,
    /// The gyroscope.
    Gyroscope,
    /// The tick's `delta` as an [`f64`](InputReading::as_f64), once it has been other than one over the
    /// tick rate.
    Delta,
    /// Whether the tree was paused, as [`InputReading::PAUSED_AT_START`] and its two companions.
    Paused,
    /// The window's size in pixels.
    WindowSize,
    /// The scale of the [`Stretch`](super::Stretch). The bits are 0 while there is none.
    StretchScale,
    /// The offset of the [`Stretch`](super::Stretch).
    StretchOffset,
    /// The system's pointer in window pixels. The bits are 0 while it is where the last event put it.
    SystemPointer,
}

impl InputSource {
    /// The sources without a parameter. Their tags count up from [`Self::FIRST_PLAIN_TAG`].
    const PLAIN: [Self; 17] = [
        Self::Anything,
        Self::MouseButtons,
        Self::MouseMode,
        Self::MouseVelocity,
        Self::MouseScreenVelocity,
        Self::MousePosition,
        Self::GlobalMousePosition,
        Self::Gravity,
        Self::Accelerometer,
        Self::Magnetometer,
        Self::Gyroscope,
        Self::Delta,
        Self::Paused,
        Self::WindowSize,
        Self::StretchScale,
        Self::StretchOffset,
        Self::SystemPointer,
    ];
    const FIRST_PLAIN_TAG: usize = 16;

    /// Whether it is the state of a key that types a character.
    pub fn is_character_key(&self) -> bool {
        matches!(self, Self::Key(code) | Self::PhysicalKey(code) | Self::KeyLabel(code) if is_character_code(*code))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Action(name) => put(out, &(0u8, name.as_str())),
            Self::Deadzone(name) => put(out, &(1u8, name.as_str())),
            Self::PressedByEvent(name) => put(out, &(2u8, name.as_str())),
            Self::ReleasedByEvent(name) => put(out, &(3u8, name.as_str())),
            Self::Key(code) => put(out, &(4u8, code)),
            Self::PhysicalKey(code) => put(out, &(5u8, code)),
            Self::KeyLabel(code) => put(out, &(6u8, code)),
            Self::JoyButton(device, button) => put(out, &(7u8, device, button)),
            Self::JoyAxis(device, axis) => put(out, &(8u8, device, axis)),
            plain => {
                let index = Self::PLAIN.iter().take_while(|each| *each != plain).count();
                out.push((Self::FIRST_PLAIN_TAG + index) as u8);
            }
        }
    }

    pub(super) fn read(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Self> {
        Ok(match reader.get::<u8>()? {
            0 => Self::Action(reader.string(budget)?),
            1 => Self::Deadzone(reader.string(budget)?),
            2 => Self::PressedByEvent(reader.string(budget)?),
            3 => Self::ReleasedByEvent(reader.string(budget)?),
            4 => Self::Key(reader.get()?),
            5 => Self::PhysicalKey(reader.get()?),
            6 => Self::KeyLabel(reader.get()?),
            7 => Self::JoyButton(reader.get()?, reader.get()?),
            8 => Self::JoyAxis(reader.get()?, reader.get()?),
            tag => usize::from(tag)
                .checked_sub(Self::FIRST_PLAIN_TAG)
                .and_then(|index| Self::PLAIN.get(index).cloned())
                .ok_or_else(|| Error::malformed(format!("it has an input of kind {tag}")))?,
        })
    }
}

/// Whether one of Godot's key codes is that of a letter, a digit or a sign.
pub(super) fn is_character_code(code: i32) -> bool {
    /// Godot's `KEY_SPECIAL`: the codes below it are characters.
    const FIRST_SPECIAL: i32 = 1 << 22;
    /// Godot's `KEY_KP_MULTIPLY` to `KEY_KP_9`.
    const KEYPAD: std::ops::RangeInclusive<i32> = FIRST_SPECIAL + 0x81..=FIRST_SPECIAL + 0x8f;
    (1..FIRST_SPECIAL).contains(&code) || KEYPAD.contains(&code)
}

/// The value of an [`InputSource`], bit for bit. All zero means at rest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct InputReading {
    /// Flags or a small number.
    pub bits: u16,
    /// [`Self::JUST_PRESSED`] and [`Self::JUST_RELEASED`], which last for one tick and one frame.
    pub edges: u8,
    /// Up to three 32-bit floats, as bits.
    pub words: [u32; 3],
}

impl InputReading {
    /// In `bits`: the action, key or button is down.
    pub const PRESSED: u16 = 1;
    /// In `bits`: the action's last event had other modifiers than its binding.
    pub const INEXACT: u16 = 2;
    /// In `edges`.
    pub const JUST_PRESSED: u8 = 1;
    /// In `edges`.
    pub const JUST_RELEASED: u8 = 2;

    /// In the `bits` of [`InputSource::Paused`]: when the tick's nodes began, or the event came.
    pub const PAUSED_AT_START: u16 = 1;
    /// In the `bits` of [`InputSource::Paused`]: for the tick's physics step.
    pub const PAUSED_AT_END: u16 = 2;
    /// In the `bits` of [`InputSource::Paused`]: for the tick's area and contact handlers.
    pub const PAUSED_IN_CONTACTS: u16 = 4;
    /// All three of those.
    pub const PAUSED_THROUGHOUT: u16 = 7;

    /// A reading of flags or a small number.
    pub fn from_bits(bits: impl Into<u16>) -> Self {
        Self {
            bits: bits.into(),
            ..Self::default()
        }
    }

    /// A reading of up to three floats.
    pub fn from_floats(floats: &[f32]) -> Self {
        let mut reading = Self::default();
        for (word, float) in reading.words.iter_mut().zip(floats) {
            *word = float.to_bits();
        }
        reading
    }

    /// A reading of one 64-bit float. Its bits are 1, to tell 0.0 from no reading.
    pub fn from_f64(float: f64) -> Self {
        let bits = float.to_bits();
        Self {
            words: [bits as u32, (bits >> 32) as u32, 0],
            ..Self::from_bits(true)
        }
    }

    /// An action's reading, with an exact match.
    pub fn action(pressed: bool, edges: u8, strength: f32, raw_strength: f32) -> Self {
        Self {
            bits: pressed.into(),
            edges,
            ..Self::from_floats(&[strength, raw_strength])
        }
    }

    /// What [`from_f64`](Self::from_f64) was given.
    pub fn as_f64(self) -> Option<f64> {
        let bits = u64::from(self.words[0]) | u64::from(self.words[1]) << 32;
        (self.bits != 0).then_some(f64::from_bits(bits))
    }

    /// The three floats.
    pub fn floats(self) -> [f32; 3] {
        self.words.map(f32::from_bits)
    }

    /// Whether everything is zero.
    pub fn is_rest(self) -> bool {
        self == Self::default()
    }

    /// Whether the action, key or button is down.
    pub fn pressed(self) -> bool {
        self.bits & Self::PRESSED != 0
    }

    /// Whether the action was just pressed.
    pub fn just_pressed(self) -> bool {
        self.edges & Self::JUST_PRESSED != 0
    }

    /// Whether the action was just released.
    pub fn just_released(self) -> bool {
        self.edges & Self::JUST_RELEASED != 0
    }

    /// The action's strength.
    pub fn strength(self) -> f32 {
        self.floats()[0]
    }

    /// The action's strength before its deadzone.
    pub fn raw_strength(self) -> f32 {
        self.floats()[1]
    }

    /// The action as a query with this `exact_match` sees it.
    pub fn matching(self, exact_match: bool) -> Self {
        match exact_match && self.bits & Self::INEXACT != 0 {
            true => Self::default(),
            false => self,
        }
    }
}

/// What `Input.get_vector` makes of a stick's raw position, in the engine's arithmetic.
pub fn stick_vector([x, y]: [f32; 2], deadzone: f32) -> [f32; 2] {
    let length = (x * x + y * y).sqrt();
    if length <= deadzone {
        [0.0, 0.0]
    } else if length > 1.0 {
        [x / length, y / length]
    } else {
        let factor = (length - deadzone) / (1.0 - deadzone) / length;
        [x * factor, y * factor]
    }
}
