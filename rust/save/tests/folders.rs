//! Listings, scratch folders, kept copies and folders that are set aside.

use std::fs;
use std::path::Path;

use ghost_save::{CopyStore, Listing, ScratchFolder, SetAside};

fn write(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

fn list(root: &Path) -> Listing {
    Listing::of(root, |path| path == "shelter")
}

/// Each file as `path=content`, sorted.
fn content(root: &Path) -> Vec<String> {
    let show = |path: &str| format!("{path}={}", fs::read_to_string(root.join(path)).unwrap());
    let mut files: Vec<_> = list(root).files.iter().map(|it| show(&it.path)).collect();
    files.sort();
    files
}

#[test]
fn a_bounded_copy_takes_the_smallest_files_and_every_folder() {
    let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for (path, text) in [
        ("a", "1234"),
        ("slots/b", "1"),
        ("c", "12"),
        ("shelter/d", ""),
    ] {
        write(from.path(), path, text);
    }
    fs::create_dir(from.path().join("empty")).unwrap();
    let mut listing = list(from.path());
    assert_eq!(listing.limit(6, 10)[0].path, "a");
    listing.copy(from.path(), to.path()).unwrap();
    assert_eq!(content(to.path()), ["c=12", "slots/b=1"]);
    assert!(to.path().join("empty").is_dir() && !to.path().join("shelter").exists());
    assert_eq!(listing.limit(6, 1)[0].path, "c");
}

#[test]
fn only_the_changes_between_two_listings_are_repeated() {
    let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for path in ["untouched", "written", "deleted"] {
        write(from.path(), path, "copy");
        write(to.path(), path, "own");
    }
    let earlier = list(from.path());
    write(from.path(), "written", "changed");
    write(from.path(), "new/file", "made");
    fs::remove_file(from.path().join("deleted")).unwrap();
    (list(from.path()).repeat_changes(&earlier, from.path(), to.path())).unwrap();
    let expected = ["new/file=made", "untouched=own", "written=changed"];
    assert_eq!(content(to.path()), expected);
}

#[test]
fn an_abandoned_scratch_folder_goes_and_one_in_use_stays() {
    let parent = tempfile::tempdir().unwrap();
    let in_use = ScratchFolder::new_in(parent.path()).unwrap();
    write(parent.path(), ".ghost-replay-1.tmp", "");
    write(parent.path(), ".ghost-replay-1.files/save", "left");
    ScratchFolder::remove_abandoned_in(parent.path());
    assert!(in_use.path().is_dir());
    drop(in_use);
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
}

#[test]
fn a_store_keeps_equal_copies_once_and_stays_within_its_bounds() {
    let (root, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let store = CopyStore {
        folder: folder.path().into(),
        most_bytes: 10,
        most_copies: 3,
    };
    let keep = |text: &str| {
        write(root.path(), "save", text);
        store.keep(root.path(), &list(root.path())).unwrap()
    };
    let first = keep("a");
    assert_eq!(keep("a"), first);
    assert_ne!(keep("b"), first);
    assert_eq!(content(&store.open(first).unwrap()), ["save=a"]);
    let copies = || fs::read_dir(folder.path()).unwrap().count();
    _ = ["c", "d", "e"].map(keep);
    assert_eq!(copies(), 3);
    let large = keep("more than all");
    assert_eq!(copies(), 1);
    assert!(store.open(large).is_some() && store.open(first).is_none());
}

#[test]
fn entries_that_were_set_aside_come_back_from_wherever_a_kill_left_them() {
    let kills: [fn(&SetAside); 3] = [
        // While the stand-in was in use.
        |it| {
            it.begin().unwrap();
            assert_eq!(content(&it.folder), ["log=kept"]);
            write(&it.folder, "slots/1", "replayed");
            write(&it.folder, "new", "replayed");
        },
        // Halfway out, or halfway back.
        |it| {
            fs::create_dir_all(it.shelter.join("moving")).unwrap();
            fs::rename(it.folder.join("slots"), it.shelter.join("moving/slots")).unwrap();
        },
        |_| {},
    ];
    for kill in kills {
        let folder = tempfile::tempdir().unwrap();
        let set_aside = SetAside {
            folder: folder.path().into(),
            shelter: folder.path().join("shelter"),
            stays: |name| matches!(name, "shelter" | "log"),
        };
        for (path, text) in [("log", "kept"), ("options", "own"), ("slots/1", "own")] {
            write(folder.path(), path, text);
        }
        let before = content(folder.path());
        kill(&set_aside);
        set_aside.put_back().unwrap();
        assert_eq!(content(folder.path()), before);
    }
}
