//! What scripts tell the `RenderingServer` itself, and it does not give back.
//!
//! A clip holds the global shader parameters, and overrides the game's with them while it shows. What
//! a game makes in the server has no node, so a clip can only name it. Games do both as a level
//! loads, long before a recording starts, so this kind listens from the launch.
//!
//! The stand-ins write to one [`ServerLog`], which all recorders read. Only GDScript's calls on the
//! main thread are heard, so a global that C# sets is not in a clip.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use foldhash::{HashMap, HashSet};
use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::scene::channel_name::SHADER_GLOBALS;
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::reader::{ChannelReader, ChannelValue};
use godot::classes::{ProjectSettings, RenderingServer};
use godot::prelude::*;

use super::properties::curve_value;
use super::{
    ApplyPhase, Arrival, Driver, Hearing, LazyChannel, NodeKind, Posing, ReadTurn, RunBinding,
    SampleOutput, Sampler, SamplerPace,
};
use crate::engine::gdext::interception::ScriptCall;
use crate::engine::variant::to_gstring;
use crate::scene::listener::{listens_from_launch, shared};
use crate::scene::{Connection, Listener, typed_variant};

/// What a clip calls all that it lacks of the server's.
pub(super) const SERVER_DRAWING: &str = "what scripts draw through RenderingServer";

thread_local! {
    /// Only the main thread has one.
    static LOG: RefCell<Weak<ServerLog>> = RefCell::default();
    /// Keeps the log alive from the launch to the end, while there may be no recorder to hold it.
    static FROM_LAUNCH: RefCell<Option<Rc<ServerLog>>> = RefCell::default();
}

/// Listens from now on, unless the project says not to.
pub(super) fn start_up() {
    FROM_LAUNCH.set(listens_from_launch().then(ServerLog::shared));
}

/// Gives the engine its own methods back.
pub(super) fn shut_down() {
    drop(FROM_LAUNCH.take());
}

/// What has been heard so far.
struct ServerLog {
    _listener: Listener,
    /// The latest value of each global that a script has set. They are sorted by name, so that
    /// every recording adds their channels in the same order.
    globals: RefCell<BTreeMap<String, Variant>>,
    /// The items, lights and instances that scripts have made and not freed.
    made: RefCell<HashSet<Rid>>,
}

impl ServerLog {
    /// The log, which hears from now on if it did not already.
    #[rustfmt::skip]
    fn shared() -> Rc<Self> {
        shared(&LOG, || {
            const CLASS: &str = "RenderingServer";
            let mut listener = Listener::default();
            listener.add((CLASS, "canvas_item_create", 529_393_457, 0), &make);
            listener.add((CLASS, "canvas_light_create", 529_393_457, 0), &make);
            listener.add((CLASS, "instance_create", 529_393_457, 0), &make);
            listener.add((CLASS, "instance_create2", 746_547_085, 2), &make);
            listener.add((CLASS, "free_rid", 2_722_037_293, 1), &free);
            listener.add((CLASS, "global_shader_parameter_add", 463_390_080, 3), &set_global);
            listener.add((CLASS, "global_shader_parameter_set", 3_776_071_444, 2), &set_global);
            listener.add((CLASS, "global_shader_parameter_remove", 3_304_788_590, 1), &set_global);
            Self { _listener: listener, globals: RefCell::default(), made: RefCell::default() }
        })
    }
}

/// Stands in for the methods that make something which draws.
fn make(call: &ScriptCall) -> Variant {
    /// One is enough to be named, so a game that makes millions need not have them all remembered.
    const MOST_MADE: usize = 1 << 16;
    let made = call.original();
    if let (Some(log), Ok(rid)) = (LOG.with_borrow(Weak::upgrade), made.try_to())
        && log.made.borrow().len() < MOST_MADE
    {
        log.made.borrow_mut().insert(rid);
    }
    made
}

