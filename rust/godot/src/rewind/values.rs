//! Comparing and copying values, and finding the nodes that have taken the place of freed ones.
//!
//! There are two comparisons. [`is_same`] suits a script's variable, whose container is followed by
//! itself. [`is_equal`] suits whatever is kept as a copy.

use std::collections::HashMap;

use godot::prelude::*;

use crate::engine::gdext::variant_identity::{container_address, number_bits, stored_type};

/// The engine gives up on containers that are nested deeper.
const MOST_DEPTH: usize = 100;

/// Names a node through all of its lives. A node that was first tracked earlier has a lower one,
/// and is called the older.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Serial(pub u64);

/// Counts up with each object that the engine makes, so it tells which of two was made first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Birth(u64);

impl Birth {
    /// When the object with this id was made. It need not be alive.
    ///
    /// From the top, an id is one bit that marks a counted object, then this count, and then an
    /// index in the engine's table.
    pub fn of(id: InstanceId) -> Self {
        const SLOT_BITS: u32 = 24;
        Self((id.to_i64() & i64::MAX).cast_unsigned() >> SLOT_BITS)
    }

    /// Later than that of any object so far, and earlier than that of any to come. The engine does
    /// not give its count out, so an object is made and dropped.
    pub fn now() -> Self {
        Self::of(RefCounted::new_gd().instance_id())
    }
}

/// Whether two values are the same, where containers and objects have to be the very same one.
#[inline]
pub(super) fn is_same(a: &Variant, b: &Variant) -> bool {
    match container_address(a) {
        Some(address) => container_address(b) == Some(address),
        None => is_equal(a, b),
    }
}

/// Whether two values are the same, where containers go by what is in them and objects by their
/// ids.
///
/// Unlike the engine's `==`, it tells 1 from 1.0, and a `float` that is NaN equals itself.
#[inline]
pub(super) fn is_equal(a: &Variant, b: &Variant) -> bool {
    match (stored_type(a), stored_type(b)) {
        (VariantType::NIL, VariantType::NIL) => true,
        (VariantType::NIL | VariantType::OBJECT, VariantType::NIL | VariantType::OBJECT) => {
            a.object_id_unchecked() == b.object_id_unchecked()
        }
        (of_a, of_b) if of_a != of_b => false,
        _ => number_bits(a).map_or_else(|| a == b, |bits| number_bits(b) == Some(bits)),
    }
}

/// A copy that later changes of `value`, or of containers in it, do not reach. Objects in it are
/// not copied.
pub(super) fn deep_copy(value: &Variant) -> Variant {
    match stored_type(value) {
        VariantType::ARRAY | VariantType::DICTIONARY => {
            value.call("duplicate", &[true.to_variant()])
        }
        _ if container_address(value).is_some() => value.call("duplicate", &[]),
        _ => value.clone(),
    }
}

/// The object in `value`, if it holds one that is alive.
pub(super) fn live_object(value: &Variant) -> Option<Gd<Object>> {
    Gd::try_from_instance_id(value.object_id_unchecked()?).ok()
}

/// Null in place of a freed object, which no typed variable or array accepts.
pub(super) fn assignable(value: Variant) -> Variant {
    match value.object_id_unchecked() {
        Some(id) if !id.lookup_validity() => Variant::nil(),
        _ => value,
    }
}

/// The items of an array, or each key and then its value of a dictionary. It panics on any other
/// value, a packed array included.
pub(super) fn items_of(container: &Variant) -> Vec<Variant> {
    if stored_type(container) == VariantType::ARRAY {
        return container.to::<AnyArray>().iter_shared().collect();
    }
    let dictionary = container.to::<AnyDictionary>();
    let (keys, values) = (dictionary.keys_array(), dictionary.values_array());
    let pairs = keys.iter_shared().zip(values.iter_shared());
    pairs.flat_map(<[Variant; 2]>::from).collect()
}

/// Replaces the contents of an array or a dictionary in place, so that it stays the same container.
/// `items` is laid out as [`items_of`] gives them. A freed object among them becomes null.
pub(super) fn fill(container: &Variant, items: impl IntoIterator<Item = Variant>) {
    let items: Vec<_> = items.into_iter().map(assignable).collect();
    if stored_type(container) == VariantType::ARRAY {
        container.call("assign", &[VarArray::from(&items[..]).to_variant()]);
    } else {
        container.call("clear", &[]);
        let set = StringName::from("set");
        for pair in items.chunks(2) {
            container.call(&set, pair);
        }
    }
}

/// Every id that each tracked node has had.
///
/// Mirrors and logs are not rewritten when a node is revived. They keep the id of their time, and
/// it is resolved through this when a value is restored.
#[derive(Debug, Default)]
pub(super) struct Identities {
    /// Present and earlier ids alike.
    serials: HashMap<InstanceId, Serial>,
    /// The present id for each of a revived node's earlier ones.
    successors: HashMap<InstanceId, InstanceId>,
    /// The `self` of each lambda that a variable has been given, by the lambda's hash.
    lambda_objects: HashMap<u32, InstanceId>,
}

impl Identities {
    /// The tracked node that has or had this id.
    pub fn serial_of(&self, id: InstanceId) -> Option<Serial> {
        self.serials.get(&id).copied()
    }

    /// Notes the present id of a node, and all that it had before.
    pub fn enter(&mut self, serial: Serial, id: InstanceId, former_ids: &[InstanceId]) {
        self.serials.insert(id, serial);
        (self.successors).extend(former_ids.iter().map(|former| (*former, id)));
    }

