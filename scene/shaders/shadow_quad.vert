// Lays a quad along the light onto the shadow map.
uniform mat4 u_toMap;  // from the unit quad to clip space, with its height as Z
uniform vec2 u_mapSize;

attribute vec2 a_texCoord;

varying vec2 v_UV;
varying vec4 v_texel;  // the UVs that one texel spans, across the map and up it
varying vec2 v_height;  // its own, and how much that changes in a texel

void main() {
    vec2 alongU = 0.5 * u_mapSize * u_toMap[0].xy;
    vec2 alongV = -0.5 * u_mapSize * u_toMap[1].xy;
    float area = alongU.x * alongV.y - alongU.y * alongV.x;
    v_texel = vec4(alongV.y, -alongU.y, -alongV.x, alongU.x) / (abs(area) < 0.001 ? 0.001 : area);
    // The quad grows by a texel, so that its edge can fade over that texel.
    vec2 span = sqrt(v_texel.xy * v_texel.xy + v_texel.zw * v_texel.zw);
    v_UV = a_texCoord + (2.0 * a_texCoord - 1.0) * min(span, 2.0);
    vec4 place = u_toMap * vec4(v_UV.x - 0.5, 0.5 - v_UV.y, 0.0, 1.0);
    vec2 slope = vec2(u_toMap[0].z, -u_toMap[1].z);
    v_height = vec2(place.z, length(vec2(dot(slope, v_texel.xy), dot(slope, v_texel.zw))));
    gl_Position = vec4(place.xy, 0.0, 1.0);
}
