//! A plan in words: the steps to reproduce a bug, which `ghost` prints and the Runs panel lists.

use super::{Gesture, InputPlan};
use crate::debug::Control;
use crate::replay::{Bindings, Event};

impl InputPlan {
    /// The plan as steps for a person to follow. `bindings` gives the actions of the keys.
    pub fn describe(&self, bindings: &Bindings, tick_rate: u32) -> Vec<(u32, String)> {
        let seconds = |ticks: u32| f64::from(ticks) / f64::from(tick_rate.max(1));
        let place = |step: Option<&usize>| {
            let [x, y] = self.steps[*step?].event()?.position()?;
            Some(format!("({x}, {y})"))
        };
        let describe = |gesture: Gesture| {
            let [first, last] = [gesture.steps.first(), gesture.steps.last()].map(place);
            let Some(control) = &gesture.control else {
                let event = self.steps[gesture.steps[0]].event();
                let text = match (event.filter(|it| !it.is_motion()), last) {
                    (None, Some(last)) => format!("move the pointer to {last}"),
                    (event, _) => format!("send {}", event.map_or("", |it| it.kind.class())),
                };
                return (gesture.from, text);
            };
            let mut name = control.label(bindings);
            if let Some(first) = &first {
                name += &format!(" at {first}");
            }
            let length = gesture.to.saturating_sub(gesture.from);
            let mut text = match length {
                _ if gesture.to >= self.ticks => format!("press and hold {name}"),
                0 | 1 => format!("tap {name}"),
                _ => format!("hold {name} for {length} ticks ({:.2} s)", seconds(length)),
            };
            if let Some(last) = last.filter(|last| Some(last) != first.as_ref()) {
                text += &format!(", and let go at {last}");
            }
            (gesture.from, text)
        };
        self.gestures().into_iter().map(describe).collect()
    }
}

impl Control {
    /// Its name, with the actions that it is bound to if there are any.
    pub fn label(&self, bindings: &Bindings) -> String {
        match &actions_of(self, bindings)[..] {
            [] => self.to_string(),
            actions => format!("{self} ({})", actions.join(", ")),
        }
    }
}

/// The game's own actions say more than Godot's, so those are named only for want of others.
pub(in crate::debug) fn actions_of<'a>(control: &Control, bindings: &'a Bindings) -> Vec<&'a str> {
    let is_its = |event: &Event| Control::of(event).is_some_and(|it| it.0 == *control);
    let bound = bindings.0.iter().filter(|it| it.events.iter().any(is_its));
    let (mut built_in, own): (Vec<_>, Vec<_>) = bound
        .map(|it| it.action.as_str())
        .partition(|name| name.starts_with("ui_"));
    built_in.truncate(1);
    if own.is_empty() { built_in } else { own }
}
