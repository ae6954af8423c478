//! The `SReplay` autoload and its recordings.
