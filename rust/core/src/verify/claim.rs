//! Comparing the lap that a file claims with one that the game produced.
//!
//! The game's lap is the truth. The claim is compared so that the ghost, which other players will race,
//! shows the run that earned the time and no other.

use glam::DAffine3;

use crate::ghost::{Curve, Ghost, PoseCursor, Track};
use crate::race::{GhostPath, Run, RunKind};

/// The first way in which a claim is wrong.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mismatch {
    /// `level`, `time`, `splits` or `path`.
    pub key: &'static str,
    /// What the file says and what the run gave, for people.
    pub reason: String,
}

/// `None` if the file's lap is the one that the game `produced`. The level comes first and the path
/// last, so that a verdict names the plainest difference.
pub(super) fn compare(claimed: &Run, produced: &Run) -> Option<Mismatch> {
    let wrong = |key, reason| Some(Mismatch { key, reason });
    // Times are sums of the same deltas in both, so this only allows for how a file stores them.
    let same = |a: f64, b: f64| (a - b).abs() <= 1e-9;
    let [claimed_level, level] = [claimed, produced].map(|run| {
        let label = &run.document().label;
        format!("{:?} (revision {})", label.level_id, label.level_revision)
    });
    // A file may leave its level to the run. The verdict names the run's in any case.
    let [claimed_label, label] = [claimed, produced].map(|run| &run.document().label);
    let is_unnamed =
        claimed_label.level_id.is_empty() && claimed_label.level_revision == label.level_revision;
    if claimed_level != level && !is_unnamed {
        return wrong(
            "level",
            format!("the file claims level {claimed_level}; the run was on {level}"),
        );
    }
    if !same(claimed.time(), produced.time()) || !same(claimed.penalty(), produced.penalty()) {
        let [claimed, produced] = [claimed, produced].map(|run| match run.penalty() {
            0.0 => format!("{:.4} s", run.time()),
            penalty => format!("{:.4} s with {penalty} s of penalties", run.time()),
        });
        return wrong(
            "time",
            format!("the file claims {claimed}; the run took {produced}"),
        );
    }
    let [claimed_kind, kind] = [claimed, produced].map(|run| RunKind::of(&run.document().label));
    if claimed_kind != kind {
        let [claimed, produced] = [claimed_kind, kind].map(|kind| match kind {
            RunKind::StandingLap => "a standing lap".into(),
            RunKind::FlyingLap => "a flying lap".into(),
            RunKind::Race(count) => format!("a race of {count} laps"),
        });
        return wrong(
            "time",
            format!("the file claims {claimed}; the run was {produced}"),
        );
    }
    let [claimed_splits, splits] =
        [claimed, produced].map(|run| [run.splits(), run.lap_ends()].concat());
    if claimed_splits.len() != splits.len()
        || claimed_splits
            .iter()
            .zip(&splits)
            .any(|(&a, &b)| !same(a, b))
    {
        return wrong(
            "splits",
            format!("the run's splits were {splits:.4?}, not those in the file"),
        );
    }
    // The same time with another start would show the ghost ahead of where the run was.
    let time = if same(claimed.start_early(), produced.start_early()) {
        let (claimed, produced) = (claimed.ghost(), produced.ghost());
        first_departure(claimed, produced).or_else(|| first_part_departure(claimed, produced))?
    } else {
        0.0
    };
    wrong(
        "path",
        format!("the file's path leaves the run's at {time:.3} s"),
    )
}

/// Each ghost may be one tolerance from the truth. The tolerances are the game's, since a file
/// could name any.
fn first_departure(claimed: &Ghost, produced: &Ghost) -> Option<f64> {
    /// The tolerance of a rotation or a scale that the game's ghost lacks, as it never left the
    /// identity.
    const UNRECORDED: f64 = 0.01;
    if (claimed.space(), claimed.tick_rate()) != (produced.space(), produced.tick_rate()) {
        return Some(0.0);
    }
    let slack = |curve: Option<&Curve>| 2.0 * curve.map_or(UNRECORDED, Curve::tolerance) + 1e-6;
    let [position, rotation, scale] = [
        Some(produced.position()),
        produced.rotation(),
        produced.scale(),
    ]
    .map(slack);
    let (mut claimed_cursor, mut cursor) = (PoseCursor::default(), PoseCursor::default());
    (0..=produced.last_tick())
        .map(|tick| produced.time_of(tick))
        .find(|&time| {
            let (a, b) = (
                claimed.pose_with(&mut claimed_cursor, time),
                produced.pose_with(&mut cursor, time),
            );
            // A quaternion and its negative are one rotation, and their dot is the cosine of half the
            // angle.
            let close = a.position.distance(b.position) <= position
                && a.rotation.dot(b.rotation).abs() >= (rotation / 2.0).cos()
                && a.scale.distance(b.scale) <= scale;
            !close
        })
}

/// Under a root that stays still, the path that matters is that of the part which moves.
fn first_part_departure(claimed: &Ghost, produced: &Ghost) -> Option<f64> {
    let path = GhostPath::find(produced, |_| DAffine3::IDENTITY);
    let channel = format!("{}:position", path.part_name(produced)?);
    let curve = path.curve(produced);
    let Some(claimed) = claimed.track(&channel).and_then(Track::as_curve) else {
        return Some(0.0);
    };
    let departs = |&tick: &u32| {
        let [a, b] = [claimed, curve].map(|it| glam::DVec4::from(it.sample(tick.into())));
        a.distance(b) > 2.0 * curve.tolerance() + 1e-6
    };
    let tick = (0..=produced.last_tick()).find(departs)?;
    Some(produced.time_of(tick))
}
