//! The methods that scripts call on `SReplay`. They convert, and pass on.

mod commands;
mod control;
mod queries;
pub(super) mod quick_polls;
mod routing;
