//! The C# type of each value that a member takes or gives, and its way to and from a `Variant`.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{enums, names};
use crate::godot::api_file::{self, list, name};
use crate::manual::reference::class::{Class, Member, MemberKind, Variable};

/// The class that stands in for `Input`.
pub const AUTOLOAD: &str = "SReplay";

pub enum Type {
    Variant,
    /// A number, `bool` or `string`, whose values C# can write as constants.
    Primitive(&'static str),
    Enum(String),
    /// Any other type of Godot's library.
    Engine(String),
    Wrapper(String),
    WrapperArray(String),
}

impl Type {
    pub fn name(&self) -> String {
        match self {
            Self::Variant => "Variant".into(),
            Self::Primitive(name) => (*name).into(),
            Self::Enum(name) | Self::Engine(name) | Self::Wrapper(name) => name.clone(),
            Self::WrapperArray(item) => format!("{item}[]"),
        }
    }

    /// The expression that makes a value of this type from the expression `variant`.
    pub fn unpack(&self, variant: &str) -> String {
        match self {
            Self::Variant => variant.into(),
            Self::Wrapper(name) => format!("{name}.From({variant}.AsGodotObject())"),
            Self::WrapperArray(item) => format!(
                "System.Array.ConvertAll({variant}.AsGodotObjectArray<GodotObject>(), {item}.From)"
            ),
            _ => format!("{variant}.As<{}>()", self.name()),
        }
    }

    /// The expression that makes a `Variant` from the expression `value`.
    pub fn pack(&self, value: &str) -> Result<String> {
        Ok(match self {
            Self::Enum(_) => format!("(long){value}"),
            Self::WrapperArray(item) => bail!("C# cannot make the typed array Array[{item}]"),
            _ => value.into(),
        })
    }

    /// A GDScript value as a C# constant, where the type has such constants.
    pub fn constant(&self, value: &str) -> Option<String> {
        match (self, value) {
            (Self::Variant, "null") => Some("default".into()),
            (_, "null") => Some("null".into()),
            (Self::Primitive(name), "inf") => Some(format!("{name}.PositiveInfinity")),
            (Self::Primitive(name), "-inf") => Some(format!("{name}.NegativeInfinity")),
            (Self::Primitive(name), "nan") => Some(format!("{name}.NaN")),
            (Self::Primitive("float"), _) => Some(format!("{value}f")),
            (Self::Primitive(_), _) => Some(value.into()),
            (Self::Enum(name), _) => Some(format!("({name})({value})")),
            _ => None,
        }
    }

    /// Whether a variable of this type can be `null`.
    pub fn is_reference(&self) -> bool {
        let name = self.name();
        ["StringName", "NodePath"].contains(&name.as_str())
            || name.ends_with("[]")
            || name.starts_with("Godot.Collections.")
    }
}

/// Where in a member a value stands.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// What a property holds or a method returns.
    Value(&'a str),
    Parameter(usize, &'a Variable),
}

/// What the types of all classes are looked up in.
pub struct Types<'a> {
    classes: &'a [Class],
    api: Value,
}

impl<'a> Types<'a> {
    pub fn new(classes: &'a [Class]) -> Result<Self> {
        let api = api_file::read(api_file::NEWEST)?;
        Ok(Self { classes, api })
    }

    pub fn at(&self, class: &Class, member: &Member, place: Place) -> Result<Type> {
        if class.name == AUTOLOAD
            && let Some(in_input) = self.as_in_input(member, place)
        {
            return in_input;
        }
        let (type_name, value_name) = match place {
            Place::Value(type_name) => (type_name, &member.name),
            Place::Parameter(_, parameter) => (parameter.type_name.as_str(), &parameter.name),
        };
        if type_name == "int" {
            // Both arguments of `mode_changed(old, new)` are modes.
            let changed = match member.kind {
                MemberKind::Signal { .. } => member.name.strip_suffix("_changed"),
                _ => None,
            };
            let named = self.enum_named_in(class, value_name);
            if let Some(found) = named.or_else(|| self.enum_named_in(class, changed?)) {
                return Ok(found);
            }
        }
        self.named(type_name)
    }

    /// The C# name of an enum of `Input`, if it has one of this name.
    pub fn enum_of_input(&self, enum_name: &str) -> Option<String> {
        self.engine_enum("Input", enum_name)
    }

