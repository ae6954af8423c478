//! What is drawn over a playback from the command line: the viewer's bar, the tick and the input.
//!
//! `breaks` owns it. Its layer is in the group of the watcher's controls, so the bar gets real
//! input, and it can keep every viewer's script from running while the debugger steps.

use std::ops::Range;

use ghost_core::debug::InputPlan;
use ghost_core::replay::Replay;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::classes::{CanvasLayer, Label};
use godot::prelude::*;

use crate::engine::variant::to_gstring;
use crate::replay::guards::LIVE_GROUP;
use crate::replay::node::SReplayNode;

/// Every `SReplayViewer` is in it.
const VIEWER_GROUP: &str = "_sreplay_viewers";

/// The nodes that are drawn over the game. A script may free any of them, so each use checks.
pub(super) struct Overlay {
    layer: Gd<CanvasLayer>,
    /// Shows the tick, and below it what is held down.
    label: Gd<Label>,
    /// The viewers that are kept from running, with the mode to give back.
    suspended: Vec<(Gd<Node>, ProcessMode)>,
    /// The length of the replay.
    ticks: u32,
    /// The replay's presses, in the order in which they begin.
    presses: Vec<Press>,
    /// The tick that was shown last.
    shown: u32,
    /// How many of `presses` had begun by then.
    begun: usize,
    /// The indices of those that had not ended.
    held: Vec<usize>,
}

/// A control that is held down for a stretch of ticks.
struct Press {
    ticks: Range<u32>,
    name: String,
}

impl Overlay {
    /// Adds it below the autoload, where no check and no change of scene reaches it.
    pub fn new(this: &Gd<SReplayNode>, replay: &Replay) -> Self {
        let (mut layer, mut label) = (CanvasLayer::new_alloc(), Label::new_alloc());
        // This is far above the layers that games commonly use.
        layer.set_layer(1024);
        layer.add_to_group(LIVE_GROUP);
        label.set_position(Vector2::new(10.0, 6.0));
        label.add_theme_color_override("font_color", Color::WHITE);
        label.add_theme_color_override("font_outline_color", Color::BLACK);
        label.add_theme_constant_override("outline_size", 6);
        layer.add_child(&label);
        let folder = this.get_script().map(|it| it.get_path().get_base_dir());
        let viewer = folder
            .unwrap_or_default()
            .path_join("ui/sreplay_viewer.tscn");
        let viewer = try_load::<PackedScene>(&viewer)
            .ok()
            .and_then(|it| it.instantiate());
        if let Some(mut viewer) = viewer {
            // A preview records the whole scene, which would slow the way to the break.
            viewer.set("preview_seeks", &false.to_variant());
            layer.add_child(&viewer);
        }
        // The autoload is entering the tree, and takes no child until it has.
        let arguments = vslice![layer, false, InternalMode::BACK];
        this.clone()
            .upcast::<Node>()
            .call_deferred("add_child", arguments);
        let gestures = InputPlan::of(replay).unwrap_or_default().gestures();
        let presses = gestures.into_iter().filter_map(|gesture| {
            let name = gesture.control?.label(&replay.environment.bindings);
            // A press that is released within its own tick is shown for that tick.
            let ticks = gesture.from..gesture.to.max(gesture.from + 1);
            Some(Press { ticks, name })
        });
        Self {
            layer,
            label,
            suspended: Vec::new(),
            ticks: replay.ticks(),
            presses: presses.collect(),
            shown: 0,
            begun: 0,
            held: Vec::new(),
        }
    }

    /// Shows the tick that is about to run, with its input.
    pub fn show(&mut self, tick: u32) {
        if tick < std::mem::replace(&mut self.shown, tick) {
            (self.begun, self.held) = (0, Vec::new());
        }
        let begun = self.presses.partition_point(|it| it.ticks.start <= tick);
        self.held
            .extend(std::mem::replace(&mut self.begun, begun)..begun);
        self.held
            .retain(|&index| self.presses[index].ticks.contains(&tick));
        let mut text = format!("Tick {tick} of {}", self.ticks);
        for &index in &self.held {
            text = text + "\n" + &self.presses[index].name;
        }
        if self.label.is_instance_valid() {
            self.label.set_text(&to_gstring(&text));
        }
    }

    /// Every viewer in the tree, ours and the game's. Ours hides by itself while the game shows
    /// one.
    fn viewers(&self) -> Vec<Gd<Node>> {
        if !self.is_shown() {
            return Vec::new();
        }
        let viewers = self.layer.get_tree().get_nodes_in_group(VIEWER_GROUP);
        viewers.iter_shared().collect()
    }

    /// Whether it is in the tree, which it enters only after the autoload has.
    pub fn is_shown(&self) -> bool {
        self.layer.is_instance_valid() && self.layer.is_inside_tree()
    }

    /// Call it when the playback has ended.
    pub fn remove(mut self) {
        if self.layer.is_instance_valid() {
            self.layer.queue_free();
        }
    }

    /// Keeps the scripts of all viewers from running, so that the next line run is the game's.
    pub fn suspend_viewers(&mut self) {
        for mut viewer in self.viewers() {
            self.suspended
                .push((viewer.clone(), viewer.get_process_mode()));
            viewer.set_process_mode(ProcessMode::DISABLED);
        }
    }

    /// Lets them run again, each in the mode that it had.
    pub fn resume_viewers(&mut self) {
        for (mut viewer, mode) in self.suspended.drain(..).rev() {
            if viewer.is_instance_valid() {
                viewer.set_process_mode(mode);
            }
        }
    }
}
