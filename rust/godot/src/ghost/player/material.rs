//! Sets the parameters of one node's material, on a material of that node's own.

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use godot::classes::Material;
use godot::prelude::*;

use super::binding::{from_numbers, from_value, without_style};
use super::reader::{ChannelFinder, ChannelReader, ChannelValue};
use crate::ghost::puppet::{
    GhostStyle, PARAMETER_PREFIX, main_material, parameter_property, set_main_material,
};
use crate::ghost::resources::ResourceFinder;

/// A node that is given more materials than this shows the later ones as they are.
const MOST_COPIES: usize = 8;

/// No uniform is a longer array.
const LONGEST_ARRAY: usize = 4096;

struct Parameter {
    name: String,
    reader: ChannelReader,
    shown: Option<ChannelValue>,
    /// For each of the channel's values, the texture that it may stand for.
    textures: Vec<Option<Gd<Resource>>>,
}

pub(super) struct MaterialDriver {
    node: Gd<Node>,
    parameters: Vec<Parameter>,
    /// Each material that the node has had, and the copy of it that takes the parameters.
    copies: Vec<(Gd<Material>, Gd<Material>)>,
}

impl MaterialDriver {
    pub(super) fn new(
        ghost: &Ghost,
        channels: &mut ChannelFinder,
        finder: &mut ResourceFinder,
        key: &str,
        node: &Gd<Node>,
    ) -> Option<Self> {
        let parameters = channels
            .claim_all(&format!("{key}:{PARAMETER_PREFIX}"))
            .into_iter()
            .map(|(name, reader)| Parameter {
                textures: reader
                    .values(ghost)
                    .iter()
                    .map(|value| finder.find(value, "Texture"))
                    .collect(),
                name: name.replace('\0', ""),
                reader,
                shown: None,
            });
        let parameters: Vec<_> = parameters.collect();
        (!parameters.is_empty() && finder.afford(2)).then(|| Self {
            node: node.clone(),
            parameters,
            copies: Vec::new(),
        })
    }

    pub(super) fn node_id(&self) -> InstanceId {
        self.node.instance_id_unchecked()
    }

    pub(super) fn apply(
        &mut self,
        ghost: &Ghost,
        tick: f64,
        mut forced: bool,
        style: Option<&mut GhostStyle>,
    ) {
        for parameter in &mut self.parameters {
            let sample = Some(parameter.reader.sample(ghost, tick));
            forced |= std::mem::replace(&mut parameter.shown, sample) != sample;
        }
        if forced && self.node.is_instance_valid() {
            without_style(style, &self.node.clone(), || {
                if let Some(mut material) = self.own_material() {
                    self.parameters
                        .iter()
                        .for_each(|parameter| _ = parameter.set(ghost, &mut material));
                }
            });
        }
    }

    /// Gives the node back the material that it has a copy of.
    pub(super) fn undo(self) {
        let current = self
            .node
            .is_instance_valid()
            .then(|| main_material(&self.node))
            .flatten();
        if let Some((original, _)) = self
            .copies
            .iter()
            .find(|(_, copy)| Some(copy) == current.as_ref())
        {
            set_main_material(&self.node, original);
        }
    }

    fn own_material(&mut self) -> Option<Gd<Material>> {
        let current =
            main_material(&self.node).filter(|material| material.get_script().is_none())?;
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
            set_main_material(&self.node, copy);
        }
        Some(copy.clone())
    }
}

impl Parameter {
    fn set(&self, ghost: &Ghost, material: &mut Gd<Material>) -> Option<()> {
        let property = parameter_property(material, &self.name)?;
        // A uniform that was never set is nil, and takes any type.
        let wanted = material.get(&property).get_type();
        let value = match self.shown? {
            ChannelValue::Numbers(numbers) => {
                from_numbers(numbers, wanted, Some(self.reader.track(ghost)))?
            }
            ChannelValue::Step(index) => match &self.reader.values(ghost)[index] {
                Value::Nil => material.is_class("ShaderMaterial").then(Variant::nil)?,
                Value::Int(_) if wanted == VariantType::OBJECT => {
                    self.textures[index].as_ref()?.to_variant()
                }
                Value::String(_) | Value::Array(_) => self.textures[index].as_ref()?.to_variant(),
                Value::Floats(_, numbers) if numbers.len() > LONGEST_ARRAY => return None,
                Value::Float(number) if wanted == VariantType::INT && number.is_finite() => {
                    number.to_variant()
                }
                value @ (Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Floats(..)) => {
                    from_value(value, wanted)?
                }
                _ => return None,
            },
        };
        material.set(&property, &value);
        Some(())
    }
}
