// Bends the objects' layer as the real lens bends the backdrop.
uniform sampler2D u_picture;
uniform sampler2D u_map;  // for a grid of output places, where to read the layer
uniform float u_mapSide;

varying vec2 v_UV;

void main() {
    vec2 place = texture2D(u_map, (v_UV * (u_mapSide - 1.0) + 0.5) / u_mapSide).rg;
    gl_FragColor = texture2D(u_picture, place);
}
