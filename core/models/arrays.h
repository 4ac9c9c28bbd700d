// All that a trained model knows, as named arrays of 4-byte values. Storage saves and loads them
// without knowing the model, and the model reads them in place.
#pragma once

#include "core/base/error.h"
#include "core/data/rows.h"

// Any number of columns or rows, where a shape is checked.
#define ANY_SIZE UINT32_MAX

typedef enum { ARRAY_FLOAT, ARRAY_ID } ArrayType;

typedef struct {
    char *name;
    ArrayType type;
    uint32_t rows, columns;
    uint32_t *start; // [rows + 1] where rows differ in length, and `columns` is then 0; else NULL
    bool per_user;   // row u is about user u, and erasure leaves it zero, NO_ID or empty
    void *values;
} Array;

// Zero-initialised, it is empty and ready. Pointers to an Array and its values stay valid.
typedef struct {
    size_t count;
    Array **all;
} Arrays;

// Each adds an array and returns it: zeroed when `values` is NULL, else a copy.
Array *arrays_add(Arrays *arrays, const char *name, ArrayType type, uint32_t rows, uint32_t columns,
                  const void *values);
Array *arrays_add_ragged(Arrays *arrays, const char *name, ArrayType type, uint32_t rows,
                         const uint32_t *start, const void *values);

// Moves every array of `from` into `arrays`, with `prefix` before its name.
void arrays_adopt(Arrays *arrays, Arrays *from, const char *prefix);
void arrays_clear(Arrays *arrays);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arrays, arrays_clear)

// Where a row begins among the values. Row number `rows` begins at their end.
static inline size_t array_offset(const Array *array, uint32_t row) {
    return array->start ? array->start[row] : (size_t)row * array->columns;
}

static inline size_t array_length(const Array *array) {
    return array_offset(array, array->rows);
}

// The first array that holds a value that is not finite, or NULL.
const Array *arrays_find_not_finite(const Arrays *arrays);

// Looks arrays up for a model. They may come from a damaged file, so each look-up checks the shape,
// and that ids are below `limit` (or are NO_ID, where `gaps` allows it). After the first failure
// `error` is set and every look-up gives NULL or nothing: make them all, then check `failed` once.
typedef struct {
    const Arrays *arrays;
    const char *prefix; // before every name; may be NULL
    Error *error;
    bool failed;
} Shelf;

const Array *shelf_peek(const Shelf *shelf, const char *name); // NULL when absent; never fails
const float *shelf_floats(Shelf *shelf, const char *name, uint32_t rows, uint32_t columns);
const Id *shelf_ids(Shelf *shelf, const char *name, uint32_t rows, uint32_t columns, Id limit,
                    bool gaps);
Rows shelf_rows(Shelf *shelf, const char *name, uint32_t rows, Id limit); // borrowed
const float *shelf_floats_beside(Shelf *shelf, const char *name, const Rows *rows);

// Fails the shelf unless `sound`, with "the array NAME " and the fault. Returns !shelf->failed.
bool shelf_require(Shelf *shelf, const char *name, bool sound, const char *fault);
