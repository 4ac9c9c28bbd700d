// Shops such as WooCommerce give each size or colour a row with an id of its own, and name its
// product in a column of parents: by the product's id, by "id:" and that id, or by its SKU.
#pragma once

#include "storage/import/scan.h"

typedef struct {
    void *key; // the text_key of its id as the file spells it
    const char *id;
} Product;

typedef struct Variants Variants;

// Reads the whole file once. `skus` ends with NULL.
Variants *variants_find(const Scan *scan, Column *id, const Column *parent,
                        const Column *const *skus, Error *error);
void variants_free(Variants *variants);

// Whether a row names a parent, and that product if the file has it. `variants` may be NULL.
bool variants_is_one(const Variants *variants, const Cell *row);
const Product *variants_product(const Variants *variants, const Cell *row);
