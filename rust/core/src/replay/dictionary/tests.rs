use proptest::prelude::*;

use super::{from_dictionary, notation, to_dictionary};
use crate::replay::{InputReading, InputSource, MomentKind, Replay};
use crate::value::FloatShape;
use crate::{Budget, Limits, Result, Value};

/// Six ticks at 30 frames a second. Space is tapped before tick 2, with Shift held.
const ORIGINAL: &str = r#"{
"snapshot_delay": 0.5, "max_tick": 6.0, "user_data": {"level": 2},
"physics_deltas": [
  {"tick": 0.0, "time": 0.0, "changes": {
    "Actions_Pressed": [{"name": "jump", "value": false}], "MouseMode": "2",
    "Captures": "{\n&\"wind\": Vector2(1.5, -2)\n}"}},
  {"tick": 2.0, "time": 0.0333, "changes": {
    "Actions_JustPressed": [{"name": "jump", "value": true}],
    "Actions_Pressed": [{"name": "jump", "value": true}],
    "Actions_Strength": [{"name": "jump", "value": 0.375}]}},
  {"tick": 3.0, "time": 0.0667, "changes": {"Actions_JustPressed": [{"name": "jump", "value": false}]}}
],
"idle_deltas": [
  {"tick": 0.0, "time": 0.0333, "changes": {"Actions_JustPressed": [{"name": "jump", "value": true}]}},
  {"tick": 0.0, "time": 0.0667, "changes": {"Actions_JustPressed": [{"name": "jump", "value": false}]}}
],
"idle_input_events": [{"time": 0.0333, "events": [{"class": "InputEventKey", "properties":
  "Dictionary[String, Variant]({\n\"keycode\": 32,\n\"pressed\": true,\n\"script\": null\n})"}]}],
"snapshots": [{"physics_tick": 0.0, "idle_time": 0.0, "user_data": "start",
  "idle_input_state": {"captures": "{}", "last_mouse_velocity": "Vector2(0, 0)", "last_mouse_screen_velocity": "Vector2(0, 0)"},
  "physics_input_state": {"captures": "{ }", "last_mouse_velocity": "Vector2(0, 0)", "last_mouse_screen_velocity": "Vector2(0, 0)"}}]
}"#;

fn parse(text: &str) -> Result<Value> {
    notation::parse(text, &mut Budget::new(&Limits::FORMAT))
}

fn read(text: &str) -> Result<Replay> {
    from_dictionary(&parse(text)?, 60, &Limits::FORMAT)
}

#[test]
fn notation_reads_plain_values() {
    for (text, expected) in [
        (
            "[null, true, -9223372036854775808, 1e+20, inf_neg]",
            "[null, true, -9223372036854775808, 1e20, -inf]",
        ),
        ("Array[StringName]([&\"a\\\"\\u00e9\"])", "[&\"a\\\"é\"]"),
        (
            "{\n1: NodePath(\"a/b\"),\n\"x\ny\": Vector2i(1, -2)\n}",
            "{1: ^\"a/b\", \"x\\ny\": Vector2i(1, -2)}",
        ),
        (
            "PackedStringArray(\"a\", \"\")",
            "PackedStringArray(\"a\", \"\")",
        ),
    ] {
        assert_eq!(parse(text).unwrap().to_string(), expected);
    }
    let columns = vec![1.0, 4.0, 7.0, 2.0, 5.0, 8.0, 3.0, 6.0, 9.0];
    assert_eq!(
        parse("Basis(1, 2, 3, 4, 5, 6, 7, 8, 9)"),
        Ok(Value::Floats(FloatShape::Basis, columns))
    );
}

