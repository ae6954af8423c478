//! The `GhostPlayer`s that show a race's ghosts: the game's own for the chosen one, and one that the
//! race makes for each rival.
//!
//! The functions here hold no borrow of the race while they call a player, since that can run a script.
//!
//! The referee knows each ghost only by an `OpponentId`, and gives a `GhostOrder` for it. An order
//! for a player that is missing, or has been freed, is dropped.

use std::collections::BTreeMap;
use std::rc::Rc;

use ghost_core::race::LazyRun;
use ghost_core::race::referee::{GhostOrder, OpponentId, RaceEvent};
use godot::classes::ClassDb;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::driver::with_session;
use super::node::GhostRace;
use crate::engine::spatial::find_node;
use crate::engine::variant::to_gstring;
use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;

/// The properties that a rival does not take over from the race's own player.
const OWN_PROPERTIES: [&str; 4] = ["ghost_path", "target_path", "autoplay", "label"];

/// A player, with the run that it was given.
#[derive(Clone)]
struct GhostNode {
    /// The game can free it at any time.
    player: Gd<GhostPlayer>,
    /// The referee's run that `data` was made of, which tells whether it has to be made again.
    run: LazyRun,
    /// Kept, because a player that gets the same object again keeps its puppet matched to it.
    data: Gd<GhostData>,
}

/// The player of each of the referee's opponents.
#[derive(Default)]
pub(super) struct GhostNodes {
    /// The chosen ghost's entry has the player that was last told to play, which may not be the one
    /// at `player_path` any more.
    nodes: BTreeMap<OpponentId, GhostNode>,
    /// The player at `player_path`, when that was last looked up.
    own_player: Option<InstanceId>,
    /// The properties that a rival takes over, once one has been made.
    copied_properties: Option<Rc<[StringName]>>,
}

impl GhostNodes {
    /// An opponent's player, unless it has none or that has been freed.
    pub fn player(&self, id: OpponentId) -> Option<&Gd<GhostPlayer>> {
        let player = &self.nodes.get(&id)?.player;
        player.is_instance_valid().then_some(player)
    }

    /// Notes the player at `player_path`, and returns whether it is another than last time.
    pub fn note_own_player(&mut self, player: Option<&Gd<GhostPlayer>>) -> bool {
        let id = player.map(Gd::instance_id);
        std::mem::replace(&mut self.own_player, id) != id
    }

    /// Forgets the rivals whose players have been freed, and returns them. The game's own player is
    /// looked up by its path instead.
    pub fn take_freed(&mut self) -> Vec<OpponentId> {
        let is_freed = |id: &OpponentId, node: &mut GhostNode| {
            *id != OpponentId::CHOSEN && !node.player.is_instance_valid()
        };
        let freed = self.nodes.extract_if(.., is_freed);
        freed.map(|(id, _)| id).collect()
    }
}

/// Carries out one of the referee's orders for the ghost `id`.
pub(super) fn perform(race: &mut Gd<GhostRace>, id: OpponentId, order: GhostOrder) {
    match order {
        GhostOrder::Create { name, number, run } => create_rival(race, id, &name, number, run),
        GhostOrder::Prepare => {
            let player = match id {
                OpponentId::CHOSEN => with_session(race, |_, race| race.player()).flatten(),
                _ => rival_with_source(race, id).map(|node| node.player),
            };
            if let Some(player) = player {
                // Asking for the puppet makes it.
                GhostPlayer::get_puppet(player);
            }
        }
        GhostOrder::Play { run, from } => start(race, id, run, "play", from),
        GhostOrder::Hold { run, at } => start(race, id, run, "seek", at),
        GhostOrder::Stop => {
            if let Some(player) = with_session(race, |it, _| it.nodes.player(id).cloned()).flatten()
            {
                GhostPlayer::stop(player);
            }
        }
        GhostOrder::Remove => {
            let node = with_session(race, |it, _| it.nodes.nodes.remove(&id)).flatten();
            if let Some(mut node) = node.filter(|node| node.player.is_instance_valid()) {
                node.player.queue_free();
            }
        }
    }
}

/// Shows or hides every ghost, as `ghost_visible` says.
pub(super) fn apply_visibility(race: &mut Gd<GhostRace>) {
    let found = with_session(race, |session, race| {
        let rivals = (session.nodes.nodes.iter()).filter(|(id, _)| **id != OpponentId::CHOSEN);
        let players = rivals.map(|(_, node)| node.player.clone());
        let players: Vec<_> = race.player().into_iter().chain(players).collect();
        (players, race.ghost_visible)
    });
    let (players, visible) = found.unwrap_or_default();
    for mut player in players.into_iter().filter(Gd::is_instance_valid) {
        player.set("ghost_visible", &visible.to_variant());
    }
}

/// Stops a ghost's player, gives it `run`, and calls its `method` with a time of that run, in
/// seconds. A rival keeps the run that it was made with.
fn start(race: &mut Gd<GhostRace>, id: OpponentId, run: LazyRun, method: &str, time: f64) {
    let node = match id {
        OpponentId::CHOSEN => chosen_node(race, run),
        _ => rival_with_source(race, id),
    };
    let Some(GhostNode { player, data, .. }) = node else {
        return;
    };
    // Each call can run a script that frees the player. They go by name, as a script's would.
    let call = |method: &str, arguments: &[Variant]| {
        if player.is_instance_valid() {
            player.clone().call(method, arguments);
        }
    };
    call("stop", &[]);
    // Setting the same run again would match its channels to the puppet again.
    if player.is_instance_valid() && player.get("data") != data.to_variant() {
        call("set_data", vslice![data]);
    }
    call(method, vslice![time]);
}

