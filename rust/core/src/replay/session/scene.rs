//! Loading a session's scene, and waiting for a scene that the game changes to.
//!
//! The engine adds a new scene in an idle frame, and how many ticks come before that depends on the
//! frame rate. So a session runs no tick from when a scene is asked for until it is there.

use super::agenda::Agenda;
use super::engine_view::EngineView;
use super::request::Request;
use super::seeds::Seeds;
use crate::replay::ReplayRules;

/// Where a session's first tick finds its scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SceneStart {
    /// The game has set itself up.
    AsItIs,
    /// The session loads the recording's scene.
    Load,
    /// The process is starting, with the recording's scene as its main scene.
    Boot,
}

/// How far the session's scene, or one that the game changes to, is from being ready for a tick.
#[derive(Debug)]
pub(super) struct SceneProgress {
    /// Whether the scene is to be loaded at the end of this tick or the next.
    pub is_load_pending: bool,
    /// Whether the game waits for something that only an idle frame brings. How many ticks come
    /// before that depends on the frame rate, so none of them is run.
    pub awaits_frame: bool,
    /// Whether a scene has come and no moment has begun since, so that the code which runs is its
    /// member variables, its `_ready` and what that deferred.
    pub is_arriving: bool,
    /// Whether the physics servers are off, so that a new scene's first tick is the first thing
    /// that happens to it.
    physics_rests: bool,
    /// Whether there was a current scene at the last look.
    had_scene: bool,
    /// In lockstep every tick has its frame, so no tick has to wait for one.
    is_lockstep: bool,
    /// The tick rate to put back after the slow first frame of a process.
    rate_after_boot: Option<u32>,
}

impl SceneProgress {
    pub fn new(start: SceneStart, rules: &ReplayRules, engine: &dyn EngineView) -> Self {
        Self {
            is_load_pending: start == SceneStart::Load,
            // Whether a game's first tick comes before its first idle frame, and so before the
            // calls that its `_ready` deferred, depends on the frame rate. So ticks wait for it.
            awaits_frame: start == SceneStart::Boot,
            is_arriving: start == SceneStart::Boot,
            physics_rests: false,
            had_scene: engine.has_scene(),
            is_lockstep: rules.lockstep,
            rate_after_boot: None,
        }
    }

    /// With one tick a second until the first frame, only a slow start has any tick to sit out.
    pub fn slow_first_frame<Stage>(&mut self, engine: &dyn EngineView, agenda: &mut Agenda<Stage>) {
        self.rate_after_boot = Some(engine.clock().tick_rate);
        agenda.request(Request::SetTickRate(1));
    }

    /// Undoes [`slow_first_frame`](Self::slow_first_frame), if that was called.
    pub fn end_slow_first_frame<Stage>(&mut self, agenda: &mut Agenda<Stage>) {
        if let Some(rate) = self.rate_after_boot.take() {
            agenda.request(Request::SetTickRate(rate));
        }
    }

    /// Call it at the end of a tick: the physics step that follows is the one that is left out.
    pub fn load<Stage>(&mut self, seeds: &mut Seeds, agenda: &mut Agenda<Stage>) {
        (self.is_load_pending, self.physics_rests) = (false, true);
        self.is_arriving = true;
        seeds.restart_counts();
        let seed = seeds.for_scene();
        agenda.request(Request::LoadScene { seed });
        agenda.request(Request::SetPhysicsActive(false));
    }

    /// In lockstep a scene is loaded at the end of a frame. One frame that is kept from its nodes
    /// follows, as at the start of a process, so that both ways to start give the same run.
    pub fn load_in_lockstep<Stage>(&mut self, seeds: &mut Seeds, agenda: &mut Agenda<Stage>) {
        (self.is_load_pending, self.awaits_frame) = (false, true);
        self.is_arriving = true;
        seeds.restart_counts();
        let seed = seeds.for_scene();
        agenda.request(Request::LoadScene { seed });
    }

    /// Lets physics run again after a load.
    pub fn end_rest<Stage>(&mut self, engine: &dyn EngineView, agenda: &mut Agenda<Stage>) {
        if std::mem::take(&mut self.physics_rests) {
            agenda.request(Request::SetPhysicsActive(!engine.is_paused()));
        }
    }

    /// Looks for a scene change that the game has asked for: the engine removes the old scene at
    /// once and adds the new one in the next idle frame. Returns whether it found one.
    pub fn look_for_scene_change(&mut self, engine: &dyn EngineView) -> bool {
        if self.is_lockstep {
            return false;
        }
        let has_scene = engine.has_scene();
        let has_lost_scene = std::mem::replace(&mut self.had_scene, has_scene) && !has_scene;
        self.awaits_frame |= has_lost_scene;
        has_lost_scene
    }

    /// In lockstep: whether the old scene has gone and the coming frame will bring the new one.
    pub fn is_between_scenes(&self, engine: &dyn EngineView) -> bool {
        self.had_scene && !engine.has_scene()
    }

    /// In lockstep, notes the scene after a frame that the game has run.
    pub fn end_whole_frame(&mut self, engine: &dyn EngineView) {
        self.had_scene |= engine.has_scene();
    }

    /// The same after one that was kept from it. A game that has no scene even now is not waiting for one.
    pub fn end_kept_frame(&mut self, engine: &dyn EngineView) {
        self.had_scene = engine.has_scene();
    }

    /// Looks for an await of the next drawn frame, which is how loading screens are shown.
    pub fn look_for_awaited_draw(&mut self, engine: &dyn EngineView) -> bool {
        let awaits_draw = !self.is_lockstep && engine.awaits_draw();
        self.awaits_frame |= awaits_draw;
        awaits_draw
    }
}
