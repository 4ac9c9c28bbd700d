// The drills have to resemble every kind of request:
//
// - A known user, with some likes hidden. With times those are the next ones, at many points of
//   the history.
// - A visitor whom the members never saw, with a few likes.
// - A choice among new items: liked ones, whose own likes the members pretend not to know.
// - With impressions, the items that a user was shown, of which they clicked a few.
#include "core/models/blend/drills.h"

#include <math.h>

#include "core/learn/sampling.h"

// A fold hides one like in LIKE_PARTS, or with times the end of one history in HISTORY_PARTS. It
// hides one user in VISITOR_PARTS altogether.
static const uint32_t LIKE_PARTS = 7;
static const uint32_t HISTORY_PARTS = 4;
static const uint32_t VISITOR_PARTS = 16;
static const uint32_t LONGEST_END = 24;
static const uint32_t LONGEST_VISIT = 8;
static const uint32_t VISITS = 2;
static const float NEW_ITEM_SHARE = 0.25F;

// Negatives come from the shortlist, the item of rank r with a chance of SURE_RANKS / r, and from
// the whole catalogue.
static const size_t DRILL_SHORTLIST = 200;
static const float SURE_RANKS = 8;
static const size_t RANDOM_ITEMS = 20;
static const uint32_t MOST_LIKED = 16;
static const uint32_t NEXT_LIKES = 2;
static const float LIKED_POWER = 0.5F;
enum { MOST_IGNORED = 48 };

static uint32_t part_of(uint64_t seed, uint64_t number, uint32_t parts) {
    Rng rng = rng_new(seed, number);
    return rng_below(&rng, parts);
}

Split drills_fold(const Dataset *data, size_t number, uint64_t seed) {
    g_autofree bool *held = g_new(bool, rows_total(&data->likes) + 1UL);
    for (Id user = 0; user < data->n_users; user++) {
        uint32_t length = rows_length(&data->likes, user), end = data->likes.start[user + 1];
        bool visitor = length > 1 && part_of(seed + 1, user, VISITOR_PARTS) == number;
        bool cut = part_of(seed + 2, user, HISTORY_PARTS) == number % HISTORY_PARTS;
        uint32_t cut_at = end - (cut ? MIN(length / 2, LONGEST_END) : 0);
        for (uint32_t at = end - length; at < end; at++)
            held[at] =
                visitor || (data->times ? at >= cut_at
                                        : length > 1 && part_of(seed, at, LIKE_PARTS) == number);
    }
    return split_marked(data, held, seed + number);
}

typedef enum { ASK_KNOWN, ASK_VISITOR, ASK_SHOWN } Kind;

typedef struct {
    Kind kind;
    Id user;
    size_t place; // with times, of the next like in the history; or of the user's first showing
} Question;

typedef struct {
    const Panel *panel;
    const Lesson *lesson;
    const Split *fold;
    uint64_t seed;
    bool on_impressions;
    const Question *questions;
    Drill **drills; // two for each question, which may be NULL
} Drilling;

// A list in the making.
typedef struct {
    const Hearing *hearing;
    Id *items;
    float *corrections;
    uint32_t count, liked;
} List;

static List list_new(const Hearing *hearing, size_t capacity, Arena *arena) {
    return (List){hearing, arena_new(arena, Id, capacity), arena_new(arena, float, capacity), 0, 0};
}

// `copies` is how often the item turns up among the negatives, on average.
static void list_add(List *list, Id item, float copies) {
    list->corrections[list->count] = -logf(copies);
    list->items[list->count++] = item;
}

static Drill *list_finish(const List *list, bool as_new, Arena *arena) {
    size_t values = list->count * list->hearing->panel->n_signals;
    Drill *drill = g_malloc(sizeof *drill + (list->count + values) * sizeof(float));
    float *room = (float *)(drill + 1);
    *drill = (Drill){.count = list->count,
                     .liked = list->liked,
                     .like_weight = 1,
                     .corrections = memcpy(room, list->corrections, list->count * sizeof(float)),
                     .signals = room + list->count};
    memcpy(drill->signals, hearing_signals(list->hearing, list->items, list->count, as_new, arena),
           values * sizeof(float));
    return drill;
}

static bool holds(const Id *items, size_t count, Id item) {
    int found = 0;
    for (size_t i = 0; i < count; i++)
        found |= items[i] == item;
    return found;
}

