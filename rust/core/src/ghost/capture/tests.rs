use super::*;
use crate::ghost::{Ghost, Space, Track};
use crate::value::FloatShape;
use crate::{Error, Limits, Value};

const TICK: f64 = 1.0 / 60.0;
const SETTINGS: CaptureSettings = CaptureSettings {
    space: Space::TwoD,
    tick_rate: 60,
    sample_rate: 0.0,
    position_tolerance: 0.25,
    rotation_tolerance: 0.008,
    max_duration: 0.0,
    keep_seconds: 0.0,
    is_clip: false,
    limits: Limits::FORMAT,
};

fn vector(x: f64, y: f64) -> Value {
    Value::Floats(FloatShape::Vector2, vec![x as f32, y as f32])
}

fn start(settings: CaptureSettings) -> GhostCapture {
    let identity = || [vector(0.0, 0.0), Value::Float(0.0), vector(1.0, 1.0)];
    GhostCapture::new(settings, identity(), identity()).unwrap()
}

fn step_to(capture: &mut GhostCapture, x: f64, delta: f64) {
    capture.set(GhostCapture::POSE[0], vector(x, 0.0), Timing::Now);
    capture.sample(delta).unwrap();
}

fn x_at(ghost: &Ghost, time: f64) -> f64 {
    ghost.pose_at(time).position.x
}

#[test]
fn a_changing_time_scale_is_resampled_to_game_time() {
    let mut capture = start(SETTINGS);
    let mut time = 0.0;
    for scale in [1.0, 0.3, 0.0, 2.7, 0.05]
        .into_iter()
        .flat_map(|scale| [scale; 37])
    {
        time += TICK * scale;
        step_to(&mut capture, 100.0 * time, TICK * scale);
    }
    let ghost = capture.finish().unwrap();
    assert!((ghost.duration() - time).abs() < 1e-6);
    for moment in (0..=1000).map(|step| time * f64::from(step) / 1000.0) {
        assert!(
            (x_at(&ghost, moment) - 100.0 * moment).abs() <= 0.2501,
            "at {moment}"
        );
    }
}

#[test]
fn a_teleport_never_slides_at_any_sample_rate_or_time_scale() {
    for (sample_rate, scale) in [(0.0, 1.0), (10.0, 1.0), (0.0, 0.4), (7.0, 2.5)] {
        for jump in [1, 17, 18, 39, 40] {
            let mut capture = start(CaptureSettings {
                sample_rate,
                ..SETTINGS
            });
            for tick in 1..=40 {
                step_to(
                    &mut capture,
                    f64::from(tick) + if tick < jump { 0.0 } else { 5000.0 },
                    TICK * scale,
                );
            }
            let ghost = capture.finish().unwrap();
            assert_eq!(ghost.position().cuts().count(), 1);
            let places = (0..2000).map(|step| x_at(&ghost, f64::from(step) / 1000.0));
            assert_eq!(places.filter(|x| (41.0..5000.0).contains(x)).count(), 0);
            assert!((x_at(&ghost, ghost.duration()) - 5040.0).abs() <= 0.25);
        }
    }
}

#[test]
fn a_marked_teleport_is_a_cut_however_short() {
    let mut capture = start(SETTINGS);
    capture.mark_teleport();
    step_to(&mut capture, 5.0, TICK);
    step_to(&mut capture, 10.0, TICK);

    assert_eq!(
        capture
            .finish()
            .unwrap()
            .position()
            .cuts()
            .collect::<Vec<_>>(),
        [1]
    );
}

