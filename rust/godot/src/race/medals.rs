//! Reading the `medals` property, whose values may be times, paths of ghosts or `GhostData`.

use ghost_core::race::{LazyRun, Level, Medal, Medals};
use godot::prelude::*;

use super::level_ghosts::admit_rival;
use super::node::GhostRace;
use crate::engine::files::{self, Failure};
use crate::ghost::data::GhostData;

/// A copy of the dictionary that a race's medals were last read from, with the level at that time.
/// Scripts change a dictionary in place, so no setter would tell of a change.
#[derive(Default)]
pub(super) struct MedalsProperty(Option<(VarDictionary, Level)>);

impl MedalsProperty {
    /// The medals, if they or the level differ from last time, which reads the files that they
    /// name. A bad entry is reported and left out.
    pub fn read_if_changed(&mut self, race: &GhostRace, level: &Level) -> Option<Medals> {
        let is_same = match &self.0 {
            Some((medals, old_level)) => *medals == race.medals && old_level == level,
            None => race.medals.is_empty(),
        };
        if is_same {
            return None;
        }
        self.0 = Some((race.medals.duplicate_shallow(), level.clone()));
        let mut medals = Vec::new();
        for (name, value) in race.medals.iter_shared() {
            let name = name.stringify().to_string();
            match read(&value, level) {
                Ok((time, run)) => medals.push(Medal { name, time, run }),
                Err(failure) => race.misuse(&format!(
                    "the medal \"{name}\" was left out: {}. Correct that entry of medals.",
                    failure.message
                )),
            }
        }
        Some(Medals::new(medals))
    }
}

/// One medal's time, and its ghost if it has one. A ghost must be of `level`, and is decoded only when
/// it is raced.
fn read(value: &Variant, level: &Level) -> Result<(f64, Option<LazyRun>), Failure> {
    let run = match value.get_type() {
        VariantType::STRING | VariantType::STRING_NAME => {
            let path = value.stringify();
            LazyRun::of_file(files::read(&path)?.to_vec(), level, files::limits())
                .map_err(|error| Failure::from(error).in_file(&path))?
        }
        VariantType::OBJECT => admit_rival(value.try_to::<Gd<GhostData>>().ok(), level)?,
        _ => {
            let time = value.try_to_relaxed::<f64>().ok().filter(|&it| it > 0.0);
            let cause = "it is not a time above 0, a ghost's path or a GhostData";
            let time = time.ok_or_else(|| ghost_core::Error::Invalid(cause.into()))?;
            return Ok((time, None));
        }
    };
    Ok((run.time(), Some(run)))
}
