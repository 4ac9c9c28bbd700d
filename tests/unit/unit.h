// cmocka, with the headers that it expects before it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/error.h"

// Fails the test with the error's message unless a call succeeded.
void assert_succeeded(bool succeeded, const Error *error);
