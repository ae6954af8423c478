//! Replays that are checked as they play, and the work that they may ask for.

use std::sync::Arc;

use ghost_core::replay::{
    ActionBindings, Bindings, Environment, Event, EventKind, InputReading, InputSource, MomentKind,
    Replay, ReplayEdition, ReplayRecorder, ReplayView, ReservedKey, UserFile,
};
use ghost_core::{Limits, Value};

use crate::forged_moments::*;
use crate::runs::*;

fn recorded(environment: Environment, record: impl FnOnce(&mut ReplayRecorder)) -> Replay {
    let mut recorder = ReplayRecorder::new(environment, &Limits::FORMAT);
    record(&mut recorder);
    recorder.begin(MomentKind::Frame);
    assert_eq!(recorder.failure(), None);
    recorder.finish()
}

/// Ticks that each count as much work and decode quickly, since every source adds to a moment's.
fn with_many_sources(ticks: u32) -> Replay {
    let environment = Environment {
        snapshot_ticks: 1000,
        ..Environment::default()
    };
    recorded(environment, |recorder| {
        recorder.begin(MomentKind::Tick);
        (0..4096).for_each(|key| _ = recorder.source_index(&InputSource::Key(key)));
        recorder.set(0, InputReading::from_bits(true));
        (1..ticks).for_each(|_| recorder.begin(MomentKind::Tick));
    })
}

#[test]
fn damage_at_the_start_is_found_by_loading_and_later_damage_by_playing_or_checking() {
    let no_value = snapshot_block(&[99]);
    let cause = "the file is damaged: 99 is not a type of value";
    assert_eq!(
        refusal(&with_blocks(&with_many_sources(100), &no_value)),
        cause
    );

    let document = read(&with_blocks(&with_many_sources(30_000), &no_value)).unwrap();
    assert_eq!(document.check_rest().unwrap_err().to_string(), cause);
    let replay = document.replay.unwrap();
    let mut moments = replay.moments();
    moments.by_ref().for_each(drop);
    let (ticks, error) = moments.failure().unwrap();
    assert_eq!((ticks, error.to_string()), (30_000, cause.into()));
    assert_eq!(replay.last(1).unwrap_err().to_string(), cause);
}

#[test]
fn a_jump_stops_at_an_earlier_snapshot_when_the_way_is_long() {
    let crowded = recorded(with_many_sources(1).environment, |recorder| {
        (0..4096).for_each(|key| _ = recorder.source_index(&InputSource::Key(key)));
        for _ in 0..4001 {
            recorder.begin(MomentKind::Tick);
            (0..30).for_each(|_| recorder.begin(MomentKind::Skip));
        }
    });
    let mut view = ReplayView::new(Arc::new(crowded));
    assert_eq!([1000, 4000, 0].map(|tick| view.jump(tick)), [1000, 2000, 0]);
}

#[test]
fn too_many_moments_are_refused_from_their_counts_alone() {
    let block = [0x80, 8, 0, 0, 1, 0];
    let file = with_blocks(&with_many_sources(1), &block.repeat(44_000));
    assert_eq!(refusal(&file), "past the decoded size limit of 512 MiB");
}

#[test]
fn a_large_capture_may_come_on_every_tick_and_a_huge_one_now_and_then() {
    for (mebibytes, period) in [(6, 1), (30, 3)] {
        let value = Value::Array(vec![Value::Dictionary(vec![]); (mebibytes << 20) / 200]);
        let value = Arc::new(value);
        let replay = recorded(Environment::default(), |recorder| {
            let key = recorder.key("level").unwrap();
            for tick in 0..120 {
                recorder.begin(MomentKind::Tick);
                if tick % period == 0 {
                    recorder.capture(key, Arc::clone(&value));
                }
            }
        });
        let document = read(&replay.to_bytes(&Limits::FORMAT).unwrap()).unwrap();
        assert_eq!(document.check_rest(), Ok(()));
    }
}

#[test]
fn a_huge_input_map_cannot_be_applied_with_every_event() {
    let bindings = |count| {
        Bindings(vec![ActionBindings {
            action: "jump".into(),
            deadzone: 0.5,
            events: vec![Event::new(EventKind::JoypadMotion); count],
        }])
    };
    let file = |count| {
        let replay = recorded(Environment::default(), |recorder| {
            for _ in 0..20 {
                recorder.begin(MomentKind::Event);
                recorder.event(Event::new(EventKind::Key));
                let bytes = Value::Bytes(bindings(count).to_bytes());
                recorder.add_reserved(ReservedKey::Bindings, bytes);
                recorder.begin(MomentKind::Tick);
            }
        });
        replay.to_bytes(&Limits::FORMAT).unwrap()
    };
    assert!(read(&file(200)).is_ok());
    assert!(refusal(&file(4096)).contains("work limit"));
}

#[test]
fn conditions_and_user_files_come_once_and_folders_are_not_deep() {
    let file = |path: String| {
        let bytes = Vec::new();
        let environment = Environment {
            edition: ReplayEdition::Second,
            user_files: Some(Arc::new(vec![UserFile { path, bytes }])),
            ..Environment::default()
        };
        let replay = recorded(environment, |recorder| recorder.begin(MomentKind::Tick));
        replay.to_bytes(&Limits::FORMAT).unwrap()
    };
    assert!(refusal(&file("a/".repeat(16) + "b")).contains("a user file named"));
    let file = file("a/".repeat(15) + "b");
    assert!(read(&file).is_ok());
    for kind in [20, 21] {
        let section = container_of(&file).only(kind).unwrap().to_vec();
        let twice = rebuilt(&file, |_, _| {}, |writer| writer.stored(kind, &section));
        assert!(refusal(&twice).contains("twice"));
    }
}

#[test]
fn a_snapshot_that_was_coded_apart_from_the_writer_reads_back() {
    let start = recorded(Environment::default(), |it| it.begin(MomentKind::Tick));
    let blocks = [blocks_of(&start), snapshot_block(&[6, 2, b'h', b'i'])].concat();
    let replay = read(&with_blocks(&start, &blocks)).unwrap().replay.unwrap();
    let snapshot = replay.moments().last().unwrap().snapshot;
    assert_eq!(
        (replay.ticks(), snapshot.as_deref()),
        (3, Some(&"hi".into()))
    );
}
