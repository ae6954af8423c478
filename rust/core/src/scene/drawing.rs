//! The drawing commands that a clip may hold, and what a file may give each of them.
//!
//! A command is one of the `draw_` methods of Godot's `CanvasItem`. A file names it, and a player
//! calls it only if it is in [`DRAW_METHODS`], with arguments that each [`DrawParameter`] has passed.
//! So a clip shows what a script drew, and runs no script.

use super::value_rule::{ValueRule, Verdict};
use crate::Value;
use crate::value::FloatShape;

/// The most commands of one node.
pub const MOST_COMMANDS: usize = 8192;

/// How many commands share a channel. A shot more or less then stores only the last few anew.
pub const COMMANDS_PER_CHANNEL: usize = 16;

/// What one argument of a command is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DrawParameter {
    /// A `Vector2` in the node's pixels.
    Point,
    /// A `Vector2` that multiplies.
    Factor,
    /// A `Rect2`. It is stored as a `Vector4`, which can be a curve.
    Rectangle,
    /// A `Transform2D`.
    Transform,
    /// A `Color`.
    Color,
    /// A `float`.
    Number,
    /// A `float` that multiplies the size at which glyphs are rendered.
    Oversampling,
    /// A `bool`.
    Flag,
    /// An `int` from the first number to the second.
    Whole(i32, i32),
    /// A `String`.
    Text,
    /// A `PackedVector2Array`, whose cost grows with its length.
    Points,
    /// The same for a polygon, which the engine cuts into triangles at a far greater cost.
    Outline,
    /// A `PackedColorArray`.
    Colors,
    /// A resource of this class, or `null`.
    Resource(&'static str),
}

/// One `draw_` method of `CanvasItem`.
#[derive(Debug, PartialEq)]
pub struct DrawMethod {
    /// Its name in Godot and in a file.
    pub name: &'static str,
    /// The hash of its signature, as in Godot's API file.
    pub hash: u32,
    /// How many arguments a command must have. It may leave out the others, as a script may.
    pub required: usize,
    /// All that it takes.
    pub parameters: &'static [DrawParameter],
}

use DrawParameter::{
    Color, Colors, Factor, Flag, Number, Outline, Oversampling, Point, Points, Rectangle, Resource,
    Text, Transform, Whole,
};

const TEXTURE: DrawParameter = Resource("Texture2D");
const FONT: DrawParameter = Resource("Font");
const FONT_SIZE: DrawParameter = Whole(1, 512);
const OUTLINE_SIZE: DrawParameter = Whole(-1, 128);
const ARC_POINTS: DrawParameter = Whole(2, 4096);
const LINES: DrawParameter = Whole(-1, 4096);
const ALIGNMENT: DrawParameter = Whole(0, 3);
const TEXT_FLAGS: DrawParameter = Whole(0, 0xffff);
const DIRECTION: DrawParameter = Whole(0, 2);
const ORIENTATION: DrawParameter = Whole(0, 1);

const fn method(
    name: &'static str,
    hash: u32,
    required: usize,
    parameters: &'static [DrawParameter],
) -> DrawMethod {
    DrawMethod {
        name,
        hash,
        required,
        parameters,
    }
}

