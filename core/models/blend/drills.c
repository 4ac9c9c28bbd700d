// The drills have to resemble every kind of request:
//
// - A known user, with some likes hidden. With times those are the next ones, at many points of
//   the history.
// - A visitor whom the members never saw, with a few likes.
// - A choice among new items: liked ones, whose own likes the members pretend not to know.
// - With impressions, the items that a user was shown, of which they clicked a few.
#include "core/models/blend/drills.h"

#include <math.h>

#include "core/base/rng.h"
#include "core/models/blend/shortlist.h"

// A visitor comes this many times, with up to this many likes.
static const uint32_t VISITS = 2;
static const uint32_t LONGEST_VISIT = 8;

// This share of the questions is asked again, with every item treated as new.
static const float NEW_ITEM_SHARE = 0.25F;

// Negatives come from the shortlist, the item of rank r with a chance of SURE_RANKS / r, and from
// the whole catalogue.
static const size_t DRILL_SHORTLIST = 200;
static const float SURE_RANKS = 8;
static const size_t RANDOM_ITEMS = 20;

// A list has this many likes at the most, or with times the next few. Together they weigh as the
// root of their number, so that long histories do not drown short ones.
static const uint32_t MOST_LIKED = 16;
static const uint32_t NEXT_LIKES = 2;
enum { MOST_IGNORED = 48 };

typedef enum { ASK_KNOWN, ASK_VISITOR, ASK_SHOWN } Kind;

typedef struct {
    Kind kind;
    Id user;
    size_t place; // with times, of the next like in the history; or of the user's first showing
} Question;

typedef struct {
    const Panel *panel;
    const Fold *fold;
    float usual_odds; // of a click on a shown item, as a logarithm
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

static Moment moment_of(const Fold *fold, Question question, Rng *rng, Arena *arena) {
    Likes all = dataset_likes(fold->lesson->train, question.user);
    Moment moment = {.taste = {.user = question.user, .now = NO_TIME}, .known = all};
    size_t next = question.place, first = 0;
    if (question.kind == ASK_VISITOR) {
        size_t length = 1 + rng_below(rng, MIN(LONGEST_VISIT, (uint32_t)all.count - 1));
        first = all.times ? rng_below(rng, (uint32_t)(all.count - length)) : 0;
        next = first + length;
        all = all.times ? all : shuffled(all, rng, arena);
        moment.taste.user = NO_ID;
    } else if (!all.times) {
        Id *hidden = arena_new(arena, Id, all.count);
        size_t count = 0;
        for (size_t i = 0; i < all.count; i++)
            if (fold_hides_pair(fold, question.user, all.items[i]))
                hidden[count++] = all.items[i];
        rng_shuffle(rng, hidden, count);
        moment.taste.likes = dataset_likes(fold->seen, question.user);
        moment.wanted = (Likes){.count = MIN(count, MOST_LIKED), .items = hidden};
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
    drill->like_weight = 1 / sqrtf((float)list.liked);
    // In the world, a like stands against one random unliked item.
    float unliked = (float)(n_items - moment->known.count);
    drill->click_shift = logf(unliked / (drill->like_weight * (float)list.liked));
    return drill;
}

static Drill *shown_list(const Drilling *work, Question question, Rng *rng, Arena *arena) {
    const Dataset *data = work->fold->lesson->train;
    size_t end = question.place, count = 0;
    while (end < data->n_impressions && data->impressions[end].user == question.user)
        end++;
    Impression *shown = arena_new(arena, Impression, end - question.place);
    for (size_t at = question.place; at < end; at++)
        if (fold_hides_pair(work->fold, question.user, data->impressions[at].item))
            shown[count++] = data->impressions[at];

    Taste taste = {question.user, dataset_likes(work->fold->seen, question.user), false, NO_TIME};
    List list = list_new(panel_hear(work->panel, &taste, arena), count, arena);
    float chance = MOST_IGNORED / (float)MAX(count, MOST_IGNORED);
    for (size_t i = 0; i < count && list.count < MOST_IGNORED; i++)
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
    drill->click_shift = -work->usual_odds; // so that the head starts near the truth
    return drill;
}

// ---- Questions

static void answer(void *context, size_t index, Arena *scratch) {
    const Drilling *work = context;
    const Fold *fold = work->fold;
    if (fold->lesson->watch->cancelled)
        return;
    Question question = work->questions[index];
    Drill **drills = work->drills + 2 * index;
    Rng rng = rng_new(fold->seed + 3 + fold->number, index);
    if (question.kind == ASK_SHOWN) {
        drills[0] = shown_list(work, question, &rng, scratch);
        return;
    }
    Moment moment = moment_of(fold, question, &rng, scratch);
    const Hearing *hearing = panel_hear(work->panel, &moment.taste, scratch);
    drills[0] = sample_list(hearing, &moment, false, &rng, scratch);
    if (drills[0])
        drills[0]->clicks = !fold->on_impressions;
    if (!graph_is_empty(&fold->seen->graph) && rng_uniform(&rng) < NEW_ITEM_SHARE)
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

static void ask_about_likes(const Fold *fold, Id user, GArray *questions) {
    const Dataset *data = fold->lesson->train;
    uint32_t length = rows_length(&data->likes, user), seen = rows_length(&fold->seen->likes, user);
    if (fold_hides_user(fold, user)) {
        for (uint32_t visit = 0; length > 1 && visit < VISITS; visit++)
            ask(questions, ASK_VISITOR, user, 0);
    } else if (data->times) {
        for (uint32_t next = fold_cut(fold, user); next < length; next++)
            ask(questions, ASK_KNOWN, user, next);
    } else if (seen && seen < length) {
        ask(questions, ASK_KNOWN, user, 0);
    }
}

static GArray *choose_questions(const Fold *fold, size_t most) {
    const Dataset *data = fold->lesson->train;
    GArray *questions = g_array_sized_new(false, false, sizeof(Question), 1);
    Rng rng = rng_new(fold->seed + 3 + fold->number, UINT64_MAX);
    for (Id user = 0; user < data->n_users; user++)
        ask_about_likes(fold, user, questions);
    thin_out(questions, 0, most, &rng);

    size_t first_shown = questions->len;
    for (size_t at = 0; fold->on_impressions && at < data->n_impressions; at++) {
        Id user = data->impressions[at].user;
        if ((at == 0 || user != data->impressions[at - 1].user) && !fold_hides_user(fold, user))
            ask(questions, ASK_SHOWN, user, at);
    }
    thin_out(questions, first_shown, most, &rng);
    return questions;
}

static float click_odds(const Dataset *data) {
    double clicks = 0;
    for (size_t i = 0; i < data->n_impressions; i++)
        clicks += data->impressions[i].clicked;
    return (float)log((clicks + 1) / ((double)data->n_impressions - clicks + 1));
}

void drills_add(GPtrArray *drills, size_t most, const Fold *fold, const Panel *panel) {
    g_autoptr(GArray) questions = choose_questions(fold, most);
    g_autofree Drill **made = g_new0(Drill *, 2 * questions->len + 1);
    Drilling work = {panel, fold, click_odds(fold->lesson->train),
                     (const Question *)questions->data, made};
    pool_run(fold->lesson->pool, questions->len, answer, &work);
    for (size_t i = 0; i < 2 * (size_t)questions->len; i++)
        if (made[i])
            g_ptr_array_add(drills, made[i]);
}
