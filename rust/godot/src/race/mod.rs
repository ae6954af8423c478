//! `GhostRace` and its gates.
//!
//! The core's referee decides, and this folder shows it the game and obeys it. `node` and `methods`
//! are the class as scripts see it. `events` passes each call, tick and notification, with those of the
//! `tick_watch`, to the `session`, which holds the referee. That reads the `properties` and the scene
//! through `scene_view`, where `target` finds the character and `gate` the gates. What the referee
//! asks for is done by the session if it can run no script, with `recording` and `level_ghosts`. The
//! `driver` does the rest with no borrow held, and moves the ghosts through `ghost_nodes`. When the
//! scene changes under a run, `handover` carries it to the next scene's race.
//!
//! `level_ghosts` reaches its files through `disk`, and `level_name` names a level that has no id.
//! `respawn` finds a character that was made anew, and `proof` attaches a lap's replay. `medals`,
//! `standings`, `listing` and `source` each serve one property or method, and `warnings` the
//! editor.

mod affine;
mod disk;
mod driver;
mod events;
mod gate;
mod ghost_nodes;
mod handover;
mod level_ghosts;
mod level_name;
mod listing;
mod medals;
mod methods;
mod node;
mod proof;
mod properties;
mod recording;
mod respawn;
mod scene_view;
mod session;
mod source;
mod standings;
mod target;
mod tick_watch;
mod warnings;

pub(crate) use node::GhostRace;
