//! Where the pointer is, for a script that asks.
//!
//! In a window the engine asks the system, whose pointer is ahead of its events and moves on during
//! a tick. So the pointer's place in the window is a question like any other, and each method works
//! its result out from that answer, in a recording too. A replay then moves no pointer, and the
//! result does not depend on where the window is.

use ghost_core::Value;
use godot::builtin::VariantOperator;
use godot::classes::display_server::Feature;
use godot::classes::{CanvasItem, DisplayServer, SubViewportContainer, Viewport, Window};
use godot::prelude::*;

use super::questions::Trust;
use super::while_running;
use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall, StandIn};
use crate::replay::guards::Role;
use crate::replay::node::{WithState, autoload};

/// The answer is a whole number, `y * ROW + x` in window pixels, since a file keeps only the
/// difference between two of those. It is null in a recording that had no window.
const QUESTION: &str = "Viewport.get_mouse_position";
const ROW: i64 = 1 << 20;

/// The coordinates in which a method gives the pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Space {
    Viewport,
    Canvas,
    Item,
}

/// Stands in for each method that gives the pointer's place in a node's coordinates.
pub(super) fn intercept() -> impl Iterator<Item = Interception> {
    let methods = [
        ("Viewport", "get_mouse_position", &Space::Viewport),
        ("CanvasItem", "get_global_mouse_position", &Space::Canvas),
        ("CanvasItem", "get_local_mouse_position", &Space::Item),
    ];
    methods.into_iter().filter_map(|(class, method, space)| {
        Interception::new(EngineMethod(class, method, 3_341_600_327), space)
    })
}

impl StandIn for Space {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        let answer = godot::init::is_main_thread().then(|| self.pointer_for(call.object()?));
        answer.flatten().unwrap_or_else(|| call.original())
    }
}

impl Space {
    /// `None` if the engine's own result is right.
    fn pointer_for(self, node: Gd<Node>) -> Option<Variant> {
        let viewport = node.get_viewport()?;
        let pointer = pointer_in(&main_window_around(viewport.clone())?)?;
        let mut pointer = into_space_of(viewport.get_screen_transform(), &pointer.to_variant())?;
        if self != Self::Viewport {
            let item = node.try_cast::<CanvasItem>().ok()?;
            pointer = into_space_of(item.get_canvas_transform(), &pointer)?;
            if self == Self::Item {
                pointer = into_space_of(item.get_global_transform(), &pointer)?;
            }
        }
        Some(pointer)
    }
}

/// The main window, if `viewport` is that or shows as a part of it. Any other viewport goes by the
/// last event that it was given, or is a window of its own.
fn main_window_around(mut viewport: Gd<Viewport>) -> Option<Gd<Window>> {
    while let Some(parent) = viewport.get_parent() {
        let is_part_of_parent = match viewport.try_cast::<Window>() {
            Ok(window) => window.is_embedded(),
            Err(_) => parent.clone().try_cast::<SubViewportContainer>().is_ok(),
        };
        viewport = parent.get_viewport().filter(|_| is_part_of_parent)?;
    }
    viewport.try_cast().ok()
}

/// The pointer in window pixels. `None` if the caller is not the recorded game, or if neither run
/// has a system's pointer, since the engine then goes by the events.
fn pointer_in(window: &Gd<Window>) -> Option<Vector2> {
    let asks_system = DisplayServer::singleton().has_feature(Feature::MOUSE);
    let answer = while_running(|stand_ins| {
        let (role, part) = (stand_ins.role, stand_ins.part);
        let mut live = Value::Nil;
        if asks_system && role == Role::Recording {
            // The window knows its position, so the system is asked once and not twice.
            let at = DisplayServer::singleton().mouse_get_position() - window.get_position();
            live = Value::Int(i64::from(at.y) * ROW + i64::from(at.x));
        }
        let answers = stand_ins.answers.as_mut()?;
        let recorded = answers.exchange(QUESTION, Trust::Device, live.clone(), role, part);
        Some(recorded.unwrap_or(live))
    })?;
    match answer {
        Value::Int(place) => {
            // `x` is negative to the left of the window.
            let y = place.saturating_add(ROW / 2).div_euclid(ROW);
            Some(Vector2::new(place.wrapping_sub(y * ROW) as f32, y as f32))
        }
        _ if asks_system => Some(
            autoload()?
                .state()
                .injector()?
                .pointer()
                .unwrap_or_default(),
        ),
        _ => None,
    }
}

/// Undoes `transform` on `point`. The engine does the arithmetic, so that it rounds as in the
/// methods that are stood in for. `None` if it cannot be undone, as in a minimised window.
fn into_space_of(transform: Transform2D, point: &Variant) -> Option<Variant> {
    if transform.determinant() == 0.0 {
        return None;
    }
    let inverse = transform.to_variant().call("affine_inverse", &[]);
    inverse.evaluate(point, VariantOperator::MULTIPLY)
}
