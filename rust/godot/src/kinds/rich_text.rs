//! The content of a `RichTextLabel`, as BBCode that loads nothing.
//!
//! Its `text` is no plain property: BBCode can name images and fonts, and `append_text()` changes
//! what shows and not the text. A player passes each value through the core's list of harmless
//! tags.

use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::markup::{
    HarmlessMarkup, LONGEST_MARKUP, MARKUP_CHANNEL, markup_of_plain_text,
};
use ghost_core::scene::channel_name::channel;
use ghost_core::scene::reader::ChannelReader;
use godot::classes::RichTextLabel;
use godot::prelude::*;

use super::{
    ApplyPhase, Driver, NodeKind, Posing, ReadTurn, RecordedNode, RunBinding, SampleOutput,
    Sampler, SamplerPace,
};
use crate::engine::variant::to_gstring;
use crate::scene::PuppetNode;

/// The kind of rich text.
pub(super) struct RichText;

impl NodeKind for RichText {
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        let label = node.cast()?;
        let rest = |name: &str| node.rest().other(name).cloned().unwrap_or_default();
        Some(Box::new(RichTextSampler {
            label,
            key: node.key.clone(),
            rest: (
                rest("text").try_to().unwrap_or_default(),
                rest("bbcode_enabled").booleanize(),
            ),
            last: None,
            has_written: false,
        }))
    }

    /// Texts that lose tags on the way are reported.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if binding.target.is_clip()
            && let Some(label) = node.cast::<RichTextLabel>()
            && let Some(reader) = binding.channels.claim(&node.key, MARKUP_CHANNEL)
        {
            let mut texts = reader
                .values(binding.ghost)
                .iter()
                .filter_map(Value::as_str);
            if texts.any(|text| !HarmlessMarkup::of(text).is_whole) {
                binding.channels.report(format!(
                    "the images, fonts, tables or end of the text of {}",
                    node.key
                ));
            }
            binding.add(RichTextDriver {
                original: (label.get_text(), label.is_using_bbcode()),
                label,
                reader,
                shown: None,
            });
        }
    }
}

/// Writes one label's content whenever its text or what it shows has changed.
struct RichTextSampler {
    label: Gd<RichTextLabel>,
    key: Rc<str>,
    /// The text that its scene gives it, and whether that is BBCode.
    rest: (GString, bool),
    /// Its `text` and what it showed, at the last reading. `append_text()` and `clear()` change
    /// only the second.
    last: Option<(GString, GString)>,
    /// Whether it has ever left its scene's text, and so has a channel.
    has_written: bool,
}

impl RichTextSampler {
    /// Writes nil for the scene's own text, the BBCode if that is all that shows, and else the plain
    /// text.
    fn read_text(&mut self, out: &mut SampleOutput) {
        let (text, shown) = (self.label.get_text(), self.label.get_parsed_text());
        let is_same_text = match self.last.replace((text.clone(), shown.clone())) {
            Some(last) if last.0 == text && last.1 == shown => return,
            last => last.is_some_and(|last| last.0 == text),
        };
        // Appended text shows without being in `text`. That is so if only what shows has changed,
        // or if more shows than the translated text has, since tags can only make it shorter.
        let is_appended = is_same_text || shown.len() > self.label.atr(&text).len();
        let (is_markup, written) = (self.label.is_using_bbcode(), text.to_string());
        let value = if !is_appended && (&text, is_markup) == (&self.rest.0, self.rest.1) {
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

    /// A label gets no channel until it has left its scene's text.
    fn write(&mut self, out: &mut SampleOutput, value: Value) {
        self.has_written |= value != Value::Nil;
        if self.has_written {
            out.set_step(&channel(&self.key, MARKUP_CHANNEL), Value::Nil, value);
        }
    }
}

impl Sampler for RichTextSampler {
    /// A label that changes is drawn again, which gives it one of these turns.
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        if turn >= ReadTurn::Common && self.label.is_instance_valid() {
            self.read_text(out);
        }
        SamplerPace::Idle
    }

    /// The next label in its place starts from the scene's text.
    fn end(&mut self, out: &mut SampleOutput) {
        self.write(out, Value::Nil);
    }
}

/// Gives one label of a copy the recorded content.
struct RichTextDriver {
    label: Gd<RichTextLabel>,
    reader: ChannelReader,
    /// The index of the channel's value that is shown. `None` while the label has its own text.
    shown: Option<usize>,
    /// The text that the scene gave it, and whether that is BBCode.
    original: (GString, bool),
}

impl Driver for RichTextDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Contents]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        let index = self.reader.index(pose.ghost, pose.tick);
        self.show(pose.ghost, index);
    }

    fn undo(&mut self, ghost: &Ghost) {
        self.show(ghost, None);
    }
}

impl RichTextDriver {
    /// Shows one of the channel's values, or with none the label's own text.
    fn show(&mut self, ghost: &Ghost, index: Option<usize>) {
        if std::mem::replace(&mut self.shown, index) == index || !self.label.is_instance_valid() {
            return;
        }
        let markup = index.and_then(|index| self.reader.values(ghost)[index].as_str());
        let (text, is_markup) = match markup {
            Some(markup) => (to_gstring(&HarmlessMarkup::of(markup).text), true),
            None => self.original.clone(),
        };
        let visible_characters = self.label.get_visible_characters();
        // Turning BBCode on parses the text that is there, so that is emptied first.
        self.label.set_text("");
        self.label.set_use_bbcode(is_markup);
        self.label.set_text(&text);
        self.label.set_visible_characters(visible_characters);
    }
}
