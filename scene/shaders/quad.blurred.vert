#define BLURRED 1
#include "quad.vert"
