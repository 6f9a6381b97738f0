// Metallic-roughness shading for the desktop and both exports. The environment is a formula, so it
// needs no picture and no extension. Only this shader encodes, so video is left untouched.
uniform vec4 u_baseColor;
uniform vec4 u_emission;
uniform vec4 u_finish;  // metallic, roughness, sheen, alpha cutoff
uniform vec4 u_strengths;  // of the normal map and of the occlusion map
uniform vec4 u_glass;  // the optical depth of each channel, and the transmission
uniform float u_opacity;
uniform sampler2D u_baseColorMap;
uniform sampler2D u_emissiveMap;
uniform sampler2D u_normalMap;
uniform sampler2D u_metallicRoughnessMap;
uniform sampler2D u_occlusionMap;
uniform sampler2D u_transmissionMap;  // transmission in red, and thickness in green
#ifndef u_pass
uniform float u_pass;  // a GlassPass
#endif

varying vec4 v_toEye;
varying vec3 v_normal;
varying vec4 v_tangent;
varying vec4 v_color;
varying vec4 v_UV12;
varying vec4 v_UV34;

#include "grade.glsl"

const vec3 SUN = vec3(0.358, 0.717, 0.598);
// The room is not really there, and glass that mirrored all of it would look milky.
const float ROOM_IN_GLASS = 0.233;
// Glass is exact over these two encoded values.
const float DARK = 0.15;
const float BRIGHT = 0.7;

vec2 uvSet(int number) {
    return number == 1 ? v_UV12.xy : number == 2 ? v_UV12.zw : number == 3 ? v_UV34.xy : v_UV34.zw;
}

vec3 toLinear(vec3 colour) {
    return mix(colour / 12.92, pow((colour + 0.055) / 1.055, vec3(2.4)), step(0.04045, colour));
}

vec3 toEncoded(vec3 colour) {
    vec3 curve = 1.055 * pow(max(colour, 0.003), vec3(1.0 / 2.4)) - 0.055;
    return mix(colour * 12.92, curve, step(0.0031308, colour));
}

// Returns what a matt white surface shows: a grey room, brighter above, and one key light.
float diffuseLight(vec3 normal) {
    return 0.42 + 0.12 * normal.y + 0.62 * max(dot(normal, SUN), 0.0);
}

// Returns the reflection of a round lamp, which a rough surface spreads wider and dimmer.
float lamp(vec3 ray, vec3 toward, float size, float power, float blur) {
    float spread = size + blur;
    return power / spread * exp((dot(ray, toward) - 1.0) / spread);
}

// Returns the same room's reflection. A horizon and two more soft lamps give metal its shape.
// `strength` scales all but the key light's glint.
float specularLight(vec3 ray, float roughness, float strength) {
    float slope = roughness * roughness;
    float blur = 2.0 * slope * slope;
    float horizon = smoothstep(-0.08 - slope, 0.08 + slope, ray.y + 0.2);
    float room = 0.24 + 0.22 * horizon + 0.08 * ray.y + lamp(ray, SUN, 0.08, 0.2, blur)
        + lamp(ray, vec3(-0.3, 0.1, 0.949), 0.2, 0.085, blur)
        + lamp(ray, vec3(-0.7, 0.4, -0.592), 0.06, 0.06, blur);
    return mix(room * strength + lamp(ray, SUN, 0.004, 0.08, blur), diffuseLight(ray) * strength, slope);
}

