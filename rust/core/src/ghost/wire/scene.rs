//! The scene that a ghost was recorded in, which is stored in the header.
//!
//! Nearly every ghost names one. As a channel it would take about 30 bytes, which is much of a short
//! run's file. Packed at five bits a letter it takes about ten.

use crate::ghost::layout::{SCENE, scene_place};
use crate::ghost::{Channel, Ghost, Steps, Track};
use crate::{Budget, Error, Result, Value};

/// The bytes that have a code of their own, which is their index.
const LETTERS: &[u8; 30] = b"abcdefghijklmnopqrstuvwxyz_/.-";
/// The code before that of a letter which is a capital.
const CAPITAL: u8 = 30;
/// The code before the eight bits of any other byte.
const OTHER: u8 = 31;
const CODE_BITS: usize = 5;

/// The header's field for `ghost`. It is empty if the scene, if any, stays a channel.
pub(crate) fn packed_scene(ghost: &Ghost) -> Vec<u8> {
    scene_for_header(&ghost.channels).map_or(Vec::new(), pack)
}

/// The channels that the header does not hold.
pub(super) fn channels_of_sections(ghost: &Ghost) -> Vec<&Channel> {
    let mut channels = Vec::from_iter(&ghost.channels);
    if scene_for_header(&ghost.channels).is_some() {
        channels.remove(scene_place(&ghost.channels));
    }
    channels
}

/// Makes a channel of the header's field again.
pub(super) fn restore(
    packed: &[u8],
    channels: &mut Vec<Channel>,
    budget: &mut Budget,
) -> Result<()> {
    if packed.is_empty() {
        return Ok(());
    }
    budget.limits().check_channels(channels.len() as u64 + 1)?;
    budget.charge_block(2 * packed.len())?;
    if channels.iter().any(|channel| channel.name == SCENE) {
        return Err(Error::malformed("it names its scene twice"));
    }
    let scene = unpack(packed).ok_or_else(|| Error::malformed("its scene is not a text"))?;
    let channel = Channel {
        name: SCENE.to_owned(),
        track: Track::Steps(Steps {
            values: vec![Value::String(scene)],
            changes: vec![(0, 0)],
        }),
    };
    channels.insert(scene_place(channels), channel);
    Ok(())
}

/// The scene, if [`restore`] would give the same channel back.
fn scene_for_header(channels: &[Channel]) -> Option<&str> {
    let channel = channels
        .get(scene_place(channels))
        .filter(|it| it.name == SCENE)?;
    let steps = channel.track.as_steps()?;
    match (steps.values(), steps.changes()) {
        ([Value::String(scene)], [(0, 0)]) if !scene.is_empty() => Some(scene),
        _ => None,
    }
}

fn pack(text: &str) -> Vec<u8> {
    let mut bits = Vec::new();
    let mut put = |value: u8, width: usize| bits.extend((0..width).rev().map(|at| value >> at & 1));
    for byte in text.bytes() {
        match LETTERS
            .iter()
            .position(|it| *it == byte.to_ascii_lowercase())
        {
            Some(code) => {
                if byte.is_ascii_uppercase() {
                    put(CAPITAL, CODE_BITS);
                }
                put(code as u8, CODE_BITS);
            }
            None => {
                put(OTHER, CODE_BITS);
                put(byte, 8);
            }
        }
    }
    // Ones read as `OTHER` with no byte after it, or as too few bits for a code.
    bits.resize(bits.len().next_multiple_of(8), 1);
    let byte = |bits: &[u8]| bits.iter().fold(0, |byte, bit| byte << 1 | bit);
    bits.chunks(8).map(byte).collect()
}

fn unpack(packed: &[u8]) -> Option<String> {
    let mut bits = (packed.iter()).flat_map(|byte| (0..8).rev().map(move |at| byte >> at & 1));
    let mut take =
        |width: usize| (0..width).try_fold(0u8, |value, _| Some(value << 1 | bits.next()?));
    let mut text = Vec::new();
    while let Some(code) = take(CODE_BITS) {
        match code {
            OTHER => text.extend(take(8)),
            CAPITAL => text.push(
                LETTERS
                    .get(usize::from(take(CODE_BITS)?))?
                    .to_ascii_uppercase(),
            ),
            letter => text.push(LETTERS[usize::from(letter)]),
        }
    }
    String::from_utf8(text).ok()
}

#[cfg(test)]
mod tests {
    use super::{pack, unpack};

    #[test]
    fn a_path_of_any_length_and_any_letters_comes_back() {
        let path = "Cars/kart_2 (\u{e9}t\u{e9})-v1.2.glb";
        for (end, _) in path.char_indices() {
            assert_eq!(unpack(&pack(&path[..end])).as_deref(), Some(&path[..end]));
        }
    }

    #[test]
    fn a_plain_path_takes_five_bits_a_letter() {
        assert_eq!(pack("ab"), [0b0000_0000, 0b0111_1111]);
        assert_eq!(pack("player/player").len(), 9);
    }

    #[test]
    fn what_is_no_text_is_refused() {
        assert_eq!(unpack(&[0xff, 0xff]), None);
        assert_eq!(unpack(&[0b1111_0111, 0b1011_1111]), None);
    }
}
