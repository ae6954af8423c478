//! Making the tree have the nodes that it had: freeing, reviving and moving them.
//!
//! A freed node is really gone, as the game expects. It is revived as a new node of the same class,
//! which enters the tree before it is given its script. So its `_ready` does not run a second time.

use std::collections::HashSet;

use ghost_core::rewind::Tick;
use godot::classes::{GDScript, Script};
use godot::prelude::*;

use super::context::Context;
use super::roster::{Roster, is_ignored};
use super::state::Selection;
use super::tracked_node::{Place, TrackedNode, parent_id};
use super::values::{Birth, live_object};
use crate::engine::gdext::call_watch::note_call;
use crate::scene::SceneChange;

/// Which nodes are looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    /// Those whose place has changed.
    Changed,
    /// Also the others, which may have been queued to be freed since the last tick.
    All,
}

/// Gives the tree the nodes of `tick`, which ended at `end`. Returns the places of those that have been
/// revived, which have their properties and their scripts, and of those that are back in a pool.
pub(super) fn restore(
    roster: &mut Roster,
    (tick, end): (Tick, Birth),
    search: Search,
    context: &mut Context,
) -> Vec<usize> {
    let mut moved = Vec::new();
    // The target stays where it is.
    for (place, node) in roster.nodes.iter_mut().enumerate().skip(1) {
        let is_leaving =
            |node: &TrackedNode| node.state.object().is_queued_for_deletion() != Some(false);
        if node.place.go_back(tick)
            || (search == Search::All && node.is_inside() && is_leaving(node))
        {
            moved.push(place);
        }
    }
    // One that has been away may have been called at any time since.
    for place in &moved {
        note_call(roster.nodes[*place].id());
        roster.nodes[*place].state.doubt_connections();
    }
    let mut reordered = roster.order_back(tick);
    let (inside, away): (Vec<_>, Vec<_>) = moved
        .into_iter()
        .partition(|it| roster.nodes[*it].is_inside());
    // Those that go make room first, since one that comes back may have had the same name.
    let mut renewed = send_away(roster, &away, end, context);
    let (misplaced, revived) = make_missing(roster, inside, context);
    for place in &revived {
        let node = &mut roster.nodes[*place];
        node.state.restore(Selection::Properties, context);
        // Bodies and joints take their places as they enter the tree.
        if let Some(motion) = &mut node.motion {
            motion.restore_pose(node.state.classed());
        }
    }
    reordered.extend(attach(roster, &misplaced, context));
    for place in &revived {
        give_script(&roster.nodes[*place]);
        // The connection to its earlier self went with that.
        if roster.nodes[*place].children.is_some() {
            roster.listen_for_order(*place);
        }
    }
    reordered.sort_unstable();
    reordered.dedup();
    for place in reordered {
        restore_order(roster, place);
    }
    renewed.extend(revived);
    renewed
}

/// Frees the nodes that scripts have made since `start`, while they were being restored.
pub(super) fn remove_strays(roster: &mut Roster, start: Birth, context: &Context) {
    for change in roster.index.update() {
        if let SceneChange::Entered(found) = change
            && context.identities.serial_of(found.id).is_none()
            && found
                .parent
                .is_some_and(|it| context.identities.serial_of(it).is_some())
            && Birth::of(found.id) > start
            && let Some(node) = found.get()
            && !is_ignored(&found, &node)
        {
            discard(node);
        }
    }
    roster.index.update();
    roster.discard_mail();
}

/// Frees the nodes that were made after `end`, and returns the others to where they came from.
fn send_away(roster: &Roster, away: &[usize], end: Birth, context: &Context) -> Vec<usize> {
    // Places are in the order of serials, so a parent comes before the children that it came with.
    let (mut discarded, mut returned) = (HashSet::new(), Vec::new());
    for place in away {
        let tracked = &roster.nodes[*place];
        let (Some(node), Place::Away { parent }) = (tracked.get(), tracked.place.latest()) else {
            continue;
        };
        if tracked.birth > end {
            discarded.insert(tracked.id());
            // A child is freed with its parent.
            if !parent_id(&node).is_some_and(|parent| discarded.contains(&parent)) {
                discard(node);
            }
            continue;
        }
        let parent = parent.map(|id| context.identities.present_id(id));
        if parent_id(&node) != parent {
            detach(&node);
            if let Some(mut parent) = parent.and_then(find_node)
                && node.is_instance_valid()
                && !node.is_ancestor_of(&parent)
            {
                parent.add_child(&node);
            }
        }
        returned.push(*place);
    }
    returned
}

