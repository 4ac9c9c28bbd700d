// The input is the JSON of a filter. A page with room for the whole catalogue must hold exactly the
// items that pass it when each is asked about alone, by a filter that remembers nothing.
#include "core/rank/filter.h"

#include "server/json/parse.h"
#include "server/queries/conditions.h"
#include "tests/fuzz/target.h"

static bool is_on(const Page *page, Id item) {
    for (size_t i = 0; i < page->count; i++)
        if (page->items[i].item == item)
            return true;
    return false;
}

static void check_filter(Desk desk, const Fields *body) {
    const Caller caller = {.role = ROLE_API};
    Query query = {.user = view_find_user(desk.view, "u1"), .k = 100, .include_seen = true};
    Error error;
    if (!read_filter(body, &caller, &desk, &query, &error)) {
        g_assert(error.kind == ERROR_INVALID && g_utf8_validate(error.message, -1, NULL));
        return;
    }
    Page page = query_recommend(&desk, &query);

    g_auto(Memo) blank = {0};
    desk.memo = &blank;
    must(read_filter(body, &caller, &desk, &query, &error), &error);
    for (Id node = 0; node < view_node_limit(desk.view); node++)
        g_assert(is_on(&page, node) == (view_recommendable(desk.view, node) &&
                                        (!query.filter || filter_passes(query.filter, node))));
}

void fuzz_filter(Site *site, Input input) {
    Error error;
    json_auto_t *body =
        json_pack("{s:o}", "filter", parse_json(input.bytes, input.size, &(size_t){0}, &error));
    if (!body)
        return;
    Live *live = store_live(site->app->store);
    check_filter(site_desk(site, live_enter(live)),
                 &(Fields){.object = body, .arena = &site->arena});
    live_leave(live);
}
