use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::container::{Container, FileWriter};
use crate::{Budget, Error};

const LIMITS: &Limits = &Limits::FORMAT;

fn jump() -> InputSource {
    InputSource::Action("jump".into())
}

/// A tick and a frame, `ticks` times, with `jump` held for ten ticks in every thirty.
fn run(recorder: &mut ReplayRecorder, ticks: std::ops::Range<u32>) {
    let key = recorder.key("tick").unwrap();
    for tick in ticks {
        let held = tick % 30 < 10;
        let edges = [
            (0, InputReading::JUST_PRESSED),
            (10, InputReading::JUST_RELEASED),
        ];
        let edges = edges.iter().find(|edge| edge.0 == tick % 30);
        let strength = f32::from(held);
        let reading =
            InputReading::action(held, edges.map_or(0, |edge| edge.1), strength, strength);
        recorder.begin(MomentKind::Tick);
        recorder.set_source(&jump(), reading);
        if tick.checked_rem(recorder.environment().snapshot_ticks) == Some(0) {
            recorder.snapshot(Value::Int(tick.into()));
            recorder.capture(key, Value::Int(tick.into()));
        }
        recorder.begin(MomentKind::Frame);
        recorder.set_source(&jump(), reading);
    }
}

fn recorder(snapshot_ticks: u32, limits: &Limits) -> ReplayRecorder {
    let environment = Environment {
        snapshot_ticks,
        ..Environment::default()
    };
    ReplayRecorder::new(environment, limits)
}

fn replay(ticks: u32, snapshot_ticks: u32) -> Replay {
    let mut recorder = recorder(snapshot_ticks, LIMITS);
    run(&mut recorder, 0..ticks);
    recorder.finish()
}

fn reloaded(replay: &Replay) -> Replay {
    Replay::from_bytes(&replay.to_bytes(LIMITS).unwrap(), LIMITS).unwrap()
}

fn word() -> impl Strategy<Value = u32> {
    let whole = (-300..300).prop_map(|number| (number as f32).to_bits());
    prop_oneof![Just(0), Just(1), whole, any::<u32>()]
}

fn event() -> impl Strategy<Value = Event> {
    let words = prop::array::uniform23(word());
    (0..EventKind::ALL.len(), words, any::<[bool; 2]>()).prop_map(|(kind, words, flags)| {
        let mut event = Event::new(EventKind::ALL[kind]);
        let used = event.fields().map(|field| field.1.len()).sum();
        event.words[..used].copy_from_slice(&words[..used]);
        [event.in_window, event.early] = flags;
        if event.kind == EventKind::Action {
            event.action = format!("action {}", words[0]);
        }
        event
    })
}

fn moment() -> impl Strategy<Value = Moment> {
    use MomentKind::*;
    use prop::collection::vec;
    let reading = (any::<u16>(), 0..4u8, prop::array::uniform3(word()));
    let change =
        (0..5u16, 0..3u32, reading).prop_map(|(source_index, poll, (bits, edges, words))| {
            InputChange {
                source_index,
                poll,
                reading: InputReading { bits, edges, words },
            }
        });
    let value = || {
        let floats = any::<f64>().prop_map(Value::Float);
        prop_oneof![Just(Value::Nil), floats, ".{0,9}".prop_map(Value::String)].prop_map(Arc::new)
    };
    (
        prop::sample::select(vec![Tick, Frame, Event, Skip]),
        vec(event(), 0..3),
        vec(change, 0..4),
        vec((0..3u16, value()), 0..3),
        vec((0..3u16, any::<u16>()), 0..3),
        vec(any::<u8>(), 0..4),
        prop::option::of(value()),
        vec((0..u32::MAX, any::<u8>()), 0..4),
    )
        .prop_map(
            |(kind, events, changes, captures, checks, bodies, snapshot, fingerprints)| Moment {
                fingerprints: Vec::from_iter(fingerprints.into_iter().map(
                    |(slot, fingerprint)| StateFingerprint {
                        slot: slot >> (fingerprint % 32),
                        fingerprint: fingerprint.into(),
                    },
                )),
                kind,
                events,
                changes,
                captures,
                checks,
                bodies,
                snapshot,
            },
        )
}

