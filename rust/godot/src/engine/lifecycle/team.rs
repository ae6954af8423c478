//! Steps many nodes of one priority in the turn of one.
//!
//! Godot and gdext take longer to reach a node's `_physics_process` than a ghost takes to move. So
//! after the first [`MOST_ALONE`] nodes of a priority, the next one to get its turn founds a [`Team`],
//! and all further ones take a [`Seat`] in that and switch their own callbacks off. The hidden child
//! of the first member is the team's leader, which is called for them all. No node is added for it.
//!
//! The cells here are used only under the one lock, since any thread may change a node's settings.
//!
//! A script that a step runs may free any member, the leader too. So a member that leaves only
//! leaves a gap, the next member takes the lead, and the number of the last step keeps the team
//! from being stepped twice.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use godot::classes::Engine;
use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::{AnyListener, LifecycleEvent, TreePause};
use crate::engine::gdext::LockHold;
use crate::engine::gdext::raw_object::RawObject;

/// How many nodes of one priority keep their own places among the game's scripts. A game with a few
/// ghosts may count on that order, and would gain nothing that it could measure.
const MOST_ALONE: usize = 8;

thread_local! {
    /// The main thread's, on which alone a node may join a team.
    static ROLL: RefCell<Roll> = RefCell::default();
}

/// One of the two callbacks of the main loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum StepKind {
    Tick,
    Frame,
}

impl StepKind {
    /// The engine's count of such steps, which names the one under way.
    fn number(self) -> u64 {
        match self {
            Self::Tick => Engine::singleton().get_physics_frames(),
            Self::Frame => Engine::singleton().get_process_frames(),
        }
    }

    /// The priority that orders `node` among the others in such steps.
    fn priority_of(self, node: &Gd<Node>) -> i32 {
        match self {
            Self::Tick => node.get_physics_process_priority(),
            Self::Frame => node.get_process_priority(),
        }
    }

    /// The step under way, with the length that `node` is told.
    pub(super) fn event(self, node: RawObject<Node>) -> LifecycleEvent {
        match self {
            Self::Tick => {
                LifecycleEvent::Tick(node.get_physics_process_delta_time().unwrap_or(0.0))
            }
            Self::Frame => LifecycleEvent::Frame(node.get_process_delta_time().unwrap_or(0.0)),
        }
    }

    /// Has the engine call `node` for these steps, or no more.
    pub(super) fn switch(self, node: &mut Gd<Node>, callback: Callback) {
        match self {
            Self::Tick => node.set_physics_process(callback == Callback::On),
            Self::Frame => node.set_process(callback == Callback::On),
        }
    }
}

/// Whether a node is called for one kind of step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Callback {
    On,
    Off,
}

/// Who has had a turn alone in the step under way, and the teams that there are.
#[derive(Default)]
struct Roll {
    /// The kind and the number of the step that `turns` counts in.
    step: Option<(StepKind, u64)>,
    /// How many nodes have had a turn alone in that step, by priority.
    turns: HashMap<i32, usize>,
    /// A team lasts as long as a seat leads to it.
    teams: Vec<Weak<Team>>,
}

impl Roll {
    /// Counts a node's turn in the step `number`. Returns the team for it to join if [`MOST_ALONE`]
    /// have gone before, and founds that team if there is none.
    fn team_for(&mut self, kind: StepKind, number: u64, child: &Gd<Node>) -> Option<Rc<Team>> {
        let priority = kind.priority_of(child);
        if self.step.replace((kind, number)) != Some((kind, number)) {
            self.turns.clear();
        }
        let turns = self.turns.entry(priority).or_default();
        *turns += 1;
        if *turns <= MOST_ALONE {
            return None;
        }
        self.teams.retain(|team| team.strong_count() > 0);
        let mut teams = self.teams.iter().filter_map(Weak::upgrade);
        let found = teams.find(|team| (team.kind, team.priority) == (kind, priority));
        Some(found.unwrap_or_else(|| {
            let team = Rc::new(Team {
                kind,
                priority,
                tree: RawObject::new(&child.get_tree()),
                members: RefCell::default(),
                leader: Cell::new(0),
                has_gaps: Cell::new(false),
                leaving: RefCell::default(),
                // All who join in this step have their own turn in it.
                last_step: Cell::new(number),
            });
            self.teams.push(Rc::downgrade(&team));
            team
        }))
    }
}

