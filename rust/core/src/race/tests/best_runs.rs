use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use proptest::prelude::*;

use super::*;
use crate::race::{BestRuns, Folder, RunStore, VoidReason, check};

/// A folder in memory. Clones share it.
#[derive(Clone, Debug, Default)]
struct Disk {
    files: Rc<RefCell<BTreeMap<String, Vec<u8>>>>,
    /// How many more changes work, if they are to fail.
    changes_left: Rc<Cell<Option<u32>>>,
}

impl Disk {
    fn change(&self) -> Result<(), String> {
        let left = self.changes_left.get();
        self.changes_left
            .set(left.map(|left| left.saturating_sub(1)));
        if left == Some(0) {
            Err("the disk is full".into())
        } else {
            Ok(())
        }
    }

    fn run_store(&self, revision: i64) -> RunStore<Self> {
        RunStore::open(self.clone(), level(revision), Limits::FORMAT)
    }

    fn records(&self, revision: i64) -> BestRuns<Self> {
        BestRuns::new(level(revision), Some(self.run_store(revision)))
    }

    fn time_in(&self, name: &str) -> f64 {
        Document::read(&self.read(name).unwrap(), &Limits::FORMAT)
            .unwrap()
            .header()
            .unwrap()
            .lap_time()
    }
}

impl Folder for Disk {
    fn names(&self) -> Vec<String> {
        self.files.borrow().keys().cloned().collect()
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        self.files
            .borrow()
            .get(name)
            .cloned()
            .ok_or("not found".into())
    }

    fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), String> {
        self.change()?;
        self.files.borrow_mut().insert(name.into(), bytes.into());
        Ok(())
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<(), String> {
        self.change()?;
        let mut files = self.files.borrow_mut();
        let bytes = files.remove(from).unwrap();
        assert!(files.insert(to.into(), bytes).is_none(), "{to} was in use");
        Ok(())
    }

    fn path(&self, name: &str) -> String {
        name.into()
    }
}

fn run(seconds: u32, level: &Level) -> Run {
    let mut lap = started(rules(0, 0));
    drive(&mut lap, seconds * 60);
    finish(&mut lap, level).unwrap()
}

fn times(records: &BestRuns<Disk>) -> Vec<f64> {
    records.ranked().iter().map(Run::time).collect()
}

#[test]
fn only_a_strictly_faster_run_replaces_the_best() {
    let disk = Disk::default();
    let mut records = disk.records(1);
    let first = run(10, &level(1));
    assert_eq!(records.submit(&first, 1), (true, Ok(())));
    for slower in [12, 10] {
        assert!(!records.submit(&run(slower, &level(1)), 1).0);
        assert!(records.best() == Some(&first));
    }
    assert!(records.submit(&run(9, &level(1)), 1).0);
    assert_eq!(
        (disk.names(), disk.time_in("hill.ghost")),
        (vec!["hill.ghost".into()], 9.0)
    );
}

#[test]
fn the_best_few_are_kept_with_the_fastest_under_the_first_name() {
    let disk = Disk::default();
    let mut records = disk.records(1);
    for seconds in [7, 9, 8, 10, 5, 6] {
        records.submit(&run(seconds, &level(1)), 3).1.unwrap();
        assert_eq!(disk.time_in("hill.ghost"), times(&records)[0]);
    }
    assert_eq!(times(&disk.records(1)), [5.0, 6.0, 7.0]);
    assert_eq!(disk.names(), ["hill.2.ghost", "hill.3.ghost", "hill.ghost"]);
}

#[test]
fn an_outdated_best_stands_in_until_a_lap_is_driven_and_is_kept() {
    let disk = Disk::default();
    disk.records(1).submit(&run(5, &level(1)), 1).1.unwrap();
    let mut records = disk.records(2);
    assert!(level(2).outdates(records.best().unwrap()));
    assert_eq!(records.submit(&run(8, &level(2)), 1), (true, Ok(())));
    assert_eq!(
        [disk.time_in("hill.ghost"), disk.time_in("hill.2.ghost")],
        [8.0, 5.0]
    );
    assert_eq!(times(&disk.records(1)), [5.0]);
}

