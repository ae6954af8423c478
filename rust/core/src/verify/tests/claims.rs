//! Whether a run bears out what its file claims.

use super::*;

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
