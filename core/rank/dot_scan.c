#include "core/rank/dot_scan.h"

#include <glib.h>
#include <string.h>

enum { SECTION_PAIRS = SCAN_SECTION / 2 };

uint64_t dot_scan_portable(const ScanQuery *query, const uint8_t *codes, const float *biases,
                           float scale, float threshold) {
    float scores[SCAN_BLOCK];
    memcpy(scores, biases, sizeof scores);
    for (size_t first = 0; first < query->n_pairs; first += SECTION_PAIRS) {
        uint16_t sums[SCAN_BLOCK];
        for (size_t i = 0; i < SCAN_BLOCK; i++)
            sums[i] = query->offsets[first / SECTION_PAIRS];
        for (size_t pair = first; pair < MIN(first + SECTION_PAIRS, query->n_pairs); pair++) {
            const uint8_t *row = codes + pair * 2 * SCAN_BLOCK;
            const int8_t *factors = query->codes + 4 * pair;
#pragma omp simd
            for (size_t i = 0; i < SCAN_BLOCK; i++)
                sums[i] += (uint16_t)(row[2 * i] * factors[0] + row[2 * i + 1] * factors[1]);
        }
        for (size_t i = 0; i < SCAN_BLOCK; i++)
            scores[i] += (float)(int16_t)sums[i] * scale;
    }
    int below[SCAN_BLOCK], all_below = 1;
    for (size_t i = 0; i < SCAN_BLOCK; i++) {
        below[i] = scores[i] < threshold;
        all_below &= below[i];
    }
    uint64_t survivors = 0;
    for (size_t i = 0; !all_below && i < SCAN_BLOCK; i++)
        survivors |= (uint64_t)!below[i] << i;
    return survivors;
}

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) static uint64_t scan_avx2(const ScanQuery *query,
                                                          const uint8_t *codes, const float *biases,
                                                          float scale, float threshold) {
    enum { PARTS = SCAN_BLOCK / 16, AHEAD = 2048 };
    __m256 scores[2 * PARTS];
    for (size_t i = 0; i < SCAN_BLOCK; i += 8)
        scores[i / 8] = _mm256_loadu_ps(biases + i);
    for (size_t first = 0; first < query->n_pairs; first += SECTION_PAIRS) {
        __m256i sums[PARTS];
        for (size_t part = 0; part < PARTS; part++)
            sums[part] = _mm256_set1_epi16((short)query->offsets[first / SECTION_PAIRS]);
        for (size_t pair = first; pair < MIN(first + SECTION_PAIRS, query->n_pairs); pair++) {
            const uint8_t *row = codes + pair * 2 * SCAN_BLOCK;
            __builtin_prefetch(row + AHEAD);
            __builtin_prefetch(row + AHEAD + 64);
            __m256i factors = _mm256_broadcastd_epi32(_mm_loadu_si32(query->codes + 4 * pair));
            for (size_t part = 0; part < PARTS; part++) {
                __m256i values = _mm256_loadu_si256((const __m256i *)row + part);
                sums[part] = _mm256_add_epi16(sums[part], _mm256_maddubs_epi16(values, factors));
            }
        }
        for (size_t part = 0; part < PARTS; part++) {
            __m256i low = _mm256_cvtepi16_epi32(_mm256_castsi256_si128(sums[part]));
            __m256i high = _mm256_cvtepi16_epi32(_mm256_extracti128_si256(sums[part], 1));
            scores[2 * part] += _mm256_cvtepi32_ps(low) * scale;
            scores[2 * part + 1] += _mm256_cvtepi32_ps(high) * scale;
        }
    }
    uint64_t survivors = 0;
    for (size_t i = 0; i < SCAN_BLOCK; i += 8) {
        __m256 reached = _mm256_cmp_ps(scores[i / 8], _mm256_set1_ps(threshold), _CMP_NLT_UQ);
        survivors |= (uint64_t)_mm256_movemask_ps(reached) << i;
    }
    return survivors;
}
#endif

Scan *dot_scan_best(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return scan_avx2;
#endif
    return dot_scan_portable;
}