#[test]
fn a_file_that_cannot_be_used_is_stepped_around() {
    let bytes = |level: &Level| run(1, level).document().write(&Limits::FORMAT).unwrap();
    let mut damaged = bytes(&level(1));
    *damaged.last_mut().unwrap() ^= 1;
    let foreign = bytes(&Level {
        id: "dale".into(),
        revision: 1,
    });
    for (bad, cause) in [
        (damaged, "damaged"),
        (foreign, "from level \"dale\""),
        (vec![], "hill.ghost"),
    ] {
        let mut disk = Disk::default();
        let mut records = disk.records(1);
        records.submit(&run(9, &level(1)), 1).1.unwrap();
        let mut latest = disk.run_store(1);
        // It goes bad after it was read.
        disk.write("hill.ghost", &bad).unwrap();
        assert_eq!(records.submit(&run(8, &level(1)), 1), (true, Ok(())));
        assert_eq!(times(&disk.records(1)), [8.0]);
        latest.keep_latest(&run(12, &level(1))).unwrap();
        assert_eq!(disk.time_in("hill.2.ghost"), 12.0);
        assert_eq!(disk.read("hill.ghost").unwrap(), bad);
        assert!(
            disk.run_store(1).problem().unwrap().contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn a_disk_that_fails_at_any_step_loses_nothing() {
    for changes in 0..5 {
        let disk = Disk::default();
        disk.records(1).submit(&run(9, &level(1)), 2).1.unwrap();
        let mut records = disk.records(1);
        disk.changes_left.set(Some(changes));
        let (is_best, saved) = records.submit(&run(8, &level(1)), 2);
        assert_eq!((is_best, saved.is_ok()), (true, changes > 0));
        assert_eq!(
            times(&disk.records(1)),
            if changes > 0 {
                vec![8.0, 9.0]
            } else {
                vec![9.0]
            }
        );
    }
}

#[derive(Clone, Debug)]
enum Call {
    Start { strict: bool },
    Drive(u32),
    Advance(f64),
    See(f64),
    Gate(usize),
    Penalty(f64),
    Pause,
    Invalidate,
    Abandon,
    Finish { keep: usize },
    DiskFailsAfter(Option<u32>),
    Restart,
}

fn call() -> impl Strategy<Value = Call> {
    let odd = || prop::sample::select(vec![0.0, 0.5, -0.01, f64::NAN, f64::INFINITY]);
    prop_oneof![
        4 => any::<bool>().prop_map(|strict| Call::Start { strict }),
        12 => (0..20u32).prop_map(Call::Drive),
        12 => (0..3usize).prop_map(Call::Gate),
        5 => (0..4usize).prop_map(|keep| Call::Finish { keep }),
        1 => odd().prop_map(Call::Advance),
        1 => odd().prop_map(Call::See),
        1 => odd().prop_map(Call::Penalty),
        1 => prop::sample::select(vec![Call::Pause, Call::Invalidate, Call::Abandon]),
        1 => prop::option::of(0..3u32).prop_map(Call::DiskFailsAfter),
        1 => Just(Call::Restart),
    ]
}

/// The rules once more, as plainly as they can be put.
#[derive(Default)]
struct Referee {
    running: bool,
    strict: bool,
    fouled: bool,
    gates: usize,
    driven: f64,
    penalty: f64,
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_sequence_of_calls_makes_the_best_slower_or_invalid(calls in prop::collection::vec(call(), 0..300)) {
        let disk = Disk::default();
        let (mut lap, mut records, mut referee) = (LapTimer::default(), disk.records(1), Referee::default());
        let (mut best, mut best_saved) = (f64::MAX, f64::MAX);
        let time = |records: &BestRuns<Disk>| records.best().map_or(f64::MAX, Run::time);
        for call in calls {
            match call {
                Call::Start { strict } => {
                    lap.start(rules(2, if strict { check::ALL & !check::JUMP } else { 0 }), 60, true);
                    lap.observe(Some(at(0.0)));
                    referee = Referee { running: true, strict, ..Referee::default() };
                }
                Call::Drive(ticks) => {
                    drive(&mut lap, ticks);
                    referee.driven += f64::from(ticks) * TICK;
                }
                Call::Advance(delta) => {
                    lap.advance(delta);
                    referee.fouled |= !delta.is_finite() || delta < 0.0;
                    referee.driven += delta;
                }
                Call::See(x) => {
                    lap.observe(Some(at(x)));
                    referee.fouled |= !x.is_finite();
                }
                Call::Gate(index) => {
                    lap.pass_gate(index);
                    referee.gates += usize::from(index == referee.gates && index < 2);
                }
                Call::Penalty(seconds) => {
                    lap.add_penalty(seconds);
                    if seconds == 0.5 {
                        referee.penalty += seconds;
                        referee.fouled |= referee.strict;
                    }
                }
                Call::Pause => {
                    lap.report(VoidReason::Pause);
                    referee.fouled |= referee.strict;
                }
                Call::Invalidate => {
                    lap.report(VoidReason::Game("cut".into()));
                    referee.fouled = true;
                }
                Call::Abandon => {
                    lap.abandon();
                    referee.running = false;
                }
                Call::Finish { keep } => {
                    let Referee { running, fouled, gates, driven, penalty, .. } = std::mem::take(&mut referee);
                    let run = finish(&mut lap, &level(1));
                    prop_assert_eq!(run.is_some(), running && !fouled && gates == 2 && driven > 0.0);
                    if let Some(run) = run {
                        let (is_best, saved) = records.submit(&run, keep);
                        prop_assert_eq!(is_best, driven + penalty < best - 1e-6);
                        best = best.min(driven + penalty);
                        best_saved = if saved.is_ok() { best_saved.min(driven + penalty) } else { best_saved };
                        prop_assert!((time(&disk.records(1)) - best_saved).abs() < 1e-6);
                    }
                }
                Call::DiskFailsAfter(changes) => disk.changes_left.set(changes),
                Call::Restart => (records, best) = (disk.records(1), best_saved),
            }
            prop_assert!((time(&records) - best).abs() < 1e-6);
        }
    }
}
