//! How channels are named.
//!
//! A node's key is its path from the recorder's target, and its channels are named `KEY:NAME`. Most
//! names are those of properties. No property starts with `@`, so the names that do cannot clash.

/// The scene that the target is an instance of.
pub const SCENE: &str = ":@scene";

/// Makes the run a clip. It is `true` if the level had a scene file, which the clip leaves out.
pub const CLIP: &str = ":@clip";

/// The names of what the recorder saw and could not record.
pub const UNRECORDED: &str = ":@unrecorded";

/// The channel that a player combines with its own reasons to hide the ghost.
pub const ROOT_VISIBLE: &str = ":visible";

/// The key of the camera that a clip's 2D world was seen through.
pub const CAMERA_2D: &str = "@camera2d";

/// The same in 3D.
pub const CAMERA_3D: &str = "@camera3d";

/// The key that holds a clip's nodes from outside its level which are drawn before the level.
pub const BEFORE_LEVEL: &str = "@before";

/// The same for those that are drawn after it.
pub const AFTER_LEVEL: &str = "@after";

/// The start of the key of a resource that a clip follows. A number comes after it.
pub const RESOURCE_KEY_PREFIX: &str = "@resource";

/// The key whose channels are the project's global shader parameters, by their names.
pub const SHADER_GLOBALS: &str = "@globals";

// What follows a key and a colon.

/// `false` while the node is away, and otherwise `true` or its recipe.
pub const PRESENCE: &str = "@node";

/// The last steps of the keys of a node's children, in the order in which they are drawn.
pub const CHILD_ORDER: &str = "@order";

/// What a followed resource is made from, or `false` while nothing has it.
pub const RESOURCE_ORIGIN: &str = "@origin";

/// The animation that an `AnimationPlayer` or a sprite plays.
pub const ANIMATION: &str = "animation";

/// The seconds since the start of an animation or a sound.
pub const TIME: &str = "time";

/// Whether an `AnimationPlayer` has ended or been paused.
pub const STOPPED: &str = "stopped";

/// For one tick, the milliseconds of the cross-fade with which an `AnimationPlayer` began the
/// animation that it played the tick before. Otherwise 0.
pub const FADE: &str = "fade";

/// Whether a sound plays.
pub const PLAYING: &str = "playing";

/// Whether particles are emitted.
pub const EMITTING: &str = "emitting";

/// A count that changes whenever particles are restarted.
pub const BURSTS: &str = "@bursts";

/// The start of the name of a parameter of a character's material.
pub const MATERIAL_PREFIX: &str = "material/";

/// The start of the names of what a script draws on a node.
pub const DRAWING_PREFIX: &str = "@draw/";

/// The channel `name` of the node with this key.
pub fn channel(key: &str, name: &str) -> String {
    [key, ":", name].concat()
}

/// A channel's key and name, unless it is one of the root's pose or an action.
pub fn split(channel: &str) -> Option<(&str, &str)> {
    channel.split_once(':')
}

/// The key of the child `step` of the node whose key is `parent`.
pub fn child_key(parent: &str, step: &str) -> String {
    match parent {
        "" => step.to_owned(),
        _ => [parent, "/", step].concat(),
    }
}

/// The key of a node's parent, and the node's own step.
pub fn parent_and_step(key: &str) -> (&str, &str) {
    key.rsplit_once('/').unwrap_or(("", key))
}

/// A key, then its parent's, and so on, without the root's.
pub fn lineage(key: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(key), |key| {
        key.rsplit_once('/').map(|(parent, _)| parent)
    })
}

/// What a message calls the node with this key.
pub fn title(key: &str) -> &str {
    let outside = [BEFORE_LEVEL, AFTER_LEVEL]
        .into_iter()
        .find_map(|holder| key.strip_prefix(holder)?.strip_prefix('/'));
    match outside.unwrap_or(key) {
        "" => "the root",
        key => key,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_comes_apart_as_it_was_put_together() {
        let key = child_key(&child_key("", "Body"), "Arm");
        assert_eq!(
            split(&channel(&key, "scale:x")),
            Some(("Body/Arm", "scale:x"))
        );
        assert_eq!(parent_and_step(&key), ("Body", "Arm"));
        assert_eq!(parent_and_step("Body"), ("", "Body"));
        assert_eq!(Vec::from_iter(lineage(&key)), ["Body/Arm", "Body"]);
        assert_eq!([title("@after/Shot"), title("")], ["Shot", "the root"]);
    }
}
