//! Giving a game a job, and watching over it.
//!
//! Each run is a process of its own. So it starts from nothing, as a player's game does, and a
//! crash or a hang ends only that run.

use std::ffi::OsString;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ghost_core::Limits;
use ghost_core::debug::{Feed, InputPlan, Job, Note, Problem, ProblemKind, text};
use ghost_core::replay::{Environment, Replay};

use crate::{Error, Game, ProcessEnd, Result, Run, RunFolder};

/// A game may take this many times its patience to start.
const SLOW_START: u32 = 4;

/// How a fresh run begins: its scene, seed, bindings and saves.
#[derive(Debug, Clone)]
pub struct Start(pub Environment);

impl Start {
    /// As a replay began, with the input that it had. It fails for one that was begun in the middle
    /// of a scene, or that has dropped its first ticks.
    pub fn with_input_of(replay: &Replay) -> Result<(Self, InputPlan)> {
        let environment = &replay.environment;
        if environment.scene.is_empty() || environment.origin != 0 {
            let cause = "the recording does not start with its scene, so its input cannot be fed to \
                         a fresh run; record with --sreplay-record, record_game() or record_scene()";
            return Err(Error::Unfit(cause.into()));
        }
        Ok((Self(environment.clone()), InputPlan::of(replay)?))
    }

    /// The same with no saved files, or `None` if it has none.
    pub fn without_saves(&self) -> Option<Self> {
        let mut bare = self.0.clone();
        bare.user_files = bare.user_files.map(|_| Arc::default());
        bare.private_saves = Default::default();
        (bare != self.0).then_some(Self(bare))
    }
}

/// Runs jobs in a game. It can be used from several threads at once.
#[derive(Debug, Clone)]
pub struct Runner {
    /// The game.
    pub game: Game,
    /// How many processes the searches run at once.
    pub jobs: usize,
    /// A game that finishes no tick for this long hangs.
    pub patience: Duration,
    /// What the game gets after `--`, beside our own flags.
    pub arguments: Vec<OsString>,
    /// Set it, from any thread, to end all runs early. It is never cleared.
    pub stop: Arc<AtomicBool>,
}

impl Runner {
    /// With one process for each processor, and ten seconds of patience.
    pub fn new(game: Game) -> Self {
        Self {
            game,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            patience: Duration::from_secs(10),
            arguments: Vec::new(),
            stop: Arc::default(),
        }
    }

    /// Whether `stop` is set, or the `deadline` has passed.
    pub fn must_stop(&self, deadline: Option<Instant>) -> bool {
        self.stop.load(Ordering::Relaxed) || deadline.is_some_and(|it| Instant::now() >= it)
    }

    /// Feeds a plan to a fresh run, which is recorded. The job's own `feed` says what follows the
    /// plan.
    ///
    /// A crash or a hang is one of the run's problems, and no error. At the `deadline` the run is
    /// ended, and says that it [was stopped](Run::was_stopped).
    pub fn feed(
        &self,
        (start, plan): (&Start, &InputPlan),
        job: &Job,
        deadline: Option<Instant>,
    ) -> Result<Run> {
        let folder = RunFolder::new()?;
        // A replay of no ticks is the one file that can hold a whole environment.
        let mut empty = Replay::default();
        empty.environment = start.0.clone();
        let job = Job {
            feed: Some(Feed {
                start: folder.store(&empty.to_bytes(&Limits::FORMAT)?)?,
                plan: text::write(&Environment::default(), plan),
                ..job.feed.clone().unwrap_or_default()
            }),
            ..job.clone()
        };
        let flag = format!("--sreplay-record={}", folder.file(RECORDING).display());
        self.run(&folder, &start.0, job, flag, deadline)
    }

    /// Plays a replay as it was recorded, with its checks. The job must have no `feed`.
    pub fn play(&self, replay: &Replay, job: &Job) -> Result<Run> {
        let folder = RunFolder::new()?;
        let copy = folder.store(&replay.to_bytes(&Limits::FORMAT)?)?;
        let flag = format!("--sreplay-play={}", copy.display());
        self.run(&folder, &replay.environment, job.clone(), flag, None)
    }

