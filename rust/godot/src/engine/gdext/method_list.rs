//! The methods that a built-in class declares, for calling or watching them without a list of ours.
//!
//! Godot hands out a method only for the hash of its signature. That is worked out here from what
//! `ClassDB` says, and the engine confirms it when the method is looked up.

use std::collections::BTreeMap;
use std::sync::Arc;

use godot::classes::ClassDb;
use godot::classes::class_db::ApiType;
use godot::prelude::*;
use godot::register::info::{MethodFlags, PropertyUsageFlags};
use parking_lot::Mutex;

/// A method that is called on an object, with a fixed number of arguments. Static and virtual
/// methods, and those that take any number, are not listed.
#[derive(Debug)]
pub(crate) struct DeclaredMethod {
    pub name: String,
    /// Whether C++ forbids it to change its object.
    pub is_const: bool,
    /// It includes those that have defaults.
    pub(super) argument_count: usize,
    /// `NIL` stands both for no result and for any `Variant`.
    pub(super) result_type: VariantType,
    pub(super) hash: u32,
}

/// The answers of [`declared_by`], by the name of the class. They hold no value of the engine's, so
/// they may outlive it.
static LISTS: Mutex<BTreeMap<String, Option<Arc<[DeclaredMethod]>>>> = Mutex::new(BTreeMap::new());

/// The methods of `class` without its ancestors'. The first call for a class takes about a millisecond.
///
/// `None` for the class of an extension, and in a build of the engine that lists only names.
pub(crate) fn declared_by(class: &str) -> Option<Arc<[DeclaredMethod]>> {
    if let Some(known) = LISTS.lock().get(class) {
        return known.clone();
    }
    // The lock is not held while the engine is asked. Two threads at worst both read the list.
    let list = read_list(class);
    LISTS.lock().insert(class.to_owned(), list.clone());
    list
}

/// Asks `ClassDB`. `None` if any one method is not described in full, since a list with gaps would
/// pass for complete.
fn read_list(class: &str) -> Option<Arc<[DeclaredMethod]>> {
    let classes = ClassDb::singleton();
    if !classes.class_exists(class) || classes.class_get_api_type(class) != ApiType::CORE {
        return None;
    }
    let listed = classes.class_get_method_list_ex(class).no_inheritance(true);
    let unusual = MethodFlags::VIRTUAL | MethodFlags::VARARG | MethodFlags::STATIC;
    let mut methods = Vec::new();
    for method in listed.done().iter_shared() {
        let flags = number(&method, "flags")?;
        // `Object` lists `free`, which the engine handles by its name alone.
        if flags & unusual.ord() == 0 && method.get("name")?.stringify() != "free" {
            methods.push(describe(&method, flags & MethodFlags::CONST.ord() != 0)?);
        }
    }
    Some(methods.into())
}

/// Reads one entry of `ClassDB`'s list. The hash is made as in the engine's
/// `MethodInfo::get_compatibility_hash`, so the order of `parts` is the engine's.
fn describe(method: &VarDictionary, is_const: bool) -> Option<DeclaredMethod> {
    let list = |key: &str| method.get(key)?.try_to::<AnyArray>().ok();
    let (arguments, defaults) = (list("args")?, list("default_args")?);
    let result = method.get("return")?.try_to::<VarDictionary>().ok()?;
    let result_type = VariantType::from_ord(number(&result, "type")? as i32);
    let has_result = result_type != VariantType::NIL
        || number(&result, "usage")? & PropertyUsageFlags::NIL_IS_VARIANT.ord() != 0;

    let mut parts = vec![u32::from(has_result), arguments.len() as u32];
    let typed = has_result.then(|| result.to_variant());
    for value in typed.into_iter().chain(arguments.iter_shared()) {
        let value = value.try_to::<VarDictionary>().ok()?;
        let class = value.get("class_name")?.try_to::<StringName>().ok()?;
        parts.push(number(&value, "type")? as u32);
        parts.extend((!class.is_empty()).then(|| class.hash_u32()));
    }
    parts.push(defaults.len() as u32);
    parts.extend(defaults.iter_shared().map(|value| value.hash_u32()));
    // The last says that it takes no further arguments.
    parts.extend([u32::from(is_const), 0]);
    Some(DeclaredMethod {
        name: method.get("name")?.to_string(),
        is_const,
        argument_count: arguments.len(),
        result_type,
        hash: murmur3(&parts),
    })
}

/// An integer field of one of `ClassDB`'s dictionaries.
fn number(entry: &VarDictionary, key: &str) -> Option<u64> {
    Some(entry.get(key)?.try_to::<i64>().ok()?.cast_unsigned())
}

/// MurmurHash3 of 32 bits as the engine has it: with the engine's seed, and without the length.
fn murmur3(parts: &[u32]) -> u32 {
    let mut hash = parts.iter().fold(0x07f0_7c65_u32, |hash, part| {
        let part = part.wrapping_mul(0xcc9e_2d51).rotate_left(15);
        let hash = (hash ^ part.wrapping_mul(0x1b87_3593)).rotate_left(13);
        hash.wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}
