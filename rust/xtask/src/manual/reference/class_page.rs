//! The page of one class, and the list of them all.

use super::class::{Class, Member, MemberKind};
use super::markup::{Links, Markup};
use crate::manual::Anchors;

const GODOT_CLASSES: &str = "https://docs.godotengine.org/en/stable/classes";

/// A part of a class's page.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Properties,
    Methods,
    Signals,
    Constants,
    /// The many members that `SReplay` only passes on.
    AsInInput,
}

impl Section {
    const ALL: [Self; 5] = [
        Self::Properties,
        Self::Methods,
        Self::Signals,
        Self::Constants,
        Self::AsInInput,
    ];

    fn of(member: &Member) -> Self {
        let first_words = member.description.split_once("Input.").map(|it| it.0);
        match member.kind {
            _ if first_words.is_some_and(|it| it.starts_with("As [") && it.len() < 16) => {
                Self::AsInInput
            }
            MemberKind::Property { .. } => Self::Properties,
            MemberKind::Method { .. } => Self::Methods,
            MemberKind::Signal { .. } => Self::Signals,
            MemberKind::Constant { .. } => Self::Constants,
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Properties => "Properties",
            Self::Methods => "Methods",
            Self::Signals => "Signals",
            Self::Constants => "Constants",
            Self::AsInInput => "As in Input",
        }
    }

    /// Whether its members are rows of a table. The others have a heading each.
    fn is_table(self) -> bool {
        matches!(self, Self::Constants | Self::AsInInput)
    }
}

/// The sections of a page in order, each with its members and their anchors.
fn layout(class: &Class) -> Vec<(Section, Vec<(&Member, String)>)> {
    let mut anchors = Anchors::default();
    anchors.add(&class.name);
    let mut sections = Vec::new();
    for section in Section::ALL {
        let members = class.members.iter().filter(|it| Section::of(it) == section);
        if members.clone().next().is_none() {
            continue;
        }
        let top = anchors.add(section.title());
        let members = members.map(|member| match section.is_table() {
            true => (member, top.clone()),
            false => (member, anchors.add(&member.name)),
        });
        sections.push((section, members.collect()));
    }
    sections
}

pub fn links(classes: &[Class]) -> Links {
    let mut links = Links::new();
    for class in classes {
        for name in class.native_name.iter().chain([&class.name]) {
            links.insert(name.clone(), class.file());
            for (member, anchor) in layout(class).into_iter().flat_map(|(_, members)| members) {
                let target = format!("{}#{anchor}", class.file());
                links.insert(format!("{name}.{}", member.name), target);
            }
        }
    }
    links
}

/// The page that teaches a class, as a link.
fn guide(class: &Class) -> &'static str {
    match class.name.as_str() {
        "GhostCrowd" => "[Crowds](../crowds.md)",
        "GhostData" => "[Ghost data](../ghost-data.md)",
        "GhostGate2D" | "GhostGate3D" | "GhostRace" => "[Races](../races.md)",
        "GhostSharing" => "[Sharing runs](../sharing.md)",
        "GhostHud" | "GhostPicker" | "GhostToggle" => "[Race controls](../race-controls.md)",
        "GhostPlayer" | "GhostRecorder" => "[Ghosts](../ghosts.md), [Clips](../clips.md)",
        "SReplay" | "SReplay.Recording" => "[Replays](../replays.md)",
        "GhostRewind" => "[Rewinding](../rewind.md)",
        "SReplayViewer" => "[The viewer](../viewer.md)",
        _ => "[Concepts](../concepts.md)",
    }
}

pub fn overview(classes: &[Class], links: &Links) -> String {
    let mut page = String::from(
        "# Classes\n\nThe editor shows the same text: press F1 and search for a class.\n\n\
         | Class | Summary | Guide |\n|---|---|---|\n",
    );
    for class in classes {
        let summary = Markup { class: "", links }.to_markdown(&class.summary);
        let (name, file) = (&class.name, class.file());
        page += &format!("| [`{name}`]({file}) | {summary} | {} |\n", guide(class));
    }
    page
}

pub fn render(class: &Class, links: &Links) -> String {
    let markup = Markup {
        class: &class.name,
        links,
    };
    let about = markup.to_markdown(&format!("{}[br]{}", class.summary, class.description));
    let native = class.native_name.as_ref();
    let mut page = format!(
        "# {}\n\nInherits {}[`{}`]({GODOT_CLASSES}/class_{}.html). Guide: {}.\n\n{about}\n",
        class.name,
        native.map_or(String::new(), |name| format!("`{name}` and ")),
        class.parent,
        class.parent.to_lowercase(),
        guide(class),
    );
    for (section, members) in layout(class) {
        page += &format!("\n## {}\n", section.title());
        if section.is_table() {
            page += "\n| Member | Description |\n|---|---|\n";
        }
        for (member, _) in members {
            let (name, signature) = (&member.name, member.signature());
            let description = markup.to_markdown(&member.description);
            let accessors = member.accessors.iter().map(|name| format!(" · `{name}()`"));
            let declaration = format!("`{signature}`{}", accessors.collect::<String>());
            page += &match section.is_table() {
                true => format!("| {declaration} | {} |\n", description.replace("\n\n", " ")),
                false => format!("\n### `{name}`\n\n{declaration}\n\n{description}\n"),
            };
        }
    }
    page
}
