//! Carrying out the requests that read or set values inside the game: its state, its generators,
//! its sounds and its notifiers.

use ghost_core::Value;
use ghost_core::replay::ReservedKey;
use ghost_core::replay::session::{Imposed, NodeSignal, SignalKind};
use godot::prelude::*;

use super::node::{SReplayNode, WithState};
use super::nodes::{Generators, Notifiers, Sounds};
use super::state::Activity;

/// Takes the tick's state prints, and has the session store or compare them.
pub(super) fn watch_state(this: &Gd<SReplayNode>) {
    let (tick, has_masked_text, watch) = {
        let mut state = this.state();
        let has_masked_text = match &state.activity {
            Activity::Off => return,
            Activity::Recording(run) => run.session.has_masked_text(),
            Activity::Playing(run) => run.session.has_masked_text(),
        };
        (
            state.tick(),
            has_masked_text,
            state.session_engine().and_then(|it| it.nodes.watch.take()),
        )
    };
    let Some(mut watch) = watch else {
        return;
    };
    let (prints, details) = watch.read_tick(tick, has_masked_text);
    let mut state = this.state();
    let generators = state
        .session_engine()
        .and_then(|it| it.nodes.generators.take_changes());
    match &mut state.activity {
        Activity::Off => {}
        Activity::Recording(run) => {
            let recorder = run.session.recorder();
            recorder.prints(&prints);
            if !details.is_empty() {
                recorder.add_reserved(ReservedKey::Details, Value::Strings(details));
            }
            if let Some(changes) = generators {
                recorder.add_reserved(ReservedKey::Generators, changes);
            }
        }
        Activity::Playing(run) => {
            let describe = |slot, recorded: Option<&str>| watch.describe(slot, recorded);
            run.session
                .compare_state(&prints, watch.round_ticks(), describe);
        }
    }
    if let Some(engine) = state.session_engine() {
        engine.nodes.watch.get_or_insert(watch);
    }
}

/// Looks for generators in the node that `is_entering` the tree, or else in those that have got
/// ready, and stores or sets the states of those that have a new seed.
pub(super) fn sync_generators(this: &Gd<SReplayNode>, is_entering: bool) {
    let owners = this
        .state()
        .session_engine()
        .map(|it| it.nodes.generators.take_owners(is_entering));
    let mut found = Vec::new();
    for (node, part, traits) in owners.unwrap_or_default() {
        found.extend(
            Generators::find_in(&node, &traits)
                .into_iter()
                .map(|it| (it, part)),
        );
    }
    if is_entering && found.is_empty() {
        return;
    }
    let mut state = this.state();
    if let Some(engine) = state.session_engine() {
        found
            .iter()
            .for_each(|(generator, part)| engine.nodes.generators.add(generator, *part));
    }
    match &mut state.activity {
        Activity::Off => {}
        Activity::Recording(run) => _ = run.engine.nodes.generators.sync(|| None),
        Activity::Playing(run) => {
            let recorded = || match &*run.session.reserved_for_tick(ReservedKey::Generators)? {
                Value::Int64s(changes) => Some(changes.clone()),
                _ => None,
            };
            if run.engine.nodes.generators.sync(recorded) {
                run.session.note_imposed(Imposed::Generator);
            }
        }
    }
}

pub(super) fn update_sounds(this: &Gd<SReplayNode>) {
    let players = this
        .state()
        .session_engine()
        .map(|it| it.nodes.sounds.playing_spatial());
    for (number, mut player) in players.unwrap_or_default() {
        if Sounds::update_spatial(&mut player)
            && let Some(engine) = this.state().session_engine()
        {
            engine.nodes.sounds.note_ended(number);
        }
    }
}

pub(super) fn emit_node_signal(this: &Gd<SReplayNode>, signal: NodeSignal) {
    let is_sound = signal.kind == SignalKind::SoundFinished;
    let node = this
        .state()
        .session_engine()
        .and_then(|engine| match is_sound {
            true => engine.nodes.sounds.take_for_finish(signal.node),
            false => engine.nodes.notifiers.node(signal.node),
        });
    let Some(node) = node else {
        return;
    };
    let imposed = match is_sound {
        true => node
            .has_connections("finished")
            .then_some(Imposed::SoundFinished),
        false => Notifiers::is_listened_to(&node).then_some(Imposed::Visibility),
    };
    let is_replay = (this.state().playback_run())
        .map(|run| imposed.map(|it| run.session.note_imposed(it)))
        .is_some();
    match signal.kind {
        SignalKind::SoundFinished => Sounds::finish(node),
        kind => Notifiers::announce(node, kind == SignalKind::ScreenEntered, is_replay),
    }
}
