//! A map whose keys are `StringName`s.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use godot::prelude::*;

/// A map from names that finds one without asking the engine for its hash.
#[derive(Debug)]
pub(crate) struct NameMap<T> {
    /// By the address of the name's interned text. Each name is kept alive, so that its address
    /// stays its own.
    entries: HashMap<usize, (StringName, T), BuildHasherDefault<AddressHasher>>,
}

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self {
            entries: HashMap::default(),
        }
    }
}

impl<T: Copy> NameMap<T> {
    /// The map is emptied when it has this many entries, so that a game which makes names up cannot
    /// grow it for ever. It is therefore a cache, and any entry may have to be made again.
    const MOST: usize = 1 << 14;

    /// The entry for `name`, made by `make` if there is none and that gives one.
    #[inline]
    pub fn get_or(&mut self, name: &StringName, make: impl FnOnce() -> Option<T>) -> Option<T> {
        // SAFETY: a StringName is one pointer to its interned text, which equal names share.
        let address = unsafe { name.string_sys().cast::<usize>().read_unaligned() };
        if let Some(entry) = self.entries.get(&address) {
            return Some(entry.1);
        }
        let value = make()?;
        if self.entries.len() == Self::MOST {
            self.entries.clear();
        }
        self.entries.insert(address, (name.clone(), value));
        Some(value)
    }
}

/// Spreads an address over all bits with one multiplication. Nobody can choose addresses that collide.
#[derive(Debug, Default)]
pub(crate) struct AddressHasher(u64);

impl Hasher for AddressHasher {
    /// The table takes its bucket from the low bits, which in an aligned address are all 0.
    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = (bytes.iter()).fold(self.0, |hash, &byte| hash << 8 | u64::from(byte));
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = address as u64;
    }
}
