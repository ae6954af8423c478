//! The `ghost` program.

fn main() {}
