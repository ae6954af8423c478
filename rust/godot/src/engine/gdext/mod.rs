//! Everything that bends gdext: its private names, Godot's C interface, and all `unsafe` code.
//!
//! The rest of the extension is safe Rust on gdext's public API. gdext's version is pinned, and an
//! upgrade means reading this folder again.
//!
//! | Part | Why gdext alone does not do |
//! |---|---|
//! | `cell/` | Its cells are unsafe for threads, or slow. This crate replaces them, and owns the one lock |
//! | [`entry_point`], [`interface`], [`missing_parts`] | It refuses an engine that was built without some classes |
//! | [`method_bind`], [`raw_object`], [`glance`], [`input_calls`] | A call through it costs eight times a direct one |
//! | [`call_watch`], [`incoming_connections`] | Godot does not tell when a property or a connection changes |
//! | [`character_normals`] | Godot has no setters for them |
//! | [`prefetch`] | Rust has no safe way to ask for memory early |
//! | [`getter_list`], [`bound_method`], [`method_list`] | It calls a method that is chosen at run time only by name |
//! | [`variant_identity`] | It cannot tell which array a `Variant` holds |
//! | [`action_queries`] | Leaving out an optional argument costs four times the call |
//! | [`accessors`] | A property's setter must borrow its object, and so cannot run a script |
//! | [`raw_instance`] | A borrow takes as long as moving a ghost |
//! | [`state_guard`] | A borrow cannot outlive the `Gd` that it came from |
//! | [`interception`] | Godot has no way to stand in for one of its methods |
//! | [`tree_deltas`] | Godot has no way to change the `delta` of a frame that has begun |
//! | [`name_map`] | Hashing a `StringName` is a call into the engine |
//! | `help_pages` | It offers internal classes in the editor's help |
//! | [`frame_timing`] | It has no binding for Emscripten |
//!
//! Godot has a C++ object for each method, which is called its description here. It can be called
//! in three ways:
//!
//! | Entry | Takes | Used by |
//! |---|---|---|
//! | `call` | Variants, which it checks and converts | Untyped GDScript, and calls by name |
//! | `validated_call` | Variants of the right types | Typed GDScript |
//! | `ptrcall` | Pointers to bare values | gdext, and most of the direct calls here |
//!
//! The long number beside a method's name is the hash of its signature, from Godot's
//! `extension_api.json`. The engine hands a description out only for the right one.
//!
//! Some parts rely on how the engine lays out its objects or its virtual tables. They find that out
//! by trying it as the game runs, and give `None` or `false` where it is not as expected.

#![allow(unsafe_code, reason = "this is the one place for it")]

pub(crate) mod accessors;
pub(crate) mod action_queries;
pub(crate) mod bound_method;
pub(crate) mod call_watch;
pub(crate) mod character_normals;
pub(crate) mod entry_point;
pub(crate) mod frame_timing;
pub(crate) mod getter_list;
pub(crate) mod glance;
#[cfg(feature = "help")]
pub(crate) mod help_pages;
pub(crate) mod incoming_connections;
pub(crate) mod input_calls;
pub(crate) mod interception;
pub(crate) mod interface;
mod method_bind;
pub(crate) mod method_list;
mod missing_parts;
pub(crate) mod name_map;
pub(crate) mod prefetch;
pub(crate) mod raw_instance;
pub(crate) mod raw_object;
pub(crate) mod state_guard;
pub(crate) mod tree_deltas;
pub(crate) mod variant_identity;

pub(crate) use godot_cell::{GdCell, LockHold};
