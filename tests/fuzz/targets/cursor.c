// The input is tried as a cursor's text, and then as the item numbers of a forged cursor whose
// checksum is right. Those must read back, and must be left out of the next page.
#include "core/rank/cursor.h"

#include "tests/fuzz/target.h"

static void check_page(Page page, Ids shown) {
    for (size_t i = 0; i < page.count; i++)
        g_assert(!ids_hold(shown, page.items[i].item));
}

static void turn_page(Site *site, Ids shown) {
    Live *live = store_live(site->app->store);
    Desk desk = site_desk(site, live_enter(live));
    Query query = {.user = view_find_user(desk.view, "u1"), .k = 5, .shown = shown};
    Id seed = view_find_node(desk.view, "i1");
    check_page(query_recommend(&desk, &query), shown);
    check_page(query_similar(&desk, &query, (Ids){1, &seed}), shown);
    query.user = NO_ID;
    check_page(query_recommend(&desk, &query), shown);
    live_leave(live);
}

void fuzz_cursor(Site *site, Input input) {
    Ids shown, forged = {input.size / sizeof(Id), (const Id *)input.bytes};
    Error error;
    if (cursor_read(input.bytes, &shown, &site->arena, &error))
        turn_page(site, shown);

    const char *text = cursor_write(forged, &(Page){.more = true}, &site->arena);
    g_assert((text != NULL) == (forged.count <= MAX_SHOWN));
    if (!text)
        return;
    must(cursor_read(text, &shown, &site->arena, &error), &error);
    g_assert_cmpmem(shown.ids, shown.count * sizeof(Id), forged.ids, forged.count * sizeof(Id));
    turn_page(site, shown);
}
