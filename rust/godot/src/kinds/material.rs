//! The parameters of a character's materials, which games change for flashes, dissolves and team
//! colours. A ghost shows them on a material of each node's own, from which its look is made.
//!
//! One material is followed for each node, which for a mesh is that of its first surface. Of a
//! standard material only a few parameters are, and of a shader its first uniforms.
//!
//! A clip follows its materials as it does all its [resources](super::resources). Clips of format 2
//! have these channels instead, so they are played on a clip's copy too.

use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::ChannelUnit;
use ghost_core::scene::channel_name::MATERIAL_PREFIX;
use ghost_core::scene::cost::OWN_MATERIAL_COST;
use ghost_core::scene::reader::{ChannelReader, ChannelValue};
use godot::classes::{
    BaseMaterial3D, CanvasItem, GeometryInstance3D, Material, MeshInstance3D, ShaderMaterial,
};
use godot::prelude::*;

use super::properties::{ReadMethod, ValueSampler, curve_value};
use super::{
    ApplyPhase, Arrival, Driver, LazyChannel, NodeKind, Posing, ReadTurn, RecordedNode, RunBinding,
    SampleOutput, Sampler, SamplerPace,
};
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::{PuppetNode, typed_variant};

/// A node that is given more materials than this shows the later ones as they are.
const MOST_COPIES: usize = 8;

/// The most numbers that a file may give one uniform. A longer array is not set.
const LONGEST_ARRAY: usize = 4096;

/// The parameters of a standard material that are followed.
const STANDARD: [&str; 4] = [
    "albedo_color",
    "emission",
    "emission_energy_multiplier",
    "uv1_offset",
];

/// How many of a shader's uniforms are followed, in the order in which it lists them.
const MOST_PARAMETERS: usize = 32;

/// The kind of a character's material parameters.
pub(super) struct Materials;

impl NodeKind for Materials {
    /// A clip's nodes get none.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        if node.is_in_clip() {
            return None;
        }
        Some(Box::new(MaterialSampler {
            holder: MaterialHolder::of(node.node)?,
            key: node.key.clone(),
            material: None,
            parameters: Vec::new(),
        }))
    }

    /// A ghost that the game built keeps its own materials.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if !binding.target.is_copy() {
            return;
        }
        let parameter = |(name, reader): (&str, ChannelReader)| Parameter {
            textures: (reader.values(binding.ghost).iter())
                .map(|it| binding.resources.find(it, &["Texture"]))
                .collect(),
            name: name.replace('\0', ""),
            reader,
            shown: None,
        };
        let channels = binding.channels.claim_all(&node.key, MATERIAL_PREFIX);
        let parameters: Vec<_> = channels.into_iter().map(parameter).collect();
        if !parameters.is_empty()
            && let Some(holder) = MaterialHolder::of(&node.node)
            && binding.resources.afford(OWN_MATERIAL_COST)
        {
            binding.add(MaterialDriver {
                node: node.node.clone(),
                holder,
                parameters,
                copies: Vec::new(),
            });
        }
    }
}

/// A node that draws with a material. It is cast once, as that is slow.
enum MaterialHolder {
    /// Any 2D node or control.
    Item(Gd<CanvasItem>),
    /// It draws with its override, or else with its first surface's.
    Mesh(Gd<MeshInstance3D>),
    /// Any other 3D geometry, which has only an override.
    Geometry(Gd<GeometryInstance3D>),
}

impl MaterialHolder {
    /// `None` for a node that can have no material.
    fn of(node: &Gd<Node>) -> Option<Self> {
        // A mesh is geometry too, so its arm has to come first.
        match_class! { node.clone(),
            item @ CanvasItem => Some(Self::Item(item)),
            mesh @ MeshInstance3D => Some(Self::Mesh(mesh)),
            geometry @ GeometryInstance3D => Some(Self::Geometry(geometry)),
            _ => None,
        }
    }

