//! A class as Godot's documentation tool describes it.

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

/// The library's classes that scripts know by another name, which a script class gives them.
const SCRIPT_NAMES: [(&str, &str); 2] = [
    ("SReplayNode", "SReplay"),
    ("SReplayRecording", "SReplay.Recording"),
];

/// A property or a parameter. Types and values are as GDScript writes them.
pub struct Variable {
    pub name: String,
    pub type_name: String,
    pub default: Option<String>,
}

pub enum MemberKind {
    Property {
        variable: Variable,
        is_read_only: bool,
    },
    Method {
        parameters: Vec<Variable>,
        result: String,
        is_static: bool,
    },
    Signal {
        parameters: Vec<Variable>,
    },
    Constant {
        enum_name: Option<String>,
        value: String,
    },
}

pub struct Member {
    pub kind: MemberKind,
    pub name: String,
    /// A property's setter and getter.
    pub accessors: Vec<String>,
    /// In Godot's BBCode, as is all text here.
    pub description: String,
}

pub struct Class {
    pub name: String,
    /// The library's class whose members this one shows as its own.
    pub native_name: Option<String>,
    pub parent: String,
    pub summary: String,
    pub description: String,
    pub members: Vec<Member>,
}

impl Class {
    pub fn parse(xml: &str) -> Result<Self> {
        let document = Document::parse(xml)?;
        let class = document.root_element();
        Ok(Self {
            name: attribute(class, "name").into(),
            native_name: None,
            parent: attribute(class, "inherits").into(),
            summary: child_text(class, "brief_description"),
            description: child_text(class, "description"),
            members: class.descendants().filter_map(Member::parse).collect(),
        })
    }

    pub fn file(&self) -> String {
        format!("{}.md", self.name)
    }

    /// The names of what has no description.
    pub fn undocumented(&self) -> Vec<String> {
        let members = self.members.iter().filter(|it| it.description.is_empty());
        let members = members.map(|member| format!("{}.{}", self.name, member.name));
        let itself = self.summary.is_empty().then(|| self.name.clone());
        members.chain(itself).collect()
    }

    /// Takes in the class that it extends. The library's text is the fuller, so it replaces ours.
    fn absorb(&mut self, native: Self) {
        self.members
            .retain(|own| own.is_constant() || native.members.iter().all(|it| it.name != own.name));
        for member in native.members {
            if self.members.iter().all(|own| own.name != member.name) {
                self.members.push(member);
            }
        }
        self.native_name = Some(native.name);
        self.parent = native.parent;
        self.description = native.description;
    }
}

impl Member {
    /// `None` for any other element, and for a member that is not for users.
    fn parse(node: Node) -> Option<Self> {
        let name = node.attribute("name").filter(|it| !it.starts_with('_'))?;
        let parameters = || {
            let parameters = node.children().filter(|child| child.has_tag_name("param"));
            parameters.map(Variable::parse).collect()
        };
        let [setter, getter] = ["setter", "getter"].map(|role| attribute(node, role));
        let kind = match node.tag_name().name() {
            "member" if !node.has_attribute("overrides") => MemberKind::Property {
                variable: Variable::parse(node),
                is_read_only: setter.is_empty() && !getter.is_empty(),
            },
            "method" => {
                let result = node.children().find(|it| it.has_tag_name("return"));
                MemberKind::Method {
                    parameters: parameters(),
                    result: result.map_or("void".into(), type_name),
                    is_static: attribute(node, "qualifiers").contains("static"),
                }
            }
            "signal" => MemberKind::Signal {
                parameters: parameters(),
            },
            // A preloaded script is a constant too.
            "constant" if attribute(node, "value") != "<Object>" => MemberKind::Constant {
                enum_name: node.attribute("enum").map(String::from),
                value: attribute(node, "value").into(),
            },
            _ => return None,
        };
        let description = match kind {
            MemberKind::Method { .. } | MemberKind::Signal { .. } => {
                child_text(node, "description")
            }
            MemberKind::Property { .. } | MemberKind::Constant { .. } => text(node),
        };
        let is_public = |name: &&str| name.starts_with(char::is_alphabetic);
        let accessors = [setter, getter].into_iter().filter(is_public);
        Some(Self {
            kind,
            name: name.into(),
            accessors: accessors.map(String::from).collect(),
            description,
        })
    }

