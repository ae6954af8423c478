//! Follows the properties of one node or resource.
//!
//! A level has too many properties to read them all for each sample, and nearly all stay at rest. Those
//! are only compared with their rest, when their turn comes. One that has changed is read every time.
//!
//! A property thus goes one way, from [`PropertyState::AtRest`] to [`PropertyState::Followed`], and
//! stays followed even if it returns to its rest. Those that only the object lists have no state,
//! and are followed from when they are found. The parts of a pose are not read here.

use std::rc::Rc;

use foldhash::HashSet;
use ghost_core::scene::channel_name::RESOURCE_KEY_PREFIX;
use ghost_core::scene::properties::PropertyUsage;
use ghost_core::scene::value_rule::ValueRule;
use godot::prelude::*;

use super::value_sampler::visible_text;
use super::{ReadMethod, ValueSampler, unit_of};
use crate::engine::gdext::getter_list::ClassedObject;
use crate::engine::gdext::glance::GlancedNode;
use crate::engine::gdext::raw_object::RawObject;
use crate::kinds::sound::{MUTED_BUS, is_muted_bus};
use crate::kinds::{Arrival, LazyChannel, ReadTurn, SampleOutput, Sampler, SamplerPace};
use crate::scene::{NodeRest, PropertyTable, ShownProperty, UnsaidRest};

/// What is known of one of the table's properties.
#[derive(Clone, Copy, PartialEq)]
enum PropertyState {
    /// It has no sampler, and is compared with its rest in its turn.
    AtRest,
    /// The game listed it, so it is stored even at rest.
    AlwaysStored,
    /// It is not read at all.
    Skipped,
    /// An animation sets it, and will on the ghost too, so it is not read for as long as that
    /// plays.
    Animated,
    /// It has a sampler, at this place among the followed ones.
    Followed(u16),
}

/// A property that is not at rest, or that only its object lists.
struct FollowedProperty {
    sampler: ValueSampler,
    /// The least turn on which it is read. Once it has changed, that is every sample's.
    turn: ReadTurn,
    /// Whether it may be left unread while an animation sets it.
    follows_animations: bool,
    /// Whether it is being left unread for that reason.
    is_animated: bool,
    /// Whether it has no place in the table, and so is found by its title.
    is_listed_by_object: bool,
}

/// Finds which of an object's properties leave their rest, and gives each of those a sampler.
pub(crate) struct PropertyWatch {
    /// The node or resource. It is held by its id, and may be freed at any time.
    object: RawObject<Object>,
    /// The same object in the form that the sieve's direct getters take. It is made at the first
    /// sifting.
    classed: Option<ClassedObject>,
    /// The key of the node or of the followed resource, with which the channels' names begin.
    key: Rc<str>,
    /// The properties of its copy's class.
    table: Rc<PropertyTable>,
    /// What the copy has where nothing is stored.
    rest: Rc<NodeRest>,
    /// Rests that overrule `rest`, by place. It is empty if there are none.
    own_rests: Vec<Option<Variant>>,
    /// One for each of the table's properties.
    states: Vec<PropertyState>,
    /// In the order in which they were found.
    followed: Vec<FollowedProperty>,
    /// The turns that the followed properties and the table's flashing ones need. It never slows
    /// down again once a property has changed.
    pace: SamplerPace,
    /// How its node is glanced at, if that sees all that may flash of its class.
    glanced: Option<GlancedNode>,
}

impl PropertyWatch {
    /// It reads nothing until its turn of [`ReadTurn::First`].
    pub(crate) fn new<T: Inherits<Object>>(
        object: &Gd<T>,
        key: &Rc<str>,
        table: Rc<PropertyTable>,
        rest: Rc<NodeRest>,
    ) -> Self {
        Self {
            object: RawObject::new(object).upcast(),
            classed: None,
            key: key.clone(),
            states: vec![PropertyState::AtRest; table.properties.len()],
            pace: if table.flashing.is_empty() {
                SamplerPace::Idle
            } else {
                SamplerPace::EveryFlash
            },
            table,
            rest,
            own_rests: Vec::new(),
            followed: Vec::new(),
            glanced: None,
        }
    }

    /// Leaves out the properties for which `is_skipped` holds.
    ///
    /// Call it before the first reading.
    pub(crate) fn skip(&mut self, is_skipped: impl Fn(&ShownProperty) -> bool) {
        for (state, property) in self.states.iter_mut().zip(&self.table.properties) {
            if is_skipped(property) {
                *state = PropertyState::Skipped;
            }
        }
    }

