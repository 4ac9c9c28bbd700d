// Items are sorted by length, longest first, and cut into blocks whose values are rounded to bytes.
// With x = x' + dx and q = q' + dq, the rounded product q'·x' is within |q'||dx| + |dq||x| of q·x.
// So a search scores exactly only the items whose rounded score comes that close to the floor, and
// stops at the first block whose items are too short to reach it.
#include "core/rank/dot_index.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/pages.h"
#include "core/math/vector.h"
#include "core/rank/dot_scan.h"

// Covers the rounding of float arithmetic, as a share of the largest possible score.
static const float SLACK = 1e-4F;

typedef struct {
    float step;       // what one unit of a code stands for
    float length;     // of its longest vector
    float error;      // the length of its largest rounding error
    float bias_slack; // SLACK of its largest bias
    float later_bias; // the highest in this block or any after it, with that slack
} Block;

struct DotIndex {
    const float *vectors, *biases;
    size_t count, size, n_pairs, n_blocks;
    Scan *scan;
    Block *blocks;
    Id *items;            // in the order of the blocks
    float *sorted_biases; // beside `items`; one block of zeros where there are no biases
    uint8_t *codes;       // [n_blocks][n_pairs][SCAN_BLOCK][2]
};

// Summed in doubles, so that neither tiny nor huge values are lost.
static float length_of(const float *vector, size_t size) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < size; i++)
        sum += (double)vector[i] * vector[i];
    return (float)sqrt(sum);
}

// The smallest step that keeps the vector's codes within the limits of a scan.
static float finest_step(const float *vector, size_t size, float largest_code) {
    float largest = 0, longest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < size; i++)
        largest = MAX(largest, fabsf(vector[i]));
    for (size_t first = 0; first < size; first += SCAN_SECTION)
        longest = fmaxf(longest, length_of(vector + first, MIN(size - first, SCAN_SECTION)));
    return fmaxf(fmaxf(largest / largest_code, longest / SCAN_LENGTH), FLT_MIN);
}

// Returns the length of the rounding error.
static float encode(const float *vector, size_t size, float step, int32_t *codes) {
    float inverse = 1 / step, squares = 0;
#pragma omp simd reduction(+ : squares)
    for (size_t i = 0; i < size; i++) {
        float exact = vector[i] * inverse;
        codes[i] = (int32_t)(exact + copysignf(0.5F, exact));
        squares += (exact - (float)codes[i]) * (exact - (float)codes[i]);
    }
    return step * sqrtf(squares);
}

static const float *vector_of(const DotIndex *index, Id item) {
    return index->vectors + (size_t)item * index->size;
}

static uint8_t *codes_of(const DotIndex *index, size_t block) {
    return index->codes + block * index->n_pairs * 2 * SCAN_BLOCK;
}

static size_t items_in(const DotIndex *index, size_t block) {
    return MIN(index->count - block * SCAN_BLOCK, SCAN_BLOCK);
}

static void fill_block(DotIndex *index, size_t number, const Scored *by_length, int32_t *scratch) {
    Block *block = &index->blocks[number];
    size_t first = number * SCAN_BLOCK, count = items_in(index, number);
    block->length = by_length[first].score;
    block->later_bias = number + 1 < index->n_blocks ? block[1].later_bias : -INFINITY;
    for (size_t i = first; i < first + count; i++) {
        Id item = index->items[i] = by_length[i].item;
        float step = finest_step(vector_of(index, item), index->size, SCAN_ITEM_MAX);
        float bias = index->biases ? index->sorted_biases[i] = index->biases[item] : 0;
        block->step = fmaxf(block->step, step);
        block->bias_slack = fmaxf(block->bias_slack, SLACK * fabsf(bias));
        block->later_bias = fmaxf(block->later_bias, bias + SLACK * fabsf(bias));
    }
    uint8_t *codes = memset(codes_of(index, number), SCAN_ZERO, index->n_pairs * 2 * SCAN_BLOCK);
    for (size_t i = 0; i < count; i++) {
        const float *vector = vector_of(index, index->items[first + i]);
        block->error = fmaxf(block->error, encode(vector, index->size, block->step, scratch));
        for (size_t j = 0; j < index->size; j++)
            codes[(j / 2 * SCAN_BLOCK + i) * 2 + j % 2] = (uint8_t)(scratch[j] + SCAN_ZERO);
    }
}