    /// The material that it draws with; for a mesh, that of its first surface.
    ///
    /// `None` if it has none, or has been freed.
    fn material(&self) -> Option<Gd<Material>> {
        match self {
            Self::Item(item) if item.is_instance_valid() => item.get_material(),
            Self::Mesh(mesh)
                if mesh.is_instance_valid() && mesh.get_surface_override_material_count() > 0 =>
            {
                mesh.get_active_material(0)
            }
            Self::Geometry(geometry) if geometry.is_instance_valid() => {
                geometry.get_material_override()
            }
            _ => None,
        }
    }

    /// Puts `material` where [`Self::material`] found the present one. Call it only while that
    /// gives one, which shows that the node is alive and that a mesh has a surface.
    fn set_material(&mut self, material: &Gd<Material>) {
        match self {
            Self::Item(item) => item.set_material(material),
            Self::Mesh(mesh) if mesh.get_material_override().is_none() => {
                mesh.set_surface_override_material(0, material)
            }
            Self::Mesh(mesh) => mesh.set_material_override(material),
            Self::Geometry(geometry) => geometry.set_material_override(material),
        }
    }
}

/// Follows the parameters of whichever material one node has.
struct MaterialSampler {
    holder: MaterialHolder,
    key: Rc<str>,
    /// The material whose parameters are read.
    material: Option<InstanceId>,
    /// One for each parameter of that material. They are made anew whenever the node is given
    /// another.
    parameters: Vec<ValueSampler>,
}

impl MaterialSampler {
    /// Starts a sampler for each parameter of a material that the node has just been given.
    fn follow(&mut self, out: &mut SampleOutput, material: &Gd<Material>, arrival: Arrival) {
        // A shared material is whatever the game last made it, so a shader's parameters have no rest.
        let has_rest = !material.is_class("ShaderMaterial");
        for name in parameter_names(material) {
            let Some(property) = parameter_property(material, &name) else {
                continue;
            };
            let rest = has_rest.then(|| material.get(&property));
            let channel = LazyChannel::new(
                &self.key,
                [MATERIAL_PREFIX, &name].concat(),
                ChannelUnit::Plain,
                rest,
            );
            let mut sampler = ValueSampler::new(
                channel,
                RawObject::new(material).upcast(),
                ReadMethod::Property(property),
            );
            if sampler.start(out, arrival).is_ok() {
                self.parameters.push(sampler);
            }
        }
    }
}

impl Sampler for MaterialSampler {
    /// No signal tells of a changed parameter, so each is read for every sample.
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        let material = self.holder.material();
        let id = material.as_ref().map(Gd::instance_id);
        if std::mem::replace(&mut self.material, id) == id {
            for parameter in &mut self.parameters {
                parameter.read(out);
            }
            return SamplerPace::EverySample;
        }
        self.parameters.clear();
        match (material, turn) {
            (None, _) => {}
            (Some(material), ReadTurn::First(arrival)) => self.follow(out, &material, arrival),
            // The channels may hold the last material's values, from which these have to jump.
            (Some(material), _) => self.follow(out, &material, Arrival::Successor),
        }
        SamplerPace::EverySample
    }
}

/// One parameter's channel, while it is played.
struct Parameter {
    /// The parameter's name as the file has it, without the channel's prefix. It reaches a material
    /// only through [`parameter_property`].
    name: String,
    reader: ChannelReader,
    /// Its value at the last pose.
    shown: Option<ChannelValue>,
    /// For each of the channel's values, the texture that it may stand for.
    textures: Vec<Option<Gd<Resource>>>,
}

/// Sets the recorded parameters on a material of one node's own, so that the game's is not touched.
struct MaterialDriver {
    node: Gd<Node>,
    holder: MaterialHolder,
    parameters: Vec<Parameter>,
    /// Each material that the node has had, and the copy of it that takes the parameters.
    ///
    /// They are kept so that a node which swaps between materials does not get a new copy each
    /// time.
    copies: Vec<(Gd<Material>, Gd<Material>)>,
}

