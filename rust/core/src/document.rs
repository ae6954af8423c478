//! A whole file, decoded.

use std::sync::Arc;

use crate::container::{Container, FileWriter};
use crate::ghost::Ghost;
use crate::header::{Header, Label};
use crate::replay::Replay;
use crate::{Budget, Error, Limits, Result};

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

    /// Checks and decodes a whole file.
    pub fn read(bytes: &[u8], limits: &Limits) -> Result<Self> {
        let mut budget = Budget::new(limits);
        let container = Container::read(bytes, &mut budget)?;
        Self::decode(&container, &mut budget)
    }

    /// Decodes the sections of a file.
    pub fn decode(container: &Container<'_>, budget: &mut Budget) -> Result<Self> {
        let header = &container.header;
        let ghost = header
            .ghost
            .map(|_| crate::ghost::wire::read(container, budget))
            .transpose()?;
        let replay = header.replay.then(|| Replay::read(container, budget));
        Ok(Self {
            label: header.label.clone(),
            ghost: ghost.map(Arc::new),
            replay: replay.transpose()?.map(Arc::new),
        })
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
        })
    }

    /// The file. Fails if its size, length or header would be refused by a reader with `limits`.
    pub fn write(&self, limits: &Limits) -> Result<Vec<u8>> {
        let header = self.header()?;
        let mut writer = FileWriter::default();
        if let Some(ghost) = &self.ghost {
            crate::ghost::wire::write(ghost, &mut writer);
        }
        if let Some(replay) = &self.replay {
            replay.write(&mut writer);
        }
        let file = writer.finish(&header, limits)?;
        crate::container::read_header(&file, limits)?;
        Ok(file)
    }
}
