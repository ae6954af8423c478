//! A ghost in a file: a table of its channels and events, then all samples through the range coder.
//!
//! `table` is the first, and `scene` moves the scene's path from it to the header. Among the samples, a
//! curve is its `timeline` and each component's `knots`, and other channels are `steps`. All three code
//! their numbers through `contexts`.

mod contexts;
mod knots;
mod scene;
mod steps;
mod table;
mod timeline;

use std::sync::Arc;

use self::contexts::{Context, ContextModels};
pub(crate) use self::scene::packed_scene;
use self::table::{ChannelEntry, ChannelTable};
use super::curve::Curve;
use super::knot::Knot;
use super::pose::RootChannels;
use super::timeline::Timeline;
use super::{Channel, Ghost, Steps, Track};
use crate::bytes::check_count;
use crate::container::{Container, FileWriter, kind};
use crate::entropy::{Coder, Decoder, Encoder};
use crate::header::last_tick;
use crate::{Budget, Error, Result};

/// A byte of samples stands for at most this many knots, runs and changes. A writer pads with zeros
/// to keep to it, so that a small file cannot ask for much time or memory.
const ITEMS_PER_BYTE: usize = 64;

/// The kinds of number in the samples. The discriminants are part of the format.
#[derive(Clone, Copy)]
enum NumberKind {
    /// Whether a curve has a timeline of its own.
    NewTimeline = 0,
    FirstTick = 1,
    /// The ticks between the samples of a run.
    Gap = 2,
    /// How many samples a run has.
    Repeats = 3,
    /// That of a component's first knot.
    FirstValue = 4,
    HabitCount = 5,
    /// One magnitude of a habitual bend or speed.
    Habit = 6,
    BulgeForm = 7,
    EndPrediction = 8,
    /// How many a stretch spans.
    Samples = 9,
    /// A bulge's distance from that of a habitual bend.
    BentBulge = 10,
    /// A rise's distance from going on as before.
    Rise = 11,
    /// The same from any other prediction.
    AimedRise = 12,
    /// A bulge's distance from the one that keeps the slope.
    SmoothBulge = 13,
    /// How long a step's value holds.
    Hold = 14,
    /// Which value follows it.
    Next = 15,
}

impl NumberKind {
    /// The context of a number that nothing before it helps with.
    fn alone(self) -> Context {
        Context {
            field: self as u32,
            broad: 0,
            narrow: 0,
        }
    }
}

/// What is left of the items that the table announced, and of the work that they may take.
struct ItemsLeft<'a> {
    /// Knots, runs and changes.
    count: usize,
    /// Work that is not taken from the budget.
    free_work: u64,
    budget: &'a mut Budget,
}

impl<'a> ItemsLeft<'a> {
    /// The fullest ghost that a builder makes has about 15 MB of samples, and needs more than the
    /// work limit. It must open, so samples may take time in proportion to their size, up to that.
    fn new(count: usize, stored_bytes: usize, budget: &'a mut Budget) -> Self {
        const FREE_WORK_EACH_BYTE: u64 = 200;
        const MOST_BYTES: usize = 16 << 20;
        Self {
            count,
            free_work: stored_bytes.min(MOST_BYTES) as u64 * FREE_WORK_EACH_BYTE,
            budget,
        }
    }

    /// Counts one item, and charges the work that the coder has done since the last.
    fn take(&mut self, coder: &mut impl Coder) -> Result<()> {
        /// The [work](crate::Limits::WORK) of an item, a coded bit and a byte of code.
        const ITEM_WORK: u64 = 20;
        const BIT_WORK: u64 = 8;
        const CODE_BYTE_WORK: u64 = 30;
        let left = self.count.checked_sub(1);
        self.count = left.ok_or_else(|| Error::malformed("it has more samples than it states"))?;
        let coded = coder.take_counts();
        let work = ITEM_WORK + coded.bits * BIT_WORK + coded.bytes * CODE_BYTE_WORK;
        let free = work.min(self.free_work);
        self.free_work -= free;
        self.budget.spend_work(work - free)?;
        coder.check()
    }
}

