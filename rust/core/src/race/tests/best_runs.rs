use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use proptest::prelude::*;

use super::*;
use crate::race::run_store::RunStore;
use crate::race::{
    Disk, FileError, GhostLibrary, GhostSource, KeptRuns, LapStart, LazyRun, LibraryPaths, RunKind,
    VoidReason, check,
};

/// Files in memory. Clones share them.
#[derive(Clone, Debug, Default)]
struct MemoryDisk {
    files: Rc<RefCell<BTreeMap<String, Vec<u8>>>>,
    /// How many more changes work, if they are to fail.
    changes_left: Rc<Cell<Option<u32>>>,
    hides_names: bool,
}

type Library = GhostLibrary<MemoryDisk>;

impl MemoryDisk {
    fn change(&self) -> Result<(), FileError> {
        let left = self.changes_left.get();
        self.changes_left
            .set(left.map(|left| left.saturating_sub(1)));
        if left == Some(0) {
            Err(FileError::System("the disk is full".into()))
        } else {
            Ok(())
        }
    }

    fn records(&self, revision: i64) -> Library {
        let paths = LibraryPaths {
            level: level(revision),
            persist: true,
            rival_path: "download".into(),
            ..LibraryPaths::default()
        };
        GhostLibrary::open(self.clone(), paths, RunKind::default(), Limits::FORMAT)
    }

    fn paths(&self) -> Vec<String> {
        self.files.borrow().keys().cloned().collect()
    }

    fn time_in(&self, path: &str) -> f64 {
        Document::read(&self.read(path).unwrap(), &Limits::FORMAT)
            .unwrap()
            .header()
            .unwrap()
            .lap_time()
    }
}

impl Disk for MemoryDisk {
    type Lock = ();

    fn names(&self, folder: &str) -> Vec<String> {
        let name = |path: &String| Some(path.strip_prefix(folder)?.trim_start_matches('/').into());
        if self.hides_names {
            return Vec::new();
        }
        self.paths().iter().filter_map(name).collect()
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        let file = self.files.borrow().get(path).cloned();
        file.ok_or(FileError::NotFound(path.into()))
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        self.change()?;
        self.files.borrow_mut().insert(path.into(), bytes.into());
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), FileError> {
        self.change()?;
        let mut files = self.files.borrow_mut();
        let bytes = files.remove(from).unwrap();
        assert!(files.insert(to.into(), bytes).is_none(), "{to} was in use");
        Ok(())
    }

    fn remove(&self, path: &str) -> Result<(), FileError> {
        self.change()?;
        self.files.borrow_mut().remove(path).unwrap();
        Ok(())
    }

    fn lock(&self, _folder: &str) -> Result<(), FileError> {
        Ok(())
    }
}

fn lazy(run: &Run) -> LazyRun {
    LazyRun::of_run(run, Limits::FORMAT)
}

fn run(seconds: u32, level: &Level) -> LazyRun {
    let mut lap = started(rules(0, 0));
    drive(&mut lap, seconds * 60);
    lazy(&finish(&mut lap, level).unwrap())
}

fn keeping(best_count: usize) -> KeptRuns {
    KeptRuns {
        best_count: best_count.max(1),
        last_run: false,
        attempt_count: 0,
    }
}

/// What a race does at a finish.
fn submit(records: &mut Library, run: &LazyRun, count: usize) -> (bool, Result<(), FileError>) {
    records.refresh();
    let (is_best, job) = records.add_finished(run, keeping(count));
    let saved = job.perform();
    records.refresh();
    (is_best, saved)
}

fn best_of(records: &Library) -> Option<&LazyRun> {
    records.run(GhostSource::PersonalBest)
}

fn times(records: &Library) -> Vec<f64> {
    records.ranked().iter().map(LazyRun::time).collect()
}

#[test]
fn only_a_strictly_faster_run_replaces_the_best() {
    let disk = MemoryDisk::default();
    let mut records = disk.records(1);
    let first = run(10, &level(1));
    assert_eq!(submit(&mut records, &first, 1), (true, Ok(())));
    for slower in [12, 10] {
        assert!(!submit(&mut records, &run(slower, &level(1)), 1).0);
        assert!(best_of(&records) == Some(&first));
    }
    assert!(submit(&mut records, &run(9, &level(1)), 1).0);
    assert_eq!(
        (disk.paths(), disk.time_in("hill.ghost")),
        (vec!["hill.ghost".into()], 9.0)
    );
}

