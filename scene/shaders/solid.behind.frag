// Draws a prop that people cover. Where they hide it wholly, it must not write depth either.
#define main shade
#include "solid.frag"
#undef main
#include "cover.glsl"

void main() {
    shade();
    float open = uncovered();
    if (open < 0.02) discard;
    gl_FragColor.a *= open;
}