#[test]
fn each_channel_is_kept_in_the_cheapest_way() {
    let mut capture = start(SETTINGS);
    let one = || Value::Float(1.0);
    let mut add = |name: &str, rest| {
        capture.add(
            name.into(),
            ChannelUnit::Plain,
            Some(Value::Float(rest)),
            one(),
        )
    };
    let [still, _, flip, wave] = [
        add("still", 1.0),
        add("changed", 2.0),
        add("flip", 1.0),
        add("wave", 1.0),
    ];
    let wave_at = |tick: u32| (f64::from(tick.max(100) - 100) / 20.0).cos();
    for tick in 1..=200 {
        capture.set(
            flip,
            Value::Float(if tick / 2 % 2 == 0 { 1.0 } else { -1.0 }),
            Timing::Now,
        );
        capture.set(
            still,
            Value::Float(1.0 + 1e-6 * f64::from(tick % 3)),
            Timing::Now,
        );
        capture.set(wave, Value::Float(wave_at(tick)), Timing::Now);
        capture.sample(TICK).unwrap();
    }
    let ghost = capture.finish().unwrap();
    let names: Vec<_> = ghost
        .channels()
        .iter()
        .map(|channel| channel.name.as_str())
        .collect();
    assert_eq!(names, ["position", "wave", "changed", "flip"]);
    assert_eq!(
        ghost
            .track("flip")
            .and_then(Track::as_steps)
            .unwrap()
            .sample(3.9),
        &Value::Float(-1.0)
    );
    let wave = ghost.track("wave").and_then(Track::as_curve).unwrap();
    assert!((0..=200).all(|tick| (wave.sample(tick.into())[0] - wave_at(tick)).abs() <= 0.002));
}

#[test]
fn a_value_that_changes_its_type_or_is_not_a_number_loses_no_ghost() {
    let mut capture = start(SETTINGS);
    let odd = [
        Value::Float(f64::NAN),
        "text".into(),
        vector(1.0, 2.0),
        Value::Float(1e300),
    ];
    let ids = [1, 9].map(|calm| {
        (
            calm,
            capture.add(
                calm.to_string(),
                ChannelUnit::Plain,
                None,
                Value::Float(0.0),
            ),
        )
    });
    for tick in 1..30 {
        for (calm, id) in ids {
            let value = if tick < calm {
                Value::Float(tick as f64)
            } else {
                odd[tick % 4].clone()
            };
            capture.set(id, value, Timing::Now);
        }
        capture.sample(TICK).unwrap();
    }
    assert_eq!(capture.finish().unwrap().channels().len(), 3);
}

#[test]
fn a_limit_ends_the_recording_with_a_whole_ghost() {
    let small = Limits {
        file_bytes: 20_000,
        ..Limits::FORMAT
    };
    for settings in [
        CaptureSettings {
            max_duration: 2.0,
            ..SETTINGS
        },
        CaptureSettings {
            limits: small,
            ..SETTINGS
        },
    ] {
        let mut capture = start(settings);
        let failure = (0..100_000).find_map(|tick| {
            capture.set(
                GhostCapture::POSE[0],
                vector(f64::from(tick * 7919 % 13), 0.0),
                Timing::Now,
            );
            capture.sample(TICK).err()
        });
        assert!(matches!(failure, Some(Error::Limit { .. })));
        let elapsed = capture.elapsed();
        assert_eq!(capture.finish().unwrap().duration(), elapsed);
        assert!(settings.max_duration == 0.0 || elapsed == 2.0);
    }
}

#[test]
fn two_hours_are_recorded_without_drift() {
    let mut capture = start(SETTINGS);
    for tick in 1..=432_000 {
        step_to(&mut capture, f64::from(tick % 6000), TICK);
    }
    let ghost = capture.finish().unwrap();
    assert_eq!(ghost.duration(), 7200.0);
    assert!((x_at(&ghost, 7199.0) - 5940.0).abs() <= 0.25);
}

/// A swing with a teleport, a value that changes now and then, an event each second, and a node that
/// is there for the first two seconds.
fn record_swing(settings: CaptureSettings, ticks: u32) -> GhostCapture {
    let mut capture = start(settings);
    let label = capture.add("Label:text".into(), ChannelUnit::Plain, None, Value::Int(0));
    let coin = capture.add(
        "Coin:@node".into(),
        ChannelUnit::Plain,
        None,
        "res://coin.tscn".into(),
    );
    capture.add("Coin:frame".into(), ChannelUnit::Plain, None, Value::Int(3));
    for tick in 1..=ticks {
        capture.set(label, Value::Int((tick / 7).into()), Timing::Now);
        if tick == 120 {
            capture.set(coin, Value::Bool(false), Timing::Now);
        }
        if tick % 60 == 0 {
            capture
                .add_event("second", Value::Int(tick.into()))
                .unwrap();
        }
        step_to(&mut capture, swing_at(tick), TICK);
    }
    capture
}

