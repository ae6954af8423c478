//! Keeping what a player types into a text field out of a recording.

use super::RecordOptions;
use crate::replay::session::engine_view::{EngineView, LetterKeys};
use crate::replay::state_checks::TypedTexts;
use crate::replay::{Event, EventField, EventKind, InputSource};

/// What a letter was to the game, once its handlers have run.
pub(super) enum SettledLetter {
    /// Text, for a field that the game draws itself.
    Typed(Event),
    /// A key like any other.
    Control,
}

/// Follows which keys are going into a text field.
#[derive(Debug)]
pub(super) struct TypedText {
    /// Off if the project records typed text.
    is_hidden: bool,
    /// The keycode and the physical keycode of each typed key that is still down.
    keys_down: Vec<[i32; 2]>,
    /// The tick until which the last typed key may show as an edge.
    edges_until: u32,
    hides_keys: bool,
    /// Whether a typed key has been kept out, and whether the recording says so yet.
    has_hidden: bool,
    has_told: bool,
    /// Whether the field that has the keyboard has been typed in.
    is_in_field: bool,
    /// A letter that no field of the engine's has taken, while it passes through the tree.
    suspect: Option<Event>,
    /// The letters that have gone into a field of the game's own making, since one that did not.
    drawn_text: String,
    pub texts: TypedTexts,
}

impl TypedText {
    pub fn new(options: &RecordOptions) -> Self {
        Self {
            is_hidden: options.hides_typed_text,
            keys_down: Vec::new(),
            edges_until: 0,
            hides_keys: false,
            has_hidden: false,
            has_told: false,
            is_in_field: false,
            suspect: None,
            drawn_text: String::new(),
            texts: TypedTexts::default(),
        }
    }

    /// They are hidden while text is being typed.
    pub fn letter_keys(&self) -> LetterKeys {
        if self.hides_keys {
            LetterKeys::Hidden
        } else {
            LetterKeys::Noted
        }
    }

    /// Whether a typed key has been kept out.
    pub fn has_hidden(&self) -> bool {
        self.has_hidden
    }

    /// Whether the event is a character going into a text field, or that key coming up again.
    pub fn is_typed(&mut self, event: &Event, tick: u32, engine: &dyn EngineView) -> bool {
        if event.kind != EventKind::Key || !self.is_hidden {
            return false;
        }
        let key = [EventField::Keycode, EventField::PhysicalKeycode].map(|field| event.int(field));
        let is_pressed = event.flag(EventField::Pressed);
        // Enter may empty the field before a check has seen what it held.
        self.note_field(engine);
        // A typed key may still be down, and repeating, when its field has let go of the keyboard.
        let is_typed = (self.keys_down.contains(&key)
            && (!is_pressed || event.flag(EventField::Echo)))
            || (is_pressed && event.is_character_key() && engine.is_typing());
        self.keys_down.retain(|down| *down != key);
        if is_typed {
            self.keys_down.extend(is_pressed.then_some(key));
            self.edges_until = tick + 2;
            self.hides_keys = true;
            (self.has_hidden, self.is_in_field) = (true, true);
        }
        is_typed
    }

    /// Whether a key that no field of the engine's has taken may yet turn out to be typed text. If
    /// so, [`settle_suspect`](Self::settle_suspect) is to follow its handlers.
    pub fn suspects(&mut self, event: &Event, id: i64, engine: &mut dyn EngineView) -> bool {
        if !self.is_hidden || event.kind != EventKind::Key || !event.flag(EventField::Pressed) {
            return false;
        }
        if event.int(EventField::Unicode) >= i32::from(b' ') {
            engine.watch_letter(id);
            self.suspect = Some(event.clone());
        }
        self.suspect.is_some()
    }

    /// Decides what the suspected letter was, if there is one.
    pub fn settle_suspect(
        &mut self,
        tick: u32,
        engine: &mut dyn EngineView,
    ) -> Option<SettledLetter> {
        const LONGEST_WORD: usize = 64;
        let letter = self.suspect.take()?;
        if !engine.settle_letter(&letter) {
            engine.mark_touched(&letter);
            self.drawn_text.clear();
            return Some(SettledLetter::Control);
        }
        let key = [EventField::Keycode, EventField::PhysicalKeycode].map(|field| letter.int(field));
        self.keys_down.push(key);
        (self.edges_until, self.hides_keys, self.has_hidden) = (tick + 2, true, true);
        if self.drawn_text.len() > LONGEST_WORD {
            self.drawn_text.clear();
        }
        self.drawn_text
            .extend(char::from_u32(letter.int(EventField::Unicode) as u32));
        self.texts.note(&self.drawn_text);
        Some(SettledLetter::Typed(letter))
    }

    /// Notes the text of the field that has the keyboard, if the player has typed in it.
    pub fn note_field(&mut self, engine: &dyn EngineView) {
        if self.is_in_field
            && let Some(text) = engine.field_text()
        {
            self.texts.note(&text);
        }
        self.is_in_field &= engine.is_typing();
    }

    /// True once, after the first typed key.
    pub fn take_news(&mut self) -> bool {
        self.has_hidden && !std::mem::replace(&mut self.has_told, true)
    }

    /// What to store of text that is pasted into a field.
    pub fn stored_form(&self, pasted: &str) -> String {
        /// More than fields are given in a game, and little beside a file's limits.
        const MOST_CHARACTERS: usize = 1 << 14;
        let characters = pasted.chars().take(MOST_CHARACTERS);
        if self.is_hidden {
            // A field acts on line breaks and tabs, and they give nothing away.
            characters
                .map(|it| {
                    if it.is_ascii_whitespace() && it != ' ' {
                        it
                    } else {
                        '*'
                    }
                })
                .collect()
        } else {
            characters.collect()
        }
    }

    /// Decides [`letter_keys`](Self::letter_keys) for a moment that is beginning.
    pub fn update(&mut self, tick: u32, engine: &dyn EngineView) {
        // A key that is released while the window has no focus sends no event.
        self.keys_down.retain(|&[code, physical]| {
            let sources = [InputSource::Key(code), InputSource::PhysicalKey(physical)];
            engine.is_typing() || sources.iter().any(|key| engine.read(key).pressed())
        });
        self.hides_keys = self.is_hidden
            && (tick < self.edges_until || !self.keys_down.is_empty() || engine.is_typing());
    }
}

/// A typed key as a star, so that a replayed text field gets text of the right length. A shortcut
/// such as select-all types nothing, and stays.
pub(super) fn masked(event: &Event) -> Event {
    use EventField::{CtrlPressed, Device, Echo, MetaPressed, Pressed, Unicode};
    if event.int(Unicode) == 0 && (event.flag(CtrlPressed) || event.flag(MetaPressed)) {
        return event.clone();
    }
    // A key that has no character, as one that a script makes, must type nothing in the replay either.
    let character = if event.int(Unicode) == 0 { 0 } else { b'*' };
    let mut star = Event::new(EventKind::Key).with_int(Unicode, character);
    star.in_window = true;
    let kept = [Pressed, Echo, Device].into_iter();
    kept.fold(star, |star, field| star.with_int(field, event.int(field)))
}
