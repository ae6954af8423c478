//! The player's side: turns a run's values into the resources that it may have.
//!
//! A value names a resource by its path, by its number among those that the recorder kept, or by a
//! description. Whichever it is, the result has no script and is of the class that its property
//! takes. What the run describes is made once, and charged against its allowance.
//!
//! The game's own resources are never changed. Where a clip changes one, a duplicate is registered
//! as its *replacement*, and each resource that holds it is duplicated in turn, up to the copy's
//! nodes.

use foldhash::HashMap;
use ghost_core::Value;
use ghost_core::ghost::layout::is_plain_resource_path;
use ghost_core::scene::classes::{CopyScope, ResourceCopy};
use ghost_core::scene::cost::{Allowance, DEEPEST_RESOURCE, MOST_CONTENT_COST};
use godot::classes::{ResourceLoader, ThemeDb, Viewport};
use godot::prelude::*;

use super::{CONTENTS, DEFAULT_FONT, VIEWPORT_TEXTURE, contents, cycles};
use crate::scene::ClassInfo;

/// Finds and makes the resources of one run.
pub(crate) struct ResourceFinder {
    /// The player's `allowed_paths`.
    allowed: PackedStringArray,
    /// The recorder's resources, which a run names by their numbers. Empty for a run from a file.
    kept: VarArray,
    /// What has been made, by the description or the key that named it. `None` marks one that
    /// failed or is still being made.
    made: HashMap<Value, Option<Gd<Resource>>>,
    /// The game's resources that have been found, by their paths. A run may name one a thousand times.
    loaded: HashMap<String, Gd<Resource>>,
    /// The description that each of a clip's keys stands for.
    descriptions: HashMap<String, Value>,
    /// For each of the game's resources that has been looked at, the one that a clip shows in its place.
    /// It is empty unless the clip changes any.
    replacements: HashMap<InstanceId, Gd<Resource>>,
    /// The copy's viewports, by key.
    viewports: HashMap<String, Gd<Viewport>>,
    /// What the run may still have the engine make.
    allowance: Allowance,
    /// The paths of inner resources that could not be had. A caller whose look-up failed pops one,
    /// so as to report the true cause and not the outer resource.
    pub(crate) refused_paths: Vec<String>,
}

impl ResourceFinder {
    /// `allowed` holds patterns as `String.match()` takes them, and `kept` what came from the recorder.
    pub(crate) fn new(allowed: PackedStringArray, kept: VarArray) -> Self {
        Self {
            allowed,
            kept,
            made: HashMap::default(),
            loaded: HashMap::default(),
            descriptions: HashMap::default(),
            replacements: HashMap::default(),
            viewports: HashMap::default(),
            allowance: Allowance::new(MOST_CONTENT_COST),
            refused_paths: Vec::new(),
        }
    }

    /// Whether `path` matches one of the game's `allowed_paths`.
    pub(crate) fn allows(&self, path: &str) -> bool {
        let path = GString::from(path);
        self.allowed.as_slice().iter().any(|it| path.match_glob(it))
    }

    /// Charges `cost` sprites against the run's allowance. False if there is not that much left, in
    /// which case nothing is taken and something cheaper may still fit.
    pub(crate) fn afford(&mut self, cost: usize) -> bool {
        self.allowance.afford(cost)
    }

    /// Says what a clip's key stands for. The resource is made when it is first asked for.
    pub(crate) fn add_description(&mut self, key: &str, description: Value) {
        self.descriptions.insert(key.to_owned(), description);
    }

    /// Says that the copy's viewport with this key is the one whose picture a texture may be.
    pub(crate) fn add_viewport(&mut self, key: &str, viewport: Gd<Viewport>) {
        self.viewports.insert(key.to_owned(), viewport);
    }

    /// Has `own` shown wherever the game's `shared` would be.
    pub(crate) fn replace(&mut self, shared: &Gd<Resource>, own: Gd<Resource>) {
        self.replacements.insert(shared.instance_id(), own);
    }

