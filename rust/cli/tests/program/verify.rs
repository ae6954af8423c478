//! How `verify` handles a game's process. A shell script stands in for the game; the engine tests
//! run the real one.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{Sandbox, json_lines};

/// Does what the file that it is given says.
const GAME: &str = r#"#!/bin/sh
for argument; do file=${argument#--sreplay-verify=}; done
say() { echo "{\"verdict\":\"$1\",\"file\":\"$file\",\"reason\":\"$2\"}"; }
case $(cat "$file" 2>/dev/null) in
    good) echo Godot; say verified "$*" ;;
    twice) say verified; say desync "$file: late"; exit 1 ;;
    crash) echo "ERROR: no level" >&2; exit 3 ;;
    late_crash) say verified; exit 1 ;;
    hang) exec sleep 600 ;;
    flood) exec yes ;;
    saves) user=${XDG_DATA_HOME:-$HOME}; [ ! -e "$user/save" ] && touch "$user/save" && say verified ;;
    *) [ "$file" = --import ] && mkdir "$2/.godot" && touch "$2/.godot/uid_cache.bin" ;;
esac
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("game", GAME);
    fs::set_permissions(sandbox.path("game"), fs::Permissions::from_mode(0o755)).unwrap();
    for name in [
        "good",
        "twice",
        "crash",
        "late_crash",
        "hang",
        "flood",
        "saves",
    ] {
        sandbox.write(name, name);
    }
    sandbox
}

#[test]
fn each_file_gets_its_own_verdict_in_order() {
    let files = ["flood", "twice", "crash", "absent", "late_crash", "good"];
    let output = sandbox().run(&format!("verify {} --game game --jobs 3", files.join(" ")));
    assert_eq!(output.code, 1);
    let expected = [
        ("game_failed", "printed more than"),
        ("desync", "late"),
        ("game_failed", "ERROR: no level"),
        ("damaged", "cannot open"),
        ("game_failed", "but then failed"),
        (
            "verified",
            "--headless --fixed-fps 60 -- --sreplay-verify=/",
        ),
    ];
    let lines = json_lines(&output.out);
    assert_eq!(lines.len(), files.len());
    assert_eq!(lines[1]["reason"], "late", "the copy's path is left out");
    for ((line, file), (verdict, reason)) in lines.iter().zip(files).zip(expected) {
        assert!(line["file"] == file && line["verdict"] == verdict, "{line}");
        assert!(line["reason"].as_str().unwrap().contains(reason), "{line}");
    }
}

#[test]
fn a_game_that_hangs_is_stopped() {
    let output = sandbox().run("verify hang --game game --timeout 0.2");
    assert_eq!(json_lines(&output.out)[0]["verdict"], "timeout");
    assert_eq!(output.code, 1);
}

#[test]
fn each_run_has_a_fresh_user_folder() {
    assert_eq!(
        sandbox()
            .ok("verify saves saves --game game -j 1")
            .lines()
            .count(),
        2
    );
}

#[test]
fn a_fresh_project_is_imported_once() {
    let sandbox = sandbox();
    sandbox.write("project/project.godot", "");
    for is_first in [true, false] {
        let output = sandbox.run("verify good --game project --godot ./game");
        assert!(
            output.code == 0 && output.out.contains("--path /"),
            "{}",
            output.out
        );
        assert_eq!(output.errors.contains("importing"), is_first);
    }
}

#[test]
fn a_junit_report_has_a_case_for_each_file() {
    let sandbox = sandbox();
    let odd = "<a>&\"\u{1}'";
    sandbox.write(odd, "twice");
    let output = sandbox.run(&format!(
        "verify good {odd} absent --game game --junit ci/out.xml"
    ));
    assert_eq!((output.code, output.out.lines().count()), (1, 3));
    let xml = String::from_utf8(sandbox.read("ci/out.xml")).unwrap();
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let suite = xml.root_element().first_element_child().unwrap();
    assert_eq!(suite.attribute("tests"), Some("3"));
    assert_eq!(suite.attribute("failures"), Some("2"));
    let cases = suite
        .children()
        .filter(|it| it.has_tag_name("testcase"))
        .map(|case| {
            let failure = case.children().find(|it| it.has_tag_name("failure"));
            (
                case.attribute("name").unwrap(),
                failure.and_then(|it| it.attribute("type")),
            )
        });
    let expected = [
        ("good", None),
        ("<a>&\"\\u{1}'", Some("desync")),
        ("absent", Some("damaged")),
    ];
    assert_eq!(cases.collect::<Vec<_>>(), expected);
    assert_eq!(sandbox.run("verify good --game game --junit good").code, 2);
}

#[test]
fn a_macos_bundle_stands_for_its_program() {
    let sandbox = sandbox();
    sandbox.write("Renamed.app/Contents/MacOS/.DS_Store", "");
    let program = sandbox.path("Renamed.app/Contents/MacOS/My Game");
    fs::rename(sandbox.path("game"), program).unwrap();
    sandbox.write("project/project.godot", "");
    sandbox.ok("verify good --game Renamed.app");
    sandbox.ok("verify good --game project --godot Renamed.app");
}
