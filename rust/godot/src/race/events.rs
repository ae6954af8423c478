//! How a race's calls, ticks and notifications reach its session.
//!
//! There are three ways in. [`GhostRace::update`] is for scripts and the end of a tick: it catches up
//! with the properties, does the work, and lets handlers run. [`GhostRace::change`] is the same for a
//! caller that is borrowed. [`GhostRace::note`] only tells the referee, and is for what comes several
//! times a frame.

use ghost_core::race::referee::RaceEvent;
use ghost_core::race::{LapTimer, VoidReason};
use godot::classes::Engine;
use godot::prelude::*;

use super::node::GhostRace;
use super::session::RaceSession;
use super::{handover, source};
use crate::engine::lifecycle::{LifecycleEvent, LifecycleListener};
use crate::engine::requests::perform_requests;
use crate::replay;

/// The race's place in a tick or a frame: after the game's nodes and the recorder, and before
/// `SReplay`'s last hook node, which has `i32::MAX`.
const PRIORITY: i32 = i32::MAX - 1;

impl LifecycleListener for GhostRace {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        match event {
            LifecycleEvent::Tick(delta) => Self::tell(this, RaceEvent::TickEnds { delta }),
            LifecycleEvent::Frame(_) => this.bind_mut().note(RaceEvent::FrameEnds),
            _ if Engine::singleton().is_editor_hint() => {}
            LifecycleEvent::EnteredTree => this.bind_mut().enter_tree(),
            LifecycleEvent::Ready => {
                this.bind_mut().take_players_choice();
                // Later, so that the scene's scripts can set the level and connect their handlers.
                defer(&this, |this| Self::update(this, RaceSession::prepare));
            }
            LifecycleEvent::ExitingTree if this.bind().session.is_some() => {
                // A race that is only reparented is back by then, and its run goes on.
                defer(&this, |this| {
                    if !this.is_inside_tree() {
                        Self::tell(this, RaceEvent::Abandon);
                    }
                });
                // A handler could not change the tree now, so signals wait, but for a failed save:
                // this may be the last chance to tell of it.
                if this.bind_mut().change(RaceSession::exit_tree) {
                    perform_requests(&mut this);
                }
            }
            LifecycleEvent::ExitingTree => {}
        }
    }
}

impl GhostRace {
    /// Has the session do `work`, and then performs the referee's requests with no borrow held. The
    /// session is made if there is none. A handler may have freed the race by the time this
    /// returns.
    pub(super) fn update<T>(
        mut this: Gd<Self>,
        work: impl FnOnce(&mut RaceSession, &Self) -> T,
    ) -> T {
        let result = this.bind_mut().change(work);
        perform_requests(&mut this);
        result
    }

    /// [`Self::update`] with one event.
    pub(crate) fn tell(this: Gd<Self>, event: RaceEvent) {
        Self::update(this, |session, race| session.tell(event, race));
    }

    /// [`Self::update`] without the requests. They stay queued, for the caller or for a loop that
    /// is already performing them.
    pub(super) fn change<T>(&mut self, work: impl FnOnce(&mut RaceSession, &Self) -> T) -> T {
        self.name_level();
        // The session reads the race's properties while it changes itself, so it is taken out
        // meanwhile.
        let session = self.session.take();
        let mut session = session.unwrap_or_else(|| Box::new(RaceSession::new(self)));
        session.begin_call(self);
        let result = work(&mut session, self);
        session.end_call(self);
        self.session = Some(session);
        result
    }

    /// Lends out the session as it is, without catching up with the properties. `None` if there is
    /// none yet.
    pub(super) fn with_session<T>(
        &mut self,
        work: impl FnOnce(&mut RaceSession, &Self) -> T,
    ) -> Option<T> {
        let mut session = self.session.take()?;
        let result = work(&mut session, self);
        self.session = Some(session);
        Some(result)
    }

    /// Passes on an event that comes often, and that no setting or file bears on.
    pub(super) fn note(&mut self, event: RaceEvent) {
        self.with_session(|session, race| session.tell(event, race));
    }

