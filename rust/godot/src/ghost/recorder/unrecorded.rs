//! Notices changes that a run does not hold, so that its player can name them: themes, the settings of
//! an `Environment`, the instances of a `MultiMesh`, and instance shader parameters.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{MultiMesh, ShaderMaterial};
use godot::prelude::*;

use super::channel::SampleOutput;
use super::property_lists::listed_properties;
use super::template::NodeTemplate;
use crate::ghost::puppet::{CopyScope, INSTANCE_PARAMETER_PREFIX, main_material};
use crate::scene::Connection;

/// How many values a watch reads for each sample, on average.
const VALUES_PER_SAMPLE: usize = 4;

/// What is compared.
enum Watched {
    /// Properties of an object, each with the value that a copy has.
    Properties(Gd<Object>, Vec<(StringName, Variant)>),
    /// A `MultiMesh`, with [`some_instances`] as they were at first.
    Instances(Gd<MultiMesh>, Vec<Variant>),
}

/// When it is compared again.
enum NextLook {
    AfterSamples(usize),
    OnSignal {
        was_emitted: Arc<AtomicBool>,
        _connection: Connection,
    },
}

pub(super) struct UnrecordedWatch {
    /// What a player's warning calls it.
    title: String,
    watched: Watched,
    next_look: NextLook,
}

impl UnrecordedWatch {
    /// The watches that `node` needs. Most need none.
    pub(super) fn all_of(
        out: &mut SampleOutput,
        key: &str,
        node: &Gd<Node>,
        template: &NodeTemplate,
        scope: CopyScope,
    ) -> Vec<Self> {
        let name = if key.is_empty() {
            node.get_name().to_string()
        } else {
            key.to_owned()
        };
        let polled = |what: &str, watched| Self {
            title: format!("changes to the {what} of {name}"),
            watched,
            next_look: NextLook::AfterSamples(0),
        };
        let mut watches = Vec::new();
        if let Some(watched) = instance_parameters(node, template, scope) {
            watches.push(polled("instance shader parameters", watched));
        }
        let class = node.get_class().to_string();
        if class.starts_with("MultiMeshInstance")
            && let Ok(mesh) = node.get("multimesh").try_to::<Gd<MultiMesh>>()
        {
            let first = some_instances(&mesh);
            watches.push(polled("MultiMesh", Watched::Instances(mesh, first)));
        }
        if scope != CopyScope::Scene {
            return watches;
        }
        if ["WorldEnvironment", "Camera3D"].contains(&class.as_str())
            && let Ok(environment) = node.get("environment").try_to::<Gd<Object>>()
        {
            let stored = listed_properties(&environment)
                .into_iter()
                .filter(|it| it.1);
            let values = stored.map(|(name, _)| (StringName::from(&name), environment.get(&name)));
            let values = values.collect();
            watches.push(polled(
                "Environment",
                Watched::Properties(environment, values),
            ));
        }
        if node.is_class("Control") {
            let was_emitted = Arc::new(AtomicBool::new(true));
            let flag = was_emitted.clone();
            let _connection = Connection::new(node, "theme_changed", move |_| {
                flag.store(true, Ordering::Relaxed)
            });
            watches.push(Self {
                next_look: NextLook::OnSignal {
                    was_emitted,
                    _connection,
                },
                ..polled("theme", theme(out, node, template))
            });
        }
        watches
    }

    /// Reports a change, and returns whether to go on watching. It may run a script's `_get`.
    pub(super) fn look(&mut self, out: &mut SampleOutput) -> bool {
        let is_due = match &mut self.next_look {
            NextLook::OnSignal { was_emitted, .. } => was_emitted.swap(false, Ordering::Relaxed),
            NextLook::AfterSamples(left) => {
                let after = left.checked_sub(1);
                *left = after.unwrap_or_else(|| self.watched.len() / VALUES_PER_SAMPLE);
                after.is_none()
            }
        };
        let has_changed = is_due && self.watched.has_changed();
        if has_changed {
            out.report(self.title.clone());
        }
        !has_changed
    }
}

impl Watched {
    fn len(&self) -> usize {
        match self {
            Self::Properties(_, values) => values.len(),
            Self::Instances(_, values) => values.len(),
        }
    }

    fn has_changed(&self) -> bool {
        match self {
            Self::Properties(object, values) => values.iter().any(|(name, value)| {
                object.is_instance_valid() && !is_alike(&object.get(name), value)
            }),
            Self::Instances(mesh, first) => some_instances(mesh) != *first,
        }
    }
}

/// An override that is not set is nil or a null object. A resource that is local to its scene is a
/// copy in each instance.
fn is_alike(now: &Variant, rest: &Variant) -> bool {
    let resource = |value: &Variant| value.try_to::<Option<Gd<Resource>>>().ok();
    match (resource(now), resource(rest)) {
        (Some(Some(_)), Some(Some(rest))) if rest.is_local_to_scene() => true,
        (Some(now), Some(rest)) => now == rest,
        _ => now == rest,
    }
}

fn theme(out: &mut SampleOutput, node: &Gd<Node>, template: &NodeTemplate) -> Watched {
    let object: Gd<Object> = node.clone().upcast();
    let names = out.theme_properties.of(&object);
    let rest = |name: &StringName| {
        (
            name.clone(),
            template.rest(&name.to_string()).unwrap_or_default(),
        )
    };
    let values = names.iter().map(rest).collect();
    Watched::Properties(object, values)
}

/// A ghost is copied from a live character, and has the values that this has. A level has its scene's.
fn instance_parameters(
    node: &Gd<Node>,
    template: &NodeTemplate,
    scope: CopyScope,
) -> Option<Watched> {
    let shader = main_material(node)?
        .try_cast::<ShaderMaterial>()
        .ok()?
        .get_shader()?;
    shader
        .get_code()
        .contains("instance uniform")
        .then_some(())?;
    let object: Gd<Object> = node.clone().upcast();
    let listed = listed_properties(&object).into_iter();
    let own = listed.filter(|(name, _)| name.starts_with(INSTANCE_PARAMETER_PREFIX));
    let values = own.map(|(name, is_set)| {
        let value = match is_set && scope == CopyScope::Scene {
            true => template.rest(&name).unwrap_or_default(),
            false => object.get(&name),
        };
        (StringName::from(&name), value)
    });
    let values = values.collect();
    Some(Watched::Properties(object, values))
}

/// The counts, and the transforms of instances from all over the list. Reading them all would take
/// too long.
fn some_instances(mesh: &Gd<MultiMesh>) -> Vec<Variant> {
    const MOST: usize = 32;
    let count = mesh.get_instance_count();
    let is_flat = mesh.get_transform_format() == TransformFormat::TRANSFORM_2D;
    let transforms = (0..count)
        .step_by(count as usize / MOST + 1)
        .map(|index| match is_flat {
            true => mesh.get_instance_transform_2d(index).to_variant(),
            false => mesh.get_instance_transform(index).to_variant(),
        });
    let counts = [count, mesh.get_visible_instance_count()].map(|it| it.to_variant());
    transforms.chain(counts).collect()
}
