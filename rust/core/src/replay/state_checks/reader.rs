//! Comparing a replayed game with the stored checks.
//!
//! It keeps the same slots and turns as the writer did, by following the arrivals in the file, and
//! so knows which fingerprints each tick should have stored.

use std::collections::{HashMap, HashSet, VecDeque};

use super::rota::{Entry, Rota, Scope};
use super::{BODY_MARK, CheckedNode, Texts, TickChecks, is_script, repeatable_text};
use crate::replay::{StateFingerprint, StateFingerprints, TreePart, mix};

/// A file can announce nodes without end. Past this many values at once they are not followed.
const MOST_VALUES: usize = 1 << 21;

/// How one tick compares.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TickFindings {
    /// Whether anything was compared.
    pub has_compared: bool,
    /// For each node that has begun to differ: the key of a desync, and its detail.
    pub differences: Vec<(String, String)>,
    /// Whether a total differs. The value's own turn may be still to come.
    pub has_other_total: bool,
}

/// The live node that stands for a recorded one.
#[derive(Debug)]
struct Paired<Node> {
    node: Node,
    /// For each recorded value, its index in the live node, unless the game has lost it since.
    indices: Vec<Option<usize>>,
}

/// `None` once a node has been reported, or if it is not compared.
type Recorded<Node> = Entry<Option<Paired<Node>>>;

/// The nodes of a recording, beside those of the game that replays it.
#[derive(Debug)]
pub struct StateReader<Node> {
    rota: Rota<Option<Paired<Node>>>,
    fingerprints: StateFingerprints,
    /// Whether the nodes of each [`TreePart`] are compared, and whether its total can be too.
    compares: [bool; 2],
    has_total: [bool; 2],
}

/// A tick that is being compared.
struct Comparison<'a> {
    /// The recorded fingerprint of each slot that changed, with its detail.
    changed: HashMap<u32, (u16, Option<&'a str>)>,
    hidden: HashSet<i64>,
    has_details: bool,
    fingerprints: &'a mut StateFingerprints,
    found: TickFindings,
}

impl<Node: CheckedNode> StateReader<Node> {
    /// A reader that compares the nodes of `parts`.
    pub fn new(tick_rate: u32, parts: &[TreePart]) -> Self {
        let compares = [TreePart::Scene, TreePart::Autoloads].map(|part| parts.contains(&part));
        Self {
            rota: Rota::new(tick_rate),
            fingerprints: StateFingerprints::default(),
            compares,
            has_total: compares,
        }
    }

    /// How many ticks pass before each node has had its turn.
    pub fn round_ticks(&self) -> u32 {
        self.rota.turns.len() as u32
    }

    /// Compares the nodes whose turn it is, and those that have `arrived` since the last tick.
    pub fn end_tick(
        &mut self,
        tick: u32,
        arrived: Vec<(Node, TreePart)>,
        recorded: &TickChecks,
        names: &[String],
        context: &mut Node::Context,
    ) -> TickFindings {
        let mut fingerprints = std::mem::take(&mut self.fingerprints);
        let mut comparison = Comparison::new(recorded, &mut fingerprints);
        let turn = (self.rota).take_turns(tick, |entry, scope| {
            comparison.take_turn(entry, scope, context)
        });
        for entry in self.rota.other_bodies(turn) {
            if let Some(Paired { node, indices }) = &entry.node
                && let Some(&Some(index)) = indices.first()
                && node.is_present()
            {
                let hash = node.read(index, Texts::Checked, context).hash;
                comparison
                    .fingerprints
                    .set_quietly(entry.value_slot(0), hash);
            }
        }
        self.pair_arrivals(arrived, &recorded.arrivals, names, &mut comparison, context);

        let mut found = comparison.found;
        let counts = |fingerprint: &&StateFingerprint| {
            fingerprint.is_total() && self.has_total[fingerprint.slot as usize]
        };
        let own = fingerprints.end_tick();
        found.has_other_total = !own
            .iter()
            .filter(counts)
            .eq(recorded.fingerprints.iter().filter(counts));
        found.has_compared =
            (recorded.fingerprints.iter()).any(|it| self.compares[it.slot as usize % 2]);
        self.fingerprints = fingerprints;
        found
    }

    /// Gives each node that the file announces the live one with its path. Those left over on
    /// either side are differences.
    fn pair_arrivals(
        &mut self,
        arrived: Vec<(Node, TreePart)>,
        recorded: &[i64],
        names: &[String],
        comparison: &mut Comparison<'_>,
        context: &mut Node::Context,
    ) {
        // The engine's running numbers are left out of paths, so several nodes may share one.
        let mut waiting: HashMap<String, VecDeque<(usize, Node)>> = HashMap::new();
        for (order, (node, part)) in arrived.into_iter().enumerate() {
            if self.compares[part as usize] {
                let path = repeatable_text(node.path()).into_owned();
                waiting.entry(path).or_default().push_back((order, node));
            }
        }
        for &arrival in recorded {
            let Some(shape) = names.get((arrival >> 1) as usize) else {
                continue;
            };
            let part = [TreePart::Scene, TreePart::Autoloads][arrival as usize & 1];
            let mut lines = shape.split('\n');
            let first_line = lines.next().unwrap_or_default();
            let (path, value_names) = (
                first_line.trim_start_matches(BODY_MARK),
                Vec::from_iter(lines),
            );
            if self.rota.slots() + value_names.len() >= MOST_VALUES {
                return comparison.report(path.into(), "the recording has too many nodes to check");
            }
            let entry = (self.rota).add(None, part, value_names.len(), comparison.fingerprints);
            entry.is_body = first_line.starts_with(BODY_MARK);
            if let Some((_, node)) = waiting.get_mut(path).and_then(VecDeque::pop_front) {
                let index_of = |name: &&str| node.value_names().iter().position(|own| own == name);
                let indices = Vec::from_iter(value_names.iter().map(index_of));
                self.has_total[part as usize] &= !indices.contains(&None);
                comparison.compare_arrival(entry, Paired { node, indices }, context);
            } else if is_script(path) {
                self.has_total[part as usize] = false;
            } else if self.compares[part as usize] {
                comparison.report(path.into(), "it is missing: only the recording has it");
            }
        }
        let mut extra = Vec::from_iter(waiting.into_values().flatten());
        extra.sort_by_key(|(order, _)| *order);
        for (_, node) in extra {
            comparison.report(
                node.path().into(),
                "it is extra: the recording does not have it",
            );
        }
    }
}

