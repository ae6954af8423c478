//! Stores a node's drawings as they come into the log.
//!
//! Each drawing is compared with the one before, command by command. While a place keeps its
//! method, only the arguments that differ are written. So a shot that flies costs one curve, and a
//! grid that is drawn again as it was costs nothing.
//!
//! Commands are matched by their places alone. One that is inserted shifts all those after it,
//! whose lists or arguments are then written again.

use std::cell::Cell;
use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::scene::channel_name::{channel, title};
use ghost_core::scene::drawing::{COMMANDS_PER_CHANNEL, DrawMethod, DrawParameter};
use godot::classes::CanvasItem;
use godot::prelude::*;

use super::log::{DrawArgument, DrawCommand, Drawing, DrawingLog, DrawnItem};
use super::{argument_name, prefixed};
use crate::engine::global_random::{self, PcgState};
use crate::kinds::server::SERVER_DRAWING;
use crate::kinds::{LazyChannel, ReadTurn, RecordedNode, SampleOutput, Sampler, SamplerPace};
use crate::scene::resources::contents;
use crate::scene::{callable, is_drawn_by_script};

/// Follows one canvas item. Most are never drawn on by a script, and cost only a look-up in the log
/// when their turn comes.
pub(super) struct DrawingSampler {
    log: Rc<DrawingLog>,
    id: InstanceId,
    key: Rc<str>,
    /// `None` until the log has an entry for the node.
    followed: Option<Box<FollowedDrawing>>,
    /// Whether a script draws on the node in a way that may not be heard: in another language than
    /// GDScript, or in an engine that has a method which could not be stood in for.
    is_unheard: bool,
}

/// What has been stored of a node that scripts draw on.
struct FollowedDrawing {
    item: Rc<DrawnItem>,
    /// The [`Drawing::number`] of what is stored, and 0 before the first.
    number: u64,
    /// The commands of the drawing that was last stored, which the next is compared with.
    commands: Vec<StoredCommand>,
    /// Whether the next drawing to be stored is what the node showed when it was met. Its lists
    /// then stand from time 0.
    is_as_met: bool,
}

/// A command as its list and its arguments' channels have it.
struct StoredCommand {
    method: &'static DrawMethod,
    arguments: Vec<StoredArgument>,
}

/// One argument of a stored command. It starts in the list, and moves to a channel when it first
/// changes.
struct StoredArgument {
    /// Its value in the last drawing.
    last: DrawArgument,
    /// Its own channel, once it has changed.
    channel: Option<Box<LazyChannel>>,
}

impl DrawingSampler {
    /// A node whose present drawing has not been heard is asked to draw again.
    ///
    /// That runs its `_draw()` once more than the game would, so it is not done for a preview.
    pub(super) fn new(node: &RecordedNode) -> Self {
        let (log, id) = (DrawingLog::shared(), node.node.instance_id_unchecked());
        let is_drawn = is_drawn_by_script(node.node, node.class);
        let is_foreign = || {
            node.node
                .get_script()
                .is_some_and(|it| !it.is_class("GDScript"))
        };
        let mut item = log.find(id);
        // It was last drawn before the log began, or on its RID alone.
        if item.is_none() && is_drawn {
            item = log.follow(id);
            if !node.options.is_preview {
                redraw_unnoticed(node.node.clone().cast());
            }
        }
        Self {
            followed: item.map(FollowedDrawing::new),
            is_unheard: is_drawn && (!log.is_complete() || is_foreign()),
            key: node.key.clone(),
            log,
            id,
        }
    }

    /// Names the node's drawing as something that the clip lacks.
    fn report(&self, out: &mut SampleOutput) {
        out.report(format!("what {} draws in _draw()", title(&self.key)));
    }
}

