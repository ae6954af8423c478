//! Telling an endless fall from a long one.

/// How a body has been going down.
#[derive(Debug, Clone, Copy, Default)]
pub struct Fall {
    /// The time and the height at which it began to.
    start: Option<(f64, f32)>,
    /// At the last look. Up is positive, in 2D too.
    last_height: f32,
}

impl Fall {
    /// A fall is endless once it has lasted this long, and gone deep enough.
    pub const SECONDS: f64 = 8.0;
    /// That depth in 2D, in pixels.
    pub const DEPTH_2D: f32 = 4000.0;
    /// That depth in 3D, in metres.
    pub const DEPTH_3D: f32 = 150.0;

    /// Notes the body's height, and returns whether it has been sinking for long and by `depth`.
    pub fn is_endless(&mut self, seconds: f64, height: f32, depth: f32) -> bool {
        if height >= std::mem::replace(&mut self.last_height, height) {
            self.start = None;
        }
        let (since, top) = *self.start.get_or_insert((seconds, height));
        seconds - since >= Self::SECONDS && top - height >= depth
    }
}
