//! Keeps a live level unseen and unheard while a clip of it plays.
//!
//! The clip covers the level's world. What is left is its canvas layers, which are hidden in the
//! renderer alone, and the sounds that the clip has too, which go on playing into a muted bus. Nothing
//! changes that a script of the level would normally look at, or that a recorder records.

use foldhash::HashMap;
use godot::classes::{AudioServer, CanvasItem, RenderingServer};
use godot::prelude::*;

use crate::ghost::recorder::GhostRecorder;
use crate::kinds::{MUTED_BUS, is_sound};
use crate::scene::{ClassInfo, Connection, IGNORED_GROUP, Loans, Mailbox};

/// The classes of the nodes that are heard or seen over a clip.
const SEARCHED: [&str; 4] = [
    "AudioStreamPlayer",
    "AudioStreamPlayer2D",
    "AudioStreamPlayer3D",
    "CanvasLayer",
];

/// Where a node is, as far as a clip is concerned.
#[derive(Clone, Copy, PartialEq)]
enum Whereabouts {
    InLevel,
    /// Elsewhere in the level's viewport.
    BesideLevel,
    OutsideViewport,
    /// In a branch that the game has marked to be ignored, or in the clip itself.
    LeftAlone,
}

/// The nodes that have been placed in one step. Many sounds and items share their ancestors.
type KnownWhereabouts = HashMap<InstanceId, Whereabouts>;

/// Has the live level hidden and muted, until [`Self::give_back`]. Dropping it restores nothing.
pub(super) struct LevelHider {
    level: InstanceId,
    /// The level's viewport. Sounds anywhere in it are muted, as a clip has those of things outside
    /// the level too.
    top: InstanceId,
    /// The topmost canvas items of the level's layers, which are hidden again on each step.
    items: Vec<Gd<CanvasItem>>,
    /// The nodes that have entered the tree since the last step.
    arrivals: Mailbox<InstanceId>,
    /// Fills `arrivals` from the tree's `node_added`, for as long as it is kept.
    _connection: Connection,
    /// Shows the items again, gives the sounds their buses back and removes the muted bus.
    loans: Loans,
}

impl LevelHider {
    /// Searches `level`, which must be in the tree. From then on it only hears of new nodes.
    pub(super) fn new(level: &Gd<Node>) -> Self {
        /// A player that is paused in a game that runs must not gather them for ever.
        const MOST_ARRIVALS: usize = 1 << 16;
        let top = level
            .get_viewport()
            .map_or_else(|| level.clone(), Gd::upcast);
        let arrivals = Mailbox::default();
        let mailbox = arrivals.clone();
        let connection = Connection::new(&level.get_tree(), "node_added", move |arguments| {
            let mut arrivals = mailbox.open();
            if arrivals.len() < MOST_ARRIVALS {
                arrivals.extend(
                    arguments
                        .first()
                        .and_then(|node| node.object_id_unchecked()),
                );
            }
        });
        let mut hider = Self {
            level: level.instance_id(),
            top: top.instance_id(),
            items: Vec::new(),
            arrivals,
            _connection: connection,
            loans: Loans::default(),
        };
        let mut known = KnownWhereabouts::default();
        for node in searched_nodes(level, &top) {
            hider.meet_branch(&node, &mut known);
        }
        hider
    }

    /// Whether it is this level that it hides.
    pub(super) fn hides(&self, level: &Gd<Node>) -> bool {
        self.level == level.instance_id()
    }

    /// Meets the nodes that have come, and hides the items. Call it for each step.
    pub(super) fn update(&mut self) {
        self.items.retain(Gd::is_instance_valid);
        let mut known = KnownWhereabouts::default();
        for id in self.arrivals.take() {
            if let Ok(node) = Gd::try_from_instance_id(id) {
                self.meet(&node, &ClassInfo::of(&node), &mut known);
            }
        }
        // A node tells the renderer whenever the game shows it, which would undo this.
        for item in &self.items {
            RenderingServer::singleton().canvas_item_set_visible(item.get_canvas_item(), false);
        }
    }

    pub(super) fn give_back(self) {
        self.loans.give_back();
    }

    /// Meets `node` and those under it, down to the first canvas items.
    fn meet_branch(&mut self, node: &Gd<Node>, known: &mut KnownWhereabouts) {
        let class = ClassInfo::of(node);
        self.meet(node, &class, known);
        if !class.is("CanvasItem") {
            for child in node.get_children().iter_shared() {
                self.meet_branch(&child, known);
            }
        }
    }

