//! Checking that the troubleshooting page quotes messages which the product still has.

use anyhow::{Result, ensure};

const PAGE: &str = "docs/troubleshooting.md";

pub fn check() -> Result<()> {
    let source = super::product_source()?;
    // A Rust string goes on over a line's end after a backslash.
    let source: String = source.split("\\\n").map(str::trim_start).collect();
    let page = super::read(PAGE)?;
    let mut quotes = quotes(&page);
    ensure!(!quotes.is_empty(), "{PAGE} quotes no message");
    quotes.retain(|quote| !source.contains(quote));
    ensure!(
        quotes.is_empty(),
        "{PAGE} quotes messages that are gone: {quotes:#?}"
    );
    Ok(())
}

/// The code spans in the first column of each table headed `Message`. A `…` stands for a part that
/// varies, and splits a span.
fn quotes(page: &str) -> Vec<&str> {
    let tables = page.split("\n\n");
    tables
        .filter(|table| table.starts_with("| Message |"))
        .flat_map(str::lines)
        .filter_map(|row| row.split('|').nth(1))
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .flat_map(|span| span.split('…').map(str::trim))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_messages_are_quotes() {
        let page =
            "| Symptom | Remedy |\n| `a` | b |\n\n| Message | Remedy |\n| `c … d`, `e` | `f` |";
        assert_eq!(super::quotes(page), ["c", "d", "e"]);
    }
}
