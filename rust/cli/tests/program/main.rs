//! Tests of the `ghost` program, through the real binary.

mod export;
mod files;
mod import;
mod plot;
mod replay;
mod sandbox;
#[cfg(unix)]
mod verify;
