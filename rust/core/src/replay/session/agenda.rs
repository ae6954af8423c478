//! What is left to do of the hooks that are under way.
//!
//! A session cannot call the engine, so it cannot wait for a request's effect in the middle of a
//! function. It puts the rest of its work here as further stages, which come back to it after the
//! extension has carried out the requests before them.

use super::guard_point::GuardPoint;
use super::request::Request;
use super::seeds::SeedPoint;

/// One item of an [`Agenda`].
#[derive(Debug)]
pub(super) enum AgendaItem<Stage> {
    /// A part of the session's own logic. It reads the engine as the requests before it left it.
    Stage(Stage),
    Request(Request),
    /// Becomes a [`Request::Seed`].
    Seed(SeedPoint),
    /// Hooks nest, since a request can flush events. This keeps the inner hook's items apart.
    EndOfHook,
}

/// The stages and requests that are still to come. Those that a stage adds go before all others,
/// in the order in which it adds them, as the statements of a called function would.
#[derive(Debug)]
pub(super) struct Agenda<Stage> {
    /// The next item is the last, once those that have just been added are turned round.
    stack: Vec<AgendaItem<Stage>>,
    /// How many at the end have just been added, and are still in the order of their adding.
    added: usize,
}

impl<Stage> Default for Agenda<Stage> {
    fn default() -> Self {
        Self {
            stack: Vec::new(),
            added: 0,
        }
    }
}

impl<Stage> Agenda<Stage> {
    /// Starts a hook or a script's call. [`next`](Self::next) must then be called until it ends.
    pub fn begin_hook(&mut self) {
        self.stack
            .insert(self.stack.len() - self.added, AgendaItem::EndOfHook);
    }

    pub fn stage(&mut self, stage: Stage) {
        self.add(AgendaItem::Stage(stage));
    }

    pub fn stages(&mut self, stages: impl IntoIterator<Item = Stage>) {
        stages.into_iter().for_each(|stage| self.stage(stage));
    }

    pub fn request(&mut self, request: Request) {
        self.add(AgendaItem::Request(request));
    }

    /// Has the guards act at `point`.
    pub fn guards(&mut self, point: GuardPoint) {
        self.request(Request::RunGuards(point));
    }

    /// The seed is worked out when its turn comes, and not now.
    pub fn seed(&mut self, point: SeedPoint) {
        self.add(AgendaItem::Seed(point));
    }

    /// Drops the stages that would have followed the running one.
    pub fn skip_rest_of_hook(&mut self) {
        let is_end = |item: &AgendaItem<Stage>| matches!(item, AgendaItem::EndOfHook);
        let older = self.stack.len() - self.added;
        let end = self.stack[..older].iter().rposition(is_end);
        self.stack.drain(end.map_or(0, |end| end + 1)..older);
    }

    /// Takes the item whose turn it is. With none left, every hook has ended.
    pub fn next(&mut self) -> AgendaItem<Stage> {
        let older = self.stack.len() - std::mem::take(&mut self.added);
        self.stack[older..].reverse();
        self.stack.pop().unwrap_or(AgendaItem::EndOfHook)
    }

    /// The requests that have just been added, for a session that is ending.
    pub fn into_added_requests(mut self) -> Vec<Request> {
        let requests = self
            .stack
            .drain(self.stack.len() - self.added..)
            .filter_map(|item| match item {
                AgendaItem::Request(request) => Some(request),
                _ => None,
            });
        requests.collect()
    }

    #[inline]
    fn add(&mut self, item: AgendaItem<Stage>) {
        self.stack.push(item);
        self.added += 1;
    }
}
