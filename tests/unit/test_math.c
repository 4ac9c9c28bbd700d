// The vector kernels against plain loops, and every operation's gradient against finite
// differences.
#include <math.h>

#include "core/math/loss.h"
#include "core/math/operations.h"
#include "core/math/vector.h"
#include "tests/unit/near.h"

// Around every width at which a kernel changes its stride.
static const size_t SIZES[] = {1, 5, 6, 7, 8, 15, 16, 25, 49, 64, 91};

static float *random_floats(size_t count, Rng *rng, Arena *arena) {
    float *values = arena_new(arena, float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = rng_normal(rng);
    return values;
}

static double plain_dot(const float *a, size_t a_stride, const float *b, size_t b_stride,
                        size_t size) {
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += (double)a[i * a_stride] * b[i * b_stride];
    return sum;
}

static void check_products(size_t rows, size_t inner, size_t columns, Rng *rng) {
    g_auto(Arena) arena = {0};
    size_t size = rows * columns;
    const float *a = random_floats(rows * inner, rng, &arena);
    const float *b = random_floats(inner * columns, rng, &arena);
    const float *before = random_floats(size, rng, &arena);
    float *applied = arena_copy(&arena, before, size, sizeof(float));
    float *alone = arena_copy(&arena, before, size, sizeof(float));
    float *correlated = arena_copy(&arena, before, size, sizeof(float));
    float *dots = arena_new(&arena, float, rows);
    matrix_apply(a, rows, b, inner, columns, applied);
    matrix_correlate(a, rows, b, columns, inner, correlated);
    matrix_dots(a, rows, inner, b, dots);
    float *mixed = arena_copy(&arena, before, size, sizeof(float));
    for (size_t row = 0; row < rows; row++) {
        vector_add_rows(mixed + row * columns, b, NULL, a + row * inner, inner, columns);
        matrix_apply(a + row * inner, 1, b, inner, columns, alone + row * columns);
        assert_near(dots[row], plain_dot(a + row * inner, 1, b, 1, inner), 1e-4);
        for (size_t column = 0, at = row * columns; column < columns; column++, at++) {
            assert_near(applied[at] - before[at],
                        plain_dot(a + row * inner, 1, b + column, columns, inner), 1e-4);
            assert_near(mixed[at], applied[at], 1e-4);
            assert_near(correlated[at] - before[at],
                        plain_dot(a + row, rows, b + column, columns, inner), 1e-4);
        }
    }
    assert_memory_equal(alone, applied, size * sizeof(float));
}

static void products_equal_plain_loops(void **state G_GNUC_UNUSED) {
    Rng rng = rng_new(1, 0);
    size_t count = G_N_ELEMENTS(SIZES);
    for (size_t i = 0; i < count * count; i++)
        check_products(SIZES[i / count], SIZES[rng_below(&rng, count)], SIZES[i % count], &rng);
}

static void elementwise_kernels_equal_plain_loops(void **state G_GNUC_UNUSED) {
    g_auto(Arena) arena = {0};
    Rng rng = rng_new(2, 0);
    for (const size_t *size = SIZES; size < SIZES + G_N_ELEMENTS(SIZES); size++) {
        const float *x = random_floats(*size, &rng, &arena);
        float *y[5];
        for (size_t i = 0; i < G_N_ELEMENTS(y); i++)
            y[i] = arena_copy(&arena, x, *size, sizeof(float));
        vector_scale(y[0], 3, *size);
        vector_add(y[1], -4, x, *size);
        vector_relu(y[2], *size);
        vector_tanh(y[3], *size);
        double log_sum = vector_softmax(y[4], *size), sum = 0;
        for (size_t i = 0; i < *size; i++)
            sum += expf(x[i]);
        assert_near(log_sum, log(sum), 1e-5);
        for (size_t i = 0; i < *size; i++) {
            double plain[] = {3 * x[i], -3 * x[i], fmaxf(x[i], 0), tanhf(x[i]), expf(x[i]) / sum};
            for (size_t j = 0; j < G_N_ELEMENTS(y); j++)
                assert_near(y[j][i], plain[j], 2e-6);
        }
    }
}

static void the_exponential_is_close_over_its_whole_range(void **state G_GNUC_UNUSED) {
    for (int i = -8700; i <= 8700; i++) {
        float x = (float)i / 100;
        assert_true(fabs(fast_exp(x) / exp((double)x) - 1) < 4e-7);
        assert_near(fast_tanh(x), tanh((double)x), 1e-6);
    }
    assert_near(fast_tanh(1e30F), 1, 1e-6);
    assert_near(fast_tanh(-INFINITY), -1, 1e-6);
    assert_true(isnan(fast_exp(NAN)));
}

// ---- Gradients. Each case computes something from the parameters a, b [8][8], v [8][1], w [1][8].

enum { SIDE = 8 };
static const Id SOME[SIDE] = {3, 0, 3, 7, 1, 1, 5, 2}, OTHERS[SIDE] = {1, 2, 2, 0, 7, 6, 3, 3};
static const uint32_t RUNS[] = {0, 3, 3, 4, SIDE};

typedef struct {
    Tensor *a, *b, *v, *w, *table; // `table` is `a` again
} Inputs;

typedef Tensor *Case(Tape *tape, Inputs in);

static Tensor *gather(Tape *tape, Inputs in) {
    static const Id IDS[] = {2, NO_ID, 2, 5};
    return tape_add(tape, tape_gather(tape, in.table, IDS, 4), -2,
                    tape_gather(tape, in.a, SOME, 4));
}

static Tensor *dots(Tape *tape, Inputs in) {
    return tape_dots(tape, (Picks){in.table, SOME}, (Picks){in.b, NULL}, SIDE);
}

static Tensor *mix(Tape *tape, Inputs in) {
    return tape_mix(tape, (Picks){in.table, OTHERS}, (Picks){in.table, SOME}, in.v, RUNS, 4);
}

static Tensor *cells(Tape *tape, Inputs in) {
    return tape_cells(tape, in.b, SOME, SIDE);
}

static Tensor *linear(Tape *tape, Inputs in) {
    return tape_linear(tape, tape_gather(tape, in.a, SOME, 5), in.b, in.w);
}

static Tensor *wide_cross(Tape *tape, Inputs in) {
    return tape_cross(tape, in.a, in.b);
}

static Tensor *narrow_cross(Tape *tape, Inputs in) {
    return tape_cross(tape, in.a, tape_gather(tape, in.b, OTHERS, 3));
}

static Tensor *long_cross(Tape *tape, Inputs in) {
    enum { COUNT = 53 };
    Id *ids = arena_new(tape->arena, Id, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        ids[i] = SOME[i % 7];
    return tape_cross_rows(tape, (Picks){in.table, ids}, COUNT, in.b);
}

static Tensor *softmax(Tape *tape, Inputs in) {
    return tape_softmax(tape, in.v, RUNS, 4);
}

static Tensor *relu(Tape *tape, Inputs in) {
    return tape_relu(tape, tape_gather(tape, in.a, NULL, SIDE));
}

static Tensor *hyperbolic_tangent(Tape *tape, Inputs in) {
    return tape_tanh(tape, tape_gather(tape, in.a, NULL, SIDE));
}

static Tensor *dropout(Tape *tape, Inputs in) {
    return tape_dropout(tape, in.a, 0.4F);
}

static Tensor *with_loss(Tape *tape, Inputs in, Loss loss) {
    const float weights[SIDE] = {1, 2.5F, 0, 0, 0, 0.5F, 0, 1};
    tape_loss(tape, loss, in.v,
              &(Targets){3, (uint32_t[]){0, 5, 7, 8}, (uint32_t[]){2, 1, 1}, weights});
    return NULL;
}

static Tensor *softmax_loss(Tape *tape, Inputs in) {
    return with_loss(tape, in, LOSS_SOFTMAX);
}

static Tensor *bpr_loss(Tape *tape, Inputs in) {
    return with_loss(tape, in, LOSS_BPR);
}

static Tensor *cross_entropy_loss(Tape *tape, Inputs in) {
    return with_loss(tape, in, LOSS_CROSS_ENTROPY);
}

// The tape's loss, plus a fixed random mixture of what the case returns.
static double objective(Case *compute, const Parameters *parameters, Gradients *gradients) {
    g_auto(Arena) arena = {0};
    Tape tape = {.arena = &arena, .gradients = gradients, .rng = rng_new(4, 0)};
    gradients_reset(gradients);
    const Parameter *all = parameters->all;
    Tensor *out =
        compute(&tape, (Inputs){tape_parameter(&tape, all), tape_parameter(&tape, all + 1),
                                tape_parameter(&tape, all + 2), tape_parameter(&tape, all + 3),
                                tape_table(&tape, all)});
    Rng rng = rng_new(5, 0);
    for (size_t i = 0; out && i < tensor_size(out); i++) {
        out->grads[i] = rng_normal(&rng);
        tape.loss += (double)out->grads[i] * out->values[i];
    }
    tape_backward(&tape);
    return tape.loss;
}

static void gradient_matches_finite_differences(void **state) {
    const float step = 0x1p-8F;
    Case *compute = (Case *)*state;
    Parameters parameters = {.rng = rng_new(3, 0)};
    const uint32_t shapes[][2] = {{SIDE, SIDE}, {SIDE, SIDE}, {SIDE, 1}, {1, SIDE}};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        parameters_add(&parameters, (Parameter){"", shapes[i][0], shapes[i][1], .spread = 1});
    Gradients *exact = gradients_new(&parameters), *unused = gradients_new(&parameters);
    objective(compute, &parameters, exact);

    double steepest = 0;
    for (Parameter *each = parameters.all; each < parameters.all + parameters.count; each++) {
        for (Id i = 0; i < each->rows * each->columns; i++) {
            float value = each->values[i];
            each->values[i] = value + step;
            double slope = objective(compute, &parameters, unused) / (2 * step);
            each->values[i] = value - step;
            slope -= objective(compute, &parameters, unused) / (2 * step);
            each->values[i] = value;
            const float *row = gradient_row(&exact->all[each->index], i / each->columns);
            assert_near(row[i % each->columns], slope, 2e-3);
            steepest = fmax(steepest, fabs(slope));
        }
    }
    assert_true(steepest > 0.05);
    gradients_free(exact);
    gradients_free(unused);
    parameters_clear(&parameters);
}

static void losses_have_their_textbook_values(void **state G_GNUC_UNUSED) {
    const float scores[] = {1, 0.5F, -INFINITY, 2};
    const double expected[] = {
        [LOSS_SOFTMAX] = -log(exp(1) / (exp(1) + exp(0.5) + exp(2))),
        [LOSS_BPR] = (log1p(exp(-0.5)) + log1p(exp(1))) / 3,
        [LOSS_CROSS_ENTROPY] = log1p(exp(-1)) + log1p(exp(0.5)) + log1p(exp(2)),
    };
    for (Loss loss = 0; loss < G_N_ELEMENTS(expected); loss++) {
        g_auto(Arena) arena = {0};
        Tape tape = {.arena = &arena};
        tape_loss(&tape, loss, tape_constant(&tape, scores, 4, 1),
                  &(Targets){.runs = 1, .start = (uint32_t[]){0, 4}});
        assert_near(tape.loss, expected[loss], 1e-5);
    }
}

// Row 0 gets gradients from both shards, row 1 only a penalty, and row 2 nothing.
static void adam_moves_the_touched_rows_only(void **state G_GNUC_UNUSED) {
    enum { COLUMNS = 11 };
    g_autoptr(Pool) pool = pool_new(2);
    Parameters parameters = {.rng = rng_new(6, 0)};
    Parameter *table = parameters_add(&parameters, (Parameter){"", 3, COLUMNS, 1, .pace = 0.5F});
    Gradients *shards[] = {gradients_new(&parameters), gradients_new(&parameters)};
    double plain[3 * COLUMNS], means[2 * COLUMNS] = {0}, squares[2 * COLUMNS] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        plain[i] = table->values[i];

    for (int step = 1; step <= 5; step++) {
        double grads[2 * COLUMNS] = {0};
        for (size_t shard = 0; shard < 2; shard++) {
            gradients_reset(shards[shard]);
            for (size_t i = 0; i < COLUMNS; i++)
                grads[i] += gradient_row(shards[shard]->all, 0)[i] = rng_normal(&parameters.rng);
        }
        tape_penalise(&(Tensor){.sparse = shards[1]->all}, 1, 2);
        parameters_update(&parameters, shards, 2, 0.1F, 0.3F, pool);
        for (size_t i = 0; i < G_N_ELEMENTS(grads); i++) {
            double grad = i < COLUMNS ? grads[i] : 2 * 0.3 * plain[i];
            means[i] = 0.9 * means[i] + 0.1 * grad;
            squares[i] = 0.99 * squares[i] + 0.01 * grad * grad;
            plain[i] -=
                0.05 * means[i] / (1 - pow(0.9, step)) / sqrt(squares[i] / (1 - pow(0.99, step)));
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        assert_near(table->values[i], plain[i], 1e-5);
    gradients_free(shards[0]);
    gradients_free(shards[1]);
    parameters_clear(&parameters);
}

#define GRADIENT(name)                                                                             \
    { "gradient of " #name, gradient_matches_finite_differences, NULL, NULL, (void *)(name) }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_equal_plain_loops),
        cmocka_unit_test(elementwise_kernels_equal_plain_loops),
        cmocka_unit_test(the_exponential_is_close_over_its_whole_range),
        GRADIENT(gather),
        GRADIENT(dots),
        GRADIENT(mix),
        GRADIENT(cells),
        GRADIENT(linear),
        GRADIENT(wide_cross),
        GRADIENT(narrow_cross),
        GRADIENT(long_cross),
        GRADIENT(softmax),
        GRADIENT(relu),
        GRADIENT(hyperbolic_tangent),
        GRADIENT(dropout),
        GRADIENT(softmax_loss),
        GRADIENT(bpr_loss),
        GRADIENT(cross_entropy_loss),
        cmocka_unit_test(losses_have_their_textbook_values),
        cmocka_unit_test(adam_moves_the_touched_rows_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
