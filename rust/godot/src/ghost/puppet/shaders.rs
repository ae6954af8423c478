//! The shaders of the ghost styles.
//!
//! Both draw the outline, whose width is in pixels for a view 540 high, and grows with a higher
//! one. Comments inside the strings are part of the shaders' code.

use godot::classes::{ResourceLoader, Shader, ShaderMaterial};
use godot::prelude::*;

use super::ghost_material::StylePreset;

/// For a canvas group. A light line inside a dark one shows on any background. `COLOR` comes in as
/// the tint, `has_outline` turns the lines on, and `is_flat` fills the body with the tint alone.
///
/// Under Compatibility the group's buffer has two bits of alpha, so a soft edge arrives in four
/// steps. There the steps are smoothed, and only an edge of more than one step gets a line. The
/// smoothing's taps lie on a spiral, each 2.39996 radians from the last: the golden angle. A sixth
/// is half a step.
const GROUP: &str = "shader_type canvas_item;
render_mode unshaded;
uniform sampler2D group : hint_screen_texture, repeat_disable, filter_nearest;
uniform bool is_flat;
uniform bool has_outline;

float coverage_around(vec2 at, vec2 reach) {
	float most = 0.0;
	for (int turn = 0; turn < 8; turn++) {
		float angle = float(turn) * PI / 4.0;
		most = max(most, textureLod(group, at + round(vec2(cos(angle), sin(angle))) * reach, 0.0).a);
	}
	return most;
}

// The mean of a disc, less what lies across a hard edge, kept to the values that round to this
// pixel's step. The colour has ten bits and is premultiplied, so it is a lower bound.
float smoothed_coverage(vec4 body, vec2 at, vec2 reach) {
	float sum = body.a;
	float count = 1.0;
	for (int tap = 0; tap < 24; tap++) {
		float angle = float(tap) * 2.39996;
		vec2 offset = vec2(cos(angle), sin(angle)) * sqrt(float(tap) + 0.5) * 1.8;
		float other = textureLod(group, at + offset * reach, 0.0).a;
		float weight = step(abs(other - body.a), 0.5);
		sum += other * weight;
		count += weight;
	}
	float mean = clamp(sum / count, body.a - 1.0 / 6.0, body.a + 1.0 / 6.0);
	return max(mean, max(body.r, max(body.g, body.b)));
}

void fragment() {
	vec4 body = textureLod(group, SCREEN_UV, 0.0);
	vec2 reach = SCREEN_PIXEL_SIZE * max(1.0, round(1.0 / (SCREEN_PIXEL_SIZE.y * 540.0)));
	float near = has_outline ? coverage_around(SCREEN_UV, reach) : 0.0;
	float far = has_outline ? coverage_around(SCREEN_UV, 2.0 * reach) : 0.0;
	float light = clamp(near - body.a, 0.0, 1.0);
	float dark = clamp(far - max(near, body.a), 0.0, 1.0);
	float line = min(1.0, COLOR.a * 1.5);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	line *= step(0.5, max(near, far) - body.a);
	body.a = smoothed_coverage(body, SCREEN_UV, reach);
#endif
	vec3 color = is_flat ? vec3(body.a) : body.rgb;
	float alpha = body.a * COLOR.a + (light + dark) * line;
	COLOR = vec4(COLOR.rgb * (color * COLOR.a + light * line) / max(alpha, 0.0001), alpha);
}
";

/// A pass that draws a mesh's back faces a little larger. The ghost's own depth hides all but a line.
const HULL: &str = "shader_type spatial;
render_mode unshaded, cull_front, depth_draw_never, shadows_disabled, fog_disabled;
uniform vec4 color : source_color;
uniform float width;

void vertex() {
	POSITION = PROJECTION_MATRIX * MODELVIEW_MATRIX * vec4(VERTEX, 1.0);
	vec2 outward = (PROJECTION_MATRIX * vec4(mat3(MODELVIEW_MATRIX) * NORMAL, 0.0)).xy * VIEWPORT_SIZE;
	float pixels = width * max(1.0, VIEWPORT_SIZE.y / 540.0);
	POSITION.xy += outward / max(length(outward), 0.001) * 2.0 * pixels / VIEWPORT_SIZE * POSITION.w;
}

void fragment() {
	ALBEDO = color.rgb;
	ALPHA = color.a;
}
";

/// Draws a canvas group in the style of `preset`.
pub(super) fn group_material(preset: StylePreset) -> Gd<ShaderMaterial> {
    let mut material = material("group", GROUP);
    let (is_flat, has_outline) = (
        preset == StylePreset::Silhouette,
        preset != StylePreset::Plain,
    );
    material.set_shader_parameter("has_outline", &has_outline.to_variant());
    material.set_shader_parameter("is_flat", &is_flat.to_variant());
    material
}

/// A pass that draws a line of `width` pixels around a mesh. The caller sets its parameter `color`.
pub(super) fn hull_material(width: f32) -> Gd<ShaderMaterial> {
    let mut material = material("hull", HULL);
    material.set_shader_parameter("width", &width.to_variant());
    material
}

/// A new material with the shader `code`. Godot compiles each `Shader` object anew, so ghosts share
/// one through the resource cache, under a path that is made from `name` and has no file.
fn material(name: &str, code: &str) -> Gd<ShaderMaterial> {
    let path = format!("res://.ghost_replay/{name}.gdshader");
    let cached = ResourceLoader::singleton().get_cached_ref(&path);
    let shader = cached
        .and_then(|cached| cached.try_cast().ok())
        .unwrap_or_else(|| {
            let mut shader = Shader::new_gd();
            shader.set_code(code);
            shader.take_over_path(&path);
            shader
        });
    let mut material = ShaderMaterial::new_gd();
    material.set_shader(&shader);
    material
}
