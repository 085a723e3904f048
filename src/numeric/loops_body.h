/* The loops of loops.h, written once over the type `lanes`. The file that includes this one defines
 * that type, the integers `words` of the same width, their operations, WIDTH (values in it),
 * PRODUCT_STRIP (vectors of sums that the registers hold for each of a group's columns), ISA_NAME
 * and ISA_TABLE. It may name SLEEF's sine for that type as VECTOR_SINE. */
#include "numeric/elementary.h"
#include "numeric/lanes_math.h"
#include "numeric/loops.h"

#include <math.h>
#ifdef VECTOR_SINE
#include <sleef.h>
#endif

#define VECTORS (KSV_PANEL / WIDTH)
#define LINE ((size_t)8) /* values in a cache line */
#define BAND ((size_t)4) /* columns of a triangle that are read side by side */
enum { LONGEST_STRIP = 8, PACE_TERMS = 1024 };

typedef lanes loose_lanes __attribute__((aligned(8), may_alias));
typedef double four __attribute__((vector_size(32), aligned(8), may_alias));

INLINE lanes load(const double *from) {
    return *(const loose_lanes *)from;
}

INLINE void store(double *to, lanes value) {
    *(loose_lanes *)to = value;
}

/* Of so many vectors of rows, from the start of a panel. Differences, not expanded norms: equal
 * inputs are at distance 0, and large ones are safe. */
INLINE void pair_vectors(double *out, const double *panels, size_t vectors, size_t inputs,
                         const double *point, bool subtracts) {
    lanes sums[2 * VECTORS] = {0};
    for (size_t k = 0; k < inputs; k++, panels += KSV_PANEL) {
        UNROLL for (size_t v = 0; v < vectors; v++) {
            lanes a = load(panels + v / VECTORS * inputs * KSV_PANEL + v % VECTORS * WIDTH),
                  b = spread(point[k]);
            sums[v] = subtracts ? fused(a - b, a - b, sums[v]) : fused(a, b, sums[v]);
        }
    }
    UNROLL for (size_t v = 0; v < vectors; v++) store(out + v * WIDTH, sums[v]);
}

/* Wide vectors take two panels at a time, so that there are enough sums to hide each one's latency.
 */
INLINE void pair_up(double *out, const double *panels, size_t count, size_t inputs,
                    const double *point, bool subtracts) {
    size_t i = 0;
    for (; VECTORS < LONGEST_STRIP && i + KSV_PANEL < count; i += 2 * KSV_PANEL)
        pair_vectors(out + i, panels + i * inputs, 2 * VECTORS, inputs, point, subtracts);
    for (; i < count; i += KSV_PANEL)
        pair_vectors(out + i, panels + i * inputs, VECTORS, inputs, point, subtracts);
}

static void distances(double *out, const double *panels, size_t count, size_t inputs,
                      const double *point) {
    pair_up(out, panels, count, inputs, point, true);
}

static void products(double *out, const double *panels, size_t count, size_t inputs,
                     const double *point) {
    pair_up(out, panels, count, inputs, point, false);
}

static void gaussian(double *values, size_t count, double scale) {
    for (; count > 0; count -= STRIP * WIDTH, values += STRIP * WIDTH) {
        lanes x[STRIP];
        EACH_VECTOR x[v] = load(values + v * WIDTH) * -scale;
        exponential(x);
        EACH_VECTOR store(values + v * WIDTH, x[v]);
    }
}

static void matern(double *values, size_t count, double scale, double linear, double square) {
    for (; count > 0; count -= STRIP * WIDTH, values += STRIP * WIDTH) {
        lanes t[STRIP], x[STRIP];
        EACH_VECTOR t[v] =
            root(smaller(load(values + v * WIDTH) * scale, spread(1e6))); /* never ∞·0 */
        EACH_VECTOR x[v] = -t[v];
        exponential(x);
        EACH_VECTOR
        store(values + v * WIDTH,
              x[v] * fused(fused(t[v], spread(square), spread(linear)), t[v], spread(1)));
    }
}

