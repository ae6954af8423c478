//! A run whose time is known before its ghost is.
//!
//! Ranking needs only a header. Decoding a file, or finishing a recording, can take longer than a
//! frame, so it is done by whichever thread first needs the result.

use std::sync::{Arc, LazyLock, OnceLock};

use super::run::refuse_clip;
use super::{Level, Run, RunKind};
use crate::container::Container;
use crate::ghost::{Ghost, Space};
use crate::header::Label;
use crate::replay::Replay;
use crate::{Budget, Document, Error, Limits, Result};

type MakeGhost = Box<dyn FnOnce() -> Result<Arc<Ghost>> + Send>;

/// A ghost that is made when it is first asked for. Cloning shares it.
#[derive(Clone, Debug)]
pub struct LazyGhost(Arc<LazyLock<Result<Arc<Ghost>>, MakeGhost>>);

impl LazyGhost {
    /// A ghost that `make` will give.
    pub fn new(make: impl FnOnce() -> Result<Ghost> + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(|| make().map(Arc::new)))))
    }

    /// A ghost that is made already.
    pub fn ready(ghost: Arc<Ghost>) -> Self {
        let ready = Self(Arc::new(LazyLock::new(Box::new(|| Ok(ghost)))));
        LazyLock::force(&ready.0);
        ready
    }

    /// Makes the ghost, or waits for the thread that is making it.
    pub fn get(&self) -> std::result::Result<&Arc<Ghost>, &Error> {
        LazyLock::force(&self.0).as_ref()
    }

    /// Whether [`get`](Self::get) would return at once.
    pub fn is_ready(&self) -> bool {
        LazyLock::get(&self.0).is_some()
    }
}

/// A run of a level, from a file or just driven. Cloning shares it.
#[derive(Clone, Debug)]
pub struct LazyRun(Arc<LazyRunContent>);

#[derive(Debug)]
struct LazyRunContent {
    label: Label,
    duration: f64,
    space: Space,
    ghost: LazyGhost,
    /// Decoded apart from the ghost, as racing has no use for it.
    replay: OnceLock<Result<Option<Arc<Replay>>>>,
    /// The file that the run was read from or saved as.
    file: OnceLock<Arc<[u8]>>,
    limits: Limits,
}

impl LazyRun {
    /// A run that was just driven.
    pub fn new(
        label: Label,
        (duration, space): (f64, Space),
        ghost: LazyGhost,
        replay: Option<Arc<Replay>>,
        limits: Limits,
    ) -> Self {
        Self(Arc::new(LazyRunContent {
            label,
            duration,
            space,
            ghost,
            replay: Ok(replay).into(),
            file: OnceLock::new(),
            limits,
        }))
    }

    /// A run that is decoded already.
    pub fn of_run(run: &Run, limits: Limits) -> Self {
        let (ghost, document) = (run.shared_ghost(), run.document());
        Self::new(
            document.label.clone(),
            (ghost.duration(), ghost.space()),
            LazyGhost::ready(ghost.clone()),
            document.replay.clone(),
            limits,
        )
    }

    /// Checks a file's checksums and that it is of `level`, and decodes only its header.
    pub fn of_file(file: Vec<u8>, level: &Level, limits: Limits) -> Result<Self> {
        let header = Container::read(&file, &mut Budget::new(&limits))?.header;
        let space = header.ghost.ok_or(Error::Missing("ghost"))?;
        level.check(&header.label)?;
        let file: Arc<[u8]> = file.into();
        let bytes = file.clone();
        let ghost = LazyGhost::new(move || {
            let mut budget = Budget::new(&limits);
            let container = Container::read(&bytes, &mut budget)?;
            let ghost = crate::ghost::wire::read(&container, &mut budget)?;
            refuse_clip(&ghost).map(|()| ghost)
        });
        Ok(Self(Arc::new(LazyRunContent {
            label: header.label,
            duration: header.duration,
            space,
            ghost,
            replay: if header.replay {
                OnceLock::new()
            } else {
                Ok(None).into()
            },
            file: file.into(),
            limits,
        })))
    }

    /// What the game says of it.
    pub fn label(&self) -> &Label {
        &self.0.label
    }

    /// Whether it is 2D or 3D.
    pub fn space(&self) -> Space {
        self.0.space
    }

    /// The length of its ghost, in seconds.
    pub fn duration(&self) -> f64 {
        self.0.duration
    }

    /// The lap time, with penalties.
    pub fn time(&self) -> f64 {
        self.0.label.lap_time(self.0.duration)
    }

    /// Which runs it is ranked among.
    pub fn kind(&self) -> RunKind {
        RunKind::of(&self.0.label)
    }

    /// Whether it is strictly faster. Sums that differ only by rounding are a tie.
    pub fn beats(&self, other: &Self) -> bool {
        self.time() < other.time() - 1e-9
    }

    /// Its poses.
    pub fn ghost(&self) -> &LazyGhost {
        &self.0.ghost
    }

    /// Why it cannot be raced, if making its ghost has been tried and has failed.
    pub fn fault(&self) -> Option<&Error> {
        self.0.ghost.is_ready().then(|| self.0.ghost.get().err())?
    }

    /// The ghost and the label, without the replay.
    pub fn to_run(&self) -> Result<Run> {
        let ghost = self.0.ghost.get().map_err(Error::clone)?;
        Ok(Run::new(self.0.label.clone(), ghost.clone()))
    }

    /// Whether [`replay`](Self::replay) would return at once.
    pub fn is_replay_ready(&self) -> bool {
        self.0.replay.get().is_some()
    }

    /// The replay that proves it, if it has one.
    pub fn replay(&self) -> Result<Option<Arc<Replay>>> {
        let decode = || {
            let mut budget = Budget::new(&self.0.limits);
            let container = Container::read(self.file()?, &mut budget)?;
            Ok(Some(Arc::new(Replay::read(&container, &mut budget)?)))
        };
        self.0.replay.get_or_init(decode).clone()
    }

    /// Everything that its file holds.
    pub fn document(&self) -> Result<Document> {
        Ok(Document {
            replay: self.replay()?,
            ..self.to_run()?.document().clone()
        })
    }

    /// Its file, which is encoded now if it has none yet.
    pub fn file(&self) -> Result<&[u8]> {
        if let Some(file) = self.0.file.get() {
            return Ok(file);
        }
        let file = self.document()?.write(&self.0.limits)?;
        Ok(self.0.file.get_or_init(|| file.into()))
    }

    /// Whether it was read from, or saved as, a file with this content.
    pub fn is_file(&self, bytes: &[u8]) -> bool {
        self.0.file.get().is_some_and(|file| **file == *bytes)
    }

    /// Whether any other clone of it exists.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// Runs are equal only if they are clones of one.
impl PartialEq for LazyRun {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