fn swing_at(tick: u32) -> f64 {
    200.0 * (f64::from(tick) / 45.0).sin() + if tick % 500 < 250 { 0.0 } else { 3000.0 }
}

#[test]
fn a_clip_is_the_end_of_the_run_and_can_be_saved() {
    for (keep_seconds, sample_rate, is_clip) in
        [(0.0, 0.0, false), (4.0, 0.0, true), (4.0, 20.0, false)]
    {
        for ticks in (400..1500).step_by(37) {
            let capture = record_swing(
                CaptureSettings {
                    keep_seconds,
                    sample_rate,
                    is_clip,
                    ..SETTINGS
                },
                ticks,
            );
            let clip = capture.clip(3.0).unwrap();
            assert_eq!(clip.duration(), 3.0);
            for tick in 0..=180 {
                let (time, original) = (f64::from(tick) * TICK, ticks - 180 + tick);
                assert!(
                    (x_at(&clip, time) - swing_at(original)).abs() < 0.7,
                    "{ticks} {tick}"
                );
                let text = clip.track("Label:text").unwrap().value_at(tick.into());
                assert_eq!(text, Value::Int((original / 7).into()));
            }
            let events = clip.events();
            assert!(
                events.len() >= 3
                    && events
                        .iter()
                        .all(|event| event.value == Value::Int((event.tick + ticks - 180).into()))
            );
            assert_eq!(clip.channels().len(), 2, "the coin has gone");
            let document = crate::Document::of_ghost(clip);
            let bytes = document.write(&Limits::FORMAT).unwrap();
            let loaded = crate::Document::read(&bytes, &Limits::FORMAT).unwrap();
            assert_eq!(loaded.ghost, document.ghost);
        }
    }
}

#[test]
fn the_quickly_fitted_end_of_a_clip_keeps_the_tolerance_and_stays_small() {
    let settings = CaptureSettings {
        is_clip: true,
        ..SETTINGS
    };
    for ticks in (10..600).step_by(23) {
        let capture = record_swing(settings, ticks);
        let (quick, best) = (
            capture.clip(f64::INFINITY).unwrap(),
            capture.finish().unwrap(),
        );
        for tick in 1..=ticks {
            assert!(
                (x_at(&quick, f64::from(tick) * TICK) - swing_at(tick)).abs() <= 0.2501,
                "{ticks} {tick}"
            );
        }
        let size = |ghost| {
            crate::Document::of_ghost(ghost)
                .write(&Limits::FORMAT)
                .unwrap()
                .len()
        };
        assert!(size(quick) <= size(best) + 12, "{ticks}");
    }
}

#[test]
fn keeping_the_last_seconds_stays_within_any_limit() {
    let limits = Limits {
        file_bytes: 200_000,
        seconds: 60.0,
        ..Limits::FORMAT
    };
    let settings = CaptureSettings {
        keep_seconds: 5.0,
        is_clip: true,
        limits,
        ..SETTINGS
    };
    let ghost = record_swing(settings, 100_000).finish().unwrap();
    assert_eq!(ghost.duration(), 5.0);
    assert!((x_at(&ghost, 5.0) - swing_at(100_000)).abs() <= 0.25);
}

#[test]
fn a_thread_makes_the_same_ghost() {
    let ghosts = [false, true].map(|uses_thread| {
        let mut worker = CaptureWorker::new(start(SETTINGS));
        if uses_thread {
            worker.start_thread();
        }
        for tick in 1..=1003 {
            let set = CaptureChange::Set(
                GhostCapture::POSE[0],
                vector(swing_at(tick), 0.0),
                Timing::Now,
            );
            worker.push([set, CaptureChange::Sample(TICK)]).unwrap();
        }
        (
            worker.clip(2.0).unwrap().unwrap(),
            worker.into_capture().unwrap().finish().unwrap(),
        )
    });
    assert_eq!(ghosts[0], ghosts[1]);
    assert_eq!(ghosts[0].1.last_tick(), 1003);
}

