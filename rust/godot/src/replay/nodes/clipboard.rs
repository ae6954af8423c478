//! Keeping a replayed game's text controls from the clipboard, which is the watcher's.
//!
//! A recorded paste would put the watcher's text into the game, which may send it on, and a recorded
//! copy would overwrite it. A control emits `gui_input` before it acts on an event, so those events
//! are taken there, and a paste inserts what the recording has for it.

use ghost_core::Value;
use ghost_core::replay::{ReservedKey, ViewKind};
use godot::classes::{
    Control, DisplayServer, InputEvent, InputEventMouseButton, InputMap, LineEdit, PopupMenu,
    RichTextLabel, TextEdit, display_server,
};
use godot::global::MouseButton;
use godot::prelude::*;

use super::node_list::is;
use crate::engine::variant::to_gstring;
use crate::replay::node::{WithState, autoload};

/// What a key pastes into the text field that has the keyboard, if it is the key for that.
pub(in crate::replay) fn pasted_by(key: &Gd<InputEvent>) -> Option<String> {
    let display = DisplayServer::singleton();
    let pastes = key.is_pressed()
        && is_key_for(key, "ui_paste")
        && display.has_feature(display_server::Feature::CLIPBOARD);
    pastes.then(|| display.clipboard_get().to_string())
}

/// Takes a node and the arguments of its signal.
type Handler = fn(Gd<Node>, &[&Variant]);

/// The connections that stand between text controls and the clipboard.
#[derive(Debug, Default)]
pub(in crate::replay) struct ClipboardShield {
    connections: std::collections::HashMap<InstanceId, (&'static str, Callable)>,
}

impl ClipboardShield {
    pub(super) fn follow(&mut self, node: &Gd<Node>) {
        let id = node.instance_id();
        let (signal, handler): (_, Handler) = if uses_clipboard(node) {
            ("gui_input", take_clipboard_event)
        } else if is::<PopupMenu>(node) && node.get_parent().is_some_and(|it| uses_clipboard(&it)) {
            ("about_to_popup", disable_clipboard_items)
        } else {
            return;
        };
        self.connections.entry(id).or_insert_with(|| {
            let callable = Callable::from_linked_fn("clipboard_shield", node, move |arguments| {
                if let Ok(node) = Gd::try_from_instance_id(id)
                    && is_recorded_event()
                {
                    handler(node, arguments);
                }
            });
            node.clone().connect(signal, &callable);
            (signal, callable)
        });
    }

    pub(super) fn give_back(self) {
        for (id, (signal, callable)) in self.connections {
            if let Ok(mut node) = Gd::<Node>::try_from_instance_id(id) {
                node.disconnect(signal, &callable);
            }
        }
    }
}

fn uses_clipboard(node: &Gd<Node>) -> bool {
    is::<LineEdit>(node) || is::<TextEdit>(node) || is::<RichTextLabel>(node)
}

/// The watcher's own controls get real events, and keep their clipboard.
fn is_recorded_event() -> bool {
    autoload().is_some_and(|this| this.state().injector().is_some_and(|it| it.is_injecting()))
}

fn is_key_for(event: &Gd<InputEvent>, action: &str) -> bool {
    InputMap::singleton().has_action(action) && event.is_action_ex(action).exact_match(true).done()
}

fn take_clipboard_event(node: Gd<Node>, arguments: &[&Variant]) {
    let Some(event) = arguments
        .first()
        .and_then(|it| it.try_to::<Gd<InputEvent>>().ok())
    else {
        return;
    };
    let click = event.clone().try_cast::<InputEventMouseButton>();
    // On Linux the middle button pastes the last selection.
    let is_middle_click = click.is_ok_and(|it| it.get_button_index() == MouseButton::MIDDLE);
    let replacement = if is_key_for(&event, "ui_paste") {
        Some(recorded_paste())
    } else if is_key_for(&event, "ui_cut") {
        Some(GString::new())
    } else if is_key_for(&event, "ui_copy") || is_middle_click {
        None
    } else {
        return;
    };
    node.clone().cast::<Control>().accept_event();
    // A `LineEdit` also copies when the key comes up, so releases are taken too.
    if let Some(text) = replacement
        && event.is_pressed()
    {
        replace_selection(node, &text);
    }
}

fn recorded_paste() -> GString {
    let pasted = autoload().and_then(|this| {
        let mut state = this.state();
        let view = state.playback_run()?.session.view();
        view.reserved(ViewKind::Event, ReservedKey::Pasted)
    });
    match pasted.as_deref() {
        Some(Value::String(text)) => to_gstring(text),
        _ => GString::new(),
    }
}

/// Does to a field what a cut or a paste would.
fn replace_selection(node: Gd<Node>, text: &GString) {
    if !node.get("editable").booleanize() {
        return;
    }
    match node.try_cast::<LineEdit>() {
        Ok(mut line) => {
            let before = line.get_text();
            if line.has_selection() {
                let (from, to) = (
                    line.get_selection_from_column(),
                    line.get_selection_to_column(),
                );
                line.deselect();
                line.set_caret_column(to);
                // This emits `text_changed` when the frame is over, and inserting emits nothing.
                line.delete_text(from, to);
                line.insert_text_at_caret(&text.strip_escapes());
                return;
            }
            line.insert_text_at_caret(&text.strip_escapes());
            let after = line.get_text();
            if after != before {
                line.call_deferred("emit_signal", vslice!["text_changed", after]);
            }
        }
        Err(other) => {
            if let Ok(mut lines) = other.try_cast::<TextEdit>() {
                lines.insert_text_at_caret(text);
            }
        }
    }
}

/// A control enables its menu's items anew each time, just before this.
fn disable_clipboard_items(node: Gd<Node>, _: &[&Variant]) {
    // The ids of Cut, Copy and Paste in a field's menu, and of Copy in a label's.
    let is_of_label = node.get_parent().is_some_and(|it| is::<RichTextLabel>(&it));
    let ids = if is_of_label { 0..=0 } else { 0..=2 };
    let mut menu = node.cast::<PopupMenu>();
    for id in ids {
        let index = menu.get_item_index(id);
        if index >= 0 {
            menu.set_item_disabled(index, true);
        }
    }
}
