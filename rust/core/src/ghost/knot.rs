//! The points that a curve's parabolas run between.

/// The end of a stretch of one component, in lattice steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Knot {
    pub value: i64,
    pub tick: u32,
    /// How far the middle of the stretch before this knot lies above its chord, or [`Knot::JUMP`].
    pub bulge: i32,
}

impl Knot {
    /// The stretch holds its first value until this knot.
    pub const JUMP: i32 = i32::MIN;
    /// No value is further from zero, so that a float holds it with room for fractions.
    pub const MAX_VALUE: i64 = 1 << 40;
}

/// The value, in steps, of the stretch `from`..`to` at a tick whose fraction is `fraction`.
#[inline]
pub(super) fn between(from: &Knot, to: &Knot, tick: f64, fraction: f64) -> f64 {
    let length = f64::from(to.tick - from.tick);
    let done = tick - f64::from(from.tick);
    let arch = 4.0 * f64::from(to.bulge) * (done * (length - done) - fraction * (1.0 - fraction));
    let chord = (to.value - from.value) as f64 * done * length;
    from.value as f64 + (chord + arch) / (length * length)
}
