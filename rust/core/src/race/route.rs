//! A ghost's path as a line that can be searched by place.
//!
//! The line is a list of stops, with a tree of boxes over it. A search opens the most promising box
//! first, and gives up after a fixed number, so that a tick costs the same for a lap of any length.

use glam::Vec3;

/// How many segments share one leaf of the tree of boxes.
const LEAF_SIZE: usize = 8;
/// The most boxes that one search opens. This is what keeps a tick's cost constant.
const SEARCH_BUDGET: usize = 160;

/// A place that the ghost passed, and for how long it stayed there.
#[derive(Clone, Copy, Debug)]
pub(super) struct RoutePoint {
    pub position: Vec3,
    /// The distance along the route. A teleport adds none.
    pub along: f32,
    /// The seconds of the ghost's run at which it got here.
    pub arrived: f32,
    /// Those at which it was last here.
    pub left: f32,
}

/// The point of one segment that is nearest to some position.
#[derive(Clone, Copy, Debug)]
pub(super) struct NearestPoint {
    pub segment: usize,
    /// From 0 at the segment's start to 1 at its end.
    pub fraction: f32,
    pub position: Vec3,
    pub distance: f32,
    pub along: f32,
    /// The ghost's direction of travel, or zero before a teleport and at the end.
    pub direction: Vec3,
}

/// A box around some segments.
#[derive(Clone, Copy, Debug)]
struct RouteBounds {
    min: Vec3,
    max: Vec3,
}

impl RouteBounds {
    const EMPTY: Self = Self {
        min: Vec3::INFINITY,
        max: Vec3::NEG_INFINITY,
    };

    fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn distance(self, point: Vec3) -> f32 {
        (self.min - point)
            .max(point - self.max)
            .max(Vec3::ZERO)
            .length()
    }
}

/// Segment `i` runs from stop `i` to the next, or is that stop alone if a teleport follows.
#[derive(Clone, Debug)]
pub(super) struct Route {
    stops: Vec<RoutePoint>,
    /// A binary tree over runs of consecutive segments: the root is 1, and `n` has `2n` and `2n + 1`.
    tree: Vec<RouteBounds>,
    /// Positions nearer to each other than this are one place.
    pub grain: f32,
}

impl Route {
    /// Builds a route from `(seconds, position, whether a teleport led here)`, in order of time.
    pub fn new(points: impl Iterator<Item = (f32, Vec3, bool)>, grain: f32) -> Option<Self> {
        let mut stops: Vec<RoutePoint> = Vec::new();
        for (time, position, teleported) in points.filter(|point| point.1.is_finite()) {
            let mut along = 0.0;
            if let Some(last) = stops.last_mut() {
                let step = last.position.distance(position);
                if step < grain {
                    last.left = time;
                    continue;
                }
                along = last.along + if teleported { 0.0 } else { step };
            }
            stops.push(RoutePoint {
                position,
                along,
                arrived: time,
                left: time,
            });
        }
        stops.first()?;
        stops.shrink_to_fit();
        let leaves = stops.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut route = Self {
            stops,
            tree: vec![RouteBounds::EMPTY; 2 * leaves],
            grain,
        };
        for segment in 0..route.stops.len() {
            let (from, to) = route.ends(segment);
            let leaf = &mut route.tree[leaves + segment / LEAF_SIZE];
            for end in [from.position, to.position] {
                *leaf = leaf.join(RouteBounds { min: end, max: end });
            }
        }
        for node in (1..leaves).rev() {
            route.tree[node] = route.tree[2 * node].join(route.tree[2 * node + 1]);
        }
        Some(route)
    }

    pub fn segment_count(&self) -> usize {
        self.stops.len()
    }

    pub fn start(&self) -> Vec3 {
        self.stops[0].position
    }

    pub fn length(&self) -> f32 {
        self.stops[self.stops.len() - 1].along
    }

    /// Whether its ends are nearer to each other than this share of its length.
    pub fn is_closed(&self, share: f32) -> bool {
        let end = self.stops[self.stops.len() - 1].position;
        self.start().distance(end) < share * self.length()
    }

    /// A segment's two stops. They are the same one before a teleport and at the end.
    pub fn ends(&self, segment: usize) -> (RoutePoint, RoutePoint) {
        let from = self.stops[segment];
        let to = self
            .stops
            .get(segment + 1)
            .filter(|next| next.along > from.along);
        (from, to.copied().unwrap_or(from))
    }

    /// The segment that the ghost was on at `time`.
    pub fn segment_at(&self, time: f32) -> usize {
        self.stops
            .partition_point(|stop| stop.arrived <= time)
            .saturating_sub(1)
    }

    /// The point of `segment` that is nearest to `position`.
    pub fn nearest(&self, segment: usize, position: Vec3) -> NearestPoint {
        let (from, to) = self.ends(segment);
        let (direction, length) = (to.position - from.position).normalize_and_length();
        let (direction, fraction) = if length > 0.0 {
            (
                direction,
                ((position - from.position).dot(direction) / length).clamp(0.0, 1.0),
            )
        } else {
            (Vec3::ZERO, 0.0)
        };
        let point = from.position.lerp(to.position, fraction);
        NearestPoint {
            segment,
            fraction,
            position: point,
            distance: position.distance(point),
            along: from.along + (to.along - from.along) * fraction,
            direction,
        }
    }

    /// Finds the point with the lowest `cost`, beginning with `start`.
    ///
    /// `floor(distance, offset)` must not exceed the cost of any point that is at least `distance`
    /// from `position` and at least `offset` along the route from `origin`.
    pub fn search(
        &self,
        position: Vec3,
        start: NearestPoint,
        origin: f32,
        floor: impl Fn(f32, f32) -> f32,
        cost: impl Fn(&NearestPoint) -> f32,
    ) -> NearestPoint {
        let leaves = self.tree.len() / 2;
        let last = self.stops.len() - 1;
        let node_floor = |node: usize| {
            let width = leaves >> node.ilog2();
            let first = (node * width - leaves) * LEAF_SIZE;
            let Some(begin) = self.stops.get(first) else {
                return f32::INFINITY;
            };
            let end = self.stops[last.min(first + width * LEAF_SIZE)];
            let offset = (begin.along - origin).max(origin - end.along).max(0.0);
            floor(self.tree[node].distance(position), offset)
        };
        let mut best = (cost(&start), start);
        let mut stack = [(1, f32::NEG_INFINITY); usize::BITS as usize];
        let mut depth = 1;
        for _ in 0..SEARCH_BUDGET {
            if depth == 0 {
                break;
            }
            depth -= 1;
            let (node, lowest) = stack[depth];
            if lowest >= best.0 {
                continue;
            }
            if node < leaves {
                let [a, b] = [2 * node, 2 * node + 1].map(|child| (child, node_floor(child)));
                // The cheaper child goes on top, so that it is opened first.
                stack[depth..depth + 2].copy_from_slice(&if a.1 < b.1 { [b, a] } else { [a, b] });
                depth += 2;
                continue;
            }
            let first = (node - leaves) * LEAF_SIZE;
            for segment in first..=last.min(first + LEAF_SIZE - 1) {
                let candidate = self.nearest(segment, position);
                let price = cost(&candidate);
                if price < best.0 {
                    best = (price, candidate);
                }
            }
        }
        best.1
    }
}
