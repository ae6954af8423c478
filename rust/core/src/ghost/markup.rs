//! The text of a `RichTextLabel`. Its BBCode can load files, so a stranger's is written anew.

/// After a key and a colon: the label's content as BBCode, or nil for that of its scene.
pub const MARKUP_CHANNEL: &str = "@markup";

/// The most bytes of it that are stored and shown.
pub const LONGEST_MARKUP: usize = 4096;

/// The tags that load nothing and make nothing large.
#[rustfmt::skip]
const HARMLESS_TAGS: [&str; 29] = [
    "b", "i", "u", "s", "code", "p", "br", "center", "left", "right", "fill", "indent", "ul", "ol",
    "lb", "rb", "url", "hint", "color", "bgcolor", "fgcolor", "outline_color", "wave", "shake",
    "rainbow", "tornado", "pulse", "fade", "lang",
];

/// The tags that are harmless up to a size.
const SIZED_TAGS: [(&str, u32); 2] = [("font_size", 128), ("outline_size", 32)];

/// The tags of Godot's that are left out. Any other shows as it is written, as it does in Godot.
const DROPPED_TAGS: [&str; 5] = ["img", "font", "dropcap", "table", "cell"];

/// BBCode that shows `text` as it is. Of a long text it keeps the end, where a log has its news.
pub fn markup_of_plain_text(text: &str) -> String {
    let mut bytes = 0;
    let first_left_out = text.char_indices().rev().find(|(_, letter)| {
        bytes += if *letter == '[' {
            "[lb]".len()
        } else {
            letter.len_utf8()
        };
        bytes > LONGEST_MARKUP
    });
    let start = first_left_out.map_or(0, |(at, letter)| at + letter.len_utf8());
    text[start..].replace('[', "[lb]")
}

/// BBCode in which each `[` opens a harmless tag.
#[derive(Debug, PartialEq, Eq)]
pub struct HarmlessMarkup {
    /// The BBCode.
    pub text: String,
    /// Whether nothing was left out.
    pub is_whole: bool,
}

impl HarmlessMarkup {
    /// What may be shown of `markup`.
    pub fn of(markup: &str) -> Self {
        let mut pieces = markup[..markup.floor_char_boundary(LONGEST_MARKUP)].split('[');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let mut is_whole = markup.len() <= LONGEST_MARKUP;
        for piece in pieces {
            let (tag, after) = piece.split_once(']').unwrap_or_default();
            let name = tag.strip_prefix('/').unwrap_or(tag);
            let (name, argument) = name.split_once(['=', ' ']).unwrap_or((name, ""));
            let most = SIZED_TAGS.iter().find(|it| it.0 == name).map(|it| it.1);
            let fits =
                |most| tag.starts_with('/') || argument.parse().is_ok_and(|it: u32| it <= most);
            if HARMLESS_TAGS.contains(&name) || most.is_some_and(fits) {
                text.extend(["[", piece]);
            } else if DROPPED_TAGS.contains(&name) {
                is_whole = false;
                // What follows an image's tag is its path.
                text += if tag.starts_with("img") { "" } else { after };
            } else {
                text.extend(["[lb]", piece]);
            }
        }
        Self { text, is_whole }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_stays() {
        let text = "[b]Hit[/b] for [color=#f00][font_size=40]9[/font_size][/color] [lb]x]";
        let shown = HarmlessMarkup::of(text);
        assert_eq!((shown.text.as_str(), shown.is_whole), (text, true));
    }

    #[test]
    fn no_tag_that_loads_or_is_huge_gets_through() {
        for (markup, shown) in [
            ("a[img=8]user://x.tres[/img]b", "ab"),
            ("[font=user://x.tres]a[/font]", "a"),
            ("[imgx]user://x.tres", "[lb]imgx]user://x.tres"),
            ("[[font]img]x", "[lb]img]x"),
            ("[b [img]x", "[lb]b "),
            ("[font_size=99999]a", "[lb]font_size=99999]a"),
            ("[Ann] hi [", "[lb]Ann] hi [lb]"),
        ] {
            assert_eq!(HarmlessMarkup::of(markup).text, shown);
        }
    }

    #[test]
    fn a_long_plain_text_keeps_its_end() {
        let markup = markup_of_plain_text(&("\u{e9}[".repeat(3000) + "end"));
        assert!(markup.ends_with("[lb]end") && HarmlessMarkup::of(&markup).is_whole);
    }
}
