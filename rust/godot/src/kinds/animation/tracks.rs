//! Says what animations set, and makes a puppet's safe to play without changing the ones that the
//! game holds.
//!
//! A recorder uses [`animated_by`] to know what it need not read, and a player to know what may be
//! overwritten. [`take_over_mixer`] does the other job. An animation with a track that calls a
//! method, sounds or leads out of the copy is duplicated without that track, and the mixer gets a
//! library of its own. Harmless animations stay shared with the game.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::properties::is_safe;
use godot::classes::animation::TrackType;
use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::{
    Animation, AnimationLibrary, AnimationMixer, AnimationPlayer, GeometryInstance3D,
};
use godot::prelude::*;

use crate::engine::spatial::find_node;
use crate::kinds::{DriveTarget, RunBinding, Takeover};
use crate::scene::has_property;

/// The parts of a pose that a track may set.
const POSE: [&str; 3] = ["position", "rotation", "scale"];

thread_local! {
    /// By the id of the animation. It holds nothing of the engine's.
    static SUMMARIES: RefCell<HashMap<InstanceId, Rc<TrackSummary>>> = RefCell::default();
}

/// An animation's tracks less those of bones. A 3D character has thousands of those, which are all
/// harmless, and each of twenty rivals would otherwise look at every one.
struct TrackSummary {
    /// The number of tracks when it was made. Another number tells that the game has changed the
    /// animation.
    count: i32,
    /// The numbers of the tracks that are not of bones.
    others: Vec<i32>,
    /// The paths of the skeletons that the bones' tracks lead to, each once.
    skeletons: Vec<String>,
}

impl TrackSummary {
    /// It is worked out again only if the animation's number of tracks has changed.
    fn of(animation: &Gd<Animation>) -> Rc<Self> {
        const MOST_REMEMBERED: usize = 4096;
        let (id, count) = (animation.instance_id(), animation.get_track_count());
        let known = SUMMARIES.with_borrow(|summaries| summaries.get(&id).cloned());
        if let Some(known) = known.filter(|known| known.count == count) {
            return known;
        }
        let (mut others, mut skeletons) = (Vec::new(), Vec::new());
        for track in 0..count {
            let (kind, path) = (
                animation.track_get_type(track),
                animation.track_get_path(track),
            );
            let is_pose = matches!(
                kind,
                TrackType::POSITION_3D | TrackType::ROTATION_3D | TrackType::SCALE_3D
            );
            if !is_pose || path.get_subname_count() == 0 || path.is_absolute() {
                others.push(track);
            } else if !skeletons.contains(&path.get_concatenated_names()) {
                skeletons.push(path.get_concatenated_names());
            }
        }
        let skeletons = skeletons.iter().map(StringName::to_string).collect();
        let summary = Rc::new(Self {
            count,
            others,
            skeletons,
        });
        SUMMARIES.with_borrow_mut(|summaries| {
            if summaries.len() >= MOST_REMEMBERED {
                summaries.clear();
            }
            summaries.insert(id, summary.clone());
        });
        summary
    }
}

/// How the names begin of the properties that make a 3D copy look like a ghost. An animation must
/// not undo that look.
const STYLE_3D: [&str; 6] = [
    "material",
    "surface_material",
    "modulate",
    "cast_shadow",
    "gi_mode",
    "transparency",
];

/// Stops `mixer` from keeping its own time, and gives it animations that call no method and make
/// no sound. In a copy, tracks must also stay inside it.
///
/// Changes of settings and libraries go through the takeover's loans. A player's queue is cleared
/// for good.
pub(in crate::kinds) fn take_over_mixer(mut mixer: Gd<AnimationMixer>, takeover: &mut Takeover) {
    let (mixer, root, loans) = (&mut mixer, takeover.root, &mut *takeover.loans);
    let copy = match takeover.target {
        DriveTarget::Copy(scope) => Some(scope),
        DriveTarget::GamePuppet => None,
    };
    let object = mixer.clone();
    if let Ok(mut player) = mixer.clone().try_cast::<AnimationPlayer>() {
        // Noted first so that it is undone last, when the player has its own animations again.
        if player.is_playing() {
            loans.call_later(&object, "play", vec![player.get("assigned_animation")]);
            player.pause();
        }
        loans.set(&player, "active", true);
        loans.set(&player, "playback_auto_capture", false);
        loans.set(&player, "playback_default_blend_time", 0.0);
        player.clear_queue();
    }
    loans.set(
        mixer,
        "callback_mode_process",
        AnimationCallbackModeProcess::MANUAL,
    );
    for name in mixer.get_animation_library_list().iter_shared() {
        let Some(shared) = mixer.get_animation_library(&name) else {
            continue;
        };
        let mut own = AnimationLibrary::new_gd();
        let mut changed = false;
        for title in shared.get_animation_list().iter_shared() {
            let Some(animation) = shared.get_animation(&title) else {
                continue;
            };
            let safe = without_side_effects(&animation, mixer, root, copy);
            changed |= safe != animation;
            own.add_animation(&title, &safe);
        }
        if changed {
            // Loans are undone latest first, so ours is removed before the game's is added again.
            loans.call_later(
                &object,
                "add_animation_library",
                vec![name.to_variant(), shared.to_variant()],
            );
            loans.call_later(&object, "remove_animation_library", vec![name.to_variant()]);
            mixer.remove_animation_library(&name);
            mixer.add_animation_library(&name, &own);
        }
    }
}

