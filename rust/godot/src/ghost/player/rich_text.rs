//! Sets the content of one `RichTextLabel`.

use ghost_core::ghost::Ghost;
use ghost_core::ghost::markup::{HarmlessMarkup, MARKUP_CHANNEL};
use godot::classes::RichTextLabel;
use godot::prelude::*;

use super::reader::{ChannelFinder, ChannelReader};
use crate::engine::variant::to_gstring;

pub(super) struct RichTextDriver {
    label: Gd<RichTextLabel>,
    reader: ChannelReader,
    /// The index of the value that is shown.
    shown: Option<usize>,
    /// The text that the scene gave it, and whether that is BBCode.
    original: (GString, bool),
}

impl RichTextDriver {
    pub(super) fn new(
        ghost: &Ghost,
        channels: &mut ChannelFinder,
        key: &str,
        node: &Gd<Node>,
    ) -> Option<Self> {
        let label = node.clone().try_cast::<RichTextLabel>().ok()?;
        let reader = channels.claim(&format!("{key}:{MARKUP_CHANNEL}"))?;
        let mut texts = reader.values(ghost).iter().filter_map(|it| it.as_str());
        if texts.any(|text| !HarmlessMarkup::of(text).is_whole) {
            channels.report(format!(
                "the images, fonts, tables or end of the text of {key}"
            ));
        }
        Some(Self {
            original: (label.get_text(), label.is_using_bbcode()),
            label,
            reader,
            shown: None,
        })
    }

    /// With no tick, the label gets its own text back.
    pub(super) fn apply(&mut self, ghost: &Ghost, tick: Option<f64>) {
        let index = tick.and_then(|tick| self.reader.index(ghost, tick));
        if std::mem::replace(&mut self.shown, index) == index || !self.label.is_instance_valid() {
            return;
        }
        let markup = index.and_then(|index| self.reader.values(ghost)[index].as_str());
        let (text, is_markup) = match markup {
            Some(markup) => (to_gstring(&HarmlessMarkup::of(markup).text), true),
            None => self.original.clone(),
        };
        let visible_characters = self.label.get_visible_characters();
        // Turning BBCode on reads the text that is there as BBCode.
        self.label.set_text("");
        self.label.set_use_bbcode(is_markup);
        self.label.set_text(&text);
        self.label.set_visible_characters(visible_characters);
    }
}
