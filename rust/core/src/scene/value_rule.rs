//! What a file may set a property to, besides that the value is of the property's type.

use crate::Value;

/// No number that shows is further from zero, and the engine's sums of these stay finite.
const LARGEST_FLOAT: f64 = 1e9;

/// An int that the engine gives no bound is most often a count or a length in pixels.
const LARGEST_INT: f64 = 16384.0;

/// The bytes of a text, or the numbers of an array, where no row allows more or fewer.
const LONGEST: usize = 4096;

/// The values that a property takes from a file.
#[derive(Debug, Clone, PartialEq)]
pub enum ValueRule {
    /// A flag, or numbers that each lie in this range.
    Range(f64, f64),
    /// One of an enum's values.
    Choice(Vec<i64>),
    /// A text of at most so many bytes, or an array of at most so many numbers.
    Length(usize),
    /// A resource of one of these classes.
    Resource(Vec<String>),
}

/// What a [`ValueRule`] makes of a value.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// It may be set.
    Accepted,
    /// It is a fraction beyond the range, and this end of the range is set in its place.
    Clamped(f64),
    /// The property keeps the value that it has.
    Refused,
}

impl ValueRule {
    /// For floats and what is made of them. The engine's hints are for sliders, and games go past them.
    pub const FLOATS: Self = Self::Range(-LARGEST_FLOAT, LARGEST_FLOAT);

    /// For ints with no hint.
    pub const INTS: Self = Self::Range(-LARGEST_INT, LARGEST_INT);

    /// For texts and packed arrays.
    pub const LISTS: Self = Self::Length(LONGEST);

    /// For masks of 32 bits.
    pub const MASKS: Self = Self::Range(0.0, u32::MAX as f64);

    /// For an int with a range hint such as `1,64,1,or_greater`.
    pub fn of_range_hint(hint: &str) -> Self {
        let mut numbers = hint.split(',').map(|part| part.trim().parse::<f64>().ok());
        let (Some(Some(mut least)), Some(Some(mut most))) = (numbers.next(), numbers.next()) else {
            return Self::INTS;
        };
        if hint.contains("or_less") {
            least = least.min(-LARGEST_INT);
        }
        if hint.contains("or_greater") {
            most = most.max(LARGEST_INT);
        }
        Self::Range(least, most)
    }

    /// For an int with an enum hint such as `Off,Low:4,High`. The engine does not check every setter's
    /// range.
    pub fn of_enum_hint(hint: &str) -> Self {
        let mut next = 0;
        let value = |entry: &str| {
            let stated = entry
                .rsplit_once(':')
                .and_then(|(_, it)| it.trim().parse().ok());
            let value: i64 = stated.unwrap_or(next);
            next = value.saturating_add(1);
            value
        };
        Self::Choice(hint.split(',').map(value).collect())
    }

    /// For an object with a hint such as `Texture2D,-AnimatedTexture`.
    pub fn of_resource_hint(hint: &str) -> Self {
        let classes = hint.split(',').filter(|class| !class.starts_with('-'));
        Self::Resource(classes.map(String::from).collect())
    }

    /// Judges a plain value. Resources are found, and not judged.
    pub fn judge(&self, value: &Value) -> Verdict {
        let is_accepted = match (self, value) {
            (Self::Range(least, most), Value::Float(number)) if !number.is_nan() => {
                let clamped = number.clamp(*least, *most);
                if clamped != *number {
                    return Verdict::Clamped(clamped);
                }
                true
            }
            (Self::Range(..), Value::Bool(_)) => true,
            (Self::Range(..), Value::Int(number)) => self.has_numbers([*number as f64]),
            (Self::Range(..), Value::Floats(_, items)) => {
                items.len() <= LONGEST && self.has_numbers(items.iter().map(|it| f64::from(*it)))
            }
            (Self::Range(..), Value::Ints(_, items)) => {
                items.len() <= LONGEST && self.has_numbers(items.iter().map(|it| f64::from(*it)))
            }
            (Self::Choice(choices), Value::Int(number)) => choices.contains(number),
            (Self::Length(most), Value::Floats(_, items)) => {
                items.len() <= *most
                    && Self::FLOATS.has_numbers(items.iter().map(|it| f64::from(*it)))
            }
            (Self::Length(most), Value::Ints(_, items)) => {
                items.len() <= *most
                    && Self::INTS.has_numbers(items.iter().map(|it| f64::from(*it)))
            }
            (Self::Length(most), text) => text.as_str().is_some_and(|text| text.len() <= *most),
            _ => false,
        };
        if is_accepted {
            Verdict::Accepted
        } else {
            Verdict::Refused
        }
    }

    /// Brings a curve's number into the range.
    pub fn clamp(&self, number: f64) -> f64 {
        match self {
            Self::Range(least, most) => number.clamp(*least, *most),
            _ => number,
        }
    }

    /// How large a value is for its cost: its length, or its largest number within the range.
    pub fn size_of(&self, value: &Value) -> usize {
        let size = match (self, value) {
            _ if self.judge(value) == Verdict::Refused => 0.0,
            (Self::Length(_), Value::Floats(_, items)) => items.len() as f64,
            (Self::Length(_), other) => other.as_str().map_or(0, str::len) as f64,
            (_, Value::Ints(_, items)) => items.iter().copied().max().unwrap_or(0).into(),
            (_, other) => self.clamp(other.as_f64().unwrap_or(0.0)),
        };
        size.abs() as usize
    }

    /// Whether it is a range with all of `numbers` in it. NaN is in none.
    fn has_numbers(&self, numbers: impl IntoIterator<Item = f64>) -> bool {
        // No range holds NaN.
        let mut numbers = numbers.into_iter();
        matches!(self, Self::Range(least, most) if numbers.all(|it| (*least..=*most).contains(&it)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::FloatShape;

    #[test]
    fn hints_become_rules() {
        assert_eq!(
            ValueRule::of_range_hint("1,64,1"),
            ValueRule::Range(1.0, 64.0)
        );
        assert_eq!(
            ValueRule::of_range_hint("0,100,1,or_greater,suffix:px"),
            ValueRule::Range(0.0, LARGEST_INT)
        );
        assert_eq!(
            ValueRule::of_enum_hint("Off,Low:4,High"),
            ValueRule::Choice(vec![0, 4, 5])
        );
        assert_eq!(
            ValueRule::of_resource_hint("Mesh,-PointMesh"),
            ValueRule::Resource(vec!["Mesh".into()])
        );
    }

    #[test]
    fn silence_is_clamped_and_a_count_is_refused() {
        let rule = ValueRule::Range(-80.0, 24.0);
        let silence = Value::Float(f64::NEG_INFINITY);
        assert_eq!(rule.judge(&silence), Verdict::Clamped(-80.0));
        assert_eq!(rule.judge(&Value::Int(25)), Verdict::Refused);
        assert_eq!(rule.size_of(&Value::Int(1 << 40)), 0);
    }

    #[test]
    fn no_rule_takes_what_is_not_a_number_or_too_long() {
        let points = |items| Value::Floats(FloatShape::PackedFloat32Array, items);
        let values = [
            Value::Float(f64::NAN),
            points(vec![1.0, f32::NAN]),
            points(vec![0.0; LONGEST + 1]),
            Value::String("x".repeat(LONGEST + 1)),
            Value::Array(Vec::new()),
        ];
        for rule in [ValueRule::FLOATS, ValueRule::INTS, ValueRule::LISTS] {
            for value in &values {
                assert_eq!(rule.judge(value), Verdict::Refused, "{rule:?}");
            }
        }
    }
}
