//! The code examples of the README and the manual.

use anyhow::{Result, ensure};

use crate::folders;

/// Each GDScript example as a script: a file name that tells its page and line, and its text.
pub fn all() -> Result<Vec<(String, String)>> {
    let examples = fenced_as("gdscript", "gd")?;
    for (file, source) in &examples {
        let whole = source.lines().any(|line| line.starts_with("extends "));
        ensure!(
            whole,
            "{file}: an example must be a whole script, with `extends`"
        );
    }
    Ok(examples)
}

/// The C# examples, in the same form.
pub fn csharp() -> Result<Vec<(String, String)>> {
    fenced_as("csharp", "cs")
}

fn fenced_as(language: &str, extension: &str) -> Result<Vec<(String, String)>> {
    let docs = folders::files(&folders::root().join("docs"))?;
    let mut pages: Vec<_> = docs.iter().map(|file| format!("docs/{file}")).collect();
    pages.push("README.md".into());
    pages.retain(|page| page.ends_with(".md") && folders::root().join(page).exists());
    let mut examples = Vec::new();
    for page in pages {
        let markdown = folders::read_text(&folders::root().join(&page))?;
        for (line, source) in blocks(&markdown, language) {
            examples.push((format!("examples/{page}_line_{line}.{extension}"), source));
        }
    }
    Ok(examples)
}

/// The blocks fenced as `language`, each with the line of its fence.
fn blocks(markdown: &str, language: &str) -> Vec<(usize, String)> {
    let opening = format!("```{language}");
    let mut found = Vec::new();
    let mut lines = markdown.lines().enumerate();
    while let Some((index, fence)) = lines.next() {
        if let Some(indent) = fence.trim_end().strip_suffix(&opening) {
            let body = lines
                .by_ref()
                .map(|(_, line)| line)
                .take_while(|line| line.trim() != "```");
            let body = body.map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line)));
            found.push((index + 1, body.collect()));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_are_found_inside_lists_too() {
        let page =
            "```sh\nls\n```\n1. Step\n   ```gdscript\n   extends Node\n\n   \tpass\n   ```\n";
        assert_eq!(
            super::blocks(page, "gdscript"),
            [(5, "extends Node\n\n\tpass\n".into())]
        );
    }
}
