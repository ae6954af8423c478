//! Taking the target's recordings and races back with it.
//!
//! They are not restored as nodes are. Each has a clock of its own, and is told three things in
//! turn: that a rewind begins, how many seconds are gone, and that it has ended. A held rewind
//! tells the second on every tick in which it passes a recorded one.

use ghost_core::race::referee::RaceEvent;
use godot::prelude::*;

use super::roster::IGNORE_GROUP;
use crate::ghost::recorder::GhostRecorder;
use crate::race::GhostRace;
use crate::scene::SceneIndex;

/// The recorders and races of the target and of nodes below it, from the start of a rewind to its
/// end. Each method may run the game's scripts.
#[derive(Clone, Default)]
pub(super) struct Followers {
    /// Those whose own target goes back. They may be outside the rewind's target themselves.
    recorders: Vec<InstanceId>,
    /// Those whose character goes back.
    races: Vec<InstanceId>,
}

impl Followers {
    /// Finds them, wherever they are in the tree, and stops their time. Nothing has been restored yet.
    /// `index` is the target's, and is up to date.
    pub fn halt(target: &Gd<Node>, index: &SceneIndex) -> Self {
        let records_target = |recorder: &Gd<GhostRecorder>| {
            let recorded = recorder.bind().target_node();
            goes_back(recorded, target)
        };
        let recorders = all_in_tree(target, index).filter(records_target);
        let races = all_in_tree(target, index)
            .filter(|race: &Gd<GhostRace>| goes_back(GhostRace::character(race.clone()), target));
        let followers = Self {
            races: races.map(|it| it.instance_id()).collect(),
            recorders: recorders.map(|it| it.instance_id()).collect(),
        };
        followers.tell_races(|| RaceEvent::RewindBegins);
        for recorder in alive(&followers.recorders) {
            GhostRecorder::halt(recorder);
        }
        followers
    }

    /// Has each recorder cut `seconds` off its recording, and each race take them off its lap. They
    /// are the seconds since the last call, not since the rewind began.
    pub fn go_back(&self, seconds: f64) {
        for recorder in alive::<GhostRecorder>(&self.recorders) {
            recorder.bind().cut_back(seconds);
        }
        self.tell_races(|| RaceEvent::Rewound { seconds });
    }

    /// Lets their time run on.
    pub fn go_on(&self) {
        for mut recorder in alive::<GhostRecorder>(&self.recorders) {
            recorder.bind_mut().go_on();
        }
        self.tell_races(|| RaceEvent::RewindEnds);
    }

    /// A race emits its signals at once, so its handlers run here.
    fn tell_races(&self, event: impl Fn() -> RaceEvent) {
        for race in alive(&self.races) {
            GhostRace::tell(race, event());
        }
    }
}

/// Whether `node` is the target, or is below it with no member of [`IGNORE_GROUP`] on the way up.
fn goes_back(node: Option<Gd<Node>>, target: &Gd<Node>) -> bool {
    let mut line = std::iter::successors(node, |node| node.get_parent());
    line.find(|node| node == target || node.is_in_group(IGNORE_GROUP))
        .as_ref()
        == Some(target)
}

/// Every node of class `T` in the whole tree.
///
/// The engine's search takes a microsecond a node. So the nodes of the target are taken from its
/// `index`, which knows their classes, and only the rest of the tree is searched.
fn all_in_tree<T: Inherits<Node>>(
    target: &Gd<Node>,
    index: &SceneIndex,
) -> impl Iterator<Item = Gd<T>> + use<T> {
    let class = T::class_id().to_string();
    let inside = index.all().into_iter().filter(|it| it.class.is(&class));
    let mut found: Vec<_> = inside.filter_map(|it| it.get()).collect();
    // The rest of the tree is each of the target's ancestors, with its other branches.
    let mut searched = target.clone();
    while let Some(parent) = searched.get_parent() {
        for sibling in parent
            .get_children()
            .iter_shared()
            .filter(|it| *it != searched)
        {
            found.extend(
                sibling
                    .find_children_ex("*")
                    .type_(&class)
                    .owned(false)
                    .done()
                    .iter_shared(),
            );
            found.push(sibling);
        }
        found.push(parent.clone());
        searched = parent;
    }
    found.into_iter().filter_map(|it| it.try_cast().ok())
}

/// The objects of `ids` that have not been freed. Each is looked up only when its turn comes, since
/// a script may free it before then.
fn alive<T: GodotClass>(ids: &[InstanceId]) -> impl Iterator<Item = Gd<T>> {
    ids.iter()
        .filter_map(|id| Gd::try_from_instance_id(*id).ok())
}
