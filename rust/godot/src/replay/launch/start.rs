//! Starting a recording or a playback.
//!
//! Whoever asks, a session is built in the same order: all that can fail comes first, so that a refusal
//! leaves the game as it was; then the guards are started; and `begin` hands the session to the
//! autoload, from when on it hears of the main loop.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use ghost_core::replay::session::{
    PlayOptions, PlaySession, Purpose, RecordOptions, RecordSession, SceneStart,
};
use ghost_core::replay::{Environment, Replay, ReplayRecorder};
use godot::classes::TranslationServer;
use godot::global::Error;
use godot::prelude::*;

use super::saves::{self, CapturedSaves, Content, Sandbox, turn};
use super::settings::{self, BoolSetting};
use crate::engine::files::{self, Failure};
use crate::engine::gdext::name_map::NameMap;
use crate::engine::requests::perform_requests;
use crate::engine::shared_state::SharedState;
use crate::engine::variant::{to_gstring, to_variant};
use crate::replay::debug::log::{self, Keeping};
use crate::replay::guards::{Guards, Role, stand_ins};
use crate::replay::input::bindings::{self, BindingWatch};
use crate::replay::input::injector::Injector;
use crate::replay::input::sampler::InputSampler;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::playback_run::PlaybackRun;
use crate::replay::recording::SReplayRecording;
use crate::replay::recording_run::RecordingRun;
use crate::replay::session_engine::SessionEngine;
use crate::replay::state::{Activity, Mode};
use crate::replay::{driver, scene};

/// The scene that a recording starts in.
#[derive(Debug, Default)]
pub(in crate::replay) enum RecordedScene {
    /// None is noted: the game sets itself up.
    #[default]
    None,
    /// This one, loaded afresh.
    Load(Gd<PackedScene>),
    /// The main scene at this path, which is about to enter the tree.
    Boot(String),
}

impl RecordedScene {
    /// Fails if there is no scene at `path`, or if no replay would be allowed to open it.
    pub fn load(path: &str) -> Result<Self, Failure> {
        let packed = scene::open_scene(path)?;
        // A `uid://` is noted under the path that a replay will find it by.
        settings::require_allowed(&packed.get_path().to_string())?;
        Ok(Self::Load(packed))
    }
}

/// What to record.
#[derive(Debug, Default)]
pub(in crate::replay) struct RecordingPlan {
    /// Where it starts.
    pub scene: RecordedScene,
    /// The game's function that makes a snapshot. Without one, the recording has none.
    pub get_state: Option<Callable>,
    /// How many snapshots' worth to keep; 0 for all.
    pub length: usize,
    /// Seconds from one snapshot to the next.
    pub snapshot_period: f64,
    /// Whether the game takes its input from Godot's own `Input`.
    pub unchanged_game: bool,
    /// `None` draws a new one, if the project has the random numbers seeded.
    pub seed: Option<u64>,
    /// The files of `user://`, if the replay is to start with the same.
    pub saves: Option<CapturedSaves>,
    /// Whether what is typed into text fields is kept.
    pub typed_text: TypedText,
}

/// Whether a recording holds what is typed into text fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::replay) enum TypedText {
    /// If the project's setting says so.
    #[default]
    BySetting,
    /// It does, as no person is typing.
    Recorded,
}

/// A seed for a recording, or `None` if the project leaves the random numbers alone. It does not
/// come from the game's generator, which the game may have seeded.
pub(in crate::replay) fn new_seed() -> Option<u64> {
    // Thirty-two bits are plenty, and take fewer bytes in a file.
    (BoolSetting::SeedRandom.is_on()).then(|| RandomState::new().hash_one(0) >> 32)
}

