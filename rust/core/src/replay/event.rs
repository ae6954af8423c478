//! Input events as plain numbers.

use std::fmt;

use super::event_kind::{EventField, EventKind, FieldType};
use super::source::{InputReading, is_character_code};

/// An input event, bit for bit.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Event {
    /// Its class.
    pub kind: EventKind,
    /// Whether its positions are in window pixels, before the [`Stretch`], where they pack better.
    pub in_window: bool,
    /// For an event during a tick: whether it came before the game's own `_physics_process`. For
    /// any other, in lockstep: whether it came before the first frame of the recording's scene.
    pub early: bool,
    /// The values of [`EventKind::fields`], one after another.
    pub words: [u32; Self::WORDS],
    /// The action of an `InputEventAction`.
    pub action: String,
}

impl Event {
    /// The most words that an event has.
    pub const WORDS: usize = 23;

    /// The device of an event that [is emulated](Self::is_emulated).
    pub const EMULATED_DEVICE: i32 = -1;

    /// An event whose fields are all zero.
    pub fn new(kind: EventKind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    /// Each field with its words.
    pub fn fields(&self) -> impl Iterator<Item = ((EventField, FieldType), &[u32])> {
        let mut at = 0;
        self.kind.fields().iter().map(move |&field| {
            at += field.1.words();
            (field, &self.words[at - field.1.words()..at])
        })
    }

    /// A field's words, or none if this kind lacks it.
    pub fn get(&self, field: EventField) -> &[u32] {
        &self.words[self.range(field)]
    }

    /// A field's words, or none if this kind lacks it.
    pub fn get_mut(&mut self, field: EventField) -> &mut [u32] {
        let range = self.range(field);
        &mut self.words[range]
    }

    /// An int or bool field; 0 if this kind lacks it.
    pub fn int(&self, field: EventField) -> i32 {
        self.get(field).first().map_or(0, |&word| word as i32)
    }

    /// The event with an int or bool field set.
    pub fn with_int(mut self, field: EventField, value: impl Into<i32>) -> Self {
        self.get_mut(field).fill(value.into() as u32);
        self
    }

    /// The event with a float or vector field set.
    pub fn with_floats(mut self, field: EventField, floats: &[f32]) -> Self {
        for (word, float) in self.get_mut(field).iter_mut().zip(floats) {
            *word = float.to_bits();
        }
        self
    }

    /// A bool field; false if this kind lacks it.
    pub fn flag(&self, field: EventField) -> bool {
        self.int(field) != 0
    }

    /// Where a pointer or a finger is, if this kind has that.
    pub fn position(&self) -> Option<[f32; 2]> {
        let words: [u32; 2] = self.get(EventField::Position).try_into().ok()?;
        Some(words.map(f32::from_bits))
    }

    /// Whether it is the star that stands for a typed character.
    pub fn is_masked_key(&self) -> bool {
        let codes = [
            EventField::Keycode,
            EventField::PhysicalKeycode,
            EventField::Unicode,
        ];
        self.kind == EventKind::Key && codes.map(|field| self.int(field)) == [0, 0, b'*'.into()]
    }

    /// Whether it is a key that types a character.
    pub fn is_character_key(&self) -> bool {
        let codes = [EventField::Keycode, EventField::PhysicalKeycode];
        self.kind == EventKind::Key
            && (self.int(EventField::Unicode) >= i32::from(b' ')
                || codes
                    .into_iter()
                    .any(|field| is_character_code(self.int(field))))
    }

    /// Whether the engine makes it from another event, and so will again in a replay: a mouse event
    /// from a touch, or the reverse.
    pub fn is_emulated(&self) -> bool {
        self.int(EventField::Device) == Self::EMULATED_DEVICE && self.position().is_some()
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
        for field in [
            EventField::Position,
            EventField::Relative,
            EventField::Velocity,
        ] {
            if let [x, y] = self.get_mut(field) {
                let value = [*x, *y].map(f32::from_bits);
                let moved = match field {
                    EventField::Position => stretch.of_point(value),
                    _ => stretch.of_vector(value),
                };
                [*x, *y] = moved.map(f32::to_bits);
            }
        }
        if let [x, y] = *self.get(EventField::Position)
            && let [global_x, global_y] = self.get_mut(EventField::GlobalPosition)
        {
            (*global_x, *global_y) = (x, y);
        }
        self
    }

    fn range(&self, field: EventField) -> std::ops::Range<usize> {
        let mut at = 0;
        for &(each, field_type) in self.kind.fields() {
            if each == field {
                return at..at + field_type.words();
            }
            at += field_type.words();
        }
        0..0
    }
}

/// Shows the fields that are not zero, by name.
impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = formatter.debug_struct(&format!("{:?}", self.kind));
        let fields = self.fields();
        for ((field, field_type), words) in fields.filter(|it| it.1.iter().any(|&word| word != 0)) {
            let floats: Vec<_> = words.iter().copied().map(f32::from_bits).collect();
            match field_type {
                FieldType::Bool | FieldType::Int => shown.field(field.name(), &(words[0] as i32)),
                FieldType::Float | FieldType::Vector2 => shown.field(field.name(), &floats),
            };
        }
        if self.kind == EventKind::Action {
            shown.field("action", &self.action);
        }
        shown.finish()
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

    /// Stretches a distance. The products with zero are the engine's: they decide the sign of a zero result.
    fn of_vector(self, [x, y]: [f32; 2]) -> [f32; 2] {
        [self.scale[0] * x + -0.0 * y, -0.0 * x + self.scale[1] * y]
    }

    /// Stretches a position, which the offset moves too.
    fn of_point(self, point: [f32; 2]) -> [f32; 2] {
        let [x, y] = self.of_vector(point);
        [x + self.offset[0], y + self.offset[1]]
    }
}
