//! The name above a ghost. It stands apart from the puppet, so that it neither turns nor mirrors.
//!
//! It has one size on the screen whatever the camera does, and makes way for other ghosts' names on the
//! core's [`LabelBoard`].
//!
//! A label is sized when its view's height changes, and placed on each step. How far it floats
//! above the ghost is measured once, when it is made.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ghost_core::ghost::label_board::{LabelBoard, LabelBox, LabelId};
use godot::classes::base_material_3d::BillboardMode;
use godot::classes::camera_3d::ProjectionType;
use godot::classes::canvas_item::TextureFilter;
use godot::classes::control::{GrowDirection, LayoutPreset};
use godot::classes::label_3d::DrawFlags;
use godot::classes::node::{AutoTranslateMode, PhysicsInterpolationMode};
use godot::classes::{
    AnimatedSprite2D, Label, Label3D, Polygon2D, Sprite2D, ThemeDb, Viewport, VisualInstance3D,
};
use godot::global::{HorizontalAlignment, VerticalAlignment};
use godot::prelude::*;

use super::Interpolation;
use crate::engine::spatial::Spatial;

/// So many lines of a label's letters would fill the view's height, whatever its resolution, zoom
/// and distance.
const LINES_PER_VIEW: f32 = 30.0;
/// In pixels. Smaller letters cannot be read.
const SMALLEST_FONT: f32 = 9.0;
/// In a view fewer pixels high than this, a game's own font is taken to be drawn on a grid of
/// pixels.
const PIXEL_ART_HEIGHT: f32 = 400.0;
/// Between the top of a 2D ghost and its label.
const GAP_PIXELS: f32 = 2.0;
/// Between the top of a 3D ghost and its label.
const GAP_METRES: f32 = 0.15;

/// The labels of all views. A player may be freed on any thread.
static BOARD: Mutex<LabelBoard> = Mutex::new(LabelBoard::new());

/// Locks the board, also after a panic under the lock.
fn board() -> MutexGuard<'static, LabelBoard> {
    BOARD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The node that has the letters.
enum LabelText {
    /// A control takes no part in a 2D level's transforms, so it hangs under the anchor.
    TwoD(Gd<Label>),
    ThreeD(Gd<Label3D>),
}

/// One ghost's name. Dropping it gives up its place on the board, and does not free its nodes.
pub(super) struct NameLabel {
    /// The node that is moved: in 2D the text's parent, and in 3D the text itself.
    pub(super) anchor: Spatial,
    text: LabelText,
    /// Its name on the board, with the view that it was last placed in.
    id: LabelId,
    /// From the ghost's position to the label's.
    rise: Vector3,
    /// The height of the view that the letters were sized for. Not a number at first, so that they
    /// are sized.
    view_height: f32,
    /// The text's width and height, in the units of that view.
    size: Vector2,
    /// The opacity that it was last given. Not a number at first, so that the first one is always
    /// set.
    opacity: f32,
    /// The scale and the rotation that last made up for the camera's. 3D uses only the scale's x.
    correction: (Vector2, f32),
}

