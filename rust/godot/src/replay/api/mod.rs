//! The methods that scripts call on `SReplay`. They convert, and pass on.
//!
//! `control` records, plays and seeks. The rest mirror `Input`: `commands` has its methods that do
//! something, and `queries` and `quick_polls` those that ask. A question goes through `routing`, which
//! answers from `Input` or from the replay, and tells a recording the answer.

mod commands;
mod control;
mod queries;
pub(super) mod quick_polls;
mod routing;
