//! Making the tree have the nodes that it had: freeing, reviving and moving them.
//!
//! A freed node is really gone, as the game expects. It is revived as a new node of the same class,
//! which enters the tree before it is given its script. So its `_ready` does not run a second time.
//!
//! Adding, removing and renaming a node all run the game's handlers, and those may free any node.
//! So a node is looked up, or checked for validity, right before each use.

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

/// Which nodes [`restore`] looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    /// Those whose place has changed since the tick. That is enough while time runs backwards.
    Changed,
    /// Also the others, which since the last tick may have been freed, queued to be freed or given
    /// another owner. It takes a call for each node, and is done once, before the game goes on.
    All,
}

/// Gives the tree the nodes of `tick`, which ended at `end`, each with its parent, name, owner and
/// place among its siblings. It runs scripts.
///
/// Returns the roster's places of the nodes that have been revived, and of those that are back in a
/// pool. The revived ones have their properties and their scripts, but not yet their variables.
pub(super) fn restore(
    roster: &mut Roster,
    (tick, end): (Tick, Birth),
    search: Search,
    context: &mut Context,
) -> Vec<usize> {
    let mut moved = Vec::new();
    // The target stays where it is.
    for (place, node) in roster.nodes.iter_mut().enumerate().skip(1) {
        let has_changed_since = |node: &TrackedNode| {
            node.state.object().is_queued_for_deletion() != Some(false)
                || node.has_other_owner(context)
        };
        if node.place.go_back(tick)
            || (search == Search::All && node.is_inside() && has_changed_since(node))
        {
            moved.push(place);
        }
    }
    // A node is not read while it is away, so its mirror cannot be trusted to match it.
    for place in &moved {
        note_call(roster.nodes[*place].id());
        roster.nodes[*place].state.doubt_connections();
        roster.note_name(*place);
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
        // The connection to `child_order_changed` was lost with the freed node.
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
///
/// A setter or a second `_ready` may add children that the tick did not have. This also brings the
/// index up to date without recording anything, so that the restore's own moves do not count as
/// changes of the next tick.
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
    // Removing the strays has changed the tree once more.
    roster.index.update();
    roster.discard_mail();
}

/// Takes out of the target the nodes at the places `away`, which were not in it at the tick.
///
/// Those that were made after `end` are freed. The others came from a pool or from elsewhere in the
/// tree, and get their earlier parent back, or none. Returns the places of these.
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

/// Makes a new node for each of `inside` that is freed or queued to be. The new ones have no parent
/// yet.
///
/// Returns the places of all nodes that may be misplaced, and those of the new ones, both sorted.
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
        // A node that is queued to be freed will take its descendants with it. They are added to
        // the list, so that they are moved under the new node in time.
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
        // Two siblings may have swapped their names, and the engine alters a name that is taken. So
        // each gives its wrong name up before any is given its right one.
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
            // A name with an @ is one that the engine made up. `set_name()` would replace the @.
            if node.get_name() != **name && !name.begins_with("@") {
                node.set_name(&GString::from(*name));
            }
            if node.get_parent().is_none() && !node.is_ancestor_of(&*parent) {
                parent.add_child(&*node);
            }
        }
        // The engine accepts only an ancestor as the owner, so this follows each round of adding.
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

/// Puts the tracked children of the node at `place` in the order of its mirror. Children that are
/// not tracked keep their indices.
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

/// A new object of the node's class, or `None` if none can be made. It has no script yet, unless
/// the script's `_init` has required parameters.
fn instantiate(tracked: &TrackedNode) -> Option<Gd<Object>> {
    let layout = &tracked.state.layout;
    match &layout.script {
        Some(script) if needs_arguments(script) => instantiate_without_init(script),
        _ => live_object(&layout.class.instantiate()?),
    }
}

/// Whether `_init` has parameters without defaults, so that the script cannot be given to a node.
fn needs_arguments(script: &Gd<Script>) -> bool {
    let count = |method: &VarDictionary, key: &str| {
        (method.get_or_nil(key).try_to::<AnyArray>()).map_or(0, |list| list.len())
    };
    let methods = script.get_script_method_list();
    let init = methods
        .iter_shared()
        .find(|it| it.get_or_nil("name").stringify() == "_init");
    init.is_some_and(|init| count(&init, "args") > count(&init, "default_args"))
}

/// A new node of a script whose `_init` has required parameters, the values of which are not known.
///
/// Only GDScript's `dict_to_inst()` can skip `_init`, and only for a script with a path. For any
/// other script `_init` does run, and each argument is its type's zero. Either way the node has its
/// script before it enters the tree, so its `_ready` runs too.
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

/// Gives a revived node its script. Call it once the node is in the tree, so that the script's
/// `_init` runs and its `_enter_tree` and `_ready` do not.
fn give_script(tracked: &TrackedNode) {
    if let (Some(mut node), Some(script)) = (tracked.get(), &tracked.state.layout.script) {
        node.set("script", &script.to_variant());
    }
}

/// Takes a node out of the tree at once, and queues it to be freed. It cannot be freed here, since
/// its own code may be what has asked for the rewind.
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