/// Adds the ghost's two sections.
pub(crate) fn write(ghost: &Ghost, writer: &mut FileWriter) {
    if super::layout::needs_version_3(ghost) {
        writer.require_version(3);
    }
    let mut coder = Encoder::default();
    let mut models = ContextModels::default();
    let mut previous: Option<&Timeline> = None;
    let mut items = 0;
    let channels = scene::channels_of_sections(ghost);
    for channel in &channels {
        match &channel.track {
            Track::Curve(curve) => {
                let timeline = &*curve.timeline;
                let is_new = previous != Some(timeline);
                models.number(&mut coder, NumberKind::NewTimeline.alone(), is_new.into());
                if is_new {
                    timeline::write(&mut models, &mut coder, timeline);
                    items += timeline.runs.len();
                }
                previous = Some(timeline);
                for component in &curve.components {
                    knots::write(&mut models, &mut coder, timeline, component);
                }
                items += curve.knot_count();
            }
            Track::Steps(track) => {
                steps::write(&mut models, &mut coder, track);
                items += track.changes.len();
            }
        }
    }
    let mut samples = coder.finish();
    samples.resize(samples.len().max(items.div_ceil(ITEMS_PER_BYTE)), 0);
    writer.section(
        kind::CHANNELS,
        &table::write(&channels, &ghost.events, items),
    );
    writer.stored(kind::SAMPLES, &samples);
}

/// Decodes the ghost of a container whose header says that it has one.
pub(crate) fn read(container: &Container<'_>, budget: &mut Budget) -> Result<Ghost> {
    let header = &container.header;
    let end = last_tick(header.duration, header.tick_rate);
    let ChannelTable {
        entries,
        events,
        items,
    } = ChannelTable::read(container.only(kind::CHANNELS)?, end, budget)?;
    let samples = container.only(kind::SAMPLES)?;
    let stored = container
        .sections
        .iter()
        .find(|section| section.kind == kind::SAMPLES);
    let stored = stored
        .map_or(0, |section| section.stored_bytes)
        .min(samples.len());
    let items = check_count(items, (stored * ITEMS_PER_BYTE) as u64)?;
    // Twice, since the lists grow by doubling.
    budget.charge_block(items.saturating_mul(2 * size_of::<Knot>()))?;

    let mut channels = budget.vec(entries.len())?;
    let mut items = ItemsLeft::new(items, stored, budget);
    let mut coder = Decoder::new(samples);
    let mut models = ContextModels::default();
    let mut previous: Option<Arc<Timeline>> = None;
    for (name, entry) in entries {
        let track = match entry {
            ChannelEntry::Curve {
                kind,
                tolerance,
                lattice,
            } => {
                if models.number(&mut coder, NumberKind::NewTimeline.alone(), 0) != 0 {
                    previous = Some(Arc::new(timeline::read(
                        &mut models,
                        &mut coder,
                        end,
                        &mut items,
                    )?));
                }
                let timeline = (previous.clone())
                    .ok_or_else(|| Error::malformed("its first curve has no ticks"))?;
                let components = (0..kind.components())
                    .map(|_| knots::read(&mut models, &mut coder, &timeline, &mut items))
                    .collect::<Result<_>>()?;
                Track::Curve(Curve {
                    kind,
                    tolerance,
                    lattice,
                    timeline,
                    components,
                })
            }
            ChannelEntry::Steps(values) => {
                let changes = steps::read(&mut models, &mut coder, values.len(), end, &mut items)?;
                Track::Steps(Steps { values, changes })
            }
        };
        channels.push(Channel { name, track });
    }
    coder.check()?;
    if items.count != 0 {
        return Err(Error::malformed("it has fewer samples than it states"));
    }
    scene::restore(&header.packed_scene, &mut channels, budget)?;
    let root =
        RootChannels::find(&channels).map_err(|error| Error::malformed(error.to_string()))?;
    let ghost = Ghost {
        tick_rate: header.tick_rate,
        duration: header.duration,
        channels,
        events,
        root,
    };
    match header.ghost == Some(ghost.space()) {
        true => Ok(ghost),
        false => Err(Error::malformed(
            "its header and its channels disagree on 2D or 3D",
        )),
    }
}

/// The tick `gap` after `tick`, if that is within the run.
fn tick_after(tick: u32, gap: u64, end: u32) -> Result<u32> {
    match gap.checked_add(tick.into()) {
        Some(next) if next <= end.into() => Ok(next as u32),
        _ => Err(Error::malformed(format!(
            "a gap of {gap} ticks goes past its duration"
        ))),
    }
}
