// The live data: its containers against plain references, its reclamation, and what events mean.
#include "tests/unit/unit.h"

#include <string.h>

#include "core/base/rng.h"
#include "core/data/live/draft.h"

typedef struct {
    Live *live;
    Draft *draft;
    EventTypes *types;
    Arena arena;
    uint64_t batch;
} World;

static const View *publish(World *world) {
    draft_publish(world->draft, world->live);
    draft_begin(world->draft, world->live, live_current(world->live));
    return live_current(world->live);
}

static int set_up(void **state) {
    World *world = *state = g_new0(World, 1);
    Error error;
    world->types = event_types_parse("buy:weight=3:seen=10s,stars:scale=10,hover:weight=0", &error);
    world->live = live_new();
    world->draft = draft_new();
    draft_begin(world->draft, world->live, live_current(world->live));
    draft_restart(world->draft, world->types);
    publish(world);
    return 0;
}

static int tear_down(void **state) {
    World *world = *state;
    draft_free(world->draft);
    live_free(world->live);
    event_types_free(world->types);
    arena_clear(&world->arena);
    g_free(world);
    return 0;
}

// Returns whether the event was new. `second` is its time, or 0 for none.
static bool happen(World *world, const char *user, const char *item, const char *type, int second,
                   double value) {
    Draft *draft = world->draft;
    g_auto(History) list = {0};
    history_append(&list, &(Event){.time = second ? second * SECOND : NO_TIME,
                                   .value = value,
                                   .item = draft_intern(draft, NAMES_NODES, item),
                                   .type = draft_intern(draft, NAMES_TYPES, type),
                                   .batch = ++world->batch});
    Id id = draft_intern(draft, NAMES_USERS, user);
    draft_drop_repeats(draft, id, &list);
    draft_add_events(draft, id, &list);
    return list.count;
}

static void assert_nodes(const View *view, const Id *nodes, size_t count, const char *expected) {
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < count; i++)
        g_string_append(names, view_node_name(view, nodes[i]));
    assert_string_equal(names->str, expected);
}

static Likes assert_likes(World *world, const char *user, const char *expected) {
    const View *view = publish(world);
    Likes likes = view_likes(view, view_find_user(view, user), &world->arena);
    assert_nodes(view, likes.items, likes.count, expected);
    return likes;
}

static uint32_t popularity(World *world, const char *item) {
    const View *view = publish(world);
    return view_popularity(view, view_find_node(view, item));
}

static void put(World *world, const char *item, const char *attribute, const char *text,
                const char *alias) {
    AttributeInput given = {.name = attribute, .value = {VALUE_TEXT, .text = text}};
    ItemInput input = {item, .n_attributes = attribute != NULL, .attributes = &given,
                       .aliases = (const char *[]){alias, NULL}};
    Error error;
    assert_succeeded(
        draft_write_item(world->draft, &input, (ItemMode){.afresh = true}, NULL, &error), &error);
}

// ---- Containers

enum { EDGES = 3000 };

static void assert_edges(const EdgeSet *set, const bool *expected) {
    bool found[EDGES] = {false};
    const Edge *edges;
    uint32_t count = 0;
    int64_t last = -1;
    for (size_t run = 0, length; (length = edge_set_run(set, run, &edges)); run++)
        for (size_t i = 0; i < length; i++, count++) {
            assert_true(edges[i].node > last);
            found[last = edges[i].node] = true;
        }
    assert_int_equal(count, set->degree);
    assert_memory_equal(found, expected, sizeof found);
}

static void edge_sets_match_a_bitmap_and_leave_earlier_ones_alone(G_GNUC_UNUSED void **state) {
    Rng rng = rng_new(1, 0);
    EdgeSet set = {0};
    bool present[EDGES] = {false}, before[EDGES];
    // It fills up, and then empties.
    for (int round = 0; round <= 40; round++) {
        EdgeSet earlier = set;
        memcpy(before, present, sizeof before);
        Edit edit = edit_begin(1);
        for (uint32_t step = 0; step < (round == 40 ? EDGES : 600); step++) {
            Edge edge = {.node = round == 40 ? step : rng_below(&rng, EDGES)};
            bool wanted = (int)rng_below(&rng, 40) >= round;
            assert_int_equal(edge_set_has(&set, edge), present[edge.node]);
            if (wanted != present[edge.node])
                (wanted ? edge_set_add : edge_set_remove)(&set, &edit, edge);
            present[edge.node] = wanted;
        }
        assert_edges(&set, present);
        assert_edges(&earlier, before);
        g_autoptr(GPtrArray) dropped = edit_keep(&edit);
        g_ptr_array_set_free_func(dropped, block_free);
    }
    assert_null(set.only);
}

