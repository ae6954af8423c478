//! Navigation that is ready on the tick that asks for it.
//!
//! The engine builds maps and bakes meshes on threads, so the wall clock decides how many ticks
//! later they arrive. Both are done on the main thread instead.
//!
//! Its agents also avoid each other on threads, where one moves while another reads it, so
//! avoidance gets a single thread. And agents are told of their velocities in every tick, even one
//! that is kept from the game, so lockstep stops the navigation servers for such a tick.

use std::cell::Cell;

use ghost_core::replay::session::Request;
use godot::classes::{Engine, ProjectSettings};
use godot::prelude::*;

use super::{DesyncGuard, GuardSession};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::engine::optional_parts;
use crate::replay::scene;

/// The servers are reached by name, since an export template may be built without either.
const SERVERS: [&str; 2] = ["NavigationServer2D", "NavigationServer3D"];
/// The settings by which maps and regions, in that order, are built on threads. Each map or region
/// reads its setting when it is made.
const ASYNC_SETTINGS: [&str; 2] = [
    "navigation/world/map_use_async_iterations",
    "navigation/world/region_use_async_iterations",
];
/// The setting by which agents avoid each other on several threads. A map reads it when it is made.
const AVOIDANCE_SETTING: &str = "navigation/avoidance/thread_model/avoidance_use_multiple_threads";

thread_local! {
    /// Whether the servers are stopped at present. `None` unless the session stops navigation
    /// together with physics.
    static IS_STOPPED: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Stops the navigation servers when a tick's physics step is left out, and starts them again. Call
/// it with each `Request::SetPhysicsActive`. Switching physics off outside a tick leaves no step
/// out.
pub(in crate::replay) fn follow_physics(request: &Request) {
    let is_step_left_out =
        *request == Request::SetPhysicsActive(false) && Engine::singleton().is_in_physics_frame();
    // This holds only if the session steers the servers, and they are in the other state.
    if IS_STOPPED.get() == Some(!is_step_left_out) {
        IS_STOPPED.set(Some(is_step_left_out));
        for mut server in SERVERS.into_iter().filter_map(optional_parts::server) {
            server.call("set_active", vslice![!is_step_left_out]);
        }
    }
}

/// All of its work is done at the start, and given back with the session's loans.
pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.rules.builds_navigation_at_once {
        let own = ASYNC_SETTINGS.map(|name| switch_off(name, session));
        // The settings reach only what is made from here on.
        set_existing([false; 2]);
        session.undo_later(&ProjectSettings::singleton(), move |_| set_existing(own));
    }
    if session.rules.avoids_on_one_thread {
        switch_off(AVOIDANCE_SETTING, session);
        build_waiting_regions_at_once(session);
        if session.rules.lockstep {
            IS_STOPPED.set(Some(false));
            session.undo_later(&session.tree, |_| {
                follow_physics(&Request::SetPhysicsActive(true));
                IS_STOPPED.set(None);
            });
        }
    }
    if session.rules.answers_questions {
        let method = EngineMethod(
            "NavigationRegion2D",
            "bake_navigation_polygon",
            3_216_645_846,
        );
        session.stand_in(method, &|call: &ScriptCall<'_>| {
            bake_region(call, "bake_navigation_polygon")
        });
        let method = EngineMethod("NavigationRegion3D", "bake_navigation_mesh", 3_216_645_846);
        session.stand_in(method, &|call: &ScriptCall<'_>| {
            bake_region(call, "bake_navigation_mesh")
        });
        for method in [
            EngineMethod(
                "NavigationServer2D",
                "bake_from_source_geometry_data_async",
                2_179_660_022,
            ),
            EngineMethod(
                "NavigationServer3D",
                "bake_from_source_geometry_data_async",
                1_286_748_856,
            ),
        ] {
            session.stand_in(method, &bake_on_server);
        }
    }
    None
}

/// Makes the regions of nodes synchronous. At the start of a process the main scene's regions have
/// been made but are on no map yet, so `set_existing` does not find them.
fn build_waiting_regions_at_once(session: &GuardSession) {
    const METHOD: &str = "region_set_use_async_iterations";
    scene::walk(scene::root_of(&session.tree).upcast(), &mut |node| {
        for (class, server) in ["NavigationRegion2D", "NavigationRegion3D"]
            .into_iter()
            .zip(SERVERS)
        {
            if node.is_class(class)
                && let Some(mut server) = optional_parts::server(server)
                && server.has_method(METHOD)
            {
                server.call(METHOD, vslice![node.clone().call("get_rid", &[]), false]);
            }
        }
    });
}

/// Switches a project setting off until the session ends. Returns whether it was on.
fn switch_off(name: &'static str, session: &GuardSession) -> bool {
    let mut project = ProjectSettings::singleton();
    let own = project.get_setting(name);
    let was_on = own.booleanize();
    project.set_setting(name, &false.to_variant());
    session.undo_later(&project, move |mut project| project.set_setting(name, &own));
    was_on
}

/// A bake on a thread becomes one on the main thread. It is deferred, since the caller expects to
/// return before `bake_finished`.
fn bake_region(call: &ScriptCall<'_>, method: &str) -> Variant {
    // The argument is `on_thread`, which is true by default.
    let is_on_thread = call.arguments.first().is_none_or(|it| it.booleanize());
    match call.object::<Object>() {
        Some(mut region) if is_on_thread => region.call_deferred(method, vslice![false]),
        _ => call.original(),
    }
}

/// The same for a bake that a script asks of the server itself.
fn bake_on_server(call: &ScriptCall<'_>) -> Variant {
    let arguments = Vec::from_iter(call.arguments.iter().copied().cloned());
    match call.object::<Object>() {
        Some(mut server) => server.call_deferred("bake_from_source_geometry_data", &arguments),
        None => call.original(),
    }
}

/// Sets whether the existing maps, and the regions on them, are built on threads. It calls by name,
/// since a template may lack the servers and an older engine the methods.
fn set_existing([maps_are_async, regions_are_async]: [bool; 2]) {
    for mut server in SERVERS.into_iter().filter_map(optional_parts::server) {
        let mut call = |method: &str, arguments: &[Variant]| {
            let result = server
                .has_method(method)
                .then(|| server.call(method, arguments));
            result
                .and_then(|list| list.try_to::<Array<Rid>>().ok())
                .unwrap_or_default()
        };
        for map in call("get_maps", &[]).iter_shared() {
            call("map_set_use_async_iterations", vslice![map, maps_are_async]);
            for region in call("map_get_regions", vslice![map]).iter_shared() {
                call(
                    "region_set_use_async_iterations",
                    vslice![region, regions_are_async],
                );
            }
        }
    }
}
