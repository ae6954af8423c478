use std::sync::Arc;

use super::*;
use crate::ghost::{CurveKind, GhostBuilder, POSITION};
use crate::header::{Label, Lap};
use crate::race::{Level, Run};
use crate::replay::session::Imposed;
use crate::replay::{
    Desync, Environment, Event, EventField, EventKind, InputReading, InputSource, MomentKind,
    RecordedSystem, ReplayEdition, ReplayRecorder, UserFile,
};
use crate::{Document, Limits};

fn game() -> Environment {
    Environment {
        engine_version: "4.6.3".into(),
        game_version: "1.0".into(),
        scene: "res://hill.tscn".into(),
        ..Environment::default()
    }
}

fn hill(revision: i64) -> Level {
    Level::new("hill", revision)
}

/// A lap along x with a bump of this height at tick 30, stored within `tolerance`.
fn lap_with(ticks: u32, bump: f64, tolerance: f64) -> Document {
    let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
    let curve = builder
        .add_curve(POSITION, CurveKind::Vector2, tolerance)
        .unwrap();
    for tick in 0..=ticks {
        let y = if tick == 30 { bump } else { 0.0 };
        builder
            .push_curve(curve, tick, &[f64::from(tick), y], false)
            .unwrap();
    }
    let mut document = Document::of_ghost(builder.finish(f64::from(ticks) / 60.0).unwrap());
    let lap = Some(Lap {
        penalty: 0.0,
        splits: vec![0.5],
        ..Lap::default()
    });
    document.label = Label {
        level_id: "hill".into(),
        level_revision: 1,
        lap,
        ..Label::default()
    };
    document
}

fn lap(ticks: u32) -> Document {
    lap_with(ticks, 0.0, 0.25)
}

fn run(document: Document) -> Run {
    hill(1).admit(document).unwrap()
}

/// Gives `document` a replay of 60 ticks, with whatever `on_tick_7` adds.
fn proved(
    mut document: Document,
    recorded: Environment,
    on_tick_7: impl Fn(&mut ReplayRecorder),
) -> Document {
    let mut recorder = ReplayRecorder::new(recorded, &Limits::FORMAT);
    for tick in 0..60 {
        recorder.begin(MomentKind::Tick);
        if tick == 7 {
            on_tick_7(&mut recorder);
        }
    }
    document.replay = Some(Arc::new(recorder.finish()));
    document
}

/// The verdict on a file, if the game is at revision 1 and produces these laps.
fn verify(file: Document, laps: &[u32], playthrough: Playthrough) -> Report {
    match Verifier::open("a.ghost", file, &game(), vec!["wind".into()]) {
        Err(report) => *report,
        Ok(mut verifier) => {
            verifier.see_race(&hill(1));
            laps.iter()
                .for_each(|&ticks| verifier.see_lap(&run(lap(ticks)), LapConduct::default()));
            verifier.close(playthrough)
        }
    }
}

fn judge(claim: Document, laps: &[u32]) -> (Verdict, Option<String>) {
    let report = verify(proved(claim, game(), |_| {}), laps, Playthrough::default());
    (report.verdict, report.key)
}

fn wrong(key: &str) -> (Verdict, Option<String>) {
    (Verdict::WrongClaim, Some(key.into()))
}

fn desync() -> Playthrough {
    Playthrough {
        desync: Some(Desync {
            tick: 12,
            key: "Car".into(),
            detail: String::new(),
        }),
        ..Playthrough::default()
    }
}

#[test]
fn any_one_lap_of_the_run_may_be_the_claimed_one() {
    let report = verify(
        proved(lap(50), game(), |_| {}),
        &[55, 50, 45],
        Playthrough::default(),
    );
    assert_eq!(
        (report.verdict, report.lap.as_ref().map(|lap| lap.time)),
        (Verdict::Verified, Some(50.0 / 60.0))
    );
    assert_eq!(report.verdict.exit_code(), 0);
}

