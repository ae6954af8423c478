//! A ghost's columns.
//!
//! Cells hold what playback shows on each tick, and not the samples as they are stored. Names and
//! order are those that import expects, so that a table which is exported, edited and imported
//! again keeps all else as it was.

use std::collections::BTreeMap;

use ghost_core::Value;
use ghost_core::ghost::{self, Curve, CurveCursor, Ghost, Space, Track};

use super::sheet::{Sheet, rounded};
use crate::import::column_name;
use crate::import::curves::{CURVES, KIND_NAMES, part_names};
use crate::table::{ANGLE, POSITION, QUATERNION, SCALE};

/// The pose, then the other channels by name, then what import needs to know of the curves, then
/// the events. A ghost that never turns still gets the columns of a rotation.
pub fn sheet(ghost: &Ghost) -> Sheet<'_> {
    let mut sheet = Sheet::new(ghost.last_tick() + 1, |tick| ghost.time_of(tick));
    let width = ghost.position().kind().width();
    add_curve(
        &mut sheet,
        POSITION[..width].iter().copied(),
        ghost.position(),
    );
    let (names, identity): (&[&str], &[f64]) = match ghost.space() {
        Space::TwoD => (&ANGLE, &[0.0]),
        Space::ThreeD => (&QUATERNION, &[0.0, 0.0, 0.0, 1.0]),
    };
    let names = names.iter().copied();
    match ghost.rotation() {
        Some(curve) => add_curve(&mut sheet, names, curve),
        None => sheet.add(names, |_, row| {
            row.extend(identity.iter().copied().map(Value::Float))
        }),
    }
    if let Some(curve) = ghost.scale() {
        add_curve(&mut sheet, SCALE[..width].iter().copied(), curve);
    }
    // Import would take a channel of such a name for part of the pose.
    sheet.reserve(&POSITION);
    sheet.reserve(&QUATERNION);

    let root = [ghost::POSITION, ghost::ROTATION, ghost::SCALE];
    let mut others: Vec<_> = ghost
        .channels()
        .iter()
        .filter(|channel| !root.contains(&&*channel.name))
        .collect();
    others.sort_by_key(|channel| column_name(&channel.name));
    let mut curves = Vec::new();
    for channel in others {
        let name = column_name(&channel.name);
        match &channel.track {
            Track::Curve(curve) => {
                add_curve(&mut sheet, part_names(name, curve.kind()), curve);
                curves.push((name, curve));
            }
            Track::Steps(steps) => {
                let mut cursor = 0;
                sheet.add_values(name, steps.values(), move |tick| {
                    steps.index_with(&mut cursor, tick.into())
                });
            }
        }
    }

    if !curves.is_empty() {
        describe_curves(&mut sheet, curves);
    }

    let mut events = ghost.events();
    if !events.is_empty() {
        sheet.add(["events"], move |tick, row| {
            // Events are in the order of their ticks, so each row takes its own off the front.
            let (now, later) = events.split_at(events.partition_point(|event| event.tick <= tick));
            events = later;
            let pairs = now
                .iter()
                .map(|event| Value::Array(vec![event.name.as_str().into(), event.value.clone()]));
            row.push(if now.is_empty() {
                Value::Nil
            } else {
                Value::Array(pairs.collect())
            });
        });
    }
    sheet
}

/// Adds the column from which import makes curves of these channels again.
fn describe_curves<'a>(sheet: &mut Sheet<'a>, curves: Vec<(&'a str, &'a Curve)>) {
    let mut kinds = BTreeMap::new();
    let mut jumps = BTreeMap::<u32, Vec<&str>>::new();
    for (name, curve) in curves {
        let kind = KIND_NAMES.iter().find(|it| it.0 == curve.kind());
        kinds.insert(name, (kind.map(|it| it.1), curve.tolerance() as f32));
        for tick in curve.cuts() {
            jumps.entry(tick).or_default().push(name);
        }
    }
    sheet.add([CURVES], move |tick, row| {
        let text = match tick {
            0 => serde_json::to_string(&kinds).ok(),
            _ => jumps
                .get(&tick)
                .and_then(|it| serde_json::to_string(it).ok()),
        };
        row.push(text.map(Value::String).unwrap_or_default());
    });
}

/// Adds a column for each part of a curve, as playback samples it.
fn add_curve<'a>(
    sheet: &mut Sheet<'a>,
    names: impl IntoIterator<Item = impl Into<String>>,
    curve: &'a Curve,
) {
    // Rounding then adds less than a ten-millionth of the tolerance.
    let decimals = (-curve.tolerance().log10() - 1e-6).ceil().clamp(0.0, 30.0) as i32 + 7;
    let mut cursor = CurveCursor::default();
    sheet.add(names, move |tick, row| {
        let sample = curve.sample_with(&mut cursor, tick.into());
        row.extend(
            sample[..curve.kind().width()]
                .iter()
                .map(|&number| rounded(number, decimals)),
        );
    });
}