#[test]
fn notation_refuses_all_else() {
    for (text, cause) in [
        ("[Object(Node,\"script\":null)]", "describes an object"),
        ("{1: Resource(\"res://a.gd\")}", "describes an object"),
        ("Array[Resource(\"res://a.gd\")]([])", "expected `,`"),
        ("Vector3(1, 2)", "cannot have 2 numbers"),
        ("PackedByteArray(256)", "expected a number"),
        ("\"open", "well-formed string"),
        ("1 2", "the end of the text"),
        ("", "a plain value"),
        (&"[".repeat(100_000), "nesting limit"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let small = Limits {
        decoded_bytes: 1 << 16,
        ..Limits::FORMAT
    };
    let long = format!("[{}0]", "0,".repeat(10_000));
    assert!(notation::parse(&long, &mut Budget::new(&small)).is_err());
}

#[test]
fn an_original_recording_keeps_its_input_and_order() {
    let replay = read(ORIGINAL).unwrap();
    assert_eq!(replay.user_data.to_string(), "{\"level\": 2}");
    assert_eq!(replay.snapshot_before(5), Some(0));
    let source_index = |wanted| {
        replay
            .sources()
            .iter()
            .position(|source| *source == wanted)
            .unwrap() as u16
    };
    let (jump, mode) = (
        source_index(InputSource::Action("jump".into())),
        source_index(InputSource::MouseMode),
    );

    let (mut moments, mut ticks, mut idle_edges, mut events) =
        (replay.moments(), Vec::new(), 0, Vec::new());
    while let Some(moment) = moments.next() {
        let reading = moments.state().get(jump);
        match moment.kind {
            MomentKind::Tick => {
                assert_eq!(moment.captures[0].1.to_string(), "Vector2(1.5, -2)");
                assert_eq!(moments.state().get(mode).bits, 2);
                assert_eq!(reading.matching(true), InputReading::default());
                ticks.push((reading.just_pressed(), reading.strength()));
            }
            MomentKind::Frame => idle_edges += u32::from(reading.just_pressed()),
            _ => events.push((
                ticks.len(),
                moment.events[0].int(crate::replay::EventField::Keycode),
            )),
        }
    }
    let held = (false, 0.375);
    assert_eq!(
        ticks,
        [(false, 0.0), (false, 0.0), (true, 0.375), held, held, held]
    );
    assert_eq!((idle_edges, events), (1, vec![(2, 32)]));
}

#[test]
fn a_damaged_original_is_refused_with_the_place() {
    for (from, to, cause) in [
        (
            "Vector2(1.5, -2)",
            "Object(Node)",
            "physics_deltas[0]: Captures: it describes an object",
        ),
        (
            "\"{ }\"",
            "\"Resource(1)\"",
            "snapshots[0]: captures: it describes an object",
        ),
        (
            "InputEventKey",
            "HTTPRequest",
            "idle_input_events[0]: class is not one of",
        ),
        (": null", ": 1", "script is not null"),
        (": 32", ": []", "keycode is not a whole number"),
        (
            "0.375",
            "nan",
            "physics_deltas[1]: value is not a finite number",
        ),
        (
            "\"tick\": 3.0",
            "\"tick\": 1.0",
            "physics_deltas[2]: it is out of order",
        ),
        ("MouseMode", "Mode", "Mode is not a known kind of change"),
        ("idle_deltas", "idle", "idle_deltas is missing"),
        ("6.0", "2", "max_tick is 2"),
        ("6.0", "-1", "max_tick is not a whole number"),
        ("6.0", "4e9", "duration limit"),
    ] {
        let error = read(&ORIGINAL.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
    assert!(
        read("{}")
            .unwrap_err()
            .to_string()
            .contains("not a recording")
    );
}

#[test]
fn our_dictionary_is_exact_and_notices_every_change() {
    let replay = read(ORIGINAL).unwrap();
    let text = Value::Dictionary(to_dictionary(&replay, &Limits::FORMAT).unwrap()).to_string();
    assert_eq!(read(&text), Ok(replay));
    for at in (0..text.len()).filter(|&at| !text[at..].starts_with(' ')) {
        let other = if text[at..].starts_with('A') {
            "B"
        } else {
            "A"
        };
        assert!(read(&format!("{}{other}{}", &text[..at], &text[at + 1..])).is_err());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(21),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_is_accepted_can_be_saved_and_loaded(at in 0..ORIGINAL.len(), patch in "[0-9.\\-]{1,2}") {
        let digit = at + ORIGINAL[at..].find(char::is_numeric).unwrap_or(0);
        if let Ok(replay) = read(&format!("{}{patch}{}", &ORIGINAL[..digit], &ORIGINAL[digit + 1..])) {
            let bytes = replay.to_bytes(&Limits::FORMAT).unwrap();
            prop_assert_eq!(Replay::from_bytes(&bytes, &Limits::FORMAT), Ok(replay));
        }
    }
}
