// An import's report, for a person at a terminal.
#pragma once

#include <jansson.h>

void import_report_print(const json_t *report);