static void names_survive_growth_and_are_never_numbered_twice(G_GNUC_UNUSED void **state) {
    Names names = {0};
    Edit edit = edit_begin(1);
    for (int pass = 0; pass < 2; pass++)
        for (Id id = 0; id < 5000; id++) {
            g_autofree char *name = g_strdup_printf("n%u", id);
            assert_int_equal(names_intern(&names, &edit, name), id);
            assert_string_equal(names_text(&names, id), name);
        }
    names_forget(&names, &edit, 7);
    assert_int_equal(names_find(&names, "n7"), NO_ID);
    assert_int_equal(names_intern(&names, &edit, "n7"), 5000);
    edit_discard(&edit);
}

// ---- Reclamation

static void a_held_view_stays_as_it_was(void **state) {
    World *world = *state;
    happen(world, "ann", "a", "", 1, NAN);
    publish(world);
    g_autoptr(Hold) hold = live_hold(world->live);
    for (int second = 2; second < 200; second++) {
        happen(world, "ann", "b", "", second, NAN);
        publish(world);
    }
    draft_erase_user(world->draft, 0);
    assert_int_equal(view_find_user(publish(world), "ann"), NO_ID);

    const View *held = hold_view(hold);
    Likes likes = view_likes(held, view_find_user(held, "ann"), &world->arena);
    assert_nodes(held, likes.items, likes.count, "a");
    assert_int_equal(view_counts(held)->events, 1);
}

static void set_flag(void *flag) {
    *(bool *)flag = true;
}

static void deferred_work_waits_for_requests_but_not_for_holds(void **state) {
    World *world = *state;
    g_autoptr(Hold) hold = live_hold(world->live);
    bool done = false;
    const View *outer = live_enter(world->live);
    live_defer(world->live, &done, set_flag);
    assert_ptr_not_equal(publish(world), outer);
    assert_ptr_equal(live_enter(world->live), outer);
    live_leave(world->live);
    live_reclaim(world->live);
    assert_false(done);

    live_leave(world->live);
    live_enter(world->live); // a reader who came later
    live_reclaim(world->live);
    assert_true(done);
    live_leave(world->live);
}

// ---- Meanings

static void likes_are_ordered_by_time_and_the_latest_word_holds(void **state) {
    World *world = *state;
    happen(world, "ann", "a", "buy", 5, NAN);
    happen(world, "ann", "b", "view", 3, NAN);
    happen(world, "ann", "c", "view", 0, NAN);
    happen(world, "ann", "a", "view", 6, NAN);
    happen(world, "ann", "d", "impression", 7, NAN);
    happen(world, "ann", "e", "hover", 8, NAN);
    assert_false(happen(world, "ann", "a", "view", 6, 1));
    Likes likes = assert_likes(world, "ann", "cba");
    assert_true(likes.weights[2] == 3 && likes.times[2] == 6 * SECOND && likes.times[0] == NO_TIME);

    happen(world, "ann", "a", "Refund", 9, NAN);
    happen(world, "ann", "b", "dislike", 2, NAN);
    assert_likes(world, "ann", "cb");
    assert_int_equal(popularity(world, "a"), 0);
    happen(world, "ann", "a", "view", 10, NAN);
    assert_true(assert_likes(world, "ann", "cba").weights[2] == 1);
    assert_int_equal(popularity(world, "a"), 1);
}

static void without_times_a_refusal_wins_in_either_order(void **state) {
    World *world = *state;
    happen(world, "ann", "a", "dislike", 0, NAN);
    happen(world, "ann", "a", "view", 0, NAN);
    happen(world, "ann", "b", "view", 0, NAN);
    happen(world, "ann", "b", "dislike", 0, NAN);
    happen(world, "ann", "c", "view", 0, NAN);
    assert_null(assert_likes(world, "ann", "c").times);
}

static void seen_wears_off_by_type(void **state) {
    World *world = *state;
    happen(world, "ann", "a", "buy", 1, NAN);
    happen(world, "ann", "b", "dislike", 2, NAN);
    happen(world, "ann", "c", "impression", 3, NAN);
    const View *view = publish(world);
    const Id *seen;
    size_t count = view_seen(view, 0, 10 * SECOND, &world->arena, &seen);
    assert_nodes(view, seen, count, "ab");
    count = view_seen(view, 0, 11 * SECOND, &world->arena, &seen);
    assert_nodes(view, seen, count, "b");
}

