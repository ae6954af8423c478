//! Hears the drawing commands that GDScript gives, and keeps each node's latest.
//!
//! Godot draws one node at a time, from deferred calls. So a drawing begins with its node's first
//! command or its `draw` signal, and ends when another node's begins or a later deferred call is run.
//!
//! Every stand-in here also runs the engine's own method, so the game draws as it would. The log
//! holds no history: a node's new drawing replaces its last, and a sampler tells them apart by
//! [`Drawing::number`].

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use foldhash::{HashMap, HashSet};
use ghost_core::Value;
use ghost_core::scene::drawing::{DRAW_METHODS, DrawMethod, DrawParameter, MOST_COMMANDS};
use ghost_core::value::FloatShape;
use godot::classes::CanvasItem;
use godot::prelude::*;

use crate::engine::gdext::interception::{ScriptCall, StandIn};
use crate::engine::sweeper::Sweeper;
use crate::engine::variant::to_value;
use crate::scene::listener::{HeardMethod, shared};
use crate::scene::{Connection, Listener, callable};

thread_local! {
    /// Only the main thread has one.
    static LOG: RefCell<Weak<DrawingLog>> = RefCell::default();
}

/// Methods of resources that draw them on an item, each with the method of `CanvasItem` that does the
/// same. That takes the resource first, where these take the item's RID.
#[rustfmt::skip]
static OF_RESOURCES: [ResourceCommand; 10] = [
    ResourceCommand(("Font", "draw_string", 1_976_686_372, 11), "draw_string"),
    ResourceCommand(("Font", "draw_string_outline", 701_417_663, 12), "draw_string_outline"),
    ResourceCommand(("Font", "draw_multiline_string", 2_686_601_589, 13), "draw_multiline_string"),
    ResourceCommand(("Font", "draw_multiline_string_outline", 4_147_839_237, 14), "draw_multiline_string_outline"),
    ResourceCommand(("Font", "draw_char", 3_500_170_256, 6), "draw_char"),
    ResourceCommand(("Font", "draw_char_outline", 1_684_114_874, 7), "draw_char_outline"),
    ResourceCommand(("Texture2D", "draw", 2_729_649_137, 4), "draw_texture"),
    ResourceCommand(("Texture2D", "draw_rect", 3_499_451_691, 5), "draw_texture_rect"),
    ResourceCommand(("Texture2D", "draw_rect_region", 2_963_678_660, 6), "draw_texture_rect_region"),
    ResourceCommand(("StyleBox", "draw", 2_275_962_004, 2), "draw_style_box"),
];

/// Methods that draw on an item's RID, and that no stored command can stand for. They are heard
/// only so that the drawing can be reported as incomplete.
#[rustfmt::skip]
const UNHELD: [HeardMethod; 22] = [
    ("TextLine", "draw", 3_625_105_422, 4),
    ("TextLine", "draw_outline", 2_592_177_763, 5),
    ("TextParagraph", "draw", 1_492_808_103, 5),
    ("TextParagraph", "draw_outline", 3_820_500_590, 6),
    ("TextParagraph", "draw_line", 828_033_758, 5),
    ("TextParagraph", "draw_line_outline", 2_822_696_703, 6),
    ("RenderingServer", "canvas_item_add_line", 1_819_681_853, 6),
    ("RenderingServer", "canvas_item_add_polyline", 3_098_767_073, 5),
    ("RenderingServer", "canvas_item_add_multiline", 3_098_767_073, 5),
    ("RenderingServer", "canvas_item_add_rect", 3_523_446_176, 4),
    ("RenderingServer", "canvas_item_add_circle", 333_077_949, 5),
    ("RenderingServer", "canvas_item_add_ellipse", 4_188_642_757, 6),
    ("RenderingServer", "canvas_item_add_texture_rect", 324_864_032, 6),
    ("RenderingServer", "canvas_item_add_texture_rect_region", 485_157_892, 7),
    ("RenderingServer", "canvas_item_add_msdf_texture_rect_region", 97_408_773, 8),
    ("RenderingServer", "canvas_item_add_lcd_texture_rect_region", 359_793_297, 5),
    ("RenderingServer", "canvas_item_add_nine_patch", 389_957_886, 10),
    ("RenderingServer", "canvas_item_add_primitive", 3_731_601_077, 5),
    ("RenderingServer", "canvas_item_add_polygon", 3_580_000_528, 5),
    ("RenderingServer", "canvas_item_add_triangle_array", 660_261_329, 9),
    ("RenderingServer", "canvas_item_add_mesh", 316_450_961, 5),
    ("RenderingServer", "canvas_item_add_multimesh", 2_131_855_138, 3),
];

