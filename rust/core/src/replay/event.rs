//! Input events as plain numbers. One table names the fields for the codec, the engine and
//! importers alike.

use super::InputReading;

/// The type of an event's field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    /// One word: 0 or 1.
    Bool,
    /// One word: a signed 32-bit number.
    Int,
    /// One word: the bits of a 32-bit float.
    Float,
    /// Two words: x and y.
    Vector2,
}

impl FieldType {
    /// How many words it takes.
    pub fn words(self) -> usize {
        1 + usize::from(self == Self::Vector2)
    }
}

/// A property of a Godot event: its name and type.
pub type Field = (&'static str, FieldType);

macro_rules! event_kinds {
    ($($kind:ident $class:literal { $($type:ident: $($field:ident)*;)* })*) => {
        /// A class of input event. Its position here is its tag in a file.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each is the Godot class of that name")]
        pub enum EventKind { #[default] $($kind,)* }

        impl EventKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// The Godot class. `JoyConnection` stands for a signal and has none.
            pub fn class(self) -> &'static str {
                match self { $(Self::$kind => $class,)* }
            }

            /// Its fields in the order of their words: whole numbers first, then floats.
            pub fn fields(self) -> &'static [Field] {
                match self {
                    $(Self::$kind => &[$($((stringify!($field), FieldType::$type),)*)*],)*
                }
            }
        }
    };
}

event_kinds! {
    Key "InputEventKey" {
        Int: physical_keycode keycode key_label;
        Bool: pressed echo alt_pressed shift_pressed ctrl_pressed meta_pressed;
        Int: unicode location device window_id;
    }
    MouseMotion "InputEventMouseMotion" {
        Bool: pen_inverted alt_pressed shift_pressed ctrl_pressed meta_pressed;
        Int: button_mask device window_id;
        Float: pressure;
        Vector2: tilt screen_relative relative position global_position screen_velocity velocity;
    }
    MouseButton "InputEventMouseButton" {
        Int: button_index;
        Bool: pressed canceled double_click alt_pressed shift_pressed ctrl_pressed meta_pressed;
        Int: button_mask device window_id;
        Float: factor;
        Vector2: position global_position;
    }
    JoypadButton "InputEventJoypadButton" {
        Int: button_index device;
        Bool: pressed;
        Float: pressure;
    }
    JoypadMotion "InputEventJoypadMotion" {
        Int: axis device;
        Float: axis_value;
    }
    ScreenTouch "InputEventScreenTouch" {
        Int: index;
        Bool: pressed canceled double_tap;
        Int: device window_id;
        Vector2: position;
    }
    ScreenDrag "InputEventScreenDrag" {
        Int: index device window_id;
        Bool: pen_inverted;
        Float: pressure;
        Vector2: tilt screen_relative relative position screen_velocity velocity;
    }
    Action "InputEventAction" {
        Bool: pressed;
        Int: event_index device;
        Float: strength;
    }
    MagnifyGesture "InputEventMagnifyGesture" {
        Bool: alt_pressed shift_pressed ctrl_pressed meta_pressed;
        Int: device window_id;
        Float: factor;
        Vector2: position;
    }
    PanGesture "InputEventPanGesture" {
        Bool: alt_pressed shift_pressed ctrl_pressed meta_pressed;
        Int: device window_id;
        Vector2: delta position;
    }
    Midi "InputEventMIDI" {
        Int: message channel pitch velocity instrument pressure;
        Int: controller_number controller_value device;
    }
    Shortcut "InputEventShortcut" {
        Int: device;
    }
    JoyConnection "" {
        Int: device;
        Bool: connected;
    }
}

/// An input event, bit for bit.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Event {
    /// Its class.
    pub kind: EventKind,
    /// Whether its positions are in window pixels, before the [`Stretch`], where they pack better.
    pub in_window: bool,
    /// For an event during a tick: whether it came before the game's own `_physics_process`.
    pub early: bool,
    /// The values of [`EventKind::fields`], one after another.
    pub words: [u32; Self::WORDS],
    /// The action of an `InputEventAction`.
    pub action: String,
}

