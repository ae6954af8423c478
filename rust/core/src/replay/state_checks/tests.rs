//! A small game is recorded, changed, and compared.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::*;
use crate::replay::TreePart;

type Values = Rc<RefCell<Option<BTreeMap<String, u64>>>>;

struct FakeNode {
    path: String,
    names: Vec<String>,
    values: Values,
}

impl CheckedNode for FakeNode {
    type Context = ();

    fn path(&self) -> &str {
        &self.path
    }

    fn value_names(&self) -> &[String] {
        &self.names
    }

    fn is_body(&self) -> bool {
        false
    }

    fn is_present(&self) -> bool {
        self.values.borrow().is_some()
    }

    fn read(&self, value: usize, _: Texts, (): &mut ()) -> ValueReading {
        ValueReading {
            hash: self.values.borrow().as_ref().unwrap()[&self.names[value]],
            ..ValueReading::default()
        }
    }

    fn show(&self, value: usize, (): &mut ()) -> String {
        self.read(value, Texts::Checked, &mut ()).hash.to_string()
    }
}

impl NameTable for Vec<String> {
    fn index_of(&mut self, name: &str) -> Option<usize> {
        self.push(name.into());
        Some(self.len() - 1)
    }
}

#[derive(Default)]
struct Game {
    nodes: BTreeMap<&'static str, Values>,
    arrived: Vec<(FakeNode, TreePart)>,
}

impl Game {
    fn add(&mut self, path: &'static str, names: &[&str]) {
        let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
        let values = names.iter().map(|name| (name.clone(), 0)).collect();
        let values = Rc::new(RefCell::new(Some(values)));
        self.nodes.insert(path, values.clone());
        let path = path.into();
        (self.arrived).push((
            FakeNode {
                path,
                names,
                values,
            },
            TreePart::Scene,
        ));
    }

    fn set(&mut self, path: &str, name: &str, value: u64) {
        (self.nodes[path].borrow_mut().as_mut().unwrap()).insert(name.into(), value);
    }

    fn remove(&mut self, path: &str) {
        self.nodes[path].take();
    }
}

fn usual(game: &mut Game, tick: u32) {
    match tick {
        0 => {
            game.add("/Hero", &["lives", "coins"]);
            game.add("/Boss", &["health"]);
        }
        12 => game.add("/@Area2D@7", &["speed"]),
        20 => game.set("/Hero", "coins", 5),
        25 => game.remove("/Boss"),
        _ => {}
    }
}

/// The differences that `changed` shows against a recording of `usual`, and whether a total did.
fn compare(changed: impl Fn(&mut Game, u32)) -> (Vec<String>, bool) {
    let (mut writer, mut reader) = (
        StateWriter::new(60),
        StateReader::new(60, &[TreePart::Scene]),
    );
    writer.store_details();
    let (mut live, mut replayed, mut names) = (Game::default(), Game::default(), Vec::new());
    let (mut differences, mut has_other_total) = (Vec::new(), false);
    for tick in 0..60 {
        usual(&mut live, tick);
        changed(&mut replayed, tick);
        let stored = writer.end_tick(tick, std::mem::take(&mut live.arrived), &mut names, &mut ());
        let arrived = std::mem::take(&mut replayed.arrived);
        let found = reader.end_tick(tick, arrived, &stored, &names, &mut ());
        differences.extend(
            found
                .differences
                .iter()
                .map(|(key, detail)| format!("{key}: {detail}")),
        );
        has_other_total |= found.has_other_total;
    }
    (differences, has_other_total)
}

#[test]
fn the_same_game_matches_whatever_its_running_numbers() {
    let found = compare(|game, tick| match tick {
        12 => game.add("/@Area2D@31", &["speed"]),
        _ => usual(game, tick),
    });
    assert_eq!(found, (vec![], false));
}

#[test]
fn a_variable_that_was_added_or_removed_since_is_no_difference() {
    let found = compare(|game, tick| match tick {
        0 => {
            game.add("/Hero", &["new", "coins"]);
            game.add("/Boss", &["health"]);
        }
        30 => game.set("/Hero", "new", 9),
        _ => usual(game, tick),
    });
    assert_eq!(found, (vec![], false));
}

#[test]
fn each_node_that_differs_is_listed_once_by_its_path() {
    let (differences, _) = compare(|game, tick| match tick {
        12 => game.add("/Coin", &["worth"]),
        20 => game.set("/Hero", "coins", 6),
        25 => {}
        40 => game.set("/Hero", "lives", 1),
        _ => usual(game, tick),
    });
    let expected = [
        "/@Area2D@: it is missing: only the recording has it",
        "/Coin: it is extra: the recording does not have it",
        "/Hero:coins: recorded 5, now 6",
        "/Boss: it is extra: it has left the recording",
    ];
    assert_eq!(differences, expected);
}

/// The tick on which a value is named that differs from tick 190 on, in a game with so many others.
fn tick_of_finding(name: &str, others: usize) -> Option<u32> {
    let mut writer = StateWriter::new(60);
    let mut reader = StateReader::new(60, &[TreePart::Scene]);
    let (mut games, mut names) = ([Game::default(), Game::default()], Vec::new());
    for game in &mut games {
        game.add("/Hero", &["lives", "clock"]);
        game.add("/Crowd", &vec!["speed"; others]);
    }
    let [mut live, mut replayed] = games;
    (0..300).find(|&tick| {
        for game in [&mut live, &mut replayed] {
            game.set("/Hero", "clock", tick.into());
        }
        if tick >= 190 {
            replayed.set("/Hero", name, 2);
        }
        let stored = writer.end_tick(tick, std::mem::take(&mut live.arrived), &mut names, &mut ());
        let arrived = std::mem::take(&mut replayed.arrived);
        let found = reader.end_tick(tick, arrived, &stored, &names, &mut ());
        !found.differences.is_empty()
    })
}

#[test]
fn only_the_settled_values_of_a_large_game_wait_for_up_to_a_second() {
    assert_eq!(tick_of_finding("lives", 10), Some(191));
    assert_eq!(tick_of_finding("clock", 5000), Some(191));
    assert_eq!(tick_of_finding("lives", 5000), Some(241));
}

#[test]
fn ids_are_taken_out_of_texts_and_other_numbers_stay() {
    let id = 2731_i64 << 24 | 1400;
    assert_eq!(
        repeatable_text(&format!("<Node#{id}> @Timer@5")),
        "<Node#> @Timer@"
    );
    assert_eq!(
        repeatable_text(&format!("<Resource#{}>", id | i64::MIN)),
        "<Resource#->"
    );
    for text in ["Rank #3, me@9", "5000000001 gold"] {
        assert_eq!(repeatable_text(text), text);
    }
}

#[test]
fn typed_text_is_found_again_but_a_letter_only_as_a_word() {
    let mut typed = TypedTexts::default();
    typed.note("k");
    assert!(typed.are_in("Hello, K!") && !typed.are_in("Rank: A"));
    typed.note("kestrel");
    assert!(typed.are_in("xKestrel7") && !typed.are_in("Hello, K!"));
}
