//! Matches the keys of an old run to a character that has been changed since.

use std::collections::{BTreeMap, BTreeSet};

use super::channel_name::{ANIMATION, channel, child_key, lineage, parent_and_step, split};
use crate::Value;
use crate::ghost::layout::Layout;
use crate::ghost::{ACTION_PREFIX, Ghost};

/// A stranger's run may name any number of nodes that the character lacks.
const MOST_GUESSES: usize = 256;

/// Old node paths and animation names, each with the new one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Renames(BTreeMap<String, String>);

impl FromIterator<(String, String)> for Renames {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .filter(|(old, _)| !old.is_empty())
                .collect(),
        )
    }
}

impl Renames {
    /// The key that `key` has today. Renaming a node renames those below it.
    pub fn key(&self, key: &str) -> String {
        let renamed = lineage(key).find_map(|old| Some((old, self.0.get(old)?)));
        renamed.map_or_else(
            || key.to_owned(),
            |(old, new)| [new, &key[old.len()..]].concat(),
        )
    }

    /// Adds what follows from the character itself, whose nodes have the keys `present`. `fits` says
    /// whether the node with a key could have a channel of a name.
    ///
    /// A node that the character lacks is taken to be the one node of its name, wherever that is now,
    /// or else the one node beside it that could have all its channels. Only nodes of which the run
    /// says nothing are considered, and where there are two, neither is taken.
    pub fn complete(
        &mut self,
        ghost: &Ghost,
        present: &BTreeSet<&str>,
        fits: impl Fn(&str, &str) -> bool,
    ) {
        let layout = Layout::of(ghost);
        let added: BTreeSet<&str> = layout.added.iter().map(|(key, _)| key.as_str()).collect();
        let mut names: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (key, name) in ghost.channels().iter().filter_map(|it| split(&it.name)) {
            let is_path = !key.starts_with(['@', '.', '/', '%']) && !key.starts_with(ACTION_PREFIX);
            if is_path && !key.is_empty() && names.len() < 16 * MOST_GUESSES {
                for outer in lineage(key).take(super::cost::DEEPEST_NODE) {
                    names.entry(outer).or_default();
                }
                names.entry(key).or_default().push(name);
            }
        }
        names.retain(|key, _| !lineage(key).any(|outer| added.contains(outer)));
        let mut claimed: BTreeSet<String> = names.keys().map(|key| self.key(key)).collect();
        let lost = |key: &&str| !present.contains(self.key(key).as_str());
        let lost: Vec<_> = names
            .keys()
            .copied()
            .filter(lost)
            .take(MOST_GUESSES)
            .collect();
        let children = group_by(names.keys().copied(), |key| parent_and_step(key).0);
        let namesakes = group_by(present.iter().copied(), |key| parent_and_step(key).1);
        let siblings = group_by(present.iter().copied(), |key| parent_and_step(key).0);
        // Parents come first, and may take their children along.
        for old in lost {
            let wanted = self.key(old);
            if present.contains(wanted.as_str()) {
                continue;
            }
            let (parent, step) = parent_and_step(&wanted);
            let could_be = |key: &&str| {
                !key.is_empty()
                    && !claimed.contains(*key)
                    && names[old].iter().all(|name| fits(key, name))
            };
            let has_children = |key: &&str| {
                let mut steps = group(&children, old).map(|child| parent_and_step(child).1);
                steps.all(|step| present.contains(child_key(key, step).as_str()))
            };
            let moved = only(group(&namesakes, step).filter(could_be));
            let beside = || group(&siblings, parent).filter(could_be);
            if let Some(new) = moved.or_else(|| only(beside().filter(has_children))) {
                self.0.insert(old.to_owned(), new.to_owned());
                // Only the keys that begin with the old one can have become others.
                let from_old = names.range(old..).map(|(key, _)| key);
                let below = from_old.take_while(|key| key.starts_with(old));
                claimed.extend(below.map(|key| self.key(key)));
            }
        }
    }

    /// The run as today's character would have recorded it, or `None` if nothing is renamed.
    pub fn apply(&self, ghost: &Ghost) -> Option<Ghost> {
        if self.0.is_empty() {
            return None;
        }
        let rename_channel = |old: &str| match split(old) {
            Some((key, name)) => channel(&self.key(key), name),
            None => old.to_owned(),
        };
        let rename_value = |channel: &str, value: &mut Value| {
            let name = split(channel).map_or("", |(_, name)| name);
            let is_state = name.ends_with("playback") || name.ends_with("current_state");
            match value {
                // The original of a node that was moved.
                Value::NodePath(key) if name == super::channel_name::PRESENCE => {
                    *key = self.key(key)
                }
                Value::Name(title) | Value::String(title) if name == ANIMATION || is_state => {
                    if let Some(new) = self.0.get(title) {
                        title.clone_from(new);
                    }
                }
                _ => {}
            }
        };
        Some(ghost.renamed(rename_channel, rename_value))
    }
}

