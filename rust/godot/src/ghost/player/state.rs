//! Moves a `GhostPlayer`'s playhead, and decides what its view does next and which signals are due.
//!
//! The view can run the game's scripts, so it is handed out with each request and comes back after
//! it. A call that arrives meanwhile leaves a note, which is acted on when the view returns.

use std::collections::VecDeque;
use std::sync::Arc;

use ghost_core::ghost::layout::CLIP;
use ghost_core::ghost::{EventIndices, Ghost, Playback};
use godot::classes::Engine;
use godot::prelude::*;

use super::puppet_view::{PoseRequest, PuppetNeed, PuppetView, StepTime, ViewChange, ViewSettings};
use super::request::{PlayerRequest, Refresh, RequestOutcome};
use crate::engine::variant::{to_gstring, to_variant};
use crate::ghost::playback::MainLoopState;
use crate::kinds::Continuity;
use crate::scene::SceneLibrary;

/// How often the view is updated in a row for handlers that keep changing it, so that they cannot
/// hang the game. The next step goes on from there.
const MOST_UPDATES: u8 = 5;

/// The signals of one step that have yet to be emitted. A handler may step the player again, so there
/// can be several.
struct DueSignals {
    /// Those of the run's events that are left, in order.
    events: EventIndices,
    /// Whether `finished` follows those events.
    finished: bool,
    /// The playback's count of jumps at that step. With another count, the signals are dropped.
    jumps: u32,
}

/// A player's playback, and the notes from which its requests are made.
pub(super) struct PlayerState {
    /// The playhead and its modes. Changing it directly leaves no note for the view.
    pub(super) playback: Playback,
    main_loop: MainLoopState,
    /// The run that the playhead is set for. The view may still be matched to an earlier one.
    ghost: Option<Arc<Ghost>>,
    /// Whether that run is of a whole level.
    pub(super) is_clip: bool,
    /// `None` while a request has it.
    view: Option<Box<PuppetView>>,
    /// The puppet's root, which is known here even while a request has the view.
    puppet: Option<InstanceId>,
    /// Whether the node has been ready once. Before that, its paths may lead nowhere.
    is_ready: bool,
    /// The most that the view has to catch up with, or `None` if it is up to date.
    change: Option<ViewChange>,
    /// How much a puppet is needed for that change. Each update of the view resets it.
    need: PuppetNeed,
    /// A step's pose that the view could not take under the borrow.
    step: Option<PoseRequest>,
    /// Whether the view has to follow the game in a step that played nothing.
    is_standing_due: bool,
    /// Whether the node has left the tree, and the view still has things of the game's.
    is_release_due: bool,
    /// The node at `source_path`, until a request has noted how it looks at rest.
    original_to_note: Option<(Gd<Node>, SceneLibrary)>,
    /// How often the view has been updated in a row; see [`MOST_UPDATES`].
    updates: u8,
    /// An entry for each step that may have signals left to emit, the oldest first.
    signals: VecDeque<DueSignals>,
    /// A handler's own calls emit nothing until it returns, so that handlers never nest.
    is_emitting: bool,
}

impl Default for PlayerState {
    fn default() -> Self {
        Self {
            playback: Playback::default(),
            main_loop: MainLoopState::default(),
            ghost: None,
            view: Some(Box::default()),
            puppet: None,
            is_ready: false,
            change: None,
            need: PuppetNeed::IfOwn,
            step: None,
            is_standing_due: false,
            is_clip: false,
            is_release_due: false,
            original_to_note: None,
            updates: 0,
            signals: VecDeque::new(),
            is_emitting: false,
        }
    }
}

