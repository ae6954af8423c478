//! The stored properties of every class.
//!
//! Which there are is the [`PropertyTable`](crate::scene::PropertyTable)'s to say. A [`PropertyWatch`]
//! compares one object's with their rest, and gives each that differs a [`ValueSampler`]. On the way
//! back each channel gets a [`ValueDriver`], if the table of its node has its name.
//!
//! On a copy, a run may set every property of the table. On a ghost that the game built it may set
//! only the basic ones, such as poses, colours and frames, and those that the game lists in the
//! player's `properties`.

mod value_driver;
mod value_sampler;
mod watch;

use ghost_core::ghost::layout::SCENE;
use ghost_core::scene::channel_name::{ANIMATION, channel, title};
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::properties::{PropertyUsage, is_layout};
use godot::prelude::*;

pub(crate) use value_driver::{ValueDriver, curve_value};
pub(crate) use value_sampler::{ReadMethod, ValueSampler, unit_of};
pub(crate) use watch::PropertyWatch;

use super::animation::make_settable;
use super::{NodeKind, RecordedNode, RunBinding, SampleOutput, Sampler};
use crate::engine::variant::to_variant;
use crate::scene::{PropertyPath, PuppetNode, ShownProperty};

/// The kind of stored properties. It binds last, and takes the channels that no other kind has
/// claimed.
pub(super) struct Properties;

impl NodeKind for Properties {
    /// Every node gets a watch. A control in a container is not asked where it is, as the copy's
    /// container will place it.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        let mut watch = PropertyWatch::new(
            node.node,
            &node.key,
            node.table.clone(),
            node.rest().clone(),
        );
        if node.class.is("Control") && is_laid_out(node.node) {
            watch.skip(|property| is_layout(&property.title));
        }
        if let Some(glanced) = node.glanced {
            watch.rely_on(glanced);
        }
        watch.store_always(node.listed());
        if !node.is_in_clip() {
            // A ghost's copy is made without it, whatever its scene says.
            watch.rest_at("top_level", false.to_variant());
        }
        Some(Box::new(watch))
    }

    /// A name that the node's table lacks is left unclaimed, as data for the game to read.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        let mut titles = binding.channels.names(&node.key);
        let animated = binding
            .animated
            .get(&node.node.instance_id_unchecked())
            .cloned();
        // A node that was copied from the live character has that one's present look, which may
        // need putting back even where the run has no channel.
        let is_restored = binding
            .rest
            .is_some_and(|(_, keys)| keys.contains(&node.key));
        if titles.is_empty() && animated.is_none() && !is_restored {
            return;
        }
        let Some(table) = node.class.table(binding.target.scope()) else {
            return;
        };
        let animated = animated.unwrap_or_default();
        titles.extend(animated.iter().map(String::as_str));
        let listed = if is_restored {
            table.listed_by(&node.node.clone().upcast())
        } else {
            Vec::new()
        };
        if is_restored {
            titles.extend(
                table
                    .common
                    .iter()
                    .map(|place| table.properties[*place].title.as_str()),
            );
            titles.extend(listed.iter().map(|(property, _)| property.title.as_str()));
        }
        // What only the object lists comes last, as there is no item before its list is long enough.
        titles.sort_by_key(|title| (table.place_of(title).unwrap_or(usize::MAX), *title));
        titles.dedup();
        for property in titles.into_iter().filter_map(|title| table.find(title)) {
            // The player itself poses the root, and decides whether it shows.
            let is_the_roots_own = node.key.is_empty()
                && (property.title == "visible" || property.pose_part.is_some_and(|part| part < 3));
            if !is_the_roots_own {
                bind_property(node, property, &animated, binding);
            }
        }
    }

    /// Binds the entries of the player's `properties` that no table has.
    fn bind_run(&self, binding: &mut RunBinding) {
        for listed in binding.listed {
            bind_listed(listed, binding);
        }
    }
}

/// Whether a container decides where `control` is. It leaves a `top_level` child alone.
fn is_laid_out(control: &Gd<Node>) -> bool {
    let is_container = |parent: Gd<Node>| parent.is_class("Container");
    control.get_parent().is_some_and(is_container) && !control.get("top_level").booleanize()
}