impl Sampler for DrawingSampler {
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        if self.is_unheard && matches!(turn, ReadTurn::First(_)) {
            self.report(out);
        }
        if self.followed.is_none() && turn >= ReadTurn::Common {
            self.followed = self.log.find(self.id).map(FollowedDrawing::new);
            if let Some(followed) = &mut self.followed {
                followed.is_as_met = false;
            }
        }
        let Some(followed) = &mut self.followed else {
            return SamplerPace::Idle;
        };
        let item = followed.item.clone();
        let drawing = item.drawing.borrow();
        if drawing.number != followed.number
            && (!followed.store(out, &self.key, self.id, &drawing) || drawing.is_partial)
        {
            self.report(out);
        }
        SamplerPace::EverySample
    }

    /// The next node in its place starts with nothing drawn.
    fn end(&mut self, out: &mut SampleOutput) {
        if let Some(followed) = &mut self.followed {
            followed.store(out, &self.key, self.id, &Drawing::default());
        }
    }
}

impl FollowedDrawing {
    fn new(item: Rc<DrawnItem>) -> Box<Self> {
        Box::new(Self {
            item,
            number: 0,
            commands: Vec::new(),
            is_as_met: true,
        })
    }

    /// Writes what differs from the last drawing. Returns whether there was room for all of it.
    fn store(
        &mut self,
        out: &mut SampleOutput,
        key: &Rc<str>,
        id: InstanceId,
        drawing: &Drawing,
    ) -> bool {
        let (before, now) = (self.commands.len(), drawing.commands.len());
        let mut changed_lists = Vec::new();
        let mut is_whole = true;
        for (place, command) in drawing.commands.iter().enumerate() {
            let is_alike = |stored: &&mut StoredCommand| {
                std::ptr::eq(stored.method, command.method)
                    && stored.arguments.len() == command.arguments.len()
            };
            let has_changed_list = match self.commands.get_mut(place).filter(is_alike) {
                Some(stored) => {
                    let update = stored.update(out, (key, id, place), command);
                    is_whole &= !update.has_lost_argument;
                    update.has_new_channel
                }
                None => {
                    let stored = StoredCommand::of(command);
                    match self.commands.get_mut(place) {
                        Some(other) => *other = stored,
                        None => self.commands.push(stored),
                    }
                    true
                }
            };
            if has_changed_list {
                changed_lists.push(place / COMMANDS_PER_CHANNEL);
            }
        }
        self.commands.truncate(now);
        changed_lists.extend((now..before).map(|place| place / COMMANDS_PER_CHANNEL));
        // The numbers only rise, so equal ones are neighbours.
        changed_lists.dedup();
        for list in changed_lists {
            is_whole &= self.write_list(out, key, list);
        }
        (self.number, self.is_as_met) = (drawing.number, false);
        is_whole
    }

    /// Writes the commands of the list with this number, or nil if the drawing has none there.
    /// Returns whether there was room for them, and writes nil if there was not.
    fn write_list(&self, out: &mut SampleOutput, key: &str, list: usize) -> bool {
        let name = channel(key, &prefixed(list));
        let commands = self.commands.chunks(COMMANDS_PER_CHANNEL).nth(list);
        let value = commands.map_or(Value::Nil, |commands| {
            Value::Array(commands.iter().map(|it| it.to_value(out)).collect())
        });
        let has_room = out.take_list_room(contents::bytes(&value));
        let value = if has_room { value } else { Value::Nil };
        // A redraw that we asked for comes a frame after the node was met, and shows what was there.
        if self.is_as_met && out.writer.find(&name).is_none() {
            out.writer
                .add(&name, ChannelUnit::Plain, Some(Value::Nil), value);
        } else {
            out.set_step(&name, Value::Nil, value);
        }
        has_room
    }
}

/// What came of writing a command's arguments.
#[derive(Default)]
struct CommandUpdate {
    /// One has got a channel of its own, so the list of commands has to say so.
    has_new_channel: bool,
    /// One was a list for which the clip had no room.
    has_lost_argument: bool,
}

impl StoredCommand {
    /// With all its arguments in the list.
    fn of(command: &DrawCommand) -> Self {
        let stored = |argument: &DrawArgument| StoredArgument {
            last: argument.clone(),
            channel: None,
        };
        Self {
            method: command.method,
            arguments: command.arguments.iter().map(stored).collect(),
        }
    }

