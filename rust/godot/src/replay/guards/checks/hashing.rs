//! Turning any value of a game into a number that is the same in every run in which the value is.
//!
//! Addresses, instance ids, the path of `user://` and the engine's running numbers in names differ
//! from run to run, and are left out. Arrays, dictionaries and scripted objects are followed to any
//! depth that a game is likely to have.
//!
//! The hash is of exact bits, with no tolerance. An object with no script counts for nothing, and a
//! node in the tree only by its name.

use std::collections::HashSet;
use std::hash::BuildHasherDefault;
use std::rc::Rc;

use foldhash::HashMap;
use ghost_core::replay::mix;
use ghost_core::replay::state_checks::{
    Texts, TypedTexts, ValueReading, is_instance_id, repeatable_text,
};
use godot::classes::Os;
use godot::global::var_to_bytes;
use godot::prelude::*;

use super::scripts::KnownScripts;
use crate::engine::gdext::name_map::AddressHasher;
use crate::engine::gdext::raw_object::{RawCast, RawObject};
use crate::engine::gdext::variant_identity::stored_type;

/// Starts the name of a variable of an object inside a value, in the file's list of names.
const VARIABLE_MARK: char = '.';
/// How many levels of a value are followed. There must be a limit, since an array or a dictionary
/// can hold itself.
const DEEPEST: u32 = 16;
/// A value is read no further than this many items.
const MOST_ITEMS: u32 = 1 << 20;

/// Whether the floats and vectors of a value count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fractions {
    /// They count by their exact bits.
    Checked,
    /// Floats, 2D and 3D vectors, rotations and transforms count by their type alone.
    Ignored,
}

/// What reading the game's values needs, and keeps from one tick to the next.
pub(super) struct Hashing {
    pub scripts: KnownScripts,
    /// Tells whether an object is a node.
    nodes: RawCast<Node>,
    /// While recording, what the player has typed. A fingerprint must not give that away.
    pub typed: TypedTexts,
    /// Where `user://` is, which is another folder in a replay.
    user_folder: String,
    /// Room for the text that is being hashed, so that none has to be allocated.
    text: String,
    /// A token for each checked node that is in the tree. A `GameNode` holds it weakly, so removing
    /// it tells the core that the node has left.
    pub present: HashMap<InstanceId, Rc<()>>,
    /// The names of the variables that count in an object inside a value. They are those that the
    /// file lists.
    listed: HashSet<String>,
    /// Those that a recording has yet to list. `None` in a playback, whose list is closed.
    unlisted: Option<Vec<String>>,
}

impl Hashing {
    pub fn new(autoload: Gd<Object>) -> Self {
        Self {
            scripts: KnownScripts::new(autoload),
            nodes: RawCast::new(),
            typed: TypedTexts::default(),
            user_folder: Os::singleton().get_user_data_dir().to_string(),
            text: String::new(),
            present: HashMap::default(),
            listed: HashSet::new(),
            unlisted: Some(Vec::new()),
        }
    }

    /// For a playback: leaves out the variables that the file's `names` lack, since the game has
    /// gained those after it was recorded.
    pub fn limit_variables_to(&mut self, names: &[String]) {
        let variables = names
            .iter()
            .filter_map(|name| name.strip_prefix(VARIABLE_MARK));
        (self.listed, self.unlisted) = (variables.map(str::to_owned).collect(), None);
    }

    /// The names that the recording has met since this was last asked, and is to list. Each starts
    /// with [`VARIABLE_MARK`].
    pub fn take_new_variables(&mut self) -> Vec<String> {
        self.unlisted
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    /// Hashes `value` with all that it holds. This can run a getter of the game's.
    pub fn read(&mut self, value: &Variant, texts: Texts, fractions: Fractions) -> ValueReading {
        let mut walk = Walk {
            hashing: self,
            texts,
            fractions,
            reading: ValueReading::default(),
            objects: HashSet::default(),
        };
        let hash = walk.hash(value, 0);
        ValueReading {
            hash,
            ..walk.reading
        }
    }

    /// Whether an object's variable of this name is hashed. A recording lists each that it meets.
    fn counts(&mut self, variable: &str) -> bool {
        if self.listed.contains(variable) {
            return true;
        }
        let Some(unlisted) = &mut self.unlisted else {
            return false;
        };
        unlisted.push(format!("{VARIABLE_MARK}{variable}"));
        self.listed.insert(variable.to_owned())
    }
}

/// One reading of one value.
struct Walk<'a> {
    hashing: &'a mut Hashing,
    texts: Texts,
    fractions: Fractions,
    /// The cost so far, and whether typed text has been met. Its hash is filled in at the end.
    reading: ValueReading,
    /// The objects that have been looked into. Each counts only the first time, which also ends
    /// cycles.
    objects: HashSet<InstanceId, BuildHasherDefault<AddressHasher>>,
}