    /// Leaves the search for flashes to the recorder's glance, if that sees every property of the
    /// table that may flash. Otherwise it changes nothing.
    pub(super) fn rely_on(&mut self, glanced: GlancedNode) {
        let mut flashing = self
            .table
            .flashing
            .iter()
            .map(|it| &self.table.properties[*it]);
        if flashing.all(|property| glanced.sees(&property.title)) {
            (self.glanced, self.pace) = (Some(glanced), SamplerPace::Idle);
        }
    }

    /// Has these properties stored even if they never leave their rest.
    pub(super) fn store_always<'a>(&mut self, titles: impl Iterator<Item = &'a str>) {
        for place in titles.filter_map(|title| self.table.place_of(title)) {
            self.states[place] = PropertyState::AlwaysStored;
        }
    }

    /// Overrules the rest of the property `title`, if the table has it.
    pub(super) fn rest_at(&mut self, title: &str, rest: Variant) {
        if let Some(place) = self.table.place_of(title) {
            self.set_rest(place, rest);
        }
    }

    /// Asks the object which further properties it has, such as a mesh's surfaces or a list's items.
    ///
    /// Each that is new gets a sampler. None is ever dropped, even if the object stops listing it.
    pub(crate) fn read_list(&mut self, out: &mut SampleOutput, turn: ReadTurn) {
        let Some(object) = self.object.to_gd() else {
            return;
        };
        let mut listed = self.table.listed_by(&object);
        if !listed.is_empty() {
            let known = self.followed.iter().filter(|it| it.is_listed_by_object);
            let known: HashSet<_> = known.map(|it| it.sampler.channel.title()).collect();
            listed.retain(|(property, _)| !known.contains(property.title.as_str()));
        }
        for (property, is_stored) in listed {
            let Some(value) = self.object.get(&property.name) else {
                return;
            };
            let is_from_object =
                self.rest.unsaid == UnsaidRest::AsFound && matches!(turn, ReadTurn::First(_));
            // What a scene would not store, or what a copy takes from this very object, is at rest
            // as it is.
            let rest = match self.rest.other(&property.title) {
                Some(rest) => rest.clone(),
                None if !is_stored
                    || (is_from_object && property.rule.usage > PropertyUsage::Common) =>
                {
                    value.clone()
                }
                None if is_from_object && !self.is_node() => value.clone(),
                None => property.default.clone(),
            };
            let needs_channel = value == rest && self.notice(out, &property, &value);
            let mut followed = self.follow(&property, (!needs_channel).then_some(rest));
            followed.is_listed_by_object = true;
            if property.rule.may_flash && !self.glanced.is_some_and(|it| it.sees(&property.title)) {
                self.pace = self.pace.max(SamplerPace::EveryFlash);
            }
            let arrival = match turn {
                ReadTurn::First(arrival) => arrival,
                // One that turns up later was at rest until then, so its value must not stand from
                // time 0.
                _ => Arrival::Successor,
            };
            // A value that cannot be stored is left out.
            _ = followed.sampler.start_at(out, value, arrival);
            self.followed.push(followed);
        }
    }

    /// Reads every property for the first time, and follows those that need a channel.
    fn start(&mut self, out: &mut SampleOutput, arrival: Arrival) {
        let table = self.table.clone();
        // What the last node under this key left in a channel has to be overwritten even with the rest.
        let inherited: Vec<_> = match arrival {
            Arrival::First => Vec::new(),
            Arrival::Successor => out
                .writer
                .names_of(&self.key)
                .filter_map(|it| table.place_of(it))
                .collect(),
        };
        let sifted = self.sift(&table, &table.all, |place| !inherited.contains(&place));
        for &place in sifted.as_deref().unwrap_or(&table.all) {
            let (property, state) = (&table.properties[place], self.states[place]);
            let value = match (state, self.rest_of(place)) {
                (PropertyState::Skipped, _) => continue,
                // The animation's present value must not get into a channel, where it would outlast
                // it.
                (PropertyState::Animated, Some(rest)) => rest.clone(),
                _ => match self.value_of(property) {
                    Some(value) => value,
                    None => return,
                },
            };
            // A rest that is as it is found is settled here.
            if self.rest_of(place).is_none() {
                self.set_rest(place, value.clone());
            }
            let is_at_rest = self
                .rest_of(place)
                .is_some_and(|rest| is_alike(&value, rest));
            let needs_channel = is_at_rest && self.notice(out, property, &value);
            let is_stored = state == PropertyState::AlwaysStored || needs_channel;
            if is_at_rest
                && !is_stored
                && !inherited.contains(&place)
                && !matches!(state, PropertyState::Followed(_))
            {
                continue;
            }
            let followed = self.followed_at(place);
            if is_stored {
                followed.sampler.channel.rest = None;
            }
            if state == PropertyState::AlwaysStored {
                (followed.turn, followed.follows_animations) = (ReadTurn::Changing, false);
            }
            if !is_muted_bus(property, &value) {
                // A script may put a value of any type in a property's place, and that is left out.
                _ = followed.sampler.start_at(out, value, arrival);
            }
        }
        self.read_list(out, ReadTurn::First(arrival));
    }

    /// `places` without those that are quickly seen to be at a rest which is the default, as far as
    /// `may_skip` allows. `None` if there is no quick way.
    fn sift(
        &mut self,
        table: &PropertyTable,
        places: &[usize],
        may_skip: impl Fn(usize) -> bool,
    ) -> Option<Vec<usize>> {
        if !table.sieve.is_ready()
            || self.rest.unsaid != UnsaidRest::Default
            || !self.own_rests.is_empty()
        {
            return None;
        }
        if self.classed.is_none() {
            self.classed = Some(ClassedObject::new(&self.object.to_gd()?));
        }
        let is_sieved = |place: usize| {
            self.states[place] == PropertyState::AtRest
                && self.rest.is_default(place)
                && may_skip(place)
        };
        table
            .sieve
            .sift(table, self.classed.as_ref()?, places, is_sieved)
    }

    /// Compares the unfollowed properties at `places` with their rest, and follows each that has
    /// left it. Returns whether one of those holds a resource.
    #[inline]
    fn compare(&mut self, out: &mut SampleOutput, table: &PropertyTable, places: &[usize]) -> bool {
        let mut has_swapped = false;
        let sifted = self.sift(table, places, |_| true);
        for &place in sifted.as_deref().unwrap_or(places) {
            if self.states[place] != PropertyState::AtRest {
                continue;
            }
            let property = &table.properties[place];
            // No value means that the object has been freed, so the others need no reading.
            let (Some(value), Some(rest)) = (self.value_of(property), self.rest_of(place)) else {
                break;
            };
            if !is_alike(&value, rest) && !is_muted_bus(property, &value) {
                has_swapped |= property.value_type == VariantType::OBJECT;
                let followed = self.followed_at(place);
                followed.turn = ReadTurn::Changing;
                followed.sampler.write(out, value);
                self.pace = SamplerPace::EverySample;
            }
        }
        has_swapped
    }

    /// What a run may hold of the property now. `None` once the object has been freed.
    #[inline]
    fn value_of(&self, property: &ShownProperty) -> Option<Variant> {
        if property.is_typed {
            visible_text(self.object)
        } else {
            self.object.get(&property.name)
        }
    }

    /// `None` for a rest that is as it is found, until the first reading has found it.
    #[inline]
    fn rest_of(&self, place: usize) -> Option<&Variant> {
        let own = self.own_rests.get(place).and_then(Option::as_ref);
        own.or_else(|| self.rest.get(&self.table, place))
    }

    /// Overrules the rest at `place` for this object alone.
    fn set_rest(&mut self, place: usize, rest: Variant) {
        self.own_rests.resize(self.states.len(), None);
        self.own_rests[place] = Some(rest);
    }

    /// Has a clip follow the resource that a property is at rest with. Returns whether the property
    /// needs a channel all the same.
    fn notice(&self, out: &mut SampleOutput, property: &ShownProperty, value: &Variant) -> bool {
        property.resource_classes().is_some()
            && value.get_type() == VariantType::OBJECT
            && value.booleanize()
            && out.resources.notice(value, &self.key, &property.title)
            // A followed resource has the others that it holds in its description.
            && self.is_node()
    }

    /// Whether it watches a node. Otherwise it watches a resource.
    fn is_node(&self) -> bool {
        !self.key.starts_with(RESOURCE_KEY_PREFIX)
    }

    /// The sampler of the table's property at `place`, which is made if it has none.
    fn followed_at(&mut self, place: usize) -> &mut FollowedProperty {
        let index = match self.states[place] {
            PropertyState::Followed(index) => usize::from(index),
            state => {
                let mut followed =
                    self.follow(&self.table.properties[place], self.rest_of(place).cloned());
                followed.is_animated = state == PropertyState::Animated;
                self.followed.push(followed);
                self.states[place] = PropertyState::Followed(self.followed.len() as u16 - 1);
                self.followed.len() - 1
            }
        };
        &mut self.followed[index]
    }

    /// A sampler for `property` that is read in the turn which its usage calls for. With no `rest`
    /// it is always stored.
    fn follow(&self, property: &ShownProperty, rest: Option<Variant>) -> FollowedProperty {
        // Every surface of every mesh comes here, and a resource has no unit.
        let is_resource = property.value_type == VariantType::OBJECT;
        let node = (!is_resource)
            .then(|| Gd::try_from_instance_id(self.object.id()).ok())
            .flatten();
        let unit = unit_of(node.as_ref(), &property.title);
        let channel = LazyChannel::new(&self.key, property.title.clone(), unit, rest);
        let method = match property.values {
            _ if property.is_typed => ReadMethod::VisibleText,
            // A text has a limit on its length too, but only packed arrays are cut to theirs.
            ValueRule::Length(most)
                if property.value_type.ord >= VariantType::PACKED_BYTE_ARRAY.ord =>
            {
                ReadMethod::List(property.name.clone(), most)
            }
            _ => ReadMethod::Property(property.name.clone()),
        };
        let mut sampler = ValueSampler::new(channel, self.object, method);
        // While a clip covers the level, its sounds are on our bus, which must not be recorded.
        if property.title == "bus" {
            sampler.ignored = Some(StringName::from(MUTED_BUS).to_variant());
        }
        FollowedProperty {
            sampler,
            turn: match () {
                () if property.rule.may_flash => ReadTurn::Flashing,
                () if property.rule.usage != PropertyUsage::Rare => ReadTurn::Common,
                () => ReadTurn::Everything,
            },
            // The root's visibility is for the player to set, so a ghost's animations lose that
            // track.
            follows_animations: property.follows_animations()
                && !(self.key.is_empty() && property.title == "visible"),
            is_animated: false,
            is_listed_by_object: false,
        }
    }
}

