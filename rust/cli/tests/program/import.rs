use std::f64::consts::TAU;
use std::fmt::Write;

use glam::{DQuat, DVec3};

use crate::sandbox::{Sandbox, WALK, column, numbers, rows, through};

#[track_caller]
fn assert_near(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len(), "{actual:?}");
    let near = actual
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= 0.25);
    assert!(near, "{actual:?} is not {expected:?}");
}

#[test]
fn a_3d_run_far_from_the_origin_stays_within_the_tolerances() {
    let pose = |tick: u32| {
        let t = f64::from(tick) / 120.0;
        let position = DVec3::new(9e5 + 30.0 * t.sin(), (3.0 * t).sin().abs(), 20.0 * t);
        (
            position,
            DQuat::from_rotation_y(t) * DQuat::from_rotation_x(0.7 * t),
        )
    };
    let ticks: Vec<u32> = (0..1500).filter(|tick| tick % 7 < 3).collect();
    let mut csv = String::from("tick,x,y,z,qx,qy,qz,qw\n");
    for &tick in &ticks {
        let (p, q) = pose(tick);
        writeln!(
            csv,
            "{tick},{},{},{},{},{},{},{}",
            p.x, p.y, p.z, q.x, q.y, q.z, q.w
        )
        .unwrap();
    }
    let rows = rows(&through(csv, "--rate 120"));
    assert_eq!(rows.len(), 1500);
    assert_eq!(rows[600]["time"], "5.0");
    for tick in ticks {
        let get = |name: &str| rows[tick as usize][name].parse::<f64>().unwrap();
        let (position, rotation) = pose(tick);
        assert!(DVec3::from(["x", "y", "z"].map(get)).distance(position) <= 0.01);
        let exported = DQuat::from_array(["qx", "qy", "qz", "qw"].map(get)).normalize();
        assert!(exported.angle_between(rotation).to_degrees() <= 0.5);
    }
}

#[test]
fn skipped_ticks_move_the_pose_and_hold_other_columns() {
    let csv = through("tick,x,y,rotation,keys\n0,0,0,3,1\n4,40,0,-3,2\n", "");
    assert_near(&numbers(&csv, "x"), &[0.0, 10.0, 20.0, 30.0, 40.0]);
    assert_eq!(column(&csv, "keys"), ["1", "1", "1", "1", "2"]);
    let halfway = numbers(&csv, "rotation")[2];
    assert!(
        (halfway.abs() - TAU / 2.0).abs() < 0.01,
        "the short way round"
    );
}

#[test]
fn tables_as_people_save_them_give_the_same_ghost() {
    let german = WALK.replace(',', ";").replace('.', ",");
    let utf16 = |order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        let text = format!("\u{feff}{}", WALK.replace(',', "\t"));
        text.encode_utf16().flat_map(order).collect()
    };
    let variants = [
        format!("\u{feff}{WALK}"),
        german.clone(),
        format!("sep=;\r\n{german}"),
        format!("\u{feff}Lap one, \"best;\n;;;;\n{german};;;;\n"),
        format!("```csv\n{WALK}```\n"),
        WALK.replace('\n', "\r"),
        WALK.replace('\n', ",\r\n  \r\n\r\n"),
        WALK.replace(',', " , "),
        WALK.replace(',', "|"),
        WALK.replace("tick,x,y,rotation", "Tick,X,\"Y\" ,ROTATION"),
        WALK.replace("12.5", "1.25E+01").replace("\n2,", "\n2.0,"),
        WALK.replace("1.5", "\"1,5\"")
            .replace("12.5", "\"12,5\"")
            .replace("23.5", "\"23,5\"")
            .replace("0.5", "\"0,5\""),
        ",keys,rotation,y,x,tick\n7,0,0,2,1.5,0\n8,3,0.5,4,12.5,1\n9,3,1,6,23.5,2".into(),
        "time,x,y,rotation,keys\n0,1.5,2,0,0\n0.02,12.5,4,0.5,3\n0.03,23.5,6,1,3\n".into(),
    ];
    let expected = through(WALK, "");
    let encodings = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    for variant in variants
        .map(String::into_bytes)
        .into_iter()
        .chain(encodings)
    {
        assert_eq!(
            through(&variant, ""),
            expected,
            "{}",
            variant.escape_ascii()
        );
    }
}

