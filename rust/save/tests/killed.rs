//! A process is killed in the middle of a save.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const TEST: &str = "a_killed_save_keeps_the_old_file_and_the_next_save_removes_its_rest";
/// Set for the copy of this test that does the saving.
const TARGET_VARIABLE: &str = "GHOST_SAVE_TEST_TARGET";

fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    // Windows does not let a locked file be read.
    let read = |path: PathBuf| (path.clone(), fs::read(path).unwrap_or_default());
    let mut files: Vec<_> = paths.map(read).collect();
    files.sort();
    files
}

#[test]
fn a_killed_save_keeps_the_old_file_and_the_next_save_removes_its_rest() {
    if let Some(target) = env::var_os(TARGET_VARIABLE) {
        return ghost_save::replace(Path::new(&target), io::stdin()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let [best, other] = ["best.ghost", "other.ghost"].map(|name| folder.join(name));
    fs::write(&best, "the old best").unwrap();

    let mut saver = Command::new(env::current_exe().unwrap())
        .args(["--exact", TEST])
        .env(TARGET_VARIABLE, &best)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    // This is more than a pipe holds, so once it returns the save has begun. It then waits for more.
    let input = saver.stdin.as_mut().unwrap();
    input.write_all(&vec![7; 4 << 20]).unwrap();
    ghost_save::replace(&other, &b"first"[..]).unwrap();
    assert_eq!(files(folder).len(), 3, "a running save keeps its file");

    saver.kill().unwrap();
    assert!(!saver.wait().unwrap().success());
    // Windows frees a dead process's locks a little later.
    let unfinished = fs::File::open(&files(folder)[0].0).unwrap();
    unfinished.lock().unwrap();
    unfinished.unlock().unwrap();
    drop(unfinished);
    let left = files(folder);
    assert!(left[0].1.starts_with(&[7; 1 << 20]), "it died in mid-write");
    assert_eq!(left[1], (best.clone(), "the old best".into()));

    ghost_save::replace(&other, &b"second"[..]).unwrap();
    let expected = [(best, "the old best".into()), (other, "second".into())];
    assert_eq!(files(folder), expected);
}
