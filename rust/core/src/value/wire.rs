//! Values in a file: a tag byte, then the content in postcard's encoding.
//!
//! Serde's derived reader would recurse without a bound, so the tags are read here.

use serde::{Deserialize, Serialize};

use super::{EngineCost, FloatShape, IntShape, Length, Value};
use crate::bytes::{Reader, put, put_bytes};
use crate::{Budget, Error, Limits, Result};

/// The tags, which released files hold. Those from 16 on are the discriminants of the shapes.
const NIL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const FLOAT64: u8 = 4;
/// A float that 32 bits hold exactly, as most of the engine's are.
const FLOAT32: u8 = 5;
const STRING: u8 = 6;
const NAME: u8 = 7;
const NODE_PATH: u8 = 8;
const BYTES: u8 = 9;
const INT64S: u8 = 10;
const FLOAT64S: u8 = 11;
const STRINGS: u8 = 12;
const ARRAY: u8 = 13;
const DICTIONARY: u8 = 14;

impl Value {
    /// Appends the value. Equal values give equal bytes.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Nil => out.push(NIL),
            Self::Bool(flag) => out.push(if *flag { TRUE } else { FALSE }),
            Self::Int(number) => put(out, &(INT, number)),
            // NaN equals nothing, so it takes the long form, which keeps its bits.
            Self::Float(number) if f64::from(*number as f32) == *number => {
                put(out, &(FLOAT32, *number as f32));
            }
            Self::Float(number) => put(out, &(FLOAT64, number)),
            Self::String(text) => put(out, &(STRING, text)),
            Self::Name(text) => put(out, &(NAME, text)),
            Self::NodePath(text) => put(out, &(NODE_PATH, text)),
            Self::Floats(shape, items) => write_shape(out, *shape as u8, shape.length(), items),
            Self::Ints(shape, items) => write_shape(out, *shape as u8, shape.length(), items),
            Self::Bytes(items) => {
                out.push(BYTES);
                put_bytes(out, items);
            }
            Self::Int64s(items) => put(out, &(INT64S, items)),
            Self::Float64s(items) => put(out, &(FLOAT64S, items)),
            Self::Strings(items) => put(out, &(STRINGS, items)),
            Self::Array(items) => {
                put(out, &(ARRAY, items.len()));
                items.iter().for_each(|item| item.write(out));
            }
            Self::Dictionary(pairs) => {
                out.push(DICTIONARY);
                write_pairs(pairs, out);
            }
        }
    }

    /// Reads a value that stays in memory, and charges for the engine's copy too.
    pub fn read(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Self> {
        let value = read_at(reader, budget, 0)?;
        charge_engine_copy(&value, budget)?;
        Ok(value)
    }

    /// Reads a value of which the engine keeps no copy, and returns what making one takes.
    pub fn read_with_cost(
        reader: &mut Reader<'_>,
        budget: &mut Budget,
    ) -> Result<(Self, EngineCost)> {
        let value = read_at(reader, budget, 0)?;
        let cost = value.checked_engine_cost()?;
        Ok((value, cost))
    }

    /// The memory that this value takes to read, without the engine's. Fails if one would refuse it.
    pub fn weight(&self, limits: &Limits) -> Result<usize> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        let mut budget = Budget::new(limits);
        Self::read_with_cost(&mut Reader::new(&bytes), &mut budget)?;
        Ok(size_of::<Self>() + bytes.len() + budget.used())
    }
}

/// Appends a dictionary's content, without a tag.
pub fn write_pairs(pairs: &[(Value, Value)], out: &mut Vec<u8>) {
    put(out, &pairs.len());
    for (key, value) in pairs {
        key.write(out);
        value.write(out);
    }
}

