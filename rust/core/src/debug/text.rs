//! An [`InputPlan`] as lines of text that a person can edit.
//!
//! A line gives the plain form of an event, and then each field in which the event differs from that
//! form. The writer finds those by reading its own line back, so nothing can be lost on the way.

use std::fmt::Write;

use super::control::{Control, release_of};
use super::plan::{Act, InputPlan, Step};
use crate::replay::{Environment, Event, EventField, EventKind, FieldType, ReplayEdition};

/// Why a text is no plan.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct TextError {
    /// From 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: String,
}

/// The text of a plan, with the scene, seed and saves of its `start`. Key bindings are left out.
pub fn write(start: &Environment, plan: &InputPlan) -> String {
    let mut text = String::new();
    let mut line = |line: String| _ = writeln!(text, "{line}");
    if !start.scene.is_empty() {
        let word = if start.starts_at_boot {
            "boot"
        } else {
            "scene"
        };
        line(format!("{word} {}", escape(&start.scene)));
    }
    if let Some(seed) = start.seed {
        line(format!("seed {seed}"));
    }
    if let Some(copy) = start.private_saves.copy {
        line(format!("saves {copy}"));
    }
    let mut pointer = [0.0; 2];
    for step in &plan.steps {
        let words = match &step.act {
            Act::Resize([width, height]) => format!("window {width} {height}"),
            Act::Event(event) => words_of(event, pointer),
        };
        line(format!("{} {words}", step.tick));
        pointer = step.event().and_then(Event::position).unwrap_or(pointer);
    }
    line(format!("{} end", plan.ticks));
    text
}

/// How a run starts if nothing else is said: in the main scene, with no saves and the game's own keys.
pub fn plain_start() -> Environment {
    Environment {
        // The first edition cannot say that a run began with its process.
        edition: ReplayEdition::LATEST,
        starts_at_boot: true,
        user_files: Some(Default::default()),
        ..Environment::default()
    }
}

/// The plan in a text, and how its run starts. Lines may be in any order. Without an `end`, the run
/// lasts until 60 ticks after the last step.
pub fn read(text: &str) -> Result<(Environment, InputPlan), TextError> {
    const TICKS_AFTER_LAST_STEP: u32 = 60;
    let mut reader = TextReader {
        start: plain_start(),
        ..TextReader::default()
    };
    for (line, content) in (1..).zip(text.lines()) {
        let words = content.split_whitespace();
        let words = Vec::from_iter(words.take_while(|word| !word.starts_with('#')));
        (reader.read_line(&words)).map_err(|cause| TextError { line, cause })?;
    }
    let mut steps = reader.steps;
    steps.sort_by_key(|step| step.tick);
    let last = steps.last().map_or(0, |step| step.tick);
    let ticks = match reader.end {
        Some(end) if end < last => {
            let cause = format!("the end at tick {end} comes before the step at tick {last}");
            let line = text.lines().count();
            return Err(TextError { line, cause });
        }
        Some(end) => end,
        None => last.saturating_add(TICKS_AFTER_LAST_STEP),
    };
    Ok((reader.start, InputPlan { steps, ticks }))
}

/// What the lines so far have said.
#[derive(Default)]
struct TextReader {
    start: Environment,
    /// In the order of the lines, not of the ticks.
    steps: Vec<Step>,
    /// The tick of the `end` line.
    end: Option<u32>,
    /// The last position that a line gave. A click that gives none happens there.
    pointer: [f32; 2],
}

impl TextReader {
    /// Takes the words of one line, without its comment. The error says what was expected.
    fn read_line(&mut self, words: &[&str]) -> Result<(), String> {
        match *words {
            [] => {}
            [word @ ("boot" | "scene"), path] => {
                self.start.starts_at_boot = word == "boot";
                self.start.scene = unescape(path).ok_or("a % in the path starts no character")?;
            }
            ["seed", seed] => self.start.seed = Some(number(seed, "a seed")?),
            ["saves", copy] => {
                self.start.private_saves.copy = Some(number(copy, "the number of a copy")?);
                self.start.private_saves.are_withheld = true;
            }
            [tick, ref rest @ ..] => {
                let tick = number(tick, "a tick, or one of boot, scene, seed and saves")?;
                let act = match *rest {
                    ["end"] => {
                        self.end = Some(tick);
                        return Ok(());
                    }
                    ["window", width, height] => {
                        Act::Resize([number(width, "a width")?, number(height, "a height")?])
                    }
                    _ => Act::Event(event_of(rest, self.pointer)?),
                };
                if self.steps.len() >= InputPlan::MOST_STEPS {
                    return Err(format!(
                        "there are more than {} steps",
                        InputPlan::MOST_STEPS
                    ));
                }
                let step = Step { tick, act };
                self.pointer = (step.event().and_then(Event::position)).unwrap_or(self.pointer);
                self.steps.push(step);
            }
        }
        Ok(())
    }
}

/// Parses a word. `what` names it for the error, with its article.
fn number<T: std::str::FromStr>(word: &str, what: &str) -> Result<T, String> {
    (word.parse()).map_err(|_| format!("expected {what}, not {word:?}"))
}

