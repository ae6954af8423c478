//! The name above a ghost. It stands apart from the puppet, so that it neither turns nor mirrors.

use godot::classes::base_material_3d::BillboardMode;
use godot::classes::camera_3d::ProjectionType;
use godot::classes::canvas_item::TextureFilter;
use godot::classes::control::{GrowDirection, LayoutPreset};
use godot::classes::label_3d::DrawFlags;
use godot::classes::node::{AutoTranslateMode, PhysicsInterpolationMode};
use godot::classes::{AnimatedSprite2D, Label, Label3D, Polygon2D, Sprite2D, VisualInstance3D};
use godot::global::{HorizontalAlignment, VerticalAlignment};
use godot::prelude::*;

use crate::engine::spatial::Spatial;

/// A label's letters are this part of the view's height, whatever its resolution, zoom and distance.
const LINES_PER_VIEW: f32 = 30.0;
const SMALLEST_FONT: f32 = 9.0;
/// In a view lower than this, a game's own font is taken to be drawn on a grid of pixels.
const PIXEL_ART_HEIGHT: f32 = 400.0;
const GAP_PIXELS: f32 = 2.0;
const GAP_METRES: f32 = 0.15;

pub(super) struct NameLabel {
    /// The node that is moved: in 2D the text's parent, and in 3D the text itself.
    pub(super) anchor: Spatial,
    text: Gd<Node>,
    /// From the ghost's position to the label's.
    lift: Vector3,
    /// Not a number at first, so that the first one is always set.
    opacity: f32,
    /// The scale that a 3D label was last given.
    scale: f32,
}

impl NameLabel {
    /// A label that floats over the highest of `nodes`, as they stand around `focus` now.
    pub(super) fn new<'a>(focus: &Spatial, nodes: impl Iterator<Item = &'a Gd<Node>>) -> Self {
        let origin = focus.position().y;
        let view = focus.node().get_viewport();
        let height = view.as_ref().map_or(0.0, |it| it.get_visible_rect().size.y);
        let (anchor, mut text, lift) = match focus {
            Spatial::TwoD(_) => {
                let top = nodes.filter_map(top_2d).fold(origin, f32::min);
                let mut label = Label::new_alloc();
                label.set_horizontal_alignment(HorizontalAlignment::CENTER);
                label.set_anchors_preset(LayoutPreset::CENTER_BOTTOM);
                label.set_h_grow_direction(GrowDirection::BOTH);
                label.set_v_grow_direction(GrowDirection::BEGIN);
                let font = label.get_theme_font("font");
                let has_own_font = font.is_some_and(|it| !it.get_path().is_empty());
                // A pixel font is sharp only at the size that its game gave it.
                if !(has_own_font && height < PIXEL_ART_HEIGHT) {
                    let size = font_size(height);
                    label.add_theme_font_size_override("font_size", size);
                    label.add_theme_constant_override("outline_size", (size / 4).max(2));
                    // A level's nearest filter would break up the letters between two zooms.
                    label.set_texture_filter(TextureFilter::LINEAR);
                }
                label.set_physics_interpolation_mode(PhysicsInterpolationMode::INHERIT);
                let mut anchor = Node2D::new_alloc();
                anchor.add_child(&label);
                (
                    Spatial::TwoD(anchor),
                    label.upcast::<Node>(),
                    top - origin - GAP_PIXELS,
                )
            }
            Spatial::ThreeD(_) => {
                let top = nodes.filter_map(top_3d).fold(origin, f32::max);
                let mut label = Label3D::new_alloc();
                label.set_billboard_mode(BillboardMode::ENABLED);
                label.set_vertical_alignment(VerticalAlignment::BOTTOM);
                // The letters are a texture, which is sharpest at one texel for each pixel.
                let stretch = view.map_or(1.0, |it| it.get_final_transform().b.length());
                let pixels = (height * stretch).max(SMALLEST_FONT * LINES_PER_VIEW);
                let size = font_size(pixels);
                label.set_font_size(size);
                label.set_outline_size((size / 3).max(2));
                label.set_draw_flag(DrawFlags::FIXED_SIZE, true);
                // At a fixed size, a view of 90 degrees or an orthogonal one is two units high.
                label.set_pixel_size(2.0 / pixels);
                (
                    Spatial::ThreeD(label.clone().upcast()),
                    label.upcast(),
                    top - origin + GAP_METRES,
                )
            }
        };
        // A player's name is not a translation key.
        text.set_auto_translate_mode(AutoTranslateMode::DISABLED);
        text.set_name("Label");
        Self {
            anchor,
            text,
            lift: Vector3::UP * lift,
            opacity: f32::NAN,
            scale: 1.0,
        }
    }

    /// Draws it on these layers, and in 2D at this z index.
    pub(super) fn set_layers(&mut self, layers: u32, z_index: i32) {
        if let Spatial::TwoD(anchor) = &mut self.anchor {
            anchor.set_z_index(z_index);
        }
        if layers == 0 {
            return;
        }
        for mut node in [self.anchor.node(), self.text.clone()] {
            let property = layers_property(&node);
            node.set(property, &layers.to_variant());
        }
    }

    pub(super) fn set_text(&mut self, text: &GString) {
        self.text.set("text", &text.to_variant());
    }

    pub(super) fn set_opacity(&mut self, opacity: f32) {
        if std::mem::replace(&mut self.opacity, opacity) == opacity {
            return;
        }
        self.anchor.set_visible(opacity > 0.0);
        self.text
            .set("modulate", &Color::WHITE.with_alpha(opacity).to_variant());
        self.text.set(
            "outline_modulate",
            &Color::BLACK.with_alpha(opacity).to_variant(),
        );
    }

    /// Moves it over `focus`, at the same size on the screen whatever the camera does.
    pub(super) fn follow(&mut self, focus: &Spatial) {
        self.anchor.set_position(focus.position() + self.lift);
        if let Spatial::ThreeD(anchor) = &mut self.anchor
            && let Some(camera) = anchor.get_viewport().and_then(|it| it.get_camera_3d())
        {
            // A narrow lens would enlarge it.
            let scale = match camera.get_projection() {
                ProjectionType::PERSPECTIVE => (camera.get_fov().to_radians() / 2.0).tan(),
                _ => 1.0,
            };
            if std::mem::replace(&mut self.scale, scale) != scale {
                anchor.set_scale(Vector3::splat(scale));
            }
        }
        if let Spatial::TwoD(anchor) = &mut self.anchor
            && anchor.is_inside_tree()
        {
            // It keeps its size and stays upright on the screen, however the camera zooms and turns.
            let camera = anchor.get_canvas_transform();
            if camera.determinant().is_normal() {
                anchor.set_scale(Vector2::new(
                    1.0 / camera.a.length(),
                    1.0 / camera.b.length(),
                ));
                anchor.set_rotation(-camera.a.angle());
            }
        }
    }
}

fn font_size(view_height: f32) -> i32 {
    (view_height / LINES_PER_VIEW).max(SMALLEST_FONT).round() as i32
}

/// The global y of the top of a sprite or a polygon.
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