/// Adds the driver of one property of `node`, if it may be set and needs one. `animated` has the
/// titles that the puppet's animations have tracks for.
///
/// It needs one if the run has a channel for it, if the live character has changed it, or if an
/// animation may leave it changed.
fn bind_property(
    node: &PuppetNode,
    property: ShownProperty,
    animated: &[String],
    binding: &mut RunBinding,
) {
    let is_animated = animated.contains(&property.title);
    let is_listed = !binding.listed.is_empty() && {
        let name = channel(&node.key, &property.title);
        binding.listed.iter().any(|listed| listed.channel == name)
    };
    // A ghost that the game built has scripts, and only what is basic or listed is set on it.
    let may_set = (property.is_basic() || binding.target.is_copy() || is_listed)
        && !(is_listed && is_euler(node, &property, binding));
    if !may_set {
        return;
    }
    let reader = binding.channels.claim(&node.key, &property.title);
    let rest = if reader.is_none() {
        rest_to_restore(node, &property, binding)
    } else {
        None
    };
    if reader.is_none() && rest.is_none() && !is_animated {
        return;
    }
    let is_animation = property.title == ANIMATION;
    let mut driver = ValueDriver::of_node(node, property, reader);
    if is_animated {
        driver.mark_animated();
    }
    if let Some(rest) = rest {
        driver.rest_at(rest);
    }
    // A sprite whose frames are swapped has animations that its present frames lack.
    if is_animation
        && binding
            .ghost
            .track(&channel(&node.key, "sprite_frames"))
            .is_none()
    {
        for name in driver.missing_animations(binding.ghost) {
            binding.channels.report(channel(&node.key, &name));
        }
    }
    driver.add_to(binding, &node.key, title(&node.key));
}

/// Adds the driver of an entry of the player's `properties`, unless the run lacks its channel or a
/// table's property has claimed that.
///
/// On a copy the path must end at one of the copy's own nodes, and at a property that is safe to
/// set. An entry that fails is reported.
fn bind_listed(listed: &PropertyPath, binding: &mut RunBinding) {
    let Some(reader) = binding
        .channels
        .claim(&listed.key, &listed.channel[listed.key.len() + 1..])
    else {
        return;
    };
    let may_set = |node: &mut Gd<Node>| {
        !binding.target.is_copy()
            || (binding
                .nodes
                .iter()
                .any(|own| own.is_alive() && own.node == *node)
                && make_settable(node, &listed.property, binding.target.scope()))
    };
    let root = Some(&binding.root).filter(|root| root.is_instance_valid());
    match root.and_then(|root| listed.node(root)).take_if(may_set) {
        Some(node) => binding.add(ValueDriver::of_path(node, listed.property.clone(), reader)),
        None => binding.channels.report(listed.channel.clone()),
    }
}

/// The rest value of a texture or the like that the live character has changed and the run has not.
/// `None` if the copy has that value already, or is to keep what it has.
///
/// A run that names no scene may be from a version that did not record such properties. It goes on
/// wearing what the character wears.
fn rest_to_restore(
    node: &PuppetNode,
    property: &ShownProperty,
    binding: &RunBinding,
) -> Option<Variant> {
    let (rest, keys) = binding.rest?;
    let is_restored = match property.title.as_str() {
        _ if property.rule.usage != PropertyUsage::Common || !keys.contains(&node.key) => false,
        "top_level" => false,
        "points" => true,
        _ => binding.ghost.track(SCENE).is_some(),
    };
    if !is_restored || binding.target.scope() == CopyScope::Scene {
        return None;
    }
    let rest = rest
        .get(&node.key, &property.name)
        .unwrap_or_else(|| property.default.clone());
    (rest != property.get(&node.node)).then_some(rest)
}

/// Whether the run holds a 3D rotation as three angles, where the table's property is a quaternion.
///
/// Without `auto_detect`, a listed `rotation` is recorded as the engine gives it. Its channel is
/// then left for [`bind_listed`].
fn is_euler(node: &PuppetNode, property: &ShownProperty, binding: &RunBinding) -> bool {
    let Some(reader) = binding.channels.peek(&node.key, &property.title) else {
        return false;
    };
    property.value_type == VariantType::QUATERNION
        && to_variant(&reader.track(binding.ghost).value_at(0.0)).get_type() == VariantType::VECTOR3
}
