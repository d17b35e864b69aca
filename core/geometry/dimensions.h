// Includes the 2D and the 3D geometry, for code that is a template over N.
#pragma once

#include "geometry/shape2.h"
#include "geometry/shape3.h"
