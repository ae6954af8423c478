//! A script's variables as channels.
//!
//! Each plain value has a channel, named by its path such as `@var/bullets/12/position`, so that one
//! which moves becomes a curve. An array, a dictionary or an object has a channel that holds its shape,
//! as an array of a tag and one value.

use std::collections::HashMap;
use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::Track;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::scene::channel_name::VARIABLE_PREFIX;
use ghost_core::scene::reader::{ChannelReader, ChannelValue};
use ghost_core::scene::value_rule::{ValueRule, Verdict};
use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::variant::{to_value, to_variant};
use crate::kinds::properties::curve_value;
use crate::kinds::{LazyChannel, Posing, RunBinding, SampleOutput};
use crate::scene::{PropertyInfo, typed_variant};

/// The most values of one node, and how deep they may lie inside one another.
const MOST_VALUES: usize = 8192;
const DEEPEST: usize = 4;

/// The tags of shapes. An array's value is its length, a dictionary's its keys, an object's the name
/// of its class among the script's constants, and a resource's its name.
const ARRAY: &str = "array";
const DICTIONARY: &str = "dictionary";
const OBJECT: &str = "object";
const RESOURCE: &str = "resource";

/// The classes of the resources that a variable may be given.
const DRAWN_RESOURCES: [&str; 6] = ["Texture", "Font", "StyleBox", "Mesh", "Gradient", "Curve"];

/// What the engine says of a script and of those that it extends.
pub(super) struct ScriptFacts {
    variables: Vec<PropertyInfo>,
    /// Each with the types of the arguments that it cannot do without.
    methods: Vec<(String, Vec<VariantType>)>,
}

impl ScriptFacts {
    pub(super) fn of(script: &Gd<Script>) -> Self {
        let mut variables = PropertyInfo::read(&script.get_script_property_list());
        variables.retain(|it| it.has_usage(PropertyUsageFlags::SCRIPT_VARIABLE));
        let method = |method: VarDictionary| {
            let list = |name: &str| method.get_or_nil(name).try_to::<AnyArray>().ok();
            let count = |name: &str| list(name).map_or(0, |it| it.len());
            let kind = |argument: Variant| {
                let kind = argument
                    .try_to::<VarDictionary>()
                    .ok()
                    .and_then(|it| it.get("type")?.try_to().ok());
                VariantType::from_ord(kind.unwrap_or(0))
            };
            let needed = count("args").saturating_sub(count("default_args"));
            let arguments =
                list("args").map(|it| it.iter_shared().take(needed).map(kind).collect());
            (
                method.get_or_nil("name").to_string(),
                arguments.unwrap_or_default(),
            )
        };
        Self {
            methods: script
                .get_script_method_list()
                .iter_shared()
                .map(method)
                .collect(),
            variables,
        }
    }

    pub(super) fn has_method(&self, name: &str) -> bool {
        self.methods.iter().any(|method| method.0 == name)
    }

    /// Whether a variable that is not exported has a setter, which is likely to act on the game.
    pub(super) fn has_hidden_setter(&self) -> bool {
        let has_setter =
            |variable: &PropertyInfo| self.has_method(&format!("@{}_setter", variable.title));
        self.variables
            .iter()
            .any(|it| !it.is_stored() && has_setter(it))
    }
}

/// The classes of the objects that a script's variables may hold: its inner classes, and the scripts
/// that it has as constants.
#[derive(Default)]
struct ObjectClasses(Vec<(String, Gd<Script>, Rc<ScriptFacts>)>);

impl ObjectClasses {
    fn of(script: &Gd<Script>) -> Self {
        let constants = script.clone().call("get_script_constant_map", &[]);
        let class = |(name, value): (Variant, Variant)| {
            let class = value.try_to::<Gd<Script>>().ok()?;
            let facts = ScriptFacts::of(&class);
            let is_data =
                class.get_instance_base_type() == "RefCounted" && !facts.has_hidden_setter();
            is_data.then(|| (name.to_string(), class, Rc::new(facts)))
        };
        let constants = constants.try_to::<AnyDictionary>().ok();
        Self(
            constants
                .iter()
                .flat_map(|it| it.iter_shared())
                .filter_map(class)
                .collect(),
        )
    }
}

/// The value of the channel of an array, a dictionary, an object or a resource.
fn shape(tag: &str, value: Value) -> Value {
    Value::Array(vec![Value::Name(tag.into()), value])
}

/// The values inside another, each with its place or its name.
type InnerValues = Vec<(Value, Variant)>;

/// One value of a live script, and those inside it.
struct SampledValue {
    channel: LazyChannel,
    last: Option<Value>,
    inner: Vec<(Value, SampledValue)>,
}