DotIndex *dot_index_new(const float *vectors, const float *biases, size_t count, size_t size) {
    size_t n_blocks = (count + SCAN_BLOCK - 1) / SCAN_BLOCK, n_pairs = (size + 1) / 2;
    DotIndex *index = g_new(DotIndex, 1);
    *index = (DotIndex){
        .vectors = vectors,
        .biases = biases,
        .count = count,
        .size = size,
        .n_pairs = n_pairs,
        .n_blocks = n_blocks,
        .scan = dot_scan_best(),
        .blocks = g_new0(Block, n_blocks),
        .items = g_new(Id, count),
        .sorted_biases = g_new0(float, (biases ? n_blocks : 1) * SCAN_BLOCK),
        .codes = pages_new(n_blocks * n_pairs, (size_t)2 * SCAN_BLOCK),
    };
    g_autofree Scored *by_length = g_new(Scored, count + 1);
    for (Id item = 0; item < count; item++)
        by_length[item] = (Scored){item, length_of(vector_of(index, item), size)};
    qsort(by_length, count, sizeof *by_length, scored_compare);

    g_autofree int32_t *scratch = g_new(int32_t, size);
    for (size_t block = n_blocks; block-- > 0;)
        fill_block(index, block, by_length, scratch);
    return index;
}

void dot_index_free(DotIndex *index) {
    if (!index)
        return;
    g_free(index->blocks);
    g_free(index->items);
    g_free(index->sorted_biases);
    pages_free(index->codes);
    g_free(index);
}

// Never inlined, so that every caller sums in the same order.
G_GNUC_NO_INLINE VECTORISED static float exact_score(const DotIndex *index, const float *query,
                                                     Id item) {
    float bias = index->biases ? index->biases[item] : 0;
    return vector_dot(query, vector_of(index, item), index->size) + bias;
}

void dot_index_score(const DotIndex *index, const float *query, const Id *items, size_t count,
                     float *scores) {
    for (size_t i = 0; i < count; i++)
        scores[i] = exact_score(index, query, items[i]);
}

static ScanQuery arrange_query(const int32_t *values, size_t n_pairs, Arena *arena) {
    int8_t *codes = arena_new(arena, int8_t, 4 * n_pairs);
    uint16_t *offsets = arena_new0(arena, uint16_t, 2 * n_pairs / SCAN_SECTION + 1);
    for (size_t i = 0; i < 2 * n_pairs; i++) {
        codes[i / 2 * 4 + i % 2] = codes[i / 2 * 4 + i % 2 + 2] = (int8_t)values[i];
        offsets[i / SCAN_SECTION] -= (uint16_t)(values[i] * SCAN_ZERO);
    }
    return (ScanQuery){n_pairs, codes, offsets};
}

void dot_index_visit(const DotIndex *index, const float *query, const float *floor, DotVisit *visit,
                     void *context, Arena *arena) {
    float length = length_of(query, index->size);
    if (!isfinite(length))
        return;
    int32_t *values = arena_new0(arena, int32_t, 2 * index->n_pairs);
    float step = finest_step(query, index->size, SCAN_QUERY_MAX);
    float error = encode(query, index->size, step, values) + SLACK * length;
    ScanQuery rounded = arrange_query(values, index->n_pairs, arena);

    for (size_t number = 0; number < index->n_blocks; number++) {
        const Block *block = &index->blocks[number];
        if ((1 + SLACK) * length * block->length + block->later_bias < *floor)
            break;
        size_t first = number * SCAN_BLOCK;
        float margin = (length + error) * block->error + error * block->length + block->bias_slack;
        uint64_t survivors = index->scan(&rounded, codes_of(index, number),
                                         index->sorted_biases + (index->biases ? first : 0),
                                         step * block->step, *floor - margin);
        survivors &= UINT64_MAX >> (SCAN_BLOCK - items_in(index, number));
        const Id *items = index->items + first;
        for (uint64_t left = survivors; left; left &= left - 1)
            __builtin_prefetch(vector_of(index, items[__builtin_ctzll(left)]));
        for (; survivors; survivors &= survivors - 1)
            visit(context, items[__builtin_ctzll(survivors)]);
    }
}

typedef struct {
    const DotIndex *index;
    const float *query;
    Top *top;
} Search;

static void offer_exactly(void *context, Id item) {
    const Search *search = context;
    if (mask_allows(search->top->mask, item))
        top_insert_allowed(search->top, item, exact_score(search->index, search->query, item));
}

void dot_index_search(const DotIndex *index, const float *query, Top *top, Arena *arena) {
    dot_index_visit(index, query, &top->floor, offer_exactly, &(Search){index, query, top}, arena);
}
