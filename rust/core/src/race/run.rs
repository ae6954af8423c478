//! A ghost with its time, and whether it belongs on a level.

use std::sync::Arc;

use super::LapStart;
use crate::ghost::Ghost;
use crate::ghost::layout::CLIP;
use crate::header::{Label, Lap};
use crate::{Document, Error, Result};

/// The level that is being raced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Level {
    /// Ghosts with another id are refused.
    pub id: String,
    /// Ghosts with another revision are outdated.
    pub revision: i64,
    /// Where the id comes from.
    pub naming: LevelNaming,
}

/// How a level got its id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LevelNaming {
    /// The game gave it.
    #[default]
    ByGame,
    /// The game gave none, so it is named after its scene. Ghosts that name no level may be its own.
    ByScene,
}

impl Level {
    /// A level that the game has named.
    pub fn new(id: &str, revision: i64) -> Self {
        Self {
            id: id.into(),
            revision,
            naming: LevelNaming::ByGame,
        }
    }

    /// The level under which the files of all levels without an id were once saved, if this is one.
    pub(super) fn unnamed(&self) -> Option<Self> {
        let is_named_by_scene = self.naming == LevelNaming::ByScene && !self.id.is_empty();
        is_named_by_scene.then(|| Self::new("", self.revision))
    }

    /// Takes a document as a run of this level, of any revision, or says why it is not one.
    pub fn admit(&self, document: Document) -> Result<Run> {
        let ghost = document.ghost.clone().ok_or(Error::Missing("ghost"))?;
        self.check(&document.label)?;
        refuse_clip(&ghost)?;
        Ok(Run {
            document: Arc::new(document),
            ghost,
        })
    }

    /// Whether a run was made on another revision, so that its time cannot be compared.
    pub fn outdates(&self, label: &Label) -> bool {
        label.level_revision != self.revision
    }

    pub(super) fn check(&self, label: &Label) -> Result<()> {
        let (found, wanted) = (&label.level_id, &self.id);
        if found == wanted || (found.is_empty() && self.naming == LevelNaming::ByScene) {
            return Ok(());
        }
        // The id is a stranger's, and may be as long as the file.
        let found: String = found.chars().take(100).collect();
        Err(Error::Invalid(format!(
            "the ghost is from level {found:?}, not {wanted:?}"
        )))
    }
}

/// A clip has no one character to measure a gap to, and would cover the screen.
pub(super) fn refuse_clip(ghost: &Ghost) -> Result<()> {
    match ghost.track(CLIP) {
        Some(_) => Err(Error::Invalid(
            "it is a clip of a whole level, not a character's ghost".into(),
        )),
        None => Ok(()),
    }
}

/// Runs of one kind are ranked among themselves, and never displace those of another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RunKind {
    /// One lap that did not follow another.
    #[default]
    StandingLap,
    /// One lap that began at speed, where the lap before it ended.
    FlyingLap,
    /// A race of this many laps, which is two or more.
    Race(usize),
}

impl RunKind {
    /// The kind of a run of `lap_count` laps that began so.
    pub fn new(lap_count: usize, start: LapStart) -> Self {
        match lap_count {
            2.. => Self::Race(lap_count),
            _ if start.flying => Self::FlyingLap,
            _ => Self::StandingLap,
        }
    }

    /// The kind of a run of `lap_count` laps that follows no other.
    pub fn standing(lap_count: usize) -> Self {
        Self::new(lap_count, LapStart::default())
    }

    /// The kind of the run that has this label.
    pub fn of(label: &Label) -> Self {
        let kind = |lap: &Lap| {
            let (early, flying) = (lap.start_early, lap.flying);
            Self::new(lap.lap_ends.len() + 1, LapStart { early, flying })
        };
        label.lap.as_ref().map(kind).unwrap_or_default()
    }

    /// How many laps such a run has.
    pub fn lap_count(self) -> usize {
        match self {
            Self::Race(count) => count,
            Self::StandingLap | Self::FlyingLap => 1,
        }
    }
}

/// A document that holds a ghost. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Run {
    document: Arc<Document>,
    ghost: Arc<Ghost>,
}

impl Run {
    pub(super) fn new(label: Label, ghost: Arc<Ghost>) -> Self {
        let document = Arc::new(Document {
            label,
            ghost: Some(ghost.clone()),
            replay: None,
        });
        Self { document, ghost }
    }

    /// Everything that its file holds.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Its poses.
    pub fn ghost(&self) -> &Ghost {
        &self.ghost
    }

    pub(super) fn shared_ghost(&self) -> &Arc<Ghost> {
        &self.ghost
    }

    /// Seconds of penalties.
    pub fn penalty(&self) -> f64 {
        self.lap().map_or(0.0, |lap| lap.penalty)
    }

    /// The lap time at the ghost's first pose.
    pub fn start_early(&self) -> f64 {
        self.lap().map_or(0.0, |lap| lap.start_early)
    }

    /// The lap time, with penalties.
    pub fn time(&self) -> f64 {
        self.document.label.lap_time(self.ghost.duration())
    }

    /// The time at each gate.
    pub fn splits(&self) -> &[f64] {
        self.lap().map_or(&[], |lap| &lap.splits)
    }

    /// The time at the end of each lap but the last.
    pub fn lap_ends(&self) -> &[f64] {
        self.lap().map_or(&[], |lap| &lap.lap_ends)
    }

    fn lap(&self) -> Option<&Lap> {
        self.document.label.lap.as_ref()
    }
}
