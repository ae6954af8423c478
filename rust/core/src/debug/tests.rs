use proptest::prelude::*;

use super::*;
use crate::replay::{
    ActionBindings, Bindings, Environment, Event, EventField, EventKind, FieldType, InputReading,
    InputSource, MomentKind, Replay, ReplayRecorder,
};
use crate::{Limits, share_code};

fn plan(text: &str) -> InputPlan {
    text::read(text).unwrap().1
}

fn lines(plan: &InputPlan) -> String {
    text::write(&Environment::default(), plan).replace('\n', "; ")
}

fn control(name: &str) -> Control {
    Control::named(name).unwrap()
}

fn any_event() -> impl Strategy<Value = Event> {
    let kinds = EventKind::ALL.iter().copied();
    let kinds = Vec::from_iter(kinds.filter(|kind| !kind.class().is_empty()));
    let number = prop_oneof![-3..130i32, (1 << 22)..(1 << 22) + 150, any::<i32>()];
    let numbers = prop::collection::vec(number, Event::WORDS);
    (prop::sample::select(kinds), numbers, ".{0,4}").prop_map(|(kind, numbers, action)| {
        let mut event = Event::new(kind);
        for (&(field, field_type), number) in kind.fields().iter().zip(numbers) {
            event = match field_type {
                FieldType::Bool => event.with_int(field, number % 2 != 0),
                FieldType::Int => event.with_int(field, number),
                _ => event.with_floats(field, &[number as f32 / 7.0, (number % 3) as f32]),
            };
        }
        if kind == EventKind::Action {
            event.action = action;
        }
        event
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_events_come_back_from_text(events in prop::collection::vec(any_event(), 0..8)) {
        let step = |(tick, event)| Step { tick, act: Act::Event(event) };
        let written = InputPlan { steps: (0..).zip(events).map(step).collect(), ticks: 9 };
        prop_assert_eq!(plan(&text::write(&Environment::default(), &written)), written);
    }

    #[test]
    fn no_text_makes_the_readers_panic(line in "[0-9] (press|move|send|%|\\$)?[ -~é]{0,12}") {
        let _ = (text::read(&line), expression::prepare(&line));
    }
}

#[test]
fn a_text_may_be_out_of_order_with_comments_and_any_case() {
    let text = "boot res://my%20level.tscn\r\nseed 7\n\n9 release space # up\n5 press SPACE\n";
    let (start, read) = text::read(text).unwrap();
    assert_eq!(
        (&*start.scene, start.seed),
        ("res://my level.tscn", Some(7))
    );
    assert_eq!(lines(&read), "5 press Space; 9 release Space; 69 end; ");
}

#[test]
fn a_bad_line_is_named() {
    for (text, cause) in [
        (
            "\n3 press Spaec",
            "line 2: there is no key or button \"Spaec\"",
        ),
        (
            "3 press A shift=true",
            "line 1: an InputEventKey has no field",
        ),
        ("press A", "line 1: expected a tick"),
        ("3 press A\n2 end", "line 2: the end at tick 2 comes before"),
    ] {
        let error = text::read(text).unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn a_replay_gives_its_events_and_the_actions_that_had_no_device() {
    let environment = Environment {
        unchanged_game: true,
        ..Environment::default()
    };
    let mut recorder = ReplayRecorder::new(environment, &Limits::FORMAT);
    let focus_out = Event::new(EventKind::Focus).with_int(EventField::Notification, 2017);
    for (event, jump, dash) in [
        (Some(control("Space").press()), true, false),
        (None, true, true),
        (None, true, false),
        (Some(focus_out), false, false),
    ] {
        if let Some(event) = event {
            recorder.begin(MomentKind::Event);
            recorder.event(event);
        }
        recorder.begin(MomentKind::Tick);
        for (name, is_down) in [("jump", jump), ("dash", dash)] {
            let strength = f32::from(is_down);
            let reading = InputReading::action(is_down, 0, strength, strength);
            recorder.set_source(&InputSource::Action(name.into()), reading);
        }
    }
    assert_eq!(
        lines(&InputPlan::of(&recorder.finish()).unwrap()),
        "0 press Space; 1 press action:dash; 2 release action:dash; 3 release Space; 4 end; "
    );
}

#[test]
fn a_plan_is_described_by_gestures_and_their_actions() {
    let jump = ActionBindings {
        action: "jump".into(),
        deadzone: 0.5,
        events: vec![control("Space").press()],
    };
    let text = "1 press Space\n2 move 1 1\n3 move 5 6\n31 release Space\n40 press MouseLeft\n\
                41 release MouseLeft\n50 press D";
    let described = plan(text).describe(&Bindings(vec![jump]), 60);
    assert_eq!(
        Vec::from_iter(described.iter().map(|it| it.1.as_str())),
        [
            "hold Space (jump) for 30 ticks (0.50 s)",
            "move the pointer to (5, 6)",
            "tap MouseLeft at (5, 6)",
            "press and hold D"
        ]
    );
}

/// The keys are ones that the monkey presses anyway, and the game reads them with no actions.
fn monkey_plan(seed: u64, ticks: u32) -> InputPlan {
    let mut monkey = Monkey::new(seed, 60, &Bindings::default(), (0, [].iter()));
    let mut steps = Vec::new();
    for tick in 0..ticks {
        let acts = monkey.act(tick, [640.0, 360.0], Vec::new).into_iter();
        steps.extend(acts.map(Act::Event).map(|act| Step { tick, act }));
    }
    InputPlan { steps, ticks }
}

/// A game that fails on Space, at least 40 ticks after the third press of Left.
fn failing_tick(plan: &InputPlan) -> Option<u32> {
    let mut shots = Vec::new();
    for step in &plan.steps {
        match step.event().and_then(Control::of) {
            Some((key, true)) if key == control("Left") => shots.push(step.tick),
            Some((key, true)) if key == control("Space") => {
                if matches!(shots[..], [_, _, third] if step.tick >= third + 40) {
                    return Some(step.tick);
                }
            }
            _ => {}
        }
    }
    None
}

#[test]
fn a_monkey_is_the_same_for_a_seed_and_finds_what_needs_restraint() {
    assert_eq!(monkey_plan(1, 900), monkey_plan(1, 900));
    assert_ne!(monkey_plan(1, 900), monkey_plan(2, 900));
    let finds = (0..50).filter(|&seed| failing_tick(&monkey_plan(seed, 1800)).is_some());
    let finds = finds.count();
    assert!(finds >= 5, "{finds} of 50");
}

/// Plays 40 seconds of a game in which Z, Space and a click all shoot, and that fails on two quick
/// jumps with W, well after the third shot and before a fourth. Returns whether it failed.
fn plays_into_double_jump(seed: u64, sees_variables: bool) -> bool {
    let actions = "Z W A D J K L I".split(' ').map(|key| ActionBindings {
        action: key.into(),
        deadzone: 0.5,
        events: vec![control(key).press()],
    });
    let mut monkey = Monkey::new(seed, 60, &Bindings(actions.collect()), (0, [].iter()));
    let (mut shots, mut seen_shots, mut last_shot, mut last_jump) = (0, 0, 0, 0);
    let (guns, jump) = (["Z", "Space", "MouseLeft"].map(control), control("W"));
    for tick in 20..2400 {
        let events = monkey.act(tick, [640.0, 360.0], Vec::new);
        for (pressed, _) in events.iter().filter_map(Control::of).filter(|it| it.1) {
            if guns.contains(&pressed) && tick >= last_shot + 18 {
                (shots, last_shot) = (shots + 1, tick);
            } else if pressed == jump {
                if shots == 3 && tick > last_shot + 80 && tick < last_jump + 30 {
                    return true;
                }
                last_jump = tick;
            }
        }
        if sees_variables && tick % 10 == 0 && std::mem::replace(&mut seen_shots, shots) != shots {
            monkey.notice(tick, "shots");
        }
    }
    false
}

#[test]
fn a_monkey_that_sees_a_new_state_tries_the_other_actions_in_it() {
    let [blind, seeing] = [false, true].map(|sees_variables| {
        let seeds = 0..200;
        (seeds.filter(|&seed| plays_into_double_jump(seed, sees_variables))).count()
    });
    assert!(seeing >= 40 && seeing >= 5 * blind, "{blind} and {seeing}");
}

/// Shrinks a plan in a game that fails at the tick which `game` gives. Returns how many runs that took.
fn shrink_in(
    game: fn(&InputPlan) -> Option<u32>,
    plan: &InputPlan,
    at_once: usize,
) -> (InputPlan, usize) {
    let mut runs = 0;
    let plan = plan.with_length(game(plan).unwrap() + 1);
    let least = shrink(plan, &Clues::default(), at_once, |plans| {
        runs += plans.len();
        let shown = |(index, plan)| Some((index, game(plan)? + 1));
        let first = plans.iter().enumerate().find_map(shown);
        first.map_or(Trial::NotShown, |(index, ticks)| Trial::Shown {
            index,
            ticks,
        })
    });
    (least, runs)
}

#[test]
fn shrinking_leaves_the_least_gestures_and_little_time_in_few_runs() {
    let plans = (0..50).map(|seed| monkey_plan(seed, 3600));
    let plans = Vec::from_iter(plans.filter(|plan| failing_tick(plan).is_some()));
    assert!(plans.len() >= 5);
    for plan in plans {
        let (least, runs) = shrink_in(failing_tick, &plan, 1);
        assert_eq!(least.gestures().len(), 4, "{}", lines(&least));
        assert!(least.ticks < 70, "{}", lines(&least));
        assert!(runs <= 60, "{runs} runs");
        assert_eq!(shrink_in(failing_tick, &plan, 3).0, least);
    }
}

#[test]
fn shrinking_takes_out_detours_of_which_no_single_step_can_go() {
    // It fails on Space, three squares to the right of the start.
    let walk = |plan: &InputPlan| {
        let mut square = 0;
        plan.steps.iter().find_map(|step| {
            let (key, true) = Control::of(step.event()?)? else {
                return None;
            };
            square += i32::from(key == control("D")) - i32::from(key == control("A"));
            (key == control("Space") && square == 3).then_some(step.tick)
        })
    };
    let keys = "D D A D A A A D D A D D A A D D D A D Space".split(' ');
    let taps = (1..).zip(keys).map(|(index, key)| {
        format!(
            "{} press {key}\n{} release {key}\n",
            10 * index,
            10 * index + 3
        )
    });
    let (least, _) = shrink_in(walk, &plan(&String::from_iter(taps)), 2);
    assert!(least.gestures().len() <= 8, "{}", lines(&least));
}

#[test]
fn shrinking_drops_the_stay_in_an_earlier_scene_with_its_first_success() {
    let taps = (1..60).map(|index| format!("{0}0 press A\n{0}5 release A\n", index * 5));
    let long =
        plan(&(String::from_iter(taps) + "3000 press Enter\n3001 release Enter\n5000 press Space"));
    let clues = Clues {
        scene_ticks: vec![3001],
        ..Clues::default()
    };
    let first = shrink(long, &clues, 1, |plans| {
        let has_way_in = lines(&plans[0]).contains("Enter");
        match plans[0].ticks {
            // The second scene needs all of its time.
            ticks @ 2150..2200 if has_way_in => Trial::Shown { index: 0, ticks },
            _ if has_way_in => Trial::Stopped,
            _ => Trial::NotShown,
        }
    });
    assert!(first.gestures().len() <= 4, "{}", lines(&first));
}

#[test]
fn shrinking_that_is_stopped_keeps_the_best_so_far() {
    let long = monkey_plan(1, 600);
    let stopped = shrink(long.clone(), &Clues::default(), 1, |_| Trial::Stopped);
    assert_eq!(stopped, long);
}

#[test]
fn nodes_become_inputs_but_not_in_strings_or_as_a_remainder() {
    let prepared =
        expression::prepare(r#"$A/B.x % 2 == Game.n and %Hud.text in ["$C", $"a b".name, $A/B]"#);
    assert_eq!(
        prepared.code,
        r#"__node_0.x % 2 == Game.n and __node_1.text in ["$C", __node_2.name, __node_0]"#
    );
    assert_eq!(prepared.paths, ["A/B", "%Hud", "a b"]);
    assert_eq!(prepared.names, ["Game", "and", "in"]);
}

#[test]
fn a_fall_is_endless_only_if_it_is_long_and_deep_and_unbroken() {
    let first_alarm = |height: fn(f32) -> f32| {
        let mut fall = Fall::default();
        (0..30).find(|&at| fall.is_endless(at.into(), height(at as f32), Fall::DEPTH_3D))
    };
    assert_eq!(first_alarm(|at| -50.0 * at), Some(8));
    assert_eq!(first_alarm(|at| -at), None);
    assert_eq!(first_alarm(|at| -500.0 * (at % 7.0)), None);
}

#[test]
fn prints_never_crowd_out_an_error_and_no_share_code_has_a_journal() {
    let mut replay = ReplayRecorder::new(Environment::default(), &Limits::FORMAT).finish();
    while replay.journal.add(Entry::new(1, EntryKind::Print, "line")) {}
    assert!(replay.journal.add(Entry::new(2, EntryKind::Mark, "")));
    let error = Entry::new(3, EntryKind::ScriptError, &"é".repeat(900));
    assert!(replay.journal.add(error));
    let file = replay.to_bytes(&Limits::FORMAT).unwrap();
    let journal_of = |file: &[u8]| Replay::from_bytes(file, &Limits::FORMAT).unwrap().journal;
    assert_eq!(journal_of(&file), replay.journal);
    let shared = share_code::decode(&share_code::encode(&file), &Limits::FORMAT).unwrap();
    assert_eq!(journal_of(&shared), Journal::default());
}
