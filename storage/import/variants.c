#include "storage/import/variants.h"

#include <string.h>

#include "core/base/arena.h"
#include "storage/import/key.h"

#define ID_PREFIX "id:"

struct Variants {
    size_t parent;              // the position of that column
    GHashTable *by_id, *by_sku; // from a text_key to a Product, for the rows without a parent
    Arena arena;
};

// WordPress writes 0 for a post that has no parent, and a data frame makes that 0.0.
bool variants_is_one(const Variants *variants, const Cell *row) {
    return variants && !cell_is_empty(row[variants->parent]) &&
           !g_strv_contains((const char *[]){"0", "0.0", NULL}, row[variants->parent].text);
}

static Reading add_product(Variants *variants, const Cell *row, Column *id,
                           const Column *const *skus, Error *error) {
    char room[ID_ROOM];
    const char *text;
    Reading reading = column_id(id, row[id->position], room, &text, error);
    if (reading != READ_OK)
        return reading;
    Product *product = arena_new(&variants->arena, Product, 1);
    *product = (Product){text_key(row[id->position].text), arena_strdup(&variants->arena, text)};
    g_hash_table_insert(variants->by_id, text_key(text), product);
    for (const Column *const *sku = skus; *sku; sku++)
        g_hash_table_insert(variants->by_sku, text_key(row[(*sku)->position].text), product);
    return READ_OK;
}

Variants *variants_find(const Scan *scan, Column *id, const Column *parent,
                        const Column *const *skus, Error *error) {
    g_autoptr(Table) cursor = table_reopen(scan->table, error);
    if (!cursor)
        return NULL;
    Variants *variants = g_new(Variants, 1);
    *variants = (Variants){.parent = parent->position,
                           .by_id = g_hash_table_new(NULL, NULL),
                           .by_sku = g_hash_table_new(NULL, NULL)};
    Reading reading;
    for (uint64_t rows = 1; (reading = table_next(cursor, error)) != READ_NOTHING; rows++) {
        if (reading == READ_OK && !variants_is_one(variants, cursor->cells))
            reading = add_product(variants, cursor->cells, id, skus, error);
        if (reading == READ_FAILED || !scan_progress(scan, "surveying", cursor, rows, error)) {
            variants_free(variants);
            return NULL;
        }
    }
    return variants;
}

void variants_free(Variants *variants) {
    g_hash_table_unref(variants->by_id);
    g_hash_table_unref(variants->by_sku);
    arena_clear(&variants->arena);
    g_free(variants);
}

const Product *variants_product(const Variants *variants, const Cell *row) {
    if (!variants_is_one(variants, row))
        return NULL;
    const char *parent = row[variants->parent].text;
    const Product *product = g_hash_table_lookup(variants->by_sku, text_key(parent));
    if (g_str_has_prefix(parent, ID_PREFIX))
        parent += strlen(ID_PREFIX);
    if (product || (product = g_hash_table_lookup(variants->by_id, text_key(parent))) ||
        !g_str_has_suffix(parent, ".0"))
        return product;
    g_autofree char *whole = g_strndup(parent, strlen(parent) - strlen(".0"));
    return g_hash_table_lookup(variants->by_id, text_key(whole));
}
