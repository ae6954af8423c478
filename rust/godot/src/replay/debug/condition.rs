//! Evaluating a user's expression on the running game.
//!
//! A game changes scenes, so an expression may have no value for a while, and then it does not
//! hold. But one that never has a value is a mistake of the user's, and must not pass for one that
//! never held. So the last cause is kept until there has been a value.

use ghost_core::debug::expression::{self, Prepared};
use godot::classes::{ClassDb, Engine, Expression};
use godot::prelude::*;

use super::log;
use crate::engine::variant::to_gstring;
use crate::replay::scene;

/// An expression on the current scene, with `$Path`, the autoloads and the engine's singletons.
pub(super) struct Condition {
    /// Its inputs are the `nodes` and then the `globals`, in that order.
    expression: Gd<Expression>,
    /// Each `$Path`, and whether a node has ever been there.
    nodes: Vec<(NodePath, bool)>,
    /// The autoloads and singletons that it names.
    globals: Vec<StringName>,
    /// Why it has never had a value. `None` once it has.
    cause: Option<Unanswered>,
}

/// Why a condition has no value.
enum Unanswered {
    /// The tree had no current scene.
    NoScene,
    /// No node has been at this path yet.
    NoNode(NodePath),
    /// Godot could not evaluate it, for this reason.
    Failed(String),
}

impl Condition {
    /// Prepares `text`, and evaluates nothing yet. Fails with the parser's message.
    ///
    /// Godot's `Expression` knows neither `$Path` nor any global name, so each of those becomes an
    /// input, which `value` looks up anew every time.
    pub fn parse(text: &str) -> Result<Self, String> {
        let Prepared { code, paths, names } = expression::prepare(text);
        let is_global = |name: &&String| {
            scene::is_autoload_name(name) || Engine::singleton().has_singleton(*name)
        };
        let globals = Vec::from_iter(names.iter().filter(is_global));
        let inputs = (0..paths.len()).map(expression::input_name);
        let inputs = inputs.chain(globals.iter().map(|name| name.to_string()));
        let inputs = PackedStringArray::from_iter(inputs.map(|name| to_gstring(&name)));
        // The parser stops at the end of the first whole expression, and would take `a = 1` for `a`.
        let whole = to_gstring(&format!("({code})"));
        let mut expression = Expression::new_gd();
        if expression.parse_ex(&whole).input_names(&inputs).done() != godot::global::Error::OK {
            return Err(format!(
                "it is no expression: {}",
                expression.get_error_text()
            ));
        }
        let unseen = |path: &String| (NodePath::from(&to_gstring(path)), false);
        Ok(Self {
            expression,
            nodes: paths.iter().map(unseen).collect(),
            globals: globals.into_iter().map(StringName::from).collect(),
            cause: Some(Unanswered::NoScene),
        })
    }

    /// Its value, or `None` if it has none at present. This can run scripts.
    ///
    /// A node that is gone reads as `null`. But it must have been there once: otherwise a misspelt
    /// path would make `$Plaeyr == null` hold, and `$Plaeyr != null` never.
    pub fn value(&mut self, tree: &Gd<SceneTree>) -> Option<Variant> {
        let current = tree.get_current_scene()?;
        let mut inputs = VarArray::new();
        for (path, was_seen) in &mut self.nodes {
            let node = current.get_node_or_null(&*path);
            *was_seen |= node.is_some();
            inputs.push(&node.to_variant());
        }
        if let Some((path, _)) = self.nodes.iter().find(|it| !it.1) {
            self.cause = Some(Unanswered::NoNode(path.clone()));
            return None;
        }
        for name in &self.globals {
            // An autoload that has been freed reads as `null`, as a node does.
            let autoload = scene::root_of(tree).get_node_or_null(&NodePath::from(name));
            inputs.push(&match autoload {
                None if ClassDb::singleton().class_exists(name) => {
                    Engine::singleton().get_singleton(name).to_variant()
                }
                autoload => autoload.to_variant(),
            });
        }
        let run = self.expression.execute_ex().inputs(&inputs);
        // An error in the user's expression must not count as one of the game's.
        let (value, has_errors) =
            log::unheard(|| run.base_instance(&current).show_error(false).done());
        let cause = match self.expression.has_execute_failed() {
            true => self.expression.get_error_text().to_string(),
            false if has_errors => "a call in it raised an error".to_owned(),
            false => {
                self.cause = None;
                return Some(value);
            }
        };
        // Once there has been a value, a later failure is not the user's mistake.
        if let Some(known) = &mut self.cause {
            *known = Unanswered::Failed(cause);
        }
        None
    }

    /// Whether its value is true, as for an `if`.
    pub fn holds(&mut self, tree: &Gd<SceneTree>) -> bool {
        self.value(tree).is_some_and(|value| value.booleanize())
    }

    /// Why it has never had a value, if it has not.
    pub fn unanswered(&self) -> Option<String> {
        Some(match self.cause.as_ref()? {
            Unanswered::NoScene => "there was never a current scene".into(),
            Unanswered::NoNode(path) => format!("the current scene never had a node at ${path}"),
            Unanswered::Failed(cause) => cause.clone(),
        })
    }
}
