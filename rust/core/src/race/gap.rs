//! How far the player is behind a ghost, from the ghost's path alone.
//!
//! The gap is the time now, less the time at which the ghost was where the player is. A path can
//! pass one place many times, so "where" is the point with the lowest cost: its distance from the
//! player, plus a share of how far along the path it lies from the last tick's point. The share
//! keeps the point on its own branch at a crossing and on its own lap, yet lets it follow a
//! shortcut. Where the path doubles back on itself, the player's direction decides.

use glam::Vec3;

use super::Travel;
use super::route::{NearestPoint, Route};

/// The cost of each unit skipped along the route, in units of distance from it.
const SKIP_COST: f32 = 0.1;
/// The same on the tick of a teleport, when it only has to choose between laps.
const SKIP_COST_AFTER_TELEPORT: f32 = 0.01;
/// Each unit that the player travels against the ghost's direction makes this many units of skipping
/// free, towards a part of the route that goes the player's way.
const TURN_CREDIT: f32 = 4.0;
/// What is left over of that credit is worth at most this many grains: enough to break a tie, too
/// little to pull a reversing player on to the next lane.
const TIE_BREAK: f32 = 2.0;
/// The cosine within which two directions count as the same.
const SAME_WAY: f32 = 0.5;
/// A route whose ends are nearer to each other than this share of its length is a circuit.
const CIRCUIT_GAP: f32 = 0.1;
/// A player who has left a circuit's start backwards is back once within this share of the furthest
/// that they got from it.
const RETURN_SHARE: f32 = 0.25;
/// The most segments that the point slides along to come abreast, in one tick.
const SLIDE_STEPS: usize = 8;

/// Follows the player along one ghost's path. A tick takes bounded time and allocates nothing.
#[derive(Clone, Debug)]
pub struct GapTracker {
    route: Route,
    /// With `along`, the point of the route that the player was last found at.
    segment: usize,
    along: f32,
    /// The point does not jump past this segment: the ghost's next gate.
    gate_segment: usize,
    /// Where the player was when `heading` was last measured.
    anchor: Option<Vec3>,
    /// The player's direction, or zero until they have moved a grain.
    heading: Vec3,
    /// How far the player has gone against the ghost's direction.
    backtracked: f32,
    /// While the player is behind the start of a circuit: the furthest from it that they have been.
    behind_start: Option<f32>,
}

impl GapTracker {
    /// Takes the ghost's path as `(seconds, position, whether a teleport led here)`, in order of
    /// time. Positions nearer to each other than `grain` are one place. `None` if there are none.
    pub fn new(points: impl Iterator<Item = (f32, Vec3, bool)>, grain: f32) -> Option<Self> {
        Some(Self {
            route: Route::new(points, grain)?,
            segment: 0,
            along: 0.0,
            gate_segment: usize::MAX,
            anchor: None,
            heading: Vec3::ZERO,
            backtracked: 0.0,
            behind_start: None,
        })
    }

    /// Says that the player is where the ghost was at `time`: at the start, or at a gate.
    pub fn align(&mut self, time: f64) {
        self.segment = self.route.segment_at(time as f32);
        self.along = self.route.ends(self.segment).0.along;
        self.anchor = None;
        self.heading = Vec3::ZERO;
        self.backtracked = 0.0;
        self.behind_start = None;
    }

    /// Takes the ghost's time at the player's next gate, past which no shortcut can lead.
    pub fn expect_gate(&mut self, time: Option<f64>) {
        self.gate_segment = time.map_or(usize::MAX, |time| self.route.segment_at(time as f32));
    }

    /// Moves the player to `position` at `time`, and returns the gap: positive when behind.
    pub fn update(&mut self, time: f64, position: Vec3, travel: Travel) -> f64 {
        if !position.is_finite() {
            return f64::NAN;
        }
        let moved = self.steer(position, travel);
        let current = self.route.nearest(self.segment, position);
        let agreement = current.direction.dot(self.heading);
        if agreement < 0.0 {
            self.backtracked += moved;
        }
        if travel == Travel::Jumped {
            self.behind_start = None;
        } else if self.is_behind_start(current, moved) {
            return time - self.ghost_time(&self.route.nearest(0, self.route.start()), time);
        }
        let found = self.slide_abreast(self.search(position, current, moved, travel), position);
        if found.direction.dot(self.heading) > SAME_WAY {
            self.backtracked = 0.0;
        }
        (self.segment, self.along) = (found.segment, found.along);
        time - self.ghost_time(&found, time)
    }

