//! How much a file may ask of its reader.

use crate::{Error, Result};

const MIB: usize = 1 << 20;

/// Bounds on a file. The default is the format's own; a game can lower them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// Size on disk.
    pub file_bytes: usize,
    /// Memory for everything decoded from one file.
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
}

impl Budget {
    /// A full budget.
    pub fn new(limits: &Limits) -> Self {
        Self {
            limits: *limits,
            left: limits.decoded_bytes,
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

    /// Takes `bytes` from the budget.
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
            _ => self.charge(bytes.saturating_add(ALLOCATOR_SHARE)),
        }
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
