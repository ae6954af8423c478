//! The kinds of input event and their fields. This one table serves the codec, the engine and
//! importers alike.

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

macro_rules! event_fields {
    ($($field:ident $name:literal)*) => {
        /// A property of a Godot input event.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each is the Godot property of that name")]
        pub enum EventField { $($field,)* }

        impl EventField {
            /// The property's name in Godot.
            pub fn name(self) -> &'static str {
                match self { $(Self::$field => $name,)* }
            }
        }
    };
}

event_fields! {
    AltPressed "alt_pressed" Axis "axis" AxisValue "axis_value" ButtonIndex "button_index"
    ButtonMask "button_mask" Canceled "canceled" Channel "channel" Connected "connected"
    ControllerNumber "controller_number" ControllerValue "controller_value"
    CtrlPressed "ctrl_pressed" Delta "delta" Device "device" DoubleClick "double_click"
    DoubleTap "double_tap" Echo "echo" EventIndex "event_index" Factor "factor"
    GlobalPosition "global_position" Index "index" Instrument "instrument" KeyLabel "key_label"
    Keycode "keycode" Location "location" Message "message" MetaPressed "meta_pressed" Node "node" Notification "notification" Signal "signal"
    PenInverted "pen_inverted" PhysicalKeycode "physical_keycode" Pitch "pitch"
    Position "position" Pressed "pressed" Pressure "pressure" Relative "relative"
    ScreenRelative "screen_relative" ScreenVelocity "screen_velocity"
    ShiftPressed "shift_pressed" Strength "strength" Tilt "tilt" Unicode "unicode"
    Velocity "velocity" WindowId "window_id"
}

macro_rules! event_kinds {
    ($($kind:ident $class:literal { $($type:ident: $($field:ident)*;)* })*) => {
        /// A class of input event. Its position here is its tag in a file.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each is the Godot class of that name")]
        pub enum EventKind { #[default] $($kind,)* }

        impl EventKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// The Godot class. The last three kinds stand for signals and have none.
            pub fn class(self) -> &'static str {
                match self { $(Self::$kind => $class,)* }
            }

            /// Its fields in the order of their words: whole numbers first, then floats.
            pub fn fields(self) -> &'static [(EventField, FieldType)] {
                match self {
                    $(Self::$kind => &[$($((EventField::$field, FieldType::$type),)*)*],)*
                }
            }
        }
    };
}

event_kinds! {
    Key "InputEventKey" {
        Int: PhysicalKeycode Keycode KeyLabel;
        Bool: Pressed Echo AltPressed ShiftPressed CtrlPressed MetaPressed;
        Int: Unicode Location Device WindowId;
    }
    MouseMotion "InputEventMouseMotion" {
        Bool: PenInverted AltPressed ShiftPressed CtrlPressed MetaPressed;
        Int: ButtonMask Device WindowId;
        Float: Pressure;
        Vector2: Tilt ScreenRelative Relative Position GlobalPosition ScreenVelocity Velocity;
    }
    MouseButton "InputEventMouseButton" {
        Int: ButtonIndex;
        Bool: Pressed Canceled DoubleClick AltPressed ShiftPressed CtrlPressed MetaPressed;
        Int: ButtonMask Device WindowId;
        Float: Factor;
        Vector2: Position GlobalPosition;
    }
    JoypadButton "InputEventJoypadButton" {
        Int: ButtonIndex Device;
        Bool: Pressed;
        Float: Pressure;
    }
    JoypadMotion "InputEventJoypadMotion" {
        Int: Axis Device;
        Float: AxisValue;
    }
    ScreenTouch "InputEventScreenTouch" {
        Int: Index;
        Bool: Pressed Canceled DoubleTap;
        Int: Device WindowId;
        Vector2: Position;
    }
    ScreenDrag "InputEventScreenDrag" {
        Int: Index Device WindowId;
        Bool: PenInverted;
        Float: Pressure;
        Vector2: Tilt ScreenRelative Relative Position ScreenVelocity Velocity;
    }
    Action "InputEventAction" {
        Bool: Pressed;
        Int: EventIndex Device;
        Float: Strength;
    }
    MagnifyGesture "InputEventMagnifyGesture" {
        Bool: AltPressed ShiftPressed CtrlPressed MetaPressed;
        Int: Device WindowId;
        Float: Factor;
        Vector2: Position;
    }
    PanGesture "InputEventPanGesture" {
        Bool: AltPressed ShiftPressed CtrlPressed MetaPressed;
        Int: Device WindowId;
        Vector2: Delta Position;
    }
    Midi "InputEventMIDI" {
        Int: Message Channel Pitch Velocity Instrument Pressure;
        Int: ControllerNumber ControllerValue Device;
    }
    Shortcut "InputEventShortcut" {
        Int: Device;
    }
    JoyConnection "" {
        Int: Device;
        Bool: Connected;
    }
    NodeSignal "" {
        Int: Signal Node;
    }
    Focus "" {
        Int: Notification;
    }
}
