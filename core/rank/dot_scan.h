// The inner loop of a DotIndex: rough scores of one block of items, from one byte per value.
//
// Products are summed in 16 bits, which doubles the speed. Sums may wrap on the way, but end in
// range: within each section of values, the codes of an item and those of a query are both shorter
// than the square root of 2^15.
#pragma once

#include "core/base/types.h"

enum {
    SCAN_BLOCK = 64,   // items
    SCAN_SECTION = 64, // values
    SCAN_LENGTH = 177, // of a section's codes before rounding, which adds at most 4
    SCAN_ZERO = 128,   // an item's codes are unsigned, and this one stands for 0
    SCAN_ITEM_MAX = 127,
    SCAN_QUERY_MAX = 63, // so that two products never saturate
};

typedef struct {
    size_t n_pairs;
    const int8_t *codes;     // [n_pairs][4]: two values, twice over
    const uint16_t *offsets; // by section: takes SCAN_ZERO out of its sum again
} ScanQuery;

// `codes` is [n_pairs][SCAN_BLOCK][2]. Bit i of the result is set unless item i's sum of products,
// times `scale`, plus biases[i], is below `threshold`.
typedef uint64_t Scan(const ScanQuery *query, const uint8_t *codes, const float *biases,
                      float scale, float threshold);

Scan dot_scan_portable;

// The quickest that this processor can run.
Scan *dot_scan_best(void);