impl Sampler for PropertyWatch {
    /// Reads the followed properties that are due, and compares those of this turn with their rest.
    #[inline]
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        if let ReadTurn::First(arrival) = turn {
            self.start(out, arrival);
            if self.followed.iter().any(|it| it.turn == ReadTurn::Changing) {
                self.pace = SamplerPace::EverySample;
            }
            return self.pace;
        }
        let mut has_swapped = false;
        for followed in &mut self.followed {
            if turn >= followed.turn && !followed.is_animated && followed.sampler.read(out) {
                (followed.turn, self.pace) = (ReadTurn::Changing, SamplerPace::EverySample);
                has_swapped |= followed.sampler.holds_object();
            }
        }
        if turn > ReadTurn::Changing {
            let table = self.table.clone();
            // The frame in which a clip is taken has no time to spare.
            if turn == ReadTurn::Everything
                && !out.is_thorough
                && self.rest.unsaid == UnsaidRest::Default
            {
                table.sieve.learn(&table);
            }
            let places = match turn {
                ReadTurn::Flashing => &table.flashing,
                ReadTurn::Common => &table.common,
                _ => &table.all,
            };
            has_swapped |= self.compare(out, &table, places);
        }
        // Another mesh has other surfaces, and another shader other parameters.
        if has_swapped
            || (turn == ReadTurn::Everything && self.table.has_own_list && self.is_node())
        {
            self.read_list(out, turn);
        }
        self.pace
    }

    fn set_animated(&mut self, titles: &[String]) {
        for (state, property) in self.states.iter_mut().zip(&self.table.properties) {
            if matches!(state, PropertyState::AtRest | PropertyState::Animated) {
                let is_root_visible = self.key.is_empty() && property.title == "visible";
                let is_animated = titles.contains(&property.title)
                    && property.follows_animations()
                    && !is_root_visible;
                *state = if is_animated {
                    PropertyState::Animated
                } else {
                    PropertyState::AtRest
                };
            }
        }
        for followed in &mut self.followed {
            let title = followed.sampler.channel.title();
            followed.is_animated =
                followed.follows_animations && titles.iter().any(|it| it == title);
        }
    }
}

/// Whether `value` counts as being at `rest`. Floats are compared at 32 bits, since a scene file
/// has a float with more digits than the engine keeps of it.
#[inline]
fn is_alike(value: &Variant, rest: &Variant) -> bool {
    let number = |variant: &Variant| variant.try_to_relaxed::<f64>().ok().map(|it| it as f32);
    value == rest || (value.get_type() == VariantType::FLOAT && number(value) == number(rest))
}
