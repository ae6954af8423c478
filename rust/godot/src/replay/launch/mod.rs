//! What starts a recording or a playback, and what that may touch.
//!
//! `boot` reads the command line, through `arguments`, before any script is loaded, and
//! `command_line` obeys it once the autoload is in the tree. A script's calls and the command line
//! both end in `start`, which builds a session from the project's `settings`. `saves` decides which
//! files of `user://` a run takes along and sees, and keeps a playback from the real ones. `outcome`
//! says how a playback from the command line went, and `verify` gives the verdict on one, with the
//! `game_clock` for a clock. `trial` is how a developer learns that verdict while the lap is recorded.

pub(super) mod arguments;
pub(crate) mod boot;
pub(super) mod command_line;
mod game_clock;
pub(super) mod outcome;
pub(super) mod saves;
pub(super) mod settings;
pub(super) mod start;
pub(crate) mod trial;
pub(crate) mod verify;
