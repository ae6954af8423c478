//! What a script draws in `_draw()`.
//!
//! The engine does not give drawing commands back, so a clip holds the script's variables, and the
//! copy draws from them with the game's own script. That is given to the copy once it is ready and taken
//! away before it leaves the tree, so that of its functions only `_draw()` is called. It is done only
//! for a script that can stand alone, and for a clip from a file only if `allowed_paths` has the script.
//!
//! [`variables`] takes arrays, dictionaries and objects apart into channels, and puts them together.

mod variables;

use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::ChannelUnit;
use ghost_core::ghost::layout::is_plain_resource_path;
use ghost_core::scene::channel_name::{DRAWING_SCRIPT, VARIABLE_PREFIX, title};
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::reader::ChannelReader;
use godot::classes::node::InternalMode;
use godot::classes::{CanvasItem, Script};
use godot::prelude::*;

use super::{
    ApplyPhase, Arrival, Driver, LazyChannel, NodeKind, Posing, ReadTurn, RecordedNode, RunBinding,
    SampleOutput, Sampler, SamplerPace,
};
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::{ClassInfo, Connection, PuppetNode};
use variables::{ScriptFacts, VariableDriver, VariableSampler};

/// Whether `node` has a script that draws.
pub(crate) fn has_drawing_script(node: &Gd<Node>, class: &ClassInfo) -> bool {
    let has_script = || {
        RawObject::new(node)
            .upcast::<Object>()
            .get_script()
            .is_some_and(|it| !it.is_nil())
    };
    class.is("CanvasItem") && has_script() && node.has_method("_draw")
}

pub(super) struct Drawings;

impl NodeKind for Drawings {
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        if !node.is_in_clip() || !has_drawing_script(node.node, node.class) {
            return None;
        }
        let script = node.node.get_script()?;
        let can_draw = can_stand_alone(&script, &ClassInfo::named(node.table.class_name())?)
            && has_plain_children(node.node);
        let name = if node.key.is_empty() {
            node.node.get_name().to_string()
        } else {
            title(&node.key).to_owned()
        };
        Some(Box::new(DrawingSampler {
            variables: can_draw.then(|| VariableSampler::new(&node.key, node.node)),
            channel: LazyChannel::new(
                &node.key,
                DRAWING_SCRIPT,
                ChannelUnit::Plain,
                Some(Variant::nil()),
            ),
            may_read_parent: node
                .node
                .get_parent()
                .is_some_and(|parent| parent.get_script().is_some()),
            loss: format!("what {name} draws in _draw()"),
            is_written: false,
            script,
        }))
    }

    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        let Some(reader) = binding.channels.claim(&node.key, DRAWING_SCRIPT) else {
            return;
        };
        let channels = binding.channels.claim_all(&node.key, VARIABLE_PREFIX);
        let (Some(item), Some(path)) = (
            node.cast::<CanvasItem>(),
            reader.values(binding.ghost).iter().find_map(Value::as_str),
        ) else {
            return;
        };
        let script = binding.resources.find_script(path).filter(|script| {
            ScriptFacts::of(script).has_method("_draw") && can_stand_alone(script, &node.class)
        });
        match script {
            Some(script)
                if binding.target.is_clip()
                    && binding.may_run_scripts
                    && binding.resources.afford(channels.len()) =>
            {
                let variables = VariableDriver::new(channels, &script, binding);
                binding.add(DrawingDriver {
                    item,
                    script,
                    reader,
                    variables,
                    guard: None,
                });
            }
            _ => binding
                .channels
                .report(format!("what {} draws with {path}", title(&node.key))),
        }
    }
}

/// Whether a node of `class` can be given `script` with nothing but its variables' first values and
/// the setters of its exported ones being run, as when a scene is loaded.
fn can_stand_alone(script: &Gd<Script>, class: &Rc<ClassInfo>) -> bool {
    let facts = ScriptFacts::of(script);
    let is_called_by_itself = ["_init", "_notification", "_set", "_get"]
        .iter()
        .any(|it| facts.has_method(it));
    script.is_class("GDScript")
        && is_plain_resource_path(&script.get_path().to_string())
        && class.is(&script.get_instance_base_type().to_string())
        && !is_called_by_itself
        && !facts.has_hidden_setter()
}

