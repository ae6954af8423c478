//! One target's clock: which tick is recorded, and which is gone back to.
//!
//! Every rewind is a journey. It departs, goes back once or on each of many ticks, and arrives. Only a
//! journey that lasts holds the target still and shows the ticks on the way.
//!
//! A journey calls these in turn:
//!
//! 1. `halt_followers` and `depart`, once.
//! 2. `go_back`, once or on each tick. While `rewinding` is on, `show` follows it, and the first
//!    time `hold` comes between the two.
//! 3. `arrive`, once.
//!
//! All methods take `&self`, because the scripts that they run may call `GhostRewind`, which then
//! asks the same session for its times.

use std::cell::{Cell, RefCell};

use ghost_core::rewind::{Tick, TickClock};
use godot::classes::Engine;
use godot::prelude::*;

use super::context::Phase;
use super::followers::Followers;
use super::notices::{Notices, Subject};
use super::overlaps::SinceRewind;
use super::tick_note::TickNote;
use super::tracked_scene::TrackedScene;
use super::tweens::Tweens;
use super::values::Birth;
use crate::engine::global_random::{self, PcgState};

/// The parts of a session that run scripts. It is borrowed for as long as they can call back.
struct World {
    scene: TrackedScene,
    tweens: Tweens,
    /// The latest tick in which `SceneTree.create_timer()` was called.
    last_tree_timer: Tick,
}

/// Time that is on its way back.
#[derive(Debug, Clone, Copy)]
struct Journey {
    /// The tick that was the latest when it began, and that tick's time.
    from: (Tick, f64),
    /// The time that is shown. It never rises, and may lie between the latest tick and the next.
    at: f64,
}

/// The history of one target, from the first tick after `GhostRewind` has found it.
///
/// While [`is_busy`](Self::is_busy), only its target and its times may be asked for. A method that
/// reads or restores the scene panics then, as it borrows the world a second time.
pub(super) struct Session {
    /// It may be freed, or leave the tree, at any time. The session is then of no more use.
    target: InstanceId,
    /// It is apart from `world`, so that a script that the session runs can ask for times.
    clock: RefCell<TickClock<TickNote>>,
    /// Whether it is borrowed is what makes the session busy.
    world: RefCell<World>,
    /// `Some` from [`depart`](Self::depart) to [`arrive`](Self::arrive).
    journey: Cell<Option<Journey>>,
    /// The length of the tick after the latest, once a journey has left it behind. The clock has
    /// forgotten that tick, and blending towards it needs its length.
    step_seconds: Cell<f64>,
    /// How many ticks have begun since the last rewind ended, and the engine's count of frames at
    /// that end. The ticks start at `u32::MAX`, which stands for long ago.
    last_rewind: Cell<(u32, u64)>,
}

impl Session {
    /// Reads `target`, which must be in the tree, as tick 0. It runs the scripts' getters.
    pub fn new(target: &Gd<Node>, notices: Notices) -> Self {
        let mut world = World {
            scene: TrackedScene::new(target, notices),
            tweens: Tweens::default(),
            last_tree_timer: 0,
        };
        world.scene.context.layouts.watch_tree_timers();
        Self {
            target: target.instance_id(),
            clock: RefCell::new(TickClock::new(world.note(target, None))),
            world: RefCell::new(world),
            journey: Cell::new(None),
            step_seconds: Cell::new(f64::INFINITY),
            last_rewind: Cell::new((u32::MAX, 0)),
        }
    }

    /// The target, while it is in the tree.
    pub fn target(&self) -> Option<Gd<Node>> {
        let target = Gd::<Node>::try_from_instance_id(self.target).ok();
        target.filter(|target| target.is_inside_tree())
    }

    /// Whether a script that the session has run is what is asking.
    pub fn is_busy(&self) -> bool {
        self.world.try_borrow_mut().is_err()
    }

    /// Runs `work`, and puts off the rewinds that its scripts ask for.
    pub fn while_busy<T>(&self, work: impl FnOnce() -> T) -> T {
        let _busy = self.world.borrow_mut();
        work()
    }

    /// Whether [`depart`](Self::depart) has been called, and [`arrive`](Self::arrive) not yet.
    pub fn is_under_way(&self) -> bool {
        self.journey.get().is_some()
    }

