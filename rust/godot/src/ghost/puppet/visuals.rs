//! The properties that a recorder finds by itself. They are also the only ones that a ghost file
//! can make a player set, so nothing here may do more than change how a node looks.

use ghost_core::ghost::Pose;
use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationMixer, AnimationTree, Skeleton3D};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::animations::track_target;
use crate::engine::spatial::split_3d;

/// The root's pose, which has channels of its own in global space.
const POSE: [&str; 3] = ["position", "rotation", "scale"];

/// Channel names after the colon, by class, in the order in which they are applied: choosing a
/// sprite's animation resets its frame.
const KNOWN: [(&str, &[&str]); 8] = [
    (
        "Node2D",
        &[
            "position",
            "rotation",
            "scale",
            "skew",
            "visible",
            "modulate",
            "self_modulate",
        ],
    ),
    ("ColorRect", &["visible", "modulate", "color"]),
    ("Polygon2D", &["color"]),
    ("Sprite2D", &["frame", "flip_h", "flip_v", "offset"]),
    (
        "AnimatedSprite2D",
        &["animation", "frame", "flip_h", "flip_v", "offset"],
    ),
    ("Node3D", &["position", "rotation", "scale", "visible"]),
    ("Sprite3D", &["frame", "flip_h", "flip_v", "offset"]),
    (
        "AnimatedSprite3D",
        &["animation", "frame", "flip_h", "flip_v", "offset"],
    ),
];

/// Channel names after the colon for an `AnimationPlayer`: what it plays, where that is, and whether
/// it has ended or been paused.
pub(crate) const ANIMATION_CHANNELS: [&str; 3] = ["animation", "time", "stopped"];

/// The channel that a player combines with its own reasons to hide the ghost.
pub(crate) const ROOT_VISIBLE: &str = ":visible";

/// One property of one node.
#[derive(Clone)]
pub(crate) struct VisualProperty {
    /// The node's key, a colon and a short name, such as `Body/Turret:rotation`.
    pub(crate) channel: String,
    pub(crate) node: Gd<Node>,
    pub(crate) property: StringName,
}

impl VisualProperty {
    fn new(key: &str, node: &Gd<Node>, name: &str, property: &str) -> Self {
        Self {
            channel: format!("{key}:{name}"),
            node: node.clone(),
            property: property.into(),
        }
    }

    /// The channel name after the colon.
    pub(crate) fn name(&self) -> &str {
        self.channel.split_once(':').map_or("", |(_, name)| name)
    }

    /// 0 for a position, 1 for a rotation and 2 for a scale.
    pub(crate) fn pose_index(&self) -> Option<usize> {
        POSE.iter().position(|name| *name == self.name())
    }

    pub(crate) fn get(&self) -> Variant {
        self.node.get(&self.property)
    }
}

/// The known properties of `nodes`.
pub(crate) fn visuals_of(nodes: &[(String, Gd<Node>)]) -> Vec<VisualProperty> {
    let mut visuals = Vec::new();
    for (key, node) in nodes.iter().filter(|(_, node)| node.is_instance_valid()) {
        let is_posed_elsewhere = key.is_empty() || node.is_class("BoneAttachment3D");
        let is_solid = node.is_class("Node3D");
        let names = KNOWN
            .iter()
            .filter(|(class, _)| node.is_class(*class))
            .flat_map(|(_, names)| *names);
        for &name in names.filter(|name| !(is_posed_elsewhere && POSE.contains(name))) {
            let property = if is_solid && name == "rotation" {
                "quaternion"
            } else {
                name
            };
            visuals.push(VisualProperty::new(key, node, name, property));
        }
        if let Ok(tree) = node.clone().try_cast::<AnimationTree>() {
            for property in tree_parameters(&tree) {
                visuals.push(VisualProperty::new(
                    key,
                    node,
                    &property["parameters/".len()..],
                    &property,
                ));
            }
        }
    }
    visuals
}

