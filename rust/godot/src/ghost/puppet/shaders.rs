//! The shaders of the ghost styles.

use godot::classes::{ResourceLoader, Shader, ShaderMaterial};
use godot::prelude::*;

/// For a canvas group. A light line inside a dark one shows on any background.
const GROUP: &str = "shader_type canvas_item;
render_mode unshaded;
uniform sampler2D group : hint_screen_texture, repeat_disable, filter_nearest;
uniform bool is_flat;

float coverage_around(vec2 at, vec2 reach) {
	float most = 0.0;
	for (int turn = 0; turn < 8; turn++) {
		float angle = float(turn) * PI / 4.0;
		most = max(most, textureLod(group, at + round(vec2(cos(angle), sin(angle))) * reach, 0.0).a);
	}
	return most;
}

void fragment() {
	vec4 body = textureLod(group, SCREEN_UV, 0.0);
	vec3 color = is_flat ? vec3(body.a) : body.rgb;
	vec2 reach = SCREEN_PIXEL_SIZE * max(1.0, round(1.0 / (SCREEN_PIXEL_SIZE.y * 540.0)));
	float near = coverage_around(SCREEN_UV, reach);
	float light = clamp(near - body.a, 0.0, 1.0);
	float dark = clamp(coverage_around(SCREEN_UV, 2.0 * reach) - max(near, body.a), 0.0, 1.0);
	float line = min(1.0, COLOR.a * 1.5);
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

/// Outlines a canvas group, and with `is_flat` fills it with its tint.
pub(super) fn group_material(is_flat: bool) -> Gd<ShaderMaterial> {
    let mut material = material("group", GROUP);
    material.set_shader_parameter("is_flat", &is_flat.to_variant());
    material
}

/// A line of `width` pixels around a mesh, in the parameter `color`.
pub(super) fn hull_material(width: f32) -> Gd<ShaderMaterial> {
    let mut material = material("hull", HULL);
    material.set_shader_parameter("width", &width.to_variant());
    material
}

/// Godot compiles each `Shader` object anew, so ghosts share one through the resource cache.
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
