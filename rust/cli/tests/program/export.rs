use std::io::Read;
use std::process::Stdio;

use ghost_core::ghost::{Approach, CurveKind, GhostBuilder, POSITION, SCALE, Track};
use ghost_core::header::Label;
use ghost_core::{Document, Limits, Value};
use glam::{DQuat, DVec4};
use serde_json::json;

use crate::sandbox::{Sandbox, WALK, column, rows, through};

const HOSTILE: &str = "=cmd|'/c'!A1\x1b[2J\u{9b}\u{202e}</title><script>\r";

/// Two ticks of everything that a recorder can store.
pub fn rich() -> Document {
    let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
    for name in [POSITION, SCALE, "Arm:offset"] {
        let curve = builder.add_curve(name, CurveKind::Vector2, 0.25).unwrap();
        builder
            .push_curve(curve, 0, &[1.0, -1.0], Approach::Smooth)
            .unwrap();
    }
    for (name, values) in [
        ("z", [Value::Int(1), Value::Nil]),
        ("digits", ["12".into(), "-3".into()]),
        ("formula", ["=1+1".into(), " @x".into()]),
        (
            HOSTILE,
            [HOSTILE.into(), Value::Array(vec![HOSTILE.into()])],
        ),
    ] {
        let steps = builder.add_steps(name).unwrap();
        for (tick, value) in (0..).zip(values) {
            builder.push_step(steps, tick, &value).unwrap();
        }
    }
    builder.push_event(1, "coin", Value::Int(5)).unwrap();
    let label = Label {
        level_id: HOSTILE.into(),
        metadata: vec![(HOSTILE.into(), HOSTILE.into())],
        ..Label::default()
    };
    Document {
        label,
        ..Document::of_ghost(builder.finish(1.0 / 60.0).unwrap())
    }
}

#[test]
fn the_pose_comes_first_then_channels_by_name() {
    let csv = through("b,y,a,x,tick\n1,2,3,4,0\n", "");
    assert_eq!(csv, "tick,time,x,y,rotation,a,b\n0,0.0,4.0,2.0,0.0,3,1\n");
}

#[test]
fn every_kind_of_channel_survives_export_and_import() {
    let sandbox = Sandbox::new();
    sandbox.save("a.ghost", &rich());
    let csv = sandbox.ok("export a.ghost");
    assert_eq!(column(&csv, "scale_y"), ["-1.0", "-1.0"]);
    assert_eq!(column(&csv, "Arm:offset.x"), ["1.0", "1.0"]);
    assert_eq!(column(&csv, "events"), ["", r#"[["coin", 5]]"#]);
    assert_eq!(rows(&through(&csv, "")), rows(&csv));

    sandbox.import("b.ghost", &csv, "");
    let json: serde_json::Value =
        serde_json::from_str(&sandbox.ok("export b.ghost --json")).unwrap();
    assert_eq!(json[0]["digits"], json!("12"));
    assert_eq!(json[0]["formula"], json!("=1+1"));
    assert_eq!(json[0][HOSTILE], json!(HOSTILE));
    assert_eq!(json[1]["tick"], json!(1));
}

#[test]
fn a_skeleton_comes_back_as_curves_of_about_its_own_size() {
    let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
    let root = builder
        .add_curve(POSITION, CurveKind::Vector3, 0.01)
        .unwrap();
    let clock = builder
        .add_curve("Player:time", CurveKind::Scalar, 0.001)
        .unwrap();
    let bones: Vec<_> = (0..8)
        .map(|bone| format!("Rig:bones/{bone}/rotation"))
        .map(|name| {
            builder
                .add_curve(&name, CurveKind::Rotation, 0.008)
                .unwrap()
        })
        .collect();
    for tick in 0..=600 {
        let time = f64::from(tick) / 60.0;
        builder
            .push_curve(root, tick, &[time, 0.0, 0.0], Approach::Smooth)
            .unwrap();
        builder
            .push_curve(
                clock,
                tick,
                &[f64::from(tick % 200) / 60.0],
                Approach::cut_if(tick % 200 == 0),
            )
            .unwrap();
        for (pace, &bone) in (1..).zip(&bones) {
            let swing = (time * f64::from(pace)).sin();
            let turn = DQuat::from_rotation_x(swing) * DQuat::from_rotation_y(0.3 * swing);
            builder
                .push_curve(bone, tick, &turn.to_array(), Approach::Smooth)
                .unwrap();
        }
    }
    let sandbox = Sandbox::new();
    sandbox.save(
        "a.ghost",
        &Document::of_ghost(builder.finish(10.0).unwrap()),
    );
    sandbox.import("b.ghost", sandbox.ok("export a.ghost"), "");
    let [before, after] = ["a.ghost", "b.ghost"].map(|name| sandbox.read(name));
    let sizes = (before.len(), after.len());
    assert!(sizes.1 * 4 < sizes.0 * 5, "{sizes:?}");
    let [before, after] =
        [before, after].map(|it| Document::read(&it, &Limits::FORMAT).unwrap().ghost.unwrap());
    for channel in before.channels() {
        let (Track::Curve(old), Some(Track::Curve(new))) =
            (&channel.track, after.track(&channel.name))
        else {
            panic!("{} is no curve", channel.name);
        };
        assert_eq!(old.kind(), new.kind());
        assert!(old.cuts().eq(new.cuts()), "{}", channel.name);
        let error = DVec4::from(old.sample(333.0)).distance(new.sample(333.0).into());
        assert!(error <= old.tolerance(), "{}", channel.name);
    }
}

#[test]
fn text_from_a_file_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.save("a.ghost", &rich());
    for command in [
        "info",
        "info --json",
        "export",
        "export --json",
        "plot -o -",
    ] {
        let out = sandbox.ok(&format!("{command} a.ghost"));
        assert!(out.contains("cmd"), "{command}");
        assert!(
            !out.contains(['\x1b', '\u{9b}', '\u{202e}', '\r']),
            "{command}"
        );
    }
    for row in rows(&sandbox.ok("export a.ghost")) {
        let mut cells = row.keys().chain(row.values());
        assert!(!cells.any(|cell| cell.trim().starts_with(['=', '@'])));
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = Sandbox::new();
    sandbox.import("a.ghost", format!("{WALK}5000000,0,0,0,0\n"), "");
    for arguments in ["export a.ghost", "export a.ghost --json"] {
        let mut command = sandbox.command(arguments);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 10])
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}
