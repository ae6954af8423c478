//! Saves that are made as something ends: the playback, its scene or the game.
//!
//! - A level that stops its own recording at the finish stops its playback there too, and goes on to
//!   save. The sandbox then lasts for the rest of that tick.
//! - The replayed scene outlives `stop()`. Unless the player has taken it over, it gets a sandbox
//!   once more as it leaves the tree.
//! - When the game quits during a playback, what its autoloads save is the player's.

use std::cell::{Cell, RefCell};

use godot::classes::node::InternalMode;
use godot::classes::notify::NodeNotification;
use godot::classes::object::ConnectFlags;
use godot::classes::{Engine, InputEvent};
use godot::prelude::*;

use super::content::Content;
use super::sandbox::Sandbox;
use super::turn::{self, Turn};
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::scene;

thread_local! {
    /// The sandbox of a playback that is over, while code of the replay's is still running.
    static OVERTIME: RefCell<Option<Sandbox>> = const { RefCell::new(None) };
    /// The scene that a playback has left behind, until the player presses something.
    static LEFT_BEHIND: Cell<Option<InstanceId>> = const { Cell::new(None) };
}

/// Call it when a script has called `stop()`, before the session ends.
///
/// If the replayed game is stopping itself on its last tick, the sandbox is taken from the session
/// and kept until that tick's deferred calls. Otherwise the caller is taken for the player's code,
/// whose latest changes to the autoloads are kept.
pub(in crate::replay) fn before_stop(this: &Gd<SReplayNode>) {
    let is_games_own = !turn::is_players() && Engine::singleton().is_in_physics_frame();
    let sandbox = this.state().playback_run().and_then(|run| {
        let is_last_tick = run.session.tick() + 1 == run.session.view().replay().ticks();
        (run.engine.user_folder).take_if(|_| is_games_own && is_last_tick)
    });
    if sandbox.is_some() {
        OVERTIME.set(sandbox);
        Callable::from_linked_fn("end_overtime", this, |_| end_overtime()).call_deferred(&[]);
    } else {
        turn::keep_latest_changes();
    }
}

/// Gives the game its real saves, if a playback that is over still keeps it from them.
pub(in crate::replay) fn end_overtime() {
    drop(OVERTIME.take());
}

/// Whether `scene` is as a playback has left it, with nothing pressed by the player since.
pub(super) fn is_left_behind(scene: &Gd<Node>) -> bool {
    LEFT_BEHIND.get() == Some(scene.instance_id())
}

/// Keeps the `scene` of a playback that is ending from saving as it leaves the tree.
pub(super) fn leave_behind(mut scene: Gd<Node>) {
    LEFT_BEHIND.set(Some(scene.instance_id()));
    let watch = EndingWatch::make(Post::InScene);
    let on_event = Callable::from_linked_fn("take_over", &watch, |arguments| {
        let event = arguments
            .first()
            .and_then(|it| it.try_to::<Gd<InputEvent>>().ok());
        if event.is_some_and(|it| it.is_pressed() && !it.is_echo()) {
            LEFT_BEHIND.set(None);
        }
    });
    scene::root_of(&scene.get_tree()).connect("window_input", &on_event);
    // A node takes no child while it tells its children of something, and does not say when that is.
    // The game has no use for that error, nor for a signal about a child that is not its own.
    let mut engine = Engine::singleton();
    let before = (
        engine.is_printing_error_messages(),
        scene.is_blocking_signals(),
    );
    engine.set_print_error_messages(false);
    scene.set_block_signals(true);
    scene
        .add_child_ex(&watch)
        .internal(InternalMode::BACK)
        .done();
    engine.set_print_error_messages(before.0);
    scene.set_block_signals(before.1);
    // The scene has refused the child, and goes without a watch.
    if watch.get_parent().is_none() {
        watch.free();
    }
}

/// Hears the game quit, until it is dropped. It is a node before the autoloads and one after them,
/// which make it the player's turn while the autoloads hear of the end.
#[derive(Debug)]
pub(super) struct QuitWatch([Gd<Node>; 2]);

impl QuitWatch {
    /// Call it while no node is being added or removed. `None` if the tree has no autoload.
    pub fn new(tree: &Gd<SceneTree>) -> Option<Self> {
        let mut root = scene::root_of(tree);
        let mut last = root
            .get_children()
            .iter_shared()
            .filter(scene::is_autoload)
            .last()?;
        let [before, after] = [Post::BeforeAutoloads, Post::AfterAutoloads].map(EndingWatch::make);
        root.add_child_ex(&before)
            .internal(InternalMode::FRONT)
            .done();
        last.add_child_ex(&after)
            .internal(InternalMode::BACK)
            .done();
        Some(Self([before, after]))
    }
}

impl Drop for QuitWatch {
    fn drop(&mut self) {
        for watch in self.0.iter_mut().filter(|it| it.is_instance_valid()) {
            watch.queue_free();
        }
    }
}

/// Where an [`EndingWatch`] stands. A request to close goes down the tree in order, and nodes leave it
/// from the latest child back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Post {
    /// First under the root.
    BeforeAutoloads,
    /// Last under the last autoload, so after all of those and before the scene.
    AfterAutoloads,
    /// Last under a scene that was left behind, so the first of it to leave.
    InScene,
}

/// A hidden node through which `SReplay` hears that a scene or the game is ending. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Node, rename = SReplayEndingWatch)]
struct EndingWatch {
    post: Post,
    base: Base<Node>,
}

impl EndingWatch {
    fn make(post: Post) -> Gd<Node> {
        Gd::from_init_fn(|base| Self { post, base }).upcast()
    }
}

#[godot_api]
impl INode for EndingWatch {
    fn on_notification(&mut self, what: NodeNotification) {
        use NodeNotification::{EXIT_TREE, WM_CLOSE_REQUEST, WM_GO_BACK_REQUEST};
        if !matches!(what, EXIT_TREE | WM_CLOSE_REQUEST | WM_GO_BACK_REQUEST) {
            return;
        }
        let post = self.post;
        // A change of turn can run the game's getters.
        let watch = self.base_mut();
        let (Some(parent), false) = (watch.get_parent(), watch.is_queued_for_deletion()) else {
            return;
        };
        match (post, what) {
            (Post::InScene, EXIT_TREE) if is_left_behind(&parent) => shelter_exit(&parent),
            // A game may also free its last autoload, and go on.
            (Post::AfterAutoloads, EXIT_TREE) if !parent.is_queued_for_deletion() => {
                turn::open(Turn::Player);
            }
            (Post::InScene, _) | (_, EXIT_TREE) => {}
            (Post::BeforeAutoloads, _) => turn::open(Turn::Player),
            (Post::AfterAutoloads, _) => turn::close(),
        }
    }
}

/// Makes a sandbox that lasts until `scene`, whose first node is leaving the tree, has left it. If
/// none can be made, the scene leaves with the real files.
fn shelter_exit(scene: &Gd<Node>) {
    LEFT_BEHIND.set(None);
    let tree = scene.get_tree();
    if let Ok(Some(sandbox)) = Sandbox::enter_beside_player(&Content::WatchersAgain, tree.clone())
        && let Some(mut parent) = scene.get_parent()
    {
        OVERTIME.set(Some(sandbox));
        let end = Callable::from_linked_fn("end_overtime", &tree, |_| end_overtime());
        // The parent emits this after the scene's own `_exit_tree`, which is the last to run.
        parent.connect_flags("child_exiting_tree", &end, ConnectFlags::ONE_SHOT);
    }
}
