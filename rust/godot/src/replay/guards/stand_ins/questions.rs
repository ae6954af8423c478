//! The questions that an unchanged game asks of the machine, whose answers are recorded.
//!
//! Scripts on other threads keep no step with ticks, and get the machine's own answers.
//!
//! Each line of [`QUESTIONS`] is a stand-in. It always asks the engine first. A recording writes
//! that answer to the question's `AnswerLog`, and a playback swaps it for the recorded one. A tick
//! stores the changes of each log as a capture. Answers are kept by the method alone, so calls on
//! different objects, or with different arguments, are told apart only by their order.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ghost_core::Value;
use ghost_core::replay::{AnswerLog, TickPart};
use godot::prelude::*;

use super::while_running;
use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall, StandIn};
use crate::engine::variant::{to_value, to_variant};
use crate::replay::debug::game_time;
use crate::replay::guards::Role;

/// Starts the key under which a tick holds a question's answers.
const KEY_PREFIX: &str = "SReplay.";

/// How a question's answers are stored, and what a playback has to do besides giving them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A number that rises all the time. To keep files small, it stands for up to a millisecond within
    /// one part of a tick, as clocks do in a browser.
    Clock,
    /// Anything else that differs from run to run.
    Fact,
    /// A fact about the player's equipment, which is as much theirs to choose as their input is.
    Device,
    /// How far a background load has got. A playback waits for one that had arrived.
    Load,
    /// The same for a thread, which has ended once the answer is `until`.
    Work { until: bool },
}

/// An engine method whose result is recorded.
struct Question {
    /// As the class's reference has it, and as `verification_allows` takes it.
    name: &'static str,
    method: EngineMethod,
    kind: Kind,
}

macro_rules! questions {
    ($($class:ident::$method:ident = $hash:literal, $kind:expr;)*) => {{
        use Kind::*;
        &[$(Question {
            name: concat!(stringify!($class), ".", stringify!($method)),
            method: EngineMethod(stringify!($class), stringify!($method), $hash),
            kind: $kind,
        }),*]
    }};
}

