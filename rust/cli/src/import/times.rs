//! Places a table's rows on the ghost's ticks.
//!
//! A logger's rows need not be evenly spaced, and their times are rounded in printing. A row that
//! is on a tick but for such rounding is put on it, so that its pose is kept as it is. Others stay
//! between ticks, for `pose` to blend.

use anyhow::{Result, bail, ensure};

use super::columns::Columns;
use super::options::ImportOptions;

/// Godot's own, in ticks a second.
const DEFAULT_RATE: u32 = 60;
/// A day at 120 ticks a second fits, and so does the memory for their times.
const MAX_ROWS: usize = 11_000_000;

/// When each row happens.
pub struct RowTimes {
    /// Ticks a second.
    pub rate: u32,
    /// For each row, its place in ticks. It is whole unless the rows have times between ticks.
    /// The places never fall, and several may lie within one tick.
    pub places: Vec<f64>,
}

/// The column of seconds.
#[derive(Default)]
struct TimeColumn {
    values: Vec<f64>,
    /// How far printing may have moved a value.
    rounding: f64,
}

impl RowTimes {
    /// Reads the `tick` and `time` columns. Where both exist they must agree. It fails on a table
    /// with no rows, rows out of order, or a time before 0 or past the limit.
    pub fn read(
        columns: &Columns,
        options: &ImportOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut lines = Vec::new();
        let (mut ticks, mut times) = (Vec::new(), TimeColumn::default());
        // Printing drops zeros at the end, so the cell with the most digits shows how exact all
        // are.
        let mut resolution = f64::INFINITY;
        for row in columns.table.rows() {
            let row = row?;
            ensure!(lines.len() < MAX_ROWS, "past the limit of {MAX_ROWS} rows");
            lines.push(row.number);
            if let Some(column) = columns.tick {
                let tick = columns.number(&row, column)?;
                ensure!(
                    tick.fract() == 0.0,
                    "row {}: tick {tick} is not a whole number; name a column of seconds \"time\"",
                    row.number
                );
                ticks.push(tick);
            }
            if let Some(column) = columns.time {
                times.values.push(columns.number(&row, column)?);
                let last_digit = columns.mark.resolution(row.cells[column].trim());
                resolution =
                    resolution.min(last_digit * columns.factors[column].unwrap_or(1.0).abs());
            }
        }
        ensure!(
            !lines.is_empty(),
            "there is no data below the column names in row {}",
            columns.table.line
        );
        times.rounding = resolution / 2.0;

        let (name, values) = match columns.tick {
            Some(_) => ("tick", &ticks),
            None => ("time", &times.values),
        };
        if let Some(at) = values.windows(2).position(|pair| pair[1] < pair[0]) {
            bail!(
                "row {}: {name} {} comes before {} in row {}; rows must be one run, in order",
                lines[at + 1],
                values[at + 1],
                values[at],
                lines[at]
            );
        }
        let mut repeats = (1..values.len()).filter(|&at| values[at] == values[at - 1]);
        if let Some(at) = repeats.next() {
            notes.push(format!(
                "row {}: {name} {} is repeated, and the last row of each {name} is used; \
                 rows left out: {}",
                lines[at],
                values[at],
                1 + repeats.count()
            ));
        }
        let first = values[0];
        let origin = if options.start_at_zero { first } else { 0.0 };
        ensure!(
            first >= origin,
            "row {}: {name} {first} is negative; give --start-at-zero to begin at this row",
            lines[0]
        );

        let rate = match options.rate {
            Some(rate) => rate,
            None if ticks.is_empty() || times.values.is_empty() => DEFAULT_RATE,
            None => implied_rate(&ticks, &times),
        };
        let ticks_per_unit = if ticks.is_empty() { rate.into() } else { 1.0 };
        let mut places: Vec<f64> = values
            .iter()
            .map(|value| (value - origin) * ticks_per_unit)
            .collect();
        let last_allowed = options.limits.seconds * f64::from(rate);
        if let Some(at) = places.iter().position(|&place| place > last_allowed) {
            bail!(
                "row {}: {name} {} is past the limit of {} hours{}",
                lines[at],
                values[at],
                options.limits.seconds / 3600.0,
                if at == 0 {
                    "; give --start-at-zero to begin at this row"
                } else {
                    ""
                }
            );
        }

        if ticks.is_empty() {
            settle_times(&mut places, &lines, times.rounding, rate, notes);
        } else if let Some(at) = disagreement(&ticks, &times, rate, 0.5) {
            bail!(
                "row {}: tick {} and time {} disagree at {rate} ticks a second; \
                 give the right --rate, or rename one of the two columns",
                lines[at],
                ticks[at],
                times.values[at]
            );
        }
        if places[0] > 1.0 {
            notes.push(format!(
                "row {}: the run starts at {name} {first}, and the ghost waits there until then; \
                 --start-at-zero removes the wait",
                lines[0]
            ));
        }
        Ok(Self { rate, places })
    }
}

/// The ticks a second that the two columns give. The default is preferred wherever it fits, since a
/// short table with rounded times fits several.
fn implied_rate(ticks: &[f64], times: &TimeColumn) -> u32 {
    let span = |values: &[f64]| values[values.len() - 1] - values[0];
    let rate = (span(ticks) / span(&times.values)).round();
    if disagreement(ticks, times, DEFAULT_RATE, 0.01).is_none() || !(1.0..1e6).contains(&rate) {
        return DEFAULT_RATE;
    }
    rate as u32
}

/// The first row whose time is more than `slack` ticks from its tick, both counted from the first.
fn disagreement(ticks: &[f64], times: &TimeColumn, rate: u32, slack: f64) -> Option<usize> {
    let rate = f64::from(rate);
    // This row's time and the first one's may each be off by the rounding.
    let allowed = slack + 2.0 * times.rounding * rate;
    ticks.iter().zip(&times.values).position(|(tick, time)| {
        ((time - times.values[0]) * rate - (tick - ticks[0])).abs() > allowed
    })
}

/// Moves times onto their ticks if only printing took them off. Otherwise it leaves them all, with
/// a note. `rounding` is in seconds, and `lines` has each row's number in the file.
fn settle_times(
    places: &mut [f64],
    lines: &[usize],
    rounding: f64,
    rate: u32,
    notes: &mut Vec<String>,
) {
    if let Some(at) = places
        .windows(2)
        .position(|p| p[0] != p[1] && p[0].round() == p[1].round())
    {
        return notes.push(format!(
            "rows {} and {} fall on the same tick at {rate} ticks a second, so rows are resampled; \
             a higher --rate keeps more of them",
            lines[at],
            lines[at + 1]
        ));
    }
    // Times with few digits would excuse any distance, so a third of a tick is the most.
    let allowed = (rounding * f64::from(rate)).min(0.34) + 0.02;
    match places.iter().position(|p| (p - p.round()).abs() > allowed) {
        Some(at) => notes.push(format!(
            "row {}: the time lies between two ticks at {rate} a second, so poses are resampled",
            lines[at]
        )),
        None => places.iter_mut().for_each(|place| *place = place.round()),
    }
}
