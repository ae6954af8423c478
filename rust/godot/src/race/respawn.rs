//! Finding a new character that could not take the old one's name.
//!
//! A game that calls `queue_free()` and adds the next character at once has both in the tree for a
//! frame. Godot renames the new one, and `recorder_path` then leads nowhere.
//!
//! So the place of each character is noted while it lives, and its successor is looked for among
//! the children of the same parent.

use godot::prelude::*;

use crate::ghost::recorder::GhostRecorder;

/// Where a character stood in the tree, and what it was.
pub(super) struct SpawnPlace {
    /// The game can free it.
    parent: Gd<Node>,
    /// The path of the character's scene file, which may be empty.
    scene: GString,
    /// From the character to its recorder.
    recorder_path: NodePath,
    /// The recorders of the characters of the same kind that were there already, such as a second
    /// player's.
    others: Vec<InstanceId>,
}

impl SpawnPlace {
    /// `None` if the recorder is not part of the character, and so is not freed with it.
    pub fn of(character: &Gd<Node>, recorder: &Gd<GhostRecorder>) -> Option<Self> {
        if !character.is_ancestor_of(recorder) {
            return None;
        }
        let parent = character.get_parent()?;
        let mut place = Self {
            parent,
            scene: character.get_scene_file_path(),
            recorder_path: character.get_path_to(recorder),
            others: Vec::new(),
        };
        place.others = place.recorders().iter().map(Gd::instance_id).collect();
        Some(place)
    }

    /// The recorder of a character of the same scene that has been added there since.
    pub fn find_new_recorder(&self) -> Option<Gd<GhostRecorder>> {
        // One that records already is another race's.
        let is_new = |recorder: &Gd<GhostRecorder>| {
            !self.others.contains(&recorder.instance_id()) && !recorder.bind().is_recording()
        };
        self.recorders().into_iter().find(is_new)
    }

    /// The recorders of the parent's children that come from the same scene.
    fn recorders(&self) -> Vec<Gd<GhostRecorder>> {
        if !self.parent.is_instance_valid() {
            return Vec::new();
        }
        let siblings = self.parent.get_children();
        let alike = siblings
            .iter_shared()
            .filter(|it| it.get_scene_file_path() == self.scene);
        alike
            .filter_map(|it| it.try_get_node_as(&self.recorder_path))
            .collect()
    }
}
