//! Noticing that a game works on threads or asks the network, whose results come when they come.
//!
//! Nothing here can be repeated. It is only observed, so that a desync can name it.

use std::sync::atomic::{AtomicBool, Ordering};

use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall, StandIn};

/// One kind of such work. It is also the stand-in for each of its methods.
struct Habit {
    /// How the explanation of a desync puts it.
    cause: &'static str,
    /// The methods that start such work.
    methods: &'static [EngineMethod],
    /// Whether a script has called one in this playback, on any thread.
    is_seen: AtomicBool,
}

static HABITS: [Habit; 2] = [
    Habit {
        cause: "the game has started work on a thread",
        methods: &[
            EngineMethod("Thread", "start", 1_327_203_254),
            EngineMethod("WorkerThreadPool", "add_task", 3_745_067_146),
            EngineMethod("WorkerThreadPool", "add_group_task", 1_801_953_219),
        ],
        is_seen: AtomicBool::new(false),
    },
    Habit {
        cause: "the game has used the network",
        methods: &[
            EngineMethod("HTTPRequest", "request", 3_215_244_323),
            EngineMethod("HTTPRequest", "request_raw", 2_714_829_993),
            EngineMethod("HTTPClient", "connect_to_host", 504_540_374),
            EngineMethod("StreamPeerTCP", "connect_to_host", 993_915_709),
            EngineMethod("WebSocketPeer", "connect_to_url", 1_966_198_364),
            EngineMethod("ENetMultiplayerPeer", "create_client", 2_327_163_476),
        ],
        is_seen: AtomicBool::new(false),
    },
];

impl StandIn for Habit {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        self.is_seen.store(true, Ordering::Relaxed);
        call.original()
    }
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role != Role::Playing {
        return None;
    }
    for habit in &HABITS {
        habit.is_seen.store(false, Ordering::Relaxed);
        for &method in habit.methods {
            session.stand_in(method, habit);
        }
    }
    Some(Box::new(Threads))
}

/// Reports the habits that have been seen. It changes nothing.
struct Threads;

impl DesyncGuard for Threads {
    fn observed_cause(&self) -> Option<String> {
        let seen = HABITS
            .iter()
            .filter(|it| it.is_seen.load(Ordering::Relaxed));
        let causes = Vec::from_iter(seen.map(|habit| habit.cause));
        (!causes.is_empty()).then(|| causes.join(", and "))
    }
}