/// A node in a team, with all that a step reads of it side by side.
struct Member {
    listener: Rc<dyn AnyListener>,
    /// The node that the game sees, whose process mode says whether it takes part in a step.
    owner: RawObject<Node>,
    /// What `owner` last said of that. Asking on each step would take a fifth of it.
    can_process: bool,
    /// The number of the step in which it joined. It had its own turn then, so the team skips it
    /// once.
    joined: u64,
    /// The seat holds the team in turn. `Seat::leave` breaks that cycle.
    seat: Rc<Seat>,
}

/// Nodes that one hidden child is called for.
pub(super) struct Team {
    kind: StepKind,
    /// That of all its members. There is one team for each kind and priority.
    priority: i32,
    tree: RawObject<SceneTree>,
    /// In the order of joining. One that leaves leaves a gap, so that a step under way can go on.
    members: RefCell<Vec<Option<Member>>>,
    /// The index of the first member, whose hidden child gets the callback.
    leader: Cell<usize>,
    /// Whether a member has left since the gaps were last closed.
    has_gaps: Cell<bool>,
    /// The members whose priority has changed. They leave once they have had their next step.
    leaving: RefCell<Vec<Rc<Seat>>>,
    /// The number of the last step, which is not made twice when the leader changes.
    last_step: Cell<u64>,
}

impl Team {
    /// Whether it steps its members in ticks or in frames.
    pub(super) fn kind(&self) -> StepKind {
        self.kind
    }

    /// Gives each member the step under way, unless they have had it. Scripts run meanwhile, so the
    /// caller must have nothing borrowed.
    pub(super) fn step(self: &Rc<Self>, event: LifecycleEvent) {
        // With the lock in hand, a member's borrow only counts one more hold of it.
        let mut hold = LockHold::wait();
        let number = self.kind.number();
        if self.last_step.replace(number) == number {
            return;
        }
        self.close_gaps();
        let mut next = 0;
        while let Some(listener) = self.begin_steps(&mut next, number, event) {
            // A script may wait for a thread that uses one of our objects.
            drop(hold);
            listener.tell(event);
            hold = LockHold::wait();
        }
        for seat in self.leaving.take() {
            if seat.team().is_some_and(|team| Rc::ptr_eq(&team, self)) {
                seat.leave();
            }
        }
    }

    /// Steps the members from `next` on, until one has work that may run a script, and returns that
    /// one. `next` is left after it. `None` once all have had the step.
    ///
    /// The list of members is borrowed only within this, so the script may have nodes join and
    /// leave.
    #[inline]
    fn begin_steps(
        &self,
        next: &mut usize,
        number: u64,
        event: LifecycleEvent,
    ) -> Option<Rc<dyn AnyListener>> {
        // It is asked on each call, since the last member's script may have paused the tree.
        let pause = match self.tree.is_paused() {
            Some(false) => TreePause::Off,
            _ => TreePause::Possible,
        };
        // The leader's child has the process mode `ALWAYS`, and so is told of no pause.
        self.note_pause(self.leader.get());
        for member in self.members.borrow().get(*next..)? {
            *next += 1;
            if let Some(member) = member
                && member.joined != number
                && member.can_process
                && member.listener.begin_step(event, pause)
            {
                return Some(member.listener.clone());
            }
        }
        None
    }

    /// Asks again whether the member at `index` takes part in steps.
    fn note_pause(&self, index: usize) {
        if let Some(Some(member)) = self.members.borrow_mut().get_mut(index) {
            member.can_process = member.owner.can_process() == Some(true);
        }
    }

    /// Drops the gaps that leavers have left, and tells each seat its new index. Call it only
    /// between two steps, since it moves the members.
    fn close_gaps(&self) {
        if !self.has_gaps.replace(false) {
            return;
        }
        let mut members = self.members.borrow_mut();
        members.retain(Option::is_some);
        for (index, member) in members.iter().flatten().enumerate() {
            member.seat.index.set(index);
        }
        self.leader.set(0);
    }

