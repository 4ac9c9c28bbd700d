#include "server/queries/page.h"

#include "core/rank/cursor.h"
#include "core/rank/explain.h"

static void put_fields(JsonWriter *out, const View *view, Id item, Ids wanted) {
    put_open(out, "fields", '{');
    for (size_t i = 0; i < wanted.count; i++) {
        const Value *value = facts_attribute(view, item, wanted.ids[i]);
        if (value) {
            put_key(out, view_relation_name(view, wanted.ids[i]));
            put_value(out, NULL, value);
        }
    }
    put_close(out, '}');
}

static void put_node(JsonWriter *out, const Titles *titles, const char *key, const char *title_key,
                     Id node) {
    put_text(out, key, view_node_name(titles->view, node));
    const char *title = title_of(titles, node);
    if (title)
        put_text(out, title_key, title);
}

static void put_path(JsonWriter *out, const Titles *titles, const Reason *reason) {
    put_open(out, "path", '[');
    Id from = reason->from;
    for (const Edge *step = reason->steps; step < reason->steps + reason->n_steps; step++) {
        put_open(out, NULL, '{');
        put_node(out, titles, "from", "from_title", from);
        put_text(out, "relation",
                 step->relation == ALSO_LIKED ? "also_liked"
                                              : view_relation_name(titles->view, step->relation));
        put_node(out, titles, "to", "to_title", step->node);
        put_boolean(out, "backward", step->backward);
        put_close(out, '}');
        from = step->node;
    }
    put_close(out, ']');
}

static void put_whys(JsonWriter *out, const Titles *titles, const Whys *whys) {
    static const char *const KINDS[] = {"model", "graph", "co-occurrence"};
    put_open(out, "why", '[');
    for (const Why *why = whys->all; why < whys->all + whys->count; why++) {
        put_open(out, NULL, '{');
        put_text(out, "kind", KINDS[why->kind]);
        put_path(out, titles, &why->reason);
        put_float(out, "weight", why->reason.weight);
        put_text(out, "text", why->text);
        put_close(out, '}');
    }
    put_close(out, ']');
}

void put_page(JsonWriter *out, const View *view, const Query *query, Ids wanted, const Page *page) {
    Titles titles = page->whys ? titles_for(view, query->stranger) : (Titles){0};
    put_open(out, "items", '[');
    for (size_t i = 0; i < page->count; i++) {
        put_open(out, NULL, '{');
        put_text(out, "item", view_node_name(view, page->items[i].item));
        put_float(out, "score", page->items[i].score);
        if (wanted.ids)
            put_fields(out, view, page->items[i].item, wanted);
        if (page->whys)
            put_whys(out, &titles, &page->whys[i]);
        put_close(out, '}');
    }
    put_close(out, ']');
    const char *next = cursor_write(query->shown, page, out->arena);
    if (next)
        put_text(out, "next", next);
}
