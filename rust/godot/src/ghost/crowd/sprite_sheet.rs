//! Reads a character's sprite, so that a crowd can draw its frames from one texture.
//!
//! A run does not say which frame shows. It has the sprite's own channels where the game set them, and
//! only an animation's name and time where an `AnimationPlayer` did. So the live character is read once
//! into the core's [`SpriteModel`], from which the core works out each ghost's frames.
//!
//! Every frame is drawn on one rectangle. The positions and scales of the nodes between the root
//! and the sprite are taken at rest, and their rotations are ignored. Of an animation, only a value
//! track on the sprite's `frame` or `frame_coords` is followed.

use ghost_core::ghost::crowd::sprite::{FrameKeys, SpriteModel, SpritePose};
use ghost_core::scene::channel_name::channel;
use ghost_core::scene::classes::CopyScope;
use godot::classes::animation::{LoopMode, TrackType};
use godot::classes::image::Format;
use godot::classes::{
    AnimatedSprite2D, AnimationPlayer, AtlasTexture, Image, ImageTexture, Sprite2D, Texture2D,
};
use godot::prelude::*;

use crate::kinds::track_target;
use crate::scene::{CharacterRest, SceneBlueprint, SceneLibrary};

/// All the frames of one sprite, as parts of a single texture.
pub(super) struct SpriteSheet {
    /// Which channels and animations choose the frame, and which mirror it.
    pub(super) model: SpriteModel,
    /// The sprite's own sheet, or one that its frames were copied into.
    pub(super) texture: Gd<Texture2D>,
    /// The rectangle that is drawn, in the space of the character's root.
    pub(super) quad: Rect2,
    /// Each frame's part of the texture, in pixels. There is at least one.
    frames: Vec<Rect2>,
    /// In pixels. It is kept here, as it is needed for each ghost in each picture.
    texture_size: Vector2,
}

impl SpriteSheet {
    /// Reads the whole character that `sprite` is a part of, which may run its scripts. `None`
    /// unless `sprite` is a `Sprite2D` or an `AnimatedSprite2D` with a picture.
    pub(super) fn read(sprite: &Gd<Node2D>) -> Option<Self> {
        // Channels are named from the recorder's target, and leave out what is at rest.
        let root = recorded_root(sprite);
        let live = SceneBlueprint::of_node(&root).visible_parts(CopyScope::Character, &[]);
        let (nodes, rest) = (
            live.nodes(),
            CharacterRest::of(&root, &live, &SceneLibrary::default()),
        );
        let (key, _) = nodes
            .iter()
            .find(|(_, node)| node.instance_id() == sprite.instance_id())?;
        let at_rest = |key: &str, name: &str| rest.get(key, &name.into()).unwrap_or_default();
        let mut model = SpriteModel {
            key: key.clone(),
            rest: (
                at_rest(key, "animation")
                    .try_to_relaxed::<GString>()
                    .unwrap_or_default()
                    .to_string(),
                at_rest(key, "frame").try_to().unwrap_or(0),
            ),
            mirrors: vec![(channel(key, "flip_h"), at_rest(key, "flip_h").booleanize())],
            ..SpriteModel::default()
        };
        // The root's own scale is in its pose. Those below it are taken at rest, and may only flip.
        let (mut scale, mut center) = (Vector2::ONE, Vector2::ZERO);
        for (key, node) in nodes.iter().skip(1) {
            if node.is_ancestor_of(sprite) || node.instance_id() == sprite.instance_id() {
                let own = at_rest(key, "scale").try_to().unwrap_or(Vector2::ONE);
                center += scale * at_rest(key, "position").try_to().unwrap_or(Vector2::ZERO);
                scale *= own.abs();
                model.mirrors.push((channel(key, "scale"), own.x < 0.0));
            } else if let Ok(player) = node.clone().try_cast::<AnimationPlayer>() {
                model
                    .players
                    .push((key.clone(), frame_keys(&player, sprite)));
            }
        }
        let (texture, frames) = match_class! { sprite.clone(),
            sheet @ Sprite2D => sheet_frames(&sheet, &mut model)?,
            animated @ AnimatedSprite2D => animated_frames(&animated, &mut model)?,
            _ => return None,
        };
        let size = frames.first()?.size;
        let corner = at_rest(key, "offset").try_to().unwrap_or(Vector2::ZERO)
            - if sprite.get("centered").booleanize() {
                size / 2.0
            } else {
                Vector2::ZERO
            };
        Some(Self {
            model,
            quad: Rect2::new(center + corner * scale, size * scale),
            texture_size: texture.get_size(),
            texture,
            frames,
        })
    }