impl Walk<'_> {
    /// `depth` is how many arrays, dictionaries and objects lie around `value`.
    fn hash(&mut self, value: &Variant, depth: u32) -> u64 {
        use VariantType as Type;
        if !self.count_item() || depth > DEEPEST {
            return 0;
        }
        let kind = stored_type(value);
        let content = match kind {
            // Colours are looks, and the others are addresses.
            Type::NIL
            | Type::COLOR
            | Type::PACKED_COLOR_ARRAY
            | Type::RID
            | Type::CALLABLE
            | Type::SIGNAL => return 0,
            Type::BOOL => value.booleanize().into(),
            Type::INT => match value.to::<i64>() {
                // A game may keep an id in an integer. All ids hash alike, as they differ in every
                // run.
                id if is_instance_id(id) => u64::MAX,
                number => number as u64,
            },
            Type::FLOAT
            | Type::VECTOR2
            | Type::VECTOR3
            | Type::TRANSFORM2D
            | Type::TRANSFORM3D
            | Type::BASIS
            | Type::QUATERNION
                if self.fractions == Fractions::Ignored =>
            {
                0
            }
            Type::FLOAT => value.to::<f64>().to_bits(),
            Type::VECTOR2 => hash_floats(&value.to::<Vector2>().to_array()),
            Type::VECTOR3 => hash_floats(&value.to::<Vector3>().to_array()),
            Type::STRING | Type::STRING_NAME | Type::NODE_PATH => self.text(&value.stringify()),
            Type::PACKED_STRING_ARRAY => {
                let texts = value.to::<PackedStringArray>();
                (texts.as_slice().iter()).fold(0, |hash, text| {
                    mix(
                        hash,
                        if self.count_item() {
                            self.text(text)
                        } else {
                            0
                        },
                    )
                })
            }
            Type::ARRAY => (value.to::<AnyArray>().iter_shared())
                .fold(0, |hash, item| mix(hash, self.hash(&item, depth + 1))),
            Type::DICTIONARY => {
                // Two copies cost less than looking each key up.
                let dictionary = value.to::<AnyDictionary>();
                let (keys, items) = (dictionary.keys_array(), dictionary.values_array());
                (keys.iter_shared().zip(items.iter_shared())).fold(0, |hash, (key, item)| {
                    mix(
                        mix(hash, self.hash(&key, depth + 1)),
                        self.hash(&item, depth + 1),
                    )
                })
            }
            Type::OBJECT => return self.object(value, depth).unwrap_or(0),
            // What is left is made of numbers alone.
            _ => self.bytes(var_to_bytes(value).as_slice()),
        };
        mix(kind.ord() as u64, content)
    }

    /// Adds an item to the cost, and returns whether it is still to be read.
    fn count_item(&mut self) -> bool {
        self.reading.cost = self.reading.cost.saturating_add(1);
        self.reading.cost <= MOST_ITEMS
    }

    /// Hashes a text without the parts that differ from run to run, and notes whether the player
    /// has typed some of it.
    fn text(&mut self, text: &GString) -> u64 {
        if self.texts == Texts::Hidden {
            return 0;
        }
        let mut copy = std::mem::take(&mut self.hashing.text);
        copy.clear();
        copy.extend(text.chars());
        self.reading.has_typed_text |= self.hashing.typed.are_in(&copy);
        let text = copy
            .strip_prefix(&self.hashing.user_folder)
            .unwrap_or(&copy);
        let hash = self.bytes(repeatable_text(text).as_bytes());
        self.hashing.text = copy;
        hash
    }

    /// Hashes all of `bytes`. Long data counts towards the cost too, so that a large tile map is
    /// read less often.
    fn bytes(&mut self, bytes: &[u8]) -> u64 {
        const BYTES_AN_ITEM: usize = 64;
        self.reading.cost = self
            .reading
            .cost
            .saturating_add((bytes.len() / BYTES_AN_ITEM) as u32)
            .min(2 * MOST_ITEMS);
        let (words, rest) = bytes.as_chunks::<8>();
        let words = words.iter().map(|word| u64::from_le_bytes(*word));
        words
            .chain(rest.iter().map(|&byte| byte.into()))
            .fold(bytes.len() as u64, mix)
    }

    /// Hashes a node in the tree by its name, and any other object by its script's variables.
    /// `None` for null, a freed object, one that this walk has met before, and one with no script,
    /// such as a texture.
    fn object(&mut self, value: &Variant, depth: u32) -> Option<u64> {
        let object = RawObject::of_variant(value)?;
        // No node is counted by reference, and the id tells that at no cost.
        if !object.id().is_ref_counted()
            && let Some(node) = self.hashing.nodes.of(object.id())
            && node.is_inside_tree()?
        {
            // It is checked in its own right. Here it only matters which node is meant.
            return Some(mix(1, self.text(&GString::from(&node.get_name()?))));
        }
        let script = self.hashing.scripts.of_object(object)?;
        if !self.objects.insert(object.id()) {
            return None;
        }
        let mut hash = 1_u64;
        for (index, variable) in script.variables.iter().enumerate() {
            if *variable
                .counts_inside_values
                .get_or_init(|| self.hashing.counts(&variable.title))
            {
                let value = self.hashing.scripts.read(object, &script, index)?;
                // A sum, so that the order of a script's variables does not matter.
                hash = hash.wrapping_add(mix(variable.name_hash, self.hash(&value, depth + 1)));
            }
        }
        Some(hash)
    }
}

/// By their bits, so 0 and -0 differ.
pub(super) fn hash_floats(floats: &[f32]) -> u64 {
    floats
        .iter()
        .fold(0, |hash, it| mix(hash, it.to_bits().into()))
}
