//! What is decided about a scene without asking the engine.
//!
//! The extension asks the engine which classes and properties there are. [`classes`] and
//! [`properties`] list the exceptions, [`value_rule`] says what a file may set a property to, and
//! [`cost`] how much it may have the engine make. [`mesh`] and [`drawing`] do the same for surfaces and
//! for what scripts draw. A recorder gives each node one of its [`slots`],
//! whose key starts the node's [`channel_name`]s. A player finds those again with a [`reader`], after
//! [`renames`] has matched the keys of an old run to today's character.

pub mod channel_name;
pub mod classes;
pub mod cost;
pub mod drawing;
pub mod mesh;
pub mod properties;
pub mod reader;
pub mod renames;
pub mod shader;
pub mod slots;
pub mod value_rule;
