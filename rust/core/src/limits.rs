//! How much a file may ask of its reader.

use crate::{Error, Result};

const MIB: usize = 1 << 20;

/// Bounds on a file. The default is the format's own; a game can lower them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// Size on disk.
    pub file_bytes: usize,
    /// The memory that a file takes at once, here and in the engine. It also bounds the sum of all
    /// that is decoded from it here, and so the length of a replay.
    pub decoded_bytes: usize,
    /// Length of a ghost or a replay.
    pub seconds: f64,
    /// Channels in a ghost.
    pub channels: usize,
    /// Arrays and dictionaries inside each other.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self::FORMAT
    }
}

impl Limits {
    /// The most that the format allows.
    pub const FORMAT: Self = Self {
        file_bytes: 64 * MIB,
        decoded_bytes: 512 * MIB,
        seconds: 24.0 * 3600.0,
        channels: 32768,
        depth: 32,
    };

    /// The highest tick rate. It keeps 24 hours of ticks within 31 bits.
    pub const TICK_RATE: u32 = 20_000;

    /// The most work without a break: for loading a file, or between two ticks of playback. Work is
    /// estimated from what is decoded, so that all machines agree. Its unit is about a nanosecond
    /// of a 2 GHz core.
    pub const WORK: u64 = 900_000_000;

    /// The work that a second of playback makes up for.
    pub const WORK_EACH_SECOND: u32 = 1_000_000_000;

    /// The length of a name, such as a level's, a channel's or an action's.
    pub const NAME_BYTES: usize = MIB;

    /// The events of a ghost. A recorder reaches the file size limit before this one.
    pub const EVENTS: usize = 400_000;

    /// The wasted steps in the engine's hash tables: about half a second. A quarter of a million
    /// keys such as "12,345" come near it by themselves.
    pub(crate) const PROBES: u64 = 1 << 27;

    /// Fails if this is too much memory for a file.
    #[inline]
    pub fn check_decoded_bytes(&self, bytes: usize) -> Result<()> {
        check(bytes <= self.decoded_bytes, "decoded size", || {
            size_text(self.decoded_bytes)
        })
    }

    /// Fails if this much [work](Self::WORK) would stall the game.
    #[inline]
    pub fn check_work(&self, work: u64) -> Result<()> {
        check(work <= Self::WORK, "work", || {
            "about a second at once, or of keeping up with playback".into()
        })
    }

    /// Fails if a captured value or a snapshot has too many bytes before it is range coded.
    pub fn check_packed_value_bytes(&self, bytes: usize) -> Result<()> {
        let most = Self::FORMAT.file_bytes;
        check(bytes <= most, "value size", || size_text(most))
    }

    /// Fails if the engine would search its hash tables for too long.
    pub fn check_probes(&self, probes: u64) -> Result<()> {
        check(probes <= Self::PROBES, "key collision", || {
            format!("{} steps in the engine's hash tables", Self::PROBES)
        })
    }

    /// Fails if a ghost has too many events.
    pub fn check_events(&self, count: usize) -> Result<()> {
        check(count <= Self::EVENTS, "event", || {
            format!("{} events", Self::EVENTS)
        })
    }

    /// Fails if a file of this size is too large.
    pub fn check_file_bytes(&self, bytes: u64) -> Result<()> {
        check(bytes <= self.file_bytes as u64, "file size", || {
            size_text(self.file_bytes)
        })
    }

    /// Fails if a run of this length is too long.
    pub fn check_seconds(&self, seconds: f64) -> Result<()> {
        check(seconds <= self.seconds, "duration", || {
            if self.seconds >= 7200.0 {
                format!("{} hours", self.seconds / 3600.0)
            } else {
                format!("{} seconds", self.seconds)
            }
        })
    }

    /// Fails if there are too many channels.
    pub fn check_channels(&self, count: u64) -> Result<()> {
        check(count <= self.channels as u64, "channel", || {
            format!("{} channels", self.channels)
        })
    }

    /// Fails if a value is inside too many arrays and dictionaries.
    pub fn check_depth(&self, depth: usize) -> Result<()> {
        check(depth <= self.depth, "nesting", || {
            format!("{} levels deep", self.depth)
        })
    }
}

#[inline]
pub(crate) fn check(ok: bool, name: &'static str, allowed: impl FnOnce() -> String) -> Result<()> {
    if ok {
        return Ok(());
    }
    let allowed = allowed();
    Err(Error::Limit { name, allowed })
}

pub(crate) fn size_text(bytes: usize) -> String {
    if bytes.is_multiple_of(MIB) {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{bytes} bytes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The editor takes these for the defaults, so with a lower one it refuses what the game opens.
    #[test]
    fn the_limits_in_the_project_settings_are_the_formats() {
        let script = include_str!("../../../addons/ghost_replay/settings.gd");
        let most = Limits::FORMAT;
        for (name, value) in [
            ("max_file_size_mib", most.file_bytes >> 20),
            ("max_decoded_size_mib", most.decoded_bytes >> 20),
            ("max_duration_seconds", most.seconds as usize),
            ("max_channels", most.channels),
            ("max_value_depth", most.depth),
        ] {
            assert!(
                script.contains(&format!("\"limits/{name}\": {value},")),
                "{name}"
            );
        }
    }
}
