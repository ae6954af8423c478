//! How long Godot's hash tables take over a file's keys and names.
//!
//! Godot's hashes have no secret, so a stranger can choose keys that all collide: 100,000 of them fit
//! in a small file and would stop the game for minutes. These are the same hashes, with which such
//! keys are counted in linear time before Godot sees them.

use super::{FloatShape, IntShape, Value};

/// The sizes that a dictionary's table goes through. It grows when it is three quarters full.
const TABLE_SIZES: [usize; 18] = [
    23, 47, 97, 193, 389, 769, 1543, 3079, 6151, 12289, 24593, 49157, 98317, 196_613, 393_241,
    786_433, 1_572_869, 3_145_739,
];

/// The number of lists in the table that holds every `StringName`.
const NAME_BUCKETS: u32 = 1 << 16;

/// Following a pointer to compare two keys takes about as long as this many probes.
const COMPARISON: u64 = 8;

/// So few keys or names cannot take long, and most values have no more.
const FEW: usize = 16;

/// The wasted steps of filling a dictionary, whose keys take `key_bytes` in all.
pub(super) fn dictionary_probes(pairs: &[(Value, Value)], key_bytes: usize) -> u64 {
    // Each key is hashed whole, and so again for each dictionary whose key it lies within.
    let hashing = key_bytes as u64 / 16;
    if pairs.len() <= FEW {
        return hashing;
    }
    let mut hashes: Vec<u32> = pairs.iter().map(|(key, _)| hash(key)).collect();
    let mut probes = hashing;
    // The table is filled anew each time that it grows, and keys can be chosen to collide at any one
    // size.
    for size in TABLE_SIZES {
        let count = hashes.len().min(size * 3 / 4);
        probes += displacement(&hashes[..count], size);
        if count == hashes.len() {
            break;
        }
    }
    // Keys with one hash are also compared with each other, byte by byte.
    hashes.sort_unstable();
    let longest_key = pairs.iter().map(|(key, _)| compared_bytes(key)).max();
    let comparison = COMPARISON + longest_key.unwrap_or(0) as u64 / 8;
    let equal_pairs = hashes
        .chunk_by(u32::eq)
        .map(|equal| pair_count(equal.len()));
    probes.saturating_add(equal_pairs.sum::<u64>().saturating_mul(comparison))
}

/// The wasted steps of looking up each of `names` in the table of `StringName`s.
pub(super) fn name_probes(names: &[&str]) -> u64 {
    if names.len() <= FEW {
        return 0;
    }
    let bucket = |name: &str| text_hash(name) % NAME_BUCKETS;
    let mut names: Vec<(u32, &str)> = names.iter().map(|&name| (bucket(name), name)).collect();
    names.sort_unstable();
    let buckets = names.chunk_by(|a, b| a.0 == b.0).map(|uses| {
        let others = uses.chunk_by(|a, b| a.1 == b.1).count() as u64 - 1;
        let each_use = uses.iter().map(|it| COMPARISON + it.1.len() as u64 / 8);
        // On average, a search passes half of the other names in its list.
        each_use.sum::<u64>().saturating_mul(others) / 2
    });
    buckets.fold(0, u64::saturating_add)
}

/// How far, in all, keys come to lie from their own buckets in a table with linear probing.
fn displacement(hashes: &[u32], size: usize) -> u64 {
    let mut arrivals = vec![0u32; size];
    for &hash in hashes {
        arrivals[hash as usize % size] += 1;
    }
    let (mut waiting, mut total) = (0u64, 0);
    for count in arrivals {
        waiting = (waiting + u64::from(count)).saturating_sub(1);
        total += waiting;
    }
    // Those that are left go on from the table's start.
    total + pair_count(waiting as usize)
}

/// How many pairs so many things make.
fn pair_count(count: usize) -> u64 {
    count as u64 * count.saturating_sub(1) as u64 / 2
}

/// About how much memory is read to tell a key from another with the same hash.
fn compared_bytes(key: &Value) -> usize {
    match key {
        Value::String(text) | Value::Name(text) | Value::NodePath(text) => text.len(),
        Value::Floats(_, items) => 4 * items.len(),
        Value::Ints(_, items) => 4 * items.len(),
        Value::Bytes(items) => items.len(),
        Value::Int64s(items) => 8 * items.len(),
        Value::Float64s(items) => 8 * items.len(),
        Value::Strings(items) => items.iter().map(|text| 8 + text.len()).sum(),
        Value::Array(items) => items.iter().map(|item| 32 + compared_bytes(item)).sum(),
        Value::Dictionary(pairs) => (pairs.iter())
            .map(|(key, value)| 128 + compared_bytes(key) + compared_bytes(value))
            .sum(),
        Value::Nil | Value::Bool(_) | Value::Int(_) | Value::Float(_) => 0,
    }
}