/// Each line is a class, a method, the hash of its signature in Godot's API file, and its kind.
static QUESTIONS: &[Question] = questions! {
    // The clock, and what is counted by it.
    Time::get_ticks_msec = 3_905_245_786, Clock;
    Time::get_ticks_usec = 3_905_245_786, Clock;
    Time::get_unix_time_from_system = 1_740_695_150, Clock;
    Time::get_datetime_dict_from_system = 205_769_976, Fact;
    Time::get_date_dict_from_system = 205_769_976, Fact;
    Time::get_time_dict_from_system = 205_769_976, Fact;
    Time::get_datetime_string_from_system = 1_136_425_492, Fact;
    Time::get_date_string_from_system = 1_162_154_673, Fact;
    Time::get_time_string_from_system = 1_162_154_673, Fact;
    Time::get_time_zone_from_system = 3_102_165_223, Fact;
    Engine::get_physics_frames = 3_905_245_786, Fact;
    Engine::get_process_frames = 3_905_245_786, Fact;
    SceneTree::get_frame = 3_905_245_786, Fact;
    Engine::get_frames_drawn = 2_455_072_627, Fact;
    Engine::get_frames_per_second = 1_740_695_150, Fact;
    Performance::get_monitor = 1_943_275_655, Fact;
    OS::get_static_memory_usage = 3_905_245_786, Fact;
    OS::get_static_memory_peak_usage = 3_905_245_786, Fact;
    // What follows the sound card or the drawing.
    AudioStreamPlayer::is_playing = 36_873_697, Fact;
    AudioStreamPlayer::get_playback_position = 191_475_506, Fact;
    AudioStreamPlayer2D::is_playing = 36_873_697, Fact;
    AudioStreamPlayer2D::get_playback_position = 191_475_506, Fact;
    AudioStreamPlayer3D::is_playing = 36_873_697, Fact;
    AudioStreamPlayer3D::get_playback_position = 191_475_506, Fact;
    AudioServer::get_time_since_last_mix = 1_740_695_150, Fact;
    AudioServer::get_time_to_next_mix = 1_740_695_150, Fact;
    AudioServer::get_output_latency = 1_740_695_150, Fact;
    AudioServer::get_bus_peak_volume_left_db = 3_085_491_603, Fact;
    AudioServer::get_bus_peak_volume_right_db = 3_085_491_603, Fact;
    VisibleOnScreenNotifier2D::is_on_screen = 36_873_697, Fact;
    VisibleOnScreenNotifier3D::is_on_screen = 36_873_697, Fact;
    RenderingServer::get_rendering_info = 3_763_192_241, Fact;
    // Work on other threads.
    ResourceLoader::load_threaded_get_status = 4_137_685_479, Load;
    Thread::is_alive = 36_873_697, Work { until: false };
    WorkerThreadPool::is_task_completed = 1_116_898_809, Work { until: true };
    WorkerThreadPool::is_group_task_completed = 1_116_898_809, Work { until: true };
    // The player's devices and system.
    Input::get_mouse_mode = 965_286_182, Device;
    Input::get_last_mouse_velocity = 1_497_962_370, Device;
    Input::get_last_mouse_screen_velocity = 1_497_962_370, Device;
    Input::get_connected_joypads = 2_915_620_761, Device;
    Input::get_joy_name = 990_163_283, Device;
    Input::is_joy_known = 3_067_735_520, Device;
    Input::get_gravity = 3_360_562_783, Device;
    Input::get_accelerometer = 3_360_562_783, Device;
    Input::get_magnetometer = 3_360_562_783, Device;
    Input::get_gyroscope = 3_360_562_783, Device;
    DisplayServer::mouse_get_position = 3_690_982_128, Device;
    DisplayServer::window_get_position = 763_922_886, Device;
    DisplayServer::window_get_size = 763_922_886, Device;
    DisplayServer::window_is_focused = 1_051_549_951, Device;
    Window::has_focus = 36_873_697, Device;
    DisplayServer::window_get_mode = 2_185_728_461, Device;
    DisplayServer::window_get_vsync_mode = 578_873_795, Device;
    DisplayServer::screen_get_size = 1_725_937_825, Device;
    DisplayServer::screen_get_refresh_rate = 909_105_437, Device;
    DisplayServer::is_touchscreen_available = 36_873_697, Device;
    RenderingServer::get_current_rendering_method = 201_670_096, Device;
    RenderingServer::get_current_rendering_driver_name = 201_670_096, Device;
    RenderingServer::get_video_adapter_name = 201_670_096, Device;
    RenderingServer::get_video_adapter_vendor = 201_670_096, Device;
    RenderingServer::get_video_adapter_type = 3_099_547_011, Device;
    RenderingServer::get_video_adapter_api_version = 201_670_096, Device;
    OS::get_processor_name = 201_670_096, Device;
    OS::get_processor_count = 3_905_245_786, Device;
    OS::get_locale = 201_670_096, Device;
    OS::get_locale_language = 201_670_096, Device;
};

/// Stands in for every question that this engine has.
pub(super) fn intercept() -> impl Iterator<Item = Interception> {
    QUESTIONS
        .iter()
        .filter_map(|question| Interception::new(question.method, question))
}

/// How a verdict is to take an answer that came from the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// It is about the player's equipment. The verdict lists it as taken on trust.
    Device,
    /// The file has told the game something that is not input, which a verifier refuses unless the
    /// project allows the question.
    Imposed,
    /// The file has set the state of one of the game's generators.
    Generator,
}

/// The answers of a session, by the name of the question.
#[derive(Default)]
pub(super) struct Answers {
    /// Ordered by name, so that a tick's captures always come in the same order.
    logs: BTreeMap<String, AnswerLog>,
    /// While recording: when each clock was last read anew.
    clocks_read: BTreeMap<&'static str, Instant>,
    /// The questions to which a playback has given another answer than the machine's. While
    /// recording, those to which it may have to.
    supplied: BTreeMap<&'static str, Trust>,
}