/// Stands in for `free_rid()`.
fn free(call: &ScriptCall) -> Variant {
    if let (Some(log), [rid]) = (LOG.with_borrow(Weak::upgrade), call.arguments)
        && let Ok(rid) = rid.try_to::<Rid>()
    {
        log.made.borrow_mut().remove(&rid);
    }
    call.original()
}

/// Stands in for the methods that take a global's name first and its value last, or none to remove it.
fn set_global(call: &ScriptCall) -> Variant {
    if let Some(log) = LOG.with_borrow(Weak::upgrade) {
        // Dropping a texture may run its script, so the old value outlasts the borrow.
        let _earlier = match call.arguments {
            [name, .., value] => log
                .globals
                .borrow_mut()
                .insert(name.to_string(), (*value).clone()),
            [name] => log.globals.borrow_mut().remove(&name.to_string()),
            [] => None,
        };
    }
    call.original()
}

/// What the project's settings give a global at the launch, which for a texture is its path. `None`
/// for a global that only a script has added.
fn project_value(name: &str) -> Option<Variant> {
    let setting = to_gstring(&format!("shader_globals/{name}"));
    let setting = ProjectSettings::singleton().get_setting(&setting);
    setting.try_to::<VarDictionary>().ok()?.get("value")
}

/// The kind of global shader parameters, which also names what is drawn through the server.
pub(super) struct Server;

impl NodeKind for Server {
    fn listen(&self) -> Option<Hearing> {
        Some(ServerLog::shared())
    }

    fn run_sampler(&self, _: &Gd<Node>, scope: CopyScope) -> Option<Box<dyn Sampler>> {
        (scope == CopyScope::Scene).then(|| {
            Box::new(ServerSampler {
                log: ServerLog::shared(),
                globals: HashMap::default(),
            }) as _
        })
    }

    /// A global that the game does not have is reported.
    fn bind_run(&self, binding: &mut RunBinding) {
        let channels = binding.channels.claim_all(SHADER_GLOBALS, "");
        if !binding.target.is_clip() || channels.is_empty() {
            return;
        }
        let log = LOG.with_borrow(Weak::upgrade);
        let mut globals = Vec::new();
        for (name, reader) in channels {
            let added = || log.as_ref()?.globals.borrow().get(name).cloned();
            match project_value(name).or_else(added) {
                Some(own) => globals.push(PlayedGlobal::new(name, &own, reader, binding)),
                None => binding.channels.report(format!("the shader global {name}")),
            }
        }
        let names: Vec<_> = globals.iter().map(|it| it.name.to_string()).collect();
        let leaving = Connection::new(&binding.root, "tree_exiting", move |_| {
            for name in &names {
                set_override(&name.into(), &Variant::nil());
            }
        });
        binding.add(GlobalsDriver {
            root: binding.root.clone(),
            globals,
            is_overriding: false,
            _leaving: leaving,
        });
    }
}

/// Writes each global that a script has ever set, whenever its value changes.
struct ServerSampler {
    log: Rc<ServerLog>,
    /// Each global's channel, with the value that it was last given.
    globals: HashMap<String, (LazyChannel, Variant)>,
}

impl Sampler for ServerSampler {
    fn read(&mut self, out: &mut SampleOutput, _: ReadTurn) -> SamplerPace {
        if !self.log.made.borrow().is_empty() {
            out.report(SERVER_DRAWING.to_owned());
        }
        for (name, now) in self.log.globals.borrow().iter() {
            if !self.globals.contains_key(name) {
                // It is stored even if it never changes, as the game may set it otherwise next time.
                let key = SHADER_GLOBALS.into();
                let mut channel = LazyChannel::new(&key, name.clone(), ChannelUnit::Plain, None);
                // A global that is first set in mid-recording had the project's value until then.
                let until_now = (!out.is_start).then(|| project_value(name)).flatten();
                let first = until_now.unwrap_or_else(|| now.clone());
                // A value that cannot be stored is left out.
                _ = channel.start(out, &first, Arrival::First);
                self.globals.insert(name.clone(), (channel, first));
            }
            if let Some((channel, last)) = self.globals.get_mut(name)
                && last != now
            {
                if let Ok(value) = out.resources.value_of(now) {
                    channel.write(out, value, Timing::Now);
                }
                *last = now.clone();
            }
        }
        SamplerPace::EverySample
    }
}

