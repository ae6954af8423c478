//! The channels that say which nodes a run shows, as opposed to how those look.

use std::collections::{BTreeSet, HashSet};

use super::{Channel, Ghost, POSITION, ROTATION, SCALE, Track};
use crate::Value;
use crate::scene::channel_name::{
    AFTER_LEVEL, BEFORE_LEVEL, DRAWING_PREFIX, RESOURCE_KEY_PREFIX, RESOURCE_ORIGIN,
    SHADER_GLOBALS, lineage, split,
};
pub use crate::scene::channel_name::{CAMERA_2D, CAMERA_3D, CLIP, PRESENCE, SCENE, UNRECORDED};

/// Where [`SCENE`] stands among a ghost's channels: after the root's pose. Only from there can a file
/// move it to its header, which takes fewer bytes.
pub(super) fn scene_place(channels: &[Channel]) -> usize {
    let is_pose = |channel: &&Channel| [POSITION, ROTATION, SCALE].contains(&channel.name.as_str());
    channels.iter().take_while(is_pose).count()
}

/// Whether a reader of format 2 would refuse the run, or show it without some of its nodes and resources.
pub(super) fn needs_version_3(ghost: &Ghost) -> bool {
    const MOST_CHANNELS_IN_VERSION_2: usize = 4096;
    let keys = [
        BEFORE_LEVEL,
        AFTER_LEVEL,
        RESOURCE_KEY_PREFIX,
        SHADER_GLOBALS,
    ];
    let is_new = |channel: &Channel| {
        keys.iter().any(|key| channel.name.starts_with(key)) || drawn_key(channel).is_some()
    };
    ghost.channels().len() > MOST_CHANNELS_IN_VERSION_2 || ghost.channels().iter().any(is_new)
}

/// The key of the node that `channel` holds a script's drawing of, if it does.
fn drawn_key(channel: &Channel) -> Option<&str> {
    let (key, name) = split(&channel.name)?;
    name.starts_with(DRAWING_PREFIX).then_some(key)
}

/// How to make a node that the character's own scene does not have.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NodeRecipe {
    /// An instance of a scene: its path, or its number among the recording's resources.
    Scene(Value),
    /// A new node of an engine class.
    Class(String),
    /// A copy of the node with this key, from which it was moved.
    Copy(String),
}

impl NodeRecipe {
    /// The value of the presence channel while the node is there.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Scene(scene) => scene.clone(),
            Self::Class(class) => Value::Name(class.clone()),
            Self::Copy(key) => Value::NodePath(key.clone()),
        }
    }

    /// The recipe that a presence channel's value stands for, if it is one.
    fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(_) | Value::Int(_) => Some(Self::Scene(value.clone())),
            Value::Name(class) => Some(Self::Class(class.clone())),
            Value::NodePath(key) => Some(Self::Copy(key.clone())),
            _ => None,
        }
    }
}

/// What a run is of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RunSubject {
    /// One character.
    #[default]
    Ghost,
    /// A level with a scene file.
    ClipOfScene,
    /// A level that was built in code. Every node has a recipe.
    ClipOfNodes,
}

/// All that a puppet is built from. Runs with equal layouts can share one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Layout {
    /// Whether it is a ghost or a clip.
    pub kind: RunSubject,
    /// The path of the scene that it was recorded in. A stranger may have written it.
    pub scene: Option<String>,
    /// The keys of the nodes to make. A parent comes before its children.
    pub added: Vec<(String, NodeRecipe)>,
    /// The keys of the nodes that scripts drew on, which a copy needs even if they show nothing else.
    pub drawn: BTreeSet<String>,
}

impl Layout {
    /// Reads a run's layout.
    pub fn of(ghost: &Ghost) -> Self {
        let first = |name| ghost.track(name).map(|track| track.value_at(0.0));
        let mut added: Vec<_> = presence_tracks(ghost)
            .filter_map(|(key, values)| {
                Some((key.to_owned(), values.iter().find_map(NodeRecipe::of)?))
            })
            .collect();
        added.sort_by_cached_key(|(key, _)| key.matches('/').count());
        let drawn: BTreeSet<_> = ghost.channels().iter().filter_map(drawn_key).collect();
        Self {
            kind: match first(CLIP) {
                None => RunSubject::Ghost,
                Some(Value::Bool(true)) => RunSubject::ClipOfScene,
                Some(_) => RunSubject::ClipOfNodes,
            },
            scene: first(SCENE).and_then(|value| value.as_str().map(scene_path)),
            added,
            drawn: drawn.into_iter().map(String::from).collect(),
        }
    }