// Returns the light that the surface reflects. `through` is the share of the light from behind that it
// lets pass, and `clear` is how much of it is glass.
vec3 lit(vec3 base, bool isFront, inout vec3 through, inout float clear) {
    vec3 normal = v_normal / max(length(v_normal), 1e-6);
#ifdef NORMAL_UV
    vec3 bump = texture2D(u_normalMap, uvSet(NORMAL_UV)).xyz * 2.0 - 1.0;
    vec3 along = v_tangent.xyz * bump.x + cross(normal, v_tangent.xyz) * v_tangent.w * bump.y;
    normal = normalize(along * u_strengths.x + normal * max(bump.z, 0.001));
#endif
    if (!isFront) normal = -normal;
#ifdef MATT
    vec3 light = base * diffuseLight(normal);
#else
    vec2 finish = u_finish.xy;
#ifdef METALLICROUGHNESS_UV
    finish *= texture2D(u_metallicRoughnessMap, uvSet(METALLICROUGHNESS_UV)).bg;
#endif
    float metallic = clamp(finish.x, 0.0, 1.0);
    float roughness = clamp(finish.y, 0.0, 1.0);
    vec3 toEye = normalize(v_toEye.xyz);
    float grazing = pow(clamp(1.0 - dot(normal, toEye), 1e-4, 1.0), 5.0) * (1.0 - roughness);
    float sheen = u_finish.z * mix(0.04 - 0.024 * roughness, 1.0, grazing);
    vec3 reflects = mix(vec3(sheen), mix(base, vec3(1.0), grazing), metallic);
    // A rough surface gathers its light from round the normal, not from the mirror's direction.
    vec3 ray = normalize(mix(reflect(-toEye, normal), normal, roughness * roughness) + 1e-6);
    vec3 entering = base * (1.0 - metallic) * (1.0 - sheen);
#ifdef GLASS
    vec2 glass = vec2(u_glass.w, 1.0);
#ifdef TRANSMISSION_UV
    glass *= texture2D(u_transmissionMap, uvSet(TRANSMISSION_UV)).rg;
#endif
    through = entering * glass.x * exp(-u_glass.rgb * glass.y);
    entering *= 1.0 - glass.x;
    clear = glass.x * (1.0 - metallic);
#endif
    float strength = mix(1.0, ROOM_IN_GLASS, clear * (1.0 - grazing));
    vec3 light = entering * diffuseLight(normal) + reflects * specularLight(ray, roughness, strength);
#endif
#ifdef OCCLUSION_UV
    light *= mix(1.0, texture2D(u_occlusionMap, uvSet(OCCLUSION_UV)).r, u_strengths.y);
#endif
    return light;
}

#ifdef GLASS
// Returns what this pass draws. Glass gives `light + through * behind` in linear light, but blending
// is on encoded values, where the nearest is the line `offset + slope * behind`.
vec4 glassPass(vec3 light, vec3 through, float clear, float coverage) {
    vec3 dark = toEncoded(clamp(light + through * toLinear(vec3(DARK)), 0.0, 1.0));
    vec3 bright = toEncoded(clamp(light + through * toLinear(vec3(BRIGHT)), 0.0, 1.0));
    vec3 offset = max(dark - (bright - dark) * DARK / (BRIGHT - DARK), 0.0);
    vec3 slope = mix(vec3(1.0), min((bright - offset) / BRIGHT, 1.0 - offset), coverage);
    float most = max(max(slope.r, slope.g), slope.b);
    vec3 hue = (slope + 1e-4) / (most + 1e-4);
    float least = min(min(hue.r, hue.g), hue.b);
    float pass = float(u_pass);
    if (pass < 1.5) {
        if ((1.0 - clear) * coverage < 0.5) discard;
        return vec4(0.0);
    }
    if (pass < 2.5) return vec4(hue, 0.0);
    if (pass < 3.5) return vec4((hue - least) * BRIGHT, 1.0 - least);
    return vec4(offset * coverage, 1.0 - most);
}
#endif

void main() {
    bool isFront = gl_FrontFacing ? v_toEye.w > 0.0 : v_toEye.w < 0.0;
    vec4 colour = u_baseColor * v_color;
#ifdef BASECOLOR_UV
    vec4 texel = texture2D(u_baseColorMap, uvSet(BASECOLOR_UV));
    colour *= vec4(toLinear(texel.rgb), texel.a);
#endif
    vec3 through = vec3(0.0);
    float clear = 0.0;
    vec3 glow = vec3(0.0);
#ifndef UNLIT
    glow = u_emission.rgb;
#ifdef EMISSIVE_UV
    glow *= toLinear(texture2D(u_emissiveMap, uvSet(EMISSIVE_UV)).rgb);
#endif
    colour.rgb = lit(colour.rgb, isFront, through, clear) + glow;
#endif
    vec3 encoded = toEncoded(clamp(colour.rgb, 0.0, 1.0));
#if defined(GRADED) || defined(LIT)
    encoded = objectColour(encoded, dot(glow, vec3(1.0)) / max(dot(colour.rgb, vec3(1.0)), 1e-4));
#endif
#ifdef ONE_SIDED
    if (!isFront) discard;
#endif
#ifdef BACK_ONLY
    if (isFront) discard;
#endif
#ifdef MASK
    if (colour.a < u_finish.w) discard;
#endif
#ifndef BLEND
    colour.a = 1.0;
#endif
    colour.a *= u_opacity;
#ifdef BEHIND
    // Where people hide it wholly, it must not write depth either.
    float open = uncovered();
    if (open < 0.02) discard;
    colour.a *= open;
#endif
#ifdef GLASS
#ifdef GRADED
    through *= toLinear(u_objectTint.rgb);
#endif
    gl_FragColor = glassPass(toLinear(encoded), through, clear, colour.a);
#else
    gl_FragColor = vec4(encoded, colour.a);
#endif
}
