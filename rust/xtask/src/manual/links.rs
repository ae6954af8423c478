//! Checking that the manual's links lead somewhere, and that its contents list every page.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{Anchors, CONTENTS};
use crate::folders;

/// What a page offers to links, and where its own links and pictures lead.
#[derive(Default)]
struct Outline {
    anchors: Vec<String>,
    targets: Vec<String>,
}

impl Outline {
    fn parse(markdown: &str) -> Self {
        let mut outline = Self::default();
        let mut anchors = Anchors::default();
        let mut text = String::new();
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::Heading(_)) => outline.anchors.push(anchors.add(&text)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                    if !dest_url.contains("://") =>
                {
                    outline.targets.push(dest_url.to_string());
                }
                _ => {}
            }
        }
        outline
    }
}

pub fn check() -> Result<()> {
    let mut pages = BTreeMap::new();
    for page in super::pages()? {
        pages.insert(page.clone(), Outline::parse(&super::read(&page)?));
    }
    let faults = faults(&pages, |file| folders::root().join(file).is_file());
    ensure!(faults.is_empty(), "\n  {}", faults.join("\n  "));
    Ok(())
}

/// The files that pages link to and that are not pages themselves, such as pictures.
pub(super) fn attachments() -> Result<Vec<String>> {
    let pages = super::pages()?;
    let mut files = Vec::new();
    for page in &pages {
        let targets = Outline::parse(&super::read(page)?).targets;
        files.extend(targets.iter().map(|target| resolve(page, target).0));
    }
    files.retain(|file| !pages.contains(file));
    Ok(files)
}

fn faults(pages: &BTreeMap<String, Outline>, exists: impl Fn(&str) -> bool) -> Vec<String> {
    let mut faults = Vec::new();
    let mut unlisted: Vec<_> = pages.keys().filter(|page| *page != CONTENTS).collect();
    for (page, outline) in pages {
        for target in &outline.targets {
            let (file, anchor) = resolve(page, target);
            if page == CONTENTS {
                unlisted.retain(|other| **other != file);
            }
            let fault = match (pages.get(&file), anchor) {
                (Some(other), Some(anchor)) if !other.anchors.iter().any(|it| it == anchor) => {
                    "names no heading"
                }
                (Some(_), _) => continue,
                (None, _) if !exists(&file) => "leads to no file",
                (None, _) if file.ends_with(".md") => "is no page, so the site would lack it",
                (None, _) => continue,
            };
            faults.push(format!("{page}: the link {target} {fault}"));
        }
    }
    faults.extend(
        unlisted
            .iter()
            .map(|page| format!("{CONTENTS} lacks {page}")),
    );
    faults
}

/// The file that a link on `page` leads to, from the top of the repository, and its anchor.
fn resolve<'a>(page: &str, target: &'a str) -> (String, Option<&'a str>) {
    let (path, anchor) = match target.split_once('#') {
        Some((path, anchor)) => (path, Some(anchor)),
        None => (target, None),
    };
    if path.is_empty() {
        return (page.into(), anchor);
    }
    let mut parts: Vec<_> = page.split('/').collect();
    parts.pop();
    for part in path.split('/') {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    (parts.join("/"), anchor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_links_and_unlisted_pages_are_named() {
        let pages = [
            (CONTENTS, "[A](a.md)"),
            ("docs/a.md", "# The `x` part\n[1](b/c.md#c) ![2](y.png)"),
            (
                "docs/b/c.md",
                "# C\n[1](../a.md#the-x-part) [2](#d) [3](a.md) `[4](z.md)` [5](https://a.b)",
            ),
        ];
        let pages = pages.map(|(path, text)| (path.to_owned(), Outline::parse(text)));
        assert_eq!(
            faults(&pages.into(), |file| file == "docs/y.png"),
            [
                "docs/b/c.md: the link #d names no heading",
                "docs/b/c.md: the link a.md leads to no file",
                "docs/SUMMARY.md lacks docs/b/c.md",
            ]
        );
    }
}