#[test]
fn the_best_few_are_kept_with_the_fastest_under_the_first_name() {
    let disk = MemoryDisk::default();
    let mut records = disk.records(1);
    for seconds in [7, 9, 8, 10, 5, 6] {
        submit(&mut records, &run(seconds, &level(1)), 3).1.unwrap();
        assert_eq!(disk.time_in("hill.ghost"), times(&records)[0]);
    }
    assert_eq!(times(&disk.records(1)), [5.0, 6.0, 7.0]);
    assert_eq!(disk.paths(), ["hill.2.ghost", "hill.3.ghost", "hill.ghost"]);
}

#[test]
fn an_outdated_best_stands_in_until_a_lap_is_driven_and_is_kept() {
    let disk = MemoryDisk::default();
    submit(&mut disk.records(1), &run(5, &level(1)), 1)
        .1
        .unwrap();
    let mut records = disk.records(2);
    assert!(level(2).outdates(best_of(&records).unwrap().label()));
    assert_eq!(submit(&mut records, &run(8, &level(2)), 1), (true, Ok(())));
    assert_eq!(
        [disk.time_in("hill.ghost"), disk.time_in("hill.2.ghost")],
        [8.0, 5.0]
    );
    assert_eq!(times(&disk.records(1)), [5.0]);
}

