//! Asking a job's questions as the run goes on, and noting what they give.
//!
//! A question is an expression, with one of three ways of asking it. A watched one has each new
//! value noted. One that is expected, or that the run goes on until, is noted once, when it first
//! holds. The probe asks after every tick and frame, and decides from the answers whether to end
//! the run.

use std::path::{Path, PathBuf};

use ghost_core::debug::{Asking, Job, Note};
use godot::classes::RenderingServer;
use godot::prelude::*;

use super::condition::Condition;
use super::notes::Notes;
use crate::engine::variant::to_gstring;
use crate::replay::scene;

/// The questions of a job, in the job's order, by which notes refer to them.
pub(super) struct Answers {
    asked: Vec<Asked>,
    /// Where to save a picture of the moment at which a question ends the run.
    picture: Option<PathBuf>,
}

/// One question, and what it has given so far.
struct Asked {
    condition: Condition,
    /// What the job wants to know of it.
    asking: Asking,
    /// Whether it has been true. From then on it is not evaluated again. A watched one never sets
    /// this.
    has_held: bool,
    /// For a watched one, the value that was last noted. It is kept as text, since an array or a
    /// dictionary can change in place.
    last_value: Option<String>,
}

impl Answers {
    /// Fails with the note on the first question that is no expression.
    pub fn new(job: &Job) -> Result<Self, Note> {
        let asked = job.questions.iter().enumerate().map(|(question, it)| {
            Ok(Asked {
                condition: Condition::parse(&it.expression)
                    .map_err(|cause| Note::Unanswerable { question, cause })?,
                asking: it.asking,
                has_held: false,
                last_value: None,
            })
        });
        Ok(Self {
            asked: asked.collect::<Result<_, Note>>()?,
            picture: job.picture.clone(),
        })
    }

    /// Evaluates the questions after `tick`. This can run scripts.
    pub fn ask(&mut self, tree: &Gd<SceneTree>, tick: u32, notes: &mut Notes) {
        for (question, asked) in self.asked.iter_mut().enumerate() {
            if asked.asking == Asking::Watch {
                let value = asked.condition.value(tree).map(|it| it.to_string());
                if let Some(value) = value.filter(|it| Some(it) != asked.last_value.as_ref()) {
                    asked.last_value = Some(value.clone());
                    notes.add(&Note::Changed {
                        question,
                        tick,
                        value,
                    });
                }
            } else if !asked.has_held && asked.condition.holds(tree) {
                asked.has_held = true;
                notes.add(&Note::Held { question, tick });
                if let (Asking::Until, Some(path)) = (asked.asking, &self.picture) {
                    save_picture(tree, path);
                }
            }
        }
    }

    /// Whether a question has held that the run was to go on until.
    pub fn end_the_run(&self) -> bool {
        (self.asked.iter()).any(|it| it.asking == Asking::Until && it.has_held)
    }

    /// Whether something is expected, and all of that has held.
    pub fn are_as_expected(&self) -> bool {
        let mut expected = self.asked.iter().filter(|it| it.asking == Asking::Expect);
        expected.clone().count() > 0 && expected.all(|it| it.has_held)
    }

    /// Notes each question that never had a value. Call it when the run is over.
    pub fn note_unanswered(&self, notes: &mut Notes) {
        for (question, asked) in self.asked.iter().enumerate() {
            if let Some(cause) = asked.condition.unanswered() {
                notes.add(&Note::Unanswerable { question, cause });
            }
        }
    }
}

/// Draws the game as it is, since the window still shows the frame before. Whoever asked for the
/// picture reports a file that is missing.
fn save_picture(tree: &Gd<SceneTree>, path: &Path) {
    RenderingServer::singleton().force_draw();
    let texture = scene::root_of(tree).get_texture();
    if let Some(image) = texture.and_then(|it| it.get_image()) {
        image.save_png(&to_gstring(&path.to_string_lossy()));
    }
}
