//! The game's own `RandomNumberGenerator`s, which start from the wall clock.
//!
//! Wherever one is made or kept, it is met when it is first used. Unless the game has seeded it, it
//! then gets a seed from the recording's, which costs no byte. Only one that is older than the
//! recording may have been seeded unseen, so an unchanged game's file holds its state.

use std::collections::HashSet;

use ghost_core::Value;
use godot::classes::RandomNumberGenerator;
use godot::prelude::*;

use super::questions::Trust;
use super::{StandIns, next_serial, serial_of, while_running};
use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall, StandIn};
use crate::engine::sweeper::Sweeper;

/// The question under which a file answers each first use of a generator: with its seed and state,
/// or with null for one that is seeded from the recording.
const QUESTION: &str = "RandomNumberGenerator.state";

/// The methods that show something of a generator's state.
const USES: [EngineMethod; 8] = [
    EngineMethod("RandomNumberGenerator", "randi", 2_455_072_627),
    EngineMethod("RandomNumberGenerator", "randf", 191_475_506),
    EngineMethod("RandomNumberGenerator", "randfn", 837_325_100),
    EngineMethod("RandomNumberGenerator", "randf_range", 4_269_894_367),
    EngineMethod("RandomNumberGenerator", "randi_range", 50_157_827),
    EngineMethod("RandomNumberGenerator", "rand_weighted", 4_189_642_986),
    EngineMethod("RandomNumberGenerator", "get_seed", 2_455_072_627),
    EngineMethod("RandomNumberGenerator", "get_state", 3_905_245_786),
];

/// Stands in for every method that reads or seeds a generator, for as long as the results are kept.
pub(super) fn intercept() -> impl Iterator<Item = Interception> {
    let others: [(_, &dyn StandIn); 3] = [
        (
            EngineMethod("RandomNumberGenerator", "set_seed", 1_286_410_249),
            &on_seeding,
        ),
        (
            EngineMethod("RandomNumberGenerator", "set_state", 1_286_410_249),
            &on_seeding,
        ),
        (
            EngineMethod("RandomNumberGenerator", "randomize", 3_218_959_716),
            &on_randomize,
        ),
    ];
    let uses = USES.map(|method| (method, &on_use as &dyn StandIn));
    (uses.into_iter().chain(others))
        .filter_map(|(method, stand_in)| Interception::new(method, stand_in))
}

/// The generators whose numbers are the same in every run.
pub(super) struct KnownGenerators {
    /// Those that the game or the recording has seeded. Some may have been freed.
    ids: HashSet<InstanceId>,
    sweeper: Sweeper,
    /// The running number of an object that was made when the recorded game began.
    first_serial: u64,
}

impl KnownGenerators {
    /// Call it as the recorded game begins: any generator that exists by then counts as old.
    pub fn new() -> Self {
        Self {
            ids: HashSet::new(),
            sweeper: Sweeper::default(),
            first_serial: next_serial(),
        }
    }

    /// Returns whether the generator is new.
    fn add(&mut self, id: InstanceId) -> bool {
        self.sweeper.sweep_if_due(self.ids.len(), || {
            self.ids.retain(|id| id.lookup_validity());
            self.ids.len()
        });
        self.ids.insert(id)
    }
}

/// Stands in for `set_seed` and `set_state`. A generator that the game seeds gives the same numbers
/// anyway, so it is only marked as known.
fn on_seeding(call: &ScriptCall<'_>) -> Variant {
    while_running(|stand_ins| Some(stand_ins.generators.add(call.object_id()?)));
    call.original()
}

/// Stands in for `randomize`, and gives the generator a seed from the recording in place of one
/// from the clock.
fn on_randomize(call: &ScriptCall<'_>) -> Variant {
    let seed = while_running(|stand_ins| {
        stand_ins.generators.add(call.object_id()?);
        Some(stand_ins.make_seed())
    });
    match seed.zip(call.object::<RandomNumberGenerator>()) {
        Some((seed, mut generator)) => generator.set_seed(seed as u64),
        None => return call.original(),
    }
    Variant::nil()
}

/// Seeds a generator that is met for the first time, before it answers.
fn on_use(call: &ScriptCall<'_>) -> Variant {
    while_running(|stand_ins| {
        if stand_ins.generators.add(call.object_id()?) {
            on_first_use(call.object()?, stand_ins);
        }
        Some(())
    });
    call.original()
}

/// Gives it the recorded state if it is older than the recording, and else a seed.
fn on_first_use(mut generator: Gd<RandomNumberGenerator>, stand_ins: &mut StandIns) {
    let is_old = serial_of(generator.instance_id()) < stand_ins.generators.first_serial;
    let mut stored = Value::Nil;
    if is_old {
        stored = Value::Int64s(vec![
            generator.get_seed() as i64,
            generator.get_state() as i64,
        ]);
    }
    // A resource may be loaded already in one run and not in the other, so the file decides.
    if let Some(answers) = &mut stand_ins.answers
        && godot::init::is_main_thread()
    {
        let (role, part) = (stand_ins.role, stand_ins.part);
        let recorded = answers.exchange(QUESTION, Trust::Generator, stored.clone(), role, part);
        stored = recorded.unwrap_or(stored);
    }
    match &stored {
        Value::Int64s(numbers) if let [seed, state] = numbers[..] => {
            // Seeding resets the state, so it comes first.
            generator.set_seed(seed as u64);
            generator.set_state(state as u64);
        }
        _ => generator.set_seed(stand_ins.make_seed() as u64),
    }
}
