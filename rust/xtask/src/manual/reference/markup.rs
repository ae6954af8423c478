//! Turning the BBCode of Godot's help into Markdown.

use std::collections::HashMap;

/// Where each class (`GhostRace`) and member (`GhostRace.reset`) is described.
pub type Links = HashMap<String, String>;

/// Converts the text of one class's page.
pub struct Markup<'a> {
    pub class: &'a str,
    pub links: &'a Links,
}

impl Markup<'_> {
    pub fn to_markdown(&self, bbcode: &str) -> String {
        let mut markdown = String::new();
        let mut rest = bbcode;
        while let Some((before, after)) = rest.split_once('[') {
            let Some((tag, after)) = after.split_once(']') else {
                break;
            };
            markdown += &before.replace('*', "\\*").replace('<', "\\<");
            rest = after;
            markdown += &match tag.split_once(' ').unwrap_or((tag, "")) {
                ("br", _) => "\n".into(),
                ("b" | "/b", _) => "**".into(),
                ("i" | "/i", _) => "*".into(),
                ("code", _) => {
                    let code;
                    (code, rest) = after.split_once("[/code]").unwrap_or((after, ""));
                    self.code(code)
                }
                ("param", name) => format!("`{name}`"),
                ("method", name) => self.code(&format!("{name}()")),
                ("member" | "signal" | "constant" | "enum", name) | (name, "") => {
                    self.code(name.trim_start_matches("@GDScript."))
                }
                _ => format!("\\[{tag}]"),
            };
        }
        markdown += rest;
        let paragraphs = markdown.lines().map(str::trim).filter(|it| !it.is_empty());
        paragraphs.collect::<Vec<_>>().join("\n\n")
    }

    /// A code span, which is a link if it names one of our classes or members.
    fn code(&self, code: &str) -> String {
        let name = code.split('(').next().unwrap_or(code);
        let own_member = self.links.get(&format!("{}.{name}", self.class));
        match own_member.or(self.links.get(name)) {
            Some(target) if name != self.class => {
                let own_page = format!("{}.md#", self.class);
                format!("[`{code}`]({})", target.replace(&own_page, "#"))
            }
            _ => format!("`{code}`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_names_become_links() {
        let links = [("A.run", "A.md#run"), ("B", "B.md")];
        let markup = Markup {
            class: "A",
            links: &links.map(|(name, to)| (name.into(), to.into())).into(),
        };
        assert_eq!(
            markup.to_markdown("Call [code]run(x[0])[/code].[br][br] A [B] is no [Node]."),
            "Call [`run(x[0])`](#run).\n\nA [`B`](B.md) is no `Node`."
        );
    }
}
