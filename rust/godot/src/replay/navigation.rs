//! Navigation maps that are ready on the tick that changes them.
//!
//! Since Godot 4.4 they are built on threads, and arrive some ticks later, how many being up to the
//! wall clock.

use godot::classes::ProjectSettings;
use godot::prelude::*;

use crate::engine::optional_parts;

const SETTINGS: [&str; 2] = [
    "navigation/world/map_use_async_iterations",
    "navigation/world/region_use_async_iterations",
];

/// Keeps threads out of navigation until it is given back.
#[derive(Debug)]
pub(super) struct SynchronousNavigation {
    /// New maps and regions read the project's settings.
    own_settings: [Variant; 2],
}

impl SynchronousNavigation {
    pub fn begin() -> Self {
        let mut project = ProjectSettings::singleton();
        let own_settings = SETTINGS.map(|name| project.get_setting(name));
        set_existing([false; 2]);
        for name in SETTINGS {
            project.set_setting(name, &false.to_variant());
        }
        Self { own_settings }
    }

    pub fn give_back(self) {
        for (name, value) in SETTINGS.into_iter().zip(&self.own_settings) {
            ProjectSettings::singleton().set_setting(name, value);
        }
        set_existing(self.own_settings.each_ref().map(Variant::booleanize));
    }
}

/// By name, since a template may lack the servers and an older engine the methods.
fn set_existing([maps_are_async, regions_are_async]: [bool; 2]) {
    let names = ["NavigationServer2D", "NavigationServer3D"];
    for mut server in names.into_iter().filter_map(optional_parts::server) {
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