/// Makes a new node for each of `inside` that is gone or going. Returns the places of all that may be
/// misplaced, and of the new ones.
fn make_missing(
    roster: &mut Roster,
    mut inside: Vec<usize>,
    context: &mut Context,
) -> (Vec<usize>, Vec<usize>) {
    // The list grows as it is walked, by the descendants of nodes that are going.
    let (mut revived, mut next) = (Vec::new(), 0);
    while let Some(place) = inside.get(next).copied() {
        next += 1;
        let old = roster.nodes[place].get();
        if old
            .as_ref()
            .is_some_and(|node| !node.is_queued_for_deletion())
        {
            continue;
        }
        // The engine cannot be kept from freeing it, but its children can move to the new one.
        if let Some(old) = old {
            detach(&old);
            let below = old.find_children_ex("*").owned(false).done();
            let below = below
                .iter_shared()
                .filter_map(|it| roster.find(it.instance_id(), &context.identities));
            inside.extend(below.filter(|it| roster.nodes[*it].is_inside()));
        }
        let tracked = &mut roster.nodes[place];
        let Some(node) = instantiate(tracked) else {
            continue;
        };
        roster.outsiders.hand_on(tracked.id(), &node);
        tracked.revive_as(&node, context);
        revived.push(place);
    }
    inside.sort_unstable();
    inside.dedup();
    revived.sort_unstable();
    (inside, revived)
}

/// Puts nodes under their parents, with their names and owners. Returns the places of those parents.
fn attach(roster: &Roster, places: &[usize], context: &Context) -> Vec<usize> {
    let present = |id: &Option<InstanceId>| find_node(context.identities.present_id((*id)?));
    let mut moves = Vec::new();
    for tracked in places.iter().map(|place| &roster.nodes[*place]) {
        if let (
            Some(node),
            Place::Inside {
                parent,
                name,
                owner,
            },
        ) = (tracked.get(), tracked.place.latest())
            && let Some(parent) = present(parent)
        {
            moves.push((node, parent, name, present(owner)));
        }
    }
    let is_usable =
        |node: &Gd<Node>, parent: &Gd<Node>| node.is_instance_valid() && parent.is_instance_valid();
    // All leave before any is added, as a parent and its child may have changed places.
    for (node, parent, ..) in &moves {
        if is_usable(node, parent) && parent_id(node) != Some(parent.instance_id()) {
            detach(node);
        }
    }
    for (node, _, name, owner) in &mut moves {
        if node.is_instance_valid() && node.get_owner() != *owner {
            node.set_owner(Gd::null_arg());
        }
        // Two nodes may have swapped their names.
        if node.is_instance_valid() && node.get_name() != **name && node.get_parent().is_some() {
            let unique = format!("_{}", node.instance_id());
            node.set_name(&unique);
        }
    }
    // Branches are put together before they enter the tree, as an instantiated scene is.
    for may_enter_tree in [false, true] {
        for (node, parent, name, _) in &mut moves {
            if !is_usable(node, parent) || (parent.is_inside_tree() && !may_enter_tree) {
                continue;
            }
            // The engine gives names with an @ itself, and takes none.
            if node.get_name() != **name && !name.begins_with("@") {
                node.set_name(&GString::from(*name));
            }
            if node.get_parent().is_none() && !node.is_ancestor_of(&*parent) {
                parent.add_child(&*node);
            }
        }
        for (node, _, _, owner) in &mut moves {
            if let Some(owner) = owner
                && is_usable(node, owner)
                && owner.is_ancestor_of(&*node)
            {
                node.set_owner(&*owner);
            }
        }
    }
    let parents = moves
        .iter()
        .map(|(_, parent, ..)| parent.instance_id_unchecked());
    parents
        .filter_map(|id| roster.find(id, &context.identities))
        .collect()
}

