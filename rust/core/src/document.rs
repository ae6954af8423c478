//! A whole file, decoded.
//!
//! The ghost and the replay read and write their own sections. What is left for here is what concerns
//! both: the header, and the promise that a file which was written can be read, within the same limits.

use std::sync::Arc;

use crate::container::{Container, FileWriter};
use crate::ghost::{Ghost, Track};
use crate::header::{Header, Label};
use crate::replay::Replay;
use crate::value::EngineCost;
use crate::{Budget, Error, Limits, Result, Value};

/// The content of a `.ghost` or `.replay` file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Document {
    /// What the game says of the run.
    pub label: Label,
    /// What the character looked like.
    pub ghost: Option<Arc<Ghost>>,
    /// What the player did.
    pub replay: Option<Arc<Replay>>,
}

impl Document {
    /// A document with a ghost and an empty label.
    pub fn of_ghost(ghost: Ghost) -> Self {
        Self {
            ghost: Some(Arc::new(ghost)),
            ..Self::default()
        }
    }

    /// Checks and decodes a file. Of a long replay it checks only the start: see [`Replay::read`].
    pub fn read(bytes: &[u8], limits: &Limits) -> Result<Self> {
        let mut budget = Budget::new(limits);
        let container = Container::read(bytes, &mut budget)?;
        Self::decode(&container, &mut budget)
    }

    /// Decodes the sections of a file. `budget` is the one that `container` was read with.
    pub fn decode(container: &Container<'_>, budget: &mut Budget) -> Result<Self> {
        let header = &container.header;
        let ghost = header
            .ghost
            .map(|_| crate::ghost::wire::read(container, budget))
            .transpose()?;
        if let Some(ghost) = &ghost {
            check_ghost_values(ghost, budget)?;
        }
        let replay = header.replay.then(|| Replay::read(container, budget));
        Ok(Self {
            label: header.label.clone(),
            ghost: ghost.map(Arc::new),
            replay: replay.transpose()?.map(Arc::new),
        })
    }

    /// Checks what [`read`](Self::read) left of a long replay, which can take seconds.
    pub fn check_rest(&self) -> Result<()> {
        self.replay.iter().try_for_each(|replay| replay.check())
    }

    /// The header that [`write`](Self::write) gives the file.
    pub fn header(&self) -> Result<Header> {
        let Some(ghost) = &self.ghost else {
            let replay = self.replay.as_ref();
            return Ok(Header {
                label: self.label.clone(),
                ..replay.ok_or(Error::Missing("ghost or replay"))?.header()
            });
        };
        Ok(Header {
            label: self.label.clone(),
            tick_rate: ghost.tick_rate(),
            duration: ghost.duration(),
            ghost: Some(ghost.space()),
            replay: self.replay.is_some(),
            packed_scene: crate::ghost::wire::packed_scene(ghost),
        })
    }

    /// The file. Fails if a reader with `limits` would refuse its size, length, header or values.
    pub fn write(&self, limits: &Limits) -> Result<Vec<u8>> {
        let header = self.header()?;
        let mut writer = FileWriter::default();
        if let Some(ghost) = &self.ghost {
            crate::ghost::wire::write(ghost, &mut writer);
        }
        match &self.replay {
            // A ghost is made for sharing, so its replay goes without the player's saves and journal.
            Some(replay) if self.ghost.is_some() => {
                replay.without_private_parts().write(&mut writer)
            }
            Some(replay) => replay.write(&mut writer),
            None => {}
        }
        let file = writer.finish(&header, limits)?;
        if self.is_worth_reading_back(file.len()) {
            Self::read(&file, limits)?;
        } else {
            crate::container::read_header(&file, limits)?;
        }
        Ok(file)
    }

    /// Reading a file back would double the time of a save, and only a large one can need it.
    fn is_worth_reading_back(&self, file_bytes: usize) -> bool {
        const LARGE_BYTES: usize = 1 << 20;
        file_bytes > LARGE_BYTES || EngineCost::of_all(self.values(), []).is_large()
    }

    /// The values that a reader keeps in memory.
    fn values(&self) -> impl Iterator<Item = &Value> {
        let metadata = (self.label.metadata.iter()).flat_map(|(key, value)| [key, value]);
        let in_ghost = self.ghost.iter().flat_map(|ghost| ghost_values(ghost));
        let user_data = self.replay.iter().map(|replay| &replay.user_data);
        metadata.chain(in_ghost).chain(user_data)
    }
}

/// Each distinct value of its channels, and that of each event.
fn ghost_values(ghost: &Ghost) -> impl Iterator<Item = &Value> {
    let steps = ghost
        .channels()
        .iter()
        .flat_map(|channel| match &channel.track {
            Track::Steps(steps) => steps.values(),
            Track::Curve(_) => &[],
        });
    steps.chain(ghost.events().iter().map(|event| &event.value))
}

/// Each value was checked as it was read. This checks what the engine spends on them together.
fn check_ghost_values(ghost: &Ghost, budget: &mut Budget) -> Result<()> {
    budget.keep(ghost.events().len() * EngineCost::EVENT_BYTES)?;
    let event_names = ghost.events().iter().map(|event| event.name.as_str());
    let together = EngineCost::of_all(ghost_values(ghost), event_names);
    budget.charge_probes(together.probes)?;
    match together.is_large() {
        true => check_step_work(ghost, budget.limits()),
        false => Ok(()),
    }
}

/// A file can go back to a value for nothing, but the engine makes it anew each time.
fn check_step_work(ghost: &Ghost, limits: &Limits) -> Result<()> {
    /// Even on every channel, values up to this fit into a tick.
    const SLIGHT_WORK: u64 = 1024;
    let mut changes = Vec::new();
    for channel in ghost.channels() {
        if let Track::Steps(steps) = &channel.track {
            let work: Vec<_> = (steps.values().iter().map(|it| it.engine_cost().work())).collect();
            let each = (steps.changes().iter()).map(|&(tick, index)| (tick, work[index as usize]));
            changes.extend(each.filter(|&(_, work)| work > SLIGHT_WORK));
        }
    }
    changes.sort_unstable_by_key(|&(tick, _)| tick);
    let (mut budget, mut last_tick) = (Budget::new(limits), 0);
    changes.into_iter().try_for_each(|(tick, work)| {
        budget.pass_ticks(tick - last_tick, ghost.tick_rate());
        last_tick = tick;
        budget.plan_work(work)
    })
}
