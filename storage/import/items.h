// Rows as items.
#pragma once

#include "storage/import/scan.h"

bool items_scan(Scan *scan, Staging *staging, Error *error);
