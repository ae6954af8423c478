//! The captures that the addon makes for itself.

/// The key of such a capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReservedKey {
    /// With an event: the input map, which has changed since the start.
    Bindings,
    /// With an event: its button or action was already down when the recording's scene was loaded.
    Held,
    /// With a tick: the value behind each of its state prints, as text.
    Details,
    /// With a tick: the states of the game's own generators that were made or seeded since the last.
    Generators,
    /// With an event: the text that it pasted into a field, by default as stars.
    Pasted,
    /// With a tick: what a scene that arrived since the last one captured and polled.
    Arrival,
}

impl ReservedKey {
    /// Its name in a file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bindings => "SReplay.bindings",
            Self::Held => "SReplay.held",
            Self::Details => "SReplay.details",
            Self::Generators => "SReplay.generators",
            Self::Pasted => "SReplay.pasted",
            Self::Arrival => "SReplay.arrival",
        }
    }
}
