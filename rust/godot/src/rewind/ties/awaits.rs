//! Functions that `await` a signal of the target. The engine lets them be neither read nor copied.
//!
//! Such a function is an object that listens to the signal, and is freed when it goes on. So one can
//! be dropped, and one that has gone on cannot be made to wait again.
//!
//! [`end_future_awaits`] deals with the waits that began after the tick gone back to. [`Awaits`]
//! knows of those that ended after it, only in order to warn.

use ghost_core::rewind::Tick;
use godot::prelude::*;

use super::link::{Link, LinkMaker};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::misuse::describe;
use crate::rewind::layout::Layout;
use crate::rewind::notices::{Notices, Subject};
use crate::rewind::values::Birth;

/// One function's wait for a timer or an animation.
struct Wait {
    /// The engine's object for its state, which is freed when it goes on or is dropped.
    function: InstanceId,
    /// The signal and its node, for a warning.
    awaited: String,
    /// The first tick at whose end it was seen waiting.
    began: Tick,
    /// The first tick at whose end it was not waiting any more, or `None` while it is.
    ended: Option<Tick>,
}

/// The waits that may reach into the ticks that are kept.
#[derive(Default)]
pub(in crate::rewind) struct Awaits {
    /// Few at any time, so they are searched in order.
    waits: Vec<Wait>,
}

impl Awaits {
    /// Notes the functions that wait for `node` at the end of `tick`. It is called only for timers
    /// and animations, and only in a tick in which they are first met or have been called.
    pub fn look_at(&mut self, node: RawObject<Object>, layout: &Layout, tick: Tick) {
        for (link, function) in awaits_of(node, layout) {
            if self.waits.iter().all(|wait| wait.function != function) {
                self.waits.push(Wait {
                    function,
                    awaited: describe_signal(&link),
                    began: tick,
                    ended: None,
                });
            }
        }
    }

    /// Notes which have ended in `tick`, and drops those that had by `oldest`.
    pub fn record(&mut self, tick: Tick, oldest: Tick) {
        self.waits.retain_mut(|wait| {
            if wait.ended.is_none() && !wait.function.lookup_validity() {
                wait.ended = Some(tick);
            }
            wait.ended.is_none_or(|ended| ended > oldest)
        });
    }

    /// Tells that the game goes on from `tick`. It forgets the waits that began later, and warns if
    /// a function was waiting then and has gone on since.
    pub fn arrive_at(&mut self, tick: Tick, notices: &mut Notices) {
        self.waits.retain(|wait| wait.began <= tick);
        for wait in &mut self.waits {
            if wait.ended.is_none_or(|ended| ended > tick) && !wait.function.lookup_validity() {
                wait.ended = Some(tick);
                notices.give(Subject::EndedAwait, || {
                    format!(
                        "a function was awaiting {} at the tick that was gone back to. It has gone on \
                         since, and will not do so again. Connect a method to the signal instead.",
                        wait.awaited
                    )
                });
            }
        }
    }
}

/// Deals with the functions that have begun to wait for `node` after `end`.
///
/// Nothing tells whose function is waiting. A timer or an animation is waited for by its own scene, so
/// a wait for one is dropped. Any other may be an outsider's, and is only named.
pub(in crate::rewind) fn end_future_awaits(
    node: RawObject<Object>,
    layout: &Layout,
    end: Birth,
    notices: &mut Notices,
) {
    for (link, _) in awaits_of(node, layout).filter(|(_, function)| Birth::of(*function) > end) {
        if layout.keeps_time {
            link.disconnect();
            continue;
        }
        notices.give(Subject::FutureAwait, || {
            format!(
                "a function that began to await {} in the abandoned future goes on waiting, since an \
                 await cannot be taken back. Connect a method to the signal instead.",
                describe_signal(&link)
            )
        });
    }
}

/// Each connection that an `await` has made to `node`, with the waiting function.
fn awaits_of(node: RawObject<Object>, layout: &Layout) -> impl Iterator<Item = (Link, InstanceId)> {
    let signals = layout.awaited_signals.iter();
    let links = signals.flat_map(move |signal| Link::all_of(node, signal));
    let awaits = links.filter(|link| link.maker() == LinkMaker::Await);
    awaits.filter_map(|link| link.listener.map(|function| (link, function)))
}

/// As in `"timeout" of Timer "/root/Level/Fuse"`.
fn describe_signal(link: &Link) -> String {
    let node = link
        .signal
        .object()
        .and_then(|it| it.try_cast::<Node>().ok());
    let node = node.map(|node| describe(&node)).unwrap_or_default();
    format!("\"{}\" of {node}", link.signal.name())
}
