//! A class as Godot's documentation tool describes it.

use anyhow::{Context, Result};
use roxmltree::{Document, Node};

/// The library's classes that scripts know by another name, which a script class gives them.
const SCRIPT_NAMES: [(&str, &str); 2] = [
    ("SReplayNode", "SReplay"),
    ("SReplayRecording", "SReplay.Recording"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum MemberKind {
    Property,
    Method,
    Signal,
    Constant,
}

pub struct Member {
    pub kind: MemberKind,
    pub name: String,
    /// As GDScript would declare it, without the keyword.
    pub signature: String,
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
        self.members.retain(|own| {
            own.kind == MemberKind::Constant || native.members.iter().all(|it| it.name != own.name)
        });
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
        let own_text = || text(node);
        let (kind, signature, description) = match node.tag_name().name() {
            "member" if !node.has_attribute("overrides") => {
                (MemberKind::Property, variable(node), own_text())
            }
            "method" => {
                let is_static = attribute(node, "qualifiers").contains("static");
                let result = node.children().find(|it| it.has_tag_name("return"));
                let signature = format!(
                    "{}{} -> {}",
                    if is_static { "static " } else { "" },
                    call(node),
                    result.map_or("void".into(), type_name)
                );
                (
                    MemberKind::Method,
                    signature,
                    child_text(node, "description"),
                )
            }
            "signal" => (
                MemberKind::Signal,
                call(node),
                child_text(node, "description"),
            ),
            // A preloaded script is a constant too.
            "constant" if attribute(node, "value") != "<Object>" => {
                let group = node.attribute("enum").map(|name| format!("{name}."));
                let value = attribute(node, "value");
                let signature = format!("{}{name} = {value}", group.unwrap_or_default());
                (MemberKind::Constant, signature, own_text())
            }
            _ => return None,
        };
        let accessors = ["setter", "getter"].map(|role| attribute(node, role).to_owned());
        let is_public = |name: &String| name.starts_with(char::is_alphabetic);
        Some(Self {
            kind,
            name: name.into(),
            signature,
            accessors: accessors.into_iter().filter(is_public).collect(),
            description,
        })
    }
}

/// The classes that users name, sorted, with their members sorted. Constants keep their order.
pub fn public(mut classes: Vec<Class>) -> Result<Vec<Class>> {
    // The tool names a script without `class_name` by its path, in quotes.
    classes.retain(|class| !class.name.starts_with('"'));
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
        let order = |it: &Member| (it.kind != MemberKind::Constant).then(|| it.name.clone());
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

/// A property or a parameter.
fn variable(node: Node) -> String {
    let default = node.attribute("default").map(|value| format!(" = {value}"));
    let (name, kind) = (attribute(node, "name"), type_name(node));
    format!("{name}: {kind}{}", default.unwrap_or_default())
}

/// A method's or a signal's name and parameters.
fn call(node: Node) -> String {
    let parameters = node.children().filter(|child| child.has_tag_name("param"));
    let parameters: Vec<_> = parameters.map(variable).collect();
    format!("{}({})", attribute(node, "name"), parameters.join(", "))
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
        let signatures: Vec<_> = class.members.iter().map(|it| &it.signature).collect();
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
