// Ridge regression from the items' facts to a history. It needs no likes of the item that it
// scores, so it carries new items. The regression is linear in the history, and comes out as an
// item-to-item table: that of `ease`, with entities as the only observers.
#include "core/models/blend/member.h"
#include "core/models/links/regression.h"

static const size_t KIN_LINKS = 96;
static const float KIN_PENALTY = 2;
static const uint32_t KIN_DENSE = 2048;

typedef struct {
    SparseMatrix facts;
    const Id *links; // beside facts.rows.ids, as in Neighbours; NO_ID for an item's own entry
} Kin;

static void store_facts(const Material *material, Arrays *arrays) {
    const Rows *rows = &material->facts->rows;
    links_store(material->facts, "kin_facts", arrays);
    Id *links = arrays_add(arrays, "kin_relations", ARRAY_ID, rows_total(rows), 1, NULL)->values;
    for (Id item = 0; item < rows->count; item++) {
        const Edge *edge = graph_edges(&material->data->graph, item);
        for (uint32_t at = rows->start[item]; at < rows->start[item + 1]; at++) {
            bool own = rows->ids[at] == item;
            while (!own && edge->node != rows->ids[at])
                edge++;
            links[at] = own ? NO_ID : 2 * (Id)edge->relation + edge->backward;
        }
    }
}

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    const Dataset *data = material->data;
    g_autofree float *penalties = g_new(float, data->n_items);
    for (Id item = 0; item < data->n_items; item++)
        penalties[item] = KIN_PENALTY;
    Regression regression = {.observed = material->facts,
                             .n_observers = data->graph.n_nodes,
                             .penalties = penalties,
                             .dense_items = KIN_DENSE,
                             .seconds = options_get(material->lesson->options, "max_seconds"),
                             .quota = link_quota(data, KIN_LINKS)};
    g_auto(SparseMatrix) links = {0};
    if (!regression_links(&regression, material->lesson->pool, material->lesson->watch, &links,
                          error))
        return false;
    links_store(&links, KIN_MEMBER.name, arrays);
    store_facts(material, arrays);
    return true;
}

static const void *open_kin(const Setting *setting, Shelf *shelf, Arena *arena) {
    Kin *kin = arena_new(arena, Kin, 1);
    kin->facts = links_open(shelf, "kin_facts", setting->n_items, setting->n_nodes);
    if (!shelf->failed)
        kin->links = shelf_ids(shelf, "kin_relations", rows_total(&kin->facts.rows), 1,
                               2 * setting->n_relations, true);
    return kin;
}

static void add_step(Reason *reason, Id node, Id link, bool reversed) {
    if (link != NO_ID)
        reason->steps[reason->n_steps++] =
            (Edge){.node = node, .relation = link / 2, .backward = (link % 2) ^ reversed};
}

// Through the rarest fact that both items have.
static bool path(const void *state, Id item, Reason *reason) {
    const Kin *kin = state;
    const Rows *rows = &kin->facts.rows;
    enum { MOST_FACTS = 200 }; // of either item
    uint32_t from_end =
        rows->start[reason->from] + MIN(rows_length(rows, reason->from), MOST_FACTS);
    uint32_t to_end = rows->start[item] + MIN(rows_length(rows, item), MOST_FACTS);
    float rarest = 0;
    for (uint32_t to = rows->start[item]; to < to_end; to++) {
        for (uint32_t from = rows->start[reason->from]; from < from_end; from++) {
            if (rows->ids[from] != rows->ids[to] || kin->facts.values[to] <= rarest)
                continue;
            rarest = kin->facts.values[to];
            reason->n_steps = 0;
            add_step(reason, rows->ids[from], kin->links[from], false);
            add_step(reason, item, kin->links[to], true);
        }
    }
    return rarest > 0 && reason->n_steps > 0;
}

const Member KIN_MEMBER = {
    .name = "kin",
    .essential = true, // new items are few in the drills, and have little else
    .graph_only = true,
    .slow = true,
    .suits = has_facts,
    .fit = fit,
    .uses = {{WHOLE_HISTORY, 0.3F, false}, {LATEST_LIKES, 0.1F, true}},
    .gain = 100,
    .path = path,
    .open = open_kin,
};
