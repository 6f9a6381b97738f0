// Takes a symmetric matrix as (xx, yy, xy). Returns the direction of its ellipse's long axis, and
// then its larger and its smaller eigenvalue.
vec4 ellipse(vec3 matrix) {
    float excess = length(vec2(0.5 * (matrix.x - matrix.y), matrix.z));
    float mean = 0.5 * (matrix.x + matrix.y);
    vec2 axis = matrix.x > matrix.y ? vec2(mean + excess - matrix.y, matrix.z)
                                    : vec2(matrix.z, mean + excess - matrix.x);
    return vec4(excess > 1e-5 * mean ? axis / length(axis) : vec2(1.0, 0.0), mean + excess, mean - excess);
}

vec3 outerSquare(vec2 vector) {
    return vec3(vector * vector, vector.x * vector.y);
}