/// Whether its children are in a copy just as they are in the game, should its script ask them.
fn has_plain_children(node: &Gd<Node>) -> bool {
    node.get_children().iter_shared().all(|child| {
        let class = ClassInfo::of(&child);
        let is_copied = class.is_made_in(CopyScope::Scene);
        class.name().starts_with("Ghost") || (is_copied && child.get_script().is_none())
    })
}

struct DrawingSampler {
    script: Gd<Script>,
    /// `None` once it is known that a copy could not draw it.
    variables: Option<VariableSampler>,
    /// The script while a copy can draw with it, and otherwise nil.
    channel: LazyChannel,
    is_written: bool,
    /// A script may draw from its parent's variables, which a copy lacks. So under a parent with a
    /// script, it counts as standing alone only if it has variables of its own.
    may_read_parent: bool,
    /// What it is called if it is lost.
    loss: String,
}

impl Sampler for DrawingSampler {
    /// A node that is drawn anew gets one of these turns.
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        if turn < ReadTurn::Common {
            return SamplerPace::Idle;
        }
        let is_held = self.variables.as_mut().is_some_and(|variables| {
            variables.read(out) && !(self.may_read_parent && variables.is_empty())
        });
        if !is_held {
            self.variables = None;
            out.report(self.loss.clone());
        }
        if std::mem::replace(&mut self.is_written, is_held) != is_held {
            let script = if is_held {
                self.script.to_variant()
            } else {
                Variant::nil()
            };
            // Its path can be stored, as it stands alone.
            _ = self.channel.start(out, &script, Arrival::Successor);
        }
        SamplerPace::Idle
    }

    fn end(&mut self, out: &mut SampleOutput) {
        _ = self.channel.start(out, &Variant::nil(), Arrival::Successor);
    }
}

struct DrawingDriver {
    item: Gd<CanvasItem>,
    script: Gd<Script>,
    /// It is nil while the node is not to be drawn.
    reader: ChannelReader,
    variables: VariableDriver,
    /// A hidden child, which leaves the tree before its parent does and takes the script away first.
    guard: Option<(Gd<Node>, Connection)>,
}

impl DrawingDriver {
    /// Gives the copy its script, and has every variable set again.
    fn attach(&mut self) {
        if self.guard.is_none() {
            let (child, id) = (Node::new_alloc(), self.item.instance_id());
            self.item
                .add_child_ex(&child)
                .internal(InternalMode::BACK)
                .done();
            let connection = Connection::new(&child, "tree_exiting", move |_| {
                if let Ok(mut item) = Gd::<Object>::try_from_instance_id(id) {
                    item.set("script", &Variant::nil());
                }
            });
            self.guard = Some((child, connection));
        }
        self.item.set("script", &self.script.to_variant());
        self.variables.forget();
    }

    /// Takes the script away, and with it what it drew.
    fn detach(&mut self) {
        if self.item.get_script().is_some() {
            self.item.set("script", &Variant::nil());
            self.item.queue_redraw();
        }
    }
}

impl Driver for DrawingDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Contents]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        if !self.item.is_instance_valid()
            || !self.item.is_inside_tree()
            || !self.item.is_node_ready()
        {
            return;
        }
        let index = self.reader.index(pose.ghost, pose.tick);
        if index.is_none_or(|index| self.reader.values(pose.ghost)[index] == Value::Nil) {
            return self.detach();
        }
        let is_new = self.item.get_script().is_none();
        if is_new {
            self.attach();
        }
        let has_changed = self.variables.apply(self.item.clone().upcast(), pose);
        if (has_changed || is_new) && self.item.is_instance_valid() {
            self.item.queue_redraw();
        }
    }

    fn undo(&mut self, _: &Ghost) {
        if self.item.is_instance_valid() {
            self.detach();
        }
        if let Some((child, _connection)) = self
            .guard
            .take()
            .filter(|guard| guard.0.is_instance_valid())
        {
            child.clone().queue_free();
        }
    }
}

impl Drop for DrawingDriver {
    /// A player that is freed drops its drivers before its copy, whose guard then hears nothing.
    fn drop(&mut self) {
        if self.item.is_instance_valid() {
            self.detach();
        }
    }
}
