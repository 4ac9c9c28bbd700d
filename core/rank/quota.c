#include "core/rank/quota.h"

#include "core/rank/facts.h"

typedef struct {
    Quota *quota;
    const Cap *cap;
    Id item;
} Visit;

static uint64_t key_of(const Visit *visit, const Value *value) {
    return value_key(value) + visit->cap->relation;
}

static bool is_used_up(void *context, const Value *value) {
    const Visit *visit = context;
    return key_table_get(&visit->quota->used, key_of(visit, value)) >= visit->cap->most;
}

static bool use(void *context, const Value *value) {
    const Visit *visit = context;
    uint64_t key = key_of(visit, value);
    uint32_t *last = key_table_at(&visit->quota->counted, key);
    if (*last != visit->item + 1)
        ++*key_table_at(&visit->quota->used, key);
    *last = visit->item + 1;
    return false;
}

static bool any_capped_value(Quota *quota, Id item, ValueTest *test) {
    for (const Cap *cap = quota->caps; cap < quota->caps + quota->n_caps; cap++)
        if (facts_any(quota->view, item, cap->relation, test, &(Visit){quota, cap, item}))
            return true;
    return false;
}

Quota quota_new(const Desk *desk, const Query *query) {
    return (Quota){.view = desk->view,
                   .n_caps = query->n_caps,
                   .caps = query->caps,
                   .used.arena = desk->arena,
                   .counted.arena = desk->arena};
}

bool quota_allows(Quota *quota, Id item) {
    bool used_up = quota->used.count && any_capped_value(quota, item, is_used_up);
    quota->refused |= used_up;
    return !used_up;
}

void quota_count(Quota *quota, Id item) {
    if (quota->n_caps)
        any_capped_value(quota, item, use);
}