/// Starts recording, and emits `mode_changed`. The autoload must not be borrowed, as this runs scripts.
pub(in crate::replay) fn start_recording(
    this: &mut Gd<SReplayNode>,
    plan: RecordingPlan,
) -> Result<(), Failure> {
    require_off(this)?;
    let (start, path, packed) = match plan.scene {
        RecordedScene::None => (SceneStart::AsItIs, String::new(), None),
        RecordedScene::Load(packed) => (
            SceneStart::Load,
            packed.get_path().to_string(),
            Some(packed),
        ),
        RecordedScene::Boot(path) => (SceneStart::Boot, path, None),
    };
    let has_scene = !path.is_empty();
    let get_state = plan.get_state.as_ref();
    // With no scene to start from, the game's present state is all that a playback has.
    let user_data = if has_scene {
        None
    } else {
        get_state.map(driver::ask_for_state).transpose()?
    };
    let project = settings::environment();
    // Lockstep, and timers on ticks below, are only for a recording that loads its scene. An
    // unchanged game then gets lockstep whatever the project says.
    let lockstep = has_scene && (plan.unchanged_game || project.lockstep);
    let (user_files, private_saves) = match plan.saves {
        Some(saves) => (Some(Arc::new(saves.stored)), saves.private),
        None => Default::default(),
    };
    let mut environment = Environment {
        scene: path,
        lockstep,
        starts_at_boot: start == SceneStart::Boot,
        bindings: bindings::read(),
        user_files,
        private_saves,
        unchanged_game: plan.unchanged_game,
        timers_on_ticks: has_scene && !lockstep && project.timers_on_ticks,
        seed: plan.seed.or_else(new_seed),
        ..project
    };
    let period = (plan.snapshot_period * f64::from(environment.tick_rate)).round();
    let period = period.max(1.0) as u32;
    // At the start of a process, the game's own code will seed the generator again in a replay.
    if environment.seed.is_some() && start != SceneStart::Boot {
        environment.random_state = stand_ins::games_own_state();
    }
    if environment.unchanged_game {
        environment.locale = TranslationServer::singleton().get_locale().to_string();
    }
    environment.snapshot_ticks = get_state.map_or(0, |_| period);
    let mut engine = session_engine(this, &environment, Role::Recording);
    scene::walk(engine.root.clone().upcast(), &mut |node| {
        engine.text_fields.add_if_field(node)
    });
    engine.binding_watch = Some(BindingWatch::new(&environment.bindings));
    let mut recorder = ReplayRecorder::new(environment, &files::limits());
    // The command line's log has begun already.
    if !log::is_listening() {
        log::begin(if plan.unchanged_game {
            Keeping::Privately
        } else {
            Keeping::Not
        });
    }
    log::describe_in(recorder.journal());
    if plan.length > 0 {
        recorder.keep_last(plan.length, period);
    }
    // Scripts can read `SReplay.recording`, and fill in its user data, from the start.
    let recording = SReplayRecording::wrap(Arc::new(recorder.clone().finish()));
    recording
        .state()
        .set_user_data(to_variant(&user_data.unwrap_or_default()));

    let run = {
        let mut state = this.state();
        state.recording = Some(recording.clone());
        engine.scene = packed;
        engine.sampler = Some(InputSampler::new(state.calls));
        let options = RecordOptions {
            start,
            hides_typed_text: plan.typed_text == TypedText::BySetting
                && !BoolSetting::RecordTypedText.is_on(),
            begun_tick: state.begun_tick,
        };
        RecordingRun {
            session: RecordSession::new(recorder, options, &engine),
            engine,
            recording,
            get_state: plan.get_state,
            stream: None,
            is_ring: plan.length > 0,
            deadzones: NameMap::default(),
            keys: NameMap::default(),
            captured: Vec::new(),
        }
    };
    begin(this, Activity::Recording(Box::new(run)));
    Ok(())
}

