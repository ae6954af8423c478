//! What ghosts, races, replays and rewinds share of Godot. Nothing here uses their modules.
//!
//! Four schemes shape every class. [`lifecycle`] gives a node its callbacks whatever script extends
//! it. [`requests`] lets that script call back. [`shared_state`] and [`locked`] let any thread use
//! an object that has slow methods. [`misuse`] is how a developer is told of a mistake.
//!
//! [`variant`] and [`spatial`] convert between Godot's values and the core's. [`files`],
//! [`file_content`] and [`background`] read and write. [`clock`] and [`global_random`] hold what
//! one feature has to know of another's changes to the tick rate and the random numbers.
//! [`browser`], [`page_clock`] and [`optional_parts`] make up for what a platform lacks. All that
//! reaches past the bindings is in [`gdext`].
//!
//! A borrow, here and elsewhere, is gdext's `bind()` or `bind_mut()` of one of our objects. Every
//! borrow holds the one lock, which all objects share and which a thread may take many times over.
//! No script may run under a borrow, and no slow work may be done under one.

pub(crate) mod background;
pub(crate) mod browser;
pub(crate) mod clock;
pub(crate) mod file_content;
pub(crate) mod files;
pub(crate) mod gdext;
pub(crate) mod global_random;
pub(crate) mod lifecycle;
pub(crate) mod locked;
pub(crate) mod misuse;
pub(crate) mod optional_parts;
pub(crate) mod page_clock;
pub(crate) mod requests;
pub(crate) mod shared_state;
pub(crate) mod spatial;
pub(crate) mod sweeper;
pub(crate) mod variant;
