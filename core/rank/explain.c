// An item gets the model's own reasons where any of them hold. Otherwise it gets shared ones: paths
// through the live graph, and items that the same people like.
#include "core/rank/explain.h"

#include <math.h>

#include "core/rank/person.h"
#include "core/rank/sentence.h"
#include "core/rank/support.h"

enum {
    MODEL_REASONS = 6,   // are asked for, since some may not hold
    LATEST_ANCHORS = 24, // whose fans are compared with an item's, when nothing else explains it
};

// On the scale of companion strengths. A shared neighbour counts for less the more items have it.
static const float DIRECT_WEIGHT = 0.7F, WEAKEST_WEIGHT = 0.01F;

typedef struct {
    const Desk *desk;
    const Query *query;
    const Grounds *grounds;
    KeyTable anchors;
} Explainer;

// Hidden, deleted and discontinued items keep their triples, but must not be named.
static bool may_be_named(const View *view, Id node) {
    return view_recommendable(view, node) ||
           !(view_is_item(view, node) || view_is_deleted(view, node));
}

static bool step_holds(const Explainer *explainer, Id from, Edge step) {
    const Desk *desk = explainer->desk;
    if (!may_be_named(desk->view, step.node))
        return false;
    if (step.relation != ALSO_LIKED)
        return stranger_sees(explainer->query->stranger, desk->view, step.relation) &&
               view_has_edge(desk->view, from, step);
    Id first = trained_item(desk->trained, from), second = trained_item(desk->trained, step.node);
    return first != NO_ID && second != NO_ID && view_recommendable(desk->view, step.node) &&
           is_supported(desk, explainer->query, first, second);
}

static bool holds(const Explainer *explainer, const Reason *reason, Id item) {
    Id node = reason->from;
    if (node == item || !key_table_get(&explainer->anchors, node) ||
        !view_recommendable(explainer->desk->view, node))
        return false;
    for (size_t i = 0; i < reason->n_steps; node = reason->steps[i++].node)
        if (!step_holds(explainer, node, reason->steps[i]))
            return false;
    return node == item;
}

// Paths through the same nodes tell the reader the same, whatever their relations.
static bool same_nodes(const Reason *a, const Reason *b) {
    bool same = a->from == b->from && a->n_steps == b->n_steps;
    for (size_t i = 0; same && i < a->n_steps; i++)
        same = a->steps[i].node == b->steps[i].node;
    return same;
}

// Keeps the reason if it is among the strongest, and holds.
static void consider(const Explainer *explainer, Id item, WhyKind kind, const Reason *reason,
                     Whys *whys) {
    size_t place = whys->count;
    while (place > 0 && whys->all[place - 1].reason.weight < reason->weight)
        place--;
    if (place == MAX_WHYS || !(reason->weight > 0 && isfinite(reason->weight)))
        return;
    for (size_t i = 0; i < whys->count; i++)
        if (same_nodes(&whys->all[i].reason, reason))
            return;
    if (!holds(explainer, reason, item))
        return;
    whys->count = MIN(whys->count + 1, MAX_WHYS);
    for (size_t i = whys->count - 1; i > place; i--)
        whys->all[i] = whys->all[i - 1];
    whys->all[place] = (Why){.kind = kind, .reason = *reason};
}

static void add_model_reasons(const Explainer *explainer, Id item, Whys *whys) {
    const Trained *trained = explainer->desk->trained;
    Id dense = familiar_item(trained, item);
    if (dense == NO_ID || !trained->model->explain)
        return;
    Reason reasons[MODEL_REASONS];
    size_t count = trained->model->explain(explainer->grounds->model_query, dense, reasons,
                                           MODEL_REASONS, explainer->desk->arena);
    for (Reason *reason = reasons; reason < reasons + count; reason++) {
        reason->from = trained->node_ids[reason->from];
        for (Edge *step = reason->steps; step < reason->steps + reason->n_steps; step++) {
            step->node = trained->node_ids[step->node];
            if (step->relation != ALSO_LIKED)
                step->relation = trained->relation_ids[step->relation];
        }
        consider(explainer, item, WHY_MODEL, reason, whys);
    }
}