#[test]
fn a_rolling_recording_takes_new_channels_for_ever() {
    let limits = Limits {
        channels: 16,
        ..Limits::FORMAT
    };
    let mut capture = start(CaptureSettings {
        keep_seconds: 0.05,
        is_clip: true,
        limits,
        ..SETTINGS
    });
    let mut writer = ChannelWriter::new(&limits);
    for shot in 0..100 {
        let (name, unit) = (format!("Shot{shot}:position"), ChannelUnit::Position(1.0));
        writer.remove([format!("Shot{}", shot - 2).as_str()]);
        let id = writer.add(&name, unit, None, vector(0.0, 0.0)).unwrap();
        for tick in 1..=5 {
            writer.set(id, vector(f64::from(shot * tick), 0.0), Timing::Now);
            writer.take().for_each(|it| it.apply(&mut capture).unwrap());
            capture.sample(TICK).unwrap();
        }
    }
    let ghost = capture.finish().unwrap();
    assert_eq!(ghost.channels().len(), 3);
    let end = ghost.track("Shot99:position").unwrap().as_curve().unwrap();
    assert!((end.sample(3.0)[0] - 495.0).abs() < 1.0);
}

#[test]
fn a_clip_ends_with_the_tick_that_is_under_way() {
    let mut capture = start(SETTINGS);
    step_to(&mut capture, 1.0, TICK);
    capture.set(GhostCapture::POSE[0], vector(2.0, 0.0), Timing::Now);
    let clip = capture.clip(1.0).unwrap();
    assert_eq!((clip.last_tick(), x_at(&clip, 1.0).round()), (2, 2.0));
    step_to(&mut capture, 3.0, TICK);
    let ghost = capture.finish().unwrap();
    assert_eq!((ghost.last_tick(), x_at(&ghost, 1.0).round()), (2, 3.0));
}

#[test]
fn a_run_that_is_cut_back_holds_only_what_was_left_standing() {
    let course = |tick: usize| 90.0 * (tick as f64 / 20.0).sin();
    for seed in 0..60 {
        let keep_seconds = [0.0, 0.0, 3.0][seed as usize % 3];
        let mut capture = start(CaptureSettings {
            keep_seconds,
            ..SETTINGS
        });
        let count = capture.add(":count".into(), ChannelUnit::Plain, None, Value::Int(0));
        // For each tick that stands, the round in which it was played.
        let mut rounds = vec![0];
        for round in 0..6 {
            let dice = crate::replay::mix(seed, round as u64) as usize;
            for _ in 0..dice % 150 {
                capture.set(count, Value::Int(round), Timing::Jump);
                capture.add_event("round", Value::Int(round)).unwrap();
                step_to(&mut capture, course(rounds.len()) + round as f64, TICK);
                rounds.push(round);
            }
            if round < 5 || seed % 2 == 0 {
                for _ in 0..2 {
                    let back = (dice / 150 % 20).min(rounds.len() - 1);
                    capture.cut_back(back as f64 * TICK);
                    rounds.truncate(rounds.len() - back);
                }
            }
        }
        assert!((capture.elapsed() - (rounds.len() - 1) as f64 * TICK).abs() < 1e-6);
        let ghost = capture.finish().unwrap();
        let first = rounds.len() - 1 - ghost.last_tick() as usize;
        assert!(first == 0 || keep_seconds > 0.0, "seed {seed}");
        for (tick, round) in (0..).zip(&rounds[first..]) {
            let wanted = course(first + tick as usize) + *round as f64;
            let shown = x_at(&ghost, ghost.time_of(tick));
            assert!((shown - wanted).abs() < 0.75, "seed {seed}, tick {tick}");
            let counted = ghost.track(":count").unwrap().value_at(tick.into());
            assert_eq!(counted, Value::Int(*round), "seed {seed}, tick {tick}");
        }
        for event in ghost.events() {
            assert_eq!(event.value, Value::Int(rounds[first + event.tick as usize]));
        }
        let document = crate::Document::of_ghost(ghost);
        let bytes = document.write(&Limits::FORMAT).unwrap();
        assert_eq!(
            crate::Document::read(&bytes, &Limits::FORMAT).unwrap(),
            document
        );
    }
}