impl Event {
    /// The most words that an event has.
    pub const WORDS: usize = 23;

    /// An event whose fields are all zero.
    pub fn new(kind: EventKind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    /// Each field with its words.
    pub fn fields(&self) -> impl Iterator<Item = (Field, &[u32])> {
        let mut at = 0;
        self.kind.fields().iter().map(move |&field| {
            at += field.1.words();
            (field, &self.words[at - field.1.words()..at])
        })
    }

    /// A field's words, or none if this kind lacks it.
    pub fn get(&self, name: &str) -> &[u32] {
        &self.words[self.range(name)]
    }

    /// A field's words, or none if this kind lacks it.
    pub fn get_mut(&mut self, name: &str) -> &mut [u32] {
        let range = self.range(name);
        &mut self.words[range]
    }

    /// An int or bool field; 0 if this kind lacks it.
    pub fn int(&self, name: &str) -> i32 {
        self.get(name).first().map_or(0, |&word| word as i32)
    }

    /// The event with an int or bool field set.
    pub fn with_int(mut self, name: &str, value: impl Into<i32>) -> Self {
        self.get_mut(name).fill(value.into() as u32);
        self
    }

    /// The event with a float or vector field set.
    pub fn with_floats(mut self, name: &str, floats: &[f32]) -> Self {
        for (word, float) in self.get_mut(name).iter_mut().zip(floats) {
            *word = float.to_bits();
        }
        self
    }

    /// Whether it is a pointer moving, which no action can be bound to.
    pub fn is_motion(&self) -> bool {
        matches!(self.kind, EventKind::MouseMotion | EventKind::ScreenDrag)
    }

    /// The event as nodes get it: in the root viewport's coordinates.
    pub fn stretched(mut self, stretch: Stretch) -> Self {
        if !std::mem::take(&mut self.in_window) || self.kind == EventKind::Midi {
            return self;
        }
        for name in ["position", "relative", "velocity"] {
            if let [x, y] = self.get_mut(name) {
                let moved = stretch.apply([*x, *y].map(f32::from_bits), name == "position");
                [*x, *y] = moved.map(f32::to_bits);
            }
        }
        if let [x, y] = *self.get("position")
            && let [global_x, global_y] = self.get_mut("global_position")
        {
            (*global_x, *global_y) = (x, y);
        }
        self
    }

    fn range(&self, name: &str) -> std::ops::Range<usize> {
        let mut at = 0;
        for &(field, field_type) in self.kind.fields() {
            if field == name {
                return at..at + field_type.words();
            }
            at += field_type.words();
        }
        0..0
    }
}

/// The way from window pixels to the root viewport's coordinates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stretch {
    /// The factor for x and y.
    pub scale: [f32; 2],
    /// What is then added.
    pub offset: [f32; 2],
}

impl Stretch {
    /// No stretch.
    pub const NONE: Self = Self {
        scale: [1.0; 2],
        offset: [0.0; 2],
    };

    /// From the readings of `StretchScale` and `StretchOffset`.
    pub fn from_readings(scale: InputReading, offset: InputReading) -> Self {
        let pair = |reading: InputReading| [reading.floats()[0], reading.floats()[1]];
        match scale.bits {
            0 => Self::NONE,
            _ => Self {
                scale: pair(scale),
                offset: pair(offset),
            },
        }
    }

    /// The readings of `StretchScale` and `StretchOffset`.
    pub fn readings(self) -> [InputReading; 2] {
        if self == Self::NONE {
            return Default::default();
        }
        let scale = InputReading {
            bits: 1,
            ..InputReading::from_floats(&self.scale)
        };
        [scale, InputReading::from_floats(&self.offset)]
    }

    /// The products with zero are the engine's: they decide the sign of a zero result.
    fn apply(self, [x, y]: [f32; 2], is_point: bool) -> [f32; 2] {
        let [x, y] = [self.scale[0] * x + -0.0 * y, -0.0 * x + self.scale[1] * y];
        match is_point {
            true => [x + self.offset[0], y + self.offset[1]],
            false => [x, y],
        }
    }
}
