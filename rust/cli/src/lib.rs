//! The `ghost` program: inspect, convert, plot, render and verify `.ghost` and `.replay` files, and
//! debug games with them.
//!
//! Each command is a module with its `Args`, whose doc comments are its `--help`, and a `run`. One
//! that judges files returns whether all was well, and an error only if it could not go on. They
//! share `files` to read and write, `game` to find a game, `junit` for reports, and `terminal`,
//! through which all text from a file must pass on its way out. `table` is the CSV that `import`
//! reads and `export` writes.
//!
//! It is a library only so that tests and fuzz targets can call [`import`].

mod check;
mod debug;
mod export;
mod files;
mod game;
pub mod import;
mod info;
mod json;
mod junit;
mod plot;
mod render;
mod share_code;
mod table;
mod terminal;
mod verify;

use std::process::ExitCode;

use clap::Parser;

/// Inspect, convert, plot, render and verify Ghost Replay's .ghost and .replay files, and debug
/// games with them.
#[derive(Parser)]
#[command(
    name = "ghost",
    version,
    after_help = "Exit code: 0 if all is well, 1 if a file is bad or fails verification, \
                  2 for wrong usage."
)]
enum Command {
    Info(info::Args),
    Check(check::Args),
    Export(export::Args),
    Import(import::Args),
    Encode(share_code::EncodeArgs),
    Decode(share_code::DecodeArgs),
    Plot(plot::Args),
    Render(render::Args),
    Verify(verify::Args),
    When(debug::when::Args),
    Test(debug::test::Args),
    Shrink(debug::shrink::Args),
    Fuzz(debug::fuzz::Args),
    Input(debug::input::InputArgs),
    Record(debug::input::RecordArgs),
}

/// A command line that parses but cannot work. It gives exit code 2, as one that does not parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// Runs the command on this process's command line, and reports its error on standard error.
pub fn run() -> ExitCode {
    let all_good = match Command::parse() {
        Command::Info(args) => info::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Export(args) => export::run(&args).map(|()| true),
        Command::Import(args) => import::run(&args).map(|()| true),
        Command::Encode(args) => share_code::encode(&args).map(|()| true),
        Command::Decode(args) => share_code::decode(&args).map(|()| true),
        Command::Plot(args) => plot::run(&args),
        Command::Render(args) => render::run(&args).map(|()| true),
        Command::Verify(args) => verify::run(&args),
        Command::When(args) => debug::when::run(&args),
        Command::Test(args) => debug::test::run(&args),
        Command::Shrink(args) => debug::shrink::run(&args),
        Command::Fuzz(args) => debug::fuzz::run(&args),
        Command::Input(args) => debug::input::input(&args).map(|()| true),
        Command::Record(args) => debug::input::record(&args).map(|()| true),
    };
    match all_good {
        Ok(all_good) => ExitCode::from(u8::from(!all_good)),
        // Whoever read our output has all that they wanted.
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(format_args!("{error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}
