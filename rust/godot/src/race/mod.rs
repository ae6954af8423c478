//! `GhostRace` and its gates.
//!
//! `node` and `methods` are the class as scripts see it. Each call takes a copy of the properties
//! (`settings`) to the `session`, which decides what happens and leaves `requests` for whatever can
//! run a script.

mod affine;
mod course;
mod disk;
mod driver;
mod gate;
mod handover;
mod interruptions;
mod level_ghosts;
mod level_name;
mod listing;
mod medals;
mod methods;
mod node;
mod opponent;
mod opponents;
mod proof;
mod requests;
mod respawn;
mod rival_player;
mod run;
mod running_lap;
mod session;
mod settings;
mod source;
mod standings;
mod target;
mod tick_watch;
mod warnings;