/// One global's channel, while it is played.
struct PlayedGlobal {
    name: StringName,
    reader: ChannelReader,
    /// The type of the game's own value.
    value_type: VariantType,
    /// For each of the channel's values, what the server is given, unless it is refused. Empty if
    /// the channel is a curve.
    steps: Vec<Option<Variant>>,
    /// Keeps alive those whose RIDs are among `steps`. Nothing else may hold one that the run made.
    _textures: Vec<Gd<Resource>>,
}

impl PlayedGlobal {
    /// Checks all the channel's values. `own` is a value that the game has for the global, and
    /// tells whether it is a texture.
    ///
    /// Numbers need not be of the global's type, as the server turns any into those that it needs.
    fn new(name: &str, own: &Variant, reader: ChannelReader, binding: &mut RunBinding) -> Self {
        let value_type = own.get_type();
        let is_texture = matches!(
            value_type,
            VariantType::STRING | VariantType::OBJECT | VariantType::RID
        );
        let mut textures = Vec::new();
        let step = |value: &Value| match value {
            // The server takes an override only as a texture's RID.
            _ if is_texture => {
                let texture = binding.resources.find(value, &["Texture"])?;
                let rid = texture.get_rid();
                textures.push(texture);
                Some(rid.to_variant())
            }
            Value::Bool(_)
            | Value::Int(_)
            | Value::Float(_)
            | Value::Ints(..)
            | Value::Floats(..) => typed_variant(value, VariantType::NIL),
            _ => None,
        };
        Self {
            name: StringName::from(&to_gstring(name)),
            steps: reader.values(binding.ghost).iter().map(step).collect(),
            _textures: textures,
            reader,
            value_type,
        }
    }

    /// What the server is to be given at this pose, unless the value is refused.
    fn value(&mut self, pose: &Posing) -> Option<Variant> {
        match self.reader.sample(pose.ghost, pose.tick) {
            ChannelValue::Step(index) => self.steps[index].clone(),
            ChannelValue::Numbers(numbers) => {
                let track = self.reader.track(pose.ghost);
                typed_variant(
                    &curve_value(numbers, self.value_type, track)?,
                    VariantType::NIL,
                )
            }
        }
    }
}

/// Overrides the game's globals while the clip shows. The game's own values are never touched, and
/// count again as soon as the overrides are taken away.
struct GlobalsDriver {
    /// The copy's root, which is visible just while the clip shows.
    root: Gd<Node>,
    globals: Vec<PlayedGlobal>,
    /// Whether the server may have any of its overrides.
    is_overriding: bool,
    /// Takes the overrides away when the player leaves the tree, where it makes no more poses.
    _leaving: Connection,
}

impl GlobalsDriver {
    /// Lets the game's own values count again.
    fn take_overrides_away(&mut self) {
        if std::mem::take(&mut self.is_overriding) {
            for global in &self.globals {
                set_override(&global.name, &Variant::nil());
            }
        }
    }
}

impl Driver for GlobalsDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Effects]
    }

    /// They are set for each step, as another clip may have taken them away meanwhile.
    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        if !self.root.is_instance_valid() || !self.root.get("visible").booleanize() {
            return self.take_overrides_away();
        }
        self.is_overriding = true;
        for global in &mut self.globals {
            // A refused value becomes nil, which lets the game's own count.
            let value = global.value(pose).unwrap_or_default();
            set_override(&global.name, &value);
        }
    }

    fn undo(&mut self, _: &Ghost) {
        self.take_overrides_away();
    }
}

/// Has shaders see `value` in place of the global's own. With nil, the game's own value counts
/// again.
fn set_override(name: &StringName, value: &Variant) {
    RenderingServer::singleton().global_shader_parameter_set_override(name, value);
}
