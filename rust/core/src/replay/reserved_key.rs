//! The captures that the addon makes for itself.

/// The key of such a capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReservedKey {
    /// With an event: the input map, which has changed since the start.
    Bindings,
    /// With an event: its button or action was already down when the recording's scene was loaded.
    Held,
    /// With a tick: the value behind each of its state fingerprints, as text.
    Details,
    /// With a tick: the states of the game's own generators that were made or seeded since the last.
    Generators,
    /// With an event: the text that it pasted into a field, by default as stars.
    Pasted,
    /// With a tick: what a scene that arrived since the last one captured and polled.
    Arrival,
    /// With a tick: the nodes that its automatic checks begin to follow.
    Nodes,
    /// With a tick: the checked values whose texts are left out from then on.
    Hidden,
    /// With a tick: the global generator before its nodes, while the game's own seed is in force.
    Random,
    /// With a tick: it is the first since a key was kept out of the recording as typed text.
    Typed,
    /// With a tick: a frame since the last one gave a tween a wrong `delta`.
    Spoiled,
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
            Self::Nodes => "SReplay.nodes",
            Self::Hidden => "SReplay.hidden",
            Self::Random => "SReplay.random",
            Self::Typed => "SReplay.typed",
            Self::Spoiled => "SReplay.spoiled",
        }
    }
}
