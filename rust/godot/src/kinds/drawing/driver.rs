//! Gives a node's copy the drawing commands that its channels hold.
//!
//! Everything is checked and every resource found when the run is bound, so that playback only
//! looks up the arguments that move. The engine takes commands only while it draws a node, so a
//! pose leaves them ready and asks for a redraw.
//!
//! A [`ListReader`] does the checking, and a [`DrawingDriver`] keeps the result. The driver and the
//! handler of the copy's `draw` signal share the *picture*, which is the list of calls for the
//! present pose.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::scene::channel_name::{DRAWING_PREFIX, title};
use ghost_core::scene::drawing::{COMMANDS_PER_CHANNEL, DrawMethod, DrawParameter, MOST_COMMANDS};
use ghost_core::scene::reader::{ChannelReader, ChannelValue};
use godot::classes::CanvasItem;
use godot::prelude::*;

use super::argument_name;
use crate::engine::gdext::interception::without_stand_ins;
use crate::engine::variant::to_variant;
use crate::kinds::{ApplyPhase, Driver, Posing, RunBinding};
use crate::scene::{Connection, PuppetNode};

/// A method with arguments that have all been checked.
type ReadyCall = (StringName, Vec<Variant>);

thread_local! {
    /// What each copy is to draw, by the id of its node. A signal's handler may hold none of the
    /// engine's values itself, so it looks its picture up here.
    static PICTURES: RefCell<HashMap<InstanceId, Weak<RefCell<Vec<ReadyCall>>>>> = RefCell::default();
}

/// Where a command's argument comes from.
enum ArgumentOrigin {
    /// The list has the value itself, and it has passed its parameter's check.
    Plain(Value),
    /// The list names a resource that has been found, or has `null`.
    Resource(Variant),
    /// The argument has a channel, at this place in [`DrawingDriver::arguments`].
    Channel(usize),
}

/// A command of a list, checked as far as it can be before it is played.
struct ListedCommand {
    method: &'static DrawMethod,
    /// The method's name, converted once for all the calls.
    name: StringName,
    arguments: Vec<ArgumentOrigin>,
}

/// One channel of commands.
struct CommandList {
    reader: ChannelReader,
    /// For each of the channel's values, the commands of it that may be given.
    values: Vec<Vec<ListedCommand>>,
    /// The index of its value at the last pose.
    shown: Option<usize>,
}

/// The channel of one argument.
struct ArgumentChannel {
    reader: ChannelReader,
    /// What each of its values has to pass.
    parameter: DrawParameter,
    /// For each of its values, the resource that it names, or `None` if that is missing. Empty
    /// unless the parameter takes a resource.
    resources: Vec<Option<Variant>>,
    /// What the engine spends on the dearest of its values.
    cost: usize,
    /// Its value at the last pose.
    shown: Option<ChannelValue>,
}

/// Keeps one node's picture up to date with its channels.
struct DrawingDriver {
    item: Gd<CanvasItem>,
    /// In the order in which they are drawn.
    lists: Vec<CommandList>,
    /// Those that any command of any list needs.
    arguments: Vec<ArgumentChannel>,
    /// What the copy is given each time that the engine draws it.
    picture: Rc<RefCell<Vec<ReadyCall>>>,
    /// To the copy's `draw` signal.
    _connection: Connection,
}

/// Adds the driver of what was drawn on `node`, if anything was, and names what cannot be shown of it.
pub(super) fn bind(node: &PuppetNode, binding: &mut RunBinding) {
    let channels = binding.channels.claim_all(&node.key, DRAWING_PREFIX);
    let (false, Some(item)) = (channels.is_empty(), node.cast::<CanvasItem>()) else {
        return;
    };
    // A list's name is a bare number. The other channels are those of arguments.
    let mut numbered: Vec<(usize, ChannelReader)> = (channels.iter())
        .filter_map(|(name, reader)| Some((name.parse().ok()?, reader.clone())))
        .filter(|(number, _)| *number < MOST_COMMANDS / COMMANDS_PER_CHANNEL)
        .collect();
    numbered.sort_by_key(|(number, _)| *number);
    let mut reader = ListReader {
        binding,
        unread: channels.into_iter().collect(),
        places: HashMap::new(),
        arguments: Vec::new(),
        is_whole: true,
    };
    let lists = numbered
        .into_iter()
        .filter_map(|list| reader.read_list(list));
    let lists = lists.collect();
    let ListReader {
        arguments,
        is_whole,
        ..
    } = reader;
    if !is_whole {
        let name = format!("some of what {} draws in _draw()", title(&node.key));
        binding.channels.report(name);
    }
    let (id, picture) = (item.instance_id(), Rc::default());
    PICTURES.with_borrow_mut(|pictures| pictures.insert(id, Rc::downgrade(&picture)));
    binding.add(DrawingDriver {
        _connection: Connection::new(&item, "draw", move |_| draw(id)),
        item,
        lists,
        arguments,
        picture,
    });
}