    /// What a clip shows in the place of `shared`: the same, unless that or one inside it is replaced.
    pub(crate) fn replacement(&mut self, shared: Gd<Resource>) -> Gd<Resource> {
        if self.replacements.is_empty() {
            return shared;
        }
        if let Some(known) = self.replacements.get(&shared.instance_id()) {
            return known.clone();
        }
        // It stands for itself meanwhile, in case it holds itself.
        self.replace(&shared, shared.clone());
        let inner = self.replaced_inside(&shared);
        if inner.is_empty() {
            return shared;
        }
        let mut own = shared.duplicate_resource();
        for (name, resource) in inner {
            own.set(&name, &resource.to_variant());
        }
        self.replace(&shared, own.clone());
        own
    }

    /// The [replacement](Self::replacement) of `shared`, or `None` if that is `shared` itself. It
    /// is asked of every resource of a level's nodes, so the usual answer makes no engine call.
    pub(crate) fn other_than(&mut self, shared: &Gd<Resource>) -> Option<Gd<Resource>> {
        let id = shared.instance_id_unchecked();
        let is_itself = |own: &Gd<Resource>| own.instance_id_unchecked() == id;
        if self.replacements.is_empty() || self.replacements.get(&id).is_some_and(is_itself) {
            return None;
        }
        Some(self.replacement(shared.clone())).filter(|own| !is_itself(own))
    }

    /// The properties of `outer` that hold a resource which is replaced, with the replacements.
    pub(crate) fn replaced_inside(
        &mut self,
        outer: &Gd<Resource>,
    ) -> Vec<(StringName, Gd<Resource>)> {
        let replaced = |(name, inner): (StringName, Gd<Resource>)| {
            let own = self.replacement(inner.clone());
            (own != inner && cycles::may_hold(outer.instance_id(), &own)).then_some((name, own))
        };
        cycles::held_by(outer)
            .into_iter()
            .filter_map(replaced)
            .collect()
    }

    /// The resource of one of `classes` that `value` names, if a run may have it.
    ///
    /// It may load a file that the game allows, and may spend of the allowance. One of the game's
    /// resources is given as its replacement, if it has one.
    pub(crate) fn find(
        &mut self,
        value: &Value,
        classes: &[impl AsRef<str>],
    ) -> Option<Gd<Resource>> {
        self.find_at(value, classes, 0)
    }

    /// The scene that `value` names, if a run may have it.
    pub(crate) fn find_scene(&mut self, value: &Value) -> Option<Gd<PackedScene>> {
        self.find(value, &["PackedScene"])?.try_cast().ok()
    }

    /// Sets those of a description's `pairs` that the class has and whose values keep its rules. Gives
    /// `None` if an inner resource is missing, or if they cost too much.
    ///
    /// Pairs that came before the failure stay set. `depth` is how many levels inside other
    /// resources this one lies.
    pub(crate) fn set_pairs(
        &mut self,
        resource: &mut Gd<Resource>,
        pairs: &[(Value, Value)],
        depth: usize,
    ) -> Option<()> {
        /// A theme has an entry for each colour, and no other class as many.
        const MOST_PAIRS: usize = 1024;
        let table = ClassInfo::of(resource).own_table(CopyScope::Scene);
        for (title, value) in pairs.iter().take(MOST_PAIRS) {
            let title = title.as_str()?;
            if title == CONTENTS {
                self.afford(contents::cost(value)).then_some(())?;
                contents::write(resource, value, &mut |inner, class| {
                    self.find_inner(inner, &[class], depth)
                })?;
                continue;
            }
            let Some(property) = table.find(title) else {
                continue;
            };
            let variant = match (value, property.resource_classes()) {
                (Value::Array(_), Some(classes)) => Some(self.find_inner(value, classes, depth)?),
                _ => property.decode(value),
            };
            if let Some(variant) =
                variant.filter(|it| property.fits(&resource.clone().upcast(), it))
            {
                self.afford(property.cost_of(value)).then_some(())?;
                resource.set(&property.name, &variant);
            }
        }
        Some(())
    }

    /// Finds the resource whose name is alone in the array `wrapped`, inside one that lies `depth`
    /// levels deep. It gives nil where the name says that there is no resource, and `None` where
    /// one is missing.
    pub(crate) fn find_inner(
        &mut self,
        wrapped: &Value,
        classes: &[impl AsRef<str>],
        depth: usize,
    ) -> Option<Variant> {
        let Value::Array(wrapped) = wrapped else {
            return None;
        };
        let inner = wrapped.first()?;
        if *inner == Value::Nil {
            return Some(Variant::nil());
        }
        let found = self.find_at(inner, classes, depth + 1);
        if let (None, Value::String(path)) = (&found, inner) {
            self.refused_paths.push(path.clone());
        }
        Some(found?.to_variant())
    }