    /// The type that GDScript calls `type_name`.
    pub fn named(&self, type_name: &str) -> Result<Type> {
        if let Some(class) = self.our_class(type_name) {
            return Ok(Type::Wrapper(wrapper_name(class).into()));
        }
        if let Some(item) = type_name
            .strip_prefix("Array[")
            .and_then(|it| it.strip_suffix(']'))
        {
            return Ok(match self.named(item)? {
                Type::Wrapper(item) => Type::WrapperArray(item),
                item => Type::Engine(format!("Godot.Collections.Array<{}>", item.name())),
            });
        }
        if let Some(item) = type_name
            .strip_prefix("Packed")
            .and_then(|it| it.strip_suffix("Array"))
        {
            let item = match item {
                "Byte" => "byte",
                "Int32" => "int",
                "Int64" => "long",
                "Float32" => "float",
                "Float64" => "double",
                "String" => "string",
                other => other,
            };
            return Ok(Type::Engine(format!("{item}[]")));
        }
        if let Some((owner, enum_name)) = type_name.rsplit_once('.') {
            let found = match self.our_class(owner) {
                Some(class) => Some(format!("{}.{enum_name}Enum", wrapper_name(class))),
                None if owner == "Variant" => Some(type_name.into()),
                None => self.engine_enum(owner, enum_name),
            };
            return found
                .map(Type::Enum)
                .with_context(|| format!("{type_name} is not public"));
        }
        let is_in = |key| list(&self.api, key).iter().any(|it| name(it) == type_name);
        Ok(match type_name {
            "Variant" => Type::Variant,
            "bool" => Type::Primitive("bool"),
            "int" => Type::Primitive("long"),
            "float" => Type::Primitive("double"),
            "String" => Type::Primitive("string"),
            "Array" | "Dictionary" => Type::Engine(format!("Godot.Collections.{type_name}")),
            _ if is_in("global_enums") => Type::Enum(names::engine_type(type_name)),
            _ if is_in("classes") || is_in("builtin_classes") => {
                Type::Engine(names::engine_type(type_name))
            }
            _ => bail!("{type_name} is not public"),
        })
    }

    fn our_class(&self, class_name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name == class_name)
    }

    fn engine_class(&self, class_name: &str) -> Option<&Value> {
        find(&self.api, "classes", class_name)
    }

    fn engine_enum(&self, class_name: &str, enum_name: &str) -> Option<String> {
        let class = self.engine_class(class_name)?;
        find(class, "enums", enum_name)?;
        let (class_name, enum_name) = (
            names::engine_type(class_name),
            names::engine_enum(class, enum_name),
        );
        Some(format!("{class_name}.{enum_name}"))
    }

    /// An enum of the class itself, or else of a class that one of its properties holds.
    fn enum_named_in(&self, class: &Class, value_name: &str) -> Option<Type> {
        let held = class
            .members
            .iter()
            .filter_map(|member| match &member.kind {
                MemberKind::Property { variable, .. } => self.our_class(&variable.type_name),
                _ => None,
            });
        [class].into_iter().chain(held).find_map(|owner| {
            let found = enums::of(owner)
                .into_iter()
                .find(|it| it.is_named_in(value_name))?;
            Some(Type::Enum(format!(
                "{}.{}",
                wrapper_name(owner),
                found.csharp_name()
            )))
        })
    }

    /// The type that `Input` has in this place, so that code written for it compiles unchanged.
    fn as_in_input(&self, member: &Member, place: Place) -> Option<Result<Type>> {
        let input = self.engine_class("Input")?;
        let method_name = match member.kind {
            MemberKind::Method { .. } => member.name.as_str(),
            MemberKind::Property { .. } => {
                find(input, "properties", &member.name)?["getter"].as_str()?
            }
            _ => return None,
        };
        let method = find(input, "methods", method_name)?;
        let value = match place {
            Place::Value(_) => method.get("return_value")?,
            Place::Parameter(index, _) => list(method, "arguments").get(index)?,
        };
        Some(match (value["type"].as_str()?, value["meta"].as_str()) {
            ("int", Some("int32")) => Ok(Type::Primitive("int")),
            ("float", Some("float")) => Ok(Type::Primitive("float")),
            ("typedarray::int", _) => Ok(Type::Engine("Godot.Collections.Array<int>".into())),
            (other, _) => self.named(
                other
                    .trim_start_matches("enum::")
                    .trim_start_matches("bitfield::"),
            ),
        })
    }
}

/// C# cannot have both a class `SReplay.Recording` and that property, so the class loses its dot.
pub fn wrapper_name(class: &Class) -> &str {
    match &class.native_name {
        Some(native_name) if class.name.contains('.') => native_name,
        _ => &class.name,
    }
}

fn find<'a>(owner: &'a Value, key: &str, wanted: &str) -> Option<&'a Value> {
    list(owner, key).iter().find(|item| name(item) == wanted)
}