    /// The time that the scene shows, in seconds since the session began.
    pub fn time(&self) -> f64 {
        (self.journey.get()).map_or_else(|| self.clock.borrow().time(), |journey| journey.at)
    }

    /// The earliest time that can be gone back to.
    pub fn oldest_time(&self) -> f64 {
        let clock = self.clock.borrow();
        clock.time_of(clock.oldest())
    }

    /// The end of the tick that is nearest to `time`, and is not before `earliest`.
    pub fn nearest_tick_end(&self, time: f64, earliest: f64) -> f64 {
        let clock = self.clock.borrow();
        let tick = clock.tick_nearest(time.max(earliest));
        // The nearest may be one that is about to be forgotten, and then the next is taken.
        let is_too_early = clock.tick_at(earliest) == tick && clock.time_of(tick) < earliest - 1e-7;
        clock.time_of(clock.now().min(tick + Tick::from(is_too_early)))
    }

    /// Reads what the physics step has done. Call it before the game's nodes have the tick, and not
    /// during a journey.
    pub fn begin_tick(&self) {
        let (ticks, frame) = self.last_rewind.get();
        let since = SinceRewind {
            ticks: ticks.saturating_add(1),
            frames: Engine::singleton().get_process_frames() - frame,
        };
        self.last_rewind.set((since.ticks, frame));
        let tick = self.clock.borrow().now() + 1;
        self.world.borrow_mut().scene.begin_tick(tick, since);
    }

    /// Corrects the bodies after the first step that follows a rewind. Call it before the game's
    /// nodes have the frame.
    pub fn begin_frame(&self) {
        self.world.borrow_mut().scene.begin_frame();
    }

    /// Records a tick of `delta` seconds that is over, and forgets those that are more than
    /// `keep_seconds` older.
    pub fn end_tick(&self, target: &Gd<Node>, delta: f64, keep_seconds: f64) {
        let (tick, oldest, random) = {
            let clock = self.clock.borrow();
            (clock.now() + 1, clock.oldest(), clock.latest().random)
        };
        let mut world = self.world.borrow_mut();
        world.scene.record(tick, oldest);
        if world.scene.context.calls.include_singled_out() {
            world.last_tree_timer = tick;
        }
        let note = world.note(target, random);
        self.clock.borrow_mut().push(delta, keep_seconds, note);
    }

    /// Finds the target's recorders and races, and stops their time.
    pub fn halt_followers(&self, target: &Gd<Node>) -> Followers {
        let now = self.clock.borrow().now();
        let scene = &mut self.world.borrow_mut().scene;
        // They are looked for in the index, which has to know of nodes that came since the tick.
        scene.note_unrecorded_nodes(now);
        Followers::halt(target, &scene.roster.index)
    }

    /// Begins a journey back, which [`arrive`](Self::arrive) ends. It mutes the reports of overlaps
    /// and pauses the target's tweens, and takes nothing back yet.
    pub fn depart(&self, target: &Gd<Node>) {
        let (now, time) = (self.clock.borrow().now(), self.time());
        self.journey.set(Some(Journey {
            from: (now, time),
            at: time,
        }));
        let world = &mut *self.world.borrow_mut();
        world.scene.prepare(now, &target.get_tree());
        world.tweens.record(target, &world.scene.roster);
        world
            .tweens
            .hold(target, &world.scene.roster, &world.scene.context);
    }

    /// Stops the target's own code for the rest of the journey.
    pub fn hold(&self) {
        self.world.borrow_mut().scene.hold();
    }

    /// Moves the journey to an earlier `time`, as far as is kept, and forgets what came after. Only
    /// the mirrors change: [`show`](Self::show) or [`arrive`](Self::arrive) makes the scene follow.
    ///
    /// Returns the seconds of the ticks that this call has dropped, which is 0 within one tick.
    pub fn go_back(&self, time: f64) -> f64 {
        let Some(journey) = self.journey.get() else {
            return 0.0;
        };
        let at = time.clamp(self.oldest_time().min(journey.at), journey.at);
        self.journey.set(Some(Journey { at, ..journey }));
        let mut clock = self.clock.borrow_mut();
        let (tick, before) = (clock.tick_at(at), clock.time());
        if tick < clock.now() {
            self.step_seconds
                .set(clock.time_of(tick + 1) - clock.time_of(tick));
            clock.go_back(tick);
            self.world.borrow_mut().scene.go_back(tick);
        }
        before - clock.time()
    }

