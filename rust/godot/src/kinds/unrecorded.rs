//! Names what a node shows and no run holds, so that its recorder and its player can say so.
//!
//! This file has the cases that a node's class or script gives away: windows, videos, the items of
//! a `Tree`, a character's own drawing, and other extensions' nodes. A kind reports its own limits
//! where it meets them.

use ghost_core::scene::channel_name::title;
use ghost_core::scene::classes::{CopyScope, NodeCopy};
use godot::classes::Tree;

use super::SampleOutput;
use crate::scene::{SceneBlueprint, is_drawn_by_script};

/// Call it for each node that is met, whether it gets a key or not. `key` is the one that it would have.
pub(crate) fn report_unrecorded(
    out: &mut SampleOutput,
    live: &SceneBlueprint,
    key: &str,
    scope: CopyScope,
) {
    let Some(node) = live.node() else {
        return;
    };
    let name = if key.is_empty() {
        &live.name
    } else {
        title(key)
    };
    let is_clip = scope == CopyScope::Scene;
    if live.is_left_out(scope) {
        if is_clip && !live.is_ignored() && live.is("Window") && node.get("visible").booleanize() {
            out.report(format!("the window {name}"));
        }
    } else if !is_clip && is_drawn_by_script(node, &live.class) {
        // In a clip, the kind of such drawings says which of them it cannot hold.
        out.report(format!("what {name} draws in _draw()"));
    } else if live.is("VideoStreamPlayer") {
        out.report(format!("the video of {name}"));
    } else if live.is("Tree") && node.clone().cast::<Tree>().get_root().is_some() {
        out.report(format!("the items of {name}"));
    } else if is_clip && is_of_extension(live) {
        out.report(format!("what {name} draws as a {}", live.class.name()));
    }
}

/// Whether it is of another extension's class that may draw, whose code a copy does not run.
fn is_of_extension(live: &SceneBlueprint) -> bool {
    // The numbers are places in the ancestry, where 0 is the class itself. A plain node counts only
    // if the class extends it directly.
    let is_copied_as_parent = matches!(
        live.class.node_copy(CopyScope::Scene),
        NodeCopy::Shown(1..) | NodeCopy::Plain(1)
    );
    is_copied_as_parent
        && (live.is("CanvasItem") || live.is("Node3D"))
        && !live.class.name().starts_with("Ghost")
        && !live.class.is_built_in()
}