static void inverse_root(double *values, size_t count, double scale) {
    for (size_t i = 0; i < count; i += WIDTH)
        store(values + i, 1.0 / root(fused(load(values + i), spread(scale), spread(1))));
}

static void truncated_power(double *values, size_t count, double scale, size_t degree,
                            double linear, double square) {
    for (; count > 0; count -= STRIP * WIDTH, values += STRIP * WIDTH) {
        lanes t[STRIP], x[STRIP], factor[STRIP];
        EACH_VECTOR t[v] = root(smaller(load(values + v * WIDTH) * scale, spread(1)));
        EACH_VECTOR x[v] = 1.0 - t[v];
        EACH_VECTOR factor[v] = fused(fused(t[v], spread(square), spread(linear)), t[v], spread(1));
        multiply_by_power(factor, x, degree);
        EACH_VECTOR store(values + v * WIDTH, factor[v]);
    }
}

static void raised(double *values, size_t count, double scale, size_t degree) {
    for (; count > 0; count -= STRIP * WIDTH, values += STRIP * WIDTH) {
        lanes x[STRIP], result[STRIP];
        EACH_VECTOR x[v] = fused(load(values + v * WIDTH), spread(scale), spread(1));
        EACH_VECTOR result[v] = spread(1);
        multiply_by_power(result, x, degree);
        EACH_VECTOR store(values + v * WIDTH, result[v]);
    }
}

INLINE void cosine_to(double *out, const double *angles, size_t count, double amplitude) {
    for (size_t i = 0; i < count; i += STRIP * WIDTH) {
        lanes x[STRIP];
        EACH_VECTOR x[v] = load(angles + i + v * WIDTH);
        cosine_of(x);
        EACH_VECTOR store(out + i + v * WIDTH, x[v] * amplitude);
    }
}

static void cosine(double *values, size_t count, double amplitude) {
    cosine_to(values, values, count, amplitude);
}

/* SLEEF's functions without FMA agree at every width. Version 4 has none. */
static void sine(double *values, size_t count) {
#if defined VECTOR_SINE && SLEEF_VERSION_MAJOR < 4
    for (size_t i = 0; i < count; i += WIDTH)
        store(values + i, VECTOR_SINE(load(values + i)));
#else
    for (size_t i = 0; i < count; i++)
        values[i] = ksv_sin(values[i]);
#endif
}

/* Halves the lanes again and again: first whole vectors, then within the last one. */
INLINE double total_of(lanes *sums, size_t vectors) {
    UNROLL for (size_t half = vectors / 2; half > 0; half /= 2) {
        UNROLL for (size_t v = 0; v < half; v++) sums[v] += sums[v + half];
    }
    double last[WIDTH];
    store(last, sums[0]);
    UNROLL for (size_t half = WIDTH / 2; half > 0; half /= 2) {
        UNROLL for (size_t i = 0; i < half; i++) last[i] += last[i + half];
    }
    return last[0];
}

INLINE double total(lanes *sums) {
    return total_of(sums, VECTORS);
}

static double dot(const double *a, const double *b, size_t count) {
    lanes sums[VECTORS] = {0};
    for (size_t i = 0; i < count; i += KSV_PANEL) {
        UNROLL for (size_t v = 0; v < VECTORS; v++) sums[v] =
            fused(load(a + i + v * WIDTH), load(b + i + v * WIDTH), sums[v]);
    }
    return total(sums);
}

/* An input's sum has only four lanes, so several inputs go side by side. The last fills any spare
 * places. */