impl<'a> Comparison<'a> {
    fn new(recorded: &'a TickChecks, fingerprints: &'a mut StateFingerprints) -> Self {
        let mut details = recorded.details.iter().map(String::as_str);
        let named = recorded
            .fingerprints
            .iter()
            .filter(|fingerprint| !fingerprint.is_total());
        Self {
            changed: (named.map(|it| (it.slot, (it.fingerprint, details.next())))).collect(),
            hidden: recorded.hidden.iter().copied().collect(),
            has_details: !recorded.details.is_empty(),
            fingerprints,
            found: TickFindings::default(),
        }
    }

    /// Returns whether the recording still has the node.
    fn take_turn<Node: CheckedNode>(
        &mut self,
        entry: &mut Recorded<Node>,
        scope: Scope,
        context: &mut Node::Context,
    ) -> bool {
        let has_left = self.changed.contains_key(&entry.existence_slot());
        if has_left {
            self.fingerprints.free(entry.slots);
        }
        let Some(paired) = entry.node.take() else {
            return !has_left;
        };
        let path = || paired.node.path().to_owned();
        match (has_left, paired.node.is_present()) {
            (true, false) => {}
            (true, true) => self.report(path(), "it is extra: it has left the recording"),
            (false, false) => self.report(path(), "it is missing: it has left the tree"),
            (false, true) => match self.first_other_value(entry, &paired, scope, context) {
                Some(difference) => self.found.differences.push(difference),
                None => entry.node = Some(paired),
            },
        }
        !has_left
    }

    /// Reads the values that are due, and describes the first that changed otherwise than recorded.
    /// A node is reported once, so the rest are not read.
    fn first_other_value<Node: CheckedNode>(
        &mut self,
        entry: &mut Recorded<Node>,
        Paired { node, indices }: &Paired<Node>,
        scope: Scope,
        context: &mut Node::Context,
    ) -> Option<(String, String)> {
        for (value, index) in indices.iter().enumerate() {
            let Some(index) = *index else { continue };
            if !entry.values[value].take_turn(scope) {
                continue;
            }
            let (slot, hash) = (
                entry.value_slot(value),
                self.read(entry, value, node, index, context),
            );
            let own = (entry.set(value, hash, self.fingerprints))
                .then(|| StateFingerprint::of(slot, hash).fingerprint);
            let recorded = self.changed.get(&slot);
            if own != recorded.map(|(fingerprint, _)| *fingerprint) {
                let then = match recorded {
                    Some((_, detail)) => *detail,
                    None => self.has_details.then_some("no change"),
                };
                let values =
                    then.map(|then| format!("recorded {then}, now {}", node.show(index, context)));
                return Some(describe(node.path(), &node.value_names()[index], values));
            }
        }
        None
    }

    /// Compares a new node's one fingerprint, and follows it from here on if that agrees.
    fn compare_arrival<Node: CheckedNode>(
        &mut self,
        entry: &mut Recorded<Node>,
        paired: Paired<Node>,
        context: &mut Node::Context,
    ) {
        let mut all = 1;
        for (value, index) in paired.indices.iter().enumerate() {
            let hash = index.map_or(0, |index| {
                self.read(entry, value, &paired.node, index, context)
            });
            entry.set_first(value, hash, self.fingerprints);
            all = mix(all, hash);
        }
        let slot = entry.existence_slot();
        self.fingerprints.set(slot, all);
        let recorded = self.changed.get(&slot).map(|(fingerprint, _)| *fingerprint);
        // With a value gone, the fingerprint of all together cannot be made again.
        if paired.indices.contains(&None)
            || recorded == Some(StateFingerprint::of(slot, all).fingerprint)
        {
            entry.node = Some(paired);
        } else {
            self.report(paired.node.path().into(), "it arrived with other values");
        }
    }

    /// Reads the recorded `value`, which the live node has at `index`, as the recording did.
    fn read<Node: CheckedNode>(
        &mut self,
        entry: &mut Recorded<Node>,
        value: usize,
        node: &Node,
        index: usize,
        context: &mut Node::Context,
    ) -> u64 {
        if self.hidden.contains(&entry.value_slot(value).into()) {
            entry.values[value].texts = Texts::Hidden;
        }
        let reading = node.read(index, entry.values[value].texts, context);
        entry.values[value].rest_after(reading);
        reading.hash
    }

    fn report(&mut self, path: String, detail: &str) {
        self.found.differences.push((path, detail.into()));
    }
}

/// A value whose name is in brackets is the node's place, and its key is the path alone.
fn describe(path: &str, name: &str, values: Option<String>) -> (String, String) {
    match (
        name.strip_prefix('(').and_then(|it| it.strip_suffix(')')),
        values,
    ) {
        (Some(place), Some(values)) => (path.into(), format!("{place}: {values}")),
        (Some(place), None) => (path.into(), place.into()),
        (None, values) => (format!("{path}:{name}"), values.unwrap_or_default()),
    }
}
