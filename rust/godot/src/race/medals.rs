//! Reading the `medals` property.

use ghost_core::race::{LazyRun, Level};
use godot::prelude::*;

use super::opponents::admit_rival;
use super::settings::RaceSettings;
use crate::engine::files::{self, Failure};
use crate::ghost::data::GhostData;

pub(super) struct Medal {
    pub name: GString,
    pub time: f64,
    /// The ghost that runs for it, unless it is only a time.
    pub run: Option<LazyRun>,
}

/// A race's medals, fastest first.
#[derive(Default)]
pub(super) struct Medals {
    /// What they were read from. Scripts change a dictionary in place, so no setter would tell.
    source: Option<(VarDictionary, Level)>,
    medals: Vec<Medal>,
}

impl Medals {
    pub fn all(&self) -> &[Medal] {
        &self.medals
    }

    /// The best medal that `time` earns.
    pub fn earned_by(&self, time: f64) -> Option<&Medal> {
        self.medals.iter().find(|medal| time <= medal.time + 1e-9)
    }

    /// Reads the property if it has changed, and returns whether it had.
    pub fn update(&mut self, settings: &RaceSettings, level: &Level) -> bool {
        let is_same = match &self.source {
            Some((medals, old_level)) => *medals == settings.medals && old_level == level,
            None => settings.medals.is_empty(),
        };
        if is_same {
            return false;
        }
        self.source = Some((settings.medals.duplicate_shallow(), level.clone()));
        self.medals.clear();
        for (name, value) in settings.medals.iter_shared() {
            let name = name.stringify();
            match read(&value, level) {
                Ok((time, run)) => self.medals.push(Medal { name, time, run }),
                Err(failure) => settings.misuse(&format!(
                    "the medal \"{name}\" was left out: {}. Correct that entry of medals.",
                    failure.message
                )),
            }
        }
        self.medals.sort_by(|a, b| a.time.total_cmp(&b.time));
        true
    }
}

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
