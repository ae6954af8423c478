//! One model of the game's scene, for whatever records, copies, checks or restores it.
//!
//! A [`SceneIndex`] knows which nodes there are, and hears of those that come and go. Each has a
//! [`ClassInfo`], which is what the engine says of its class and is worked out once. Whatever is
//! changed of the game's own objects goes through [`Loans`], which gives it back.
//!
//! The rest is what a recorder and a player must agree on. A [`SceneBlueprint`] is a tree of nodes as
//! read from the game or from a scene file, which a [`SceneLibrary`] keeps. A player has [`copy`] build
//! harmless nodes from one, after [`assembly`] has added what a run says was spawned. A recorder makes a
//! [`NodeTemplate`] of the same blueprint, and stores only what differs from it. A [`PropertyTable`]
//! says which properties those may be, and [`resources`] how meshes, textures and the like are named.
//!
//! A [`listener`] hears what scripts do that the engine cannot be asked for, and the `keeper` sees to it
//! that the scenes which the library will need stay loaded.
//!
//! Four words recur. A *part* is one node of a blueprint. A *key* is a part's path from the root,
//! and a *step* is one name of that path. A property's *title* is its name as a channel has it.
//! Costs are counted *in sprites*: one is what the engine spends on a `Sprite2D`, in memory and
//! time.

pub(crate) mod assembly;
mod blueprint;
mod class_info;
mod connection;
pub(crate) mod copy;
mod index;
mod keeper;
mod library;
pub(crate) mod listener;
mod loans;
mod property_path;
mod property_table;
mod resource_memo;
pub(crate) mod resources;
mod rest;
mod script_variable;
mod shown_property;
mod sieve;
mod template;

pub(crate) use blueprint::{ADDED_ENTRY, IGNORED_GROUP, SceneBlueprint, is_drawn_by_script};
pub(crate) use class_info::{ClassInfo, PropertyInfo};
pub(crate) use connection::{Connection, Mailbox, callable};
pub(crate) use copy::PuppetNode;
pub(crate) use index::{SceneChange, SceneIndex, SceneNode};
pub(crate) use keeper::keep_root_scenes;
pub(crate) use library::{SceneLibrary, skin_path};
pub(crate) use listener::Listener;
pub(crate) use loans::Loans;
pub(crate) use property_path::{PropertyPath, has_property};
pub(crate) use property_table::PropertyTable;
pub(crate) use resource_memo::ResourceMemo;
pub(crate) use rest::{CharacterRest, NodeRest, UnsaidRest};
pub(crate) use script_variable::ScriptVariable;
pub(crate) use shown_property::{ShownProperty, least_shrink, pose_parts, typed_variant};
pub(crate) use sieve::DefaultSieve;
pub(crate) use template::{NodeTemplate, RecipeBook};

/// Makes the probes of particle classes before the game can choose its seed, and begins to keep
/// scenes unless the project has turned that off. Call it on the main thread, before the game runs.
pub(crate) fn start_up() {
    class_info::probe_classes_that_draw_random_numbers();
    if listener::listens_from_launch() {
        keeper::start_up();
    }
}

/// Lets go of the engine's values while it can still free them. Call it on the main thread.
pub(crate) fn shut_down() {
    keeper::shut_down();
    class_info::forget_classes();
}
