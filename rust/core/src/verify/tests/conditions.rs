//! What a file may impose, and under which conditions its lap must have been run.

use super::*;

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
