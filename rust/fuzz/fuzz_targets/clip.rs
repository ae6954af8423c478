//! Any channel names and values as the nodes of a ghost or a clip.

#![no_main]

use ghost_core::bytes::Reader;
use ghost_core::ghost::{Approach, CurveKind, GhostBuilder, POSITION, layout};
use ghost_core::{Budget, Document, Result, Value};
use ghost_fuzz::{LIMITS, exercise};

const ENDINGS: [&str; 8] = [
    "",
    ":@node",
    layout::SCENE,
    layout::CLIP,
    layout::UNRECORDED,
    ":position",
    ":@markup",
    ":@tiles/0,0",
];

fn add_channel(
    builder: &mut GhostBuilder,
    reader: &mut Reader<'_>,
    budget: &mut Budget,
) -> Result<()> {
    let (shape, key): (u8, &str) = reader.get()?;
    let id = builder.add_steps(&format!(
        "{key}{}",
        ENDINGS[usize::from(shape) % ENDINGS.len()]
    ))?;
    (0..=u32::from(shape >> 6))
        .try_for_each(|tick| builder.push_step(id, tick, &Value::read(reader, budget)?))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut builder = GhostBuilder::new(60, &LIMITS).unwrap();
    let root = builder
        .add_curve(POSITION, CurveKind::Vector2, 0.25)
        .unwrap();
    builder
        .push_curve(root, 0, &[0.0, 0.0], Approach::Smooth)
        .unwrap();
    let (mut reader, mut budget) = (Reader::new(bytes), Budget::new(&LIMITS));
    while add_channel(&mut builder, &mut reader, &mut budget).is_ok() {}
    if let Ok(ghost) = builder.finish(0.1) {
        exercise(&Document::of_ghost(ghost));
    }
});
