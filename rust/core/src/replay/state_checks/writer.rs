//! Storing the checks while a game is recorded.
//!
//! A tick stores only the values that have changed since their last turn, so a level that stands
//! still costs no bytes.

use super::rota::{Entry, Rota, Scope};
use super::{BODY_MARK, CheckedNode, NameTable, Texts, TickChecks, repeatable_text};
use crate::replay::{StateFingerprints, TreePart, mix};

/// The nodes of a game that is being recorded.
#[derive(Debug)]
pub struct StateWriter<Node> {
    rota: Rota<Node>,
    output: Output,
}

/// What the tick under way is to store, kept apart from the rota so that both can be borrowed.
#[derive(Debug, Default)]
struct Output {
    fingerprints: StateFingerprints,
    tick: TickChecks,
    has_details: bool,
}

impl<Node: CheckedNode> StateWriter<Node> {
    /// A writer that knows no node yet.
    pub fn new(tick_rate: u32) -> Self {
        Self {
            rota: Rota::new(tick_rate),
            output: Output::default(),
        }
    }

    /// Also stores each changed value as text, so that a desync can show both.
    pub fn store_details(&mut self) {
        self.output.has_details = true;
    }

    /// Reads the nodes whose turn it is, and those that have `arrived` since the last tick.
    pub fn end_tick(
        &mut self,
        tick: u32,
        arrived: Vec<(Node, TreePart)>,
        names: &mut dyn NameTable,
        context: &mut Node::Context,
    ) -> TickChecks {
        let output = &mut self.output;
        let turn =
            (self.rota).take_turns(tick, |entry, scope| output.take_turn(entry, scope, context));
        for entry in self.rota.other_bodies(turn) {
            if entry.node.is_present() {
                let hash = entry.node.read(0, Texts::Checked, context).hash;
                output.fingerprints.set_quietly(entry.value_slot(0), hash);
            }
        }
        for (node, part) in arrived {
            let Some(shape) = names.index_of(&shape_of(&node)) else {
                continue;
            };
            output.tick.arrivals.push((shape as i64) << 1 | part as i64);
            let values = node.value_names().len();
            let entry = self.rota.add(node, part, values, &mut output.fingerprints);
            entry.is_body = entry.node.is_body();
            output.add_arrival(entry, context);
        }
        output.tick.fingerprints = output.fingerprints.end_tick();
        std::mem::take(&mut output.tick)
    }
}

/// The node's path and the names of its values, one to a line.
fn shape_of(node: &impl CheckedNode) -> String {
    let mut shape = String::from_iter(node.is_body().then_some(BODY_MARK));
    shape += &repeatable_text(node.path());
    for name in node.value_names() {
        shape.push('\n');
        shape += name;
    }
    shape
}

impl Output {
    /// Returns whether the node is still there.
    fn take_turn<Node: CheckedNode>(
        &mut self,
        entry: &mut Entry<Node>,
        scope: Scope,
        context: &mut Node::Context,
    ) -> bool {
        if !entry.node.is_present() {
            self.fingerprints.free(entry.slots);
            self.add_detail(String::new);
            return false;
        }
        for value in 0..entry.values.len() {
            if !entry.values[value].take_turn(scope) {
                continue;
            }
            let hash = self.read(entry, value, context);
            if entry.set(value, hash, &mut self.fingerprints) {
                self.add_detail(|| match entry.values[value].texts {
                    Texts::Checked => entry.node.show(value, context),
                    Texts::Hidden => "(hidden)".into(),
                });
            }
        }
        true
    }

    /// A new node stores one fingerprint for all its values, which keeps a hail of bullets cheap.
    fn add_arrival<Node: CheckedNode>(
        &mut self,
        entry: &mut Entry<Node>,
        context: &mut Node::Context,
    ) {
        let mut all = 1;
        for value in 0..entry.values.len() {
            let hash = self.read(entry, value, context);
            entry.set_first(value, hash, &mut self.fingerprints);
            all = mix(all, hash);
        }
        self.fingerprints.set(entry.existence_slot(), all);
        self.add_detail(String::new);
    }

    /// Hashes a value. Once it has held typed text, its texts are left out for good.
    fn read<Node: CheckedNode>(
        &mut self,
        entry: &mut Entry<Node>,
        value: usize,
        context: &mut Node::Context,
    ) -> u64 {
        let mut reading = entry.node.read(value, entry.values[value].texts, context);
        if reading.has_typed_text && entry.values[value].texts == Texts::Checked {
            entry.values[value].texts = Texts::Hidden;
            self.tick.hidden.push(entry.value_slot(value).into());
            reading = entry.node.read(value, Texts::Hidden, context);
        }
        entry.values[value].rest_after(reading);
        reading.hash
    }

    /// Details pair with fingerprints by their order, so each fingerprint must get one.
    fn add_detail(&mut self, text: impl FnOnce() -> String) {
        if self.has_details {
            self.tick.details.push(text());
        }
    }
}