impl PlayerState {
    /// `None` if there is none yet, or the game has freed it.
    pub(super) fn puppet(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.puppet?).ok()
    }

    /// What the run has and the puppet lacks. It is empty for a script that asks while a request
    /// has the view.
    pub(super) fn missing_names(&self) -> PackedStringArray {
        let names = self.view.iter().flat_map(|view| view.missing());
        names.map(|name| to_gstring(name)).collect()
    }

    /// Changes the run and keeps the position. With none, playback stops. Either way the signals
    /// that are still due are dropped.
    pub(super) fn set_ghost(&mut self, ghost: Option<Arc<Ghost>>) {
        match &ghost {
            Some(ghost) => self.playback.set_duration(ghost.duration()),
            None => self.stop(),
        }
        self.is_clip = ghost
            .as_ref()
            .is_some_and(|ghost| ghost.track(CLIP).is_some());
        self.ghost = ghost;
    }

    /// Takes `ghost` if it is another than the one that plays. Returns whether there is one.
    pub(super) fn renew_ghost(&mut self, ghost: Option<Arc<Ghost>>) -> bool {
        if ghost.as_ref().map(Arc::as_ptr) != self.ghost.as_ref().map(Arc::as_ptr) {
            self.set_ghost(ghost);
        }
        self.ghost.is_some()
    }

    /// Plays from `from` seconds. `node` is the player, whose place in the tick decides whether it
    /// has to make that tick up.
    pub(super) fn play(&mut self, from: f64, node: &Gd<Node>) {
        self.playback.play(from, self.main_loop.open_frame(node));
        self.note(ViewChange::Pose, PuppetNeed::Required);
    }

    /// Poses the ghost at `time`, and so starts it if it was stopped, though it does not play.
    pub(super) fn seek(&mut self, time: f64) {
        self.playback.seek(time);
        self.note(ViewChange::Pose, PuppetNeed::Required);
    }

    /// A player that was never started has nothing to hide, and makes no puppet for it.
    pub(super) fn stop(&mut self) {
        if self.playback.is_started() {
            self.note(ViewChange::Pose, PuppetNeed::IfOwn);
        }
        self.playback.stop();
    }

    /// Asks for a puppet that is matched to the run, unless there is one. Failing to make it is an
    /// error only once playback has started.
    pub(super) fn want_puppet(&mut self) {
        let is_current = self
            .view
            .as_ref()
            .is_none_or(|view| view.plays(self.ghost.as_ref()));
        if self.change.is_some() || self.puppet().is_none() || !is_current {
            let is_started = self.playback.is_started();
            self.note(
                ViewChange::Pose,
                if is_started {
                    PuppetNeed::Required
                } else {
                    PuppetNeed::Wanted
                },
            );
        }
    }

    /// Notes that a property has outdated the view by `change`. A player that has not started and
    /// has no puppet ignores that, unless it has a `target_path`: a ghost that the game built is
    /// hidden until it plays, so its player acts before any `play()`.
    pub(super) fn note_setting(&mut self, change: ViewChange, target_path: &NodePath) {
        if self.playback.is_started() {
            self.note(change, PuppetNeed::Required);
        } else if self.puppet.is_some() || (self.is_ready && !target_path.is_empty()) {
            self.note(change, PuppetNeed::IfOwn);
        }
    }

    pub(super) fn enter_tree(&mut self, node: &Gd<Node>) {
        self.main_loop.enter_tree(node);
    }

    /// Nothing is shown outside the tree, and the next step after coming back takes the puppet anew.
    pub(super) fn exit_tree(&mut self) {
        self.main_loop.exit_tree();
        self.is_release_due = true;
        if self.is_ready {
            self.note(ViewChange::Pose, PuppetNeed::IfOwn);
        }
    }

    /// `original` is the node at `source_path`, with the library that is to hold its scene.
    pub(super) fn ready(&mut self, original: Option<(Gd<Node>, SceneLibrary)>) {
        self.is_ready = true;
        self.original_to_note = original;
        self.note(ViewChange::Pose, PuppetNeed::IfOwn);
    }

    /// A physics tick of `delta` seconds, in which no pause holds the player.
    #[inline]
    pub(super) fn tick(&mut self, delta: f64) {
        let was_counted = |frame| self.main_loop.was_counted(frame);
        if let Some(seconds) = self.playback.seconds_for_tick(delta, was_counted) {
            self.step(seconds, StepTime::InTick);
        }
    }

    /// A drawn frame of `delta` seconds, in which no pause holds the player. It plays nothing
    /// unless the callback mode says so.
    pub(super) fn frame(&mut self, delta: f64) {
        match self.playback.seconds_for_frame(delta) {
            Some(seconds) => self.step(seconds, StepTime::OutsideTick),
            None => self.stand_still(),
        }
    }

    /// Plays `seconds`. A plain move of the root is made at once, and anything else is left as a
    /// request.
    #[inline]
    pub(super) fn step(&mut self, seconds: f64, step_time: StepTime) {
        let Some(played) = self.playback.advance(seconds) else {
            return self.stand_still();
        };
        // Where a loop starts over, the ghost must not slide back to the start.
        let continuity = if played.wrapped {
            Continuity::Jump
        } else {
            Continuity::Smooth
        };
        let pose = self.pose(continuity, step_time);
        match &mut self.view {
            Some(view) if self.change.is_none() => {
                if !view.move_root_only(pose) {
                    self.step = Some(pose);
                    self.change = view.pending_change();
                }
            }
            // The view is away or out of date, and is posed at the new time when it is next updated.
            _ => self.note(ViewChange::Pose, PuppetNeed::IfOwn),
        }
        // A run with no events queues nothing before its end, which keeps its steps free of
        // requests.
        if let Some(ghost) = self
            .ghost
            .as_ref()
            .filter(|ghost| played.finished || !ghost.events().is_empty())
        {
            self.signals.push_back(DueSignals {
                events: played.event_indices(ghost),
                finished: played.finished,
                jumps: self.playback.jumps(),
            });
        }
    }

    /// Whether a step has left anything that may run a script.
    #[inline]
    pub(super) fn has_requests(&self) -> bool {
        self.is_release_due
            || self.is_standing_due
            || self.step.is_some()
            || self.change.is_some()
            || !self.signals.is_empty()
    }

    /// Whether the next request may need the player's properties, which are read only then.
    pub(super) fn needs_settings(&self) -> bool {
        self.change.is_some() && self.step.is_none()
    }

    /// What to do next with no borrow held. `settings` are given if [`Self::needs_settings`] held.
    pub(super) fn next_request(&mut self, settings: Option<ViewSettings>) -> Option<PlayerRequest> {
        if let Some((original, library)) = self.original_to_note.take() {
            return Some(PlayerRequest::NoteRest(original, library));
        }
        // A script is calling from within a request that has the view. The loop that handed that
        // out picks up the notes when it returns.
        self.view.as_ref()?;
        // The order matters: what is the game's goes back first, then a step that is due is shown, then
        // the view is brought up to date. Signals come last, so that a handler sees the pose that it is
        // told of.
        if std::mem::take(&mut self.is_release_due) {
            return self.view.take().map(PlayerRequest::Release);
        }
        if let Some(pose) = self.step.take() {
            return Some(PlayerRequest::Step(self.view.take()?, pose));
        }
        if std::mem::take(&mut self.is_standing_due) {
            return self.view.take().map(PlayerRequest::StandStill);
        }
        // Only the main thread may add nodes to the tree. A call from another is shown by the next step.
        let can_update = self.main_loop.is_inside_tree() && godot::init::is_main_thread();
        if let Some(settings) = settings
            && can_update
            && self.updates < MOST_UPDATES
        {
            self.updates += 1;
            return self.update_view(settings);
        }
        self.updates = 0;
        let signal = (!self.is_emitting).then(|| self.next_signal())??;
        self.is_emitting = true;
        Some(signal)
    }

    /// Must follow each request, unless a script has freed the player.
    pub(super) fn end_request(&mut self, outcome: RequestOutcome) {
        match outcome {
            RequestOutcome::Nothing => {}
            RequestOutcome::Emitted => self.is_emitting = false,
            RequestOutcome::ViewReturned(view) => {
                self.puppet = view.root_id();
                self.view = Some(view);
            }
        }
    }

    /// Whether the game's pause holds it although it still gets steps. A clip is never held: it is
    /// meant to play while the game is paused, under whichever node lets it.
    #[inline]
    pub(super) fn is_held_by_pause(&self, node: impl FnOnce() -> Gd<Node>) -> bool {
        !self.is_clip && self.main_loop.is_held_by_pause(node)
    }

    /// Leaves a note for the next update of the view. Of several, the strongest stands.
    fn note(&mut self, change: ViewChange, need: PuppetNeed) {
        self.change = self.change.max(Some(change));
        self.need = self.need.max(need);
    }

    /// A step that plays nothing. A ghost that stands still goes on fading as the character comes
    /// and goes, and its sounds stop.
    pub(super) fn stand_still(&mut self) {
        let is_busy = self.playback.is_started() && !self.playback.playhead.is_playing();
        if let Some(view) = self
            .view
            .as_ref()
            .filter(|view| is_busy && view.follows_the_game())
        {
            self.is_standing_due = true;
            self.change = self.change.max(view.pending_change());
        }
    }

    /// Turns the notes into a request that takes the view.
    fn update_view(&mut self, settings: ViewSettings) -> Option<PlayerRequest> {
        let (change, view) = (self.change.take()?, self.view.take()?);
        let mut need = std::mem::replace(&mut self.need, PuppetNeed::IfOwn);
        if change == ViewChange::Style {
            return Some(PlayerRequest::Restyle(
                view,
                Box::new(settings),
                self.speed(),
            ));
        }
        // A player that has started needs a puppet, whatever the note asked for.
        if self.playback.is_started() {
            need = need.max(PuppetNeed::Wanted);
        }
        // The editor shows what is wrong as a warning on the node, and not as an error.
        if Engine::singleton().is_editor_hint() {
            need = need.min(PuppetNeed::Wanted);
        }
        let refresh = Refresh {
            settings,
            ghost: self.ghost.clone(),
            remakes_puppet: change == ViewChange::Puppet,
            need,
            pose: self.pose(Continuity::Jump, StepTime::OutsideTick),
        };
        Some(PlayerRequest::Refresh(view, Box::new(refresh)))
    }

    /// The oldest signal that is still due. A step's events come before its `finished`.
    fn next_signal(&mut self) -> Option<PlayerRequest> {
        loop {
            let due = self.signals.front_mut()?;
            // A handler that jumps, or changes the run, ends the signals of the step that it is in.
            let is_current = due.jumps == self.playback.jumps();
            if is_current
                && let Some(ghost) = &self.ghost
                && let Some(event) = due
                    .events
                    .next()
                    .and_then(|index| ghost.events().get(index))
            {
                let name = StringName::from(&to_gstring(&event.name));
                let arguments = vec![name.to_variant(), to_variant(&event.value)];
                return Some(PlayerRequest::Emit("event_reached", arguments));
            }
            if self.signals.pop_front()?.finished && is_current {
                return Some(PlayerRequest::Emit("finished", Vec::new()));
            }
        }
    }

    /// What the view is to show for the playhead as it stands.
    #[inline]
    fn pose(&self, continuity: Continuity, step_time: StepTime) -> PoseRequest {
        PoseRequest {
            time: self
                .playback
                .is_started()
                .then_some(self.playback.playhead.time()),
            visible: self.playback.shows(),
            continuity,
            step_time,
            speed: self.speed(),
        }
    }

    /// The speed at which sounds and particles are to run, which is 0 in a pause and after the end.
    #[inline]
    fn speed(&self) -> f64 {
        let playhead = &self.playback.playhead;
        if playhead.is_playing() {
            playhead.speed()
        } else {
            0.0
        }
    }
}
