//! The manual: its generated reference, the checks of its pages, and its site.

pub mod links;
pub mod messages;
pub mod reference;
pub mod site;

use std::collections::HashMap;

use anyhow::Result;

use crate::folders::{self, ADDON};

/// The list of pages, which is also the site's sidebar.
const CONTENTS: &str = "docs/SUMMARY.md";

/// The path of every page, from the top of the repository.
fn pages() -> Result<Vec<String>> {
    let docs = folders::files(&folders::root().join("docs"))?;
    let docs = docs.iter().filter(|file| file.ends_with(".md"));
    let mut pages = vec!["README.md".into(), "CHANGELOG.md".into()];
    pages.extend(docs.map(|file| format!("docs/{file}")));
    Ok(pages)
}

fn read(path: &str) -> Result<String> {
    folders::read_text(&folders::root().join(path))
}

/// The Rust and GDScript of all that users get, as one text.
fn product_source() -> Result<String> {
    let crates = ["core", "save", "debug", "godot", "cli"].map(|name| format!("rust/{name}/src"));
    let mut source = String::new();
    for folder in crates.iter().map(String::as_str).chain([ADDON]) {
        for file in folders::files(&folders::root().join(folder))? {
            if file.ends_with(".rs") || file.ends_with(".gd") {
                source += &read(&format!("{folder}/{file}"))?;
            }
        }
    }
    Ok(source)
}

/// Names the headings of one page as GitHub and mdBook do.
#[derive(Default)]
struct Anchors {
    uses: HashMap<String, usize>,
}

impl Anchors {
    /// The anchor of the page's next heading.
    fn add(&mut self, heading: &str) -> String {
        let mut anchor = heading.trim().to_lowercase().replace(' ', "-");
        anchor.retain(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_'));
        let uses = self.uses.entry(anchor.clone()).or_default();
        *uses += 1;
        match *uses {
            1 => anchor,
            _ => format!("{anchor}-{}", *uses - 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_heading_gets_a_number() {
        let mut anchors = Anchors::default();
        assert_eq!(anchors.add("Cars, skins and items"), "cars-skins-and-items");
        assert_eq!(anchors.add("Properties"), "properties");
        assert_eq!(anchors.add("properties"), "properties-1");
        assert_eq!(anchors.add("get_gap()"), "get_gap");
    }
}
