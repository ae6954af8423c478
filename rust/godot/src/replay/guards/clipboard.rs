//! Keeping a replayed game's text controls from the clipboard, which is the watcher's.
//!
//! A recorded paste would put the watcher's text into the game, which may send it on, and a recorded
//! copy would overwrite it. A control emits `gui_input` before it acts on an event, so those events
//! are taken there, and `text_edits` does what they did, with what the recording has for a paste.
//!
//! There are three ways to the clipboard. A script's calls get stand-ins, a control's shortcuts are
//! taken in `gui_input`, and the items of its context menu are disabled. A paste from that menu, or
//! by the middle button, is not repeated.

use std::cell::RefCell;
use std::collections::HashSet;

use ghost_core::Value;
use ghost_core::replay::{ReservedKey, ViewKind};
use godot::classes::{
    Control, DisplayServer, InputEvent, InputEventMouseButton, InputMap, PopupMenu, display_server,
};
use godot::global::MouseButton;
use godot::prelude::*;

use super::text_edits::{self, Edit};
use super::{DesyncGuard, EnteredNode, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::engine::variant::to_gstring;
use crate::replay::node::{WithState, autoload};
use crate::scene::ClassInfo;

/// For a recording: the clipboard's text, if `key` is a press of the shortcut for pasting. `None`
/// for any other key, and where there is no clipboard.
pub(in crate::replay) fn pasted_by(key: &Gd<InputEvent>) -> Option<String> {
    let display = DisplayServer::singleton();
    let pastes = key.is_pressed()
        && is_key_for(key, "ui_paste")
        && display.has_feature(display_server::Feature::CLIPBOARD);
    pastes.then(|| display.clipboard_get().to_string())
}

/// Takes a node and the arguments of its signal.
type Handler = fn(Gd<Node>, &[&Variant]);

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role != Role::Playing || !session.rules.shields_game {
        return None;
    }
    // The game's scripts find an empty clipboard that takes nothing.
    for method in [
        EngineMethod("DisplayServer", "clipboard_get", 201_670_096),
        EngineMethod("DisplayServer", "clipboard_get_primary", 201_670_096),
    ] {
        session.stand_in(method, &|_: &ScriptCall<'_>| GString::new().to_variant());
    }
    for method in [
        EngineMethod("DisplayServer", "clipboard_get_image", 4_190_603_485),
        EngineMethod("DisplayServer", "clipboard_set", 83_702_148),
        EngineMethod("DisplayServer", "clipboard_set_primary", 83_702_148),
        EngineMethod("TextEdit", "cut", 1_025_054_187),
        EngineMethod("TextEdit", "copy", 1_025_054_187),
        EngineMethod("TextEdit", "paste", 1_025_054_187),
        EngineMethod("TextEdit", "paste_primary_clipboard", 1_025_054_187),
    ] {
        session.stand_in(method, &|_: &ScriptCall<'_>| Variant::nil());
    }
    for method in [
        EngineMethod("LineEdit", "menu_option", 1_286_410_249),
        EngineMethod("TextEdit", "menu_option", 1_286_410_249),
    ] {
        session.stand_in(method, &menu_option);
    }
    Some(Box::new(ClipboardShield::default()))
}

/// The ids of Cut, Copy and Paste in a field's menu.
const FIELD_ITEMS: std::ops::RangeInclusive<i32> = 0..=2;

/// Stands in for `menu_option`, by which a script can cut, copy or paste without opening the menu.
fn menu_option(call: &ScriptCall<'_>) -> Variant {
    match call.arguments.first().and_then(|it| it.try_to().ok()) {
        Some(id) if FIELD_ITEMS.contains(&id) => Variant::nil(),
        _ => call.original(),
    }
}

/// The controls and menus that the guard has connected to. A node that enters the tree again keeps
/// its one connection.
#[derive(Default)]
struct ClipboardShield(RefCell<HashSet<InstanceId>>);

impl DesyncGuard for ClipboardShield {
    fn node_entered(&self, entered: &EnteredNode<'_>, session: &GuardSession) {
        let node = entered.node;
        let is_menu_of_control = || {
            node.get_parent()
                .is_some_and(|it| uses_clipboard(&ClassInfo::of(&it)))
        };
        let (signal, handler): (_, Handler) = if uses_clipboard(&entered.class) {
            ("gui_input", take_clipboard_event)
        } else if entered.class.is("PopupMenu") && is_menu_of_control() {
            ("about_to_popup", disable_clipboard_items)
        } else {
            return;
        };
        let id = node.instance_id();
        if !self.0.borrow_mut().insert(id) {
            return;
        }
        let callable = Callable::from_linked_fn("clipboard_shield", node, move |arguments| {
            if let Ok(node) = Gd::try_from_instance_id(id)
                && is_recorded_event()
            {
                handler(node, arguments);
            }
        });
        node.clone().connect(signal, &callable);
        session.undo_later(node, move |mut node| node.disconnect(signal, &callable));
    }
}

/// The controls that cut, copy or paste by themselves.
fn uses_clipboard(class: &ClassInfo) -> bool {
    class.is("LineEdit") || class.is("TextEdit") || class.is("RichTextLabel")
}

/// Whether the event that is passing through the tree comes from the replay. The watcher's own
/// controls get real events, and keep their clipboard.
fn is_recorded_event() -> bool {
    autoload().is_some_and(|this| this.state().injector().is_some_and(|it| it.is_injecting()))
}

/// Whether `event` is exactly the shortcut for a built-in action, which a project may have removed.
fn is_key_for(event: &Gd<InputEvent>, action: &str) -> bool {
    InputMap::singleton().has_action(action) && event.is_action_ex(action).exact_match(true).done()
}

/// Handles a control's `gui_input`: takes a cut, a copy or a paste away from it, and does what the
/// player's did to its text.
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
    if is_middle_click {
        return node.cast::<Control>().accept_event();
    }
    let edit = if is_key_for(&event, "ui_paste") {
        Edit::Paste(recorded_paste())
    } else if is_key_for(&event, "ui_cut") {
        Edit::Cut
    } else if is_key_for(&event, "ui_copy") {
        Edit::Copy
    } else {
        return;
    };
    if !node.get("shortcut_keys_enabled").booleanize() {
        return;
    }
    node.clone().cast::<Control>().accept_event();
    // A `LineEdit` also copies when the key comes up, so releases are taken too.
    if event.is_pressed() {
        text_edits::apply(node, &edit);
    }
}

/// What the event that is being delivered pasted live. Stars, unless typed text was recorded.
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

/// Handles `about_to_popup` of a control's menu. It must be done each time, as the control enables
/// the items anew just before.
fn disable_clipboard_items(node: Gd<Node>, _: &[&Variant]) {
    // A label's menu has Copy alone.
    let is_of_label = node
        .get_parent()
        .is_some_and(|it| it.is_class("RichTextLabel"));
    let ids = if is_of_label { 0..=0 } else { FIELD_ITEMS };
    let mut menu = node.cast::<PopupMenu>();
    for id in ids {
        let index = menu.get_item_index(id);
        if index >= 0 {
            menu.set_item_disabled(index, true);
        }
    }
}
