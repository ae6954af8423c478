//! Forges files that are as slow or as large as the limits allow, or past them, and times them.
//!
//! `worst_cases write FOLDER`, then `worst_cases time FILE` for each. Build it with `--release`.

#[path = "../tests/format/forged_moments.rs"]
mod forged_moments;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use forged_moments::{blocks_of, snapshot_block, with_blocks};
use ghost_core::bytes::put;
use ghost_core::container::FileWriter;
use ghost_core::ghost::{Approach, CurveKind, GhostBuilder, POSITION, layout};
use ghost_core::replay::{
    ActionBindings, Bindings, Environment, Event, EventField, EventKind, InputReading, InputSource,
    MomentKind, Replay, ReplayEdition, ReplayRecorder, ReplayView, ReservedKey, StateFingerprint,
    UserFile, mix,
};
use ghost_core::{Document, Limits, Result, Value};

const MIB: usize = 1 << 20;
const LIMITS: &Limits = &Limits::FORMAT;

/// A name, and what makes the file.
type Shape = (&'static str, fn() -> Result<Vec<u8>>);

const SHAPES: &[Shape] = &[
    ("moments_40_million", || repeated(frames(4096, 9), 970)),
    ("moments_50_million", || repeated(frames(4096, 9), 1220)),
    ("moments_between_ticks", || repeated(frames(1, 65_000), 600)),
    ("snapshots_1_mib", || snapshots(bytes(MIB, 255), 200)),
    ("snapshots_8_mib", || snapshots(bytes(8 * MIB, 1), 20)),
    ("snapshot_12_mib_noise", || {
        snapshots(bytes(12 * MIB, 255), 1)
    }),
    ("snapshot_24_mib_zeros", || snapshots(bytes(24 * MIB, 0), 1)),
    ("snapshot_60_mib_zeros", || snapshots(bytes(60 * MIB, 0), 1)),
    ("snapshot_60_mib_bits", || snapshots(bytes(60 * MIB, 1), 1)),
    ("snapshot_60_mib_noise", || {
        snapshots(bytes(60 * MIB, 255), 1)
    }),
    ("snapshot_2_million_dictionaries", || {
        snapshots(dictionaries(2_000_000), 1)
    }),
    ("snapshot_14_million_nulls", || {
        snapshots(Value::Array(vec![Value::Nil; 14_000_000]), 9)
    }),
    ("capture_5_mib_each_tick", || captures(bytes(5 * MIB, 0), 1)),
    ("capture_15_mib_each_tick", || {
        captures(dictionaries(75_000), 1)
    }),
    ("capture_200_mib_each_tick", || {
        captures(dictionaries(1_000_000), 1)
    }),
    ("capture_200_mib_each_second", || {
        captures(dictionaries(1_000_000), 60)
    }),
    ("user_data_2_million_dictionaries", || {
        user_data(dictionaries(2_280_000))
    }),
    ("user_data_3_million_dictionaries", || {
        user_data(dictionaries(3_000_000))
    }),
    ("user_data_220_000_records", || user_data(records(220_000))),
    ("user_data_text", || {
        user_data(Value::String("a".repeat(63 * MIB)))
    }),
    ("user_data_names", || user_data(names(2_400_000))),
    ("deflate_blocks", deflate_blocks),
    ("changes", changes),
    ("prints", prints),
    ("bindings_with_each_event", || bindings(true)),
    ("bindings_and_events", || bindings(false)),
    ("user_files_deep", || user_files(1024, 15)),
    ("user_files_large", || user_files(1, 0)),
    ("ghost_noise_small", || noisy_ghost(1, 20.0)),
    ("ghost_noise_large", || noisy_ghost(1, 2000.0)),
    ("ghost_noise_huge", || noisy_ghost(1, 1e9)),
    ("ghost_2000_curves", || noisy_ghost(2000, 20.0)),
    ("ghost_events", ghost_events),
    ("clip_nodes", || clip(|index| format!("N{index}"))),
    ("clip_deep", || clip(|index| "N/".repeat(index) + "N")),
];

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["write", folder] => {
            for (name, make) in SHAPES {
                match make() {
                    Ok(file) => std::fs::write(Path::new(folder).join(name), file)?,
                    Err(error) => println!("{name} is not written: {error}"),
                }
            }
        }
        ["time", path] => println!("{}", time(&std::fs::read(path)?)),
        _ => return Err("usage: worst_cases write FOLDER | time FILE".into()),
    }
    Ok(())
}

/// The time that this thread has run, where the system tells it.
fn thread_time() -> Option<Duration> {
    // The figure is brought up to date when the thread gives way.
    std::thread::yield_now();
    let text = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some(Duration::from_nanos(text.split(' ').next()?.parse().ok()?))
}