impl Answers {
    /// A recording stores the `live` answer, and gets `None`. A playback gets the recorded answer,
    /// or `None` if that is the same or the file has none yet.
    pub fn exchange(
        &mut self,
        name: &'static str,
        trust: Trust,
        live: Value,
        role: Role,
        part: TickPart,
    ) -> Option<Value> {
        if role == Role::Recording {
            // Null stands for a generator that is seeded from the recording, which imposes nothing.
            if live != Value::Nil {
                self.supplied.insert(name, trust);
            }
            self.log(name).write(part, live);
            return None;
        }
        let recorded = self
            .logs
            .get_mut(name)?
            .read(part)
            .filter(|it| **it != live)?
            .clone();
        self.supplied.insert(name, trust);
        Some(recorded)
    }

    /// What the tick that is ending stores: for each question whose answer has changed, the
    /// capture's name and the changes. It is empty in a playback.
    pub fn take_tick(&mut self, role: Role) -> Vec<(String, Value)> {
        if role == Role::Playing {
            return Vec::new();
        }
        let logs = self.logs.iter_mut();
        let changed = logs.filter_map(|(name, log)| {
            log.take_tick()
                .map(|it| (format!("{KEY_PREFIX}{name}"), it))
        });
        changed.collect()
    }

    /// The questions that the file has answered since this was last asked, for the findings.
    pub fn take_supplied(&mut self) -> BTreeMap<&'static str, Trust> {
        std::mem::take(&mut self.supplied)
    }

    /// Takes the `captures` of the tick that a playback comes to next.
    pub fn begin_tick(&mut self, captures: &[(u16, Arc<Value>)], keys: &[String]) {
        // Every log moves on to the new tick, also one for which that stores nothing.
        for log in self.logs.values_mut() {
            log.begin_tick(None);
        }
        for (key, changes) in captures {
            // The addon's other keys have no second dot.
            let name = keys
                .get(usize::from(*key))
                .and_then(|it| it.strip_prefix(KEY_PREFIX));
            if let Some(name) = name.filter(|name| name.contains('.')) {
                self.log(name).begin_tick(Some(changes));
            }
        }
    }

    /// The log of a question, which is begun if there is none. Only then is the name copied.
    fn log(&mut self, name: &str) -> &mut AnswerLog {
        if !self.logs.contains_key(name) {
            self.logs.insert(name.to_owned(), AnswerLog::default());
        }
        self.logs.get_mut(name).expect("it has just been added")
    }

    /// What a clock is to show while recording, if it was read less than a millisecond ago in this
    /// part of the tick. `None` means that it is to be read anew.
    fn standing_clock(&mut self, name: &'static str, part: TickPart) -> Option<Value> {
        const STEP: Duration = Duration::from_millis(1);
        let is_recent = self
            .clocks_read
            .get(name)
            .is_some_and(|it| it.elapsed() < STEP);
        match self.log(name).last_in(part) {
            Some(last) if is_recent => Some(last.clone()),
            _ => {
                self.clocks_read.insert(name, Instant::now());
                None
            }
        }
    }
}

impl StandIn for Question {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        // While a plan is being fed, questions about time are answered by the game's own ticks.
        let live =
            game_time::answer(self.name, || call.original()).unwrap_or_else(|| call.original());
        if !godot::init::is_main_thread() {
            return live;
        }
        if self.kind == Kind::Load {
            return self.load_status(call, live);
        }
        let Some(answer) = self.answer(&live) else {
            return live;
        };
        // The recorded work had ended by this call, and the game will go on to take its result.
        if let Kind::Work { until } = self.kind
            && answer.booleanize() == until
        {
            wait_while(|| call.original().booleanize() != until);
        }
        // A file has no typed arrays, and `get_connected_joypads` must return one. So the engine's
        // own array is filled with the answer.
        if let Ok(mut typed) = live.try_to::<Array<i64>>() {
            typed.clear();
            typed.extend(
                answer
                    .to::<AnyArray>()
                    .iter_shared()
                    .filter_map(|it| it.try_to::<i64>().ok()),
            );
            return live;
        }
        answer
    }
}

