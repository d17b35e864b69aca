"""The programs that the graphics card runs, in GLSL."""

from tumble.rendering.palette import DARK

_INPUTS = """#version 330
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;  // For a line, its other end.
layout(location = 2) in vec2 uv;      // For a line, x is the side.
layout(location = 3) in mat4 instance;  // Three rows of a matrix, then a colour.
uniform mat4 camera;
vec4 placed(vec3 point) { return vec4((vec4(point, 1) * instance).xyz, 1); }
"""

# As `palette.brightness` and `palette.DARK`. Such colours get lighter edges, not darker.
_DARK = f"""
bool is_dark(vec3 c) {{
    return dot(c, vec3(0.3, 0.6, 0.1)) + max(c.r, max(c.g, c.b)) < {2 * DARK / 255};
}}
"""

_AIR = """
uniform mat4 upright;  // From the world's axes to those in which y is up.
vec3 raised(vec3 way) { return (upright * vec4(way, 0)).xyz; }
const vec3 HORIZON = vec3(0.60, 0.68, 0.79), ZENITH = vec3(0.20, 0.35, 0.62);
const vec3 NADIR = vec3(0.17, 0.21, 0.30);
vec3 sky(vec3 way) {
    way = raised(way);
    return mix(HORIZON, way.y > 0 ? ZENITH : NADIR, 1 - exp(way.y > 0 ? -5 * way.y : 2 * way.y));
}
"""

_SOLID = """
out vec3 point, facing, own_point;
out vec2 texel;
flat out vec4 tint;
void main() {
    mat3 m = mat3(instance);
    // Cofactors keep normals true under any stretch.
    facing = normal * mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    point = placed(position).xyz, own_point = position, texel = uv, tint = instance[3];
    gl_Position = camera * vec4(point, 1);
}
"""

_PAINT = """#version 330
in vec3 point, facing, own_point;
in vec2 texel;
flat in vec4 tint;
out vec4 color;
uniform sampler2D picture;
uniform float is_round;
// Round things get darker quarters, so that their turning shows.
vec4 paint() {
    vec3 sides = clamp(own_point / (fwidth(own_point) + 1e-9), -1, 1);
    float quarter = sides.x * sides.y * (own_point.z == 0 ? 1 : sides.z);
    vec4 plain = tint * texture(picture, texel);
    if (plain.a < 0.02) discard;
    return vec4(plain.rgb * (1 - is_round * 0.07 * (1 + quarter)), plain.a);
}
"""

_LIT = """
uniform sampler2D shadows;
uniform mat4 light;
uniform vec3 eye, sun;
uniform float is_ground, is_curved, shadow_texel, shadow_bias, haze;

// The share of light squares under a pixel, so that far ones fade instead of flickering.
float chequer(vec2 p) {
    vec2 width = fwidth(p) + 1e-4;
    vec2 mean = 2 * (abs(fract((p - width / 2) / 2) - 0.5) - abs(fract((p + width / 2) / 2) - 0.5));
    return 0.5 - 0.5 * mean.x * mean.y / (width.x * width.y);
}

float sunlight(vec3 n) {
    vec3 at = (light * vec4(point + 2.5 * shadow_texel * n, 1)).xyz;
    float fade = smoothstep(0.85, 1.0, max(max(abs(at.x), abs(at.y)), abs(at.z)));
    if (fade >= 1) return 1.0;
    at = at / 2 + 0.5;
    vec2 size = textureSize(shadows, 0), cell = at.xy * size, centre = floor(cell) + 0.5;
    float lit = 0;
    for (int i = 0; i < 9; ++i) {
        vec2 tap = centre + vec2(i % 3, i / 3) - 1, weight = clamp(1.5 - abs(tap - cell), 0, 1);
        lit += weight.x * weight.y * step(at.z - shadow_bias, texelFetch(shadows, ivec2(tap), 0).r);
    }
    return mix(lit / 4, 1, fade);
}

void main() {
    vec4 base = paint();
    vec3 view = normalize(eye - point), n = normalize(facing);
    if (dot(cross(dFdx(point), dFdy(point)), n) < 0) n = -n;  // The side that is seen.
    vec3 most = abs(raised(n)), at = raised(point);
    vec2 across = most.y >= max(most.x, most.z) ? at.xz : most.x > most.z ? at.yz : at.xy;
    base.rgb *= 1 + is_ground * (0.16 + 0.12 * chequer(across));
    // Near a curved thing's silhouette this grows in step with the distance from it.
    float inward = dot(n, view) * dot(n, view), slope = fwidth(inward) + 1e-9;
    float rim = (1 - smoothstep(0.5, 2.0, inward / slope)) * (1 - smoothstep(0.2, 0.7, slope));
    base.rgb = mix(base.rgb, vec3(is_dark(tint.rgb)), 0.45 * is_curved * rim);
    float direct = max(dot(n, sun), 0);
    if (direct > 0) direct *= sunlight(n);
    vec3 ambient = mix(vec3(0.20, 0.19, 0.19), vec3(0.36, 0.40, 0.48), 0.5 + 0.5 * raised(n).y);
    ambient += 0.12 * max(dot(n, view), 0);
    float gloss = 0.22 * (1 - is_ground) * pow(max(dot(n, normalize(sun + view)), 0), 48);
    vec3 lit = base.rgb * base.rgb * (ambient + direct * vec3(0.78, 0.72, 0.60)) + gloss * direct;
    float far = distance(eye, point) / haze;
    color = vec4(mix(sky(-view), sqrt(lit), exp(-far * far)), base.a);
}
"""