#[test]
fn each_part_of_a_claim_is_compared() {
    let edited = |edit: fn(&mut Label)| {
        let mut claim = lap(50);
        edit(&mut claim.label);
        judge(claim, &[50])
    };
    assert_eq!(judge(lap(49), &[50]), wrong("time"));
    assert_eq!(
        edited(|label| label.lap.as_mut().unwrap().penalty = 1.0),
        wrong("time")
    );
    assert_eq!(
        edited(|label| label.lap.as_mut().unwrap().splits[0] = 0.4),
        wrong("splits")
    );
    assert_eq!(
        edited(|label| label.level_id = "dale".into()),
        wrong("level")
    );
    assert_eq!(judge(lap_with(50, 2.0, 0.25), &[50]), wrong("path"));
    assert_eq!(judge(lap(50), &[]), wrong("finish"));
}

#[test]
fn a_file_cannot_widen_the_tolerance() {
    assert_eq!(judge(lap_with(50, 500.0, 100.0), &[50]), wrong("path"));
}

#[test]
fn a_desync_outranks_a_matching_lap() {
    let report = verify(proved(lap(50), game(), |_| {}), &[50], desync());
    assert_eq!(
        (report.verdict, report.tick, report.key),
        (Verdict::Desync, Some(12), Some("Car".into()))
    );
    assert_eq!(report.verdict.exit_code(), 1);
}

#[test]
fn nothing_to_check_is_unverifiable() {
    let verdict = |file, checks| {
        verify(
            file,
            &[50],
            Playthrough {
                checks,
                ticks: 60,
                ..Playthrough::default()
            },
        )
        .verdict
    };
    let bare = || proved(Document::default(), game(), |_| {});
    assert_eq!(verdict(bare(), 0), Verdict::Unverifiable);
    assert_eq!(verdict(bare(), 1), Verdict::Verified);
    assert_eq!(verdict(lap(50), 1), Verdict::Unverifiable);
    for from_snapshot in [
        Environment {
            scene: String::new(),
            ..game()
        },
        Environment {
            origin: 30,
            ..game()
        },
    ] {
        assert_eq!(
            verdict(proved(lap(50), from_snapshot, |_| {}), 1),
            Verdict::Unverifiable
        );
    }
    let no_race = Verifier::open("", proved(lap(50), game(), |_| {}), &game(), Vec::new()).unwrap();
    assert_eq!(
        no_race
            .close(Playthrough {
                checks: 9,
                ..Playthrough::default()
            })
            .verdict,
        Verdict::Unverifiable
    );
}

#[test]
fn other_versions_are_told_from_cheating() {
    let verdict = |recorded, playthrough| {
        verify(proved(lap(50), recorded, |_| {}), &[50], playthrough).verdict
    };
    let old_game = Environment {
        game_version: "0.9".into(),
        ..game()
    };
    let old_engine = || Environment {
        engine_version: "4.5.1".into(),
        ..game()
    };
    assert_eq!(
        verdict(old_game, Playthrough::default()),
        Verdict::OtherVersion
    );
    assert_eq!(
        verdict(
            Environment {
                tick_rate: 30,
                ..game()
            },
            Playthrough::default()
        ),
        Verdict::OtherVersion
    );
    assert_eq!(
        verdict(old_engine(), Playthrough::default()),
        Verdict::Verified
    );
    assert_eq!(verdict(old_engine(), desync()), Verdict::OtherVersion);
    let mut old_level = lap(50);
    old_level.label.level_revision = 0;
    assert_eq!(judge(old_level, &[50]).0, Verdict::OtherVersion);
}

