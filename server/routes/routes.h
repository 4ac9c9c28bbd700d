#pragma once

#include "server/http/route.h"

// Every route, ending with NULL. The caller frees the array.
const Route **routes_list(void);
