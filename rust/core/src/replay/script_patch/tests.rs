use super::ScriptPatch::{Notifications, Randomize};
use super::{patch_exported, patch_source};

#[test]
fn only_calls_of_the_global_function_are_replaced() {
    let source = "func _ready():\n\trandomize() # randomize()\n\tif a: randomize ()\n";
    let expected = "func _ready():\n\tSReplayNode._randomize() # randomize()\n\tif a: SReplayNode._randomize ()\n";
    assert_eq!(patch_source(source, Randomize).as_deref(), Some(expected));
    for source in [
        "rng.randomize()",
        "func randomize():",
        "my_randomize()",
        "var randomize := true",
        r#"print("é \" randomize()")"#,
        "\"\"\" a \" randomize() \"\"\"",
        expected,
    ] {
        assert_eq!(patch_source(source, Randomize), None, "{source}");
    }
}

#[test]
fn a_notification_is_filtered_once_on_the_line_of_its_first_statement() {
    let source = "func _notification(é: int) -> void: # why: so\n\n\tmatch é:\n\t\t1: pass\n";
    let patched = patch_source(source, Notifications).unwrap();
    assert_eq!(
        patched,
        source.replace("match", "é=SReplayNode._for_game(é);match")
    );
    for source in [
        &patched,
        "_notification(1)",
        "func _notification(what):",
        "func _notification(",
    ] {
        assert_eq!(patch_source(source, Notifications), None, "{source}");
    }
}

#[test]
fn tokens_that_are_cut_short_or_of_another_version_are_left_alone() {
    let name = "randomize".chars().map(|it| u32::from(it) ^ 0xb6b6_b6b6);
    let words = [1, 0, 0, 2, 9]
        .into_iter()
        .chain(name)
        .chain([0x82, 1, 0x80 | 77, 1]);
    let body = Vec::from_iter(words.flat_map(u32::to_le_bytes));
    let patched = patch_exported(101, &body, Randomize).unwrap();
    assert_eq!((patched[0], patched[12]), (3, 4), "names and tokens");
    assert_eq!(patch_exported(102, &body, Randomize), None);
    assert!((0..body.len()).all(|cut| patch_exported(101, &body[..cut], Randomize).is_none()));
}