#[test]
fn a_file_that_cannot_be_used_is_stepped_around() {
    let bytes = |level: &Level| run(1, level).file().unwrap().to_vec();
    let mut damaged = bytes(&level(1));
    *damaged.last_mut().unwrap() ^= 1;
    let foreign = bytes(&Level::new("dale", 1));
    for (bad, cause) in [
        (damaged, "damaged"),
        (foreign, "from level \"dale\""),
        (vec![], "hill.ghost"),
    ] {
        let disk = MemoryDisk::default();
        let mut records = disk.records(1);
        submit(&mut records, &run(9, &level(1)), 1).1.unwrap();
        let mut latest = RunStore::new(
            disk.clone(),
            String::new(),
            level(1),
            RunKind::default(),
            Limits::FORMAT,
        );
        latest.refresh(&[]);
        // It goes bad after it was read.
        disk.write("hill.ghost", &bad).unwrap();
        assert_eq!(submit(&mut records, &run(8, &level(1)), 1), (true, Ok(())));
        assert_eq!(times(&disk.records(1)), [8.0]);
        latest.keep_latest(&run(12, &level(1))).unwrap();
        assert_eq!(disk.time_in("hill.2.ghost"), 12.0);
        assert_eq!(disk.read("hill.ghost").unwrap(), bad);
        assert!(
            disk.records(1)
                .problem(GhostSource::PersonalBest)
                .unwrap()
                .to_string()
                .contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn a_disk_that_fails_at_any_step_loses_nothing() {
    for changes in 0..5 {
        let disk = MemoryDisk::default();
        submit(&mut disk.records(1), &run(9, &level(1)), 2)
            .1
            .unwrap();
        let mut records = disk.records(1);
        disk.changes_left.set(Some(changes));
        let (is_best, saved) = submit(&mut records, &run(8, &level(1)), 2);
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

#[test]
fn a_folder_that_cannot_be_listed_keeps_its_bests() {
    let disk = MemoryDisk {
        hides_names: true,
        ..MemoryDisk::default()
    };
    for (seconds, is_best) in [(5, true), (9, false), (7, false), (8, false)] {
        let result = submit(&mut disk.records(1), &run(seconds, &level(1)), 2);
        assert_eq!(result, (is_best, Ok(())));
    }
    assert_eq!(times(&disk.records(1)), [5.0, 7.0]);
}

#[test]
fn a_save_sees_what_another_process_saved_since_the_finish() {
    let disk = MemoryDisk::default();
    let (mut ours, mut theirs) = (disk.records(1), disk.records(1));
    submit(&mut ours, &run(9, &level(1)), 1).1.unwrap();
    let (_, job) = ours.add_finished(&run(8, &level(1)), keeping(1));
    submit(&mut theirs, &run(5, &level(1)), 1).1.unwrap();
    job.perform().unwrap();
    assert_eq!(disk.time_in("hill.ghost"), 5.0);
    assert_eq!(submit(&mut ours, &run(6, &level(1)), 1), (false, Ok(())));
}

#[test]
fn opening_decodes_no_ghost() {
    let disk = MemoryDisk::default();
    for seconds in [3, 1, 2] {
        submit(&mut disk.records(1), &run(seconds, &level(1)), 3)
            .1
            .unwrap();
    }
    let records = disk.records(1);
    assert_eq!(times(&records), [1.0, 2.0, 3.0]);
    assert!(records.ranked().iter().all(|run| !run.ghost().is_ready()));
}

#[test]
fn a_file_whose_header_alone_is_sound_is_not_replaced() {
    let disk = MemoryDisk::default();
    let header = run(9, &level(1)).document().unwrap().header().unwrap();
    let hollow = crate::container::FileWriter::default().finish(&header, &Limits::FORMAT);
    disk.write("hill.ghost", hollow.as_ref().unwrap()).unwrap();
    let mut records = disk.records(1);
    submit(&mut records, &run(8, &level(1)), 1).1.unwrap();
    assert_eq!(disk.read("hill.ghost").ok(), hollow.ok());
    assert_eq!(times(&records), [8.0]);
    assert!(records.problem(GhostSource::PersonalBest).is_some());
}

#[test]
fn standing_and_flying_laps_stand_in_for_each_other_and_are_kept_apart() {
    let disk = MemoryDisk::default();
    let mut records = disk.records(1);
    submit(&mut records, &run(9, &level(1)), 1).1.unwrap();
    records.set_kind(RunKind::FlyingLap);
    assert_eq!(best_of(&records).unwrap().time(), 9.0);
    let mut lap = started(rules(0, 0));
    lap.set_start(LapStart {
        early: 0.0,
        flying: true,
    });
    drive(&mut lap, 420);
    let flying = lazy(&finish(&mut lap, &level(1)).unwrap());
    assert_eq!(submit(&mut records, &flying, 1), (true, Ok(())));
    assert_eq!(submit(&mut records, &run(8, &level(1)), 1), (true, Ok(())));
    assert_eq!(
        ["hill.ghost", "hill.flying.ghost"].map(|path| disk.time_in(path)),
        [8.0, 7.0]
    );
    records.set_kind(RunKind::Race(3));
    assert!(best_of(&records).is_none());
}

#[test]
fn only_the_latest_attempts_are_kept() {
    let disk = MemoryDisk::default();
    let mut records = disk.records(1);
    let kept = KeptRuns {
        attempt_count: 3,
        ..keeping(1)
    };
    for seconds in [4, 1, 5, 2, 3] {
        records
            .add_attempt(&run(seconds, &level(1)), kept)
            .perform()
            .unwrap();
    }
    for mut records in [records, disk.records(1)] {
        let times: Vec<_> = records.attempts(3).iter().map(LazyRun::time).collect();
        assert_eq!(times, [5.0, 2.0, 3.0]);
        assert!(best_of(&records).is_none());
    }
    assert_eq!(disk.paths().len(), 3);
}

#[test]
fn a_new_file_at_the_rivals_path_is_the_new_rival() {
    let disk = MemoryDisk::default();
    let mut records = disk.records(1);
    for seconds in [4, 2] {
        disk.write("download", run(seconds, &level(1)).file().unwrap())
            .unwrap();
        records.refresh();
        let rival = records.run(GhostSource::Rival).unwrap().clone();
        assert_eq!(rival.time(), f64::from(seconds));
        records.refresh();
        assert!(
            records.run(GhostSource::Rival) == Some(&rival),
            "it is not decoded anew"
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
        let disk = MemoryDisk::default();
        let (mut lap, mut records, mut referee) = (LapTimer::default(), disk.records(1), Referee::default());
        let (mut best, mut best_saved) = (f64::MAX, f64::MAX);
        let time = |records: &Library| best_of(records).map_or(f64::MAX, LazyRun::time);
        for call in calls {
            match call {
                Call::Start { strict } => {
                    lap.start(rules(2, if strict { check::ALL & !check::JUMP } else { 0 }), 60, LapMemory::Fixed);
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
                    lap.pass_gate(index, 0.0);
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
                        let (is_best, saved) = submit(&mut records, &lazy(&run), keep);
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