static void rate_much(World *world, int first_second, int count, double rating) {
    for (int i = 0; i < count; i++)
        happen(world, "crowd", "z", "rating", first_second + i, rating);
}

static void the_rating_scale_follows_the_data_but_not_a_stray(void **state) {
    World *world = *state;
    happen(world, "ann", "a", "rating", 1, 1);
    happen(world, "ann", "b", "rating", 2, 0); // unrated
    happen(world, "ann", "c", "order", 3, 1);  // a quantity
    assert_likes(world, "ann", "bc");
    happen(world, "ann", "d", "rating", 4, 2.5);
    happen(world, "ann", "e", "stars", 5, 4); // out of ten
    rate_much(world, 1, 20, 4);
    rate_much(world, 100, 1, 95);
    assert_likes(world, "ann", "bcd");
    assert_int_equal(popularity(world, "d"), 1);

    rate_much(world, 200, 20, 9);
    assert_likes(world, "ann", "bc");
    assert_int_equal(popularity(world, "d"), 0);
    assert_true(view_event_type(publish(world), "rating").scale == 10);
}

static void ratings_that_are_all_one_are_likes(void **state) {
    rate_much(*state, 1, 30, 1);
    assert_likes(*state, "crowd", "z");
}

static void a_click_belongs_to_the_showing_before_it(void **state) {
    World *world = *state;
    happen(world, "ann", "a", "impression", 1, NAN);
    happen(world, "ann", "a", "click", 2, NAN); // logged ahead of its showing
    happen(world, "ann", "a", "impression", 2, NAN);
    happen(world, "ann", "b", "impression", 3, NAN);
    happen(world, "ann", "c", "impression", 4, NAN);
    happen(world, "ann", "b", "click", 60, NAN);
    happen(world, "ann", "c", "click", 90000, NAN);
    const Showing *showings;
    assert_int_equal(view_showings(publish(world), 0, &world->arena, &showings), 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(showings[i].clicked, i == 1 || i == 2);
}

static void lists_and_removals_in_analytics_exports_are_no_likes(void **state) {
    World *world = *state;
    happen(world, "ann", "a", "view_item_list", 1, NAN);
    happen(world, "ann", "b", "Product Added", 2, NAN);
    happen(world, "ann", "c", "Product Added", 3, NAN);
    happen(world, "ann", "b", "Product Removed", 4, NAN);
    assert_likes(world, "ann", "c");
}

static void event_types_that_make_no_sense_are_refused(G_GNUC_UNUSED void **state) {
    const char *texts[] = {"buy",           "buy:",           ":shown",
                           "buy:weight=-1", "buy:weight=nan", "buy:seen=3",
                           "buy:seen=3w",   "buy:liked"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        Error error;
        assert_null(event_types_parse(texts[i], &error));
        assert_non_null(strstr(error.message, texts[i]));
    }
}

// ---- The catalogue

static void an_edge_lasts_while_a_fact_or_an_attribute_says_so(void **state) {
    World *world = *state;
    put(world, "a", "genre", "jazz", NULL);
    Triple fact = draft_fact(world->draft, &(TripleInput){"a", "genre", "jazz"});
    assert_true(draft_set_fact(world->draft, fact, true));
    assert_int_equal(view_counts(publish(world))->triples, 1);
    put(world, "a", "genre", "soul", NULL);
    assert_true(view_has_edge(publish(world), fact.tail, (Edge){fact.head, fact.relation, true}));
    draft_set_fact(world->draft, fact, false);
    assert_int_equal(view_degree(publish(world), fact.tail), 0);
    assert_int_equal(view_counts(publish(world))->items_in_graph, 1);
    draft_delete_item(world->draft, fact.head);
    assert_int_equal(view_counts(publish(world))->triples, 0);
}

// Rounds alternate between many changes, which are sorted by node, and a few, which are not.
static void edges_match_a_bitmap_however_many_come_at_once(void **state) {
    enum { NODES = 600 };
    World *world = *state;
    Id relation = draft_intern(world->draft, NAMES_RELATIONS, "near");
    for (int node = 0; node < NODES; node++) {
        g_autofree char *name = g_strdup_printf("n%d", node);
        draft_intern(world->draft, NAMES_NODES, name);
    }
    g_autofree bool(*held)[NODES] = g_malloc0(NODES * sizeof *held);
    uint64_t draw = 0;
    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < (round % 2 ? 20 : 2000); i++) {
            Id head = mix64(++draw) % NODES, tail = mix64(++draw) % (i % 2 ? NODES : 2);
            held[head][tail] = i % 500 != 10;
            draft_set_fact(world->draft, (Triple){head, relation, tail}, true);
            draft_set_fact(world->draft, (Triple){head, relation, tail}, held[head][tail]);
        }
        const View *view = publish(world);
        for (Id a = 0; a < NODES; a++) {
            uint32_t degree = 0;
            for (Id b = 0; b < NODES; b++) {
                bool linked = a != b && held[a][b];
                assert_int_equal(view_has_edge(view, a, (Edge){b, relation, false}), linked);
                assert_int_equal(view_has_edge(view, b, (Edge){a, relation, true}), linked);
                degree += linked + (a != b && held[b][a]);
            }
            assert_int_equal(view_degree(view, a), degree);
        }
    }
}