fn packed(moments: &[Moment]) -> Replay {
    let mut writer = Writer::new(InputState::default(), 60, *LIMITS);
    for moment in moments {
        writer.push(&mut moment.clone()).unwrap();
    }
    Replay {
        sources: (0..5).map(InputSource::Key).collect(),
        keys: ["a", "b", "c"].map(String::from).into(),
        blocks: writer.finish(),
        ..Replay::default()
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_moments_come_back_bit_for_bit(moments in prop::collection::vec(moment(), 0..40)) {
        prop_assert_eq!(reloaded(&packed(&moments)).moments().collect::<Vec<_>>(), moments);
    }

    #[test]
    fn altered_sections_with_right_checksums_never_panic(
        moments in prop::collection::vec(moment(), 1..12),
        edits in prop::collection::vec((any::<usize>(), any::<u8>()), 20),
    ) {
        let bytes = packed(&moments).to_bytes(LIMITS).unwrap();
        let container = Container::read(&bytes, &mut Budget::new(LIMITS)).unwrap();
        for (at, byte) in edits {
            let mut writer = FileWriter::default();
            for (index, section) in container.sections.iter().enumerate() {
                let mut content = section.bytes.to_vec();
                if index == at % container.sections.len() {
                    let at = at / 8 % content.len();
                    content[at] = byte;
                }
                writer.stored(section.kind, &content);
            }
            let altered = writer.finish(&container.header, LIMITS).unwrap();
            if let Ok(replay) = Replay::from_bytes(&altered, LIMITS) {
                let ticks = replay.moments().filter(|moment| moment.kind == MomentKind::Tick);
                prop_assert_eq!(ticks.count() as u32, replay.ticks());
            }
        }
    }

    #[test]
    fn the_clock_gives_the_exact_delta(rate in 1..500u32, scale in 0.0..4.0, quarters in 1..=256u32) {
        let delta = 1.0 / f64::from(rate) * scale;
        let (new_rate, new_scale) = clock_for(delta, rate, f64::from(quarters) / 4.0);
        prop_assert_eq!(1.0 / f64::from(new_rate) * new_scale, delta);
    }
}

#[test]
fn a_tap_is_one_change_and_both_views_see_its_edges_once() {
    let replay = replay(30, 0);
    let changes: usize = replay.moments().map(|moment| moment.changes.len()).sum();
    assert_eq!(changes, 2);

    let mut playback = ReplayView::new(Arc::new(replay));
    let mut presses = [0, 0];
    while let Some(moment) = playback.advance() {
        let view = match moment.kind {
            MomentKind::Tick => ViewKind::Tick,
            _ => {
                playback.show_frame();
                ViewKind::Frame
            }
        };
        presses[view as usize] += u32::from(playback.poll(view, 0).just_pressed());
    }
    assert_eq!(presses, [1, 1]);
}

#[test]
fn a_change_during_a_tick_comes_after_as_many_polls() {
    let mut recorder = recorder(0, LIMITS);
    let source_index = recorder.source_index(&jump()).unwrap();
    let answers = [false, false, true, false];
    recorder.begin(MomentKind::Tick);
    for pressed in answers {
        recorder.set(source_index, InputReading::from_bits(pressed));
        recorder.count_poll(source_index);
    }
    let mut playback = ReplayView::new(Arc::new(reloaded(&recorder.finish())));
    playback.advance();
    let replayed = answers.map(|_| playback.poll(ViewKind::Tick, source_index).pressed());
    assert_eq!(replayed, answers);
}

#[test]
fn a_jump_lands_in_the_state_that_straight_play_reaches() {
    let replay = reloaded(&replay(9000, 30));
    for tick in [1, 4095, 4096, 4097, 8222] {
        let mut straight = replay.moments();
        while straight.ticks() <= tick {
            straight.next();
        }
        let mut jumped = ReplayCursor::new(&replay, tick);
        assert_eq!(jumped.next().unwrap().kind, MomentKind::Tick);
        assert_eq!(jumped.ticks(), tick + 1);
        assert_eq!(jumped.state().get(0), straight.state().get(0));
    }
}

#[test]
fn a_ring_keeps_the_last_snapshots_only() {
    let mut recorder = recorder(30, LIMITS);
    recorder.keep_last(4, 30);
    run(&mut recorder, 0..1000);
    let replay = reloaded(&recorder.finish());
    assert_eq!((replay.environment.origin, replay.ticks()), (900, 100));
    let first = replay.moments().next().unwrap();
    assert_eq!(first.snapshot.as_deref(), Some(&Value::Int(900)));
}

#[test]
fn the_last_seconds_start_at_a_snapshot_or_at_a_cue() {
    let cut = reloaded(&replay(1000, 30).last(120).unwrap());
    assert_eq!((cut.environment.origin, cut.ticks()), (870, 130));
    assert_eq!(cut.user_data, Value::Int(870));
    let whole = reloaded(&replay(1000, 0).last(120).unwrap());
    assert_eq!((whole.cue, whole.ticks()), (880, 1000));
}

#[test]
fn a_stream_holds_every_moment_that_began_and_reads_when_cut_anywhere() {
    let mut recorder = recorder(0, LIMITS);
    let (mut stream, mut bytes) = ReplayStream::start(&recorder, Value::Nil);
    let head = bytes.len();
    for tick in 0..100 {
        run(&mut recorder, tick..tick + 1);
        stream.catch_up(&mut recorder).apply_to(&mut bytes);
        let read = Replay::from_bytes(&bytes, LIMITS).unwrap();
        assert!(
            read.moments().eq(recorder.clone().finish().moments()),
            "tick {tick}"
        );
    }
    let lengths: Vec<u32> = (head..=bytes.len())
        .map(|cut| Replay::from_bytes(&bytes[..cut], LIMITS).unwrap())
        .inspect(|replay| assert!(reloaded(replay).incomplete))
        .map(|replay| replay.ticks())
        .collect();
    assert!(lengths.is_sorted());
    assert_eq!((lengths[0], lengths[lengths.len() - 1]), (0, 100));
}

#[test]
fn a_stream_holds_a_tick_that_is_expected_until_another_moment_begins() {
    let mut recorder = recorder(0, LIMITS);
    let (mut stream, mut bytes) = ReplayStream::start(&recorder, Value::Nil);
    let mut streamed_ticks = |recorder: &mut ReplayRecorder| {
        stream.catch_up(recorder).apply_to(&mut bytes);
        Replay::from_bytes(&bytes, LIMITS).unwrap().ticks()
    };
    run(&mut recorder, 0..5);
    recorder.expect_tick();
    assert_eq!(streamed_ticks(&mut recorder), 6);
    assert_eq!(recorder.clone().finish().ticks(), 5);
    recorder.begin(MomentKind::Frame);
    assert_eq!(streamed_ticks(&mut recorder), 5);
}

#[test]
fn recording_stops_before_a_limit_with_a_valid_replay() {
    let short = Limits {
        seconds: 2.0,
        ..*LIMITS
    };
    let small = Limits {
        file_bytes: 2000,
        ..*LIMITS
    };
    let light = Limits {
        decoded_bytes: 200_000,
        ..*LIMITS
    };
    for (limits, limit) in [
        (short, "duration"),
        (small, "file size"),
        (light, "decoded size"),
    ] {
        let mut recorder = recorder(1, &limits);
        run(&mut recorder, 0..20_000);
        assert!(matches!(recorder.failure(), Some(Error::Limit { name, .. }) if *name == limit));
        let bytes = recorder.finish().to_bytes(&limits).unwrap();
        assert!(Replay::from_bytes(&bytes, &limits).unwrap().ticks() >= 120);
    }
}

#[test]
fn differences_name_what_changed() {
    let then = Environment {
        engine_version: "4.6.3".into(),
        game_version: "1".into(),
        actions: vec!["jump".into()],
        ..Environment::default()
    };
    let now = Environment {
        game_version: "2".into(),
        actions: vec!["hop".into()],
        ..then.clone()
    };
    assert_eq!(then.differences(&then), [""; 0]);
    let expected = [
        "the game version was \"1\" and is now \"2\"",
        "the action \"jump\" is gone",
        "the action \"hop\" is new",
    ];
    assert_eq!(then.differences(&now), expected);
}

#[test]
fn endless_events_without_a_tick_stop_the_recording() {
    let mut recorder = recorder(0, LIMITS);
    run(&mut recorder, 0..5);
    (0..70_000).for_each(|_| recorder.begin(MomentKind::Event));
    assert!(
        recorder
            .failure()
            .unwrap()
            .to_string()
            .contains("between two ticks")
    );
    assert_eq!(reloaded(&recorder.finish()).ticks(), 5);
}

#[test]
fn a_starting_state_that_lists_a_source_at_rest_is_refused() {
    let read = |bits: u8| {
        let bytes = [1, 4, bits, 0, 0, 0, 0];
        let mut reader = crate::bytes::Reader::new(&bytes);
        InputState::read(&mut reader, 5, &mut Budget::new(LIMITS))
    };
    assert!(read(1).unwrap().get(4).pressed());
    assert!(matches!(read(0), Err(Error::Malformed(_))));
}

#[test]
fn what_the_second_edition_adds_comes_back_from_a_file() {
    let key = Event::new(EventKind::Key).with_int(EventField::Device, -1);
    let environment = Environment {
        scene: "res://level.tscn".into(),
        edition: ReplayEdition::Second,
        lockstep: true,
        starts_at_boot: true,
        system: RecordedSystem {
            name: "Linux x86_64".into(),
            maths_fingerprint: u32::MAX,
        },
        bindings: Bindings(vec![ActionBindings {
            action: "jump".into(),
            deadzone: 0.2,
            events: vec![key.with_int(EventField::Keycode, 32)],
        }]),
        user_files: Some(Arc::new(vec![UserFile {
            path: "slot/1.cfg".into(),
            bytes: b"coins=3".into(),
        }])),
        ..Environment::default()
    };
    let fingerprints = [(0, 0xbeef), (1, 7), (40, 0xff), (3, 0)]
        .map(|(slot, fingerprint)| StateFingerprint { slot, fingerprint });
    let mut recorder = ReplayRecorder::new(environment.clone(), &Limits::FORMAT);
    for count in 0..=fingerprints.len() {
        recorder.begin(MomentKind::Tick);
        recorder.fingerprints(&fingerprints[..count]);
    }
    let bytes = recorder.finish().to_bytes(&Limits::FORMAT).unwrap();
    let replay = Replay::from_bytes(&bytes, &Limits::FORMAT).unwrap();
    assert_eq!(replay.environment, environment);
    assert!(
        replay
            .moments()
            .enumerate()
            .all(|(count, moment)| moment.fingerprints == fingerprints[..count])
    );
}

#[test]
fn a_flood_of_events_is_past_a_limit_whether_in_one_tick_or_in_many() {
    for (ticks, events_each) in [(1, 17_000), (40, 1000)] {
        let mut recorder = ReplayRecorder::new(Environment::default(), &Limits::FORMAT);
        for _ in 0..ticks {
            recorder.begin(MomentKind::Tick);
            (0..events_each).for_each(|_| recorder.event(Event::new(EventKind::MouseMotion)));
        }
        recorder.begin(MomentKind::Tick);
        assert!(
            recorder
                .failure()
                .unwrap()
                .to_string()
                .contains("16384 events")
        );
    }
}