    /// Tells the referee that a tick begins, before the game's nodes have it. The tick watch calls
    /// this, also while the tree is paused.
    pub(super) fn begin_tick(mut this: Gd<Self>, delta: f64) {
        this.bind_mut().note(RaceEvent::TickBegins { delta });
        // A verifier counts a paused tick on the lap's clock if a timer of the game's runs in it.
        if this.bind().has_running_lap() && replay::verify::see_running_lap() {
            this.bind_mut().note(RaceEvent::GameRunsInPause);
        }
        perform_requests(&mut this);
    }

    /// The node whose laps it times, if that is in the tree.
    pub(crate) fn character(mut this: Gd<Self>) -> Option<Gd<Node>> {
        let root = this
            .bind_mut()
            .with_session(|session, race| session.target.root(race));
        Some(root??.node())
    }

    /// The lap's clock, or `None` until the race is first used.
    pub(super) fn timer(&self) -> Option<&LapTimer> {
        Some(self.session.as_ref()?.referee.timer())
    }

    /// Unlike `is_running()`, this never makes a session, and so takes over no run.
    pub(super) fn has_running_lap(&self) -> bool {
        self.timer().is_some_and(LapTimer::is_running)
    }

    /// Whether the race would take over a run that the last scene has left waiting.
    pub(super) fn may_continue_a_run(&self) -> bool {
        self.continue_across_scenes
            && !self.has_running_lap()
            && !Engine::singleton().is_editor_hint()
    }

    /// Whether the race has a session, in a running game. Setters ask this, since they are also
    /// called while a scene is loaded or edited.
    pub(super) fn is_begun(&self) -> bool {
        self.session.is_some() && !Engine::singleton().is_editor_hint()
    }

    /// [`Self::update`] for a setter, which must not be what makes the session.
    pub(super) fn update_if_begun(this: Gd<Self>, work: impl FnOnce(&mut RaceSession, &Self)) {
        if this.bind().is_begun() {
            Self::update(this, work);
        }
    }

    /// Asks for ticks and frames. A race that is reparented comes here again, with its session.
    fn enter_tree(&mut self) {
        let node = self.node();
        self.lifecycle.follow_on_main_thread(&node);
        self.lifecycle.set_priority(PRIORITY);
        self.lifecycle.set_ticks(true);
        self.lifecycle.set_frames(true);
        self.level_name.note_race_moved();
        if let Some(session) = &mut self.session {
            session.is_leaving = false;
        }
    }

    /// Names the level after its scene, if `level_id` is empty. A run keeps the name of the scene
    /// that it started in, also when it is carried into another.
    fn name_level(&mut self) {
        if !self.level_id.is_empty() || self.has_running_lap() || !self.base().is_inside_tree() {
            return;
        }
        let node = self.node();
        if self.continue_across_scenes
            && let Some(name) = handover::waiting_scene_name(&node)
        {
            self.level_name.keep(name);
        } else {
            self.level_name.update(&node);
        }
    }

    /// Reads the remembered choice of ghost, if the race uses that. It leaves `source` alone.
    pub(super) fn read_players_choice(&mut self) {
        self.players_choice = self
            .use_remembered_source
            .then(source::remembered)
            .flatten();
    }

    /// Makes the remembered choice the race's `source`, if there is one.
    fn take_players_choice(&mut self) {
        self.read_players_choice();
        if let Some(source) = self.players_choice {
            self.source = source as i64;
        }
    }

    /// Tells a running lap of a pause or a loss of the focus, and lets the handlers run.
    ///
    /// It is for notifications, in which gdext has the race borrowed. Handlers may run under that
    /// borrow, since Godot frees no node while it passes a notification down the tree.
    pub(super) fn interrupt(&mut self, reason: VoidReason) {
        if self.is_begun() && self.has_running_lap() {
            self.change(|session, race| session.tell(RaceEvent::Interrupted(reason), race));
            let mut this = self.to_gd();
            // While this guard lives, gdext lets the handlers borrow the race again.
            let _lent = self.base_mut();
            perform_requests(&mut this);
        }
    }
}

/// Calls `work` at the end of this frame or tick, unless the race has been freed by then.
fn defer(race: &Gd<GhostRace>, work: fn(Gd<GhostRace>)) {
    let id = race.instance_id();
    let call = move |_: &[&Variant]| _ = Gd::try_from_instance_id(id).map(work);
    Callable::from_linked_fn("deferred", race, call).call_deferred(&[]);
}
