//! Showing a replayed game in the player's language, since texts decide layouts and so what a click
//! lands on.

use ghost_core::replay::session::GuardPoint;
use godot::classes::TranslationServer;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    const LONGEST: usize = 64;
    let recorded = &session.environment.locale;
    // The text comes from a file, and the engine would take anything.
    let is_locale = (1..=LONGEST).contains(&recorded.len())
        && recorded
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_');
    if session.role != Role::Playing || !session.rules.answers_questions || !is_locale {
        return None;
    }
    let server = TranslationServer::singleton();
    let own = server.get_locale();
    session.undo_later(&server, move |_| set_locale(&own));
    Some(Box::new(Language(recorded.into())))
}

/// The recorded locale, which is that of whoever played.
struct Language(GString);

impl DesyncGuard for Language {
    fn run(&self, point: GuardPoint, _: &GuardSession) {
        // The game may have changed it before a seek goes back.
        if matches!(point, GuardPoint::Began | GuardPoint::SceneUnloaded) {
            set_locale(&self.0);
        }
    }
}

/// Sets the locale only if it differs, since every node is told of a change.
fn set_locale(locale: &GString) {
    if TranslationServer::singleton().get_locale() != *locale {
        TranslationServer::singleton().set_locale(locale);
    }
}