/// Every `draw_` method of `CanvasItem`. An engine test compares this with `ClassDB`.
#[rustfmt::skip]
pub static DRAW_METHODS: [DrawMethod; 32] = [
    method("draw_line", 1_562_330_099, 3, &[Point, Point, Color, Number, Flag]),
    method("draw_dashed_line", 3_653_831_622, 3, &[Point, Point, Color, Number, Number, Flag, Flag]),
    method("draw_polyline", 3_797_364_428, 2, &[Points, Color, Number, Flag]),
    method("draw_polyline_colors", 2_311_979_562, 2, &[Points, Colors, Number, Flag]),
    method("draw_multiline", 3_797_364_428, 2, &[Points, Color, Number, Flag]),
    method("draw_multiline_colors", 2_311_979_562, 2, &[Points, Colors, Number, Flag]),
    method("draw_arc", 4_140_652_635, 6, &[Point, Number, Number, Number, ARC_POINTS, Color, Number, Flag]),
    method("draw_ellipse_arc", 936_174_114, 7, &[Point, Number, Number, Number, Number, ARC_POINTS, Color, Number, Flag]),
    method("draw_rect", 2_773_573_813, 2, &[Rectangle, Color, Flag, Number, Flag]),
    method("draw_circle", 3_153_026_596, 3, &[Point, Number, Color, Flag, Number, Flag]),
    method("draw_ellipse", 3_790_774_806, 4, &[Point, Number, Number, Color, Flag, Number, Flag]),
    method("draw_primitive", 3_288_481_815, 3, &[Points, Colors, Points, TEXTURE]),
    method("draw_polygon", 974_537_912, 2, &[Outline, Colors, Points, TEXTURE]),
    method("draw_colored_polygon", 15_245_644, 2, &[Outline, Color, Points, TEXTURE]),
    method("draw_texture", 520_200_117, 2, &[TEXTURE, Point, Color]),
    method("draw_texture_rect", 3_832_805_018, 3, &[TEXTURE, Rectangle, Flag, Color, Flag]),
    method("draw_texture_rect_region", 3_883_821_411, 3, &[TEXTURE, Rectangle, Rectangle, Color, Flag, Flag]),
    method("draw_msdf_texture_rect_region", 4_219_163_252, 3, &[TEXTURE, Rectangle, Rectangle, Color, Number, Number, Number]),
    method("draw_lcd_texture_rect_region", 3_212_350_954, 3, &[TEXTURE, Rectangle, Rectangle, Color]),
    method("draw_style_box", 388_176_283, 2, &[Resource("StyleBox"), Rectangle]),
    method("draw_mesh", 153_818_295, 2, &[Resource("Mesh"), TEXTURE, Transform, Color]),
    method("draw_multimesh", 937_992_368, 2, &[Resource("MultiMesh"), TEXTURE]),
    method("draw_char", 1_336_210_142, 3, &[FONT, Point, Text, FONT_SIZE, Color, Oversampling]),
    method("draw_char_outline", 1_846_384_149, 3, &[FONT, Point, Text, FONT_SIZE, OUTLINE_SIZE, Color, Oversampling]),
    method("draw_string", 719_605_945, 3, &[
        FONT, Point, Text, ALIGNMENT, Number, FONT_SIZE, Color, TEXT_FLAGS, DIRECTION, ORIENTATION, Oversampling,
    ]),
    method("draw_string_outline", 707_403_449, 3, &[
        FONT, Point, Text, ALIGNMENT, Number, FONT_SIZE, OUTLINE_SIZE, Color, TEXT_FLAGS, DIRECTION, ORIENTATION,
        Oversampling,
    ]),
    method("draw_multiline_string", 2_341_488_182, 3, &[
        FONT, Point, Text, ALIGNMENT, Number, FONT_SIZE, LINES, Color, TEXT_FLAGS, TEXT_FLAGS, DIRECTION,
        ORIENTATION, Oversampling,
    ]),
    method("draw_multiline_string_outline", 3_050_414_441, 3, &[
        FONT, Point, Text, ALIGNMENT, Number, FONT_SIZE, LINES, OUTLINE_SIZE, Color, TEXT_FLAGS, TEXT_FLAGS,
        DIRECTION, ORIENTATION, Oversampling,
    ]),
    method("draw_set_transform", 288_975_085, 1, &[Point, Number, Factor]),
    method("draw_set_transform_matrix", 2_761_652_528, 1, &[Transform]),
    method("draw_animation_slice", 3_112_831_842, 3, &[Number, Number, Number, Number]),
    method("draw_end_animation", 3_218_959_716, 0, &[]),
];

/// The most dashes of one line. The engine makes a point for each, however short they are.
const MOST_DASHES: f64 = 1024.0;

impl DrawMethod {
    /// The method of this name, if a clip may call it.
    pub fn named(name: &str) -> Option<&'static Self> {
        DRAW_METHODS.iter().find(|method| method.name == name)
    }

    /// What the engine spends on a call, in sprites, besides [`DrawParameter::cost`].
    pub fn cost(&self) -> usize {
        if self.name == "draw_dashed_line" {
            8
        } else {
            1
        }
    }

    /// Changes arguments that have each passed, and that together would be too much for the engine.
    pub fn limit(&self, arguments: &mut Vec<Value>) {
        /// What Godot takes for a width and a dash that are left out.
        const DEFAULTS: [f64; 2] = [-1.0, 2.0];
        if self.name != "draw_dashed_line" {
            return;
        }
        let [Value::Floats(_, from), Value::Floats(_, to), _, given @ ..] = arguments.as_slice()
        else {
            return;
        };
        let length = f64::from(to[0] - from[0]).hypot(f64::from(to[1] - from[1]));
        let left_out = DEFAULTS.iter().skip(given.len());
        arguments.extend(left_out.map(|number| Value::Float(*number)));
        if let Value::Float(dash) = &mut arguments[4] {
            *dash = dash.max(length / MOST_DASHES).max(1e-3);
        }
    }
}