    /// Makes the next member the leader, after the leader has left. With no member left it does
    /// nothing, and the team is dropped with its last seat.
    fn hand_over(&self) {
        let members = self.members.borrow();
        let gaps = members[self.leader.get()..].iter();
        (self.leader).set(self.leader.get() + gaps.take_while(|it| it.is_none()).count());
        let successor = members.get(self.leader.get()).and_then(Option::as_ref);
        let successor = successor.and_then(|member| member.seat.child.to_gd());
        drop(members);
        if let Some(mut child) = successor {
            child.set_process_mode(ProcessMode::ALWAYS);
            self.kind.switch(&mut child, Callback::On);
            // The engine has already listed whom it calls in a step that is under way, so the team
            // would miss this one if the old leader has not had its turn.
            child.call_deferred("_make_up_step", &[]);
        }
    }
}

/// A node's membership of a team. A node whose class joins teams has a seat all its life, and the
/// seat is in one team at most, for ticks or for frames.
pub(super) struct Seat {
    /// The node's hidden child.
    child: RawObject<Node>,
    team: RefCell<Option<Rc<Team>>>,
    /// Its index among that team's members. It means nothing while it is in no team.
    index: Cell<usize>,
    /// False in a thread group of the game's, whose place in a step is its own.
    pub(super) may_join: Cell<bool>,
}

impl Seat {
    /// A seat in no team, for a node whose hidden child is `child`.
    pub(super) fn new(child: &Gd<Node>) -> Rc<Self> {
        Rc::new(Self {
            child: RawObject::new(child),
            team: RefCell::default(),
            index: Cell::new(0),
            may_join: Cell::new(false),
        })
    }

    /// `None` while the node has its own callback.
    pub(super) fn team(&self) -> Option<Rc<Team>> {
        self.team.borrow().clone()
    }

    /// Counts a turn that the node is having alone, and has it join a team if many have had one.
    pub(super) fn count_turn(
        self: &Rc<Self>,
        kind: StepKind,
        child: &mut Gd<Node>,
        listener: &Rc<dyn AnyListener>,
    ) {
        let number = kind.number();
        let team = ROLL.with_borrow_mut(|roll| roll.team_for(kind, number, child));
        let Some((team, owner)) = team.and_then(|team| Some((team, child.get_parent()?))) else {
            return;
        };
        self.index.set(team.members.borrow().len());
        team.members.borrow_mut().push(Some(Member {
            listener: listener.clone(),
            owner: RawObject::new(&owner),
            can_process: true,
            joined: number,
            seat: self.clone(),
        }));
        if self.index.get() == team.leader.get() {
            // The others may have to go on while its own node is paused.
            child.set_process_mode(ProcessMode::ALWAYS);
        } else {
            kind.switch(child, Callback::Off);
        }
        self.team.replace(Some(team));
    }

    /// Call it when the hidden child is paused or unpaused, by the tree or by a process mode.
    pub(super) fn note_pause(&self) {
        if let Some(team) = self.team() {
            team.note_pause(self.index.get());
        }
    }

    /// Takes the node out of its team, if it is in one, and switches its own callback on. It may be
    /// called in the middle of the team's step.
    pub(super) fn leave(&self) {
        let _hold = LockHold::wait();
        let Some(team) = self.team.take() else {
            return;
        };
        team.members.borrow_mut()[self.index.get()] = None;
        team.has_gaps.set(true);
        if let Some(mut child) = self.child.to_gd() {
            child.set_process_mode(ProcessMode::INHERIT);
            team.kind.switch(&mut child, Callback::On);
        }
        if self.index.get() == team.leader.get() {
            team.hand_over();
        }
    }

    /// Leaves a team of another priority than `priority`. That waits for the team's next step, which
    /// the node would otherwise miss.
    pub(super) fn change_priority(self: &Rc<Self>, priority: i32) {
        if let Some(team) = self.team()
            && team.priority != priority
        {
            team.leaving.borrow_mut().push(self.clone());
        }
    }
}
