//! A value of the original's dictionary, read with its type checked.

use crate::replay::dictionary::{entry, notation};
use crate::value::FloatShape;
use crate::{Budget, Error, Result, Value};

/// A value and its key, which errors name.
#[derive(Clone, Copy)]
pub struct DictionaryField<'a> {
    pub name: &'a str,
    pub value: &'a Value,
}

impl<'a> DictionaryField<'a> {
    pub fn get(self, name: &'a str) -> Result<Self> {
        let _ = self.entries()?;
        let value = entry(self.value, name).ok_or_else(|| missing(name))?;
        Ok(Self { name, value })
    }

    /// The entries of a dictionary. Keys that are not text read as empty.
    pub fn entries(self) -> Result<impl Iterator<Item = Self>> {
        let Value::Dictionary(pairs) = self.value else {
            return Err(self.is_not("a dictionary"));
        };
        Ok(pairs.iter().map(|(key, value)| Self {
            name: key.as_str().unwrap_or_default(),
            value,
        }))
    }

    pub fn items(self) -> Result<impl Iterator<Item = Self>> {
        let Value::Array(items) = self.value else {
            return Err(self.is_not("an array"));
        };
        Ok(items.iter().map(move |value| Self { value, ..self }))
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.is_not("text"))
    }

    pub fn flag(self) -> Result<bool> {
        match self.value {
            Value::Bool(flag) => Ok(*flag),
            _ => Err(self.is_not("true or false")),
        }
    }

    pub fn number(self) -> Result<f64> {
        let number = self
            .value
            .as_f64()
            .filter(|&number| (number as f32).is_finite());
        number.ok_or_else(|| self.is_not("a finite number"))
    }

    /// JSON makes a float of every integer.
    pub fn whole<T: TryFrom<i64>>(self) -> Result<T> {
        let number = self.value.as_f64().filter(|number| number.fract() == 0.0);
        let whole = number.and_then(|number| (number as i64).try_into().ok());
        whole.ok_or_else(|| self.is_not("a whole number in range"))
    }

    pub fn vector(self) -> Result<&'a [f32]> {
        match self.value {
            Value::Floats(FloatShape::Vector2, numbers) => Ok(numbers),
            _ => Err(self.is_not("a Vector2")),
        }
    }

    /// Reads the value that this field's text describes.
    pub fn parsed<T>(
        self,
        budget: &mut Budget,
        read: impl FnOnce(DictionaryField) -> Result<T>,
    ) -> Result<T> {
        let value = notation::parse(self.text()?, budget).map_err(at(self.name))?;
        read(DictionaryField {
            name: self.name,
            value: &value,
        })
    }

    pub fn is_not(self, wanted: &str) -> Error {
        let name: String = self.name.escape_debug().take(40).collect();
        Error::malformed(format!("{name} is not {wanted}"))
    }
}

pub fn missing(name: &str) -> Error {
    Error::malformed(format!("{name} is missing"))
}

/// Adds the place in the dictionary to an error.
pub fn at(place: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Malformed(cause) | Error::Invalid(cause) => {
            Error::Malformed(format!("{place}: {cause}"))
        }
        other => other,
    }
}
