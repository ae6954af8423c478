//! Files that are small here and would be huge or slow in Godot.

use std::sync::Arc;

use ghost_core::bytes::put;
use ghost_core::container::FileWriter;
use ghost_core::ghost::{Approach, CurveKind, GhostBuilder, POSITION};
use ghost_core::replay::{Environment, MomentKind, Replay, ReplayRecorder, mix};
use ghost_core::value::IntShape;
use ghost_core::{Document, Limits, Value};

use crate::runs::*;

const EXTRAS: u8 = 19;

fn array(count: usize, item: Value) -> Value {
    Value::Array(vec![item; count])
}

fn dictionary(keys: impl Iterator<Item = Value>) -> Value {
    Value::Dictionary(keys.map(|key| (key, Value::Nil)).collect())
}

/// 8,192 texts with one hash: Godot's is the same for "Ez" and "FY".
fn colliding_texts() -> impl Iterator<Item = String> {
    (0..1 << 13).map(|bits| (0..13).map(|at| ["Ez", "FY"][bits >> at & 1]).collect())
}

fn recorder() -> ReplayRecorder {
    let mut recorder = ReplayRecorder::new(Environment::default(), &Limits::FORMAT);
    recorder.begin(MomentKind::Tick);
    recorder
}

/// A replay's file with this user data and these notes, written without the writer's checks.
fn with_extras(user_data: &Value, notes: &[Value]) -> Vec<u8> {
    let mut extras = vec![0, 0];
    user_data.write(&mut extras);
    put(&mut extras, &notes.len());
    for note in notes {
        put(&mut extras, "note");
        note.write(&mut extras);
    }
    let file = recorder().finish().to_bytes(&Limits::FORMAT).unwrap();
    rebuilt(&file, |_, _| {}, |writer| writer.stored(EXTRAS, &extras))
}

#[test]
fn a_value_that_the_engine_cannot_afford_is_refused_wherever_it_stands() {
    let cases = [
        (Value::NodePath("a/".repeat(4_100_000)), "decoded size"),
        (
            dictionary(colliding_texts().map(Value::String)),
            "key collision",
        ),
        (
            dictionary((0..9000).map(|_| Value::Int(1))),
            "key collision",
        ),
        (
            Value::Array(colliding_texts().map(Value::Name).collect()),
            "key collision",
        ),
    ];
    for (value, limit) in cases {
        let check = |message: String| assert!(message.contains(limit), "{message}");
        check(refusal(&with_extras(&value, &[])));
        check(
            builder()
                .push_event(0, "a", value.clone())
                .unwrap_err()
                .to_string(),
        );

        let mut header = read(&walk()).unwrap().header().unwrap();
        header.label.metadata = vec![("a".into(), value.clone())];
        check(refusal(
            &FileWriter::default()
                .finish(&header, &Limits::FORMAT)
                .unwrap(),
        ));

        let mut recorder = recorder();
        recorder.snapshot(value);
        recorder.begin(MomentKind::Tick);
        check(recorder.failure().unwrap().to_string());
    }
}

#[test]
fn values_that_pass_alone_are_counted_together() {
    let part = array(100_000, Value::Dictionary(vec![]));
    let limits = Limits {
        decoded_bytes: 64 << 20,
        ..Limits::FORMAT
    };
    let read = |notes: &[Value]| Document::read(&with_extras(&part, notes), &limits);
    assert!(read(std::slice::from_ref(&part)).is_ok());
    let message = read(&[part.clone(), part.clone()]).unwrap_err().to_string();
    assert_eq!(message, "past the decoded size limit of 64 MiB");

    let mut builder = builder();
    for name in colliding_texts() {
        builder.push_event(0, &name, Value::Nil).unwrap();
    }
    let file = file_of(builder.finish(0.0).unwrap());
    assert!(refusal(&file).contains("key collision"));
}