    /// Shows where the journey is, between two ticks if need be.
    pub fn show(&self) {
        let share = (self.time() - self.clock.borrow().time()) / self.step_seconds.get();
        // Sums of deltas are not exact, and a tick's own pose must not be blended.
        let share = if share > 1e-4 {
            share.min(1.0) as f32
        } else {
            0.0
        };
        let at = self.latest_tick();
        self.world.borrow_mut().scene.show(at, share);
    }

    /// Ends the journey: restores the whole scene, and lets the game go on from the latest tick. If
    /// the journey stands between two ticks, that is the earlier one.
    ///
    /// Returns how many seconds the whole journey has undone.
    pub fn arrive(&self, phase: Phase) -> f64 {
        let Some(journey) = self.journey.get() else {
            return 0.0;
        };
        let (tick, end) = self.latest_tick();
        let world = &mut *self.world.borrow_mut();
        let has_moved = tick < journey.from.0;
        world.scene.resume((tick, end), has_moved.then_some(phase));
        world.tweens.release(end);
        self.journey.set(None);
        self.last_rewind
            .set((0, Engine::singleton().get_process_frames()));
        let clock = self.clock.borrow();
        if has_moved {
            world.name_what_stays(tick, clock.latest());
        }
        if let Some(target) = self.target() {
            clock
                .latest()
                .restore_current_scene(&target, &world.scene.context.identities);
        }
        // This comes last, since making and starting particles draws numbers.
        if let Some(state) = clock.latest().random {
            global_random::restore(state);
        }
        journey.from.1 - clock.time()
    }

    /// Keeps the picture from sliding to where the scene has jumped, as physics interpolation and a
    /// camera's smoothing would make it.
    pub fn cut_picture(&self, mut target: Gd<Node>) {
        target.reset_physics_interpolation();
        self.world
            .borrow_mut()
            .scene
            .call_on("Camera*", "reset_smoothing", &[]);
    }

    /// Keeps vehicles from drawing their wheels where the abandoned future had them. Call it last
    /// whenever the scene has gone back.
    pub fn hold_wheels(&self) {
        self.world.borrow_mut().scene.hold_wheels();
    }

    /// Drops the corrections that are due to bodies which the game has changed. Call it after the
    /// handlers of `rewound` have run.
    pub fn spare_changed_bodies(&self) {
        self.world.borrow_mut().scene.spare_changed_bodies();
    }

    /// The latest tick that is kept, and the mark that tells which objects were made after it.
    fn latest_tick(&self) -> (Tick, Birth) {
        let clock = self.clock.borrow();
        (clock.now(), clock.latest().end)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Handlers that a rewind has muted would otherwise stay disconnected.
        self.world.get_mut().scene.let_go();
    }
}

impl World {
    /// The note for a tick that ends here. It also looks for new tweens.
    ///
    /// `last_random` is the generator's state a tick ago, from which the present one is found
    /// quickly.
    fn note(&mut self, target: &Gd<Node>, last_random: Option<PcgState>) -> TickNote {
        // A getter that has just been read may have freed it.
        let tree =
            (target.is_instance_valid() && target.is_inside_tree()).then(|| target.get_tree());
        if tree.is_some() {
            self.tweens.record(target, &self.scene.roster);
        }
        TickNote {
            end: Birth::now(),
            random: global_random::read(last_random),
            tween: self.tweens.running(),
            time_scale: Engine::singleton().get_time_scale(),
            current_scene: tree.and_then(|tree| Some(tree.get_current_scene()?.instance_id())),
        }
    }

    /// Warns of what is not as it was at `tick`, whose note this is, and cannot be made so.
    fn name_what_stays(&mut self, tick: Tick, note: &TickNote) {
        let notices = &mut self.scene.context.notices;
        note.name_what_stays(notices);
        if self.last_tree_timer > tick {
            self.last_tree_timer = tick;
            notices.give(Subject::TreeTimer, || {
                "create_timer() was called in the abandoned future. Such a timer cannot be taken back, \
                 and runs out in the present. Use a Timer node for what has to go back."
                    .to_owned()
            });
        }
    }
}
