//! The editor's help pages, which are XML.

/// The pages that gdext has made from our doc comments, and has loaded.
pub(crate) fn generated() -> impl Iterator<Item = String> {
    godot::docs::__gather_xml_docs()
}

/// Loads a page, in place of any earlier one of its class. Call it at the editor stage.
pub(crate) fn load(page: &str) {
    // SAFETY: Godot copies that many bytes of UTF-8 at once.
    unsafe {
        let load = godot::sys::interface_fn!(editor_help_load_xml_from_utf8_chars_and_len);
        load(page.as_ptr().cast(), page.len() as i64);
    }
}
