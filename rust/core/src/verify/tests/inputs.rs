//! Input that no hands or devices can give.

use super::*;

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