    /// [`Self::find`] for a resource that lies `depth` levels inside others.
    fn find_at(
        &mut self,
        value: &Value,
        classes: &[impl AsRef<str>],
        depth: usize,
    ) -> Option<Gd<Resource>> {
        let found = match value {
            Value::String(path) => self.load(path, classes),
            Value::Int(number) => self.kept.get(usize::try_from(*number).ok()?)?.try_to().ok(),
            Value::Array(_) | Value::NodePath(_) if depth <= DEEPEST_RESOURCE => {
                if !self.made.contains_key(value) {
                    // It is missing meanwhile, in case it names itself.
                    self.made.insert(value.clone(), None);
                    let made = self.make(value, depth);
                    self.made.insert(value.clone(), made);
                }
                let made = self.made[value].clone()?;
                return classes
                    .iter()
                    .any(|it| made.is_class(it.as_ref()))
                    .then_some(made);
            }
            _ => None,
        }?;
        // A resource's script would run when it is drawn, and the game's viewports show the present.
        let class = ClassInfo::of(&found);
        let is_usable = classes.iter().any(|wanted| class.is(wanted.as_ref()))
            && found.get_script().is_none()
            && !class.is(VIEWPORT_TEXTURE);
        is_usable.then(|| self.replacement(found))
    }

    /// The resource at `path` as the game has it, if it is loaded already or `allowed_paths` lets
    /// it be.
    ///
    /// `classes` only decide whether a file is loaded. The result may be of any class and may have
    /// a script, so the caller has to check it.
    pub(crate) fn load(&mut self, path: &str, classes: &[impl AsRef<str>]) -> Option<Gd<Resource>> {
        if let Some(known) = self.loaded.get(path) {
            return Some(known.clone());
        }
        if !is_plain_resource_path(path) {
            return None;
        }
        let mut loader = ResourceLoader::singleton();
        if let Some(loaded) = loader.get_cached_ref(path) {
            self.loaded.insert(path.to_owned(), loaded.clone());
            return Some(loaded);
        }
        // A resource inside another file is loaded with that file. Asking for a type keeps a wide
        // pattern from loading a script, which would run its static initialisers.
        let (file, kinds) = match path.split_once("::") {
            Some((file, _)) if file.ends_with(".tres") || file.ends_with(".res") => {
                (file, vec!["Resource"])
            }
            Some((file, _)) => (file, vec!["PackedScene"]),
            None => (path, classes.iter().map(AsRef::as_ref).collect()),
        };
        if !self.allows(file) {
            return None;
        }
        let kind = kinds
            .into_iter()
            .find(|kind| loader.exists_ex(file).type_hint(*kind).done())?;
        // The cache does not hold what is in it, so the file must live until its inner resource has
        // been fetched.
        let _held_meanwhile = loader.load_ex(file).type_hint(kind).done();
        loader.get_cached_ref(path)
    }

    /// Makes the resource that `name` describes, or whose key it is. A key's description is used up
    /// by this, and the result is found in `made` from then on.
    fn make(&mut self, name: &Value, depth: usize) -> Option<Gd<Resource>> {
        let by_key = name.as_str().and_then(|key| self.descriptions.remove(key));
        let Value::Array(description) = by_key.as_ref().unwrap_or(name) else {
            return None;
        };
        match description.as_slice() {
            [Value::Name(class), Value::NodePath(key)] if class == VIEWPORT_TEXTURE => {
                Some(self.viewports.get(key)?.get_texture()?.upcast())
            }
            [Value::Name(name)] if name == DEFAULT_FONT => {
                Some(ThemeDb::singleton().get_fallback_font()?.upcast())
            }
            [Value::Name(class), Value::Dictionary(pairs)] => {
                let class = ClassInfo::named(class)?;
                let is_allowed =
                    class.resource_copy() != ResourceCopy::Named && self.afford(class.cost());
                let mut resource = is_allowed.then(|| class.instantiate())??.try_to().ok()?;
                self.set_pairs(&mut resource, pairs, depth)?;
                Some(resource)
            }
            _ => None,
        }
    }
}
