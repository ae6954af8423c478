//! What a recording does with an event: the window's, a listener's, or a node's held-back signal.
//!
//! An unchanged game's events are stored as they leave the window, since any node may take them. A
//! game that uses `SReplay` stores only those that reach its listeners. Each gets a moment of its
//! own, unless it comes during a tick.

use super::RecordSession;
use super::stage::RecordStage;
use super::typed_text::{SettledLetter, masked};
use crate::Value;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::hook::IncomingEvent;
use crate::replay::session::lockstep::Lockstep;
use crate::replay::session::request::Request;
use crate::replay::{Event, ReservedKey};

impl RecordSession {
    /// Stores one held-back signal and has it emitted, and then looks for the next.
    pub(super) fn record_node_signal(&mut self, engine: &mut dyn EngineView) {
        if self.scene.is_load_pending || self.scene.awaits_frame {
            return;
        }
        if let Some(signal) = engine.next_node_signal() {
            self.add_event(signal.to_event(), engine);
            self.agenda.request(Request::EmitNodeSignal(signal));
            (self.agenda).stages([RecordStage::CloseMoment, RecordStage::RecordNodeSignals]);
        }
    }

    /// An event is leaving the window. Any recording follows what it touches and what is typed.
    pub(super) fn window_event(
        &mut self,
        incoming: &dyn IncomingEvent,
        engine: &mut dyn EngineView,
    ) {
        let (moments, passing) = (&mut self.moments, &mut self.passing_event);
        let Some(event) =
            passing.leaves_window(incoming, &mut moments.typed_text, moments.tick, engine)
        else {
            return;
        };
        if moments.is_unchanged_game()
            && let Some(stored) = event.for_unchanged_game
        {
            let pasted = engine.pasted_text(&stored);
            self.add_event(stored, engine);
            if let Some(text) = pasted
                && self.moments.is_in_event()
            {
                let text = Value::String(self.moments.typed_text.stored_form(&text));
                self.moments
                    .recorder
                    .add_reserved(ReservedKey::Pasted, text);
            }
        }
        if self.lockstep.is_some() || !event.is_motion {
            self.wake_after_handlers(engine);
        }
    }

    /// Takes the last letter out again, if the game has taken it for text.
    pub(super) fn settle_letter(&mut self, engine: &mut dyn EngineView) {
        let moments = &mut self.moments;
        match moments.typed_text.settle_suspect(moments.tick, engine) {
            None => {}
            Some(SettledLetter::Typed(letter)) => {
                let star = moments.is_unchanged_game().then(|| masked(&letter));
                moments.recorder.replace_event(&letter, star);
                self.flush_stream();
            }
            // Its actions were left out of its moment while it was in doubt.
            Some(SettledLetter::Control) if moments.is_in_event() => moments.sample(engine),
            Some(SettledLetter::Control) => {}
        }
    }

    /// An event's handlers may change the scene or the clock, and nothing else tells when they are done.
    pub(super) fn wake_after_handlers(&mut self, engine: &dyn EngineView) {
        if !engine.is_in_tick() {
            self.agenda.request(Request::WakeBetweenTicks);
        }
    }

    /// An event has come through the tree untaken, and goes to the listeners next.
    pub(super) fn unhandled_event(
        &mut self,
        incoming: &dyn IncomingEvent,
        engine: &mut dyn EngineView,
    ) {
        let (moments, passing) = (&mut self.moments, &mut self.passing_event);
        if !moments.is_unchanged_game()
            && let Some(event) =
                passing.reaches_listeners(incoming, &mut moments.typed_text, moments.tick, engine)
            // A letter that nobody hears can only give away what was typed elsewhere.
            && (!event.is_character_key() || engine.has_listeners())
        {
            self.add_event(event, engine);
        }
    }

    /// Stores `event`, whose handlers run next. Nothing is stored before the scene is loaded.
    pub(super) fn add_event(&mut self, mut event: Event, engine: &mut dyn EngineView) {
        if !self.scene.is_load_pending {
            // The frame that follows a scene's arrival is not stored, so this tells its two sides apart.
            event.early = self.scene.awaits_frame
                && (self.lockstep.as_ref()).is_some_and(Lockstep::is_between_frames);
            self.game_clock.show(engine, &mut self.agenda);
            self.scene.is_arriving = false;
            self.open_moment(engine);
            let is_motion = event.is_motion();
            self.moments.add_event(event, engine, &mut self.agenda);
            // A fast mouse moves thousands of times a second, and the next tick writes those.
            if !is_motion {
                self.flush_stream();
            }
        }
    }
}