impl NameLabel {
    /// A label that floats over the highest of `nodes`, as they stand around `focus` now. The
    /// caller adds its `anchor` to the tree.
    pub(super) fn new<'a>(
        text: &GString,
        focus: &Spatial,
        nodes: impl Iterator<Item = &'a Gd<Node>>,
    ) -> Self {
        /// Numbers the labels as they are made. On the board, a later one makes way for an earlier
        /// one.
        static BIRTHS: AtomicU64 = AtomicU64::new(0);
        let origin = focus.position().y;
        let (anchor, node, rise) = match focus {
            Spatial::TwoD(_) => {
                // In 2D y points down, so the top is the least.
                let top = nodes.filter_map(top_2d).fold(origin, f32::min);
                let mut label = Label::new_alloc();
                label.set_horizontal_alignment(HorizontalAlignment::CENTER);
                label.set_anchors_preset(LayoutPreset::CENTER_BOTTOM);
                label.set_h_grow_direction(GrowDirection::BOTH);
                label.set_v_grow_direction(GrowDirection::BEGIN);
                label.set_physics_interpolation_mode(PhysicsInterpolationMode::INHERIT);
                let mut anchor = Node2D::new_alloc();
                anchor.add_child(&label);
                let rise = top - origin - GAP_PIXELS;
                (Spatial::TwoD(anchor), LabelText::TwoD(label), rise)
            }
            Spatial::ThreeD(_) => {
                let top = nodes.filter_map(top_3d).fold(origin, f32::max);
                let mut label = Label3D::new_alloc();
                label.set_billboard_mode(BillboardMode::ENABLED);
                label.set_vertical_alignment(VerticalAlignment::BOTTOM);
                label.set_draw_flag(DrawFlags::FIXED_SIZE, true);
                let anchor = Spatial::ThreeD(label.clone().upcast());
                (anchor, LabelText::ThreeD(label), top - origin + GAP_METRES)
            }
        };
        // A player's name is not a translation key.
        node.node()
            .set_auto_translate_mode(AutoTranslateMode::DISABLED);
        node.node().set_name("Label");
        node.node().set("text", &text.to_variant());
        Self {
            anchor,
            text: node,
            id: LabelId {
                view: 0,
                birth: BIRTHS.fetch_add(1, Ordering::Relaxed),
            },
            rise: Vector3::UP * rise,
            view_height: f32::NAN,
            size: Vector2::ZERO,
            opacity: f32::NAN,
            correction: (Vector2::ONE, 0.0),
        }
    }

    /// A game can free either node.
    pub(super) fn is_alive(&self) -> bool {
        match &self.text {
            LabelText::TwoD(label) => label.is_instance_valid() && self.anchor.is_alive(),
            LabelText::ThreeD(label) => label.is_instance_valid(),
        }
    }

    /// Draws it on these layers, unless they are 0, and in 2D at this z index.
    pub(super) fn set_layers(&mut self, layers: u32, z_index: i32) {
        if let Spatial::TwoD(anchor) = &mut self.anchor {
            anchor.set_z_index(z_index);
        }
        if layers == 0 {
            return;
        }
        for mut node in [self.anchor.node(), self.text.node()] {
            let property = layers_property(&node);
            node.set(property, &layers.to_variant());
        }
    }

    /// Moves it over `focus`. It is hidden at an opacity of 0, and while other names leave it no room.
    pub(super) fn follow(&mut self, focus: &Spatial, opacity: f32, interpolation: Interpolation) {
        let mut position = focus.position() + self.rise;
        // A label that has faded out takes no place on the board.
        let view = match &self.anchor {
            _ if opacity <= 0.0 => None,
            Spatial::TwoD(anchor) => anchor.get_viewport(),
            Spatial::ThreeD(anchor) => anchor.get_viewport(),
        };
        let placed = match view {
            Some(view) => self.place_in(&view, position),
            None => self.place_unseen(position),
        };
        position = placed.unwrap_or(position);
        self.anchor.set_position(position);
        let was_hidden = self.opacity <= 0.0;
        self.set_opacity(if placed.is_some() { opacity } else { 0.0 });
        // The engine does not follow a hidden node, and would slide it in from where it was hidden.
        if interpolation == Interpolation::Reset || (was_hidden && self.opacity > 0.0) {
            self.anchor.node().reset_physics_interpolation();
        }
    }

    /// Gives up its place among the names that show.
    pub(super) fn release_place(&self) {
        board().release(self.id);
    }

    /// For a label that nobody sees, and that is thus in no other's way. It goes where it was meant to.
    fn place_unseen(&self, position: Vector3) -> Option<Vector3> {
        self.release_place();
        Some(position)
    }

    /// Suits the label to `view`, and returns where it goes instead of the global `position`.
    /// `None` if other labels leave it no room.
    fn place_in(&mut self, view: &Gd<Viewport>, position: Vector3) -> Option<Vector3> {
        let area = view.get_visible_rect();
        if std::mem::replace(&mut self.view_height, area.size.y) != area.size.y {
            self.size = self.text.fit_to(view);
        }
        match &mut self.anchor {
            Spatial::TwoD(anchor) => {
                let camera = anchor.get_canvas_transform();
                if !camera.determinant().is_normal() {
                    return self.place_unseen(position);
                }
                // It keeps its size and stays upright on the screen, however the camera zooms and turns.
                let scale = Vector2::new(1.0 / camera.a.length(), 1.0 / camera.b.length());
                let correction = (scale, -camera.a.angle());
                if std::mem::replace(&mut self.correction, correction) != correction {
                    anchor.set_scale(scale);
                    anchor.set_rotation(correction.1);
                }
                let foot = camera * Vector2::new(position.x, position.y);
                let lift = Vector2::UP * self.claim(view, area, foot)?;
                let shift = camera.affine_inverse().basis_xform(lift);
                Some(position + Vector3::new(shift.x, shift.y, 0.0))
            }
            Spatial::ThreeD(anchor) => {
                let Some(camera) = view.get_camera_3d() else {
                    return self.place_unseen(position);
                };
                // A narrow lens would enlarge it.
                let scale = match camera.get_projection() {
                    ProjectionType::PERSPECTIVE => (camera.get_fov().to_radians() / 2.0).tan(),
                    _ => 1.0,
                };
                if std::mem::replace(&mut self.correction.0.x, scale) != scale {
                    anchor.set_scale(Vector3::splat(scale));
                }
                let eye = camera.get_camera_transform();
                // How far it is in front of the camera, which looks down its negative z axis.
                let depth = (eye.origin - position).dot(eye.basis.col_c());
                // Godot logs an error for a point that is level with the camera.
                if !(1e-3..f32::MAX).contains(&depth) {
                    return self.place_unseen(position);
                }
                let foot = camera.unproject_position(position);
                let lift = self.claim(view, area, foot)?;
                if lift == 0.0 {
                    return Some(position);
                }
                Some(camera.project_position(foot + Vector2::UP * lift, depth))
            }
        }
    }

    /// Asks the board for the place at `foot` in `view`, which shows `area`. Returns how many
    /// pixels higher the label has to go, or `None` if there is no room.
    fn claim(&mut self, view: &Gd<Viewport>, area: Rect2, foot: Vector2) -> Option<f32> {
        let (view, mut board) = (view.instance_id().to_i64().cast_unsigned(), board());
        // The board holds only what can be seen, which bounds its work however many ghosts there are.
        let is_in_view = area.grow(self.size.x.max(self.size.y)).contains_point(foot);
        if self.id.view != view || !is_in_view {
            board.release(self.id);
            self.id.view = view;
        }
        if !is_in_view {
            return Some(0.0);
        }
        let [foot, size] = [foot, self.size].map(|it| it.to_array().into());
        board.claim(self.id, LabelBox { foot, size })
    }

    /// 0 hides it. Nothing is set if the opacity is the same as the last.
    fn set_opacity(&mut self, opacity: f32) {
        if std::mem::replace(&mut self.opacity, opacity) == opacity {
            return;
        }
        self.anchor.set_visible(opacity > 0.0);
        match &mut self.text {
            _ if opacity <= 0.0 => {}
            LabelText::TwoD(label) => label.set_modulate(Color::WHITE.with_alpha(opacity)),
            // Each of these has the label's mesh built again.
            LabelText::ThreeD(label) if label.get_modulate().a != opacity => {
                label.set_modulate(Color::WHITE.with_alpha(opacity));
                label.set_outline_modulate(Color::BLACK.with_alpha(opacity));
            }
            LabelText::ThreeD(_) => {}
        }
    }
}

