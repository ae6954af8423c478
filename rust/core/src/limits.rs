//! How much a file may ask of its reader.

use crate::{Error, Result};

const MIB: usize = 1 << 20;

/// Bounds on a file. The default is the format's own; a game can lower them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// Size on disk.
    pub file_bytes: usize,
    /// Everything decoded from one file, also what is dropped again, so that it bounds time too.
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
        channels: 4096,
        depth: 32,
    };

    /// The highest tick rate. It keeps 24 hours of ticks within 31 bits.
    pub const TICK_RATE: u32 = 20_000;

    /// The memory that a file keeps at once, here and in the engine.
    pub const KEPT_BYTES: usize = 256 * MIB;

    /// The memory that the engine takes for one value.
    pub const VALUE_BYTES: usize = 128 * MIB;

    /// The length of a name, such as a level's, a channel's or an action's.
    pub const NAME_BYTES: usize = MIB;

    /// The events of a ghost. A recorder reaches the file size limit before this one.
    pub const EVENTS: usize = 400_000;

    /// The wasted steps in the engine's hash tables: about half a second. A quarter of a million
    /// keys such as "12,345" come near it by themselves.
    const PROBES: u64 = 1 << 27;

    /// Fails if the engine would take this much for one value.
    pub fn check_value_bytes(&self, bytes: usize) -> Result<()> {
        check(bytes <= Self::VALUE_BYTES, "value size", || {
            size_text(Self::VALUE_BYTES) + " in the engine"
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

/// The memory left for decoding one file. Readers charge it before they allocate.
#[derive(Debug, Clone)]
pub struct Budget {
    limits: Limits,
    left: usize,
    /// The part of what was charged that stays in memory.
    kept: usize,
    /// The engine's wasted steps in hash tables, over all that stays.
    probes: u64,
}

impl Budget {
    /// A full budget.
    pub fn new(limits: &Limits) -> Self {
        Self {
            limits: *limits,
            left: limits.decoded_bytes,
            kept: 0,
            probes: 0,
        }
    }

    /// The limits that it was made from.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The bytes charged so far.
    pub fn used(&self) -> usize {
        self.limits.decoded_bytes - self.left
    }

    /// Takes `bytes` from the budget, for work or for memory that is soon given back.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        check(bytes <= self.left, "decoded size", || {
            size_text(self.limits.decoded_bytes)
        })?;
        self.left -= bytes;
        Ok(())
    }

    /// Charges for `count` items and the allocator's own share, and returns a vector with room.
    pub fn vec<T>(&mut self, count: usize) -> Result<Vec<T>> {
        self.charge_block(count.saturating_mul(size_of::<T>()))?;
        Ok(Vec::with_capacity(count))
    }

    /// Charges for one allocation of `bytes`, with the allocator's own share.
    pub fn charge_block(&mut self, bytes: usize) -> Result<()> {
        const ALLOCATOR_SHARE: usize = 32;
        match bytes {
            0 => Ok(()),
            _ => {
                let bytes = bytes.saturating_add(ALLOCATOR_SHARE);
                self.charge(bytes)?;
                self.keep(bytes)
            }
        }
    }

    /// Charges for a name, and for the engine's copy of it at four bytes a character.
    pub fn charge_name(&mut self, name: &str) -> Result<()> {
        check(name.len() <= Limits::NAME_BYTES, "name length", || {
            size_text(Limits::NAME_BYTES)
        })?;
        self.charge_block(5 * name.len())
    }

    /// Charges for handing the engine a value that takes this much work, in a tick of playback. A
    /// file can repeat a value for nothing, but the engine makes it anew each time.
    pub fn charge_playback(&mut self, work: usize) -> Result<()> {
        /// About as much as leaves the game its frame rate.
        const FREE: usize = 4 * MIB;
        self.charge(work.saturating_sub(FREE))
    }

    /// Charges for the engine's searching in hash tables.
    pub(crate) fn charge_probes(&mut self, probes: u64) -> Result<()> {
        self.probes = self.probes.saturating_add(probes);
        self.limits.check_probes(self.probes)
    }

    /// Counts memory that was charged already as staying.
    pub(crate) fn keep(&mut self, bytes: usize) -> Result<()> {
        self.kept = self.kept.saturating_add(bytes);
        check(self.kept <= Limits::KEPT_BYTES, "memory", || {
            size_text(Limits::KEPT_BYTES)
        })
    }

    /// Runs `read`, whose memory is given back before much more is read.
    pub(crate) fn temporarily<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.kept;
        let result = read(self);
        self.kept = kept;
        result
    }
}

fn check(ok: bool, name: &'static str, allowed: impl FnOnce() -> String) -> Result<()> {
    if ok {
        return Ok(());
    }
    let allowed = allowed();
    Err(Error::Limit { name, allowed })
}

fn size_text(bytes: usize) -> String {
    if bytes.is_multiple_of(MIB) {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{bytes} bytes")
    }
}