impl Question {
    /// What the game is to be told, if that is not `live`. It has the same type.
    fn answer(&self, live: &Variant) -> Option<Variant> {
        let value = to_value(live).ok()?;
        let trust = if self.kind == Kind::Device {
            Trust::Device
        } else {
            Trust::Imposed
        };
        let answer = while_running(|stand_ins| {
            let (role, part, answers) =
                (stand_ins.role, stand_ins.part, stand_ins.answers.as_mut()?);
            if (self.kind, role) == (Kind::Clock, Role::Recording)
                && let Some(standing) = answers.standing_clock(self.name, part)
            {
                answers.exchange(self.name, trust, standing.clone(), role, part);
                return Some(standing);
            }
            let recorded = answers.exchange(self.name, trust, value, role, part)?;
            Some(
                // A loop that waits for the clock would hang on a recorded time that stands still.
                // Once it has outrun the recording, each call moves the clock on.
                match (self.kind, recorded, answers.log(self.name).overrun()) {
                    (Kind::Clock, Value::Int(time), calls) => {
                        Value::Int(time.saturating_add(calls.into()))
                    }
                    (Kind::Clock, Value::Float(seconds), calls) => {
                        Value::Float(seconds + f64::from(calls) / 1000.0)
                    }
                    (_, recorded, _) => recorded,
                },
            )
        })?;
        // Typed code takes the answer's type on trust, and a file may hold any.
        Some(to_variant(&answer)).filter(|answer| answer.get_type() == live.get_type())
    }

    /// Answers `load_threaded_get_status`. The progress comes back in an array that the caller
    /// gives, so the status and the progress are recorded as one pair.
    fn load_status(&self, call: &ScriptCall<'_>, live: Variant) -> Variant {
        /// `ResourceLoader.THREAD_LOAD_IN_PROGRESS`.
        const IN_PROGRESS: f64 = 1.0;
        let progress = call
            .arguments
            .get(1)
            .filter(|it| it.get_type() == VariantType::ARRAY);
        // The engine leaves the default argument empty, and that must not be written to.
        let filled = progress.filter(|it| it.booleanize());
        let fraction = filled.and_then(|it| it.call("front", &[]).try_to_relaxed().ok());
        let both = [
            live.try_to_relaxed().unwrap_or(0.0),
            fraction.unwrap_or(0.0),
        ];
        let answer = self.answer(&PackedFloat64Array::from(both).to_variant());
        let Some(&[status, fraction]) = answer
            .map(|it| it.to::<PackedFloat64Array>().to_vec())
            .as_deref()
        else {
            return live;
        };
        if status != IN_PROGRESS {
            wait_while(|| call.original() == (IN_PROGRESS as i64).to_variant());
        }
        if let Some(progress) = filled {
            progress.call("fill", vslice![fraction]);
        }
        (status as i64).to_variant()
    }
}

/// Blocks the main thread while `is_busy`. It gives up after a minute, since the work may itself be
/// waiting for a game that has desynced. The session then waits for nothing more, or a file could
/// freeze it for a minute with each answer.
fn wait_while(mut is_busy: impl FnMut() -> bool) {
    const LONGEST: Duration = Duration::from_secs(60);
    let began = Instant::now();
    if while_running(|stand_ins| Some(stand_ins.has_waited_in_vain)) == Some(true) {
        return;
    }
    while is_busy() {
        if began.elapsed() >= LONGEST {
            while_running(|stand_ins| {
                stand_ins.has_waited_in_vain = true;
                Some(())
            });
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
