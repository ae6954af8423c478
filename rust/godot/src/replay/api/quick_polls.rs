//! The five queries of one action. Games call them so often that they are registered by hand.
//!
//! A `#[func]` that is called with `exact_match` left out costs several times the query itself.
//! `engine/gdext/action_queries.rs` has entry points that do not. gdext knows nothing of these
//! methods, so their help is written here too.

use godot::prelude::*;

use super::routing::poll_action;
use crate::engine::gdext::action_queries::{self, ActionMethod};
use crate::engine::gdext::input_calls::ActionQuery;
use crate::replay::node::SReplayNode;

/// Defines the registration and the help of each method. A line has its name, its `ActionQuery`,
/// the answer's type in Rust and in Godot, and the function that makes the answer from an `f32`,
/// which is how a flag comes too.
macro_rules! quick_polls {
    ($($name:literal: $query:ident => $answer:ty, $type_name:literal, $convert:expr;)*) => {
        /// Adds the methods to `SReplayNode`, once the class is registered.
        pub(crate) fn register_quick_polls() {$(
            // Each method needs a type of its own, since Godot's entry points have no state.
            struct $query;

            impl ActionMethod for $query {
                type Class = SReplayNode;
                type Answer = $answer;
                const CLASS_NAME: &str = "SReplayNode";
                const NAME: &str = $name;

                fn answer(node: &SReplayNode, action: &StringName, exact_match: bool) -> $answer {
                    let query = ActionQuery::$query;
                    $convert(poll_action(&mut node.take_state(), action, query, exact_match))
                }
            }

            action_queries::register::<$query>();
        )*}

        /// The entries of these methods for the class's help page.
        #[cfg(feature = "help")]
        pub(crate) fn describe_quick_polls() -> String {
            [$(describe($name, $type_name)),*].concat()
        }
    };
}

quick_polls! {
    "is_action_pressed": Pressed => bool, "bool", is_set;
    "is_action_just_pressed": JustPressed => bool, "bool", is_set;
    "is_action_just_released": JustReleased => bool, "bool", is_set;
    "get_action_strength": Strength => f32, "float", std::convert::identity;
    "get_action_raw_strength": RawStrength => f32, "float", std::convert::identity;
}

/// One method's entry, in the XML of Godot's class reference.
#[cfg(feature = "help")]
fn describe(name: &str, type_name: &str) -> String {
    format!(
        r#"<method name="{name}"><return type="{type_name}" />
        <param index="0" name="action" type="StringName" />
        <param index="1" name="exact_match" type="bool" default="false" />
        <description>As [method Input.{name}].</description></method>"#
    )
}

fn is_set(flag: f32) -> bool {
    flag != 0.0
}
