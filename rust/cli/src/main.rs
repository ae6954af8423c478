//! The `ghost` program.

fn main() -> std::process::ExitCode {
    ghost::run()
}
