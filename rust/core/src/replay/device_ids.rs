//! The `device` of keyboards and mice, which depends on Godot's version.

use super::event::Event;
use super::event_kind::{EventField, EventKind};

/// How an engine numbers the keyboard and the mouse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceIds {
    /// Up to Godot 4.6 both are 0, as the first gamepad is.
    AllZero,
    /// Since Godot 4.7 they are 16 and 32.
    Separate,
}

impl DeviceIds {
    /// The `device` to give a recorded event, whichever version recorded it. With the other
    /// version's, the event would not match the actions that it is bound to.
    pub fn device_of(self, event: &Event) -> i32 {
        let recorded = event.int(EventField::Device);
        let separate = match event.kind {
            EventKind::Key => 16,
            EventKind::MouseButton | EventKind::MouseMotion => 32,
            _ => return recorded,
        };
        match self {
            Self::AllZero if recorded == separate => 0,
            Self::Separate if recorded == 0 => separate,
            _ => recorded,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keyboards_and_mice_get_the_running_engines_ids_and_others_keep_theirs() {
        for (kind, recorded, expected) in [
            (EventKind::Key, 0, [0, 16]),
            (EventKind::Key, 16, [0, 16]),
            (EventKind::MouseButton, 0, [0, 32]),
            (EventKind::MouseMotion, 32, [0, 32]),
            (EventKind::MouseButton, -1, [-1, -1]),
            (EventKind::Key, 3, [3, 3]),
            (EventKind::JoypadButton, 0, [0, 0]),
        ] {
            let event = Event::new(kind).with_int(EventField::Device, recorded);
            let engines = [DeviceIds::AllZero, DeviceIds::Separate];
            assert_eq!(engines.map(|ids| ids.device_of(&event)), expected);
        }
    }
}