/// Starts playing, and emits `mode_changed`. The autoload must not be borrowed, as this runs
/// scripts.
///
/// `apply_state` is the game's function that restores a snapshot. For a script's playback,
/// `user://` is a sandbox from here until the session ends.
pub(in crate::replay) fn start_playing(
    this: &mut Gd<SReplayNode>,
    replay: Arc<Replay>,
    apply_state: Option<Callable>,
    purpose: Purpose,
) -> Result<(), Failure> {
    require_off(this)?;
    if replay.ticks() == 0 {
        return Err(Failure::new(
            Error::ERR_UNCONFIGURED,
            "the recording holds no tick",
        ));
    }
    let environment = &replay.environment;
    // The file chooses the scene, so the project has its say before anything is loaded.
    let open = |path| settings::require_allowed(path).and_then(|()| scene::open_scene(path));
    let packed = (!environment.scene.is_empty()).then(|| open(&environment.scene));
    let packed = packed.transpose()?;
    if purpose != Purpose::Verify {
        warn_of_differences(environment);
    }
    // A whole game is recorded from the start of its process, and is best played from there.
    // One that began later loads its scene again, as it did live, or the stand-ins would miss the
    // scene's arrival. Older editions have none.
    let current = this.get_tree().get_current_scene();
    let is_main_scene = this.state().is_booting
        && environment.unchanged_game
        && (environment.starts_at_boot || !environment.rules().answers_questions)
        && current.is_some_and(|it| it.get_scene_file_path() == environment.scene.as_str());
    let start = match &packed {
        None => SceneStart::AsItIs,
        Some(_) if is_main_scene => SceneStart::Boot,
        Some(_) => SceneStart::Load,
    };

    // The command line has made its sandbox before the autoloads could read a file.
    let user_folder = match purpose {
        Purpose::Script => {
            // The last playback's sandbox may still stand, and there can be only one.
            saves::end_overtime();
            Sandbox::enter_beside_player(&Content::for_watching(environment), this.get_tree())?
        }
        Purpose::CommandLine | Purpose::Verify => None,
    };
    let mut engine = session_engine(this, environment, Role::Playing);
    engine.user_folder = user_folder;
    let session = {
        let state = this.state();
        engine.scene = packed;
        engine.injector =
            (environment.unchanged_game).then(|| Injector::new(state.calls, replay.sources()));
        let options = PlayOptions {
            purpose,
            start,
            rate: state.playback_rate,
            can_apply_state: apply_state.is_some(),
            resyncs_snapshots: state.resync_snapshots,
            begun_tick: state.begun_tick,
        };
        PlaySession::new(replay, options, &engine)
    };
    let run = PlaybackRun::new(session, engine, apply_state);
    begin(this, Activity::Playing(Box::new(run)));
    if start == SceneStart::Boot {
        await_boot(this);
    }
    turn::return_to_caller();
    Ok(())
}

/// Has `Hook::Booted` run once the main scene is ready. The root becomes ready after all of its
/// children, so its signal marks that point.
pub(in crate::replay) fn await_boot(this: &Gd<SReplayNode>) {
    scene::root_of(&this.get_tree()).connect("ready", &this.callable("_on_booted"));
}

/// Finds the listeners that entered before the autoload, or got their script later.
pub(in crate::replay) fn find_listeners(this: &Gd<SReplayNode>) {
    let listeners = this.state().listeners.clone();
    let root = scene::root_of(&this.get_tree());
    scene::walk(root.upcast(), &mut |node| listeners.add_if_listener(node));
}

/// Fails unless a session can begin, with the remedy.
fn require_off(this: &Gd<SReplayNode>) -> Result<(), Failure> {
    let cause = match this.state().mode() {
        Mode::Off if this.is_inside_tree() => return Ok(()),
        Mode::Off => "the autoload is not in the tree yet; call it from _ready or later",
        Mode::Recording => "it is recording already; call stop() first",
        Mode::Replaying => "it is replaying already; call stop() first",
    };
    Err(Failure::new(Error::ERR_BUSY, cause))
}

/// Gives one warning of what has changed since the recording, such as the game's version.
fn warn_of_differences(recorded: &Environment) {
    const MOST_SHOWN: usize = 16;
    let mut differences = recorded.differences(&settings::environment());
    differences.truncate(MOST_SHOWN);
    if !differences.is_empty() {
        let differences = to_gstring(&differences.join("; "));
        godot_warn!("SReplay: the replay may desync: {differences}.");
    }
}

/// Makes a session's view of the engine, and starts the guards. Those begin to change the game at
/// once, so call it only when nothing can fail any more.
fn session_engine(this: &Gd<SReplayNode>, environment: &Environment, role: Role) -> SessionEngine {
    find_listeners(this);
    let calls = this.state().calls;
    let guards = Guards::start(this, environment, role);
    SessionEngine::new(this.get_tree(), calls, environment, guards)
}

/// Makes `activity` the autoload's, and carries out its first requests.
fn begin(this: &mut Gd<SReplayNode>, activity: Activity) {
    this.state().desync_tick = -1;
    this.state().replace_activity(activity);
    perform_requests(this);
    let mode = this.state().mode();
    this.emit_signal("mode_changed", vslice![Mode::Off as i64, mode as i64]);
}
