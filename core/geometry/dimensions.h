// Every dimension's geometry, for code that is written once over N.
#pragma once

#include "geometry/shape2.h"
#include "geometry/shape3.h"
