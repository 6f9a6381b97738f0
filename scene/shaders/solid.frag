// A sky light and one sun, on linear colour. Only this shader encodes, so video is left untouched.
uniform vec4 u_baseColor;
uniform vec3 u_emission;
uniform float u_cutoff;
uniform float u_opacity;
uniform sampler2D u_baseColorMap;
uniform sampler2D u_emissiveMap;
uniform mat4 u_uvMatrix;

varying vec3 v_position;
varying vec3 v_normal;
varying vec2 v_UV;
varying vec4 v_color;

vec4 linearTexel(sampler2D map) {
    // Panda3D stores a picture bottom row first.
    vec4 texel = texture2D(map, (u_uvMatrix * vec4(v_UV.x, 1.0 - v_UV.y, 0.0, 1.0)).xy);
    return vec4(pow(texel.rgb, vec3(2.2)), texel.a);
}

void main() {
    vec4 colour = u_baseColor * v_color;
    vec3 glow = u_emission;
#ifdef BASECOLORMAP
    colour *= linearTexel(u_baseColorMap);
#endif
#ifdef EMISSIVEMAP
    glow *= linearTexel(u_emissiveMap).rgb;
#endif
    vec3 toViewer = normalize(cross(dFdy(v_position), dFdx(v_position)));
    if (colour.a < u_cutoff) discard;
#ifndef BLEND
    colour.a = 1.0;
#endif
#ifndef UNLIT
#ifdef FLAT
    vec3 normal = toViewer;
#else
    vec3 normal = normalize(v_normal);
    normal *= dot(normal, toViewer) < 0.0 ? -1.0 : 1.0;
#endif
    const vec3 sun = vec3(0.36, 0.72, 0.6);
    colour.rgb = colour.rgb * (0.42 + 0.12 * normal.y + 0.62 * max(dot(normal, sun), 0.0)) + glow;
#endif
    gl_FragColor = vec4(pow(clamp(colour.rgb, 0.0, 1.0), vec3(1.0 / 2.2)), colour.a * u_opacity);
}
