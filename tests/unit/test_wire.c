// The JSON writer against jansson's parser, and the rate limit against a clock of our own.
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

#include "core/base/rng.h"
#include "server/auth/rate.h"
#include "server/json/writer.h"

static json_t *read_back(const JsonWriter *out) {
    json_t *json = json_loadb(out->bytes, out->length, JSON_DECODE_INT_AS_REAL, NULL);
    assert_non_null(json);
    return json;
}

static void any_text_reads_back(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (gunichar c = 1; c < 0x3000; c++)
        g_string_append_unichar(text, c);
    g_auto(Arena) arena = {0};
    JsonWriter out = {.arena = &arena};
    put_open(&out, NULL, '{');
    put_open(&out, "empty", '[');
    put_close(&out, ']');
    put_key(&out, text->str);
    put_text(&out, NULL, text->str);
    put_integer(&out, "negative", -1234567890123);
    put_float(&out, "infinite", INFINITY);
    put_close(&out, '}');

    json_auto_t *json = read_back(&out);
    json_auto_t *expected = json_pack("{s:[], s:s, s:f, s:n}", "empty", text->str, text->str,
                                      "negative", -1234567890123.0, "infinite");
    assert_true(json_equal(json, expected));
}

static void any_number_reads_back(void **state G_GNUC_UNUSED) {
    enum { COUNT = 20000 };
    static float floats[COUNT] = {0, 1, -1, 0.1F, 10, 1e-4F, 1e6F, 0.99999994F, FLT_MAX, FLT_MIN};
    Rng rng = rng_new(1, 0);
    for (size_t i = 10; i < COUNT; i++)
        floats[i] =
            ldexpf(rng_normal(&rng), (int)rng_below(&rng, i % 2 ? 40 : 250) - (i % 2 ? 20 : 130));
    g_auto(Arena) arena = {0};
    JsonWriter out = {.arena = &arena};
    put_open(&out, NULL, '[');
    for (size_t i = 0; i < COUNT; i++) {
        put_float(&out, NULL, floats[i]);
        put_double(&out, NULL, (double)i / 100);
    }
    put_close(&out, ']');

    json_auto_t *json = read_back(&out);
    for (size_t i = 0; i < COUNT; i++) {
        assert_true((float)json_real_value(json_array_get(json, 2 * i)) == floats[i]);
        assert_true(json_real_value(json_array_get(json, 2 * i + 1)) == (double)i / 100);
    }
}

static int allowed(RateLimit *limit, uint32_t token, int64_t now) {
    int count = 0;
    for (int i = 0; i < 1000; i++)
        count += rate_limit_allow(limit, token, now);
    return count;
}

static void a_token_gets_its_burst_and_then_its_rate(void **state G_GNUC_UNUSED) {
    g_autofree RateLimit *limit = rate_limit_new(20), *none = rate_limit_new(0);
    assert_int_equal(allowed(limit, 1, 100 * SECOND), 20 * BURST_SECONDS);
    assert_int_equal(allowed(limit, 2, 100 * SECOND), 20 * BURST_SECONDS);
    assert_int_equal(allowed(limit, 1, 101 * SECOND), 20);
    assert_int_equal(allowed(limit, 1, DAY), 20 * BURST_SECONDS);
    assert_int_equal(allowed(none, 1, DAY), 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_reads_back),
        cmocka_unit_test(any_number_reads_back),
        cmocka_unit_test(a_token_gets_its_burst_and_then_its_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