static void moments(double *out, const double *panels, size_t count, size_t inputs,
                    const double *origin, const double *factors, const double *weights) {
    for (size_t first = 0; first < inputs; first += STRIP) {
        size_t k[STRIP], i = 0;
        double from[STRIP];
        four sums[STRIP] = {0};
        EACH_VECTOR k[v] = ksv_min(first + v, inputs - 1);
        EACH_VECTOR from[v] = origin ? origin[k[v]] : 0;
        for (; i + LINE <= count; i += LINE) {
            const double *at = panels + (i - i % KSV_PANEL) * inputs + i % KSV_PANEL;
            EACH_VECTOR {
                double terms[LINE];
                UNROLL for (size_t j = 0; j < LINE; j += WIDTH) store(
                    terms + j, load(factors + i + j) * (load(at + k[v] * KSV_PANEL + j) - from[v]) *
                                   load(weights + i + j));
                sums[v] = sums[v] + *(four *)terms + *(four *)(terms + 4);
            }
        }
        EACH_VECTOR {
            const double *at = panels + (i - i % KSV_PANEL) * inputs + k[v] * KSV_PANEL;
            double last[4] = {sums[v][0], sums[v][1], sums[v][2], sums[v][3]};
            for (size_t j = i; j < count; j++)
                last[j < count - count % 4 ? j % 4 : 0] +=
                    factors[j] * (at[j % KSV_PANEL] - from[v]) * weights[j];
            out[k[v]] = (last[0] + last[2]) + (last[1] + last[3]);
        }
    }
}

static void add_scaled(double *y, const double *x, size_t count, double factor) {
    for (; count > 0; count -= STRIP * WIDTH, x += STRIP * WIDTH, y += STRIP * WIDTH)
        EACH_VECTOR store(y + v * WIDTH,
                          fused(load(x + v * WIDTH), spread(factor), load(y + v * WIDTH)));
}

/* Memory delivers several vectors side by side about twice as fast as one. */
static void add_combination(double *y, double *const *x, size_t count, const double *factors,
                            size_t terms) {
    enum { SIDE_BY_SIDE = 8 };
    for (; terms >= SIDE_BY_SIDE; terms -= SIDE_BY_SIDE, x += SIDE_BY_SIDE, factors += SIDE_BY_SIDE)
        for (size_t i = 0; i < count; i += WIDTH) {
            lanes sum = load(y + i);
            UNROLL for (size_t j = 0; j < SIDE_BY_SIDE; j++) sum =
                fused(load(x[j] + i), spread(factors[j]), sum);
            store(y + i, sum);
        }
    for (size_t j = 0; j < terms; j++)
        add_scaled(y, x[j], count, factors[j]);
}

static void times(double *out, const double *a, const double *b, size_t count, double factor) {
    for (size_t i = 0; i < count; i += WIDTH)
        store(out + i, factor * load(a + i) * load(b + i));
}

/* What the caller needs next is fetched at an even pace, so that memory is never waited for. */
typedef struct {
    const char *at;
    size_t pace; /* bytes, in PACE_TERMS terms of the sums */
} lookout;

/* `columns` and `strip` are constants at each call, so the sums stay in registers. */
INLINE void multiply_group(const ksv_product *p, size_t first, size_t columns, size_t strip,
                           size_t row, size_t end, lookout *next, bool fuses) {
    double *out = p->out + first * p->out_step;
    const size_t out_step = p->out_step, column_step = p->column_step;
    const char *ahead = next->at;
    size_t pace = ksv_ceil_div(next->pace * columns * strip * WIDTH, PACE_TERMS);
    for (; row < end; row += strip * WIDTH) {
        lanes sums[KSV_GROUP][LONGEST_STRIP];
        UNROLL for (size_t c = 0; c < columns; c++) {
            UNROLL for (size_t v = 0; v < strip; v++) sums[c][v] =
                load(out + c * out_step + row + v * WIDTH);
        }
        const double *terms = p->terms + row, *factors = p->factors + first * column_step;
        for (size_t k = 0; k < p->depth; k++, ahead += pace) {
            __builtin_prefetch(ahead, 0, 2);
            UNROLL for (size_t c = 0; c < columns; c++) {
                lanes factor = spread(factors[k * p->factor_step + c * column_step]);
                UNROLL for (size_t v = 0; v < strip; v++) {
                    lanes term = load(terms + k * p->term_step + v * WIDTH);
                    if (fuses)
                        sums[c][v] = fused(term, factor, sums[c][v]);
                    else
                        sums[c][v] += term * factor;
                }
            }
        }
        UNROLL for (size_t c = 0; c < columns; c++) {
            UNROLL for (size_t v = 0; v < strip; v++)
                store(out + c * out_step + row + v * WIDTH, sums[c][v]);
        }
    }
    next->at = ahead;
}

