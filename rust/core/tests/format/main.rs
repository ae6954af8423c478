//! The file format: what goes in comes out, and what is damaged is refused.

mod curves;
mod damage;
mod engine_limits;
mod entropy;
mod exact;
mod fixtures;
mod forged_moments;
mod hostile;
mod playback_limits;
mod runs;