impl DrawParameter {
    /// A stored value as the engine takes it, unless it is of another type or out of range. A
    /// resource is not for this to judge.
    pub fn decode(self, stored: &Value) -> Option<Value> {
        use FloatShape as Shape;
        let rule = match (self, stored) {
            (Point | Factor, Value::Floats(Shape::Vector2, _))
            | (Rectangle, Value::Floats(Shape::Vector4, _))
            | (Transform, Value::Floats(Shape::Transform2D, _))
            | (Color, Value::Floats(Shape::Color, _))
            | (Number, Value::Float(_))
            | (Flag, Value::Bool(_)) => ValueRule::FLOATS,
            (Oversampling, Value::Float(_)) => ValueRule::Range(0.0, 2.0),
            (Whole(least, most), Value::Int(_)) => ValueRule::Range(least.into(), most.into()),
            (Text, Value::String(_)) => ValueRule::LISTS,
            (Points, Value::Floats(Shape::PackedVector2Array, _)) => ValueRule::Length(2 * 8192),
            (Outline, Value::Floats(Shape::PackedVector2Array, _)) => ValueRule::Length(2 * 1024),
            (Colors, Value::Floats(Shape::PackedColorArray, _)) => ValueRule::Length(4 * 8192),
            _ => return None,
        };
        match (rule.judge(stored), stored) {
            (Verdict::Refused, _) => None,
            (Verdict::Clamped(number), _) => Some(Value::Float(number)),
            (Verdict::Accepted, Value::Floats(Shape::Vector4, numbers)) => {
                Some(Value::Floats(Shape::Rect2, numbers.clone()))
            }
            (Verdict::Accepted, _) => Some(stored.clone()),
        }
    }

    /// The value that the four numbers of a curve stand for, as it would be stored.
    pub fn of_curve(self, numbers: [f64; 4]) -> Option<Value> {
        let (shape, width) = match self {
            Number | Oversampling => return Some(Value::Float(numbers[0])),
            Point | Factor => (FloatShape::Vector2, 2),
            Rectangle => (FloatShape::Vector4, 4),
            Color => (FloatShape::Color, 4),
            _ => return None,
        };
        let numbers = numbers[..width].iter().map(|number| *number as f32);
        Some(Value::Floats(shape, numbers.collect()))
    }

    /// What the engine spends on a stored value, in sprites. One that is refused costs nothing.
    pub fn cost(self, stored: &Value) -> usize {
        match (self, stored) {
            _ if self.decode(stored).is_none() => 0,
            (Outline, Value::Floats(_, numbers)) => numbers.len().pow(2) / 1024,
            (_, Value::Floats(_, numbers)) => numbers.len() / 256,
            (_, Value::String(text)) => text.len() / 64,
            (ARC_POINTS | FONT_SIZE | OUTLINE_SIZE, Value::Int(size)) => (*size / 64) as usize,
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn point(x: f32) -> Value {
        Value::Floats(FloatShape::Vector2, vec![x, 0.0])
    }

    #[test]
    fn an_argument_must_be_of_its_type_and_in_range() {
        assert_eq!(Point.decode(&point(3.0)), Some(point(3.0)));
        assert_eq!(Point.decode(&point(f32::NAN)), None);
        assert_eq!(Point.decode(&Value::Float(3.0)), None);
        assert_eq!(ARC_POINTS.decode(&Value::Int(1 << 30)), None);
        let oversampled = Oversampling.decode(&Value::Float(900.0));
        assert_eq!(oversampled, Some(Value::Float(2.0)));
    }

    #[test]
    fn a_long_line_gets_longer_dashes() {
        let color = Value::Floats(FloatShape::Color, vec![1.0; 4]);
        let mut arguments = vec![point(0.0), point(1024e3), color];
        DrawMethod::named("draw_dashed_line")
            .unwrap()
            .limit(&mut arguments);
        assert_eq!(arguments[3..], [Value::Float(-1.0), Value::Float(1e3)]);
    }

    #[test]
    fn nothing_else_can_be_called() {
        assert_eq!(DrawMethod::named("queue_free"), None);
    }
}