/// Reads what [`write_pairs`] wrote.
pub fn read_pairs(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Vec<(Value, Value)>> {
    let dictionary = Value::Dictionary(read_pairs_at(reader, budget, 1)?);
    charge_engine_copy(&dictionary, budget)?;
    match dictionary {
        Value::Dictionary(pairs) => Ok(pairs),
        _ => Ok(Vec::new()),
    }
}

/// Charges for the Variant that the extension will make of `value`, and keep.
fn charge_engine_copy(value: &Value, budget: &mut Budget) -> Result<()> {
    let cost = value.checked_engine_cost()?;
    budget.charge_probes(cost.probes)?;
    budget.keep(cost.bytes)?;
    budget.spend_work(cost.work())
}

fn read_text(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<String> {
    let text: &str = reader.get()?;
    budget.charge_block(text.len())?;
    Ok(text.to_owned())
}

/// A dictionary's content. `depth` counts the dictionary itself.
fn read_pairs_at(
    reader: &mut Reader<'_>,
    budget: &mut Budget,
    depth: usize,
) -> Result<Vec<(Value, Value)>> {
    budget.limits().check_depth(depth)?;
    reader.list(budget, |reader, budget| {
        Ok((
            read_at(reader, budget, depth)?,
            read_at(reader, budget, depth)?,
        ))
    })
}

/// One value that lies within `depth` arrays and dictionaries, which is what bounds the recursion.
fn read_at(reader: &mut Reader<'_>, budget: &mut Budget, depth: usize) -> Result<Value> {
    let tag: u8 = reader.get()?;
    Ok(match tag {
        NIL => Value::Nil,
        FALSE | TRUE => Value::Bool(tag == TRUE),
        INT => Value::Int(reader.get()?),
        FLOAT64 => Value::Float(reader.get()?),
        FLOAT32 => Value::Float(reader.get::<f32>()?.into()),
        STRING => Value::String(read_text(reader, budget)?),
        NAME => Value::Name(read_text(reader, budget)?),
        NODE_PATH => Value::NodePath(read_text(reader, budget)?),
        BYTES => {
            let bytes: &[u8] = reader.get()?;
            budget.charge_block(bytes.len())?;
            Value::Bytes(bytes.to_vec())
        }
        INT64S => Value::Int64s(reader.list(budget, |reader, _| reader.get())?),
        FLOAT64S => Value::Float64s(reader.list(budget, |reader, _| reader.get())?),
        STRINGS => Value::Strings(reader.list(budget, read_text)?),
        ARRAY => {
            budget.limits().check_depth(depth + 1)?;
            Value::Array(reader.list(budget, |reader, budget| read_at(reader, budget, depth + 1))?)
        }
        DICTIONARY => Value::Dictionary(read_pairs_at(reader, budget, depth + 1)?),
        _ => {
            if let Some(&shape) = FloatShape::ALL.iter().find(|&&shape| shape as u8 == tag) {
                Value::Floats(shape, read_shape(reader, budget, shape.length())?)
            } else if let Some(&shape) = IntShape::ALL.iter().find(|&&shape| shape as u8 == tag) {
                Value::Ints(shape, read_shape(reader, budget, shape.length())?)
            } else {
                return Err(Error::malformed(format!("{tag} is not a type of value")));
            }
        }
    })
}

/// A fixed shape has no count. Numbers that do not suit the shape are padded or dropped, so that the
/// file can always be read.
fn write_shape<T>(out: &mut Vec<u8>, tag: u8, length: Length, items: &[T])
where
    T: Serialize + Copy + Default,
{
    out.push(tag);
    let count = match length {
        Length::Fixed(count) => count,
        Length::Each(each) => {
            put(out, &(items.len() / each));
            items.len() / each * each
        }
    };
    for index in 0..count {
        put(out, &items.get(index).copied().unwrap_or_default());
    }
}

/// The numbers that follow a shape's tag.
fn read_shape<'a, T: Deserialize<'a>>(
    reader: &mut Reader<'a>,
    budget: &mut Budget,
    length: Length,
) -> Result<Vec<T>> {
    let count = match length {
        Length::Fixed(count) => count,
        // Each number takes at least a byte, so the count is checked against what is left.
        Length::Each(each) => reader.count(each)? * each,
    };
    let mut items = budget.vec(count)?;
    for _ in 0..count {
        items.push(reader.get()?);
    }
    Ok(items)
}