/* Fewer columns take longer strips, so that there are enough sums to hide each one's latency. A
 * lone vector at the end would have too few, so it joins the last two, by halves of the group. */
INLINE void multiply_groups(const ksv_product p, bool fuses) {
    size_t c = 0, end = KSV_PANEL - p.spare_rows / WIDTH * WIDTH;
    size_t in_pairs = end % (2 * WIDTH) ? end - ksv_min(end, 3 * WIDTH) : end,
           in_strips = in_pairs - in_pairs % (PRODUCT_STRIP * WIDTH);
    lookout next = {.at = (const char *)(p.next_count ? p.next : p.terms)};
    if (p.next_count)
        next.pace = PACE_TERMS * p.next_count * sizeof(double) / (p.depth * p.columns * end);
    for (; c + KSV_GROUP <= p.columns; c += KSV_GROUP) {
        multiply_group(&p, c, KSV_GROUP, PRODUCT_STRIP, 0, in_strips, &next, fuses);
        multiply_group(&p, c, KSV_GROUP, 2, in_strips, in_pairs, &next, fuses);
        if (end == WIDTH)
            multiply_group(&p, c, KSV_GROUP, 1, 0, end, &next, fuses);
        else
            for (size_t half = c; half < c + KSV_GROUP && in_pairs < end; half += KSV_GROUP / 2)
                multiply_group(&p, half, KSV_GROUP / 2, 3, in_pairs, end, &next, fuses);
    }
    for (; c + 2 <= p.columns; c += 2)
        multiply_group(&p, c, 2, LONGEST_STRIP / 2, 0, KSV_PANEL, &next, fuses);
    if (c < p.columns)
        multiply_group(&p, c, 1, ksv_min(VECTORS, LONGEST_STRIP), 0, KSV_PANEL, &next, fuses);
}

/* Factors that lie side by side get a loop of their own, whose addresses fit in the registers. */
static void multiply(const ksv_product *product) {
    ksv_product adjacent = *product;
    adjacent.column_step = 1;
    if (product->column_step == 1)
        multiply_groups(adjacent, true);
    else
        multiply_groups(*product, true);
}

static void multiply_unfused(const ksv_product *product) {
    multiply_groups(*product, false);
}

/* The terms are packed, and the angles never leave the first cache. Several groups are made at
 * once, because the processor idles at each turn from products to cosines. */
static void waves(const ksv_product *p, double amplitude) {
    enum { MOST_COLUMNS = 6 * KSV_GROUP };
    _Alignas(64) double terms[KSV_SHALLOW][KSV_PANEL], angles[MOST_COLUMNS][KSV_PANEL];
    for (size_t k = 0; k < p->depth; k++)
        UNROLL for (size_t i = 0; i < KSV_PANEL; i += WIDTH)
            store(terms[k] + i, load(p->terms + k * p->term_step + i));
    for (size_t first = 0; first < p->columns; first += MOST_COLUMNS) {
        size_t columns = ksv_min(MOST_COLUMNS, p->columns - first);
        for (size_t group = 0; group < columns; group += KSV_GROUP) {
            UNROLL for (size_t c = 0; c < KSV_GROUP; c++)
                UNROLL for (size_t i = 0; i < KSV_PANEL; i += WIDTH)
                    store(angles[group + c] + i, spread(0));
            multiply_groups((ksv_product){.out = angles[group],
                                          .terms = *terms,
                                          .factors = p->factors + (first + group) * p->column_step,
                                          .depth = p->depth,
                                          .columns = ksv_min(KSV_GROUP, columns - group),
                                          .out_step = KSV_PANEL,
                                          .term_step = KSV_PANEL,
                                          .factor_step = p->factor_step,
                                          .column_step = p->column_step},
                            true);
        }
        for (size_t c = 0; c < columns; c++)
            cosine_to(p->out + (first + c) * p->out_step, angles[c], KSV_PANEL, amplitude);
    }
}