    /// Starts the game with the job and with the flag that records or plays, and waits for it.
    fn run(
        &self,
        folder: &RunFolder,
        environment: &Environment,
        mut job: Job,
        session_flag: String,
        deadline: Option<Instant>,
    ) -> Result<Run> {
        job.notes = folder.file(NOTES);
        let job_text = serde_json::to_vec(&job).map_err(|it| Error::Unfit(it.to_string()))?;
        let job_flag = format!(
            "--sreplay-job={}",
            folder.write("job", &job_text)?.display()
        );
        // With a fixed frame rate the engine does not wait for the clock. Only a picture needs a
        // window.
        let mut arguments = match job.picture {
            Some(_) => vec!["--audio-driver", "Dummy", "--disable-vsync"],
            None => vec!["--headless"],
        };
        let tick_rate = environment.tick_rate.to_string();
        arguments.extend(["--fixed-fps", &tick_rate]);
        arguments.extend(self.scene_argument(&environment.scene));
        arguments.extend(["--", &session_flag, &job_flag]);
        let arguments = arguments.into_iter().map(OsString::from);
        let arguments = Vec::from_iter(arguments.chain(self.arguments.iter().cloned()));

        // A game that runs adds to its notes several times a second.
        let (mut heard, mut last_sign) = (0, Instant::now());
        let ending = self.game.run_job(folder, &arguments, || {
            let size = fs::metadata(&job.notes).map_or(0, |it| it.len());
            if std::mem::replace(&mut heard, size) != size {
                last_sign = Instant::now();
            }
            let patience = self.patience * if heard == 0 { SLOW_START } else { 1 };
            last_sign.elapsed() > patience || self.must_stop(deadline)
        })?;
        self.collect(folder, ending, deadline)
    }

    /// Godot does not start a project that has no main scene, unless it is given one. In any other,
    /// the addon chooses the scene, if the project allows it.
    fn scene_argument<'a>(&self, scene: &'a str) -> Option<&'a str> {
        let settings =
            fs::read_to_string(self.game.project.as_ref()?.join("project.godot")).ok()?;
        (scene.starts_with("res://") && !settings.contains("run/main_scene")).then_some(scene)
    }

    /// Reads what the process has left. If it never wrote its last note, a problem says why.
    fn collect(
        &self,
        folder: &RunFolder,
        ending: ProcessEnd,
        deadline: Option<Instant>,
    ) -> Result<Run> {
        let was_stopped = matches!(ending, ProcessEnd::Timeout) && self.must_stop(deadline);
        let notes = folder.text(NOTES);
        // A kill can leave half a line.
        let notes = notes
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok());
        let mut run = Run {
            notes: notes.collect(),
            recording: fs::read(folder.file(RECORDING)).unwrap_or_default(),
            ticks: 0,
            was_stopped,
        };
        let mut has_ended = false;
        for note in &run.notes {
            match note {
                Note::Refused(cause) => return Err(Error::Game(cause.clone())),
                &Note::Alive(ticks) => run.ticks = ticks,
                &Note::Ended { ticks, .. } => (run.ticks, has_ended) = (ticks, true),
                _ => {}
            }
        }
        run.was_stopped &= !has_ended;
        if has_ended || was_stopped {
            return Ok(run);
        }
        if run.notes.is_empty() {
            return Err(Error::Game(format!(
                "the game did not start its job; is the Ghost Replay plugin enabled in it?{}",
                folder.first_error()
            )));
        }
        // The recording holds every tick that began, and so the one that did not end.
        if let Ok(replay) = run.replay() {
            run.ticks = replay.ticks();
        }
        let seconds = self.patience.as_secs_f64();
        let (kind, id, text) = match ending {
            ProcessEnd::Exit(status) => (
                ProblemKind::Crash,
                "crash",
                format!("the game crashed ({status})"),
            ),
            ProcessEnd::Timeout => (
                ProblemKind::Hang,
                "hang",
                format!("the game hung for {seconds} s"),
            ),
            ProcessEnd::TooMuchOutput => (
                ProblemKind::Hang,
                "flood",
                "the game printed more than 32 MiB".into(),
            ),
        };
        let (tick, id) = (run.ticks.saturating_sub(1), id.into());
        run.notes.push(Note::Problem(Problem {
            tick,
            kind,
            id,
            text,
        }));
        Ok(run)
    }

    /// Calls `work` for each item, up to `jobs` at a time, and returns the results in order.
    pub fn for_each<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let next = std::sync::atomic::AtomicUsize::new(0);
        let take_turns = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            Vec::from_iter(indices.map_while(|index| Some((index, work(items.get(index)?)))))
        };
        let mut results = std::thread::scope(|scope| {
            let threads = (0..self.jobs.min(items.len())).map(|_| scope.spawn(take_turns));
            let threads = Vec::from_iter(threads).into_iter();
            let joined =
                threads.map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            Vec::from_iter(joined.flatten())
        });
        results.sort_by_key(|it| it.0);
        results.into_iter().map(|it| it.1).collect()
    }
}

/// The name, in a run's folder, of the file that the game writes its notes to.
const NOTES: &str = "notes";
/// The same for its recording.
const RECORDING: &str = "recording.replay";