// One person at one moment. No item of `known` may be a negative.
typedef struct {
    Taste taste;
    Likes wanted, known;
} Moment;

static bool is_unknown(const void *moment, Id item) {
    const Likes *known = &((const Moment *)moment)->known;
    return !holds(known->items, known->count, item);
}

static bool is_unseen(const void *moment, Id item) {
    const Likes *seen = &((const Moment *)moment)->taste.likes;
    return !holds(seen->items, seen->count, item);
}

static Likes shuffled(Likes likes, Rng *rng, Arena *arena) {
    Id *items = arena_copy(arena, likes.items, likes.count, sizeof(Id));
    rng_shuffle(rng, items, likes.count);
    return (Likes){.count = likes.count, .items = items};
}

static Moment moment_of(const Drilling *work, Question question, Rng *rng, Arena *arena) {
    Likes all = dataset_likes(work->lesson->train, question.user);
    Moment moment = {.taste = {.user = question.user, .now = NO_TIME}, .known = all};
    size_t next = question.place, first = 0;
    if (question.kind == ASK_VISITOR) {
        size_t length = 1 + rng_below(rng, MIN(LONGEST_VISIT, (uint32_t)all.count - 1));
        first = all.times ? rng_below(rng, (uint32_t)(all.count - length)) : 0;
        next = first + length;
        all = all.times ? all : shuffled(all, rng, arena);
        moment.taste.user = NO_ID;
    } else if (!all.times) {
        moment.taste.likes = dataset_likes(work->fold->train, question.user);
        moment.wanted = likes_slice(
            shuffled(dataset_likes(work->fold->held, question.user), rng, arena), 0, MOST_LIKED);
        return moment;
    }
    moment.taste.likes = likes_slice(all, first, next - first);
    moment.taste.changed = true;
    moment.wanted = likes_slice(all, next, all.times ? NEXT_LIKES : MOST_LIKED);
    if (all.times)
        moment.known = likes_slice(all, 0, next + moment.wanted.count);
    return moment;
}

static float chance_of_rank(size_t rank) {
    return MIN(1, SURE_RANKS / (float)(rank + 1));
}

// How often sample_list would draw the item as a negative, on average.
static float copies_of(Id item, const Scored *ranked, size_t n_ranked, float random_copies) {
    for (size_t rank = 0; rank < n_ranked; rank++)
        if (ranked[rank].item == item)
            return random_copies + chance_of_rank(rank);
    return random_copies;
}

static Drill *sample_list(const Hearing *hearing, const Moment *moment, bool as_new, Rng *rng,
                          Arena *arena) {
    uint32_t n_items = hearing->panel->setting->n_items;
    Scored *ranked = NULL;
    size_t n_ranked = 0, draws = as_new ? 2 * RANDOM_ITEMS : RANDOM_ITEMS;
    if (!as_new) {
        n_ranked =
            hearing_shortlist(hearing, DRILL_SHORTLIST, (Mask){is_unseen, moment}, &ranked, arena);
        qsort(ranked, n_ranked, sizeof *ranked, scored_compare);
    }
    float random_copies = (float)draws / (float)n_items;

    List list = list_new(hearing, moment->wanted.count + n_ranked + draws, arena);
    for (; list.liked < moment->wanted.count; list.liked++) {
        Id item = moment->wanted.items[list.liked];
        list_add(&list, item, copies_of(item, ranked, n_ranked, random_copies));
    }
    for (size_t rank = 0; rank < n_ranked; rank++)
        if (rng_uniform(rng) < chance_of_rank(rank) && is_unknown(moment, ranked[rank].item))
            list_add(&list, ranked[rank].item, random_copies + chance_of_rank(rank));
    for (size_t draw = 0; draw < draws; draw++) {
        Id item = rng_below(rng, n_items);
        if (is_unknown(moment, item))
            list_add(&list, item, copies_of(item, ranked, n_ranked, random_copies));
    }
    if (list.count == list.liked)
        return NULL;

    Drill *drill = list_finish(&list, as_new, arena);
    drill->like_weight = powf((float)list.liked, -LIKED_POWER);
    // In the world, a like stands against one random unliked item.
    float unliked = (float)(n_items - moment->known.count);
    drill->click_shift = logf(unliked / (drill->like_weight * (float)list.liked));
    return drill;
}