static void a_category_in_digits_is_not_the_item_with_that_id(void **state) {
    World *world = *state;
    put(world, "12", NULL, NULL, NULL);
    put(world, "13", "category", "12", NULL);
    const View *view = publish(world);
    assert_int_equal(view_degree(view, view_find_node(view, "12")), 0);
    Id category = view_find_value(view, view_find_relation(view, "category"), "12");
    assert_int_equal(view_degree(view, category), 1);
    assert_true(view_all_linked(view, view_find_relation(view, "category")));
    put(world, "14", "category", "https://example.com/14", NULL);
    view = publish(world);
    assert_false(view_all_linked(view, view_find_relation(view, "category")));
}

static void an_alias_counts_for_its_item_even_a_deleted_one(void **state) {
    World *world = *state;
    happen(world, "ann", "s", "buy", 1, NAN);
    put(world, "a", NULL, NULL, "s");
    assert_likes(world, "ann", "a");
    assert_int_equal(popularity(world, "a"), 1);
    assert_int_equal(view_counts(publish(world))->items, 1);
    draft_delete_item(world->draft, view_find_node(&world->draft->view, "a"));
    happen(world, "bob", "s", "buy", 2, NAN);
    happen(world, "bob", "a", "buy", 2, NAN);
    assert_int_equal(view_counts(publish(world))->items, 0);
}

static void a_user_who_likes_two_variants_counts_once(void **state) {
    World *world = *state;
    happen(world, "ann", "s", "buy", 1, NAN);
    happen(world, "ann", "a", "view", 2, NAN);
    happen(world, "bob", "s", "buy", 1, NAN);
    happen(world, "bob", "a", "refund", 2, NAN);
    put(world, "a", NULL, NULL, "s");
    assert_int_equal(popularity(world, "a"), 1);
    happen(world, "ann", "s", "buy", 3, NAN);
    assert_int_equal(popularity(world, "a"), 1);
    put(world, "a", NULL, NULL, NULL);
    assert_int_equal(popularity(world, "a"), 1);
    assert_int_equal(popularity(world, "s"), 2);
}

static void an_alias_made_aside_counts_the_events_that_came_meanwhile(void **state) {
    World *world = *state;
    draft_intern(world->draft, NAMES_NODES, "a");
    draft_intern(world->draft, NAMES_NODES, "s");
    publish(world);
    g_autoptr(Hold) hold = live_hold(world->live);
    g_autoptr(Draft) aside = draft_new();
    draft_begin(aside, world->live, hold_view(hold));
    put(&(World){.draft = aside}, "a", NULL, NULL, "s");
    happen(world, "ann", "s", "buy", 1, NAN);
    publish(world);
    draft_adopt(world->draft, aside, NULL);
    assert_int_equal(popularity(world, "a"), 1);
}

static void labels_links_and_prose_make_no_edges(G_GNUC_UNUSED void **state) {
    const char *describing[] = {"genre", "Brand Name",   "director",
                                "Tags",  "record_label", "catégorie"};
    const char *labels[] = {"title",    "Product Name", "name",
                            "imageURL", "Body (HTML)",  "Variant SKU"};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        assert_true(name_describes(describing[i]));
        assert_false(name_describes(labels[i]));
    }
    assert_true(text_describes("Crosby, Stills, Nash & Young"));
    assert_false(text_describes("https://example.com/a"));
    assert_false(text_describes("covers/17.JPG"));
    assert_false(
        text_describes("A crew far from home answers a call and comes to regret it very much"));
}