static void add_graph_reasons(const Explainer *explainer, Id item, Whys *whys) {
    const Neighbourhood *near = explainer->grounds->near;
    const Tie *tie = neighbourhood_tie(near, item);
    if (tie)
        consider(explainer, item, WHY_GRAPH, &(Reason){tie->from, 1, {tie->edge}, DIRECT_WEIGHT},
                 whys);
    EdgeWalk walk = edge_walk_last(near->view, item, MOST_EDGES_READ);
    for (const Edge *edge; (edge = edge_walk_next(&walk));) {
        tie = neighbourhood_tie(near, edge->node);
        if (!tie)
            continue;
        Edge onward = {item, edge->relation, !edge->backward};
        Reason reason = {tie->from, 2, {tie->edge, onward}, 1 / sqrtf((float)tie->degree)};
        consider(explainer, item, WHY_GRAPH, &reason, whys);
    }
}

static void consider_also_liked(const Explainer *explainer, Id from, Id item, float weight,
                                Whys *whys) {
    Reason reason = {from, 1, {{.node = item, .relation = ALSO_LIKED}}, weight};
    consider(explainer, item, WHY_CO_OCCURRENCE, &reason, whys);
}

static void add_co_occurrence(const Explainer *explainer, Id item, Whys *whys) {
    const Trained *trained = explainer->desk->trained;
    Id dense = trained_item(trained, item);
    if (dense == NO_ID)
        return;
    const Rows *companions = &trained->companions;
    for (size_t i = companions->start[dense]; i < companions->start[dense + 1]; i++) {
        Id from = trained->node_ids[companions->ids[i]];
        if (key_table_get(&explainer->anchors, from))
            consider_also_liked(explainer, from, item, trained->companion_strengths[i], whys);
    }
    // A popular item's companions are other popular ones, so a niche taste is not among them.
    Ids latest = ids_last(explainer->grounds->anchors, LATEST_ANCHORS);
    for (size_t i = latest.count; i-- > 0 && whys->count == 0;)
        consider_also_liked(explainer, latest.ids[i], item, WEAKEST_WEIGHT, whys);
}

static void finish(Whys *whys, Speaker *speaker) {
    double total = 0;
    for (size_t i = 0; i < whys->count; i++)
        total += whys->all[i].reason.weight;
    for (Why *why = whys->all; why < whys->all + whys->count; why++) {
        why->reason.weight = (float)(why->reason.weight / total);
        why->text = sentence_for(speaker, &why->reason);
    }
}

const Whys *explain_page(const Desk *desk, const Query *query, const Grounds *grounds,
                         const Page *page) {
    Explainer explainer = {desk, query, grounds, {.arena = desk->arena}};
    key_table_add_all(&explainer.anchors, grounds->anchors.ids, grounds->anchors.count);
    Speaker speaker = {.titles = titles_for(desk->view, query->stranger),
                       .user = query->user,
                       .of_likeness = grounds->seeds,
                       .arena = desk->arena,
                       .verbs.arena = desk->arena};
    Whys *all = arena_new(desk->arena, Whys, page->count);
    for (size_t i = 0; i < page->count; i++) {
        Id item = page->items[i].item;
        Whys *whys = &all[i];
        whys->count = 0;
        if (grounds->model_query)
            add_model_reasons(&explainer, item, whys);
        if (whys->count == 0) {
            add_graph_reasons(&explainer, item, whys);
            if (desk->trained)
                add_co_occurrence(&explainer, item, whys);
        }
        finish(whys, &speaker);
    }
    return all;
}

Titles titles_for(const View *view, const Stranger *stranger) {
    Titles all = titles_find(view), visible = {.view = view};
    for (size_t i = 0; i < all.count; i++)
        if (stranger_sees(stranger, view, all.names[i]))
            visible.names[visible.count++] = all.names[i];
    return visible;
}
