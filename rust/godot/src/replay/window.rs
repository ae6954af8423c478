//! Giving the window its recorded size and focus.
//!
//! Both come from a file, which may be a stranger's. So a size is bounded, and only the
//! notifications of the focus can be sent.

use godot::classes::notify::NodeNotification;
use godot::classes::{DisplayServer, Window};
use godot::prelude::*;

use super::scene;

/// The pixels of a 4K screen. The engine spends about 16 bytes on each pixel of a window.
const MOST_PIXELS: i64 = 3840 * 2160;

/// Gives the window a recorded size. If that has more pixels than both 4K and the screen, it warns
/// and leaves the window as it is. Without a window, any size is taken.
pub(super) fn resize(root: &mut Gd<Window>, [width, height]: [u32; 2]) {
    let screen = DisplayServer::singleton().screen_get_size();
    let most = MOST_PIXELS.max(i64::from(screen.x) * i64::from(screen.y));
    if scene::is_headless() || i64::from(width) * i64::from(height) <= most {
        root.set_size(Vector2i::new(width as i32, height as i32));
    } else {
        godot_warn!(
            "SReplay: the replay may desync: its window of {width} by {height} is past the window \
             size limit of {most} pixels."
        );
    }
}

/// The notifications of a gain or loss of the focus, each with the root's signal that follows it.
/// The pointer's coming and going count as such.
const FOCUS_NOTIFICATIONS: [(NodeNotification, Option<&str>); 6] = [
    (NodeNotification::WM_WINDOW_FOCUS_IN, Some("focus_entered")),
    (NodeNotification::WM_WINDOW_FOCUS_OUT, Some("focus_exited")),
    (NodeNotification::APPLICATION_FOCUS_IN, None),
    (NodeNotification::APPLICATION_FOCUS_OUT, None),
    (NodeNotification::WM_MOUSE_ENTER, None),
    (NodeNotification::WM_MOUSE_EXIT, None),
];

/// Whether it is one of the notifications that a recording stores.
pub(super) fn is_focus_change(what: NodeNotification) -> bool {
    FOCUS_NOTIFICATIONS.iter().any(|it| it.0 == what)
}

/// The root's signal that follows a notification, if one does.
pub(super) fn signal_after(what: NodeNotification) -> Option<&'static str> {
    FOCUS_NOTIFICATIONS.iter().find(|it| it.0 == what)?.1
}

/// Sends a change of the focus through the tree as the engine would, which runs scripts. Any other
/// `notification` is ignored.
pub(super) fn notify_focus(root: &mut Gd<Window>, notification: i32) {
    if is_focus_change(notification.into()) {
        root.propagate_notification(notification);
        signal_after(notification.into()).inspect(|signal| _ = root.emit_signal(*signal, &[]));
    }
}
