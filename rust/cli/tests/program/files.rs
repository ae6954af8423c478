use std::fs::File;

use crate::sandbox::{Sandbox, WALK, json_lines};

#[test]
fn info_accounts_for_every_byte() {
    let sandbox = Sandbox::new();
    sandbox.import("a.ghost", WALK, "--rate 20 --level cave --revision 3");
    let info = &json_lines(&sandbox.ok("info a.ghost --json"))[0];
    assert_eq!(info["level_id"], "cave");
    assert_eq!(info["level_revision"], 3);
    assert_eq!(info["duration"], 0.1);
    assert_eq!(info["ghost"]["channels"][2]["name"], "keys");
    let sections = info["sections"].as_array().unwrap();
    let total: u64 = sections
        .iter()
        .map(|section| section["bytes"].as_u64().unwrap())
        .sum();
    assert_eq!(total, sandbox.read("a.ghost").len() as u64);
    assert!(sandbox.ok("info a.ghost").contains("cave, revision 3"));
}

#[test]
fn a_bad_file_among_good_ones_fails_alone() {
    let sandbox = Sandbox::new();
    sandbox.import("good", WALK, "");
    let mut bytes = sandbox.read("good");
    sandbox.write("runs/c.GHOST", &bytes);
    sandbox.write("runs/a.ghost", &bytes[..bytes.len() - 1]);
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write("runs/b/flipped.replay", bytes);
    sandbox.write("runs/notes.txt", "not listed");
    File::create(sandbox.path("huge"))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();

    let files = "runs in.csv huge absent good";
    let output = sandbox.run(&format!("check {files}"));
    let findings = [
        "cut short",
        "checksum",
        ": ok",
        "not a ghost",
        "64 MiB",
        "cannot open",
        "good: ok",
    ];
    assert_eq!(
        (output.code, output.out.lines().count()),
        (1, findings.len())
    );
    for (line, finding) in output.out.lines().zip(findings) {
        assert!(line.contains(finding), "{line}");
    }
    let output = sandbox.run(&format!("info --json {files}"));
    let good = json_lines(&output.out)
        .into_iter()
        .filter(|line| line["error"].is_null());
    assert_eq!((output.code, good.count()), (1, 2));
    assert_eq!(sandbox.ok("check good"), "good: ok\n");
}

#[test]
fn a_closed_pipe_does_not_hide_a_bad_file() {
    let sandbox = Sandbox::new();
    sandbox.import("good", WALK, "");
    for (arguments, code) in [("check good good", 0), ("check good in.csv", 1)] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = sandbox.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(code), 0));
    }
}

#[test]
fn an_empty_folder_does_not_pass() {
    let output = Sandbox::new().run("check .");
    assert!(output.code == 1 && output.errors.contains("holds no .ghost"));
}

#[test]
fn wrong_usage_is_exit_code_2_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.import("a.ghost", WALK, "");
    for arguments in [
        "",
        "info",
        "import in.csv",
        "import in.csv -o b --rate 0",
        "import in.csv -o ./in.csv",
        "plot a.ghost -o a.ghost",
        "verify a.ghost --game .",
        "verify a.ghost --game in.csv --jobs 0",
        "verify a.ghost --game in.csv --timeout NaN",
    ] {
        assert_eq!(sandbox.run(arguments).code, 2, "{arguments}");
    }
    assert_eq!(sandbox.read("in.csv"), WALK.as_bytes());
    sandbox.ok("check a.ghost");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", WALK);
    sandbox.write("out/best.ghost", "old");
    let output = std::process::Command::new("sh")
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 0; exec \"$0\" import in.csv -o out/best.ghost",
        ])
        .arg(env!("CARGO_BIN_EXE_ghost"))
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"));
    assert_eq!(sandbox.read("out/best.ghost"), b"old");
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
}

#[test]
fn a_share_code_stands_for_its_file() {
    let sandbox = Sandbox::new();
    sandbox.import("a.ghost", WALK, "");
    let code = sandbox.ok("encode a.ghost");
    let (start, end) = code.split_at(30);
    sandbox.write("chat.txt", format!("Try this: {start}\r\n{end} Good luck!"));
    assert_eq!(sandbox.ok("export chat.txt"), sandbox.ok("export a.ghost"));
    sandbox.ok("decode chat.txt -o b.ghost");
    assert_eq!(sandbox.read("b.ghost"), sandbox.read("a.ghost"));

    sandbox.write("cut.txt", start);
    let output = sandbox.run("decode cut.txt -o b.ghost");
    assert!(output.code == 1 && output.errors.contains("share code is cut short"));
    assert_eq!(sandbox.run("encode in.csv").code, 1);
    assert_eq!(sandbox.read("b.ghost"), sandbox.read("a.ghost"));
}
