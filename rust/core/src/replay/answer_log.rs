//! What the machine told an unchanged game: the time, the language, how far a load has got.
//!
//! An answer is found again by its question, its tick, the part of that tick, and how often the
//! question had been asked in that part. Only answers that differ from the last are stored. A game
//! that has gained a question, such as in a `print`, therefore still gets the same answers to its
//! others, as long as those did not change within one part.

use std::collections::VecDeque;

use crate::Value;

/// A stretch of the time from one tick's end to the next one's. They come in this order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TickPart {
    /// Up to the frame's nodes, and the arrival of the recording's scene.
    #[default]
    BeforeFrame,
    /// The frame.
    Frame,
    /// Events, and the next tick's contact handlers.
    AfterFrame,
    /// The tick's nodes.
    Tick,
}

/// Which part of a tick, as its number, and which call in it.
type Place = (u8, u32);

/// The answers to one question.
#[derive(Debug, Clone, Default)]
pub struct AnswerLog {
    /// The answer that is in force.
    last: Option<Value>,
    /// The place of the next call.
    place: Place,
    /// While recording, the changes of this tick so far. In a playback, those that are still to come.
    /// A whole number that follows another is their difference, so a counter costs next to nothing.
    changes: VecDeque<(Place, Value)>,
    /// How many calls have been given `last`, in this part.
    repeats: u32,
}

impl AnswerLog {
    /// Whether the question has been asked in `part` already, and what it was told last.
    pub fn last_in(&self, part: TickPart) -> Option<&Value> {
        if self.place.0 == part as u8 && self.place.1 > 0 {
            self.last.as_ref()
        } else {
            None
        }
    }

    /// Notes the answer that the game has been given.
    pub fn write(&mut self, part: TickPart, answer: Value) {
        let place = self.count_call(part);
        if self.last.as_ref() != Some(&answer) {
            let change = match (&self.last, &answer) {
                (Some(Value::Int(last)), Value::Int(now)) => Value::Int(now.wrapping_sub(*last)),
                _ => answer.clone(),
            };
            self.changes.push_back((place, change));
            self.last = Some(answer);
        }
    }

    /// Ends a recorded tick, and returns what it stores, if anything.
    pub fn take_tick(&mut self) -> Option<Value> {
        self.place = Place::default();
        let changes = self.changes.drain(..).flat_map(|((part, call), answer)| {
            [Value::Int(i64::from(call) << 2 | i64::from(part)), answer]
        });
        let changes = Vec::from_iter(changes);
        (!changes.is_empty()).then_some(Value::Array(changes))
    }

    /// Begins a replayed tick, with what [`take_tick`](Self::take_tick) gave for it.
    pub fn begin_tick(&mut self, stored: Option<&Value>) {
        while let Some((_, unasked)) = self.changes.pop_front() {
            self.apply(unasked);
        }
        (self.place, self.repeats) = (Place::default(), 0);
        let Some(Value::Array(items)) = stored else {
            return;
        };
        for pair in items.chunks_exact(2) {
            if let [Value::Int(place), answer] = pair {
                let place = (*place as u8 & 3, (place >> 2) as u32);
                self.changes.push_back((place, answer.clone()));
            }
        }
    }

    /// The recorded answer to the next call. `None` until the recording has one.
    pub fn read(&mut self, part: TickPart) -> Option<&Value> {
        let place = self.count_call(part);
        self.repeats = self.repeats.saturating_add(1);
        while let Some((_, answer)) = self.changes.pop_front_if(|(from, _)| *from <= place) {
            self.apply(answer);
        }
        self.last.as_ref()
    }

    /// By how many calls a playback has outrun the recording, in what looks like a loop that waits
    /// for the answer to change. A clock must then go on, or the game would hang.
    pub fn overrun(&self) -> u32 {
        /// More calls than a machine makes in the millisecond for which a clock stands.
        const PATIENCE: u32 = 200_000;
        self.repeats.saturating_sub(PATIENCE)
    }

    /// Puts a stored change in force.
    fn apply(&mut self, change: Value) {
        self.repeats = 0;
        self.last = Some(match (&self.last, change) {
            (Some(Value::Int(last)), Value::Int(step)) => Value::Int(last.wrapping_add(step)),
            (_, answer) => answer,
        });
    }

    /// Returns the place of this call.
    fn count_call(&mut self, part: TickPart) -> Place {
        if self.place.0 != part as u8 {
            (self.place, self.repeats) = ((part as u8, 0), 0);
        }
        let next = (self.place.0, self.place.1.saturating_add(1));
        std::mem::replace(&mut self.place, next)
    }
}

#[cfg(test)]
mod tests {
    use super::TickPart::{Frame, Tick};
    use super::*;

    fn replayed(written: &[(TickPart, i64)], asked: &[TickPart]) -> Vec<i64> {
        let (mut live, mut replay) = (AnswerLog::default(), AnswerLog::default());
        for &(part, answer) in written {
            live.write(part, Value::Int(answer));
        }
        replay.begin_tick(live.take_tick().as_ref());
        let answers = asked.iter().map(|&part| match replay.read(part) {
            Some(&Value::Int(answer)) => answer,
            other => panic!("{other:?}"),
        });
        answers.collect()
    }

    #[test]
    fn each_call_gets_its_own_answer() {
        let written = [(Frame, 1), (Frame, 1), (Frame, 2), (Tick, 3)];
        assert_eq!(
            replayed(&written, &[Frame, Frame, Frame, Tick]),
            [1, 1, 2, 3]
        );
    }

    #[test]
    fn a_call_more_or_less_does_not_shift_the_next_part() {
        let written = [(Frame, 1), (Frame, 2), (Tick, 3)];
        assert_eq!(
            replayed(&written, &[Frame, Frame, Frame, Tick]),
            [1, 2, 2, 3]
        );
        assert_eq!(replayed(&written, &[Frame, Tick]), [1, 3]);
    }

    #[test]
    fn an_answer_that_stays_the_same_is_stored_once() {
        let mut log = AnswerLog::default();
        for is_first in [true, false] {
            log.write(Tick, Value::Int(4));
            assert_eq!(log.take_tick().is_some(), is_first);
        }
    }
}
