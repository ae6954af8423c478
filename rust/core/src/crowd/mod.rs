//! Many ghosts sampled into one buffer.