#[test]
fn impossible_values_fail_with_their_tick() {
    let verdict = |input: &dyn Fn(&mut ReplayRecorder)| {
        let report = verify(
            proved(lap(50), game(), input),
            &[50],
            Playthrough::default(),
        );
        (report.verdict, report.tick)
    };
    let right = || InputSource::Action("right".into());
    for (source, reading) in [
        (right(), InputReading::action(true, 0, 1.5, 1.0)),
        (right(), InputReading::action(true, 0, 1.0, -0.5)),
        (right(), InputReading::action(true, 0, f32::NAN, 1.0)),
        (
            InputSource::JoyAxis(0, 0),
            InputReading::from_floats(&[-2.0]),
        ),
        (
            InputSource::MousePosition,
            InputReading::from_floats(&[0.0, f32::INFINITY]),
        ),
        (InputSource::Delta, InputReading::from_f64(-0.01)),
    ] {
        let found = verdict(&|recorder| _ = recorder.set_source(&source, reading));
        assert_eq!(found, (Verdict::ImpossibleInput, Some(7)), "{source:?}");
    }
    let stick =
        |value| Event::new(EventKind::JoypadMotion).with_floats(EventField::AxisValue, &[value]);
    assert_eq!(
        verdict(&|recorder| recorder.event(stick(3.0))).0,
        Verdict::ImpossibleInput
    );
    assert_eq!(
        verdict(&|recorder| recorder.event(stick(-1.0))).0,
        Verdict::Verified
    );
}

#[test]
fn a_replay_that_was_not_played_to_its_end_is_not_verified() {
    let cut_short = Playthrough {
        checks: 30,
        ticks: 30,
        ..Playthrough::default()
    };
    let report = verify(proved(Document::default(), game(), |_| {}), &[], cut_short);
    assert_eq!((report.verdict, report.tick), (Verdict::Desync, Some(30)));
}

#[test]
fn what_a_file_imposes_bars_the_verdict_unless_the_project_allows_that_very_thing() {
    let with = |imposed: Imposed| {
        let playthrough = Playthrough {
            imposed: vec![imposed],
            ..Playthrough::default()
        };
        verify(proved(lap(60), game(), |_| {}), &[60], playthrough)
    };
    assert_eq!(
        with(Imposed::Capture("wind".into())).verdict,
        Verdict::Verified
    );
    for imposed in [
        Imposed::Capture("boost".into()),
        Imposed::PauseWithinTick,
        Imposed::TimeScale,
        Imposed::UnpairedFrame,
        Imposed::SoundFinished,
    ] {
        let report = with(imposed.clone());
        assert_eq!(report.verdict, Verdict::Unverifiable);
        assert!(report.reason.contains(imposed.name()), "{}", report.reason);
    }
}

#[test]
fn a_lap_must_be_run_under_the_projects_own_conditions() {
    let save = UserFile {
        path: "upgrades.cfg".into(),
        bytes: b"engine=9".into(),
    };
    let cheats = [
        (
            "lockstep",
            Environment {
                lockstep: true,
                ..game()
            },
        ),
        (
            "timers_on_ticks",
            Environment {
                timers_on_ticks: true,
                ..game()
            },
        ),
        (
            "user://",
            Environment {
                user_files: Some(Arc::new(vec![save])),
                ..game()
            },
        ),
    ];
    for (name, recorded) in cheats {
        let report = verify(
            proved(lap(60), recorded, |_| {}),
            &[60],
            Playthrough::default(),
        );
        assert_eq!(report.verdict, Verdict::Unverifiable);
        assert!(report.reason.contains(name), "{}", report.reason);
    }
}

#[test]
fn another_maths_library_explains_a_failure_and_is_no_failure_itself() {
    let elsewhere = Environment {
        edition: ReplayEdition::Second,
        system: RecordedSystem {
            name: "Windows x86_64".into(),
            maths_fingerprint: 7,
        },
        ..game()
    };
    let file = proved(lap(60), elsewhere, |_| {});
    assert_eq!(
        verify(file.clone(), &[60], Playthrough::default()).verdict,
        Verdict::Verified
    );
    let report = verify(file, &[], desync());
    assert_eq!(report.verdict, Verdict::OtherVersion);
    assert!(
        report.reason.contains("Windows x86_64"),
        "{}",
        report.reason
    );
}

