//! The file format: what goes in comes out, and what is damaged is refused.

mod curves;
mod runs;