    /// An instance's custom data: the corner and the size of its frame in the texture, from 0 to 1.
    /// A mirrored one runs from right to left.
    pub(super) fn custom_data(&self, pose: SpritePose) -> [f32; 4] {
        // A frame that has no texture is left out of the sheet, so a run can name one too many.
        let frame = self
            .frames
            .get(pose.frame as usize)
            .unwrap_or(&self.frames[0]);
        let (corner, size) = (
            frame.position / self.texture_size,
            frame.size / self.texture_size,
        );
        match pose.is_mirrored {
            true => [corner.x + size.x, corner.y, -size.x, size.y],
            false => [corner.x, corner.y, size.x, size.y],
        }
    }
}

/// The texture that the renderer has for `texture`, and the part of it that is shown, in pixels. An
/// `AtlasTexture` is followed to its atlas, which may be one itself.
pub(super) fn atlas_region(texture: &Gd<Texture2D>) -> (Gd<Texture2D>, Rect2) {
    let part = texture.clone().try_cast::<AtlasTexture>().ok();
    match part.and_then(|part| Some((part.get_atlas()?, part.get_region()))) {
        Some((atlas, region)) if region.has_area() => {
            let (whole, outer) = atlas_region(&atlas);
            (
                whole,
                Rect2::new(outer.position + region.position, region.size),
            )
        }
        _ => (
            texture.clone(),
            Rect2::new(Vector2::ZERO, texture.get_size()),
        ),
    }
}

/// The target of the nearest recorder above the sprite, or else the root of the sprite's scene.
fn recorded_root(sprite: &Gd<Node2D>) -> Gd<Node> {
    let sprite = sprite.clone().upcast::<Node>();
    let above = || std::iter::successors(Some(sprite.clone()), |node| node.get_parent());
    // A `scope` of 0 is a character's. A level's recorder names its channels from the level.
    let has_recorder = |node: &Gd<Node>| {
        node.get_children()
            .iter_shared()
            .any(|child| child.is_class("GhostRecorder") && !child.get("scope").booleanize())
    };
    let holder = above()
        .find(has_recorder)
        .or_else(|| sprite.get_owner())
        .or_else(|| sprite.get_parent())
        .unwrap_or_else(|| sprite.clone());
    let part = SceneBlueprint::of_node(&holder).recorded_part(CopyScope::Character);
    part.node().cloned().unwrap_or(holder)
}

/// A `Sprite2D`'s texture and the cells of its grid. `model` gets them as one nameless animation.
fn sheet_frames(
    sprite: &Gd<Sprite2D>,
    model: &mut SpriteModel,
) -> Option<(Gd<Texture2D>, Vec<Rect2>)> {
    let (texture, mut whole) = atlas_region(&sprite.get_texture()?);
    if sprite.is_region_enabled() {
        whole = Rect2::new(
            whole.position + sprite.get_region_rect().position,
            sprite.get_region_rect().size,
        );
    }
    let (columns, rows) = (sprite.get_hframes(), sprite.get_vframes());
    let size = whole.size / Vector2::new(columns as f32, rows as f32);
    let frame = |index: i32| {
        Rect2::new(
            whole.position
                + size * Vector2::new((index % columns) as f32, (index / columns) as f32),
            size,
        )
    };
    model
        .animations
        .insert(String::new(), (0, (columns * rows) as u32));
    Some((texture, (0..columns * rows).map(frame).collect()))
}

