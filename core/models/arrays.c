#include "core/models/arrays.h"

#include <math.h>

#include "core/base/pages.h"

static Array *append(Arrays *arrays, Array *array) {
    arrays->all = g_renew(Array *, arrays->all, arrays->count + 1);
    return arrays->all[arrays->count++] = array;
}

static Array *add(Arrays *arrays, const char *name, Array shape, const void *values) {
    Array *array = g_memdup2(&shape, sizeof shape);
    size_t length = array_length(array);
    array->name = g_strdup(name);
    array->values = pages_new(length, sizeof(float));
    if (values)
        memcpy(array->values, values, length * sizeof(float));
    return append(arrays, array);
}

Array *arrays_add(Arrays *arrays, const char *name, ArrayType type, uint32_t rows, uint32_t columns,
                  const void *values) {
    return add(arrays, name, (Array){.type = type, .rows = rows, .columns = columns}, values);
}

Array *arrays_add_ragged(Arrays *arrays, const char *name, ArrayType type, uint32_t rows,
                         const uint32_t *start, const void *values) {
    uint32_t *copy = g_memdup2(start, ((size_t)rows + 1) * sizeof *start);
    return add(arrays, name, (Array){.type = type, .rows = rows, .start = copy}, values);
}

void arrays_adopt(Arrays *arrays, Arrays *from, const char *prefix) {
    for (size_t i = 0; i < from->count; i++) {
        Array *array = append(arrays, from->all[i]);
        g_autofree char *name = array->name;
        array->name = g_strconcat(prefix, name, NULL);
    }
    g_free(from->all);
    *from = (Arrays){0};
}

void arrays_clear(Arrays *arrays) {
    for (size_t i = 0; i < arrays->count; i++) {
        Array *array = arrays->all[i];
        g_free(array->name);
        g_free(array->start);
        pages_free(array->values);
        g_free(array);
    }
    g_free(arrays->all);
    *arrays = (Arrays){0};
}

static bool is_finite(const Array *array) {
    const float *values = array->values;
    size_t length = array->type == ARRAY_FLOAT ? array_length(array) : 0;
    int finite = 1;
    for (size_t i = 0; i < length; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

const Array *arrays_find_not_finite(const Arrays *arrays) {
    for (size_t i = 0; i < arrays->count; i++)
        if (!is_finite(arrays->all[i]))
            return arrays->all[i];
    return NULL;
}

const Array *shelf_peek(const Shelf *shelf, const char *name) {
    const char *prefix = shelf->prefix ? shelf->prefix : "";
    for (size_t i = 0; i < shelf->arrays->count; i++) {
        const Array *array = shelf->arrays->all[i];
        if (g_str_has_prefix(array->name, prefix) &&
            strcmp(array->name + strlen(prefix), name) == 0)
            return array;
    }
    return NULL;
}

bool shelf_require(Shelf *shelf, const char *name, bool sound, const char *fault) {
    if (!shelf->failed && !sound) {
        shelf->failed = true;
        error_set(shelf->error, ERROR_DAMAGED, "the array \"%s%s\" %s",
                  shelf->prefix ? shelf->prefix : "", name, fault);
    }
    return !shelf->failed;
}

static const Array *take(Shelf *shelf, const char *name, ArrayType type, uint32_t rows,
                         uint32_t columns, bool ragged) {
    const Array *array = shelf_peek(shelf, name);
    if (!array) {
        shelf_require(shelf, name, false, "is missing");
        return NULL;
    }
    bool fits = array->type == type && (array->start != NULL) == ragged &&
                (rows == ANY_SIZE || rows == array->rows) &&
                (columns == ANY_SIZE || columns == array->columns);
    return shelf_require(shelf, name, fits, "has the wrong shape") ? array : NULL;
}

static bool require_ids(Shelf *shelf, const char *name, const Array *array, Id limit, bool gaps) {
    const Id *ids = array->values;
    size_t length = array_length(array);
    int sound = 1;
    for (size_t i = 0; i < length; i++)
        sound &= (ids[i] < limit) | (gaps & (ids[i] == NO_ID));
    return shelf_require(shelf, name, sound, "holds an id that is out of range");
}

const float *shelf_floats(Shelf *shelf, const char *name, uint32_t rows, uint32_t columns) {
    const Array *array = take(shelf, name, ARRAY_FLOAT, rows, columns, false);
    return array ? array->values : NULL;
}

const Id *shelf_ids(Shelf *shelf, const char *name, uint32_t rows, uint32_t columns, Id limit,
                    bool gaps) {
    const Array *array = take(shelf, name, ARRAY_ID, rows, columns, false);
    return array && require_ids(shelf, name, array, limit, gaps) ? array->values : NULL;
}

Rows shelf_rows(Shelf *shelf, const char *name, uint32_t rows, Id limit) {
    const Array *array = take(shelf, name, ARRAY_ID, rows, ANY_SIZE, true);
    if (!array || !require_ids(shelf, name, array, limit, false))
        return (Rows){0};
    return (Rows){array->rows, array->start, array->values};
}

const float *shelf_floats_beside(Shelf *shelf, const char *name, const Rows *rows) {
    const Array *array = take(shelf, name, ARRAY_FLOAT, rows->count, ANY_SIZE, true);
    if (!array)
        return NULL;
    bool aligned = memcmp(array->start, rows->start, (rows->count + 1UL) * sizeof(uint32_t)) == 0;
    return shelf_require(shelf, name, aligned, "has the wrong shape") ? array->values : NULL;
}
