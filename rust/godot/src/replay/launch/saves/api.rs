//! What scripts call to have their say in the saves of a playback.
//!
//! Both are deliberate steps out of a safe default, so neither can be taken by a file.

use std::sync::Arc;

use godot::prelude::*;

use super::turn::{self, Turn};
use crate::engine::shared_state::SharedState;
use crate::replay::node::SReplayNode;
use crate::replay::recording::SReplayRecording;

#[godot_api(secondary)]
impl SReplayNode {
    /// Calls `callable` with the player's real `user://`, and returns its result. What a game saves
    /// while `play()` runs is thrown away, unless real input has led to it. Use this for what is the
    /// player's for another reason, such as a server's message. The autoloads have the player's values
    /// meanwhile. It changes nothing on another thread, or under `--sreplay-play`.
    #[func(gd_self)]
    fn call_with_real_saves(_this: Gd<Self>, callable: Callable) -> Variant {
        if !callable.is_valid() {
            godot_error!("SReplay.call_with_real_saves(): give it a valid Callable.");
            return Variant::nil();
        }
        let _turn = turn::begin(Turn::Player);
        callable.callv(&VarArray::new())
    }
}

#[godot_api(secondary)]
impl SReplayRecording {
    /// Lets the game read the files of `user://` that this recording carries, when it is played.
    /// A game can be made to run a script from a save, so call it only if you trust the sender. It
    /// lasts until the next load, and is not saved.
    #[func(gd_self)]
    fn trust_user_files(this: Gd<Self>) {
        let mut replay = Arc::unwrap_or_clone(this.state().input());
        replay.environment.private_saves.trusts_stored_files = true;
        this.state().set_input(replay);
    }
}
