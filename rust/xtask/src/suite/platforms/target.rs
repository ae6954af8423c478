//! The names that `cargo xtask platforms` takes.

use std::fmt;
use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::system::System;

#[derive(Clone, Copy)]
pub enum Target {
    /// One that runs the engine tests in an exported game.
    System(System),
    Android,
    Csharp,
}

impl ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Target>> = LazyLock::new(|| {
            let systems = System::value_variants().iter().copied().map(Target::System);
            systems.chain([Target::Android, Target::Csharp]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::System(system) => system.to_possible_value(),
            Self::Android => Some(
                PossibleValue::new("android").help("Nowhere: the library is built and inspected"),
            ),
            Self::Csharp => {
                Some(PossibleValue::new("csharp").help("This machine, in a Godot that runs C#"))
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
