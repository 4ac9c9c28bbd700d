#include "core/rank/support.h"

enum { MOST_FANS_TRIED = 1024 };

// The first place in the ascending ids [at, end) that holds `id` or more, by doubling steps.
static const Id *seek(const Id *at, const Id *end, Id id) {
    size_t step = 1;
    for (; step < (size_t)(end - at) && at[step - 1] < id; step *= 2)
        at += step;
    for (size_t left = MIN(step, (size_t)(end - at)); left > 0;) {
        size_t half = left / 2;
        bool later = at[half] < id;
        at += later ? half + 1 : 0;
        left = later ? left - half - 1 : half;
    }
    return at;
}

bool is_supported(const Desk *desk, const Query *query, Id first, Id second) {
    const Rows *fans = &desk->trained->setting.fans;
    Id rarer = rows_length(fans, first) < rows_length(fans, second) ? first : second;
    Id commoner = rarer == first ? second : first;
    const Id *few = rows_at(fans, rarer), *many = rows_at(fans, commoner);
    const Id *end = many + rows_length(fans, commoner);
    size_t missing = query->stranger ? SUPPORT_FOR_STRANGERS : SUPPORT;
    size_t count = MIN(rows_length(fans, rarer), MOST_FANS_TRIED);
    for (size_t i = 0; missing > 0 && i + missing <= count; i++) {
        many = seek(many, end, few[i]);
        if (many == end)
            break;
        if (*many != few[i])
            continue;
        // One who was merged into another is left out too, lest one person count twice.
        Id user = desk->trained->user_ids[few[i]];
        missing -= user != NO_ID && user != query->user && view_user_name(desk->view, user);
    }
    return missing == 0;
}