    fn is_constant(&self) -> bool {
        matches!(self.kind, MemberKind::Constant { .. })
    }

    /// As GDScript would declare it, without the keyword.
    pub fn signature(&self) -> String {
        let name = &self.name;
        let call = |parameters: &[Variable]| {
            let parameters: Vec<_> = parameters.iter().map(Variable::declaration).collect();
            format!("{name}({})", parameters.join(", "))
        };
        match &self.kind {
            MemberKind::Property { variable, .. } => variable.declaration(),
            MemberKind::Method {
                parameters,
                result,
                is_static,
            } => {
                let qualifier = if *is_static { "static " } else { "" };
                format!("{qualifier}{} -> {result}", call(parameters))
            }
            MemberKind::Signal { parameters } => call(parameters),
            MemberKind::Constant { enum_name, value } => match enum_name {
                Some(enum_name) => format!("{enum_name}.{name} = {value}"),
                None => format!("{name} = {value}"),
            },
        }
    }
}

impl Variable {
    fn parse(node: Node) -> Self {
        Self {
            name: attribute(node, "name").into(),
            type_name: type_name(node),
            default: node.attribute("default").map(String::from),
        }
    }

    fn declaration(&self) -> String {
        let default = self.default.as_ref().map(|value| format!(" = {value}"));
        format!(
            "{}: {}{}",
            self.name,
            self.type_name,
            default.unwrap_or_default()
        )
    }
}

/// The classes that users name, sorted, with their members sorted. Constants keep their order.
pub fn public(mut classes: Vec<Class>) -> Result<Vec<Class>> {
    // The tool names a script without `class_name` by its path, in quotes. An inner class is
    // private if its own name starts with `_`.
    classes.retain(|class| !class.name.starts_with('"') && !class.name.contains("._"));
    for (native_name, script_name) in SCRIPT_NAMES {
        let find = |classes: &[Class], name: &str| {
            let index = classes.iter().position(|class| class.name == name);
            index.with_context(|| format!("Godot did not describe {name}"))
        };
        let native = classes.remove(find(&classes, native_name)?);
        let index = find(&classes, script_name)?;
        classes[index].absorb(native);
    }
    classes.sort_by(|a, b| a.name.cmp(&b.name));
    for class in &mut classes {
        let order = |it: &Member| (!it.is_constant()).then(|| it.name.clone());
        class.members.sort_by_key(order);
    }
    Ok(classes)
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> &'a str {
    node.attribute(name).unwrap_or_default()
}

fn text(node: Node) -> String {
    let lines = node.text().unwrap_or_default().trim().lines();
    lines.map(str::trim).collect::<Vec<_>>().join("[br]")
}

fn child_text(node: Node, tag: &str) -> String {
    let child = node.children().find(|child| child.has_tag_name(tag));
    child.map(text).unwrap_or_default()
}

fn type_name(node: Node) -> String {
    let name = node.attribute("enum").unwrap_or(attribute(node, "type"));
    let script_name = SCRIPT_NAMES.iter().find(|(native, _)| *native == name);
    match name.strip_suffix("[]") {
        Some(item) => format!("Array[{item}]"),
        None => script_name.map_or(name, |(_, name)| name).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn public_members_are_read_and_those_without_a_comment_are_named() {
        let class = Class::parse(
            r#"<class name="A" inherits="Node"><brief_description>An A.</brief_description>
            <methods>
              <method name="_hidden"><description /></method>
              <method name="list" qualifiers="static"><return type="Dictionary[]" />
                <param name="from" type="float" default="0.0" /><description> </description>
              </method>
            </methods>
            <members><member name="size" type="int" default="3">Its size.</member></members>
            </class>"#,
        )
        .unwrap();
        let signatures: Vec<_> = class.members.iter().map(Member::signature).collect();
        assert_eq!(
            signatures,
            [
                "static list(from: float = 0.0) -> Array[Dictionary]",
                "size: int = 3"
            ]
        );
        assert_eq!(class.undocumented(), ["A.list"]);
    }
}
