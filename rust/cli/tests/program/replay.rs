use std::sync::Arc;

use ghost_core::replay::{
    Environment, InputReading, InputSource, MomentKind, ReplayRecorder, ReplayStream, UserFile,
};
use ghost_core::{Document, Limits, Value};

use crate::sandbox::{Sandbox, json_lines};

const ACTIONS: &str = "tick,time,fire,jump,right,just_pressed,just_released\n\
                       0,0.0,0.0,0.0,0.0,,\n\
                       1,0.1,0.0,0.0,0.3,right,\n\
                       2,0.2,0.0,0.0,0.3,jump,jump\n";

/// A stick is pushed on tick 1, and jump is tapped just before tick 2.
fn record(recorder: &mut ReplayRecorder) {
    let tap = InputReading::JUST_PRESSED | InputReading::JUST_RELEASED;
    for change in [
        None,
        Some((
            "right",
            InputReading::action(true, InputReading::JUST_PRESSED, 0.3, 0.5),
        )),
        Some(("jump", InputReading::action(false, tap, 0.0, 0.0))),
    ] {
        recorder.begin(MomentKind::Tick);
        if let Some((name, reading)) = change {
            recorder.set_source(&InputSource::Action(name.into()), reading);
        }
        recorder.begin(MomentKind::Frame);
    }
}

fn recorder() -> ReplayRecorder {
    let environment = Environment {
        tick_rate: 10,
        game_name: "Caves".into(),
        actions: ["right", "jump", "fire"].map(String::from).into(),
        ..Environment::default()
    };
    ReplayRecorder::new(environment, &Limits::FORMAT)
}

#[test]
fn a_replay_exports_its_actions_by_tick() {
    let mut recorder = recorder();
    record(&mut recorder);
    let replay = Some(Arc::new(recorder.finish()));
    let sandbox = Sandbox::new();
    sandbox.save(
        "both",
        &Document {
            replay: replay.clone(),
            ..crate::export::rich()
        },
    );
    sandbox.save(
        "alone",
        &Document {
            replay,
            ..Document::default()
        },
    );
    assert_eq!(sandbox.ok("export alone"), ACTIONS);
    assert_eq!(sandbox.ok("export both --replay"), ACTIONS);
    assert!(sandbox.ok("export both").starts_with("tick,time,x,y,"));

    let info = &json_lines(&sandbox.ok("info alone --json"))[0];
    assert!(
        info["ghost"].is_null()
            && info["replay"]["ticks"] == 3
            && info["replay"]["game"] == "Caves"
    );
    assert!(
        sandbox
            .run("plot alone -o -")
            .errors
            .contains("holds no ghost")
    );
}

#[test]
fn info_lists_the_stored_user_files() {
    let save = UserFile {
        path: "slots/1.cfg".into(),
        bytes: b"coins=3".to_vec(),
    };
    let environment = Environment {
        tick_rate: 10,
        user_files: Some(Arc::new(vec![save])),
        ..Environment::default()
    };
    let mut recorder = ReplayRecorder::new(environment, &Limits::FORMAT);
    recorder.begin(MomentKind::Tick);
    let sandbox = Sandbox::new();
    sandbox.save(
        "bug",
        &Document {
            replay: Some(Arc::new(recorder.finish())),
            ..Document::default()
        },
    );
    assert!(sandbox.ok("info bug").contains("slots/1.cfg, 7 bytes"));
    let info = &json_lines(&sandbox.ok("info bug --json"))[0];
    assert_eq!(info["replay"]["user_files"][0]["path"], "slots/1.cfg");
}

#[test]
fn a_stream_that_was_never_closed_reads_but_is_not_whole() {
    let mut recorder = recorder();
    let (mut stream, mut bytes) = ReplayStream::start(&recorder, Value::Nil);
    record(&mut recorder);
    stream.catch_up(&mut recorder).apply_to(&mut bytes);
    let sandbox = Sandbox::new();
    sandbox.write("crash", bytes);
    assert_eq!(sandbox.ok("export crash"), ACTIONS);
    assert!(sandbox.ok("info crash").contains("ticks: 3, incomplete"));
    let output = sandbox.run("check crash");
    assert!(output.code == 1 && output.out.contains("incomplete"));
}
