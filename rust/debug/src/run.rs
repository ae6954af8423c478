//! What one run has reported.

use ghost_core::Limits;
use ghost_core::debug::{Job, Note, Problem};
use ghost_core::replay::Replay;

use crate::{Error, Result};

/// A run that is over.
#[derive(Debug, Default)]
pub struct Run {
    /// All that the game told, and a problem for a crash or a hang.
    pub notes: Vec<Note>,
    /// The file of its recording, if it made one.
    pub recording: Vec<u8>,
    /// How many ticks it is known to have run.
    pub ticks: u32,
    /// Whether we ended it early, so that what it did not show means nothing.
    pub was_stopped: bool,
}

impl Run {
    /// What went wrong, in order.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> + Clone {
        self.notes.iter().filter_map(|note| match note {
            Note::Problem(problem) => Some(problem),
            _ => None,
        })
    }

    /// The tick after which the question with this index first held.
    pub fn held_at(&self, index: usize) -> Option<u32> {
        self.notes.iter().find_map(|note| match *note {
            Note::Held { question, tick } if question == index => Some(tick),
            _ => None,
        })
    }

    /// Whether the game closed itself.
    pub fn has_quit(&self) -> bool {
        (self.notes.iter()).any(|note| matches!(note, Note::Ended { has_quit: true, .. }))
    }

    /// Fails if one of the job's questions never had a value.
    pub fn check_answers(&self, job: &Job) -> Result<()> {
        for note in &self.notes {
            if let Note::Unanswerable { question, cause } = note
                && let Some(question) = job.questions.get(*question)
            {
                let (expression, cause) = (question.expression.clone(), cause.clone());
                return Err(Error::Expression { expression, cause });
            }
        }
        Ok(())
    }

    /// What the user should know before believing the run's result.
    pub fn caveats(&self) -> Vec<String> {
        let caveat = |note: &Note| match note {
            Note::Deaf => Some("this Godot cannot tell of errors; that takes 4.5 or later".into()),
            Note::LacksSaves => Some("the replay was made with saves that it does not have".into()),
            Note::Desync(tick) => Some(format!(
                "the replay desynced at tick {tick}, so from there on this is another run than the \
                 recorded one"
            )),
            _ => None,
        };
        self.notes.iter().filter_map(caveat).collect()
    }

    /// Its recording. It fails if the game ended before it had written one.
    pub fn replay(&self) -> Result<Replay> {
        Ok(Replay::from_bytes(&self.recording, &Limits::FORMAT)?)
    }
}