/// Children that are not tracked keep their places among the others.
fn restore_order(roster: &Roster, place: usize) {
    let tracked = &roster.nodes[place];
    let (Some(mut parent), Some(order)) = (tracked.get(), &tracked.children) else {
        return;
    };
    let listed = parent.get_children().upcast_any_array();
    let mut present: Vec<_> = listed
        .iter_shared()
        .filter_map(|it| it.object_id_unchecked())
        .collect();
    let children: HashSet<_> = present.iter().copied().collect();
    let ids = order
        .serials
        .iter()
        .filter_map(|serial| Some(roster.nodes[roster.find_serial(*serial)?].id()));
    let ordered: Vec<_> = ids.filter(|id| children.contains(id)).collect();
    let is_ordered: HashSet<_> = ordered.iter().copied().collect();
    let mut ordered = ordered.into_iter();
    let next = |id: &InstanceId| {
        if is_ordered.contains(id) {
            ordered.next()
        } else {
            Some(*id)
        }
    };
    let wanted: Vec<_> = present.iter().filter_map(next).collect();
    // Each move shifts the children between, which `present` follows so that none has to be asked
    // for.
    for (index, id) in wanted.into_iter().enumerate() {
        if present[index] != id
            && let Some(from) = present[index..].iter().position(|it| *it == id)
            && let Some(child) = find_node(id)
            && parent.is_instance_valid()
        {
            present[index..=index + from].rotate_right(1);
            parent.move_child(&child, index as i32);
        }
    }
}

/// A new object of the node's class. It has no script yet, unless that `needs_arguments`.
fn instantiate(tracked: &TrackedNode) -> Option<Gd<Object>> {
    let layout = &tracked.state.layout;
    match &layout.script {
        Some(script) if needs_arguments(script) => instantiate_without_init(script),
        _ => live_object(&layout.class.instantiate()?),
    }
}

/// Whether `_init` has parameters without defaults, so that the script cannot be given to a node.
fn needs_arguments(script: &Gd<Script>) -> bool {
    let count = |method: &VarDictionary, serial: &str| {
        (method.get_or_nil(serial).try_to::<AnyArray>()).map_or(0, |list| list.len())
    };
    let methods = script.get_script_method_list();
    let init = methods
        .iter_shared()
        .find(|it| it.get_or_nil("name").stringify() == "_init");
    init.is_some_and(|init| count(&init, "args") > count(&init, "default_args"))
}

/// Only GDScript itself can skip `_init`, and only for a script with a path. For any other, each
/// argument is its type's zero. Such a node has its script from the start, so its `_ready` does run.
fn instantiate_without_init(script: &Gd<Script>) -> Option<Gd<Object>> {
    const MAKER: &str = r#"
static func make(script: Script) -> Object:
	if not script.resource_path.is_empty():
		return dict_to_inst({"@path": script.resource_path})
	for method: Dictionary in script.get_script_method_list():
		if method.name == "_init":
			var zero := func(it: Dictionary) -> Variant: return type_convert(null, it.type)
			var arguments: Array = method.args
			return script.callv("new", arguments.map(zero))
	return null
"#;
    let mut maker = GDScript::new_gd();
    maker.set_source_code(MAKER);
    maker.reload();
    live_object(&maker.try_call("make", &[script.to_variant()]).ok()?)
}

/// It is in the tree by now, so the script's `_enter_tree` and `_ready` do not run.
fn give_script(tracked: &TrackedNode) {
    if let (Some(mut node), Some(script)) = (tracked.get(), &tracked.state.layout.script) {
        node.set("script", &script.to_variant());
    }
}

/// It is freed later, since its own code may be what has asked for the rewind.
fn discard(mut node: Gd<Node>) {
    node.queue_free();
    detach(&node);
}

/// Takes a node from its parent, which runs its `_exit_tree`. That may free any node.
fn detach(node: &Gd<Node>) {
    if let Some(mut parent) = node.get_parent() {
        parent.remove_child(node);
    }
}

/// `None` if it has been freed, as any may be by the scripts that a move runs.
fn find_node(id: InstanceId) -> Option<Gd<Node>> {
    Gd::try_from_instance_id(id).ok()
}
