// Draws the filling of one VAP or YYEVA slot, masked by a rectangle of the same frame.
#include "alpha.glsl"
#include "planes.glsl"

uniform sampler2D u_filling;  // premultiplied
uniform vec4 u_maskRect;
uniform float u_maskTurned;

varying vec2 v_UV;

void main() {
    vec2 uv = mix(v_UV, vec2(v_UV.y, 1.0 - v_UV.x), u_maskTurned);
    vec2 place = mix(u_maskRect.xy, u_maskRect.zw, uv);
    vec2 first = floor(place - 0.5) + 0.5;
    vec2 far = place - first;
    float bias = matteBias(u_maskRect, place);
    float upper = mix(matte(u_maskRect, first, bias),
                      matte(u_maskRect, first + vec2(1.0, 0.0), bias), far.x);
    float lower = mix(matte(u_maskRect, first + vec2(0.0, 1.0), bias),
                      matte(u_maskRect, first + 1.0, bias), far.x);
    gl_FragColor = texture2D(u_filling, v_UV) * mix(upper, lower, far.y);
}
