#pragma once

#include <math.h>

#include "tests/unit/unit.h"

// Unlike cmocka's assert_float_equal, it fails on NaN.
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double left = (actual), right = (expected);                                                \
        if (!(fabs(left - right) <= (tolerance)))                                                  \
            fail_msg("%s is %g, not %g", #actual, left, right);                                    \
    } while (0)