static Drill *shown_list(const Drilling *work, Question question, Rng *rng, Arena *arena) {
    const Dataset *held = work->fold->held;
    const Impression *shown = held->impressions + question.place;
    size_t count = 0;
    while (question.place + count < held->n_impressions && shown[count].user == question.user)
        count++;
    Taste taste = {question.user, dataset_likes(work->fold->train, question.user), false, NO_TIME};
    List list = list_new(panel_hear(work->panel, &taste, arena), count, arena);
    float chance = MIN(1, (float)MOST_IGNORED / (float)count);
    for (size_t i = 0; i < count; i++)
        if (shown[i].clicked)
            list_add(&list, shown[i].item, chance);
    list.liked = list.count;
    for (size_t i = 0; i < count; i++)
        if (!shown[i].clicked && rng_uniform(rng) < chance)
            list_add(&list, shown[i].item, chance);
    if (!list.count)
        return NULL;
    Drill *drill = list_finish(&list, false, arena);
    drill->clicks = true;
    return drill;
}

static void answer(void *context, size_t index, Arena *scratch) {
    const Drilling *work = context;
    if (work->lesson->watch->cancelled)
        return;
    Question question = work->questions[index];
    Drill **drills = work->drills + 2 * index;
    Rng rng = rng_new(work->seed, index);
    if (question.kind == ASK_SHOWN) {
        drills[0] = shown_list(work, question, &rng, scratch);
        return;
    }
    Moment moment = moment_of(work, question, &rng, scratch);
    const Hearing *hearing = panel_hear(work->panel, &moment.taste, scratch);
    drills[0] = sample_list(hearing, &moment, false, &rng, scratch);
    if (drills[0])
        drills[0]->clicks = !work->on_impressions;
    if (!graph_is_empty(&work->lesson->all->graph) && rng_uniform(&rng) < NEW_ITEM_SHARE)
        drills[1] = sample_list(hearing, &moment, true, &rng, scratch);
}

static void ask(GArray *questions, Kind kind, Id user, size_t place) {
    g_array_append_vals(questions, &(Question){kind, user, place}, 1);
}

// Keeps a random `most` of the questions from `first` on.
static void thin_out(GArray *questions, size_t first, size_t most, Rng *rng) {
    Question *all = &g_array_index(questions, Question, first);
    size_t count = questions->len - first, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (rng_below(rng, (uint32_t)(count - i)) < most - kept)
            all[kept++] = all[i];
    g_array_set_size(questions, (guint)(first + kept));
}

static GArray *choose_questions(const Drilling *work, size_t most) {
    const Dataset *seen = work->fold->train, *held = work->fold->held;
    GArray *questions = g_array_sized_new(false, false, sizeof(Question), 1);
    Rng rng = rng_new(work->seed, UINT64_MAX);
    for (Id user = 0; user < seen->n_users; user++) {
        uint32_t known = rows_length(&seen->likes, user), hidden = rows_length(&held->likes, user);
        if (!known)
            for (uint32_t visit = 0; hidden > 1 && visit < VISITS; visit++)
                ask(questions, ASK_VISITOR, user, 0);
        else
            for (uint32_t step = 0; step < (seen->times ? hidden : MIN(hidden, 1)); step++)
                ask(questions, ASK_KNOWN, user, known + step);
    }
    thin_out(questions, 0, most, &rng);

    size_t first_shown = questions->len;
    for (size_t at = 0; work->on_impressions && at < held->n_impressions; at++)
        if (at == 0 || held->impressions[at].user != held->impressions[at - 1].user)
            ask(questions, ASK_SHOWN, held->impressions[at].user, at);
    thin_out(questions, first_shown, most, &rng);
    return questions;
}

void drills_add(GPtrArray *drills, size_t most, const Panel *panel, const Lesson *lesson,
                const Split *fold, uint64_t seed) {
    Drilling work = {panel, lesson, fold, seed, impressions_suffice(lesson->all), NULL, NULL};
    g_autoptr(GArray) questions = choose_questions(&work, most);
    g_autofree Drill **made = g_new0(Drill *, 2 * questions->len + 1);
    work.questions = (const Question *)questions->data;
    work.drills = made;
    pool_run(lesson->pool, questions->len, answer, &work);
    for (size_t i = 0; i < 2 * (size_t)questions->len; i++)
        if (made[i])
            g_ptr_array_add(drills, made[i]);
}