#[test]
fn what_cannot_be_read_for_certain_is_refused_with_its_row() {
    let cases: &[(&[u8], &str)] = &[
        (b"", "the file is empty"),
        (b"0,1,2\n1,2,3\n", "no row names the columns"),
        (b"tick,x,y\n", "no data below"),
        (b"tick,x\n0,1\n", "row 1: no column is named y"),
        (
            b"time (ms),x,y\n0,1,2\n",
            "row 1: no column is named tick or time",
        ),
        (
            b"tick,x,X,y\n0,1,2,3\n",
            "row 1: two columns are named \"X\"",
        ),
        (
            b"tick,x,y,z,qx,qy,qz\n0,0,0,0,0,0,0\n",
            "row 1: no column is named qw",
        ),
        (
            b"tick,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,0\n",
            "row 2: qx, qy, qz, qw is not a rotation",
        ),
        (b"0,1,2\ntick,x,y\n1,1,2\n", "row 1: data stands above"),
        (b"tick,x,y\n0,1,2\n-,cm,cm\n", "row 3: tick is \"-\""),
        (b"time,x,y,z,yaw\n0,1,2,3,90\n", "give --angles degrees"),
        (
            b"tick,x,y\r\n\r\n0,1,2\r\n1,NaN,2\r\n",
            "row 4: x is \"NaN\"",
        ),
        (b"tick,x,y\r0,1,2\r1,,2\r", "row 3: x is empty"),
        (b"tick,x,y\n0,1e300,2\n", "row 2: channel \"position\""),
        (b"tick,x,y\n0,1,5,2,5\n", "row 2: cell 4 holds \"2\""),
        (b"tick,x,y,keys\n0,1,2,3\n1,1,2", "row 3 has 3 of 4 cells"),
        (
            b"tick;x;y\n0;1,5;2\n1;2.5;2\n",
            "row 3: x is \"2.5\", but the file has decimal commas",
        ),
        (
            b"tick;x;y\n0;999;2\n1;1.000;2\n",
            "row 3: \"1.000\" may have a fraction or a thousands",
        ),
        (
            b"tick,x,y\n0,\"1,200\",2\n",
            "row 2: \"1,200\" may have a fraction or a thousands",
        ),
        (
            b"tick,x,y,a\n0,1,2,\"run\n1,1,2,idle\n",
            "row 2: a quote is not closed",
        ),
        (
            b"tick,x,y,a\n0,1,2,\"run\n1,1,2,\"idle\n",
            "row 2: a quote is not closed",
        ),
        (
            b"tick,x,y,a\n0,1,2,\"b\nc\"\n1,1,2,caf\xe9\n",
            "row 4: the text is not UTF-8",
        ),
        (b"tick,x,y\n1,1,2\n0,1,2\n", "row 3: tick 0 comes before 1"),
        (
            b"tick,x,y\n0,1,2\ntick,x,y\n",
            "row 3 names the columns again",
        ),
        (
            b"tick,x,y\n0.5,1,2\n",
            "row 2: tick 0.5 is not a whole number",
        ),
        (b"tick,x,y\n-1,1,2\n", "row 2: tick -1 is negative"),
        (
            b"tick,x,y\n0,1,2\n4000000000000,1,2\n",
            "row 3: tick 4000000000000 is past the limit of 24 hours",
        ),
        (
            b"tick,time,x,y\n0,0.00,1,2\n10,0.90,1,2\n60,1.00,1,2\n",
            "row 3: tick 10 and time 0.9 disagree",
        ),
        (b"PK\x03\x04", "this is a workbook"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("old.ghost", "old");
    for (csv, cause) in cases {
        sandbox.write("in.csv", csv);
        let output = sandbox.run("import in.csv -o old.ghost");
        assert!(output.errors.contains(cause), "{cause}: {}", output.errors);
        assert_eq!(output.code, 1);
        assert_eq!(sandbox.read("old.ghost"), b"old");
    }
}

#[test]
fn what_is_assumed_or_left_out_is_said() {
    let sandbox = Sandbox::new();
    for (csv, note) in [
        ("Lap\ntick,x,y\n0,1,2\n", "what is above is left out"),
        ("tick;x;y\n0;1,250;2\n", "read as a number with a fraction"),
        ("tick,x,y,rotation\n0,1,2,90\n", "radians, not degrees"),
        ("tick,x,y,Z (m)\n0,1,2,3\n", "\"Z (m)\" becomes a channel"),
        (
            "tick,x,y,hp\n0,1,2,3\n1,1,2,n/a\n",
            "row 3: column \"hp\" holds \"n/a\"",
        ),
        ("tick,x,y\n500,1,2\n", "--start-at-zero"),
        (
            "time,x,y\n0,1,2\n0.004,1,2\n",
            "rows 2 and 3 fall on the same tick",
        ),
    ] {
        sandbox.write("in.csv", csv);
        let output = sandbox.run("import in.csv -o a.ghost");
        assert!(
            output.code == 0 && output.errors.contains(note),
            "{note}: {}",
            output.errors
        );
    }
    sandbox.write("in.csv", WALK);
    assert_eq!(sandbox.run("import in.csv -o a.ghost").errors, "");
}

#[test]
fn options_settle_the_decimal_mark_and_the_start() {
    let csv = through(
        "tick;x;y\n-7;2;0\n-6;3,500;0\n",
        "--decimal comma --start-at-zero",
    );
    assert_near(&numbers(&csv, "x"), &[2.0, 3.5]);
}

#[test]
fn times_between_ticks_are_resampled_not_shifted() {
    let csv = through(
        "time,x,y\n0.000,0,0\n0.140,140,0\n0.370,370,0\n0.500,500,0\n",
        "--rate 10",
    );
    assert_near(
        &numbers(&csv, "x"),
        &[0.0, 100.0, 200.0, 300.0, 400.0, 500.0],
    );
}

#[test]
fn an_export_brings_its_tick_rate_back() {
    let exported = through(WALK, "--rate 120");
    assert_eq!(
        column(&through(&exported, ""), "time"),
        column(&exported, "time")
    );

    let sandbox = Sandbox::new();
    sandbox.write("in.csv", exported);
    assert!(
        sandbox
            .run("import in.csv -o a.ghost --rate 30")
            .errors
            .contains("disagree")
    );
}

#[test]
fn other_columns_are_kept_exactly() {
    let csv = "tick,x,y,seed,speed,code,position,on,note,gap\n\
               0,0,0,9007199254740993,0.1,007,3,true,\" a, \"\"b\"\"\nc \",\n\
               1,0,0,-9223372036854775808,1e-300,1.10,2,false,'twas 雨,5\n";
    let once = through(csv, "");
    for name in ["seed", "speed", "code", "position", "on", "note", "gap"] {
        assert_eq!(column(&once, name), column(csv, name));
    }
    assert_eq!(through(&once, ""), once);
}

#[test]
fn rows_closer_than_a_tick_are_resampled() {
    // A logger at about 700 rows a second, with a change of gear and a teleport.
    let x = |time: f64| 300.0 * time + if time > 0.505 { 5000.0 } else { 0.0 };
    let mut csv = String::from("time,x,y,gear\n");
    for row in 0..=700 {
        let time = f64::from(row) / 700.0 + f64::from(row % 4) * 1e-4;
        let gear = 1 + u8::from(time > 0.253);
        writeln!(csv, "{time:.6},{:.4},0,{gear}", x(time)).unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.import("a.ghost", csv, "");
    let exported = sandbox.ok("export a.ghost");
    let expected: Vec<f64> = (0..=60).map(|tick| x(f64::from(tick) / 60.0)).collect();
    assert_near(&numbers(&exported, "x"), &expected);
    assert_eq!(column(&exported, "gear")[15..17], ["1", "2"]);
    assert!(
        sandbox
            .ok("info a.ghost --json")
            .contains("\"teleports\":1")
    );
}

#[test]
fn columns_with_other_names_and_units_are_mapped() {
    let log = "Logger 2\nMillis;time;East(cm);x;Y;Spd\n0;9:30;100;4;7;1\n100;9:31;300;5;7;2\n";
    let options = "--rate 10 --column time=millis --multiply time=0.001 --column x=East(cm) \
                   --multiply x=0.01 --column y=x --column z=y --multiply z=-1 --column speed=Spd";
    let csv = through(log, options);
    assert_near(&numbers(&csv, "x"), &[1.0, 3.0]);
    assert_near(&numbers(&csv, "y"), &[4.0, 5.0]);
    assert_near(&numbers(&csv, "z"), &[-7.0, -7.0]);
    assert_eq!(column(&csv, "speed"), ["1", "2"]);
    assert_eq!(column(&csv, "column/time"), ["9:30", "9:31"]);

    let sandbox = Sandbox::new();
    sandbox.write("in.csv", WALK);
    for (option, code, cause) in [
        ("--column z=Alt", 1, "row 1: no column is named \"Alt\""),
        ("--multiply z=2", 1, "--multiply names z"),
        ("--origin z", 1, "--origin names z"),
        ("--origin x=far", 2, "x=512000"),
        ("--column x", 2, "such as x=PosX"),
        ("--multiply keys=2", 2, "such as time=0.001"),
    ] {
        let output = sandbox.run(&format!("import in.csv -o a.ghost {option}"));
        assert!(
            output.code == code && output.errors.contains(cause),
            "{}",
            output.errors
        );
    }
}

#[test]
fn a_loggers_units_twin_columns_and_repeated_times_are_read() {
    let log = "Logger,Example\n\nTime,X,Y,Z,Yaw,Speed,Speed\n[ms],cm,ft,m,°,km/h,mph\n\n\
               0,0,10,5,0,1,2\n100,900,10,5,0,3,4\n100,200,10,5,90,5,6\n200,400,10,5,90,7,8\n";
    let csv = through(log, "--rate 10");
    assert_near(&numbers(&csv, "x"), &[0.0, 2.0, 4.0]);
    assert_near(&numbers(&csv, "y"), &[3.048; 3]);
    assert!((numbers(&csv, "qy")[2] - 0.5f64.sqrt()).abs() < 0.01);
    assert_eq!(column(&csv, "Speed"), ["1", "5", "7"]);
    assert_eq!(column(&csv, "Speed#7"), ["2", "6", "8"]);

    let sandbox = Sandbox::new();
    sandbox.write("in.csv", log.replace("ft", "cubit"));
    let notes = sandbox
        .run("import in.csv -o a.ghost --multiply x=0.01")
        .errors;
    for note in [
        "Time is converted from \"[ms]\"",
        "\"cm\" of X gives way",
        "\"cubit\" of Y is unknown",
        "becomes the channel \"Speed#7\"",
        "rows left out: 1",
    ] {
        assert!(notes.contains(note), "{note}: {notes}");
    }
}

#[test]
fn yaw_pitch_and_roll_turn_as_in_godot_and_a_column_moves_to_the_origin() {
    let log = "time,x,y,z,Heading,pitch,roll\n\
               0,512300.5,7,4100000,-40,20,170\n1,512310.5,8,4100003,-40,20,170\n";
    let options = "--rate 1 --column yaw=Heading --multiply yaw=-1 --angles degrees \
                   --origin x --origin z=4100001 --multiply z=-2";
    let csv = through(log, options);
    assert_near(&numbers(&csv, "x"), &[0.0, 10.0]);
    assert_near(&numbers(&csv, "z"), &[2.0, -4.0]);
    let expected = DQuat::from_rotation_y(40f64.to_radians())
        * DQuat::from_rotation_x(20f64.to_radians())
        * DQuat::from_rotation_z(170f64.to_radians());
    let found = DQuat::from_array(["qx", "qy", "qz", "qw"].map(|it| numbers(&csv, it)[0]));
    assert!(found.normalize().angle_between(expected).to_degrees() <= 0.5);
    assert_near(
        &numbers(&through("tick,x,y,yaw\n0,0,0,2\n", ""), "rotation"),
        &[2.0],
    );
}
