#include "numeric/blas.h"

#include "base/text.h"

#include <cblas.h>
#include <dlfcn.h>
#include <lapacke.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* In threaded builds, this ends the idle threads, which would otherwise spin for a while. */
extern int blas_thread_shutdown_(void) __attribute__((weak));

static bool is_on_openmp(void) {
    return openblas_get_parallel() == OPENBLAS_OPENMP;
}

void ksv_blas_use_one_thread(void) {
    ksv_blas_swap_own_threads(1);
    openblas_set_num_threads(1);
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
}

int ksv_blas_swap_threads(int count) {
    int earlier = openblas_get_num_threads();
    if (count != earlier && !is_on_openmp())
        openblas_set_num_threads(count);
    return earlier;
}

/* Versions 0.3.22 to 0.3.28 heed only OpenMP's own count. Its library came with OpenBLAS. */
int ksv_blas_swap_own_threads(int count) {
    if (!is_on_openmp())
        return count;
    int (*get_count)(void) = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
    void (*set_count)(int) = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    if (!get_count || !set_count)
        return count;
    int earlier = get_count();
    set_count(count);
    return earlier;
}

bool ksv_blas_allows_threads(void) {
    return openblas_get_parallel() != OPENBLAS_SEQUENTIAL;
}

void ksv_blas_reserve(ksv_scope *scope) {
    const size_t buffer_bytes = (size_t)129 << 20;
    static atomic_bool is_reserved;
    if (is_reserved)
        return;
    void *room = mmap(NULL, buffer_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        ksv_fail(
            scope, KSV_FAILED,
            "out of memory: OpenBLAS needs %zu MB more of address space; raise `ulimit -v`, or "
            "use a compute node",
            buffer_bytes >> 20);
    munmap(room, buffer_bytes);
    double one = 1, product;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, 1, 1, 1, &one, 1, 0, &product,
                1); /* takes it */
    is_reserved = true;
}

const char *ksv_blas_version(ksv_scope *scope) {
    const char *version = openblas_get_config() + strlen("OpenBLAS ");
    return ksv_format(scope, "%.*s", (int)strcspn(version, " "), version);
}

int ksv_blas_size(ksv_scope *scope, size_t size) {
    if (size > INT_MAX)
        ksv_fail(scope, KSV_FAILED, "a matrix with %zu rows or columns is too large for BLAS",
                 size);
    return (int)size;
}

void ksv_matrix_product(ksv_scope *scope, double *out, size_t out_step, size_t rows, size_t columns,
                        size_t depth, ksv_operand a, ksv_operand b) {
    cblas_dgemm(CblasColMajor, a.is_transposed ? CblasTrans : CblasNoTrans,
                b.is_transposed ? CblasTrans : CblasNoTrans, ksv_blas_size(scope, rows),
                ksv_blas_size(scope, columns), ksv_blas_size(scope, depth), 1, a.values,
                ksv_blas_size(scope, a.step), b.values, ksv_blas_size(scope, b.step), 0, out,
                ksv_blas_size(scope, out_step));
}

bool ksv_blas_sums_in_order(void) {
    const char *core = openblas_get_corename();
    return ksv_equal(core, "Haswell") || ksv_equal(core, "Zen");
}

void ksv_times_columns(ksv_scope *scope, double *out, size_t rows, size_t columns, size_t depth,
                       ksv_operand a, const double *b) {
    if (columns > 1)
        ksv_matrix_product(scope, out, rows, rows, columns, depth, a,
                           (ksv_operand){.values = b, .step = depth});
    else
        cblas_dgemv(CblasColMajor, a.is_transposed ? CblasTrans : CblasNoTrans,
                    ksv_blas_size(scope, a.is_transposed ? depth : rows),
                    ksv_blas_size(scope, a.is_transposed ? rows : depth), 1, a.values,
                    ksv_blas_size(scope, a.step), b, 1, 0, out, 1);
}

void ksv_outer_product(ksv_scope *scope, double *out, size_t size, size_t depth, const double *a,
                       size_t step) {
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, ksv_blas_size(scope, size),
                ksv_blas_size(scope, depth), 1, a, ksv_blas_size(scope, step), 0, out,
                ksv_blas_size(scope, step));
}

void ksv_orthogonalise(ksv_scope *scope, double *a, size_t rows, size_t columns, double *upper,
                       size_t step) {
    const size_t block = 32;
    int m = ksv_blas_size(scope, rows), n = ksv_blas_size(scope, columns),
        room = ksv_blas_size(scope, block * columns);
    double *factors = ksv_alloc(scope, block + 1, columns * sizeof *factors),
           *work = factors + columns;
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, m, n, a, m, factors, work, room);
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'U', n, n, a, m, upper, ksv_blas_size(scope, step));
    LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, m, n, n, a, m, factors, work, room);
    ksv_release(factors);
}

double ksv_dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}
