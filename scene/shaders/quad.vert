// Places a unit quad in XY, whose UV (0, 0) is the top left. The inputs have XR-Frame's names.
uniform mat4 u_world;
uniform mat4 u_view;
uniform mat4 u_projection;
uniform vec2 u_viewport;
uniform vec4 u_bounds;  // the UVs outside which this frame is clear
uniform vec4 u_window;  // the part of the picture that shows: its corner and its size

attribute vec3 a_position;
attribute vec2 a_texCoord;

varying vec2 v_UV;

#ifdef BLURRED
uniform mat4 u_sweep;  // the change of u_world during the exposure
uniform vec3 u_blur;

varying vec3 v_clip;
varying vec3 v_sweep;
#define REACH u_blur.z
#define MOST_GROWTH 32.0
#else
#define REACH 1.0
#define MOST_GROWTH 4.0
#endif

void main() {
    mat4 toClip = u_projection * u_view * u_world;
    vec4 bounds = clamp((u_bounds - u_window.xyxy) / u_window.zwzw, 0.0, 1.0);
    vec2 trim = clamp(a_texCoord, bounds.xy, bounds.zw) - a_texCoord;
    vec4 corner = toClip * vec4(a_position + vec3(trim.x, -trim.y, 0.0), 1.0);

    // The quad grows on screen by a pixel, or by its blur, so that coverage.glsl can fade its edge there.
    vec2 scale = 0.5 * u_viewport / max(corner.w * corner.w, 1e-20);
    vec2 alongX = (toClip[0].xy * corner.w - corner.xy * toClip[0].w) * scale;
    vec2 alongY = (toClip[1].xy * corner.w - corner.xy * toClip[1].w) * scale;
    float area = max(abs(alongX.x * alongY.y - alongX.y * alongY.x), 1e-20);
    vec2 growth = sign(a_position.xy) * min(REACH * vec2(length(alongY), length(alongX)) / area, MOST_GROWTH);

    v_UV = a_texCoord + trim + vec2(growth.x, -growth.y);
    gl_Position = corner + toClip[0] * growth.x + toClip[1] * growth.y;
#ifdef BLURRED
    v_clip = gl_Position.xyw;
    v_sweep = (u_projection * u_view * u_sweep * vec4(v_UV.x - 0.5, 0.5 - v_UV.y, 0.0, 1.0)).xyw;
#endif
}