/// One argument as a script gave it.
#[derive(Clone, PartialEq)]
pub(super) enum DrawArgument {
    /// As it is stored. A script may change an array after the call, so it is copied at once.
    Plain(Value),
    /// A resource or `null`, which each recording names in its own way.
    Resource(Variant),
}

/// One call of a `draw_` method.
pub(super) struct DrawCommand {
    pub(super) method: &'static DrawMethod,
    /// As many as the script gave.
    pub(super) arguments: Vec<DrawArgument>,
}

/// What was last drawn on one node.
#[derive(Default)]
pub(super) struct Drawing {
    /// In the order in which they were given.
    pub(super) commands: Vec<DrawCommand>,
    /// Counts up each time that the node is drawn. It is 0 until a drawing of it has been heard.
    pub(super) number: u64,
    /// Whether more was drawn than `commands` has: there were too many, an argument could not be
    /// stored, or a method of [`UNHELD`] was used.
    pub(super) is_partial: bool,
}

/// A node whose drawings are kept.
pub(super) struct DrawnItem {
    id: InstanceId,
    /// The RID of its canvas item, by which a font or a texture is told to draw on it.
    rid: Rid,
    pub(super) drawing: RefCell<Drawing>,
    /// To its `draw` signal, which is all that tells of a drawing with no commands.
    _connection: Connection,
}

/// The latest drawing of each node that scripts draw on. All recorders of clips share one.
pub(super) struct DrawingLog {
    listener: Listener,
    /// Each node that has been drawn on, or that a recorder expects to be.
    items: RefCell<HashMap<InstanceId, Rc<DrawnItem>>>,
    sweeper: RefCell<Sweeper>,
    /// The node whose drawing is under way, to which further commands are added.
    open: RefCell<Option<Rc<DrawnItem>>>,
    /// The RIDs that were drawn on while no drawing of theirs was open. One is taken out when its
    /// node gets an entry, and a sampler reports any that are left.
    pub(super) strays: RefCell<HashSet<Rid>>,
}

impl DrawingLog {
    /// The log, which hears from now on if it did not already.
    pub(super) fn shared() -> Rc<Self> {
        shared(&LOG, || {
            let mut listener = Listener::default();
            for method in &DRAW_METHODS {
                let arguments = method.parameters.len();
                listener.add(("CanvasItem", method.name, method.hash, arguments), method);
            }
            for command in &OF_RESOURCES {
                listener.add(command.0, command);
            }
            for method in UNHELD {
                listener.add(method, &draw_unheld);
            }
            Self {
                listener,
                items: RefCell::default(),
                sweeper: RefCell::default(),
                open: RefCell::default(),
                strays: RefCell::default(),
            }
        })
    }

    /// Whether all that GDScript draws is heard in this engine.
    pub(super) fn is_complete(&self) -> bool {
        self.listener.is_complete()
    }

    /// The entry of a node, if it has been drawn on or followed. Unlike [`Self::follow`], it makes
    /// none.
    pub(super) fn find(&self, id: InstanceId) -> Option<Rc<DrawnItem>> {
        self.items.borrow().get(&id).cloned()
    }

    /// The entry of a node, which is made if it has none. `None` if it is no canvas item.
    pub(super) fn follow(&self, id: InstanceId) -> Option<Rc<DrawnItem>> {
        if let Some(known) = self.find(id) {
            return Some(known);
        }
        let node = Gd::<CanvasItem>::try_from_instance_id(id).ok()?;
        let item = Rc::new(DrawnItem {
            id,
            rid: node.get_canvas_item(),
            drawing: RefCell::default(),
            _connection: Connection::new(&node, "draw", move |_| {
                if let Some(log) = LOG.with_borrow(Weak::upgrade) {
                    log.open(id);
                }
            }),
        });
        let mut items = self.items.borrow_mut();
        // Shots come and go for hours.
        self.sweeper.borrow_mut().sweep_if_due(items.len(), || {
            items.retain(|id, _| id.lookup_validity());
            items.len()
        });
        items.insert(id, item.clone());
        self.strays.borrow_mut().remove(&item.rid);
        Some(item)
    }

    /// The node's entry, with a new drawing begun unless it is the one that is being drawn.
    fn open(&self, id: InstanceId) -> Option<Rc<DrawnItem>> {
        if let Some(open) = &*self.open.borrow()
            && open.id == id
        {
            return Some(open.clone());
        }
        let item = self.follow(id)?;
        let mut drawing = item.drawing.borrow_mut();
        drawing.commands.clear();
        (drawing.number, drawing.is_partial) = (drawing.number + 1, false);
        drop(drawing);
        // Nothing tells that a drawing is over. A deferred call runs after the redraws that are
        // queued, and before any later one of the same node.
        if self.open.replace(Some(item.clone())).is_none() {
            let close = callable(|_| {
                if let Some(log) = LOG.with_borrow(Weak::upgrade) {
                    log.open.take();
                }
            });
            close.call_deferred(&[]);
        }
        Some(item)
    }

