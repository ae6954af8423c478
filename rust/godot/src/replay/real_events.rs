//! Keeping the watcher's devices out of an unchanged game that is being played.
//!
//! `Input` has taken in a real event before anyone hears of it. So each is undone by its opposite,
//! and swallowed before the game's nodes. Only the watcher's own controls, such as the viewer,
//! still get it.

use godot::classes::{Control, InputEvent, InputEventMouse};
use godot::prelude::*;

use super::guards::LIVE_GROUP;
use super::input::injector::Injector;
use super::input::{corrections, events, live, pointer};
use super::launch::saves::turn::{self, Turn};
use super::node::{SReplayNode, WithState};
use super::scene;

use ghost_core::replay::EventField;

/// The method in which the nodes of [`LIVE_GROUP`] get real keys and pad events.
const LIVE_METHOD: &str = "_sreplay_live_input";

/// Undoes an event that is not the replay's. Returns whether to keep it from the nodes, which is
/// never so unless an unchanged game is being played.
///
/// It can run the scripts of the watcher's controls, so the autoload must not be borrowed.
pub(super) fn keep_out(this: &mut Gd<SReplayNode>, event: &Gd<InputEvent>) -> bool {
    if this
        .state()
        .injector()
        .is_none_or(|it| it.is_recorded(event))
    {
        return false;
    }
    let Some(mut real) = events::read(event) else {
        return true;
    };
    let opposite = this.state().injector().and_then(|it| it.opposite_of(&real));
    opposite.iter().for_each(corrections::queue);

    let tree = this.get_tree();
    // A real event's position is in window pixels, and controls are in the viewport's coordinates.
    real.in_window = true;
    let real = real.stretched(live::stretch(&scene::root_of(&tree)));
    let mut live_nodes =
        Vec::from_iter(tree.get_nodes_in_group(LIVE_GROUP).iter_shared()).into_iter();
    // An event with no position would go to the focused control or to every node. So it is
    // swallowed, and the watcher's nodes are handed it directly.
    let Some(point) = real.position().map(Vector2::from_array) else {
        live_nodes.for_each(|node| tell_live_node(this, node, event));
        return true;
    };
    let is_over_live_control = live_nodes.any(|node| covers(node, point));
    let mut state = this.state();
    let Some(run) = state.playback_run() else {
        return true;
    };
    let passes = is_over_live_control || run.is_dragging_live_control;
    if !real.is_motion() {
        run.is_dragging_live_control = passes && real.flag(EventField::Pressed);
    }
    // The viewport moves its hover to a mouse event before any node can swallow it. So the event is
    // moved to where the recorded pointer is, or far off the screen if there is none yet.
    if !passes
        && let Some(injector) = &run.engine.injector
        && let Ok(mut mouse) = event.clone().try_cast::<InputEventMouse>()
    {
        let recorded = injector.hover().unwrap_or(pointer::OVER_NOTHING);
        mouse.set_position(recorded);
        mouse.set_global_position(recorded);
    }
    !passes
}

/// Whether `node` is a control that shows at this point of the root viewport.
fn covers(node: Gd<Node>, point: Vector2) -> bool {
    node.try_cast::<Control>().is_ok_and(|control| {
        let rect = Rect2::new(Vector2::ZERO, control.get_size());
        control.is_visible_in_tree()
            && (control.get_global_transform_with_canvas() * rect).contains_point(point)
    })
}

/// Calls `node`'s [`LIVE_METHOD`], if it has one, as the player's own code.
///
/// The input map's bindings are off in such a playback. They are on during the call, so that the
/// node can match the event against actions.
fn tell_live_node(this: &mut Gd<SReplayNode>, mut node: Gd<Node>, event: &Gd<InputEvent>) {
    if node.is_instance_valid() && node.has_method(LIVE_METHOD) {
        this.state().injector().map(Injector::enable_bindings);
        let _turn = turn::begin(Turn::Player);
        node.call(LIVE_METHOD, &[event.to_variant()]);
        this.state().injector().map(Injector::disable_bindings);
    }
}
