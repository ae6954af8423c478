//! `SReplay`: input recorded and replayed.

mod recording;
mod settings;

pub(crate) use recording::SReplayRecording;