    /// Hides or mutes a node, if it is one that would be seen or heard over the clip.
    fn meet(&mut self, node: &Gd<Node>, class: &ClassInfo, known: &mut KnownWhereabouts) {
        let is_top_item = || {
            class.is("CanvasItem")
                && node
                    .get_parent()
                    .is_some_and(|it| !it.is_class("CanvasItem"))
        };
        if !is_sound(class) && !is_top_item() {
            return;
        }
        match self.whereabouts(node, known) {
            Whereabouts::InLevel if is_sound(class) => self.mute(node.clone()),
            Whereabouts::InLevel => self.hide(node.clone().cast()),
            // A plain `AudioStreamPlayer` outside the level, such as the music, is not in the clip and
            // goes on.
            Whereabouts::BesideLevel if is_sound(class) && !class.is("AudioStreamPlayer") => {
                self.mute(node.clone())
            }
            _ => {}
        }
    }

    fn whereabouts(&self, node: &Gd<Node>, known: &mut KnownWhereabouts) -> Whereabouts {
        let id = node.instance_id();
        if let Some(found) = known.get(&id) {
            return *found;
        }
        let of_parent = (node.get_parent()).map_or(Whereabouts::OutsideViewport, |it| {
            self.whereabouts(&it, known)
        });
        let found = match of_parent {
            Whereabouts::LeftAlone => of_parent,
            _ if node.is_in_group(IGNORED_GROUP) || node.is_class("GhostPlayer") => {
                Whereabouts::LeftAlone
            }
            _ if id == self.level => Whereabouts::InLevel,
            _ if id == self.top => Whereabouts::BesideLevel,
            _ => of_parent,
        };
        known.insert(id, found);
        found
    }

    /// Keeps `item` from being drawn, if it is in a layer that lies over the clip. It is only
    /// listed here, and [`Self::update`] tells the renderer.
    fn hide(&mut self, item: Gd<CanvasItem>) {
        let is_over_clip = item
            .get_canvas_layer_node()
            .is_some_and(|it| it.get_layer() >= 0);
        if is_over_clip && !self.items.contains(&item) {
            self.loans.undo_later(&item, |item| {
                let is_visible = item.is_visible_in_tree();
                RenderingServer::singleton()
                    .canvas_item_set_visible(item.get_canvas_item(), is_visible);
            });
            self.items.push(item);
        }
    }

    /// Sends `sound` to the muted bus, which is added when the first one needs it.
    fn mute(&mut self, mut sound: Gd<Node>) {
        let mut audio = AudioServer::singleton();
        if audio.get_bus_index(MUTED_BUS) < 0 {
            let index = audio.get_bus_count();
            audio.add_bus();
            audio.set_bus_name(index, MUTED_BUS);
            audio.set_bus_mute(index, true);
            // Loans are undone latest first, so the sounds leave the bus before it is removed.
            self.loans.undo_later(&audio, |mut audio| {
                let index = audio.get_bus_index(MUTED_BUS);
                if index > 0 {
                    audio.remove_bus(index);
                }
            });
        }
        if !is_muted(&sound) {
            let own_bus = sound.get("bus");
            self.loans.undo_later(&sound, move |mut sound| {
                // The game may have chosen another bus meanwhile.
                if is_muted(&sound) {
                    sound.set("bus", &own_bus);
                }
            });
            sound.set("bus", &StringName::from(MUTED_BUS).to_variant());
        }
    }
}

/// The nodes under `top` that are of the [`SEARCHED`] classes, and perhaps others. If `level` is
/// being recorded its recorder knows them, which spares a kill-cam four walks of the level.
fn searched_nodes(level: &Gd<Node>, top: &Gd<Node>) -> Vec<Gd<Node>> {
    let recording = GhostRecorder::of_level(level).and_then(|recorder| recorder.bind().recording());
    let is_searched = |class: &ClassInfo| SEARCHED.iter().any(|searched| class.is(searched));
    if let Some(known) = recording.and_then(|recording| recording.nodes_of(is_searched)) {
        return known
            .into_iter()
            .filter_map(|id| Gd::try_from_instance_id(id).ok())
            .collect();
    }
    let search = |class: &&str| top.find_children_ex("").type_(*class).owned(false).done();
    let found: Vec<_> = SEARCHED.iter().map(search).collect();
    found.iter().flat_map(Array::iter_shared).collect()
}

/// Whether it plays into the muted bus.
fn is_muted(sound: &Gd<Node>) -> bool {
    sound.get("bus").stringify() == MUTED_BUS
}
