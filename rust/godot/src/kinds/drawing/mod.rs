//! What scripts draw on a node, in `_draw()` or when its `draw` signal is emitted.
//!
//! The engine does not give drawing commands back, so the [`log`] hears them as a script gives them.
//! The [`sampler`] stores each node's latest, and the [`driver`] gives the same to its copy. No script
//! runs on the copy, so it does not matter what a script reads in order to draw.
//!
//! Commands are stored sixteen to a channel, `@draw/0` and so on, each as its method's name and its
//! arguments. An argument that changes gets a channel of its own, which can be a curve, and is `null`
//! in the list from then on.
//!
//! Only GDScript's commands are heard. What C# draws, and what is drawn through the
//! `RenderingServer`, is reported as missing.

mod driver;
mod log;
mod sampler;

use ghost_core::scene::channel_name::DRAWING_PREFIX;
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::drawing::DrawMethod;
use godot::prelude::*;

use super::{Hearing, NodeKind, RecordedNode, RunBinding, SampleOutput, Sampler};
use crate::scene::PuppetNode;
use log::DrawingLog;

/// The kind of drawing commands. Only a clip holds them.
pub(super) struct Drawings;

impl NodeKind for Drawings {
    fn listen(&self) -> Option<Hearing> {
        Some(DrawingLog::shared())
    }

    /// Every canvas item gets one, as a script may begin to draw on any.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        let is_wanted = node.is_in_clip() && node.class.is("CanvasItem");
        is_wanted.then(|| Box::new(sampler::DrawingSampler::new(node)) as _)
    }

    fn run_sampler(&self, _: &Gd<Node>, scope: CopyScope) -> Option<Box<dyn Sampler>> {
        (scope == CopyScope::Scene).then(|| Box::new(sampler::StraySampler::new()) as _)
    }

    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if binding.target.is_clip() {
            driver::bind(node, binding);
        }
    }
}

/// What follows [`DRAWING_PREFIX`] in the name of the channel of one argument. The method is in it, as
/// a curve can hold only one type.
///
/// `command` counts through all of the node's commands and `argument` through the method's, both
/// from 0, as in `20/draw_circle/1`.
fn argument_name(command: usize, method: &DrawMethod, argument: usize) -> String {
    format!("{command}/{}/{argument}", method.name)
}

/// A channel's whole name after the colon.
fn prefixed(name: impl std::fmt::Display) -> String {
    format!("{DRAWING_PREFIX}{name}")
}
