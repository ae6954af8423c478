//! The id of a level whose race has no `level_id`.

use godot::prelude::*;

use crate::replay::scene::is_autoload;

/// Names a level after the scenes that its race is in, outermost first, such as `levels/hill` or
/// `main > levels/hill`. The innermost alone would not do, since levels can share a scene that holds
/// the car and the race.
///
/// A race in an autoload times the current scene. `race` must be in the tree.
fn of_race(race: &Gd<Node>) -> GString {
    let ancestors = std::iter::successors(Some(race.clone()), |node| node.get_parent());
    let mut scenes: Vec<_> = ancestors.collect();
    // The last is the root, and the first is the race, whose own scene says nothing of the level.
    let is_in_autoload = scenes.iter().nth_back(1).is_some_and(is_autoload);
    scenes.remove(0);
    if is_in_autoload {
        scenes = Vec::from_iter(race.get_tree().get_current_scene());
    }
    let paths = scenes.iter().rev().map(|it| it.get_scene_file_path());
    let names: Vec<_> = paths
        .filter(|path| !path.is_empty())
        .map(|path| path.trim_prefix("res://").get_basename().to_string())
        .collect();
    GString::from(&names.join(" > "))
}

/// [`of_race`], worked out again only when the race or the scene has been moved.
#[derive(Default)]
pub(super) struct LevelName {
    /// What was last worked out or kept.
    name: GString,
    /// The current scene that it was worked out with. The outer `None` means that it is out of date.
    scene: Option<Option<InstanceId>>,
}

impl LevelName {
    /// Empty until the first [`update`](Self::update), and for a race that is in no saved scene.
    pub fn get(&self) -> &GString {
        &self.name
    }

    /// Has the next [`update`](Self::update) work the name out again.
    pub fn note_race_moved(&mut self) {
        self.scene = None;
    }

    /// Takes the name that another race has given to a run that goes on here. The next
    /// [`update`](Self::update) replaces it.
    pub fn keep(&mut self, name: GString) {
        (self.name, self.scene) = (name, None);
    }

    /// Works the name out again if the current scene is another, or the race has moved. `race` must
    /// be in the tree.
    pub fn update(&mut self, race: &Gd<Node>) {
        let scene = race.get_tree().get_current_scene();
        let scene = scene.map(|it| it.instance_id());
        if self.scene.replace(scene) != Some(scene) {
            self.name = of_race(race);
        }
    }
}