    /// Drops one id of a node that is not tracked any more.
    pub fn forget(&mut self, id: InstanceId) {
        self.serials.remove(&id);
        self.successors.remove(&id);
    }

    /// If `value` is a lambda, notes its `self` for [`lost_self`](Self::lost_self). Call it when a
    /// variable has just been given the value, as only then is the lambda safe to ask.
    pub fn note_lambda(&mut self, value: &Variant) {
        /// A game that makes a new one on every tick must not grow the table for ever.
        const MOST: usize = 1 << 16;
        if stored_type(value) == VariantType::CALLABLE
            && let callable = value.to::<Callable>()
            && is_lambda(&callable)
            && let Some(object) = callable.object_id()
        {
            if self.lambda_objects.len() == MOST {
                self.lambda_objects.clear();
            }
            self.lambda_objects.insert(value.hash_u32(), object);
        }
    }

    /// If `value` is a noted lambda whose `self` has been freed, the id that that had.
    pub fn lost_self(&self, value: &Variant) -> Option<InstanceId> {
        if stored_type(value) != VariantType::CALLABLE {
            return None;
        }
        let object = self.lambda_objects.get(&value.hash_u32()).copied();
        object.filter(|id| !id.lookup_validity())
    }

    /// The id of the node that has taken the place of this one, or else `id` itself.
    pub fn present_id(&self, id: InstanceId) -> InstanceId {
        self.successors.get(&id).copied().unwrap_or(id)
    }

    /// `value`, or what stands for it if it is a freed node or one's method or signal.
    pub fn resolve(&self, value: &Variant) -> Variant {
        self.successor_of(value).unwrap_or_else(|| value.clone())
    }

    /// Whether any tracked node has been revived.
    pub fn has_revivals(&self) -> bool {
        !self.successors.is_empty()
    }

    /// Whether [`resolve`](Self::resolve) gives another value.
    pub fn has_successor(&self, value: &Variant) -> bool {
        self.successor_of(value).is_some()
    }

    /// A [`deep_copy`] in which everything is [`resolve`](Self::resolve)d.
    pub fn resolve_copy(&self, value: &Variant) -> Variant {
        let copy = deep_copy(&self.resolve(value));
        if !self.successors.is_empty() {
            self.resolve_items(&copy, 0);
        }
        copy
    }

    /// Resolves in place what a container holds, down to [`MOST_DEPTH`].
    fn resolve_items(&self, value: &Variant, depth: usize) {
        let has_items = matches!(
            stored_type(value),
            VariantType::ARRAY | VariantType::DICTIONARY
        );
        if !has_items || depth == MOST_DEPTH {
            return;
        }
        let items = items_of(value);
        for item in &items {
            self.resolve_items(item, depth + 1);
        }
        if items.iter().any(|item| self.has_successor(item)) {
            fill(value, items.iter().map(|item| self.resolve(item)));
        }
    }

    /// `None` if `value` stands as it is. A method's callable is made anew if its object or one of
    /// its bound arguments has been revived.
    fn successor_of(&self, value: &Variant) -> Option<Variant> {
        let find = |id| Gd::<Object>::try_from_instance_id(*self.successors.get(&id)?).ok();
        match stored_type(value) {
            _ if self.successors.is_empty() => None,
            VariantType::OBJECT => Some(find(value.object_id_unchecked()?)?.to_variant()),
            VariantType::SIGNAL => {
                let signal = value.to::<Signal>();
                let object = find(signal.object_id()?)?;
                Some(Signal::from_object_signal(&object, &signal.name()).to_variant())
            }
            VariantType::CALLABLE => {
                let callable = value.to::<Callable>();
                // A lambda cannot be given another `self`, and must not be asked for its own.
                if is_lambda(&callable) {
                    return None;
                }
                let object = find(callable.object_id()?);
                let bound = items_of(&value.call("get_bound_arguments", &[]));
                let is_affected = object.is_some() || bound.iter().any(|it| self.has_successor(it));
                if !is_affected {
                    return None;
                }
                let object = object.or_else(|| callable.object())?;
                let bound: VarArray = bound.iter().map(|it| self.resolve(it)).collect();
                let mut rebuilt = Callable::from_object_method(&object, &callable.method_name()?);
                if !bound.is_empty() {
                    rebuilt = rebuilt.bindv(&bound);
                }
                let unbound = unbound_count(&callable);
                if unbound > 0 {
                    rebuilt = rebuilt.unbind(unbound);
                }
                Some(rebuilt.to_variant())
            }
            _ => None,
        }
    }
}

/// Whether it is a lambda or a delegate, which only the script that made it can make again.
///
/// A lambda holds its `self` by a bare pointer. Once that is freed, asking the lambda for its object
/// or whether it is valid reads freed memory. So its object is noted while it is new.
pub(super) fn is_lambda(callable: &Callable) -> bool {
    callable.is_custom() && {
        let text = callable.to_string();
        text.ends_with("lambda)") || text == "Delegate::Invoke"
    }
}

/// How many arguments `unbind` has made it ignore.
pub(super) fn unbound_count(callable: &Callable) -> usize {
    let count = callable
        .to_variant()
        .call("get_unbound_arguments_count", &[]);
    count.try_to::<u32>().unwrap_or(0) as usize
}
