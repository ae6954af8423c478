//! What `ghost info` says of a ghost or a clip: its channels, and how exactly each is kept.

use ghost_core::ghost::layout::CLIP;
use ghost_core::ghost::{Channel, CurveKind, Ghost, Space, Track};
use serde_json::{Value as Json, json};

use super::Line;
use crate::json::shortest;
use crate::terminal::shortened;

/// The value of `"ghost"`.
pub fn json(ghost: &Ghost) -> Json {
    json!({
        "space": space_name(ghost.space()),
        "clip": ghost.track(CLIP).is_some(),
        "channels": ghost.channels().iter().map(channel_json).collect::<Json>(),
        "events": ghost.events().len(),
    })
}

/// A line of totals, and one for each channel.
pub fn lines(ghost: &Ghost) -> Vec<Line> {
    let (space, channels) = (space_name(ghost.space()), ghost.channels());
    let (count, events) = (channels.len(), ghost.events().len());
    let name = match ghost.track(CLIP) {
        Some(_) => "clip",
        None => "ghost",
    };
    let mut lines = vec![(
        name,
        format!("{space}, channels: {count}, events: {events}"),
    )];
    // The names form a column, which one long name must not widen for all.
    let widths = channels.iter().map(|channel| channel.name.chars().count());
    let width = widths.max().unwrap_or(0).min(40);
    for Channel { name, track } in channels {
        let (name, track) = (shortened(name, 200), track_text(track));
        lines.push(("", format!("{name:width$}  {track}")));
    }
    lines
}

fn space_name(space: Space) -> &'static str {
    match space {
        Space::TwoD => "2D",
        Space::ThreeD => "3D",
    }
}

/// By Godot's name for the type, where there is one.
fn kind_name(kind: CurveKind) -> &'static str {
    match kind {
        CurveKind::Scalar => "float",
        CurveKind::Vector2 => "Vector2",
        CurveKind::Vector3 => "Vector3",
        CurveKind::Vector4 => "Vector4",
        CurveKind::Angle => "angle",
        CurveKind::Rotation => "Quaternion",
    }
}

/// A curve's tolerance is in its own unit, which for an angle is radians. The first value of an
/// exact channel is no change.
fn channel_json(Channel { name, track }: &Channel) -> Json {
    match track {
        Track::Curve(curve) => json!({
            "name": name,
            "kind": kind_name(curve.kind()),
            "tolerance": shortest(curve.tolerance() as f32),
            "samples": curve.sample_count(),
            "teleports": curve.cuts().count(),
        }),
        Track::Steps(steps) => json!({
            "name": name,
            "kind": "exact",
            "values": steps.values().len(),
            "changes": steps.changes().len() - 1,
        }),
    }
}

/// The same for a person, with angles in degrees.
fn track_text(track: &Track) -> String {
    match track {
        Track::Curve(curve) => {
            let tolerance = match curve.kind() {
                CurveKind::Angle | CurveKind::Rotation => {
                    format!("{:.2} degrees", curve.tolerance().to_degrees())
                }
                _ => (curve.tolerance() as f32).to_string(),
            };
            format!(
                "{} within {tolerance}, samples: {}",
                kind_name(curve.kind()),
                curve.sample_count()
            )
        }
        Track::Steps(steps) => {
            format!(
                "exact, values: {}, changes: {}",
                steps.values().len(),
                steps.changes().len() - 1
            )
        }
    }
}