impl Driver for MaterialDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Materials]
    }

    /// All are set whenever one changes, as a 3D ghost's look is made anew from the material then.
    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        let (ghost, node) = (pose.ghost, self.node.instance_id_unchecked());
        let mut is_due = pose.has_jumped || pose.reset_nodes.contains(&node);
        for parameter in &mut self.parameters {
            let sample = Some(parameter.reader.sample(ghost, pose.tick));
            is_due |= std::mem::replace(&mut parameter.shown, sample) != sample;
        }
        if is_due && self.node.is_instance_valid() {
            pose.with_own_look(&self.node.clone(), || {
                if let Some(mut material) = self.own_material() {
                    for parameter in &self.parameters {
                        parameter.set(ghost, &mut material);
                    }
                }
            });
        }
    }

    /// Gives the node back the material that it has a copy of.
    fn undo(&mut self, _: &Ghost) {
        let current = self.holder.material();
        if let Some((original, _)) = self
            .copies
            .iter()
            .find(|(_, copy)| Some(copy) == current.as_ref())
        {
            self.holder.set_material(original);
        }
    }
}

impl MaterialDriver {
    /// The node's own copy of its material, which is made and put on it if need be. `None` if the
    /// material has a script, or there are [`MOST_COPIES`] already.
    fn own_material(&mut self) -> Option<Gd<Material>> {
        let current = self
            .holder
            .material()
            .filter(|it| it.get_script().is_none())?;
        let known = self
            .copies
            .iter()
            .position(|(original, copy)| current == *original || current == *copy);
        if known.is_none() && self.copies.len() < MOST_COPIES {
            self.copies
                .push((current.clone(), current.duplicate_resource()));
        } else {
            known?;
        }
        let (_, copy) = &self.copies[known.unwrap_or(self.copies.len() - 1)];
        if *copy != current {
            self.holder.set_material(copy);
        }
        Some(copy.clone())
    }
}

impl Parameter {
    /// Sets the value that is shown, unless it does not suit `material`.
    ///
    /// The result says whether it was set.
    fn set(&self, ghost: &Ghost, material: &mut Gd<Material>) -> Option<()> {
        let property = parameter_property(material, &self.name)?;
        // A uniform that was never set is nil, and takes any type.
        let wanted = material.get(&property).get_type();
        let value = match self.shown? {
            ChannelValue::Numbers(numbers) => typed_variant(
                &curve_value(numbers, wanted, self.reader.track(ghost))?,
                wanted,
            )?,
            ChannelValue::Step(index) => match &self.reader.values(ghost)[index] {
                // Nil puts a uniform back to its default, and means nothing to a standard material.
                Value::Nil => material.is_class("ShaderMaterial").then(Variant::nil)?,
                // An int is a kept resource's number only where the uniform holds a texture.
                Value::Int(_) if wanted == VariantType::OBJECT => {
                    self.textures[index].as_ref()?.to_variant()
                }
                Value::String(_) | Value::Array(_) => self.textures[index].as_ref()?.to_variant(),
                Value::Floats(_, numbers) if numbers.len() > LONGEST_ARRAY => return None,
                Value::Float(number) if wanted == VariantType::INT && number.is_finite() => {
                    number.to_variant()
                }
                value @ (Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Floats(..)) => {
                    typed_variant(value, wanted)?
                }
                _ => return None,
            },
        };
        material.set(&property, &value);
        Some(())
    }
}

/// The names of the parameters that are followed.
fn parameter_names(material: &Gd<Material>) -> Vec<String> {
    match_class! { material.clone(),
        _ @ BaseMaterial3D => STANDARD.map(String::from).into(),
        material @ ShaderMaterial => {
            let uniforms = material.get_shader().map(|shader| shader.get_shader_uniform_list()).unwrap_or_default();
            let name = |info: Variant| Some(info.try_to::<VarDictionary>().ok()?.get("name")?.to_string());
            uniforms.iter_shared().filter_map(name).take(MOST_PARAMETERS).collect()
        },
        _ => Vec::new(),
    }
}

/// The property of `material` that holds a parameter, if it can have one of that name.
///
/// `name` may be a file's. The prefix and the fixed list keep it from reaching any other property.
fn parameter_property(material: &Gd<Material>, name: &str) -> Option<StringName> {
    match material.is_class("ShaderMaterial") {
        true => Some(format!("shader_parameter/{name}").as_str().into()),
        false => STANDARD.contains(&name).then(|| name.into()),
    }
}
