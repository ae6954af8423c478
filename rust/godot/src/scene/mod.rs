//! One model of the game's scene, for whatever records, copies, checks or restores it.
//!
//! A [`SceneIndex`] knows which nodes there are, and hears of those that come and go. Each has a
//! [`ClassInfo`], which is what the engine says of its class and is worked out once. Whatever is
//! changed of the game's own objects goes through [`Loans`], which gives it back.

#![allow(dead_code, reason = "parts of the model have no user yet")]

mod class_info;
mod connection;
mod index;
mod loans;

#[allow(unused_imports, reason = "parts of the model have no user yet")]
pub(crate) use {
    class_info::{ClassInfo, PropertyInfo},
    connection::{Connection, Mailbox, callable},
    index::{SceneChange, SceneIndex, SceneNode},
    loans::Loans,
};

/// Does what has to be done before the game runs. Call it on the main thread.
pub(crate) fn start_up() {
    class_info::probe_classes_that_draw_random_numbers();
}

/// Lets go of the engine's values while it can still free them. Call it on the main thread.
pub(crate) fn shut_down() {
    class_info::forget_classes();
}