    /// Writes the arguments of `command` that have changed, where it is at `place` of the node with
    /// this key and id.
    fn update(
        &mut self,
        out: &mut SampleOutput,
        (key, id, place): (&Rc<str>, InstanceId, usize),
        command: &DrawCommand,
    ) -> CommandUpdate {
        let mut update = CommandUpdate::default();
        for (index, (stored, now)) in self
            .arguments
            .iter_mut()
            .zip(&command.arguments)
            .enumerate()
        {
            if stored.last == *now {
                continue;
            }
            let (parameter, value) = (self.method.parameters[index], stored_value(out, now));
            // Up to four numbers can be a curve. More are stored whole with each change.
            let is_list = matches!(&value, Value::Floats(_, numbers) if numbers.len() > 4);
            if is_list && !out.take_list_room(contents::bytes(&value)) {
                update.has_lost_argument = true;
                continue;
            }
            // Until this drawing the list held the value, so the channel has nothing to glide from.
            let timing = match stored.channel {
                Some(_) => Timing::Now,
                None => Timing::Jump,
            };
            let channel = stored.channel.get_or_insert_with(|| {
                update.has_new_channel = true;
                let name = prefixed(argument_name(place, self.method, index));
                Box::new(LazyChannel::new(key, name, unit_of(parameter, id), None))
            });
            channel.write(out, value, timing);
            stored.last = now.clone();
        }
        update
    }

    /// Its entry in a list: the method's name and then the arguments, with nil for each that has a
    /// channel.
    fn to_value(&self, out: &mut SampleOutput) -> Value {
        let argument = |stored: &StoredArgument| match stored.channel {
            Some(_) => Value::Nil,
            None => stored_value(out, &stored.last),
        };
        let name = Value::Name(self.method.name.into());
        Value::Array(
            [name]
                .into_iter()
                .chain(self.arguments.iter().map(argument))
                .collect(),
        )
    }
}

/// An argument as a file holds it.
///
/// A resource's name is alone in an array. That tells `null` as a resource from the bare nil that
/// marks an argument with a channel.
fn stored_value(out: &mut SampleOutput, argument: &DrawArgument) -> Value {
    match argument {
        DrawArgument::Plain(value) => value.clone(),
        DrawArgument::Resource(resource) => {
            Value::Array(vec![out.resources.value_of(resource).unwrap_or_default()])
        }
    }
}

/// How closely an argument of the node `id` is kept.
///
/// Points and rectangles are positions, and are kept the closer the more the node is scaled up.
fn unit_of(parameter: DrawParameter, id: InstanceId) -> ChannelUnit {
    match (parameter, Gd::<CanvasItem>::try_from_instance_id(id)) {
        (DrawParameter::Point | DrawParameter::Rectangle, Ok(item)) => {
            let Transform2D { a, b, .. } = item.get_global_transform();
            ChannelUnit::Position(a.length().max(b.length()).max(1.0).into())
        }
        _ => ChannelUnit::Plain,
    }
}

/// Has `item` drawn once more than the game asked for. Deferred calls run in their order, so those
/// around the redraw take back any numbers that its script draws from the global generator.
fn redraw_unnoticed(mut item: Gd<CanvasItem>) {
    thread_local! {
        static STATE: Cell<Option<PcgState>> = const { Cell::new(None) };
    }
    callable(|_| STATE.set(global_random::read(STATE.get()))).call_deferred(&[]);
    item.queue_redraw();
    callable(|_| STATE.get().map_or((), global_random::restore)).call_deferred(&[]);
}

/// Names what is drawn on the RID of an item that no node is known to have.
pub(super) struct StraySampler(Rc<DrawingLog>);

impl StraySampler {
    pub(super) fn new() -> Self {
        Self(DrawingLog::shared())
    }
}

impl Sampler for StraySampler {
    /// It is read after the nodes, which have claimed their own.
    fn read(&mut self, out: &mut SampleOutput, _: ReadTurn) -> SamplerPace {
        if !self.0.strays.take().is_empty() {
            out.report(SERVER_DRAWING.to_owned());
        }
        SamplerPace::EverySample
    }
}