/// `animation` itself if all its tracks may play, and otherwise a duplicate without the others. `copy`
/// is `None` for a ghost that the game built.
fn without_side_effects(
    animation: &Gd<Animation>,
    mixer: &Gd<AnimationMixer>,
    root: &Gd<Node>,
    copy: Option<CopyScope>,
) -> Gd<Animation> {
    let is_kept = |&track: &i32| {
        let path = animation.track_get_path(track);
        let mut target = track_target(mixer, &path);
        match animation.track_get_type(track) {
            TrackType::METHOD | TrackType::AUDIO | TrackType::ANIMATION => false,
            // Whether the ghost shows is for its player to say.
            _ if target.as_ref() == Some(root) && path.get_concatenated_subnames() == "visible" => {
                false
            }
            // The recorded channel says when particles are emitted, however that came about.
            _ if copy.is_some() && path.get_concatenated_subnames() == "emitting" => false,
            _ if copy.is_none() => true,
            TrackType::VALUE | TrackType::BEZIER => target
                .as_mut()
                .zip(copy)
                .is_some_and(|(node, scope)| make_settable(node, &path, scope)),
            _ => target.is_some(),
        }
    };
    let summary = TrackSummary::of(animation);
    // A bone's track is harmless, and need be looked at only if its skeleton is not in the copy.
    let has_skeletons =
        (summary.skeletons.iter()).all(|path| track_target(mixer, &path.as_str().into()).is_some());
    let doubtful = if has_skeletons {
        summary.others.clone()
    } else {
        (0..summary.count).collect()
    };
    // Last first, as removing a track renumbers those after it.
    let dropped: Vec<_> = doubtful
        .into_iter()
        .rev()
        .filter(|track| !is_kept(track))
        .collect();
    if dropped.is_empty() {
        return animation.clone();
    }
    let mut own = animation.duplicate_resource();
    for track in dropped {
        // A clip's audio tracks are only disabled. Our own driver reads their keyframes, and plays
        // them only going forwards.
        if copy == Some(CopyScope::Scene)
            && own.track_get_type(track) == TrackType::AUDIO
            && own.track_is_enabled(track)
        {
            own.track_set_enabled(track, false);
        } else {
            own.remove_track(track);
        }
    }
    own
}

/// Whether the property in `path` may be set on a node of the copy. A path into a resource, such
/// as `material:shader_parameter/flash`, gives the node its own copy of that resource first.
///
/// It is refused if it is unsafe, belongs to a mixer or to a 3D ghost's look, or lies inside a
/// resource that has a script or that is inside another.
pub(in crate::kinds) fn make_settable(
    node: &mut Gd<Node>,
    path: &NodePath,
    scope: CopyScope,
) -> bool {
    let steps = path.get_concatenated_subnames().to_string();
    let steps: Vec<_> = steps.split(':').collect();
    let name = steps[0];
    let is_style = scope != CopyScope::Scene
        && node.clone().try_cast::<GeometryInstance3D>().is_ok()
        && STYLE_3D.iter().any(|start| name.starts_with(start));
    if is_style || !is_safe(name, scope) || node.is_class("AnimationMixer") {
        return false;
    }
    let value = node.get(name);
    // Nil may mean that there is no such property, and nothing can be set inside it.
    if value.is_nil() {
        return steps.len() == 1 && has_property(node, name);
    }
    let Ok(resource) = value.try_to::<Gd<Resource>>() else {
        return steps.len() == 1 || value.get_type() != VariantType::OBJECT;
    };
    if steps.len() == 1 {
        return true;
    }
    let leads_deeper = steps.len() > 2 && resource.get(steps[1]).get_type() == VariantType::OBJECT;
    if leads_deeper || resource.get_script().is_some() || steps[1] == "script" {
        return false;
    }
    node.set(name, &resource.duplicate_resource().to_variant());
    true
}

/// A property that an animation has a track for.
pub(super) struct AnimatedProperty {
    pub(super) node: InstanceId,
    /// The property's title, which for a 3D rotation is not the engine's name.
    pub(super) name: String,
    /// False if the track sets only a part, such as `position:y`, or has no keyframes. The property
    /// then still has to be recorded.
    pub(super) is_whole: bool,
}

/// What the enabled tracks of `animation` set when `mixer` plays it.
///
/// Bones and blend shape tracks are left out. Other names for one value, such as
/// `rotation_degrees`, are given as the title that a run stores it under.
pub(super) fn animated_by(
    mixer: &Gd<AnimationMixer>,
    animation: &Gd<Animation>,
) -> Vec<AnimatedProperty> {
    let mut found = Vec::new();
    let summary = TrackSummary::of(animation);
    for &track in summary
        .others
        .iter()
        .filter(|track| animation.track_is_enabled(**track))
    {
        let path = animation.track_get_path(track);
        let kind = animation.track_get_type(track);
        let steps = path.get_concatenated_subnames().to_string();
        let (property, part) = steps.split_once(':').unwrap_or((&steps, ""));
        let names = match (kind, property) {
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

/// The node that a track's path leads to, starting from the mixer's `root_node`.
pub(crate) fn track_target(mixer: &Gd<AnimationMixer>, path: &NodePath) -> Option<Gd<Node>> {
    find_node(
        &find_node(&mixer.clone().upcast(), &mixer.get_root_node())?,
        path,
    )
}

/// Tells `binding` of all that any animation of `mixer` may set.
pub(in crate::kinds) fn note_animated(mixer: &Gd<AnimationMixer>, binding: &mut RunBinding) {
    for name in mixer.get_animation_list().as_slice() {
        let Some(animation) = mixer.get_animation(&StringName::from(name)) else {
            continue;
        };
        for property in animated_by(mixer, &animation) {
            let titles = binding.animated.entry(property.node).or_default();
            if !titles.contains(&property.name) {
                titles.push(property.name);
            }
        }
    }
}
