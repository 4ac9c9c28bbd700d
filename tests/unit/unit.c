#include "tests/unit/unit.h"

void assert_succeeded(bool succeeded, const Error *error) {
    if (!succeeded)
        fail_msg("%s", error->message);
}