_WIDENING = """
uniform vec2 screen;
uniform float width, bias;
vec4 in_front(vec4 a, vec4 b) {
    float near_a = a.z + a.w, near_b = b.z + b.w;
    return near_a < 0 && near_b > 0 ? mix(a, b, near_a / (near_a - near_b)) : a;
}
// This corner of a segment that is `width` pixels wide.
vec4 widened() {
    vec4 a = camera * placed(position), b = camera * placed(normal);
    vec4 here = in_front(a, b), there = in_front(b, a);
    vec2 along = normalize((there.xy / there.w - here.xy / here.w) * screen + 1e-9);
    here.xy += (uv.x * vec2(-along.y, along.x) - 0.5 * along) * width / screen * here.w;
    here.z -= bias;  // Wins over the surface that it lies on.
    return here;
}
"""

_LINE = """
uniform float shade, opacity;
flat out vec4 tint;
void main() {
    tint = vec4(instance[3].rgb * shade, max(instance[3].a, opacity));
    // Only the outline of a shape has an opacity of its own.
    if (opacity > 0 && is_dark(instance[3].rgb)) tint.rgb = mix(instance[3].rgb, vec3(1), 0.4);
    gl_Position = widened();
}
"""

_EDGE = """
uniform vec3 eye, centre, extents;  // The last two are of a box round the model.
uniform float zoom;
flat out vec4 ink;
void main() {
    mat3 m = mat3(instance);
    vec4 middle = placed(centre);
    // Edges would blacken what is only a few pixels across, so they fade there.
    float pixels = length(extents * m) * zoom * screen.y / max((camera * middle).w, 1e-9);
    bool holds_eye = all(lessThan(abs((eye - middle.xyz) * inverse(m)), extents));
    ink = vec4(vec3(is_dark(instance[3].rgb)), holds_eye ? 0 : 0.33 * smoothstep(4, 30, pixels));
    gl_Position = widened();
}
"""

_INK = """#version 330
flat in vec4 ink;
out vec4 color;
uniform float haze;
void main() {
    float far = 1 / (gl_FragCoord.w * haze);
    color = vec4(ink.rgb, ink.a * exp(-far * far));
}
"""

_BACKDROP = """
out vec2 clip;
void main() { clip = 2 * position.xy, gl_Position = vec4(clip, 0, 1); }
"""

_BEHIND = "#version 330\nin vec2 clip;\nout vec4 color;\nuniform mat4 inverse_camera;\n"

_SKY = """
uniform vec3 eye;
void main() {
    vec4 seen = inverse_camera * vec4(clip, 0.9, 1);
    color = vec4(sky(normalize(seen.xyz / seen.w - eye)), 1);
}
"""

_PAPER = """
uniform vec2 centre, right, up;  // In squares of the grid. The last two reach the view's edges.
void main() {
    vec2 p = centre + clip.x * right + clip.y * up;
    vec2 pixels = abs(fract(p + 0.5) - 0.5) / fwidth(p);
    vec3 paper = mix(vec3(0.15, 0.19, 0.27), vec3(0.08, 0.10, 0.17), 0.5 + 0.5 * clip.y);
    color = vec4(paper + 0.03 * max(1 - min(pixels.x, pixels.y), 0), 1);
}
"""

# Each is a vertex program and a fragment program.
LIT = _INPUTS + _SOLID, _PAINT + _DARK + _AIR + _LIT
FLAT = _INPUTS + _SOLID, _PAINT + "void main() { color = paint(); }"
DEPTH = _INPUTS + _SOLID, "#version 330\nvoid main() {}"
LINES = (
    _INPUTS + _WIDENING + _DARK + _LINE,
    "#version 330\nflat in vec4 tint;\nout vec4 color;\nvoid main() { color = tint; }",
)
EDGES = _INPUTS + _WIDENING + _DARK + _EDGE, _INK
SKY = _INPUTS + _BACKDROP, _BEHIND + _AIR + _SKY
PAPER = _INPUTS + _BACKDROP, _BEHIND + _PAPER
