#include "core/base/times.h"
#include "tests/unit/unit.h"

static void times_read_as_utc(void **state G_GNUC_UNUSED) {
    const char *const cases[][2] = {
        {"2024-02-29", "2024-02-29T00:00:00Z"},
        {"2024-03-01 14:30", "2024-03-01T14:30:00Z"},
        {"2024-03-01t14:30:05z", "2024-03-01T14:30:05Z"},
        {"2024-03-01T00:30:05.25+01:00", "2024-02-29T23:30:05.250Z"},
        {"2024-03-01 14:30:05.123456789-03", "2024-03-01T17:30:05.123456Z"},
        {"2024-03-01 12:05 AM", "2024-03-01T00:05:00Z"},
        {"1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.500Z"},
        {"1709303405.25", "2024-03-01T14:30:05.250Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Time time;
        char text[TIME_TEXT_SIZE];
        assert_true(time_parse(cases[i][0], &time));
        assert_string_equal(time_format(time, text), cases[i][1]);
    }
}

static void other_text_is_no_time(void **state G_GNUC_UNUSED) {
    const char *const cases[] = {"",
                                 ".",
                                 "1.2.3",
                                 "2023-02-29",
                                 "24-03-01",
                                 "2024-03-01T",
                                 "2024-03-01 25:00",
                                 "2024-03-01 14:30 CST",
                                 "2024-03-01 13:00 PM",
                                 "1709303405000"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Time time;
        assert_false(time_parse(cases[i], &time));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_read_as_utc),
        cmocka_unit_test(other_text_is_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
