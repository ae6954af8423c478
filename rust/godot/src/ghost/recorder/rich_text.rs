//! Reads the content of a `RichTextLabel`.

use ghost_core::Value;
use ghost_core::ghost::markup::{LONGEST_MARKUP, MARKUP_CHANNEL, markup_of_plain_text};
use godot::classes::RichTextLabel;
use godot::prelude::*;

use super::channel::SampleOutput;

pub(super) struct RichTextSampler {
    label: Gd<RichTextLabel>,
    key: String,
    rest: GString,
    /// Its `text`, and what it showed. `append_text()` and `clear()` change only the second.
    last: Option<(GString, GString)>,
    has_written: bool,
}

impl RichTextSampler {
    pub(super) fn new(key: &str, label: Gd<RichTextLabel>, rest: Option<Variant>) -> Self {
        Self {
            label,
            key: key.to_owned(),
            rest: rest.and_then(|it| it.try_to().ok()).unwrap_or_default(),
            last: None,
            has_written: false,
        }
    }

    pub(super) fn read(&mut self, out: &mut SampleOutput) {
        let (text, shown) = (self.label.get_text(), self.label.get_parsed_text());
        let is_same_text = match self.last.replace((text.clone(), shown.clone())) {
            Some(last) if last.0 == text && last.1 == shown => return,
            last => last.is_some_and(|last| last.0 == text),
        };
        let is_appended = is_same_text || shown.len() > self.label.atr(&text).len();
        let (is_markup, written) = (self.label.is_using_bbcode(), text.to_string());
        let value = if !is_appended && text == self.rest {
            Value::Nil
        } else if !is_appended && is_markup && written.len() <= LONGEST_MARKUP {
            Value::String(written)
        } else {
            if is_markup && !shown.is_empty() {
                out.report(format!("the formatting of the text of {}", self.key));
            }
            Value::String(markup_of_plain_text(&shown.to_string()))
        };
        self.write(out, value);
    }

    /// The next label in its place starts from the scene's text.
    pub(super) fn end(&mut self, out: &mut SampleOutput) {
        self.write(out, Value::Nil);
    }

    fn write(&mut self, out: &mut SampleOutput, value: Value) {
        self.has_written |= value != Value::Nil;
        if self.has_written {
            out.set_step(&format!("{}:{MARKUP_CHANNEL}", self.key), Value::Nil, value);
        }
    }
}
