// The route table against openapi.yaml, and the rules that every row must keep.
#include "tests/unit/unit.h"

#include <string.h>

#include "server/http/match.h"
#include "server/json/yaml.h"
#include "server/routes/routes.h"
#include "storage/embedded.h"

static json_t *description(void) {
    return json_from_yaml(embedded_file("openapi.yaml")->bytes);
}

static bool is_console(const Route *route) {
    return strcmp(route->path, "/") == 0 || g_str_has_prefix(route->path, "/console/");
}

// The least role that an operation's `security` lets in.
static Role described_role(const json_t *api, const json_t *operation) {
    static const char *const schemes[] = {
        [ROLE_TOKEN] = "browserToken", [ROLE_API] = "apiKey", [ROLE_ADMIN] = "adminKey"};
    const json_t *own = json_object_get(operation, "security");
    const json_t *security = own ? own : json_object_get(api, "security");
    for (Role role = ROLE_TOKEN; role <= ROLE_ADMIN; role++)
        for (size_t i = 0; i < json_array_size(security); i++)
            if (json_object_get(json_array_get(security, i), schemes[role]))
                return role;
    return ROLE_NOBODY;
}

static void routes_and_description_agree(void **state G_GNUC_UNUSED) {
    json_auto_t *api = description();
    json_t *paths = json_object_get(api, "paths");
    g_autofree const Route **routes = routes_list();
    for (const Route **row = routes; *row; row++) {
        const Route *route = *row;
        if (is_console(route))
            continue;
        g_autofree char *method = g_ascii_strdown(route->method, -1);
        json_t *operations = json_object_get(paths, route->path);
        const json_t *operation = json_object_get(operations, method);
        if (!operation)
            fail_msg("openapi.yaml lacks %s %s", route->method, route->path);
        if (described_role(api, operation) != route->role)
            fail_msg("openapi.yaml has other credentials for %s %s", route->method, route->path);
        if (!json_object_get(operation, "requestBody") && route->body != BODY_NONE &&
            route->body != BODY_OPTIONAL_JSON)
            fail_msg("openapi.yaml gives %s %s no body", route->method, route->path);
        json_object_del(operations, method);
    }
    const char *path;
    json_t *left;
    json_object_foreach(paths, path, left) {
        json_object_del(left, "parameters");
        if (json_object_size(left) > 0)
            fail_msg("no route serves %s %s", json_object_iter_key(json_object_iter(left)), path);
    }
}

static void rows_keep_the_rules(void **state G_GNUC_UNUSED) {
    g_autofree const Route **routes = routes_list();
    for (const Route **row = routes; *row; row++) {
        const Route *route = *row;
        assert_int_equal(g_str_has_prefix(route->path, "/admin/"), route->role == ROLE_ADMIN);
        if (route->role == ROLE_NOBODY)
            assert_string_equal(route->method, "GET");
        if (g_strv_contains(NAMES("PUT", "PATCH", "DELETE"), route->method))
            assert_true(route->writes);
        if (route->body == BODY_FILE)
            assert_int_equal(route->lane, LANE_BULK);
        Segment found[MAX_PATH_PARAMETERS];
        for (const Route **earlier = routes; earlier < row; earlier++)
            if (strcmp((*earlier)->method, route->method) == 0 &&
                match_path((*earlier)->path, route->path, found))
                fail_msg("%s hides %s", (*earlier)->path, route->path);
    }
}

static void paths_are_split_before_they_are_decoded(void **state G_GNUC_UNUSED) {
    Segment found[MAX_PATH_PARAMETERS] = {0};
    for (Names path = NAMES("/users//merge", "/users/a/b/merge", "/users/a/merge/", "/users/a", "");
         *path; path++)
        assert_false(match_path("/users/{id}/merge", *path, found));
    assert_null(found[0].start);
    assert_true(match_path("/users/{id}/merge", "/users/a%2Fb+c/merge", found));
    g_autofree char *id = percent_decode(found[0]);
    assert_string_equal(id, "a/b+c");
    for (Names text = NAMES("a%00b", "%ff", "%4", "%zz"); *text; text++)
        assert_null(percent_decode((Segment){*text, strlen(*text)}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_and_description_agree),
        cmocka_unit_test(rows_keep_the_rules),
        cmocka_unit_test(paths_are_split_before_they_are_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