/* A cache line of values is solved, and then taken out of the lines below it at once. */
static void substitute(double *columns, size_t count, size_t step, const double *lower,
                       size_t lower_step, size_t size) {
    const double *end = columns + count * step;
    UNROLL for (size_t top = 0; top < KSV_PANEL; top += LINE) {
        size_t stop = ksv_min(top + LINE, size), below = (top + LINE) / WIDTH;
        for (size_t j = top; j < stop; j++) {
            const double *terms = lower + j * lower_step;
            for (double *x = columns, pivot = -terms[j]; x < end; x += step) {
                double solved = x[j] / pivot;
                UNROLL for (size_t i = top; i < top + LINE; i += WIDTH)
                    store(x + i, fused(load(terms + i), spread(solved), load(x + i)));
                x[j] = solved;
            }
        }
        for (double *x = columns; x < end && stop < size; x += step) {
            lanes sums[VECTORS];
            UNROLL for (size_t v = below; v < VECTORS; v++) sums[v] = load(x + v * WIDTH);
            for (size_t j = top; j < top + LINE; j++) {
                UNROLL for (size_t v = below; v < VECTORS; v++) sums[v] =
                    fused(load(lower + j * lower_step + v * WIDTH), spread(x[j]), sums[v]);
            }
            UNROLL for (size_t v = below; v < VECTORS; v++) store(x + v * WIDTH, sums[v]);
        }
    }
}

/* Of the one or two vectors that are solved at once. Their count is a constant at each call. */
#define EACH_SIDE UNROLL for (size_t s = 0; s < sides; s++)
#define EACH_COLUMN UNROLL for (size_t c = 0; c < BAND; c++)

/* A band's corner is solved, and then taken out of the rows below, while the next band is fetched.
 */
INLINE void forward_sides(double *const *x, size_t sides, const double *lower, size_t step,
                          size_t size, size_t first) {
    size_t end = ksv_ceil_div(size, LINE) * LINE;
    for (size_t top = first - first % BAND; top < size; top += BAND) {
        const double *band = lower + top * step,
                     *next = top + BAND < size ? band + BAND * step : band;
        double solved[2][BAND] = {0};
        EACH_SIDE EACH_COLUMN {
            double rest = x[s][top + c];
            UNROLL for (size_t k = 0; k < c; k++) rest =
                fma(band[k * step + top + c], -solved[s][k], rest);
            if (top + c < size)
                solved[s][c] = rest * (1 / band[c * step + top + c]);
        }
        for (size_t i = (top + BAND) / LINE * LINE; i < end; i += LINE) {
            EACH_COLUMN __builtin_prefetch(next + c * step + i);
            UNROLL for (size_t v = i; v < i + LINE; v += WIDTH) {
                lanes rest[2];
                EACH_SIDE rest[s] = load(x[s] + v);
                EACH_COLUMN EACH_SIDE rest[s] =
                    fused(load(band + c * step + v), spread(-solved[s][c]), rest[s]);
                EACH_SIDE store(x[s] + v, rest[s]);
            }
        }
        EACH_SIDE EACH_COLUMN x[s][top + c] = solved[s][c];
    }
    EACH_SIDE memset(x[s] + size, 0, (end - size) * sizeof(double));
}

static void forward(double *x, double *other, const double *lower, size_t step, size_t size,
                    size_t first) {
    if (other)
        forward_sides((double *[]){x, other}, 2, lower, step, size, first);
    else
        forward_sides(&x, 1, lower, step, size, first);
}

/* Each column's product with rows `first` to `end` − 1. Two sides of narrow vectors take half the
 * columns at a time, so that the sums stay in registers. */
