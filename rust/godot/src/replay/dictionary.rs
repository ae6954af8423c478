//! `SReplayRecording` to and from dictionaries.
//!
//! The core's `replay::dictionary` knows both layouts, ours and the original SReplay addon's. This
//! file only converts between its values and Godot's.

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::Replay;
use ghost_core::replay::dictionary;
use godot::global::Error;
use godot::prelude::*;

use super::recording::SReplayRecording;
use crate::engine::clock::game_tick_rate;
use crate::engine::files::{self, Failure};
use crate::engine::shared_state::SharedState;
use crate::engine::variant::{to_dictionary, to_value};

#[godot_api(secondary)]
impl SReplayRecording {
    /// Returns the recording as a dictionary of strings, which comes back exactly from
    /// `JSON.stringify()` and `JSON.parse_string()`. A game may add keys of its own.
    ///
    /// If `user_data` is not a plain value, the dictionary is empty and `get_error_message()` says so.
    #[func(gd_self)]
    fn to_dict(this: Gd<Self>) -> VarDictionary {
        let state = this.state();
        let pairs = (state.replay())
            .and_then(|replay| Ok(dictionary::to_dictionary(&replay, &files::limits())?));
        to_dictionary(&state.error_message.value_or_empty(pairs))
    }

    /// Returns the recording in a dictionary from `to_dict()`, or from the original SReplay addon.
    /// Nothing in it can run code or make an object.
    ///
    /// If the dictionary is bad, returns `null` and logs a warning with the cause. Use
    /// `load_from_dict()` to handle the cause yourself.
    #[func]
    fn from_dict(dict: Variant) -> Option<Gd<Self>> {
        read(&dict)
            .inspect_err(|failure| godot_warn!("SReplay.Recording.from_dict: {}", failure.message))
            .map(Self::wrap)
            .ok()
    }

    /// Reads a dictionary as `from_dict()` does, with the same errors as `load()`. On failure
    /// nothing changes, nothing is logged, and `get_error_message()` says why.
    #[func(gd_self)]
    fn load_from_dict(this: Gd<Self>, dict: Variant) -> Error {
        let state = this.state();
        let result = read(&dict).map(|replay| state.set_replay(replay));
        state.error_message.report(result)
    }
}

/// Reads the replay in `dict`. It takes a `Variant` and not a dictionary, because
/// `JSON.parse_string` gives `null` for a damaged file, and that must be an ordinary failure.
fn read(dict: &Variant) -> Result<Arc<Replay>, Failure> {
    let Ok(dictionary) = dict.try_to() else {
        return Err(Failure::new(
            Error::ERR_INVALID_DATA,
            "the value is not a dictionary",
        ));
    };
    let replay = dictionary::from_dictionary(
        &GodotDictionary(dictionary),
        game_tick_rate(),
        &files::limits(),
    )?;
    Ok(Arc::new(replay))
}

/// Lets the core read a script's dictionary one entry at a time, with no copy of the whole.
struct GodotDictionary(AnyDictionary);

impl dictionary::Dictionary for GodotDictionary {
    fn value(&self, key: &str) -> Option<ghost_core::Result<Value>> {
        let value = self.0.get(key)?;
        // A whole file in Base64 may be longer than a value that we would store.
        let text = (key == "data")
            .then(|| value.try_to::<GString>().ok())
            .flatten();
        Some(text.map_or_else(
            || to_value(&value),
            |text| Ok(Value::String(text.to_string())),
        ))
    }

    fn items(&self, key: &str) -> Option<impl Iterator<Item = ghost_core::Result<Value>>> {
        let array: AnyArray = self.0.get(key)?.try_to().ok()?;
        Some((0..array.len()).map(move |index| to_value(&array.at(index))))
    }
}
