//! Reads the text that Godot's `var_to_str` writes. Unlike `str_to_var`, it has no way to make an
//! object, load a resource or run a script.

use std::str::FromStr;

use crate::value::{FloatShape, IntShape, Length};
use crate::{Budget, Error, Result, Value};

/// The plain value that `text` describes.
pub fn parse(text: &str, budget: &mut Budget) -> Result<Value> {
    let mut parser = NotationParser { rest: text, budget };
    let value = parser.value(0)?;
    match parser.rest.trim_start() {
        "" => Ok(value),
        _ => Err(parser.expected("the end of the text")),
    }
}

struct NotationParser<'a, 'b> {
    rest: &'a str,
    budget: &'b mut Budget,
}

impl<'a> NotationParser<'a, '_> {
    fn value(&mut self, depth: usize) -> Result<Value> {
        if self.take("&") {
            return self.string().map(Value::Name);
        }
        if self.take("^") {
            return self.string().map(Value::NodePath);
        }
        match self.rest.chars().next() {
            Some('"') => return self.string().map(Value::String),
            Some('[') => return self.array(depth + 1),
            Some('{') => return self.dictionary(depth + 1),
            _ => {}
        }
        let start = self.rest;
        Ok(match self.word() {
            "null" | "nil" => Value::Nil,
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "NodePath" => Value::NodePath(self.enclosed(Self::string)?),
            "Array" => self.typed(|parser| parser.array(depth + 1))?,
            "Dictionary" => self.typed(|parser| parser.dictionary(depth + 1))?,
            "PackedByteArray" => Value::Bytes(self.numbers()?),
            "PackedInt64Array" => Value::Int64s(self.numbers()?),
            "PackedFloat64Array" => Value::Float64s(self.numbers()?),
            "PackedStringArray" => Value::Strings(self.list("(", ")", Self::string)?),
            word @ ("Object" | "Resource" | "ExtResource" | "SubResource" | "Callable"
            | "Signal" | "RID") => {
                return Err(Error::malformed(format!(
                    "it describes an object ({word}), and a recording may hold only plain values"
                )));
            }
            word => {
                if let Some(&shape) = FloatShape::ALL.iter().find(|shape| shape.name() == word) {
                    let mut numbers = self.shaped(word, shape.length())?;
                    if matches!(shape, FloatShape::Basis | FloatShape::Transform3D) {
                        // The text goes row by row, our values column by column.
                        for (a, b) in [(1, 3), (2, 6), (5, 7)] {
                            numbers.swap(a, b);
                        }
                    }
                    Value::Floats(shape, numbers)
                } else if let Some(&shape) = IntShape::ALL.iter().find(|shape| shape.name() == word)
                {
                    Value::Ints(shape, self.shaped(word, shape.length())?)
                } else if let Some(value) = number(word)
                    .map(Value::Int)
                    .or(number(word).map(Value::Float))
                {
                    value
                } else {
                    self.rest = start;
                    return Err(self.expected("a plain value"));
                }
            }
        })
    }

    fn array(&mut self, depth: usize) -> Result<Value> {
        self.budget.limits().check_depth(depth)?;
        self.list("[", "]", |parser| parser.value(depth))
            .map(Value::Array)
    }

    fn dictionary(&mut self, depth: usize) -> Result<Value> {
        self.budget.limits().check_depth(depth)?;
        let pairs = self.list("{", "}", |parser| {
            let key = parser.value(depth)?;
            parser.expect(":")?;
            Ok((key, parser.value(depth)?))
        });
        pairs.map(Value::Dictionary)
    }

    /// `[int]([1, 2])`: the element types are dropped. Only names pass, so no script can be one.
    fn typed(&mut self, content: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        self.list("[", "]", |parser| Ok(parser.word()))?;
        self.enclosed(content)
    }

    fn enclosed<T>(&mut self, content: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let content = content(self)?;
        self.expect(")")?;
        Ok(content)
    }

    fn shaped<T: FromStr>(&mut self, name: &str, length: Length) -> Result<Vec<T>> {
        let numbers = self.numbers()?;
        let count = numbers.len();
        match length {
            Length::Fixed(wanted) if count == wanted => Ok(numbers),
            Length::Each(group) if count.is_multiple_of(group) => Ok(numbers),
            _ => Err(Error::malformed(format!(
                "a {name} cannot have {count} numbers"
            ))),
        }
    }

    fn numbers<T: FromStr>(&mut self) -> Result<Vec<T>> {
        self.list("(", ")", |parser| {
            let start = parser.rest;
            number(parser.word()).ok_or_else(|| {
                parser.rest = start;
                parser.expected("a number")
            })
        })
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            if items.len() == items.capacity() {
                let more = items.len().max(2);
                self.budget.charge_block(more * size_of::<T>())?;
                items.reserve_exact(more);
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn string(&mut self) -> Result<String> {
        self.expect("\"")?;
        let mut text = String::new();
        let mut characters = self.rest.chars();
        loop {
            let character = match characters.next() {
                Some('"') => break,
                Some('\\') => escape(&mut characters),
                other => other,
            };
            text.push(character.ok_or_else(|| self.expected("a well-formed string"))?);
        }
        self.rest = characters.as_str();
        self.budget.charge_block(text.capacity())?;
        Ok(text)
    }

    /// A name or a number; empty if neither comes next.
    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '+' | '-');
        self.rest = rest.trim_start_matches(is_part);
        &rest[..rest.len() - self.rest.len()]
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let after = self.rest.strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    fn expected(&self, what: &str) -> Error {
        let found: String = self.rest.trim_start().chars().take(24).collect();
        Error::malformed(format!("expected {what}, found {found:?}"))
    }
}

fn number<T: FromStr>(word: &str) -> Option<T> {
    if word == "inf_neg" { "-inf" } else { word }.parse().ok()
}

/// The character that follows a backslash stands for.
fn escape(characters: &mut std::str::Chars) -> Option<char> {
    let digits = match characters.next()? {
        'u' => 4,
        'U' => 6,
        'a' => return Some('\x07'),
        'b' => return Some('\x08'),
        't' => return Some('\t'),
        'n' => return Some('\n'),
        'v' => return Some('\x0b'),
        'f' => return Some('\x0c'),
        'r' => return Some('\r'),
        other => return Some(other),
    };
    let code = (0..digits).try_fold(0, |code, _| {
        Some(code * 16 + characters.next()?.to_digit(16)?)
    });
    char::from_u32(code?)
}