INLINE void band_products(double products[2][BAND], double *const *x, size_t sides,
                          const double *band, const double *next, size_t step, size_t first,
                          size_t end) {
    const size_t columns = WIDTH < LINE ? BAND / sides : BAND;
    UNROLL for (size_t left = 0; left < BAND; left += columns) {
        const size_t right = left + columns;
        lanes sums[2][BAND][LINE / WIDTH] = {0};
        for (size_t i = first; i < end; i += LINE)
            UNROLL for (size_t c = left; c < right; c++) {
                __builtin_prefetch(next + c * step + i);
                UNROLL for (size_t v = 0; v < LINE / WIDTH; v++) EACH_SIDE sums[s][c][v] =
                    fused(load(band + c * step + i + v * WIDTH), load(x[s] + i + v * WIDTH),
                          sums[s][c][v]);
            }
        UNROLL for (size_t c = left; c < right; c++) EACH_SIDE products[s][c] =
            total_of(sums[s][c], LINE / WIDTH);
    }
}

/* A band's products with the solved rows come first, and then its corner. Unsolved rows count as 0,
 * here or in L. */
INLINE void backward_sides(double *const *x, size_t sides, const double *lower, size_t step,
                           size_t size) {
    for (size_t top = ksv_ceil_div(size, BAND) * BAND; top > 0;) {
        top -= BAND;
        const double *band = lower + top * step;
        double given[2][BAND], products[2][BAND];
        EACH_SIDE memcpy(given[s], x[s] + top, sizeof *given);
        EACH_SIDE memset(x[s] + top, 0, sizeof *given);
        band_products(products, x, sides, band, top > 0 ? band - BAND * step : band, step,
                      (top + BAND) / LINE * LINE, size);
        EACH_SIDE UNROLL for (size_t back = 1; back <= BAND; back++) {
            size_t c = BAND - back;
            double rest = given[s][c] - products[s][c];
            UNROLL for (size_t k = BAND - 1; k > c; k--) rest =
                fma(band[c * step + top + k], -x[s][top + k], rest);
            if (top + c < size)
                x[s][top + c] = rest * (1 / band[c * step + top + c]);
        }
    }
}

static void backward(double *x, double *other, const double *lower, size_t step, size_t size) {
    if (other)
        backward_sides((double *[]){x, other}, 2, lower, step, size);
    else
        backward_sides(&x, 1, lower, step, size);
}

/* By squares of four, each in two rounds of shuffles. */
static void transpose(double *to, const double *from) {
    for (size_t i = 0; i < KSV_PANEL; i += 4)
        for (size_t j = 0; j < KSV_PANEL; j += 4) {
            four pairs[4];
            UNROLL for (size_t k = 0; k < 4; k += 2) {
                four a = *(const four *)(from + (j + k) * KSV_PANEL + i),
                     b = *(const four *)(from + (j + k + 1) * KSV_PANEL + i);
                pairs[k] = (four){a[0], b[0], a[2], b[2]};
                pairs[k + 1] = (four){a[1], b[1], a[3], b[3]};
            }
            UNROLL for (size_t k = 0; k < 2; k++) {
                four a = pairs[k], b = pairs[k + 2];
                *(four *)(to + (i + k) * KSV_PANEL + j) = (four){a[0], a[1], b[0], b[1]};
                *(four *)(to + (i + k + 2) * KSV_PANEL + j) = (four){a[2], a[3], b[2], b[3]};
            }
        }
}

static void eliminate(double *basis, double *residual, double *power, const double *schur,
                      double pivot, double coefficient) {
    for (size_t i = 0; i < KSV_PANEL; i += WIDTH) {
        if (schur)
            store(basis + i, load(schur + i) / pivot);
        lanes v = load(basis + i);
        store(residual + i, fused(v, spread(-coefficient), load(residual + i)));
        store(power + i, fused(v, -v, load(power + i)));
    }
}

