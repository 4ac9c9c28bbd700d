#include "core/data/live/record.h"

#include <string.h>

size_t value_texts(const Value *value, const char *const **texts) {
    *texts = value->kind == VALUE_LIST ? value->list : &value->text;
    return value->kind == VALUE_LIST ? g_strv_length((char **)value->list)
                                     : value->kind == VALUE_TEXT;
}

// Copies to the cursor and moves it on. Callers go from the widest alignment to the narrowest.
static void *place(char **cursor, const void *values, size_t size) {
    void *start = *cursor;
    if (size)
        *cursor = mempcpy(start, values, size);
    return start;
}

const Record *record_copy(Edit *edit, const Record *record) {
    const Item *item = &record->item;
    size_t fixed = sizeof *record + item->n_attributes * sizeof(Attribute) +
                   record->n_edges * sizeof(Edge) + item->n_aliases * sizeof(Id);
    size_t text_bytes = 0;
    for (size_t a = 0; a < item->n_attributes; a++) {
        const char *const *texts;
        size_t count = value_texts(&item->attributes[a].value, &texts);
        if (item->attributes[a].value.kind == VALUE_LIST)
            fixed += (count + 1) * sizeof(char *);
        for (size_t i = 0; i < count; i++)
            text_bytes += strlen(texts[i]) + 1;
    }

    char *cursor = edit_alloc(edit, fixed + text_bytes), *text_cursor = cursor + fixed;
    Record *copy = place(&cursor, record, sizeof *record);
    Attribute *attributes =
        place(&cursor, item->attributes, item->n_attributes * sizeof(Attribute));
    for (Attribute *a = attributes; a < attributes + item->n_attributes; a++) {
        const char *const *texts;
        size_t count = value_texts(&a->value, &texts);
        const char **copies = &a->value.text;
        if (a->value.kind == VALUE_LIST)
            a->value.list = copies = place(&cursor, texts, (count + 1) * sizeof(char *));
        for (size_t i = 0; i < count; i++)
            copies[i] = place(&text_cursor, texts[i], strlen(texts[i]) + 1);
    }
    copy->item.attributes = attributes;
    copy->edges = place(&cursor, record->edges, record->n_edges * sizeof(Edge));
    copy->item.aliases = place(&cursor, item->aliases, item->n_aliases * sizeof(Id));
    return copy;
}

static bool value_equal(const Value *a, const Value *b) {
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case VALUE_TEXT:
        return strcmp(a->text, b->text) == 0;
    case VALUE_NUMBER:
        return a->number == b->number;
    case VALUE_TIME:
        return a->time == b->time;
    case VALUE_BOOLEAN:
        return a->boolean == b->boolean;
    default:
        return g_strv_equal(a->list, b->list);
    }
}

bool record_equal(const Record *a, const Record *b) {
    const Item *left = &a->item, *right = &b->item;
    if (a->deleted != b->deleted || left->hidden != right->hidden ||
        left->n_attributes != right->n_attributes || left->n_aliases != right->n_aliases)
        return false;
    for (size_t i = 0; i < left->n_attributes; i++) {
        const Attribute *x = &left->attributes[i], *y = &right->attributes[i];
        if (x->name != y->name || x->describes != y->describes || x->chosen != y->chosen ||
            !value_equal(&x->value, &y->value))
            return false;
    }
    return !left->n_aliases ||
           memcmp(left->aliases, right->aliases, left->n_aliases * sizeof(Id)) == 0;
}