/// Each bone's position, rotation and scale in turn, with their values at rest.
pub(crate) fn bones_of(key: &str, skeleton: &Gd<Skeleton3D>) -> Vec<(VisualProperty, Variant)> {
    let node = skeleton.clone().upcast();
    (0..skeleton.get_bone_count())
        .flat_map(|bone| {
            let title = skeleton.get_bone_name(bone);
            let node = &node;
            POSE.into_iter()
                .zip(pose_parts(skeleton.get_bone_rest(bone)))
                .map(move |(name, rest)| {
                    (
                        VisualProperty::new(
                            key,
                            node,
                            &format!("{title}/{name}"),
                            &format!("bones/{bone}/{name}"),
                        ),
                        rest,
                    )
                })
        })
        .collect()
}

/// The position, rotation and scale of a 3D transform.
pub(crate) fn pose_parts(transform: Transform3D) -> [Variant; 3] {
    let pose = split_3d(transform).unwrap_or(Pose::IDENTITY);
    let vector =
        |vector: glam::DVec3| Vector3::from_array(vector.as_vec3().to_array()).to_variant();
    let [x, y, z, w] = pose.rotation.as_quat().to_array();
    [
        vector(pose.position),
        Quaternion::new(x, y, z, w).to_variant(),
        vector(pose.scale),
    ]
}

/// The blend amounts and the like. Requests and conditions are left out: their results are recorded.
fn tree_parameters(tree: &Gd<AnimationTree>) -> Vec<String> {
    let read_only = PropertyUsageFlags::READ_ONLY.ord() as i64;
    let is_blend = |info: &VarDictionary| {
        let kind = VariantType::from_ord(info.get_or_nil("type").try_to().unwrap_or(0));
        info.get_or_nil("usage")
            .try_to::<i64>()
            .is_ok_and(|usage| usage & read_only == 0)
            && matches!(kind, VariantType::FLOAT | VariantType::VECTOR2)
    };
    let list = tree.get_property_list();
    let names = list
        .iter_shared()
        .filter(is_blend)
        .map(|info| info.get_or_nil("name").to_string());
    names
        .filter(|name| name.starts_with("parameters/") && !name.ends_with("/seek_request"))
        .collect()
}

/// A known property that an animation has a track for.
pub(crate) struct AnimatedProperty {
    pub(crate) node: InstanceId,
    pub(crate) name: String,
    /// False if the track sets only a part, such as `position:y`.
    pub(crate) is_whole: bool,
}

impl AnimatedProperty {
    pub(crate) fn is_pose(&self) -> bool {
        POSE.contains(&self.name.as_str())
    }

    pub(crate) fn is(&self, visual: &VisualProperty) -> bool {
        self.node == visual.node.instance_id_unchecked() && self.name == visual.name()
    }
}

/// What `animation` sets when `mixer` plays it.
pub(crate) fn animated_by(
    mixer: &Gd<AnimationMixer>,
    animation: &Gd<Animation>,
) -> Vec<AnimatedProperty> {
    let mut found = Vec::new();
    for track in (0..animation.get_track_count()).filter(|&track| animation.track_is_enabled(track))
    {
        let path = animation.track_get_path(track);
        let steps = path.get_concatenated_subnames().to_string();
        let (property, part) = steps.split_once(':').unwrap_or((&steps, ""));
        let names = match (animation.track_get_type(track), property) {
            (TrackType::POSITION_3D, "") => &POSE[0..1],
            (TrackType::ROTATION_3D, "") => &POSE[1..2],
            (TrackType::SCALE_3D, "") => &POSE[2..3],
            (TrackType::VALUE | TrackType::BEZIER, property) => match property {
                "transform" => &POSE[..],
                "rotation_degrees" | "quaternion" => &POSE[1..2],
                "frame_coords" => &["frame"],
                other => &[other],
            },
            _ => continue,
        };
        let Some(node) = track_target(mixer, &path) else {
            continue;
        };
        let is_whole = part.is_empty() && animation.track_get_key_count(track) > 0;
        found.extend(names.iter().map(|&name| AnimatedProperty {
            node: node.instance_id(),
            name: name.to_owned(),
            is_whole,
        }));
    }
    found
}
