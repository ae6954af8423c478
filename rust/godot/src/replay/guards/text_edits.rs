//! What a cut, a copy or a paste does to a text control, done without the clipboard.
//!
//! Each function follows the engine's own, since a replayed field must come to the same text and
//! caret as the player's did.

use std::cell::Cell;

use godot::classes::{LineEdit, TextEdit};
use godot::prelude::*;

/// What a shortcut asks of a control.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Edit {
    Cut,
    Copy,
    /// With the text that the recording has for it.
    Paste(GString),
}

thread_local! {
    /// The `TextEdit` that last copied a whole line, and the length of that with its line break. Such
    /// a line is pasted above the caret's. A recording has it as stars, so only its length tells it.
    static COPIED_LINE: Cell<Option<(InstanceId, usize)>> = const { Cell::new(None) };
}

/// Does nothing to a control that is no field.
pub(super) fn apply(control: Gd<Node>, edit: &Edit) {
    match control.try_cast::<LineEdit>() {
        Ok(field) => edit_line(field, edit),
        Err(other) => _ = other.try_cast().map(|field| edit_text(field, edit)),
    }
}

fn edit_line(mut field: Gd<LineEdit>, edit: &Edit) {
    if !field.is_editable() {
        return;
    }
    match edit {
        Edit::Cut if !field.is_secret() => delete_selection(&mut field),
        Edit::Paste(text) if field.is_editing() && !text.strip_escapes().is_empty() => {
            // Deleting emits `text_changed` when the frame is over, and inserting emits nothing.
            let (will_emit, before) = (field.has_selection(), field.get_text());
            delete_selection(&mut field);
            field.insert_text_at_caret(&text.strip_escapes());
            let after = field.get_text();
            if !will_emit && after != before {
                field.call_deferred("emit_signal", vslice!["text_changed", after]);
            }
        }
        _ => {}
    }
}

fn delete_selection(field: &mut Gd<LineEdit>) {
    if field.has_selection() {
        let from = field.get_selection_from_column();
        let to = field.get_selection_to_column();
        field.deselect();
        field.delete_text(from, to);
    }
}

fn edit_text(mut field: Gd<TextEdit>, edit: &Edit) {
    // With nothing selected, a cut or a copy takes the lines that have a caret.
    let takes_lines = !field.has_selection() && field.is_empty_selection_clipboard_enabled();
    if matches!(edit, Edit::Cut | Edit::Copy) && (takes_lines || field.has_selection()) {
        let length = field.get_line(field.get_caret_line()).len() + 1;
        let is_one_line = takes_lines && field.get_caret_count() == 1;
        COPIED_LINE.set(is_one_line.then_some((field.instance_id(), length)));
    }
    if !field.is_editable() {
        return;
    }
    match edit {
        Edit::Cut if takes_lines => remove_caret_lines(field),
        Edit::Cut if field.has_selection() => field.delete_selection(),
        Edit::Paste(text) if !text.is_empty() => paste(field, text),
        _ => {}
    }
}

fn remove_caret_lines(mut field: Gd<TextEdit>) {
    if field.is_class("CodeEdit") {
        field.call("delete_lines", &[]);
        return;
    }
    field.begin_complex_operation();
    field.begin_multicaret_edit();
    let mut removed = 0;
    for range in field.get_line_ranges_from_carets().iter_shared() {
        let (first, last) = (range.x - removed, range.y - removed);
        field.remove_line_at(last);
        if first != last {
            field.remove_text(first, 0, last, 0);
        }
        removed += last - first + 1;
    }
    field.end_multicaret_edit();
    field.end_complex_operation();
}

fn paste(mut field: Gd<TextEdit>, text: &GString) {
    let carets = field.get_sorted_carets();
    let length = text.chars().iter().filter(|&&it| it != '\r').count();
    let is_copied_line = COPIED_LINE.get() == Some((field.instance_id(), length));
    if is_copied_line && text.ends_with("\n") && carets.len() == 1 && !field.has_selection() {
        let line = field.get_caret_line();
        return field.insert_text(text, line, 0);
    }
    let lines = text.split("\n");
    if carets.len() == 1 || lines.len() != carets.len() {
        return field.insert_text_at_caret(text);
    }
    // As many lines as carets are dealt out, one to each.
    field.begin_complex_operation();
    field.begin_multicaret_edit();
    for (line, &caret) in lines.as_slice().iter().zip(carets.as_slice()) {
        field
            .insert_text_at_caret_ex(line)
            .caret_index(caret)
            .done();
    }
    field.end_multicaret_edit();
    field.end_complex_operation();
}