/// The animation among `present` that `old` must be: the one that differs only in its library or in
/// its capitals.
pub fn match_animation<'a>(
    old: &str,
    present: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let bare = |name: &str| parent_and_step(name).1.to_lowercase();
    only(present.into_iter().filter(|name| bare(name) == bare(old)))
}

/// Keys by one of their parts, so that each lost node costs a look-up and not a search.
type KeyGroups<'a> = BTreeMap<&'a str, Vec<&'a str>>;

fn group_by<'a>(keys: impl Iterator<Item = &'a str>, part: fn(&str) -> &str) -> KeyGroups<'a> {
    let mut groups = KeyGroups::new();
    for key in keys {
        groups.entry(part(key)).or_default().push(key);
    }
    groups
}

fn group<'a>(groups: &KeyGroups<'a>, part: &str) -> impl Iterator<Item = &'a str> {
    groups.get(part).into_iter().flatten().copied()
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::ghost::{Approach, CurveKind, GhostBuilder, POSITION};

    fn run(channels: &[&str]) -> Ghost {
        let mut builder = GhostBuilder::new(10, &Limits::FORMAT).unwrap();
        let position = builder
            .add_curve(POSITION, CurveKind::Vector2, 1.0)
            .unwrap();
        builder
            .push_curve(position, 0, &[0.0, 0.0], Approach::Smooth)
            .unwrap();
        for name in channels {
            let id = builder.add_steps(name).unwrap();
            builder
                .push_step(id, 0, &Value::Name("run".into()))
                .unwrap();
        }
        builder.finish(1.0).unwrap()
    }

    /// Only a node whose name starts with `Anim` has an animation, and it has nothing else.
    fn matched(channels: &[&str], present: &[&str]) -> Vec<String> {
        let (ghost, mut renames) = (run(channels), Renames::default());
        let fits = |key: &str, name: &str| {
            parent_and_step(key).1.starts_with("Anim") == (name == ANIMATION)
        };
        renames.complete(&ghost, &present.iter().copied().collect(), fits);
        let ghost = renames.apply(&ghost).unwrap_or(ghost);
        ghost.channels()[1..]
            .iter()
            .map(|it| it.name.clone())
            .collect()
    }

    #[test]
    fn a_part_is_found_under_a_new_node() {
        let found = matched(
            &["Body/Arm:rotation"],
            &["Looks", "Looks/Body", "Looks/Body/Arm"],
        );
        assert_eq!(found, ["Looks/Body/Arm:rotation"]);
    }

    #[test]
    fn renamed_parts_are_told_apart_by_their_channels_and_children() {
        let channels = ["Anim:animation", "Flip/Sprite:frame"];
        let found = matched(&channels, &["Animator", "Hat", "Turn", "Turn/Sprite"]);
        assert_eq!(found, ["Animator:animation", "Turn/Sprite:frame"]);
    }

    #[test]
    fn of_two_that_could_be_meant_neither_is_taken() {
        assert_eq!(
            matched(&["Arm:rotation"], &["Left", "Right"]),
            ["Arm:rotation"]
        );
        let channels = ["Arm:rotation", "Leg:rotation"];
        assert_eq!(matched(&channels, &["Leg"]), channels);
    }

    #[test]
    fn the_game_names_the_rest() {
        let pairs = [("Rig", "Model/Rig"), ("run", "sprint")];
        let renames: Renames = pairs
            .into_iter()
            .map(|(old, new)| (old.into(), new.into()))
            .collect();
        let ghost = renames
            .apply(&run(&["Rig/Anim:animation", "Rigging:text"]))
            .unwrap();
        let value = |name| ghost.track(name).unwrap().value_at(0.0);
        assert_eq!(
            value("Model/Rig/Anim:animation"),
            Value::Name("sprint".into())
        );
        assert_eq!(value("Rigging:text"), Value::Name("run".into()));
        assert_eq!(
            match_animation("run", ["moves/Run", "walk"]),
            Some("moves/Run")
        );
    }
}
