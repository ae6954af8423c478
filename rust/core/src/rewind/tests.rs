use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Debug, Clone)]
enum Action {
    Rest(u32),
    Drift(u32, i32),
    Jump(usize, u32),
    GoBack(u32),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        (1..70u32).prop_map(Action::Rest),
        (1..120u32, any::<i32>()).prop_map(|(ticks, step)| Action::Drift(ticks, step)),
        (0..40usize, any::<u32>()).prop_map(|(place, word)| Action::Jump(place, word)),
        (0..150u32).prop_map(Action::GoBack),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(30), ..ProptestConfig::default() })]

    #[test]
    fn going_back_gives_the_row_of_that_tick(actions in prop::collection::vec(action(), 1..40)) {
        const KEPT: u32 = 130;
        let mut rows = vec![[7; 40]];
        let mut track = WordTrack::with_echoes(&rows[0], &[Echo { word: 12, of: 9 }]);
        let mut steps = Steps::new(rows[0]);
        let mut oldest = 0;
        for action in actions {
            let ticks = match action {
                Action::Rest(ticks) | Action::Drift(ticks, _) => ticks,
                Action::Jump(..) => 1,
                Action::GoBack(ticks) => {
                    let tick = (rows.len() as u32 - 1).saturating_sub(ticks).max(oldest);
                    let next = rows.get(tick as usize + 1).filter(|it| **it != rows[tick as usize]);
                    let undone = track.go_back(tick);
                    prop_assert_eq!(undone.next.as_deref(), next.map(|it| &it[..]));
                    prop_assert_eq!(undone.is_any, steps.go_back(tick));
                    rows.truncate(tick as usize + 1);
                    0
                }
            };
            for _ in 0..ticks {
                let (tick, mut row) = (rows.len() as u32, rows[rows.len() - 1]);
                match action {
                    Action::Drift(_, step) => row[9] = row[9].wrapping_add_signed(step),
                    Action::Jump(place, word) => row[place] = word,
                    _ => {}
                }
                rows.push(row);
                oldest = oldest.max(tick.saturating_sub(KEPT));
                track.record(tick, &row);
                track.forget_before(oldest);
                steps.record(tick, row);
                steps.forget_before(oldest);
            }
            prop_assert_eq!(track.latest(), rows[rows.len() - 1]);
            prop_assert_eq!(steps.latest(), &rows[rows.len() - 1]);
        }
    }

    #[test]
    fn a_splice_gives_the_old_list_back(
        old in prop::collection::vec(0..3u8, 0..9),
        mut new in prop::collection::vec(0..3u8, 0..9),
    ) {
        let splice = Splice::between(&old, &new, u8::eq);
        prop_assert_eq!(splice.is_none(), old == new);
        if let Some(splice) = splice {
            splice.undo(&mut new);
        }
        prop_assert_eq!(new, old);
    }
}

/// The bytes that a track holds after a body has flown for `ticks`, and then lain still.
fn bytes_after(ticks: u32, still_ticks: u32) -> i64 {
    let mut track = WordTrack::new(&[0; 4]);
    let held = allocation_counter::measure(|| {
        for tick in 1..=ticks + still_ticks {
            let seconds = (tick.min(ticks) % 600) as f32 / 60.0;
            let row = [
                300.0 + 90.0 * seconds,
                50.0 * seconds * seconds,
                90.0,
                100.0 * seconds,
            ];
            track.record(tick, &row.map(f32::to_bits));
            track.forget_before(tick.saturating_sub(600));
        }
    });
    held.bytes_current
}

#[test]
fn memory_is_small_flat_and_given_back_at_rest() {
    let (after_a_minute, after_an_hour) = (bytes_after(3600, 0), bytes_after(216_000, 0));
    assert!(after_a_minute < 600 * 10, "{after_a_minute}");
    assert!(after_an_hour < after_a_minute * 11 / 10, "{after_an_hour}");
    assert_eq!(bytes_after(3600, 600), 0);
}

#[test]
fn an_echo_takes_no_room() {
    let bytes_of = |echoes, turn: fn(f32, f32) -> [f32; 4]| {
        let mut track = WordTrack::with_echoes(&[0; 4], echoes);
        let held = allocation_counter::measure(|| {
            for tick in 1..=600 {
                let (sine, cosine) = (tick as f32 * 0.05).sin_cos();
                track.record(tick, &turn(sine, cosine).map(f32::to_bits));
            }
        });
        held.bytes_current
    };
    const MATRIX: [Echo; 2] = [Echo { word: 2, of: 1 }, Echo { word: 3, of: 0 }];
    let whole = bytes_of(&MATRIX, |sine, cosine| [cosine, sine, -sine, cosine]);
    let half = bytes_of(&[], |sine, cosine| [cosine, sine, 0.0, 0.0]);
    assert!(whole < half * 21 / 20, "{whole} against {half}");
}

#[test]
fn the_clock_keeps_its_seconds_and_finds_ticks() {
    let mut clock = TickClock::new(0);
    for tick in 1..=200 {
        clock.push(1.0 / 60.0, 2.0, tick);
    }
    assert_eq!((clock.oldest(), clock.now()), (80, 200));
    assert_eq!(clock.tick_at(clock.time() - 0.5), 170);
    assert_eq!(clock.tick_at(clock.time() - 0.001), 199);
    assert_eq!(clock.tick_nearest(clock.time() - 0.001), 200);
    assert_eq!(clock.tick_nearest(f64::NEG_INFINITY), 80);
    clock.go_back(170);
    assert_eq!((clock.now(), *clock.latest()), (170, 170));
}

#[test]
fn ticks_that_take_no_time_are_not_kept_for_ever() {
    let mut clock = TickClock::new(());
    for _ in 0..5000 {
        clock.push(0.0, 0.1, ());
    }
    assert_eq!(clock.now() - clock.oldest(), 1000);
}