/// Gives a copy its commands. The engine takes them only while it draws that node.
fn draw(id: InstanceId) {
    let picture = PICTURES.with_borrow(|pictures| pictures.get(&id)?.upgrade());
    if let (Some(picture), Ok(mut item)) = (picture, Gd::<Object>::try_from_instance_id(id)) {
        // A recorder must not take them for a script's.
        without_stand_ins(|| {
            for (method, arguments) in picture.borrow().iter() {
                item.call(method, arguments);
            }
        });
    }
}

/// Turns one node's channels into checked commands, and finds the resources that they name.
struct ListReader<'a, 'b> {
    binding: &'a mut RunBinding<'b>,
    /// The node's channels by their names after the prefix. One is taken out when a command needs
    /// it.
    unread: HashMap<&'b str, ChannelReader>,
    /// Where each of those that are needed is in `arguments`.
    places: HashMap<String, usize>,
    /// The channels of arguments that have been found so far.
    arguments: Vec<ArgumentChannel>,
    /// Whether nothing has been refused.
    is_whole: bool,
}

impl ListReader<'_, '_> {
    /// Reads every value of the list with this number. `None` if the dearest costs too much.
    fn read_list(&mut self, (number, reader): (usize, ChannelReader)) -> Option<CommandList> {
        let mut values = Vec::new();
        for value in reader.values(self.binding.ghost) {
            let stored = value.items().iter().take(COMMANDS_PER_CHANNEL);
            let mut commands = Vec::new();
            for (place, stored) in (number * COMMANDS_PER_CHANNEL..).zip(stored) {
                let command = self.read_command(place, stored.items());
                self.is_whole &= command.is_some();
                commands.extend(command);
            }
            values.push(commands);
        }
        // Only one of them is drawn at a time.
        let cost = |commands: &Vec<ListedCommand>| commands.iter().map(|it| self.cost(it)).sum();
        let cost = values.iter().map(cost).max().unwrap_or(0);
        let is_afforded = self.binding.resources.afford(cost);
        self.is_whole &= is_afforded;
        is_afforded.then_some(CommandList {
            reader,
            values,
            shown: None,
        })
    }

    /// The command at `place` of its node, unless it or any of its arguments is refused.
    ///
    /// `stored` is a file's: a method's name, which must be in the core's table, and its arguments.
    fn read_command(&mut self, place: usize, stored: &[Value]) -> Option<ListedCommand> {
        let (name, stored) = stored.split_first()?;
        let method = DrawMethod::named(name.as_str()?)?;
        let parameters = method.parameters.get(..stored.len())?;
        let argument = |(index, (parameter, stored)): (usize, (&DrawParameter, &Value))| {
            Some(match (*parameter, stored) {
                (_, Value::Nil) => {
                    let name = argument_name(place, method, index);
                    ArgumentOrigin::Channel(self.argument_channel(name, *parameter)?)
                }
                (DrawParameter::Resource(class), _) => {
                    ArgumentOrigin::Resource(self.find_resource(stored, class)?)
                }
                _ => {
                    parameter.decode(stored)?;
                    ArgumentOrigin::Plain(stored.clone())
                }
            })
        };
        let arguments = parameters.iter().zip(stored).enumerate().map(argument);
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        (arguments.len() >= method.required).then(|| ListedCommand {
            method,
            name: method.name.into(),
            arguments,
        })
    }

    /// The place in `arguments` of the channel of this name, or `None` if the run lacks it. Its
    /// values are checked and its resources found the first time that it is asked for.
    fn argument_channel(&mut self, name: String, parameter: DrawParameter) -> Option<usize> {
        if let Some(reader) = self.unread.remove(name.as_str()) {
            let values = reader.values(self.binding.ghost);
            let mut resources = Vec::new();
            if let DrawParameter::Resource(class) = parameter {
                resources.extend(values.iter().map(|it| self.find_resource(it, class)));
                self.is_whole &= resources.iter().all(Option::is_some);
            } else {
                self.is_whole &= values.iter().all(|it| parameter.decode(it).is_some());
            }
            self.places.insert(name.clone(), self.arguments.len());
            self.arguments.push(ArgumentChannel {
                cost: values
                    .iter()
                    .map(|it| parameter.cost(it))
                    .max()
                    .unwrap_or(0),
                reader,
                parameter,
                resources,
                shown: None,
            });
        }
        self.places.get(&name).copied()
    }

