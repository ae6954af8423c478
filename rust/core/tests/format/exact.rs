//! Values, steps, events and the header come back exactly.

use ghost_core::container::{PREFIX_BYTES, header_bytes, read_header};
use ghost_core::header::{Label, Lap, Space};
use ghost_core::value::{FloatShape, IntShape, Length};
use ghost_core::{Document, Limits, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::runs::*;

fn count(length: Length) -> usize {
    match length {
        Length::Fixed(count) => count,
        Length::Each(each) => 3 * each,
    }
}

fn value() -> impl Strategy<Value = Value> {
    let single = || any::<u32>().prop_map(f32::from_bits);
    let double = || {
        prop_oneof![
            any::<u64>().prop_map(f64::from_bits),
            any::<f32>().prop_map(f64::from),
            Just(f64::NAN)
        ]
    };
    let text = || vec(any::<char>(), 0..6).prop_map(String::from_iter);
    let leaf = prop_oneof![
        Just(Value::Nil),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        double().prop_map(Value::Float),
        text().prop_map(Value::String),
        text().prop_map(Value::Name),
        text().prop_map(Value::NodePath),
        (select(FloatShape::ALL), vec(single(), 16)).prop_map(|(shape, items)| Value::Floats(
            shape,
            items[..count(shape.length())].to_vec()
        )),
        (select(IntShape::ALL), vec(any::<i32>(), 4))
            .prop_map(|(shape, items)| Value::Ints(shape, items[..count(shape.length())].to_vec())),
        vec(any::<u8>(), 0..9).prop_map(Value::Bytes),
        vec(any::<i64>(), 0..4).prop_map(Value::Int64s),
        vec(double(), 0..4).prop_map(Value::Float64s),
        vec(text(), 0..4).prop_map(Value::Strings),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::Array),
            vec((inner.clone(), inner), 0..3).prop_map(Value::Dictionary),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn steps_and_events_are_exact(
        values in vec(value(), 1..12),
        changes in vec((0..40u32, any::<prop::sample::Index>()), 1..120),
    ) {
        let mut builder = builder();
        let id = builder.add_steps("steps").unwrap();
        let mut expected = std::collections::BTreeMap::new();
        let mut tick = 0;
        for (gap, index) in &changes {
            tick += gap / 2;
            builder.push_step(id, tick, index.get(&values)).unwrap();
            builder.push_event(tick, "event", index.get(&values).clone()).unwrap();
            expected.insert(tick, index.get(&values));
        }
        let ghost = through_a_file(builder.finish(f64::from(tick) / 60.0).unwrap());
        let steps = ghost.track("steps").unwrap().as_steps().unwrap();
        for now in 0..=tick {
            let held = expected.range(..=now).next_back().or(expected.first_key_value());
            prop_assert_eq!(steps.sample(f64::from(now) + 0.99), *held.unwrap().1);
        }
        let events = ghost.events().iter().map(|event| &event.value);
        prop_assert!(events.eq(changes.iter().map(|(_, index)| index.get(&values))));
    }

    #[test]
    fn the_header_reads_without_the_body(
        metadata in vec((value(), value()), 0..3),
        level_revision in any::<i64>(),
        duration in prop_oneof![0.0..86_400.0, (0..99_999).prop_map(|ticks| f64::from(ticks) / 60.0)],
        lap in prop::option::of((0.0..9.0, vec(prop_oneof![0.0..99.0, Just(733.0 / 60.0)], 0..4))),
        details in prop::option::of((0.0..0.1, any::<bool>(), vec(0.0..99.0, 0..3))),
    ) {
        let (start_early, flying, lap_ends) = details.unwrap_or_default();
        let finish_early = start_early / 2.0;
        let lap = lap.map(|(penalty, splits)| Lap { penalty, splits, start_early, finish_early, flying, lap_ends });
        let label = Label { level_id: "cave/1".into(), level_revision, metadata, lap };
        let document = Document { label, ..Document::of_ghost(builder().finish(duration).unwrap()) };
        let file = document.write(&Limits::FORMAT).unwrap();
        let length = header_bytes(&file[..PREFIX_BYTES], &Limits::FORMAT).unwrap();
        let header = read_header(&file[..length], &Limits::FORMAT).unwrap();
        prop_assert_eq!((header.duration, header.ghost), (duration, Some(Space::TwoD)));
        prop_assert_eq!(&header.label, &document.label);
        prop_assert_eq!(Document::read(&file, &Limits::FORMAT), Ok(document));
    }
}

#[test]
fn a_channel_that_flickers_for_an_hour_loads() {
    let mut builder = builder();
    let id = builder.add_steps("blink").unwrap();
    for tick in 0..=216_000 {
        builder
            .push_step(id, tick, &Value::Bool(tick % 2 == 0))
            .unwrap();
    }
    let ghost = through_a_file(builder.finish(3600.0).unwrap());
    assert_eq!(
        ghost.track("blink").unwrap().value_at(215_999.0),
        Value::Bool(false)
    );
}

#[test]
fn times_land_on_ticks_and_a_short_last_tick_ends_on_time() {
    let ghost = builder().finish(100.5 / 60.0).unwrap();
    let summed: f64 = (0..77).map(|_| 1.0 / 60.0).sum();
    assert_eq!(ghost.tick_at(summed), 77.0);
    assert!((ghost.tick_at(100.25 / 60.0) - 100.5).abs() < 1e-9);
    assert_eq!(
        [f64::NAN, -1.0, 100.5 / 60.0, f64::INFINITY].map(|t| ghost.tick_at(t)),
        [0.0, 0.0, 101.0, 101.0]
    );
    assert_eq!(ghost.time_of(101), ghost.duration());
}
