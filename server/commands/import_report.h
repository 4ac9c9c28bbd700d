// An import's report, for a person at a terminal.
#pragma once

#include <jansson.h>

void import_report_print(const json_t *report);

// Messages name options as the API does. This spells "min_value=3" as "--min-value=3".
char *import_message_with_flags(const char *message);