impl Drop for NameLabel {
    fn drop(&mut self) {
        self.release_place();
    }
}

impl LabelText {
    fn node(&self) -> Gd<Node> {
        match self {
            Self::TwoD(label) => label.clone().upcast(),
            Self::ThreeD(label) => label.clone().upcast(),
        }
    }

    /// Sizes the letters for `view`, and returns how much of it they cover.
    fn fit_to(&mut self, view: &Gd<Viewport>) -> Vector2 {
        let height = view.get_visible_rect().size.y;
        match self {
            Self::TwoD(label) => {
                let font = label.get_theme_font("font");
                let has_own_font = font.is_some_and(|it| !it.get_path().is_empty());
                // A pixel font is sharp only at the size that its game gave it.
                if has_own_font && height < PIXEL_ART_HEIGHT {
                    label.remove_theme_font_size_override("font_size");
                    label.remove_theme_constant_override("outline_size");
                    label.set_texture_filter(TextureFilter::PARENT_NODE);
                } else {
                    let size = font_size(height);
                    label.add_theme_font_size_override("font_size", size);
                    label.add_theme_constant_override("outline_size", (size / 4).max(2));
                    // A level's nearest filter would break up the letters between two zooms.
                    label.set_texture_filter(TextureFilter::LINEAR);
                }
                label.get_minimum_size()
            }
            Self::ThreeD(label) => {
                // The letters are a texture, which is sharpest at one texel for each pixel.
                let stretch = view.get_final_transform().b.length();
                let pixels = (height * stretch).max(SMALLEST_FONT * LINES_PER_VIEW);
                let size = font_size(pixels);
                label.set_font_size(size);
                label.set_outline_size((size / 3).max(2));
                // At a fixed size, a view of 90 degrees or an orthogonal one is two units high.
                label.set_pixel_size(2.0 / pixels);
                // The label knows its own size only after its next drawing.
                let font = ThemeDb::singleton().get_fallback_font();
                let text = label.get_text();
                let texels = font.map(|it| {
                    it.get_multiline_string_size_ex(&text)
                        .font_size(size)
                        .done()
                });
                texels.unwrap_or_default() * height / pixels
            }
        }
    }
}