fn seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let (wall, before) = (Instant::now(), thread_time());
    let result = work();
    let spent = before.and_then(|before| Some(thread_time()? - before));
    (
        result,
        spent.unwrap_or_else(|| wall.elapsed()).as_secs_f64(),
    )
}

/// Loads a file, plays up to 600 ticks of its replay, and jumps to its end.
fn time(file: &[u8]) -> String {
    let (document, loading) = seconds(|| Document::read(file, LIMITS));
    let loaded = format!("{} bytes, load {loading:.2} s", file.len());
    let replay = match document.map(|document| document.replay) {
        Err(error) => return format!("{loaded}: {error}"),
        Ok(None) => return loaded,
        Ok(Some(replay)) => replay,
    };
    let (mut view, mut worst) = (ReplayView::new(Arc::clone(&replay)), 0.0);
    for _ in 0..replay.ticks().min(600) {
        let (_, spent) = seconds(|| {
            view.look_ahead(|_| {});
            while view.advance().is_some_and(|it| it.kind != MomentKind::Tick) {}
        });
        worst = spent.max(worst);
    }
    if let Some((tick, error)) = view.failure() {
        return format!("{loaded}, worst tick {worst:.3} s, ends at tick {tick}: {error}");
    }
    let (_, jump) = seconds(|| view.jump(replay.ticks() - 1));
    format!("{loaded}, worst tick {worst:.3} s, jump {jump:.2} s")
}

fn recorded(environment: Environment, record: impl FnOnce(&mut ReplayRecorder)) -> Replay {
    let environment = Environment {
        snapshot_ticks: 1,
        ..environment
    };
    let mut recorder = ReplayRecorder::new(environment, LIMITS);
    recorder.begin(MomentKind::Tick);
    record(&mut recorder);
    recorder.finish()
}

fn repeated(replay: Replay, times: usize) -> Result<Vec<u8>> {
    Ok(with_blocks(&replay, &blocks_of(&replay).repeat(times - 1)))
}

fn frames(ticks: u32, frames_each: u32) -> Replay {
    recorded(Environment::default(), |recorder| {
        for _ in 0..ticks {
            (0..frames_each).for_each(|_| recorder.begin(MomentKind::Event));
            recorder.begin(MomentKind::Tick);
        }
    })
}

fn bytes(count: usize, mask: u8) -> Value {
    Value::Bytes(
        (0..count)
            .map(|at| mix(0, at as u64) as u8 & mask)
            .collect(),
    )
}

fn dictionaries(count: usize) -> Value {
    Value::Array(vec![Value::Dictionary(Vec::new()); count])
}

fn records(count: usize) -> Value {
    let fields = ["x", "y", "kind", "health"].map(|key| (key.into(), Value::Int(1)));
    Value::Array(vec![Value::Dictionary(fields.into()); count])
}

fn names(count: usize) -> Value {
    Value::Array(
        (0..count)
            .map(|at| Value::Name(format!("{at:x}")))
            .collect(),
    )
}

fn snapshots(value: Value, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    let blocks = [snapshot_block(&bytes), blocks_of(&frames(28, 0))].concat();
    let count = count.min(LIMITS.file_bytes / blocks.len());
    Ok(with_blocks(&frames(0, 0), &blocks.repeat(count)))
}

/// Ten seconds of one value, or two ticks if the recorder would stop, four times over.
fn captures(value: Value, period: u32) -> Result<Vec<u8>> {
    let value = Arc::new(value);
    let replay = recorded(Environment::default(), |recorder| {
        let key = recorder.key("value").unwrap_or_default();
        let ticks = if value.engine_cost().bytes > 16 * MIB * period as usize {
            2
        } else {
            600
        };
        for tick in 0..ticks {
            if tick % period == 0 {
                recorder.capture(key, Arc::clone(&value));
            }
            recorder.begin(MomentKind::Tick);
        }
    });
    repeated(replay, 4)
}

fn user_data(value: Value) -> Result<Vec<u8>> {
    let mut replay = frames(60, 0);
    replay.user_data = value;
    Ok(with_blocks(&replay, &[]))
}

fn deflate_blocks() -> Result<Vec<u8>> {
    const DEFLATED_OPTIONAL: u8 = 0x80 | 100;
    let (replay, mut writer, mut content) = (frames(1, 0), FileWriter::default(), Vec::new());
    put(&mut content, &0u32);
    content.extend([2, 8, 32, 128, 0].repeat(200_000).into_iter().chain([3, 0]));
    replay.write(&mut writer);
    writer.stored(DEFLATED_OPTIONAL, &content);
    writer.finish(&replay.header(), LIMITS)
}