/// The verdict on a lap whose replay has `count` times these events in each of `ticks`.
fn verdict_with_events(events: &[Event], count: usize, ticks: std::ops::Range<u32>) -> Verdict {
    let mut recorder = ReplayRecorder::new(game(), &Limits::FORMAT);
    for tick in 0..60 {
        if ticks.contains(&tick) {
            for event in events.iter().cycle().take(count * events.len()) {
                recorder.begin(MomentKind::Event);
                recorder.event(event.clone());
            }
        }
        recorder.begin(MomentKind::Tick);
    }
    let mut file = lap(50);
    file.replay = Some(Arc::new(recorder.finish()));
    verify(file, &[50], Playthrough::default()).verdict
}

#[test]
fn more_presses_than_hands_can_give_are_refused_on_any_device() {
    let tap =
        |event: Event| [true, false].map(|it| event.clone().with_int(EventField::Pressed, it));
    let action = Event {
        action: "boost".into(),
        ..Event::new(EventKind::Action)
    };
    let hands = [
        EventKind::Key,
        EventKind::MouseButton,
        EventKind::JoypadButton,
        EventKind::ScreenTouch,
    ];
    for taps in hands.map(Event::new).into_iter().chain([action]).map(tap) {
        assert_eq!(
            verdict_with_events(&taps, 10, 7..8),
            Verdict::Verified,
            "a stall"
        );
        assert_eq!(
            verdict_with_events(&taps, 1, 0..60),
            Verdict::Verified,
            "drumming"
        );
        for (count, ticks) in [(20, 7..8), (2, 0..60)] {
            let verdict = verdict_with_events(&taps, count, ticks);
            assert_eq!(verdict, Verdict::ImpossibleInput, "{taps:?}");
        }
    }
    let stick =
        |value| Event::new(EventKind::JoypadMotion).with_floats(EventField::AxisValue, &[value]);
    let [echo, _] = tap(Event::new(EventKind::Key).with_int(EventField::Echo, true));
    for repeats in [
        [echo.clone(), echo],
        tap(Event::new(EventKind::MouseButton).with_int(EventField::ButtonIndex, 4)),
        [stick(1.0), stick(0.0)],
        [stick(1.0), stick(0.9)],
    ] {
        assert_eq!(verdict_with_events(&repeats, 4, 0..60), Verdict::Verified);
        let verdict = verdict_with_events(&repeats, 300, 7..8);
        assert_eq!(verdict, Verdict::ImpossibleInput, "{repeats:?}");
    }
}

#[test]
fn a_strength_just_past_full_gains_nothing() {
    let file = proved(lap(50), game(), |recorder| {
        let reading = InputReading::action(true, 0, 1.0009, 1.0);
        recorder.set_source(&InputSource::Action("right".into()), reading);
    });
    let report = verify(file, &[50], Playthrough::default());
    assert_eq!(report.verdict, Verdict::ImpossibleInput);
}

#[test]
fn a_replay_without_its_ghost_gets_a_time_only_where_the_ghost_would() {
    let report = |recorded, imposed| {
        let playthrough = Playthrough {
            checks: 60,
            ticks: 60,
            imposed,
            ..Playthrough::default()
        };
        verify(
            proved(Document::default(), recorded, |_| {}),
            &[50],
            playthrough,
        )
    };
    assert!(report(game(), vec![]).lap.is_some());
    let other_pace = Environment {
        timers_on_ticks: true,
        ..game()
    };
    for report in [
        report(game(), vec![Imposed::Generator]),
        report(game(), vec![Imposed::SoundFinished]),
        report(game(), vec![Imposed::Visibility]),
        report(game(), vec![Imposed::Answer("Time.get_ticks_msec")]),
        report(other_pace, vec![]),
    ] {
        assert_eq!((report.verdict, report.lap), (Verdict::Verified, None));
    }
}

