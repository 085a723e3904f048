#include "solvers/complex_sum.h"

#include "numeric/elementary.h"

double complex ksv_complex_gain(const ksv_model *model, const double *z, double power) {
    double scale = power / model->kernel.sigma / model->kernel.sigma, growth = 0, angle = 0;
    for (size_t k = 0; k < model->centres.inputs; k += 2) {
        growth += scale * z[k + 1] * z[k + 1];
        angle -= scale * z[k] * z[k + 1];
    }
    return ksv_exp(growth) * (ksv_cos(angle) + ksv_sin(angle) * I);
}

/* One row, and at most a tile of centres. `turned` holds (y, −x)/σ² for each input. */
static void add_tile(const ksv_model *model, size_t first, size_t count, const ksv_samples *rows,
                     size_t row, const double *turned, double sum[2]) {
    const ksv_loops *loops = model->kernel.loops;
    size_t length = ksv_padded(count);
    _Alignas(64) double sizes[KSV_TILE], cosines[KSV_TILE], sines[KSV_TILE];
    ksv_kernel_column(&model->kernel, rows, row, &model->centres, first, count, sizes);
    memset(cosines, 0, length * sizeof *cosines);
    for (size_t j = 0; j < length; j += KSV_PANEL)
        loops->multiply(&(ksv_product){.out = cosines + j,
                                       .terms = ksv_points_at(&model->centres, first + j, 0),
                                       .factors = turned,
                                       .depth = rows->inputs,
                                       .columns = 1,
                                       .term_step = KSV_PANEL,
                                       .factor_step = 1});
    for (size_t j = 0; j < length; j++)
        sines[j] = cosines[j] - KSV_PI / 2;
    loops->cosine(cosines, length, 1);
    loops->cosine(sines, length, 1);
    for (size_t j = 0; j < length; j++) {
        cosines[j] *= sizes[j];
        sines[j] *= sizes[j];
    }
    const double *real = ksv_model_weights(model, 0) + first,
                 *imaginary = ksv_model_weights(model, 1) + first;
    sum[0] += loops->dot(real, cosines, length) - loops->dot(imaginary, sines, length);
    sum[1] += loops->dot(real, sines, length) + loops->dot(imaginary, cosines, length);
}

void ksv_complex_accumulate(const ksv_model *model, size_t first, size_t end,
                            const ksv_samples *rows, double *out) {
    size_t inputs = rows->inputs;
    double variance = model->kernel.sigma * model->kernel.sigma,
           *turned = ksv_alloc(model->scope, rows->count, inputs * sizeof *turned);
    for (size_t k = 0; k < rows->count * inputs; k += 2) {
        turned[k] = rows->x[k + 1] / variance;
        turned[k + 1] = -rows->x[k] / variance;
    }
    for (; first < end; first += KSV_TILE)
        for (size_t i = 0; i < rows->count; i++)
            add_tile(model, first, ksv_min(KSV_TILE, end - first), rows, i, turned + i * inputs,
                     out + 2 * i);
    ksv_release(turned);
}

/* Far from every centre the sum is 0, and g may be infinite. */
void ksv_complex_amplify(const ksv_model *model, const double *z, double sum[2]) {
    if (sum[0] == 0 && sum[1] == 0)
        return;
    double complex value = ksv_complex_gain(model, z, 1) * (sum[0] + sum[1] * I);
    sum[0] = creal(value);
    sum[1] = cimag(value);
}

typedef struct {
    const ksv_model *model;
    const ksv_samples *rows;
    double *out;
} answering;

/* An item is a panel of rows. */
static void answer_panels(ksv_scope *scope, void *context, size_t first, size_t end) {
    const answering *self = context;
    ksv_model model = ksv_model_borrow(scope, self->model, KSV_PANEL);
    for (size_t row = first * KSV_PANEL; row < end * KSV_PANEL; row += KSV_PANEL) {
        ksv_samples rows = ksv_slice(self->rows, row, ksv_min(KSV_PANEL, self->rows->count - row));
        double sums[2 * KSV_PANEL] = {0};
        ksv_complex_accumulate(&model, 0, model.count, &rows, sums);
        for (size_t i = 0; i < rows.count; i++)
            ksv_complex_amplify(&model, ksv_row(&rows, i), sums + 2 * i);
        for (size_t i = 0; i < 2 * rows.count; i++)
            self->out[2 * row + i] += sums[i];
    }
}

void ksv_complex_answer(const ksv_model *model, const ksv_samples *rows, double *out) {
    ksv_parallel_for(model->scope, (ksv_loop){.task = answer_panels,
                                              .context = &(answering){model, rows, out},
                                              .items = ksv_ceil_div(rows->count, KSV_PANEL),
                                              .flops = (double)(3 * KSV_PANEL * model->count) *
                                                       ksv_kernel_flops(rows->inputs)});
}
