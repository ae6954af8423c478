//! The engine tests that cannot apply on a system, each with its reason.

use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;

use super::system::System;
use crate::folders;
use crate::godot::Script;

const FILE: &str = "tests/platforms/skipped.txt";

/// What a file's comment line asks for that no exported game has.
const NEEDS: [(&str, &str); 5] = [
    ("linux", "it runs programs of this machine"),
    ("editor", "it runs in the editor"),
    ("ghost", "it runs `ghost` on the project's folder"),
    ("forge", "it runs a program of this machine"),
    ("api files", "it reads files of this machine"),
];

pub struct SkipList(Vec<Skip>);

struct Skip {
    systems: Vec<System>,
    file: String,
    /// `None` for the whole file.
    function: Option<String>,
    reason: String,
}

impl SkipList {
    pub fn read() -> Result<Self> {
        let text = folders::read_text(&folders::root().join(FILE))?;
        let is_entry = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let skips: Result<_> = text.lines().filter(is_entry).map(parse).collect();
        skips.map(Self)
    }

    pub fn reason_for_file(&self, system: System, script: &Script) -> Option<&str> {
        if let Some((_, reason)) = NEEDS.iter().find(|(word, _)| script.asks(word)) {
            return Some(reason);
        }
        if script.asks("display") && !system.is_browser() {
            return Some("it needs a window, and the game runs headless");
        }
        let whole = self.of(system, script).find(|it| it.function.is_none());
        whole.map(|skip| skip.reason.as_str())
    }

    /// The functions to leave out, and why.
    pub fn functions(&self, system: System, script: &Script) -> Vec<(&str, &str)> {
        self.of(system, script)
            .filter_map(|skip| Some((skip.function.as_deref()?, skip.reason.as_str())))
            .collect()
    }

    fn of(&self, system: System, script: &Script) -> impl Iterator<Item = &Skip> {
        let applies = move |it: &&Skip| it.systems.contains(&system) && it.file == script.path;
        self.0.iter().filter(applies)
    }
}

fn parse(line: &str) -> Result<Skip> {
    let [systems, test, reason] = Vec::from_iter(line.split('|').map(str::trim))[..] else {
        bail!("{FILE}: expected SYSTEMS | TEST | REASON: {line}");
    };
    let system = |name| System::from_str(name, false).map_err(|error| anyhow!("{FILE}: {error}"));
    let mut names = test.split(' ').map(String::from);
    Ok(Skip {
        systems: match systems {
            "all" => System::value_variants().into(),
            "browsers" => {
                let systems = System::value_variants().iter().copied();
                systems.filter(|system| system.is_browser()).collect()
            }
            names => names.split(' ').map(system).collect::<Result<_>>()?,
        },
        file: names.next().unwrap_or_default(),
        function: names.next(),
        reason: reason.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::godot::{Project, TIMEOUT};

    #[test]
    fn each_skip_names_a_test_that_exists_and_has_a_reason() {
        let project = Project::open(&folders::root().join("tests")).unwrap();
        for skip in SkipList::read().unwrap().0 {
            let script = Script::open(&project, &skip.file, TIMEOUT).unwrap();
            if let Some(function) = &skip.function {
                assert!(script.has_function(function), "{} {function}", skip.file);
            }
            assert!(!skip.reason.is_empty(), "{}", skip.file);
        }
    }
}