#[test]
fn a_large_value_cannot_be_handed_to_the_game_on_every_tick() {
    let large = |item| array(200_000, item);
    let values = [
        large(Value::Dictionary(vec![])),
        large(Value::Array(vec![])),
    ];
    let mut builder = builder();
    let channel = builder.add_steps("a").unwrap();
    for tick in 0..60 {
        builder
            .push_step(channel, tick, &values[tick as usize % 2])
            .unwrap();
    }
    let document = Document::of_ghost(builder.finish(1.0).unwrap());
    assert!(
        document
            .write(&Limits::FORMAT)
            .unwrap_err()
            .to_string()
            .contains("work limit")
    );

    let mut recorder = recorder();
    let (key, value) = (recorder.key("a").unwrap(), Arc::new(values[0].clone()));
    for _ in 0..60 {
        recorder.capture(key, Arc::clone(&value));
        recorder.begin(MomentKind::Tick);
    }
    assert!(
        recorder
            .failure()
            .unwrap()
            .to_string()
            .contains("work limit")
    );
}

#[test]
fn names_and_events_have_limits() {
    let mut replay = recorder().finish();
    replay.environment.scene = "a".repeat(2 << 20);
    let file = replay.to_bytes(&Limits::FORMAT).unwrap();
    assert_eq!(refusal(&file), "past the name length limit of 1 MiB");

    let mut builder = builder();
    let fitted = (0..).take_while(|_| builder.push_event(0, "", Value::Nil).is_ok());
    assert!(
        fitted.count() <= Limits::EVENTS,
        "what a recorder writes opens"
    );
    let many = |kind, bytes: &mut Vec<u8>| {
        if kind == ghost_core::container::kind::CHANNELS {
            // The table ends with its count of events, which is 0.
            bytes.pop();
            put(bytes, &(Limits::EVENTS + 1));
            bytes.extend([0; 3].repeat(Limits::EVENTS + 1));
        }
    };
    let file = rebuilt(
        &file_of(crate::runs::builder().finish(0.0).unwrap()),
        many,
        |_| {},
    );
    assert_eq!(refusal(&file), "past the event limit of 400000 events");
}

#[test]
fn large_values_that_games_keep_still_open() {
    let cell = |index: i32| Value::Ints(IntShape::Vector2i, vec![index % 300, index / 300]);
    let fields = dictionary(["x", "y", "kind", "health"].map(Value::from).into_iter());
    for value in [
        Value::Bytes(vec![7; 20 << 20]),
        array(1_000_000, Value::Float(0.5)),
        // The most that the first release could copy from a script.
        array(220_000, fields),
        array(2_000_000, Value::Dictionary(vec![])),
        dictionary((0..250_000).map(|at| Value::String(format!("{},{}", at % 500, at / 500)))),
        dictionary((0..90_000).map(cell)),
        dictionary((0..90_000).map(|index| Value::Name(format!("enemy_{index}")))),
        dictionary((0..20_000).map(|index| Value::NodePath(format!("/root/Level/Coin{index}")))),
    ] {
        let replay = Replay::from_bytes(&with_extras(&value, &[]), &Limits::FORMAT);
        assert!(replay.unwrap().user_data == value);
    }
}

#[test]
fn the_fullest_ghost_that_a_builder_takes_is_saved_and_opens() {
    let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
    let root = builder
        .add_curve(POSITION, CurveKind::Vector2, 0.25)
        .unwrap();
    let mut seed = 0;
    let mut random = || {
        seed = mix(seed, 0);
        seed as f64 / u64::MAX as f64 * 2000.0
    };
    // With a cut at each sample, each becomes a knot.
    let is_full = |&tick: &u32| {
        builder
            .push_curve(root, tick, &[random(), random()], Approach::Cut)
            .is_err()
    };
    let ticks = (0..).find(is_full).unwrap();
    let ghost = builder.finish(f64::from(ticks) / 60.0).unwrap();
    // A file of this size is read back before `write` returns it.
    let file = Document::of_ghost(ghost).write(&Limits::FORMAT).unwrap();
    assert!(file.len() > 3 << 20, "{}", file.len());
}