/// The event in the words after a tick: its plain form, and then any `name=value`.
fn event_of(words: &[&str], pointer: [f32; 2]) -> Result<Event, String> {
    let is_field = |word: &&str| word.len() > 1 && word.contains('=');
    let (plain, fields) = words.split_at(words.iter().position(is_field).unwrap_or(words.len()));
    let point = |x, y| Ok::<_, String>([number(x, "an x")?, number(y, "a y")?]);
    let control = |name| Control::named(name).ok_or(format!("there is no key or button {name:?}"));
    let (mut event, position) = match *plain {
        ["press", name] => (control(name)?.press(), pointer),
        ["press", name, x, y] => (control(name)?.press(), point(x, y)?),
        ["release", name] => (release_of(&control(name)?.press()), pointer),
        ["release", name, x, y] => (release_of(&control(name)?.press()), point(x, y)?),
        ["move", x, y] => {
            let [x, y] = point(x, y)?;
            (motion(pointer, [x, y]), [x, y])
        }
        ["send", class] => {
            let mut kinds = EventKind::ALL.iter();
            let kind = kinds.find(|kind| kind.class() == class);
            let kind = kind.ok_or(format!("there is no event class {class:?}"))?;
            (Event::new(*kind), pointer)
        }
        _ => {
            let forms = "press KEY, release KEY, move X Y, window WIDTH HEIGHT, send CLASS or end";
            return Err(format!("expected {forms} after the tick"));
        }
    };
    event = at(event, position);
    for field in fields {
        event = with_field(event, field)?;
    }
    Ok(event)
}

/// The pointer moving from one place to another.
pub(super) fn motion(from: [f32; 2], to: [f32; 2]) -> Event {
    let way = [to[0] - from[0], to[1] - from[1]];
    at(Event::new(EventKind::MouseMotion), to)
        .with_floats(EventField::Relative, &way)
        .with_floats(EventField::ScreenRelative, &way)
}

/// The event at a place, if it is of a kind that has one.
pub(super) fn at(event: Event, position: [f32; 2]) -> Event {
    event
        .with_floats(EventField::Position, &position)
        .with_floats(EventField::GlobalPosition, &position)
}

/// Sets a field from `name=value`. Where a field has a twin in screen pixels, it sets that too.
fn with_field(event: Event, word: &str) -> Result<Event, String> {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    let mut fields = event.kind.fields().iter();
    let &(field, field_type) = (fields.find(|it| it.0.name() == name))
        .ok_or(format!("an {} has no field {name:?}", event.kind.class()))?;
    let floats = match field_type {
        FieldType::Bool if matches!(value, "true" | "false") => {
            return Ok(event.with_int(field, value == "true"));
        }
        FieldType::Bool => return Err(format!("expected true or false, not {value:?}")),
        FieldType::Int => return Ok(event.with_int(field, number::<i32>(value, "a whole number")?)),
        FieldType::Float => vec![number(value, "a number")?],
        FieldType::Vector2 => {
            let (x, y) = value.split_once(',').unwrap_or((value, ""));
            vec![number(x, "X,Y")?, number(y, "X,Y")?]
        }
    };
    let twin = match field {
        EventField::Relative => EventField::ScreenRelative,
        EventField::Velocity => EventField::ScreenVelocity,
        _ => field,
    };
    Ok(event.with_floats(field, &floats).with_floats(twin, &floats))
}

/// The reverse of [`event_of`], with no field that the plain form has right.
fn words_of(event: &Event, pointer: [f32; 2]) -> String {
    let place = event.position().map(|[x, y]| format!(" {x} {y}"));
    let place = place.unwrap_or_default();
    let mut line = match Control::of(event) {
        Some((control, true)) => format!("press {control}{place}"),
        Some((control, false)) => format!("release {control}{place}"),
        None if event.kind == EventKind::MouseMotion => format!("move{place}"),
        None => format!("send {}", event.kind.class()),
    };
    let mut so_far = event_of(&Vec::from_iter(line.split(' ')), pointer).unwrap_or_default();
    // Backwards, since a field comes after the twin that it sets.
    for &(field, field_type) in event.kind.fields().iter().rev() {
        let words = event.get(field);
        if so_far.get(field) == words {
            continue;
        }
        let float = |index: usize| f32::from_bits(words[index]);
        let value = match field_type {
            FieldType::Bool => event.flag(field).to_string(),
            FieldType::Int => event.int(field).to_string(),
            FieldType::Float => float(0).to_string(),
            FieldType::Vector2 => format!("{},{}", float(0), float(1)),
        };
        let word = format!("{}={value}", field.name());
        so_far = with_field(so_far, &word).unwrap_or_default();
        line = line + " " + &word;
    }
    line
}

/// A name as one word that a terminal does not act on: other characters become `%XX` for each byte.
pub(super) fn escape(name: &str) -> String {
    let mut word = String::new();
    for character in name.chars() {
        if character.is_alphanumeric() || character.is_ascii_graphic() && !"%=#".contains(character)
        {
            word.push(character);
        } else {
            for byte in character.to_string().bytes() {
                let _ = write!(word, "%{byte:02X}");
            }
        }
    }
    word
}

/// The reverse of [`escape`]. `None` if the bytes that it spells are no text.
pub(super) fn unescape(word: &str) -> Option<String> {
    let mut parts = word.split('%');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}