    /// The resource or the `null` that `stored` names.
    fn find_resource(&mut self, stored: &Value, class: &str) -> Option<Variant> {
        let found = self.binding.resources.find_inner(stored, &[class], 0);
        if let Some(path) = self.binding.resources.refused_paths.pop() {
            self.binding.channels.report(path);
        }
        found
    }

    /// What the engine spends on `command` at its dearest, in sprites.
    fn cost(&self, command: &ListedCommand) -> usize {
        let cost = |(origin, parameter): (&ArgumentOrigin, &DrawParameter)| match origin {
            ArgumentOrigin::Plain(value) => parameter.cost(value),
            ArgumentOrigin::Resource(_) => 0,
            ArgumentOrigin::Channel(place) => self.arguments[*place].cost,
        };
        let arguments = command.arguments.iter().zip(command.method.parameters);
        command.method.cost() + arguments.map(cost).sum::<usize>()
    }
}

impl DrawingDriver {
    /// The call that `command` is at the last pose, unless an argument's present value is refused.
    fn ready_call(&self, command: &ListedCommand, ghost: &Ghost) -> Option<ReadyCall> {
        let (mut plain, mut resources) = (Vec::new(), Vec::new());
        for (origin, parameter) in command.arguments.iter().zip(command.method.parameters) {
            let (value, resource) = match origin {
                ArgumentOrigin::Plain(value) => (parameter.decode(value)?, None),
                ArgumentOrigin::Resource(resource) => (Value::Nil, Some(resource)),
                ArgumentOrigin::Channel(place) => self.arguments[*place].value(ghost)?,
            };
            resources.extend(resource.map(|resource| (plain.len(), resource)));
            plain.push(value);
        }
        // Arguments that have each passed may still be too much together, as a long line of tiny
        // dashes is.
        command.method.limit(&mut plain);
        let mut arguments: Vec<_> = plain.iter().map(to_variant).collect();
        for (index, resource) in resources {
            arguments[index] = resource.clone();
        }
        Some((command.name.clone(), arguments))
    }
}

impl ArgumentChannel {
    /// Its checked value at the last pose: a plain value with `None`, or nil with a resource.
    /// `None` as a whole if the value is refused or the resource missing.
    fn value(&self, ghost: &Ghost) -> Option<(Value, Option<&Variant>)> {
        let parameter = self.parameter;
        Some(match (self.shown?, parameter) {
            (ChannelValue::Step(index), DrawParameter::Resource(_)) => {
                (Value::Nil, Some(self.resources[index].as_ref()?))
            }
            (ChannelValue::Step(index), _) => {
                (parameter.decode(&self.reader.values(ghost)[index])?, None)
            }
            (ChannelValue::Numbers(numbers), _) => {
                (parameter.decode(&parameter.of_curve(numbers)?)?, None)
            }
        })
    }
}

impl Driver for DrawingDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Contents]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        let mut has_changed = false;
        for list in &mut self.lists {
            let index = list.reader.index(pose.ghost, pose.tick);
            has_changed |= std::mem::replace(&mut list.shown, index) != index;
        }
        for argument in &mut self.arguments {
            let sample = Some(argument.reader.sample(pose.ghost, pose.tick));
            has_changed |= std::mem::replace(&mut argument.shown, sample) != sample;
        }
        if has_changed && self.item.is_instance_valid() {
            let lists = self.lists.iter();
            let commands = lists
                .filter_map(|list| Some(&list.values[list.shown?]))
                .flatten();
            let calls = commands.filter_map(|command| self.ready_call(command, pose.ghost));
            self.picture.replace(calls.collect());
            self.item.queue_redraw();
        }
    }

    /// The redraw comes after the driver has been dropped, and so leaves the node blank.
    fn undo(&mut self, _: &Ghost) {
        if self.item.is_instance_valid() {
            self.item.queue_redraw();
        }
    }
}

impl Drop for DrawingDriver {
    fn drop(&mut self) {
        let id = self.item.instance_id_unchecked();
        // At the very end of a thread its map may be gone before its drivers are.
        _ = PICTURES.try_with(|pictures| pictures.borrow_mut().remove(&id));
    }
}
