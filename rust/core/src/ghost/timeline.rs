//! The ticks at which a curve was sampled. Knots lie on them, so a file counts samples, not ticks.

/// Evenly spaced samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct SampleRun {
    /// Ticks from each sample to the next.
    pub gap: u32,
    /// The number of the run's last sample. The timeline's first sample is number 0.
    pub end_sample: u32,
    /// The tick of that sample.
    pub end_tick: u32,
}

/// A first tick, then runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Timeline {
    pub first_tick: u32,
    pub runs: Vec<SampleRun>,
}

impl Timeline {
    /// With one sample.
    pub fn starting_at(first_tick: u32) -> Self {
        Self {
            first_tick,
            runs: Vec::new(),
        }
    }

    /// That of the last sample.
    pub fn last_tick(&self) -> u32 {
        self.runs.last().map_or(self.first_tick, |run| run.end_tick)
    }

    /// The last sample's number, which is one less than their count.
    pub fn last_sample(&self) -> u32 {
        self.runs.last().map_or(0, |run| run.end_sample)
    }

    /// Adds `count` samples, `gap` ticks apart. The caller keeps the last tick within `u32`.
    pub fn extend(&mut self, gap: u32, count: u32) {
        let run = SampleRun {
            gap,
            end_sample: self.last_sample() + count,
            end_tick: self.last_tick() + gap * count,
        };
        match self.runs.last_mut() {
            Some(last) if last.gap == gap => *last = run,
            _ => self.runs.push(run),
        }
    }

    /// The same without the runs that end at or before `tick`.
    pub fn since(&self, tick: u32) -> Self {
        let (dropped, kept) = self
            .runs
            .split_at(self.runs.partition_point(|run| run.end_tick <= tick));
        let (first_tick, first_sample) = dropped
            .last()
            .map_or((self.first_tick, 0), |run| (run.end_tick, run.end_sample));
        let runs = kept.iter().map(|run| SampleRun {
            end_sample: run.end_sample - first_sample,
            ..*run
        });
        Self {
            first_tick,
            runs: runs.collect(),
        }
    }

    /// The tick of a sample up to [`last_sample`](Self::last_sample).
    pub fn tick_of(&self, sample: u32) -> u32 {
        let run = self
            .runs
            .get(self.runs.partition_point(|run| run.end_sample < sample));
        run.map_or(self.first_tick, |run| {
            run.end_tick - (run.end_sample - sample) * run.gap
        })
    }

    /// The number of the sample at `tick`, which must be one of the timeline's.
    pub fn sample_at(&self, tick: u32) -> u32 {
        let run = self
            .runs
            .get(self.runs.partition_point(|run| run.end_tick < tick));
        run.map_or(0, |run| run.end_sample - (run.end_tick - tick) / run.gap)
    }
}
