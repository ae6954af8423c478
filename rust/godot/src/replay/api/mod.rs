//! The methods that scripts call on `SReplay`. They convert, and pass on.
//!
//! `control` records, plays and seeks. The rest mirror `Input`: `commands` has its methods that do
//! something, and `queries` and `quick_polls` those that ask. A question goes through `routing`, which
//! answers from `Input` or from the replay, and tells a recording the answer.
//!
//! The doc comments of `#[func]` and `#[constant]` items are the class's help in Godot, and the
//! source of the reference. The methods take `Gd<Self>` and not `&self`, so that each borrows the
//! autoload's state only for as long as it must.

mod commands;
mod control;
mod queries;
pub(super) mod quick_polls;
mod routing;