    /// The node that is being drawn, if `rid` is its item's. Any other RID is noted as a stray.
    fn open_with_rid(&self, rid: Option<&&Variant>) -> Option<Rc<DrawnItem>> {
        /// One is enough to be named, and the rest only wait for their nodes to be met.
        const MOST_STRAYS: usize = 4096;
        let rid = rid?.try_to::<Rid>().ok()?;
        match &*self.open.borrow() {
            Some(open) if open.rid == rid => return Some(open.clone()),
            _ => {}
        }
        let mut strays = self.strays.borrow_mut();
        if strays.len() < MOST_STRAYS {
            strays.insert(rid);
        }
        None
    }
}

impl DrawnItem {
    /// Adds a command, or marks the drawing as partial if it is full or an argument cannot be
    /// stored. Arguments beyond those that `method` takes are left out.
    fn add<'a>(&self, method: &'static DrawMethod, given: impl Iterator<Item = &'a Variant>) {
        let arguments = method.parameters.iter().zip(given);
        let arguments = arguments.map(|(parameter, given)| argument(*parameter, given));
        let mut drawing = self.drawing.borrow_mut();
        match arguments.collect() {
            Some(arguments) if drawing.commands.len() < MOST_COMMANDS => {
                drawing.commands.push(DrawCommand { method, arguments });
            }
            _ => drawing.is_partial = true,
        }
    }
}

/// What a script gave for `parameter`, in the type that the engine turns it into.
///
/// A script may pass an int for a float, or a plain array for a packed one. `None` if no file can
/// hold the value.
fn argument(parameter: DrawParameter, given: &Variant) -> Option<DrawArgument> {
    use DrawParameter as Takes;
    let wanted = match parameter {
        Takes::Resource(_) => return Some(DrawArgument::Resource(given.clone())),
        // A font takes a character by its number, and a canvas item as text.
        Takes::Text if given.get_type() == VariantType::INT => {
            let letter = char::from_u32(given.try_to().ok()?)?;
            return Some(DrawArgument::Plain(Value::String(letter.into())));
        }
        Takes::Text => VariantType::STRING,
        Takes::Point | Takes::Factor => VariantType::VECTOR2,
        Takes::Rectangle => VariantType::RECT2,
        Takes::Transform => VariantType::TRANSFORM2D,
        Takes::Color => VariantType::COLOR,
        Takes::Number | Takes::Oversampling => VariantType::FLOAT,
        Takes::Flag => VariantType::BOOL,
        Takes::Whole(..) => VariantType::INT,
        Takes::Points | Takes::Outline => VariantType::PACKED_VECTOR2_ARRAY,
        Takes::Colors => VariantType::PACKED_COLOR_ARRAY,
    };
    let value = if given.get_type() == wanted {
        to_value(given)
    } else {
        to_value(&godot::global::type_convert(given, wanted.ord.into()))
    };
    Some(DrawArgument::Plain(match value.ok()? {
        // A `Vector4` has the same numbers, and unlike a `Rect2` it can be a curve.
        Value::Floats(FloatShape::Rect2, numbers) => Value::Floats(FloatShape::Vector4, numbers),
        value => value,
    }))
}

impl StandIn for DrawMethod {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        if let (Some(log), Some(id)) = (LOG.with_borrow(Weak::upgrade), call.object_id())
            // A command keeps a `'static` reference to its method, which `self` is not known to be.
            && let (Some(item), Some(method)) = (log.open(id), DrawMethod::named(self.name))
        {
            item.add(method, call.arguments.iter().copied());
        }
        call.original()
    }
}

/// A row of [`OF_RESOURCES`]: the method that is heard, and the name of the command that is stored
/// for it.
struct ResourceCommand(HeardMethod, &'static str);

impl StandIn for ResourceCommand {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        if let Some(log) = LOG.with_borrow(Weak::upgrade)
            && let Some(item) = log.open_with_rid(call.arguments.first())
            && let Some(method) = DrawMethod::named(self.1)
        {
            let resource = call.object::<Resource>().to_variant();
            let others = call.arguments[1..].iter().copied();
            item.add(method, std::iter::once(&resource).chain(others));
        }
        call.original()
    }
}

/// Stands in for each of [`UNHELD`].
fn draw_unheld(call: &ScriptCall) -> Variant {
    if let Some(log) = LOG.with_borrow(Weak::upgrade)
        && let Some(item) = log.open_with_rid(call.arguments.first())
    {
        item.drawing.borrow_mut().is_partial = true;
    }
    call.original()
}
