//! What is left to do of the hooks that are under way.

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
    /// The next item is the last.
    stack: Vec<AgendaItem<Stage>>,
    added: Vec<AgendaItem<Stage>>,
}

impl<Stage> Default for Agenda<Stage> {
    fn default() -> Self {
        Self {
            stack: Vec::new(),
            added: Vec::new(),
        }
    }
}

impl<Stage> Agenda<Stage> {
    /// Starts a hook or a script's call. [`next`](Self::next) must then be called until it ends.
    pub fn begin_hook(&mut self) {
        self.stack.push(AgendaItem::EndOfHook);
    }

    pub fn stage(&mut self, stage: Stage) {
        self.added.push(AgendaItem::Stage(stage));
    }

    pub fn stages(&mut self, stages: impl IntoIterator<Item = Stage>) {
        self.added.extend(stages.into_iter().map(AgendaItem::Stage));
    }

    pub fn request(&mut self, request: Request) {
        self.added.push(AgendaItem::Request(request));
    }

    pub fn guards(&mut self, point: GuardPoint) {
        self.request(Request::RunGuards(point));
    }

    pub fn seed(&mut self, point: SeedPoint) {
        self.added.push(AgendaItem::Seed(point));
    }

    /// Drops the stages that would have followed the running one.
    pub fn skip_rest_of_hook(&mut self) {
        let is_end = |item: &AgendaItem<Stage>| matches!(item, AgendaItem::EndOfHook);
        let end = self.stack.iter().rposition(is_end);
        self.stack.truncate(end.map_or(0, |end| end + 1));
    }

    pub fn next(&mut self) -> AgendaItem<Stage> {
        self.stack.extend(self.added.drain(..).rev());
        self.stack.pop().unwrap_or(AgendaItem::EndOfHook)
    }

    /// The requests that have just been added, for a session that is ending.
    pub fn into_added_requests(self) -> Vec<Request> {
        let requests = self.added.into_iter().filter_map(|item| match item {
            AgendaItem::Request(request) => Some(request),
            _ => None,
        });
        requests.collect()
    }
}