/// The game's own player, which from then on stands for `run`. `None` if `player_path` leads to
/// none, or the run's file proves to be damaged.
fn chosen_node(race: &mut Gd<GhostRace>, run: LazyRun) -> Option<GhostNode> {
    with_session(race, |session, race| {
        let nodes = &mut session.nodes.nodes;
        let data = match nodes.remove(&OpponentId::CHOSEN) {
            Some(last) if last.run == run => last.data,
            _ => session.ghosts.data_to_play(&run)?,
        };
        let player = race.player()?;
        let node = GhostNode { player, run, data };
        nodes.insert(OpponentId::CHOSEN, node.clone());
        Some(node)
    })?
}

/// A rival's node, unless its player has been freed.
///
/// The player is pointed at the character if it has nothing to make its puppet from, as when the
/// character was spawned after the rival was added, or the scene has changed.
fn rival_with_source(race: &mut Gd<GhostRace>, id: OpponentId) -> Option<GhostNode> {
    let (node, character) = with_session(race, |session, race| {
        session.nodes.player(id)?;
        Some((session.nodes.nodes[&id].clone(), session.target.root(race)))
    })??;
    let mut player = node.player.clone().upcast::<Node>();
    let leads_somewhere = |property: &str| {
        let path = player.get(property).try_to::<NodePath>();
        path.is_ok_and(|path| find_node(&player, &path).is_some())
    };
    let has_source = leads_somewhere("source_path")
        || leads_somewhere("target_path")
        || player.get("scene").booleanize();
    if !has_source && let Some(character) = character {
        player.set("source_path", &character.node().get_path().to_variant());
    }
    player.is_instance_valid().then_some(node)
}

/// Adds a player that is set up like the race's own, but with its own name, colour and run.
fn create_rival(race: &mut Gd<GhostRace>, id: OpponentId, name: &str, number: usize, run: LazyRun) {
    // The race itself takes no child while its own are entering the tree, and one of those may be
    // the caller. Its internal child has entered before them.
    let mut parent = race.bind().lifecycle.node();
    let mut player = GhostPlayer::new_alloc();
    // Godot would find a free name by trying each in turn.
    player.set_name(&format!("Rival{}", id.number()));
    parent.add_child(&player);
    // A copy, so that a script may load its next download into the `GhostData` that it gave.
    let document = run.to_run().map(|run| run.document().clone());
    let data = GhostData::from_document(document.unwrap_or_default());
    // A script may listen for new nodes, and free the player or the race.
    let found = with_session(race, |session, race| {
        if !player.is_instance_valid() {
            session.tell(RaceEvent::RivalFreed(id), race);
            return None;
        }
        let (player, data) = (player.clone(), data.clone());
        (session.nodes.nodes).insert(id, GhostNode { player, run, data });
        let properties = (session.nodes.copied_properties).get_or_insert_with(copied_properties);
        Some((race.player(), properties.clone(), race.ghost_visible))
    });
    let Some((template, properties, visible)) = found.flatten() else {
        return;
    };
    let mut player = player.upcast::<Node>();
    if let Some(template) = template {
        copy_properties(&properties, &template.upcast(), &mut player);
    }
    // A rival has its own hue, and is as translucent as the game made its own ghost.
    let opacity = player
        .get("tint")
        .try_to()
        .map_or(1.0, |tint: Color| tint.a);
    let tint = color_of(name, number).with_alpha(opacity);
    player.set("tint", &tint.to_variant());
    player.set("label", &to_gstring(name).to_variant());
    player.set("ghost_visible", &visible.to_variant());
    player.set("data", &data.to_variant());
}

/// A medal's own colour, or else a hue by the rival's `number`.
fn color_of(name: &str, number: usize) -> Color {
    match name.to_lowercase().as_str() {
        "gold" => Color::from_rgb(1.0, 0.84, 0.2),
        "silver" => Color::from_rgb(0.82, 0.85, 0.9),
        "bronze" => Color::from_rgb(0.85, 0.52, 0.27),
        // Steps of the golden ratio keep any number of hues apart.
        _ => Color::from_hsv((0.03 + 0.618_034 * number as f64) % 1.0, 0.62, 1.0),
    }
}

/// The stored properties that `GhostPlayer` itself declares, less [`OWN_PROPERTIES`].
fn copied_properties() -> Rc<[StringName]> {
    let properties = ClassDb::singleton()
        .class_get_property_list_ex("GhostPlayer")
        .no_inheritance(true)
        .done();
    let names = properties.iter_shared().filter_map(|property| {
        let name = property.get_or_nil("name").stringify().to_string();
        let usage = property.get_or_nil("usage").try_to::<i64>().unwrap_or(0) as u64;
        let is_stored = usage & PropertyUsageFlags::STORAGE.ord() != 0;
        (is_stored && !OWN_PROPERTIES.contains(&&*name)).then(|| StringName::from(&name))
    });
    names.collect()
}

/// Gives `player` the values that `template` has. A path that leads nowhere is left out.
fn copy_properties(names: &[StringName], template: &Gd<Node>, player: &mut Gd<Node>) {
    for name in names {
        let mut value = template.get(name);
        // The two players are in different places, so a path must be made to lead to the same node.
        if value.get_type() == VariantType::NODE_PATH {
            let Some(node) = find_node(template, &value.to()) else {
                continue;
            };
            value = player.get_path_to(&node).to_variant();
        }
        // Most are at their defaults, and a setter does more than a getter.
        if player.get(name) != value {
            player.set(name, &value);
        }
    }
}