fn changes() -> Result<Vec<u8>> {
    let replay = recorded(Environment::default(), |recorder| {
        recorder.begin(MomentKind::Frame);
        for index in 0..250_000 {
            let reading = InputReading::from_bits(index / 4096 % 2 == 0);
            recorder.set_source(&InputSource::Key(index % 4096), reading);
        }
    });
    repeated(replay, 120)
}

fn second_edition() -> Environment {
    Environment {
        edition: ReplayEdition::Second,
        unchanged_game: true,
        ..Environment::default()
    }
}

fn prints() -> Result<Vec<u8>> {
    let fingerprints = Vec::from_iter((2..500_000).map(|slot| StateFingerprint {
        slot: 2 + slot % 1000,
        fingerprint: 0,
    }));
    repeated(
        recorded(second_edition(), |it| it.fingerprints(&fingerprints)),
        100,
    )
}

fn bindings(with_each_event: bool) -> Result<Vec<u8>> {
    let key = |code| Event::new(EventKind::Key).with_int(EventField::Keycode, code);
    let bindings = Bindings(vec![ActionBindings {
        action: "ui_accept".into(),
        deadzone: 0.5,
        events: (1..=4096).map(key).collect(),
    }]);
    let captured = Arc::new(Value::Bytes(bindings.to_bytes()));
    let environment = Environment {
        bindings,
        ..second_edition()
    };
    let replay = recorded(environment, |recorder| {
        for _ in 0..130 {
            recorder.begin(MomentKind::Event);
            recorder.event(key(5000));
            if let Some(key) = recorder.key(ReservedKey::Bindings.name())
                && with_each_event
            {
                recorder.capture(key, Arc::clone(&captured));
            }
        }
    });
    repeated(replay, 60)
}

fn user_files(count: usize, depth: usize) -> Result<Vec<u8>> {
    let file = |index| UserFile {
        path: format!("{index}/").repeat(depth) + "save.tres",
        bytes: b"type=\"Resource\"".repeat(UserFile::MOST_BYTES / 15 / count),
    };
    let environment = Environment {
        user_files: Some(Arc::new((0..count).map(file).collect())),
        ..second_edition()
    };
    repeated(recorded(environment, |_| {}), 60)
}

/// A ghost to which `add` has added until it was refused, or has returned its last tick.
fn ghost(add: impl FnOnce(&mut GhostBuilder) -> Result<u32>) -> Result<Vec<u8>> {
    let mut builder = GhostBuilder::new(60, LIMITS)?;
    let root = builder.add_curve(POSITION, CurveKind::Vector2, 0.25)?;
    builder.push_curve(root, 0, &[0.0, 0.0], Approach::Smooth)?;
    let ticks = add(&mut builder)?;
    Document::of_ghost(builder.finish(f64::from(ticks) / 60.0)?).write(LIMITS)
}

/// As many random samples as a recorder takes.
fn noisy_ghost(curves: usize, range: f64) -> Result<Vec<u8>> {
    ghost(|builder| {
        let add = |index| builder.add_curve(&format!(":c{index}"), CurveKind::Vector2, 0.25);
        let ids = (0..curves).map(add).collect::<Result<Vec<_>>>()?;
        let mut seed = 0;
        let mut random = || {
            seed = mix(seed, 0);
            seed as f64 / u64::MAX as f64 * range
        };
        // Cuts spare the search for a curve, and each sample still becomes a knot.
        let mut push =
            |tick, id| builder.push_curve(id, tick, &[random(), random()], Approach::Cut);
        let is_full = |&tick: &u32| ids.iter().any(|&id| push(tick, id).is_err());
        Ok((0..).find(is_full).unwrap_or_default())
    })
}

fn ghost_events() -> Result<Vec<u8>> {
    ghost(|builder| {
        while builder.push_event(30, "", Value::Nil).is_ok() {}
        Ok(60)
    })
}

fn clip(key: fn(usize) -> String) -> Result<Vec<u8>> {
    ghost(|builder| {
        let kind = builder.add_steps(layout::CLIP)?;
        builder.push_step(kind, 0, &Value::Bool(false))?;
        let states = [Value::Name("Sprite2D".into()), Value::Bool(false)];
        for index in 0..4000 {
            let id = builder.add_steps(&format!("{}:{}", key(index), layout::PRESENCE))?;
            (0..300)
                .try_for_each(|tick| builder.push_step(id, tick, &states[tick as usize % 2]))?;
        }
        Ok(300)
    })
}
