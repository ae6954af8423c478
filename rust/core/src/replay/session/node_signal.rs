//! Signals that follow the sound card or the window, and so are recorded as events.

use crate::replay::{Event, EventField, EventKind};

/// Which signal. The position here is its number in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SignalKind {
    /// `finished` of an audio player.
    SoundFinished,
    /// `screen_entered` of a visibility notifier.
    ScreenEntered,
    /// `screen_exited` of a visibility notifier.
    ScreenExited,
}

/// One such signal of one node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NodeSignal {
    /// Which signal.
    pub kind: SignalKind,
    /// The node's number, which follows from the order in which such nodes entered the tree.
    pub node: i32,
}

impl NodeSignal {
    /// The form in which a file holds it.
    pub(super) fn to_event(self) -> Event {
        let event = Event::new(EventKind::NodeSignal).with_int(EventField::Node, self.node);
        event.with_int(EventField::Signal, self.kind as i32)
    }

    /// `None` for a kind of signal that no release writes.
    pub(super) fn from_event(event: &Event) -> Option<Self> {
        use SignalKind::{ScreenEntered, ScreenExited, SoundFinished};
        let index = usize::try_from(event.int(EventField::Signal)).ok()?;
        Some(Self {
            kind: *[SoundFinished, ScreenEntered, ScreenExited].get(index)?,
            node: event.int(EventField::Node),
        })
    }
}
