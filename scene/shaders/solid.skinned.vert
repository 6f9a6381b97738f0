#define SKINNED 1
#include "solid.vert"