pub(super) struct VariableSampler {
    key: Rc<str>,
    node: Gd<Node>,
    classes: ObjectClasses,
    variables: Vec<(StringName, SampledValue)>,
}

/// What one reading of all the variables shares.
struct Reading<'a> {
    out: &'a mut SampleOutput,
    key: &'a Rc<str>,
    classes: &'a ObjectClasses,
    /// How many more may be read, of [`MOST_VALUES`].
    values_left: usize,
}

impl VariableSampler {
    pub(super) fn new(key: &Rc<str>, node: &Gd<Node>) -> Self {
        let script = node.get_script();
        let variables = script
            .iter()
            .flat_map(|script| ScriptFacts::of(script).variables);
        let sampled = |it: PropertyInfo| {
            (
                it.name,
                SampledValue::new(key, [VARIABLE_PREFIX, &it.title].concat()),
            )
        };
        Self {
            variables: variables.map(sampled).collect(),
            classes: script.as_ref().map(ObjectClasses::of).unwrap_or_default(),
            key: key.clone(),
            node: node.clone(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.variables.is_empty()
    }

    /// Returns false if they hold what a copy cannot be given, such as a node, or too much.
    pub(super) fn read(&mut self, out: &mut SampleOutput) -> bool {
        let mut reading = Reading {
            out,
            key: &self.key,
            classes: &self.classes,
            values_left: MOST_VALUES,
        };
        self.variables.iter_mut().all(|(name, sampled)| {
            !self.node.is_instance_valid()
                || sampled
                    .read(&self.node.get(&*name), &mut reading, 0)
                    .is_some()
        })
    }
}

impl SampledValue {
    fn new(key: &Rc<str>, title: String) -> Self {
        Self {
            channel: LazyChannel::new(key, title, ChannelUnit::Plain, None),
            last: None,
            inner: Vec::new(),
        }
    }

    /// Writes `variant` and the values inside it. `None` if a copy cannot be given them, or they are
    /// too many or too deep.
    fn read(&mut self, variant: &Variant, reading: &mut Reading, depth: usize) -> Option<()> {
        reading.values_left = reading.values_left.checked_sub(1)?;
        let (value, inner): (_, InnerValues) = match variant.get_type() {
            // A handle draws nothing by itself, and the copy's stays empty.
            VariantType::RID | VariantType::CALLABLE | VariantType::SIGNAL => return Some(()),
            VariantType::ARRAY => {
                let array = variant
                    .try_to::<AnyArray>()
                    .ok()
                    .filter(|it| it.len() <= reading.values_left)?;
                let items = (0..).map(Value::Int).zip(array.iter_shared());
                (
                    shape(ARRAY, Value::Int(array.len() as i64)),
                    items.collect(),
                )
            }
            VariantType::DICTIONARY => {
                let pairs = variant
                    .try_to::<AnyDictionary>()
                    .ok()
                    .filter(|it| it.len() <= reading.values_left)?;
                let keys = pairs.iter_shared().map(|(key, _)| to_value(&key).ok());
                let items = (0..)
                    .map(Value::Int)
                    .zip(pairs.iter_shared().map(|pair| pair.1));
                (
                    shape(DICTIONARY, Value::Array(keys.collect::<Option<_>>()?)),
                    items.collect(),
                )
            }
            VariantType::OBJECT if variant.booleanize() => match read_object(variant, reading)? {
                Some(object) => object,
                None => return Some(()),
            },
            VariantType::OBJECT => (Value::Nil, Vec::new()),
            _ => (to_value(variant).ok()?, Vec::new()),
        };
        self.write(value, reading.out);
        for (place, (step, variant)) in inner.into_iter().enumerate() {
            if self.inner.get(place).is_none_or(|known| known.0 != step) {
                let name = step
                    .as_str()
                    .map_or_else(|| place.to_string(), String::from);
                self.inner.truncate(place);
                self.inner.push((
                    step,
                    Self::new(reading.key, format!("{}/{name}", self.channel.title())),
                ));
            }
            (depth < DEEPEST).then_some(())?;
            self.inner[place].1.read(&variant, reading, depth + 1)?;
        }
        Some(())
    }

    fn write(&mut self, value: Value, out: &mut SampleOutput) {
        if self.last.as_ref() == Some(&value) {
            return;
        }
        if let Value::Floats(_, numbers) = &value
            && numbers.len() > 16
            && !out.afford_list(4 * numbers.len(), &self.channel.name())
        {
            return;
        }
        let timing = if self.last.is_some() {
            Timing::Now
        } else {
            Timing::Jump
        };
        self.channel.write(out, value.clone(), timing);
        self.last = Some(value);
    }
}

/// An object's shape and its variables. The inner `None` is for one that the copy makes by itself.
fn read_object(variant: &Variant, reading: &mut Reading) -> Option<Option<(Value, InnerValues)>> {
    let object = variant.try_to::<Gd<Object>>().ok()?;
    let Some(script) = object.get_script() else {
        if DRAWN_RESOURCES.iter().any(|class| object.is_class(*class)) {
            return Some(Some((
                shape(RESOURCE, reading.out.resources.value_of(variant).ok()?),
                Vec::new(),
            )));
        }
        // Such as a generator of random numbers, or a scene to spawn.
        return object.is_class("RefCounted").then_some(None);
    };
    let (name, _, facts) = reading.classes.0.iter().find(|class| class.1 == script)?;
    let field = |it: &PropertyInfo| (Value::Name(it.title.clone()), object.get(&it.name));
    Some(Some((
        shape(OBJECT, Value::Name(name.clone())),
        facts.variables.iter().map(field).collect(),
    )))
}

/// One value of the copy's script, and those inside it by the last steps of their paths.
#[derive(Default)]
struct DrivenValue {
    reader: Option<ChannelReader>,
    shown: Option<ChannelValue>,
    /// For each of the channel's values, the resource that it names.
    resources: Vec<Option<Gd<Resource>>>,
    inner: HashMap<String, DrivenValue>,
}

pub(super) struct VariableDriver {
    facts: ScriptFacts,
    classes: ObjectClasses,
    variables: DrivenValue,
}

impl VariableDriver {
    pub(super) fn new(
        channels: Vec<(&str, ChannelReader)>,
        script: &Gd<Script>,
        binding: &mut RunBinding,
    ) -> Self {
        let mut variables = DrivenValue::default();
        for (path, reader) in channels.into_iter().take(MOST_VALUES) {
            let steps = path.split('/').take(DEEPEST + 1);
            let driven = steps.fold(&mut variables, |outer, step| {
                outer.inner.entry(step.to_owned()).or_default()
            });
            let find = |value: &Value| match tagged(value)? {
                (RESOURCE, name) => binding.resources.find(name, &DRAWN_RESOURCES),
                _ => None,
            };
            driven.resources = reader.values(binding.ghost).iter().map(find).collect();
            driven.reader = Some(reader);
        }
        Self {
            facts: ScriptFacts::of(script),
            classes: ObjectClasses::of(script),
            variables,
        }
    }

    /// Has everything set again, for a script that has been given anew.
    pub(super) fn forget(&mut self) {
        self.variables.forget();
    }

    /// Returns whether any variable has changed.
    pub(super) fn apply(&mut self, object: Gd<Object>, pose: &Posing) -> bool {
        self.variables
            .set_fields(object, &self.facts, &self.classes, pose)
    }
}

impl DrivenValue {
    fn forget(&mut self) {
        self.shown = None;
        for inner in self.inner.values_mut() {
            inner.forget();
        }
    }

    /// Sets the variables that `facts` lists, and no other property.
    fn set_fields(
        &mut self,
        mut object: Gd<Object>,
        facts: &ScriptFacts,
        classes: &ObjectClasses,
        pose: &Posing,
    ) -> bool {
        let mut has_changed = false;
        for field in &facts.variables {
            if let Some(driven) = self.inner.get_mut(&field.title)
                && object.is_instance_valid()
                && let Some(value) =
                    driven.apply(|| object.get(&field.name), field.value_type, classes, pose)
            {
                object.set(&field.name, &value);
                has_changed = true;
            }
        }
        has_changed
    }

    /// The value at the pose, unless nothing of it has changed. What holds others is changed in place,
    /// so that an array keeps its type.
    fn apply(
        &mut self,
        current: impl FnOnce() -> Variant,
        wanted: VariantType,
        classes: &ObjectClasses,
        pose: &Posing,
    ) -> Option<Variant> {
        let reader = self.reader.as_mut()?;
        let sample = reader.sample(pose.ghost, pose.tick);
        let is_new = self.shown.replace(sample) != Some(sample);
        let (index, value) = match (sample, reader.track(pose.ghost)) {
            (ChannelValue::Step(index), Track::Steps(steps)) => (index, &steps.values()[index]),
            (ChannelValue::Numbers(numbers), track) if is_new => {
                // Four numbers of no stated type are most likely a colour.
                let shape = if wanted == VariantType::NIL {
                    VariantType::COLOR
                } else {
                    wanted
                };
                return plain_variant(&curve_value(numbers, shape, track)?, wanted);
            }
            _ => return None,
        };
        let Some((tag, detail)) = tagged(value) else {
            return is_new.then(|| plain_variant(value, wanted))?;
        };
        if is_new {
            self.inner.values_mut().for_each(Self::forget);
        }
        match (tag, detail) {
            (RESOURCE, _) => is_new.then(|| self.resources[index].to_variant()),
            (ARRAY, Value::Int(length)) => self.set_items(
                current(),
                usize::try_from(*length).ok()?,
                is_new,
                classes,
                pose,
            ),
            (DICTIONARY, Value::Array(keys)) => {
                self.set_entries(current(), keys, is_new, classes, pose)
            }
            (OBJECT, name) => {
                let (_, class, facts) = classes
                    .0
                    .iter()
                    .find(|class| Some(class.0.as_str()) == name.as_str())?;
                let known = current()
                    .try_to::<Gd<RefCounted>>()
                    .ok()
                    .filter(|it| it.get_script().as_ref() == Some(class));
                let object = known.or_else(|| make_object(class, facts))?;
                let has_changed = self.set_fields(object.clone().upcast(), facts, classes, pose);
                (has_changed || is_new).then(|| object.to_variant())
            }
            _ => None,
        }
    }

    /// Brings an array up to date. `is_new` says that its shape has changed. `None` if nothing has.
    fn set_items(
        &mut self,
        current: Variant,
        length: usize,
        is_new: bool,
        classes: &ObjectClasses,
        pose: &Posing,
    ) -> Option<Variant> {
        // Every item has a channel, but for handles.
        let length = length.min(self.inner.len());
        let array = if current.get_type() == VariantType::ARRAY {
            current
        } else {
            VarArray::new().to_variant()
        };
        if array.call("is_read_only", &[]).booleanize() {
            return None;
        }
        array.call("resize", vslice![length as i64]);
        let wanted =
            VariantType::from_ord(array.call("get_typed_builtin", &[]).try_to().unwrap_or(0));
        let (items, mut has_changed) = (array.try_to::<AnyArray>().ok()?, is_new);
        for place in 0..length {
            if let Some(driven) = self.inner.get_mut(&place.to_string())
                && let Some(value) = driven.apply(
                    || items.get(place).unwrap_or_default(),
                    wanted,
                    classes,
                    pose,
                )
            {
                array.call("set", vslice![place as i64, value]);
                has_changed = true;
            }
        }
        has_changed.then_some(array)
    }

    /// The same for a dictionary, whose values have channels by their places among `keys`.
    fn set_entries(
        &mut self,
        current: Variant,
        keys: &[Value],
        is_new: bool,
        classes: &ObjectClasses,
        pose: &Posing,
    ) -> Option<Variant> {
        let pairs = if current.get_type() == VariantType::DICTIONARY {
            current
        } else {
            VarDictionary::new().to_variant()
        };
        if pairs.call("is_read_only", &[]).booleanize() {
            return None;
        }
        if is_new {
            pairs.call("clear", &[]);
        }
        let mut has_changed = is_new;
        for (place, key) in keys.iter().take(self.inner.len()).enumerate() {
            let key = to_variant(key);
            if let Some(driven) = self.inner.get_mut(&place.to_string())
                && let Some(value) = driven.apply(
                    || pairs.call("get", std::slice::from_ref(&key)),
                    VariantType::NIL,
                    classes,
                    pose,
                )
            {
                pairs.call("set", &[key, value]);
                has_changed = true;
            }
        }
        has_changed.then_some(pairs)
    }
}

/// The tag and the value of a [`shape`].
fn tagged(value: &Value) -> Option<(&str, &Value)> {
    match value {
        Value::Array(parts) if parts.len() == 2 => Some((parts[0].as_str()?, &parts[1])),
        _ => None,
    }
}

/// A script may loop as often as a number says, so a file's are kept within bounds.
fn plain_variant(value: &Value, wanted: VariantType) -> Option<Variant> {
    const NUMBERS: ValueRule = ValueRule::Range(-1e6, 1e6);
    let is_bounded = [NUMBERS, ValueRule::Length(MOST_VALUES)]
        .iter()
        .any(|it| it.judge(value) == Verdict::Accepted);
    match value {
        Value::Nil => matches!(wanted, VariantType::NIL | VariantType::OBJECT).then(Variant::nil),
        _ if is_bounded => typed_variant(value, wanted),
        _ => None,
    }
}

/// A new object of one of the script's classes. Its `_init` gets empty values for what it needs.
fn make_object(class: &Gd<Script>, facts: &ScriptFacts) -> Option<Gd<RefCounted>> {
    let init = facts.methods.iter().find(|method| method.0 == "_init");
    let empty = |kind: &VariantType| godot::global::type_convert(&Variant::nil(), kind.ord.into());
    let arguments: Vec<_> = init.iter().flat_map(|init| &init.1).map(empty).collect();
    class.clone().call("new", &arguments).try_to().ok()
}
