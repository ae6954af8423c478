//! The parabolas through the origin that pass within a series of bands.

/// The parabola `slope * t + bend * t * t`.
#[derive(Debug, Clone, Copy)]
struct Parabola {
    slope: f64,
    bend: f64,
    /// Its value at the latest band.
    value: f64,
}

impl Parabola {
    /// The parabola between this one and `other` that has `value` at the latest band.
    fn towards(&self, other: &Self, value: f64) -> Self {
        let part = (value - self.value) / (other.value - self.value);
        Self {
            slope: self.slope + (other.slope - self.slope) * part,
            bend: self.bend + (other.bend - self.bend) * part,
            value,
        }
    }
}

/// Each band bounds slope and bend between two lines, so what is left is a convex polygon.
#[derive(Debug, Default)]
pub(super) struct FeasibleRegion {
    /// In order round the polygon.
    corners: Vec<Parabola>,
    /// Room for the next polygon, so that cutting allocates nothing.
    spare: Vec<Parabola>,
}

impl FeasibleRegion {
    /// Starts again from two bands, each a time and the lowest and highest value there.
    pub fn reset(&mut self, first: (f64, f64, f64), second: (f64, f64, f64)) {
        let ((t1, low1, high1), (t2, low2, high2)) = (first, second);
        let through = |(y1, y2): (f64, f64)| {
            let bend = (y2 / t2 - y1 / t1) / (t2 - t1);
            Parabola {
                slope: y1 / t1 - bend * t1,
                bend,
                value: y2,
            }
        };
        self.corners.clear();
        self.corners
            .extend([(low1, low2), (high1, low2), (high1, high2), (low1, high2)].map(through));
    }

    /// Keeps the parabolas that pass through one more band. Returns whether any are left.
    pub fn narrow(&mut self, (time, low, high): (f64, f64, f64)) -> bool {
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for corner in &mut self.corners {
            corner.value = (corner.slope + corner.bend * time) * time;
            lowest = if corner.value < lowest {
                corner.value
            } else {
                lowest
            };
            highest = if corner.value > highest {
                corner.value
            } else {
                highest
            };
        }
        if lowest > high || highest < low {
            return false;
        }
        if lowest < low {
            self.clip(low, |value| value >= low);
        }
        if highest > high {
            self.clip(high, |value| value <= high);
        }
        true
    }

    /// The least and the greatest bend of the parabolas that have `value` at the latest band.
    pub fn bends(&self, value: f64) -> Option<(f64, f64)> {
        let mut before = self.corners.last()?;
        let mut first = None;
        for corner in &self.corners {
            if (before.value < value) != (corner.value < value) {
                let bend = before.towards(corner, value).bend;
                match first {
                    None => first = Some(bend),
                    Some(other) if other < bend => return Some((other, bend)),
                    Some(other) => return Some((bend, other)),
                }
            }
            before = corner;
        }
        None
    }

    /// Cuts the polygon where the value is `edge`, and keeps the side that is `inside`.
    fn clip(&mut self, edge: f64, inside: impl Fn(f64) -> bool) {
        self.spare.clear();
        let Some(mut before) = self.corners.last() else {
            return;
        };
        for corner in &self.corners {
            if inside(before.value) != inside(corner.value) {
                self.spare.push(before.towards(corner, edge));
            }
            if inside(corner.value) {
                self.spare.push(*corner);
            }
            before = corner;
        }
        std::mem::swap(&mut self.corners, &mut self.spare);
    }
}