    /// Whether the player has left the start of a circuit the wrong way, and has yet to come back to
    /// it. They are then on the end of the ghost's lap, and turning round there is no shortcut.
    fn is_behind_start(&mut self, current: NearestPoint, moved: f32) -> bool {
        let leaves = self.segment == 0
            && current.fraction <= 0.0
            && current.direction.dot(self.heading) < -SAME_WAY
            && self.route.is_closed(CIRCUIT_GAP);
        let Some(furthest) = self.behind_start.or(leaves.then_some(0.0)) else {
            return false;
        };
        // Just after the start is left, the player may come back to it wide of the ghost's line.
        let near = (RETURN_SHARE * furthest).max(self.route.length() * CIRCUIT_GAP / 2.0);
        let is_back = current.fraction > 0.0 && current.distance <= near + moved;
        self.behind_start = (!is_back).then_some(furthest.max(current.distance));
        !is_back
    }

    /// Updates the heading, and returns the distance that it was measured over.
    fn steer(&mut self, position: Vec3, travel: Travel) -> f32 {
        let step = position - *self.anchor.get_or_insert(position);
        let moved = step.length();
        if travel == Travel::Jumped {
            (self.anchor, self.heading, self.backtracked) = (Some(position), Vec3::ZERO, 0.0);
        } else if moved >= self.route.grain {
            (self.anchor, self.heading) = (Some(position), step / moved);
            return moved;
        }
        0.0
    }

    fn search(
        &self,
        position: Vec3,
        current: NearestPoint,
        moved: f32,
        travel: Travel,
    ) -> NearestPoint {
        let rate = if travel == Travel::Jumped {
            SKIP_COST_AFTER_TELEPORT
        } else {
            SKIP_COST
        };
        let credit = TURN_CREDIT * self.backtracked;
        let reach = 4.0 * (moved + self.route.grain);
        let leeway = 0.5 * current.distance + reach;
        let before_gate = self.segment + SLIDE_STEPS < self.gate_segment;
        let floor = |distance: f32, offset: f32| match offset - credit {
            unpaid @ 0.0.. => distance + rate * unpaid,
            spare => distance + TIE_BREAK * self.route.grain * spare / credit,
        };
        self.route
            .search(position, current, self.along, floor, |point| {
                let offset = point.along - self.along;
                let agreement = point.direction.dot(self.heading);
                // Nobody takes a shortcut backwards: this is a player reversing behind the start line.
                let wrong_way = offset > reach && agreement < -SAME_WAY;
                // Far from every part of the route, a point that is only a little nearer means nothing,
                // and neither does one that the player is not abreast of.
                let elsewhere = point
                    .distance
                    .min(point.position.distance(current.position))
                    > leeway;
                let abreast =
                    (point.fraction > 0.0 && point.fraction < 1.0) || point.distance <= reach;
                let far_fetched =
                    offset.abs() > reach && travel == Travel::Driven && (elsewhere || !abreast);
                if wrong_way || far_fetched || (before_gate && point.segment > self.gate_segment) {
                    f32::INFINITY
                } else if agreement > SAME_WAY {
                    floor(point.distance, offset.abs())
                } else {
                    point.distance + rate * offset.abs()
                }
            })
    }

    /// The cost of skipping holds the point back when the player is beside the line. This slides it
    /// on to the foot of the perpendicular.
    fn slide_abreast(&self, mut point: NearestPoint, position: Vec3) -> NearestPoint {
        for _ in 0..SLIDE_STEPS {
            let next = if point.fraction >= 1.0 {
                point.segment + 1
            } else if point.fraction <= 0.0 && point.segment > 0 {
                point.segment - 1
            } else {
                break;
            };
            let next = self
                .route
                .nearest(next.min(self.route.segment_count() - 1), position);
            if next.distance >= point.distance {
                break;
            }
            point = next;
        }
        point
    }

    /// Where the ghost waited, it was there for a span of time: the moment nearest to `now` counts.
    fn ghost_time(&self, point: &NearestPoint, now: f64) -> f64 {
        let (from, to) = self.route.ends(point.segment);
        let passing = from.left + (to.arrived - from.left).max(0.0) * point.fraction;
        let near = |along: f32| (point.along - along).abs() <= self.route.grain;
        let earliest = if near(from.along) && from.left > from.arrived {
            from.arrived
        } else {
            passing
        };
        let latest = if near(to.along) && to.left > to.arrived {
            to.left
        } else {
            passing
        };
        now.min(f64::from(latest)).max(f64::from(earliest))
    }
}