// ---- Long histories

static void a_long_history_finds_its_repeats_and_counts_its_likes(void **state) {
    enum { ITEMS = 1500, SECONDS = 2000, TYPES = 3 };
    static const char *const NAMES[TYPES] = {"view", "dislike", "impression"};
    World *world = *state;
    Rng rng = rng_new(1, 0);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    uint32_t past[4000];
    put(world, "0", NULL, NULL, "1");
    for (uint32_t step = 0; step < G_N_ELEMENTS(past); step++) {
        uint32_t second = rng_below(&rng, 50) ? step / 2 : rng_below(&rng, SECONDS);
        uint32_t item = rng_below(&rng, rng_below(&rng, 2) ? ITEMS : 4);
        uint32_t event = (second * ITEMS + item) * TYPES + rng_below(&rng, TYPES);
        event = past[step] = step % 10 == 9 ? past[rng_below(&rng, step)] : event;
        g_autofree char *name = g_strdup_printf("%u", event / TYPES % ITEMS);
        assert_int_equal(
            happen(world, "ann", name, NAMES[event % TYPES], (int)(event / TYPES / ITEMS), NAN),
            g_hash_table_add(known, GUINT_TO_POINTER(event)));
        if (step % 3 == 0)
            publish(world);
    }
    const View *view = publish(world);
    assert_int_equal(view_event_count(view, 0), g_hash_table_size(known));
    for (size_t i = 1; i < view_event_count(view, 0); i++)
        assert_true(view_event(view, 0, i - 1).time <= view_event(view, 0, i).time);
    Likes likes = view_likes(view, 0, &world->arena);
    bool liked[ITEMS] = {false};
    for (size_t i = 0; i < likes.count; i++)
        liked[likes.items[i]] = true;
    for (Id node = 0; node < view_node_limit(view); node++)
        assert_int_equal(view_popularity(view, node), liked[node]);
}

static void a_recent_event_copies_only_the_end_of_a_long_history(void **state) {
    World *world = *state;
    rate_much(world, 1, 2 * PART_EVENTS + 10, 4);
    publish(world);
    g_autoptr(Hold) hold = live_hold(world->live);
    happen(world, "crowd", "a", "view", 2 * PART_EVENTS + 5, NAN);
    const History *before = state_history(hold_view(hold), 0);
    const History *after = state_history(publish(world), 0);
    assert_int_equal(after->count, before->count + 1);
    assert_ptr_equal(history_at(after, 2 * PART_EVENTS - 1),
                     history_at(before, 2 * PART_EVENTS - 1));
}

#define WORLD_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_sets_match_a_bitmap_and_leave_earlier_ones_alone),
        cmocka_unit_test(names_survive_growth_and_are_never_numbered_twice),
        WORLD_TEST(a_held_view_stays_as_it_was),
        WORLD_TEST(deferred_work_waits_for_requests_but_not_for_holds),
        WORLD_TEST(likes_are_ordered_by_time_and_the_latest_word_holds),
        WORLD_TEST(without_times_a_refusal_wins_in_either_order),
        WORLD_TEST(seen_wears_off_by_type),
        WORLD_TEST(the_rating_scale_follows_the_data_but_not_a_stray),
        WORLD_TEST(ratings_that_are_all_one_are_likes),
        WORLD_TEST(a_click_belongs_to_the_showing_before_it),
        WORLD_TEST(lists_and_removals_in_analytics_exports_are_no_likes),
        cmocka_unit_test(event_types_that_make_no_sense_are_refused),
        WORLD_TEST(an_edge_lasts_while_a_fact_or_an_attribute_says_so),
        WORLD_TEST(edges_match_a_bitmap_however_many_come_at_once),
        WORLD_TEST(a_category_in_digits_is_not_the_item_with_that_id),
        WORLD_TEST(an_alias_counts_for_its_item_even_a_deleted_one),
        WORLD_TEST(a_user_who_likes_two_variants_counts_once),
        WORLD_TEST(an_alias_made_aside_counts_the_events_that_came_meanwhile),
        cmocka_unit_test(labels_links_and_prose_make_no_edges),
        WORLD_TEST(a_long_history_finds_its_repeats_and_counts_its_likes),
        WORLD_TEST(a_recent_event_copies_only_the_end_of_a_long_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
