//! One connection of a signal, which can be broken and made again.

use godot::classes::object::ConnectFlags;
use godot::global::type_string;
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::rewind::values::{is_lambda, unbound_count};

/// How many items a connection takes in a list: its signal, callable, flags and listener.
pub(super) const LINK_ITEMS: usize = 4;

/// One connection of a signal.
#[derive(Debug, Clone)]
pub(in crate::rewind) struct Link {
    /// With the object that emits it.
    pub signal: Signal,
    /// With its bound arguments. Holding it keeps a lambda's captures alive.
    pub callable: Callable,
    /// Its `ConnectFlags`.
    flags: u64,
    /// The callable's object when the connection was read, or `None` for a callable that has none.
    /// It is kept because a lambda must not be asked for its object once that may have been freed.
    pub listener: Option<InstanceId>,
}

/// Who made a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LinkMaker {
    /// A scene or a script.
    Game,
    /// An `await`.
    Await,
    /// The engine or an extension, for its own needs. Those are made again as they are needed.
    Engine,
}

impl Link {
    /// The connections of one of `object`'s signals, or none if it has been freed.
    pub fn all_of(object: RawObject<Object>, signal: &StringName) -> Vec<Self> {
        // Most signals have none, and asking that costs a hundredth of a list.
        let Some(object) = (object.has_connections(signal) == Some(true))
            .then(|| object.to_gd())
            .flatten()
        else {
            return Vec::new();
        };
        let listed = object.get_signal_connection_list(signal);
        listed.iter_shared().filter_map(Self::listed).collect()
    }

    /// Who made it. The engine does not say, so it is told from the kind of the callable and from
    /// its text.
    pub(super) fn maker(&self) -> LinkMaker {
        if !self.callable.is_custom() || is_lambda(&self.callable) {
            return LinkMaker::Game;
        }
        // Asking the engine's own callables for their method is an error in an exported game.
        let text = self.callable.to_string();
        if text.starts_with("GDScriptFunctionState") {
            return LinkMaker::Await;
        }
        if self.listener.is_none() && is_built_in(&text) {
            return LinkMaker::Game;
        }
        // What is left is either a script's `bind()` or `unbind()` of a method, or a pointer to a
        // C++ method. The second mostly names a method that scripts cannot call.
        let has_arguments =
            self.callable.get_bound_arguments_count() > 0 || unbound_count(&self.callable) > 0;
        let method = text.rsplit("::").next().unwrap_or_default();
        if has_arguments
            && self
                .callable
                .object()
                .is_some_and(|it| it.has_method(method))
        {
            LinkMaker::Game
        } else {
            LinkMaker::Engine
        }
    }

    /// Does nothing if it is connected, or if an end of it has been freed.
    pub fn connect(&self) {
        if self.has_emitter()
            && !self.is_lost()
            && self.callable.is_valid()
            && !self.signal.is_connected(&self.callable)
        {
            (self.signal).connect_flags(&self.callable, ConnectFlags::from_ord(self.flags));
        }
    }

    /// Does nothing if it is not connected, or its emitter or its lambda's `self` has been freed.
    pub fn disconnect(&self) {
        if self.has_emitter() && !self.is_lost() && self.signal.is_connected(&self.callable) {
            self.signal.disconnect(&self.callable);
        }
    }

    /// Whether its callable is a lambda whose `self` has been freed.
    pub(super) fn is_lost(&self) -> bool {
        self.listener.is_some_and(|id| !id.lookup_validity()) && is_lambda(&self.callable)
    }

    /// Whether the object that has the signal is alive.
    pub(super) fn has_emitter(&self) -> bool {
        self.signal
            .object_id()
            .is_some_and(InstanceId::lookup_validity)
    }

    /// Reads an entry of one of the engine's lists of connections.
    pub(super) fn listed(entry: VarDictionary) -> Option<Self> {
        // The engine's entry has no listener, which therefore reads as null and is filled in below.
        let keys = ["signal", "callable", "flags", "listener"];
        let mut link = Self::from_items(&keys.map(|key| entry.get_or_nil(key)))?;
        link.listener = link.callable.object_id();
        Some(link)
    }

    /// The reverse of [`to_items`](Self::to_items). There must be [`LINK_ITEMS`] of them.
    pub(super) fn from_items(items: &[Variant]) -> Option<Self> {
        Some(Self {
            signal: items[0].try_to().ok()?,
            callable: items[1].try_to().ok()?,
            flags: items[2].try_to::<i64>().ok()?.cast_unsigned(),
            listener: items[3].try_to().ok(),
        })
    }

    /// As plain values, so that a list of links can be compared, copied and resolved like any other.
    pub(super) fn to_items(&self) -> [Variant; LINK_ITEMS] {
        let flags = self.flags.cast_signed();
        [
            self.signal.to_variant(),
            self.callable.to_variant(),
            flags.to_variant(),
            self.listener.map(|id| id.to_variant()).unwrap_or_default(),
        ]
    }
}

/// Whether a callable's text names a method of a built-in value, such as `Array::append`, or a
/// global function, such as `@GlobalScope::print`. Only a script makes such callables.
fn is_built_in(text: &str) -> bool {
    text.split_once("::").is_some_and(|(owner, _)| {
        let mut types = 0..i64::from(VariantType::MAX.ord());
        owner.starts_with('@') || types.any(|number| type_string(number) == owner)
    })
}
