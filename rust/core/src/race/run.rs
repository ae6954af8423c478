//! A ghost with its time, and whether it belongs on a level.

use std::sync::Arc;

use crate::ghost::Ghost;
use crate::{Document, Error, Result};

/// The level that is being raced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Level {
    /// Ghosts with another id are refused.
    pub id: String,
    /// Ghosts with another revision are outdated.
    pub revision: i64,
}

impl Level {
    /// Takes a document as a run of this level, of any revision, or says why it is not one.
    pub fn admit(&self, document: Document) -> Result<Run> {
        let ghost = document.ghost.clone().ok_or(Error::Missing("ghost"))?;
        let (found, wanted) = (&document.label.level_id, &self.id);
        if found != wanted {
            let found: String = found.chars().take(100).collect();
            return Err(Error::Invalid(format!(
                "the ghost is from level {found:?}, not {wanted:?}"
            )));
        }
        Ok(Run {
            document: Arc::new(document),
            ghost,
        })
    }

    /// Whether `run` was made on another revision, so that its time cannot be compared.
    pub fn outdates(&self, run: &Run) -> bool {
        run.document.label.level_revision != self.revision
    }
}

/// A document that holds a ghost. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Run {
    document: Arc<Document>,
    ghost: Arc<Ghost>,
}

impl Run {
    /// Everything that its file holds.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Its poses.
    pub fn ghost(&self) -> &Ghost {
        &self.ghost
    }

    /// Seconds of penalties.
    pub fn penalty(&self) -> f64 {
        self.document
            .label
            .lap
            .as_ref()
            .map_or(0.0, |lap| lap.penalty)
    }

    /// The lap time, with penalties.
    pub fn time(&self) -> f64 {
        self.ghost.duration() + self.penalty()
    }

    /// The lap time at each gate.
    pub fn splits(&self) -> &[f64] {
        self.document
            .label
            .lap
            .as_ref()
            .map_or(&[], |lap| &lap.splits)
    }

    /// Whether it is strictly faster. Sums that differ only by rounding are a tie.
    pub fn beats(&self, other: &Self) -> bool {
        self.time() < other.time() - 1e-9
    }

    /// Whether any other clone of it exists.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.document) > 1
    }
}

/// Runs are equal only if they are clones of one.
impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.document, &other.document)
    }
}
