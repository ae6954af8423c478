//! Finds the known properties of nodes, and those of them that an animation sets.

use std::collections::HashMap;

use ghost_core::ghost::Pose;
use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationMixer, AnimationTree, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::classes::CopyScope;
use super::known::{self, BASIC, POSE, ValueRule};
use crate::engine::spatial::{find_node, split_3d};

/// Channel names after the colon for an `AnimationPlayer`: what it plays, where that is, and whether
/// it has ended or been paused.
pub(crate) const ANIMATION_CHANNELS: [&str; 3] = ["animation", "time", "stopped"];

/// After a key and a colon: for one tick, the milliseconds of the cross-fade with which an
/// `AnimationPlayer` began the animation that it played the tick before. Otherwise 0.
pub(crate) const FADE_CHANNEL: &str = "fade";

/// Channel names after the colon for a sound: whether it plays, and the seconds since its start.
pub(crate) const SOUND_CHANNELS: [&str; 2] = ["playing", "time"];

/// The channel that a player combines with its own reasons to hide the ghost.
pub(crate) const ROOT_VISIBLE: &str = ":visible";

/// One property of one node.
#[derive(Clone)]
pub(crate) struct VisualProperty {
    /// The node's key, a colon and a short name, such as `Body/Turret:rotation`.
    pub(crate) channel: String,
    pub(crate) node: Gd<Node>,
    pub(crate) property: StringName,
    /// `None` for the basic properties, which are set on a ghost that the game built too.
    pub(crate) rule: Option<ValueRule>,
}

impl VisualProperty {
    fn new(key: &str, node: &Gd<Node>, name: &str, property: &str) -> Self {
        Self {
            channel: format!("{key}:{name}"),
            node: node.clone(),
            property: property.into(),
            rule: None,
        }
    }

    /// The channel name after the colon.
    pub(crate) fn name(&self) -> &str {
        self.channel.split_once(':').map_or("", |(_, name)| name)
    }

    /// 0 for a position, 1 for a rotation and 2 for a scale.
    pub(crate) fn pose_index(&self) -> Option<usize> {
        POSE.iter()
            .position(|name| *name == self.name())
            .filter(|_| self.rule.is_none())
    }

    pub(crate) fn get(&self) -> Variant {
        // A mirrored 3D node's own rotation and scale need not make up its transform.
        match self
            .pose_index()
            .map(|index| (index, self.node.clone().try_cast::<Node3D>()))
        {
            Some((index @ 1.., Ok(node))) => pose_parts(node.get_transform())[index].clone(),
            _ => self.node.get(&self.property),
        }
    }

    /// Whether a 3D ghost's own materials and tint have to be made again after it is set.
    pub(crate) fn changes_material(&self) -> bool {
        matches!(self.rule, Some(ValueRule::Resource("Material" | "Mesh")))
            || (self.rule.is_some() && self.name() == "modulate")
    }

    /// Whether an animation that sets it on the character is sure to do so on the ghost.
    pub(crate) fn follows_animations(&self) -> bool {
        !self.changes_material()
            && self.channel != ROOT_VISIBLE
            && !matches!(self.name(), "emitting" | "top_level")
    }
}

/// The known properties of `nodes`.
pub(crate) fn visuals_of(nodes: &[(String, Gd<Node>)], scope: CopyScope) -> Vec<VisualProperty> {
    /// More surfaces than this keep the materials that the scene gave them.
    const MOST_SURFACES: i32 = 8;
    let mut visuals: Vec<VisualProperty> = Vec::new();
    let mut by_class = HashMap::new();
    for (key, node) in nodes.iter().filter(|(_, node)| node.is_instance_valid()) {
        let names = by_class
            .entry(node.get_class())
            .or_insert_with(|| names_for(node, scope));
        // A container places its children, and a viewport takes its size from its container.
        let is_laid_out = scope == CopyScope::Scene
            && node.is_class("Control")
            && node
                .get_parent()
                .is_some_and(|parent| parent.is_class("Container"));
        for (name, property, rule) in names.iter() {
            let is_root_pose = key.is_empty() && rule.is_none() && POSE.contains(name);
            if !(is_root_pose || (is_laid_out && is_layout(name))) {
                visuals.push(VisualProperty {
                    channel: format!("{key}:{name}"),
                    node: node.clone(),
                    property: property.clone(),
                    rule: *rule,
                });
            }
        }
        if let Ok(mesh) = node.clone().try_cast::<MeshInstance3D>() {
            visuals.extend(
                (0..mesh
                    .get_surface_override_material_count()
                    .min(MOST_SURFACES))
                    .map(|surface| {
                        let name = format!("surface_material_override/{surface}");
                        VisualProperty {
                            rule: Some(ValueRule::Resource("Material")),
                            ..VisualProperty::new(key, node, &name, &name)
                        }
                    }),
            );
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

/// The channel name, property and rule of each known property of a node's class.
fn names_for(
    node: &Gd<Node>,
    scope: CopyScope,
) -> Vec<(&'static str, StringName, Option<ValueRule>)> {
    let extended = known::extended(scope).filter(|(class, _)| node.is_class(*class));
    let extended =
        extended.flat_map(|(_, rules)| rules.iter().map(|(name, rule)| (*name, Some(*rule))));
    let basic = BASIC.iter().filter(|(class, _)| node.is_class(*class));
    let basic = basic.flat_map(|(_, names)| names.iter().map(|name| (*name, None)));
    let is_posed_elsewhere = ["BoneAttachment3D", "ParallaxLayer", "Parallax2D"]
        .iter()
        .any(|class| node.is_class(*class));
    let (is_3d, holds_viewport) = (
        node.is_class("Node3D"),
        node.is_class("SubViewportContainer"),
    );
    let mut names: Vec<(_, StringName, _)> = Vec::new();
    for (name, rule) in extended.chain(basic) {
        let is_left_out =
            (is_posed_elsewhere && POSE.contains(&name)) || (holds_viewport && is_layout(name));
        if !is_left_out && names.iter().all(|known| known.0 != name) {
            names.push((
                name,
                if is_3d && name == "rotation" {
                    "quaternion"
                } else {
                    name
                }
                .into(),
                rule,
            ));
        }
    }
    names
}

/// Whether a control's property says where its edges are.
pub(crate) fn is_layout(name: &str) -> bool {
    name.starts_with("anchor_") || name.starts_with("offset_")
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

/// The node that a track's path leads to.
pub(crate) fn track_target(mixer: &Gd<AnimationMixer>, path: &NodePath) -> Option<Gd<Node>> {
    find_node(
        &find_node(&mixer.clone().upcast(), &mixer.get_root_node())?,
        path,
    )
}