#[test]
fn a_wait_for_a_countdown_ends_with_the_lap_or_with_patience() {
    let file = proved(lap(50), game(), |recorder| {
        for tick in [0, 20, 40, 60, -1] {
            recorder.note(START_NOTE, crate::Value::Int(tick));
        }
    });
    let mut cues = cues::Cues::of(file.replay.as_ref().unwrap());
    cues.stop_waiting(19);
    assert_eq!(cues.awaited_tick(), Some(20));
    cues.stop_waiting(20);
    (0..600).for_each(|_| cues.count_tick(40));
    assert_eq!(cues.awaited_tick(), Some(40));
    cues.count_tick(40);
    assert_eq!(cues.awaited_tick(), None);
}

#[test]
fn a_character_that_moves_in_frames_proves_no_time_without_lockstep() {
    let file = proved(lap(50), game(), |_| {});
    let mut verifier = Verifier::open("", file, &game(), Vec::new()).unwrap();
    let conduct = LapConduct {
        frame_dependence: Some(FrameDependence::Motion),
        ..LapConduct::default()
    };
    verifier.see_lap(&run(lap(50)), conduct);
    let report = verifier.close(Playthrough::default());
    assert_eq!(report.verdict, Verdict::Unverifiable);
    assert!(report.reason.contains("lockstep"), "{}", report.reason);
}

#[test]
fn a_poll_in_ready_has_the_limits_of_any_other() {
    let file = proved(lap(50), game(), |recorder| {
        let source = InputSource::Action("right".into());
        recorder.set_source(&source, InputReading::action(true, 0, 1.0, 1.0));
        let strength = i64::from(50f32.to_bits());
        let poll = crate::Value::Int64s(vec![0, 1, 0, strength, 0, 0]);
        let answers = crate::Value::Array(vec![crate::Value::Nil, poll]);
        recorder.add_reserved(crate::replay::ReservedKey::Arrival, answers);
    });
    let report = verify(file, &[50], Playthrough::default());
    assert_eq!(
        (report.verdict, report.key),
        (Verdict::ImpossibleInput, Some("right".into()))
    );
}

#[test]
fn whatever_a_file_would_impose_is_an_obstacle_unless_it_is_allowed() {
    use Imposed::{Answer, Generator, SoundFinished, Visibility};
    let replay = proved(lap(50), game(), |_| {}).replay.unwrap();
    for what in [
        Answer("Time.get_ticks_msec"),
        SoundFinished,
        Visibility,
        Generator,
    ] {
        let name = what.name().to_owned();
        let habits = SeenHabits {
            imposed: vec![what],
            ..SeenHabits::default()
        };
        assert!(matches!(&obstacles(&replay, &habits, &[])[..], [one] if one.contains(&name)));
        assert!(obstacles(&replay, &habits, &[name]).is_empty());
    }
}

#[test]
fn a_recorded_answer_about_a_device_has_to_be_a_number() {
    let file = proved(lap(50), game(), |recorder| {
        let key = recorder.key("SReplay.Input.get_gravity").unwrap();
        let tilt = crate::Value::Floats(crate::value::FloatShape::Vector3, vec![f32::INFINITY; 3]);
        recorder.capture(key, crate::Value::Array(vec![crate::Value::Int(3), tilt]));
    });
    let report = verify(file, &[50], Playthrough::default());
    assert_eq!(
        (report.verdict, report.tick),
        (Verdict::ImpossibleInput, Some(7))
    );
}

#[test]
fn a_file_cannot_hide_its_luck_behind_a_seed_that_it_does_not_use() {
    let recorded = Environment {
        seed: Some(1),
        random_state: Some(crate::replay::PcgState(99)),
        ..game()
    };
    let report = verify(
        proved(lap(50), recorded, |_| {}),
        &[50],
        Playthrough::default(),
    );
    assert_eq!(report.lap.unwrap().random_state, Some(99));
}

#[test]
fn a_flood_of_releases_is_refused_as_one_of_presses_is() {
    for kind in [EventKind::Key, EventKind::JoypadButton, EventKind::Action] {
        let release = [Event::new(kind)];
        assert_eq!(verdict_with_events(&release, 8, 7..8), Verdict::Verified);
        assert_eq!(
            verdict_with_events(&release, 300, 7..8),
            Verdict::ImpossibleInput
        );
    }
}