/// `Variant::hash`. The types that games hardly use as keys get 0, as if they all collided.
fn hash(key: &Value) -> u32 {
    use FloatShape::{Color, Plane, Quaternion, Rect2, Transform2D, Vector2, Vector3, Vector4};
    const ARRAY_TYPE: u32 = 28;
    match key {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => integer_hash(*number as u64),
        Value::Float(number) => {
            // Adding zero makes -0 into 0, as Godot does. It also takes every NaN for one.
            let bits = if number.is_nan() {
                f64::NAN
            } else {
                number + 0.0
            }
            .to_bits();
            murmur([bits as u32, (bits >> 32) as u32])
        }
        Value::String(text) | Value::Name(text) => text_hash(text),
        Value::NodePath(text) => path_hash(text),
        Value::Floats(
            Vector2 | Vector3 | Vector4 | Rect2 | Transform2D | Plane | Quaternion | Color,
            items,
        ) => {
            let bits = |it: &f32| if it.is_nan() { f32::NAN } else { it + 0.0 }.to_bits();
            finish(murmur(items.iter().map(bits)))
        }
        Value::Ints(shape, items) if *shape != IntShape::PackedInt32Array => {
            finish(murmur(items.iter().map(|&item| item as u32)))
        }
        Value::Array(items) => finish(murmur(
            [ARRAY_TYPE].into_iter().chain(items.iter().map(hash)),
        )),
        _ => 0,
    }
}

/// `String::hash`, which is djb2 over code points.
fn text_hash(text: &str) -> u32 {
    text.chars().fold(5381, |hash: u32, character| {
        // The extension replaces NUL, which Godot's strings cannot hold.
        let character = if character == '\0' {
            '\u{fffd}'
        } else {
            character
        };
        hash.wrapping_mul(33).wrapping_add(character.into())
    })
}

/// `NodePath::hash`. A spelling that Godot would change gets 0, as if it collided.
fn path_hash(path: &str) -> u32 {
    // Godot drops empty names, so many such spellings are one path.
    if path.contains("//")
        || path.contains("/:")
        || path.contains("::")
        || path.ends_with(['/', ':'])
    {
        return 0;
    }
    let relative = path.trim_start_matches('/');
    let (names, properties) = relative.split_once(':').unwrap_or((relative, ""));
    let [high, low] = [names, properties].map(|text| u64::from(text_hash(text)));
    let hash = integer_hash(high << 32 | low);
    if path.starts_with('/') { hash } else { !hash }
}

/// The engine's `hash_one_uint64`.
fn integer_hash(mut bits: u64) -> u32 {
    bits = (!bits).wrapping_add(bits << 18);
    bits = (bits ^ bits >> 31).wrapping_mul(21);
    bits = (bits ^ bits >> 11).wrapping_mul(65);
    (bits ^ bits >> 22) as u32
}

/// MurmurHash3 with the engine's seed, before its last mixing.
fn murmur(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(0x07f0_7c65, |hash: u32, word| {
        let word = word
            .wrapping_mul(0xcc9e_2d51)
            .rotate_left(15)
            .wrapping_mul(0x1b87_3593);
        (hash ^ word)
            .rotate_left(13)
            .wrapping_mul(5)
            .wrapping_add(0xe654_6b64)
    })
}

/// That last mixing, the engine's `hash_fmix32`.
fn finish(mut hash: u32) -> u32 {
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers are what `hash()` returns in Godot 4.6.3.
    #[test]
    fn the_hashes_are_godots() {
        let keys = [
            Value::Int(-7),
            Value::Float(0.1),
            Value::String("é雨".into()),
            Value::NodePath("/root/A:b:c".into()),
            Value::NodePath("A/B".into()),
            Value::Floats(FloatShape::Vector3, vec![1.5, -0.0, 3.0]),
            Value::Ints(IntShape::Vector2i, vec![-1, 2]),
            Value::Array(vec![Value::Int(3), Value::Name("a".into())]),
        ];
        assert_eq!(
            keys.each_ref().map(hash),
            [
                2605947647, 3628020638, 5906230, 3454344232, 240321538, 3891396428, 1821640529,
                1599089830
            ]
        );
    }
}