    /// Whether it is of a whole level.
    pub fn is_clip(&self) -> bool {
        self.kind != RunSubject::Ghost
    }
}

/// A scene's path as a run stores it, or `None` if it is not one of the game's. Nearly every ghost
/// has one, so `res://` is left out, and so is `.tscn` where that leaves no other dot.
pub fn scene_value(path: &str) -> Option<Value> {
    let path = path
        .strip_prefix("res://")
        .filter(|path| path.contains('.'))?;
    let short = path
        .strip_suffix(".tscn")
        .filter(|stem| !stem.contains('.'));
    Some(short.unwrap_or(path).into())
}

/// Undoes [`scene_value`].
fn scene_path(stored: &str) -> String {
    let extension = if stored.contains('.') { "" } else { ".tscn" };
    format!("res://{stored}{extension}")
}

/// Whether a file may name `path` at all: it is under `res://` and spelt in the one plain way, so
/// that a pattern of allowed paths means what it seems to.
pub fn is_plain_resource_path(path: &str) -> bool {
    const LONGEST: usize = 1024;
    let is_plain = |step: &str| !matches!(step, "" | "." | "..");
    path.len() <= LONGEST
        && !path.contains(|c: char| c == '\\' || c.is_control())
        && path.strip_prefix("res://").is_some_and(|rest| {
            rest.split("::")
                .flat_map(|part| part.split('/'))
                .all(is_plain)
        })
}

/// For each channel, whether it is worth keeping. Those of a node that is away throughout are not, as
/// with most in the last seconds of a long recording. A node that is not added by a recipe keeps the
/// channel which says that it is away.
pub(super) fn channels_in_use(ghost: &Ghost, is_added: impl Fn(&str) -> bool) -> Vec<bool> {
    let layout = Layout::of(ghost);
    let copied = layout.added.iter().filter_map(|(_, recipe)| match recipe {
        NodeRecipe::Copy(key) => Some(key.as_str()),
        _ => None,
    });
    let needed: HashSet<&str> = copied.flat_map(lineage).collect();
    let absent: HashSet<&str> = presence_tracks(ghost)
        .filter(|(key, values)| **values == [Value::Bool(false)] && !needed.contains(key))
        .map(|(key, _)| key)
        .collect();
    let is_unused_resource = |channel: &&Channel| {
        let values = channel.track.as_steps().map(|steps| steps.values());
        channel.name.ends_with(RESOURCE_ORIGIN) && values == Some(&[Value::Bool(false)])
    };
    let unused = ghost.channels().iter().filter(is_unused_resource);
    let unused: HashSet<&str> = unused.filter_map(|it| Some(split(&it.name)?.0)).collect();
    let is_kept = |name: &str| {
        let Some((key, name)) = name.split_once(':') else {
            return true;
        };
        if unused.contains(key) {
            return false;
        }
        let outermost = lineage(key).filter(|key| absent.contains(key)).last();
        outermost.is_none_or(|outermost| outermost == key && name == PRESENCE && !is_added(key))
    };
    ghost
        .channels()
        .iter()
        .map(|channel| is_kept(&channel.name))
        .collect()
}

/// The key and the distinct values of each presence channel but the root's.
fn presence_tracks(ghost: &Ghost) -> impl Iterator<Item = (&str, &[Value])> {
    ghost.channels().iter().filter_map(|channel| {
        match (channel.name.split_once(':')?, &channel.track) {
            ((key, PRESENCE), Track::Steps(steps)) if !key.is_empty() => {
                Some((key, steps.values()))
            }
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scene_path_comes_back_whole() {
        for path in [
            "res://cars/kart.tscn",
            "res://v1.2/kart.tscn",
            "res://kart.glb",
        ] {
            assert_eq!(
                scene_path(scene_value(path).unwrap().as_str().unwrap()),
                path
            );
        }
        assert_eq!(
            scene_value("res://cars/kart.tscn"),
            Some("cars/kart".into())
        );
        assert_eq!(scene_value("user://kart.tscn"), None);
    }

    #[test]
    fn only_plain_paths_under_res_may_be_named() {
        assert!(is_plain_resource_path("res://skins/red.png"));
        assert!(is_plain_resource_path("res://level.tscn::Mesh_1"));
        for path in [
            "user://a.tres",
            "res://skins/../a.tres",
            "res://skins/..\\a.tres",
            "res:///a",
            "res://a/..::b",
            "uid://a",
            "/a",
            "res://a\0",
        ] {
            assert!(!is_plain_resource_path(path), "{path}");
        }
    }
}