static void deflate(double *residuals, const double *basis, const double *coefficients,
                    const double *weights, size_t outputs, double *norms, double *largest) {
    for (size_t i = 0; i < KSV_PANEL; i += STRIP * WIDTH) {
        lanes squares[STRIP] = {0}, worst[STRIP] = {0};
        for (size_t k = 0; k < outputs; k++) {
            EACH_VECTOR {
                double *at = residuals + k * KSV_PANEL + i + v * WIDTH;
                lanes r = fused(load(basis + i + v * WIDTH), spread(-coefficients[k]), load(at)),
                      weighted = r * weights[k];
                store(at, r);
                squares[v] = fused(weighted, weighted, squares[v]);
                worst[v] = larger(worst[v], larger(r, -r));
            }
        }
        EACH_VECTOR store(norms + i + v * WIDTH, root(squares[v]));
        EACH_VECTOR store(largest + i + v * WIDTH, worst[v]);
    }
}

INLINE double greatest(lanes values, double start) {
    double each[WIDTH];
    store(each, values);
    for (size_t i = 0; i < WIDTH; i++)
        start = each[i] > start ? each[i] : start;
    return start;
}

static void errors(const double *a, const double *b, size_t count, double sums[3]) {
    lanes squares[VECTORS] = {0}, largest[VECTORS] = {0}, wrong[VECTORS] = {0}, zero = spread(0),
          one = spread(1);
    for (size_t i = 0; i < count; i += KSV_PANEL) {
        UNROLL for (size_t v = 0; v < VECTORS; v++) {
            lanes x = load(a + i + v * WIDTH), y = load(b + i + v * WIDTH), error = x - y;
            lanes disagreement = if_less(zero, x, one, zero) - if_less(zero, y, one, zero);
            squares[v] = fused(error, error, squares[v]);
            largest[v] = larger(larger(error, -error), largest[v]);
            wrong[v] = fused(disagreement, disagreement, wrong[v]);
        }
    }
    UNROLL for (size_t v = 1; v < VECTORS; v++) largest[0] = larger(largest[v], largest[0]);
    sums[0] += total(squares);
    sums[1] = greatest(largest[0], sums[1]);
    sums[2] += total(wrong);
}

/* The score's logarithm, scaled and shifted to be positive. */
INLINE lanes log_score(lanes size, lanes square, double beta) {
    const double tiny = 1e-300, shift = 710, total = beta + fabs(1 - beta) / 2;
    return shift + beta / total * logarithm(larger(size, spread(tiny))) +
           (1 - beta) / 2 / total * logarithm(larger(square, spread(tiny)));
}

static double score(double *scores, const double *residual, const double *power,
                    const double *floor, size_t count, ksv_rule rule, double *largest) {
    lanes best = spread(-1), worst = spread(0), infinite = spread(INFINITY);
    for (size_t i = 0; i < count; i += WIDTH) {
        lanes r = load(residual + i), p = load(power + i), least = load(floor + i);
        lanes size = smaller(larger(r, -r), infinite), value = size;
        if (rule == KSV_RULE_P)
            value = p;
        else if (rule == KSV_RULE_F_TIMES_P)
            value = size * root(p);
        else if (rule == KSV_RULE_F_OVER_P)
            value = size / root(p);
        else if (rule != KSV_RULE_F)
            value = log_score(size, p, rule);
        value = if_less(least, p, value, spread(-1));
        store(scores + i, value);
        best = larger(value, best);
        worst = larger(if_less(least, infinite, size, spread(0)), worst);
    }
    *largest = greatest(worst, *largest);
    return greatest(best, -1);
}

const ksv_loops ISA_TABLE = {.name = ISA_NAME,
                             .distances = distances,
                             .products = products,
                             .moments = moments,
                             .gaussian = gaussian,
                             .matern = matern,
                             .inverse_root = inverse_root,
                             .truncated_power = truncated_power,
                             .power = raised,
                             .cosine = cosine,
                             .sine = sine,
                             .dot = dot,
                             .errors = errors,
                             .add_scaled = add_scaled,
                             .add_combination = add_combination,
                             .times = times,
                             .multiply = multiply,
                             .multiply_unfused = multiply_unfused,
                             .waves = waves,
                             .substitute = substitute,
                             .forward = forward,
                             .backward = backward,
                             .transpose = transpose,
                             .eliminate = eliminate,
                             .deflate = deflate,
                             .score = score};