/// The size of letters that suits a view of this many pixels.
fn font_size(view_height: f32) -> i32 {
    (view_height / LINES_PER_VIEW).max(SMALLEST_FONT).round() as i32
}

/// The global y of the top of a sprite or a polygon. Other classes are not measured.
fn top_2d(node: &Gd<Node>) -> Option<f32> {
    let bounds = match_class! { node.clone(),
        sprite @ Sprite2D => sprite.get_rect(),
        sprite @ AnimatedSprite2D => {
            let frames = sprite.get_sprite_frames().filter(|frames| frames.has_animation(&sprite.get_animation()))?;
            let size = frames.get_frame_texture(&sprite.get_animation(), sprite.get_frame())?.get_size();
            Rect2::new(sprite.get_offset() - if sprite.is_centered() { size / 2.0 } else { Vector2::ZERO }, size)
        },
        polygon @ Polygon2D => {
            polygon.get_polygon().as_slice().iter().fold(Rect2::default(), |bounds, &point| bounds.expand(point))
        },
        _ => return None,
    };
    let item = node.clone().try_cast::<Node2D>().ok()?;
    Some((item.get_global_transform() * bounds).position.y)
}

/// The global y of the top of a 3D node's bounding box.
fn top_3d(node: &Gd<Node>) -> Option<f32> {
    let visual = node.clone().try_cast::<VisualInstance3D>().ok()?;
    Some((visual.get_global_transform() * visual.get_aabb()).end().y)
}

/// The property that says which cameras or viewports see a node.
pub(super) fn layers_property(node: &Gd<Node>) -> &'static str {
    if node.is_class("CanvasItem") {
        "visibility_layer"
    } else {
        "layers"
    }
}
