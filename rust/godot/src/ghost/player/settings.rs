//! Reads a `GhostPlayer`'s properties for its view, and for the editor's warnings.
//!
//! The view works with no borrow of the player held, and so cannot read its properties. It gets a
//! copy of them with each request that needs one.

use godot::prelude::*;

use super::GhostPlayer;
use super::clip_view::{CameraMode, ClipSettings};
use super::puppet_look::PuppetStyle;
use super::puppet_settings::PuppetSettings;
use super::puppet_view::ViewSettings;
use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{StyleChoice, StylePreset};
use crate::scene::PropertyPath;
use crate::scene::resources::{KEPT_ENTRY, SPAWNED_ENTRY};

/// A copy of the player's properties as they are now. It runs no script.
pub(super) fn view_settings(player: &GhostPlayer) -> ViewSettings {
    ViewSettings {
        puppet: puppet_settings(player),
        is_visible: player.ghost_visible,
        style: PuppetStyle {
            tint: player.tint,
            label: player.label.clone(),
            fade_distance: player.fade_distance,
            fade_path: fade_path(player),
            reference_path: player.relative_to_path.clone(),
            clip: ClipSettings {
                hides_level: player.hide_source,
                camera_mode: CameraMode::from_constant(player.camera_mode).unwrap_or_default(),
                camera_target_path: player.camera_target_path.clone(),
                camera_offset: player.camera_offset,
                spawned_keys: entry(player, SPAWNED_ENTRY),
            },
        },
    }
}

fn puppet_settings(player: &GhostPlayer) -> PuppetSettings {
    let pair = |(old, new): (Variant, Variant)| (old.to_string(), new.to_string());
    PuppetSettings {
        target_path: player.target_path.clone(),
        source_path: player.source_path.clone(),
        scene: player.scene.clone(),
        listed: PropertyPath::all(&player.properties),
        allowed_paths: player.allowed_paths.clone(),
        kept_resources: entry(player, KEPT_ENTRY),
        renames: player.renames.iter_shared().map(pair).collect(),
        library: player.library.clone(),
        standby: player.standby.clone(),
        shows_particles: player.show_particles,
        is_preview: player.is_preview,
        style: StyleChoice {
            preset: StylePreset::from_constant(player.style).unwrap_or_default(),
            material: player.material.clone(),
        },
        render_layers: player.render_layers,
    }
}

/// The object metadata `name` of the player's `data`, which came with the run from its recorder. A
/// run from a file has none, and gets the default.
fn entry<T: FromGodot + Default>(player: &GhostPlayer, name: &str) -> T {
    let data = player.data.as_ref().filter(|data| data.has_meta(name));
    data.and_then(|data| data.get_meta(name).try_to().ok())
        .unwrap_or_default()
}

/// `fade_target_path`, or `source_path` if that is empty.
fn fade_path(player: &GhostPlayer) -> NodePath {
    if player.fade_target_path.is_empty() {
        &player.source_path
    } else {
        &player.fade_target_path
    }
    .clone()
}

/// The editor's configuration warnings. They read the whole character or level that is to be
/// copied.
pub(super) fn warnings(player: &GhostPlayer) -> PackedStringArray {
    let mut warnings = puppet_settings(player).warnings(&player.base(), player.ghost().as_deref());
    // A file under user:// is often one that the game has yet to write.
    if !player.error_message.is_empty() && !player.ghost_path.begins_with("user://") {
        warnings.push(format!(
            "{}. Choose another ghost_path.",
            player.error_message
        ));
    }
    if player.fade_distance > 0.0 && Spatial::find(&player.base(), &fade_path(player)).is_none() {
        warnings.push(
            "There is nothing to fade near. Set fade_target_path to the live character.".into(),
        );
    }
    warnings.iter().map(GString::from).collect()
}