/// The frames of all animations, one after another. `model` is told where each animation's are.
/// They are copied into a new texture only if they differ in texture or size.
fn animated_frames(
    sprite: &Gd<AnimatedSprite2D>,
    model: &mut SpriteModel,
) -> Option<(Gd<Texture2D>, Vec<Rect2>)> {
    let (sheet, mut textures) = (sprite.get_sprite_frames()?, Vec::new());
    for name in sheet.get_animation_names().as_slice() {
        let (title, first) = (StringName::from(name), textures.len());
        textures.extend(
            (0..sheet.get_frame_count(&title))
                .filter_map(|index| sheet.get_frame_texture(&title, index)),
        );
        model.animations.insert(
            name.to_string(),
            (first as u32, (textures.len() - first) as u32),
        );
    }
    let regions: Vec<_> = textures.iter().map(atlas_region).collect();
    let (first, size) = regions
        .first()
        .map(|(texture, region)| (texture.clone(), region.size))?;
    if regions
        .iter()
        .all(|(texture, region)| *texture == first && region.size == size)
    {
        return Some((
            first,
            regions.into_iter().map(|(_, region)| region).collect(),
        ));
    }
    packed(&textures)
}

/// Copies frames that are textures of their own into one, each in the middle of an equal cell.
fn packed(textures: &[Gd<Texture2D>]) -> Option<(Gd<Texture2D>, Vec<Rect2>)> {
    let sizes = textures
        .iter()
        .map(|texture| texture.get_size().to_vector2i());
    // A pixel all round keeps a filter from reaching into the next frame.
    let cell = sizes.fold(Vector2i::ZERO, Vector2i::coord_max) + Vector2i::splat(2);
    // The cells form a square, with this many along each side.
    let side = (textures.len() as f64).sqrt().ceil() as i32;
    let mut sheet = Image::create_empty(cell.x * side, cell.y * side, false, Format::RGBA8)?;
    let mut frames = Vec::new();
    for (index, texture) in (0..).zip(textures) {
        let corner = cell * Vector2i::new(index % side, index / side);
        frames.push(Rect2i::new(corner, cell).to_rect2());
        // The image is duplicated before it is converted, as the texture may hand out its own.
        if let Some(mut image) = texture.get_image().map(|image| image.duplicate_resource()) {
            image.decompress();
            image.convert(Format::RGBA8);
            sheet.blit_rect(
                &image,
                Rect2i::new(Vector2i::ZERO, image.get_size()),
                corner + (cell - image.get_size()) / 2,
            );
        }
    }
    Some((ImageTexture::create_from_image(&sheet)?.upcast(), frames))
}

/// The name and the keyframes of each of the player's animations that sets the sprite's frame. Only
/// the first such track of an animation is read, and only a linear loop counts as a loop.
fn frame_keys(player: &Gd<AnimationPlayer>, sprite: &Gd<Node2D>) -> Vec<(String, FrameKeys)> {
    let columns = sprite.get("hframes").try_to::<i64>().unwrap_or(1);
    let keys_of = |name: &GString| {
        let animation = player.get_animation(&StringName::from(name))?;
        let track = (0..animation.get_track_count()).find(|&track| {
            let path = animation.track_get_path(track);
            animation.track_get_type(track) == TrackType::VALUE
                && ["frame", "frame_coords"]
                    .contains(&path.get_concatenated_subnames().to_string().as_str())
                && track_target(&player.clone().upcast(), &path)
                    .is_some_and(|node| node.instance_id() == sprite.instance_id())
        })?;
        let keys = (0..animation.track_get_key_count(track)).map(|key| {
            let value = animation.track_get_key_value(track, key);
            let from_coords = value
                .try_to::<Vector2i>()
                .map(|at| i64::from(at.y) * columns + i64::from(at.x));
            (
                animation.track_get_key_time(track, key),
                from_coords.or_else(|_| value.try_to()).unwrap_or(0),
            )
        });
        let length = f64::from(animation.get_length());
        let period =
            (animation.get_loop_mode() == LoopMode::LINEAR && length > 0.0).then_some(length);
        Some((
            name.to_string(),
            FrameKeys {
                period,
                keys: keys.collect(),
            },
        ))
    };
    player
        .get_animation_list()
        .as_slice()
        .iter()
        .filter_map(keys_of)
        .collect()
}
