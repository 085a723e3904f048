/* A column of times as the texts that the library reads, and that Python's isoformat writes. */
#include "python/core/calls.h"
#include "python/core/table.h"

enum { DAY = 86400 };

/* Returns the end. */
static char *put(char *out, char before, uint32_t number, int digits) {
    *out++ = before;
    for (int i = digits; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + digits;
}

/* From the days since 1 March of the year 0, where a leap day ends a year. A NUL comes first. */
static char *put_date(char *out, uint32_t days) {
    uint32_t centuries = (4 * days + 3) / 146097, in_century = (4 * days + 3) % 146097 / 4;
    uint32_t years = (4 * in_century + 3) / 1461, in_year = (4 * in_century + 3) % 1461 / 4;
    uint32_t months = (5 * in_year + 2) / 153;
    out = put(out, '\0', 100 * centuries + years + (months >= 10), 4);
    out = put(out, '-', (months + 2) % 12 + 1, 2);
    return put(out, '-', in_year - (153 * months + 2) / 5 + 1, 2);
}

static char *put_time(char *out, int64_t seconds, uint32_t nanoseconds) {
    const uint64_t days_before_1970 = 719468, count = (uint64_t)seconds + days_before_1970 * DAY;
    out = put_date(out, (uint32_t)(count / DAY));
    out = put(out, 'T', (uint32_t)(count % DAY / 3600), 2);
    out = put(out, ':', (uint32_t)(count % 3600 / 60), 2);
    out = put(out, ':', (uint32_t)(count % 60), 2);
    if (nanoseconds % 1000)
        return put(out, '.', nanoseconds, 9);
    return nanoseconds ? put(out, '.', nanoseconds / 1000, 6) : out;
}

static char *put_offset(char *out, int64_t seconds) {
    uint32_t size = (uint32_t)(seconds < 0 ? -seconds : seconds);
    out = put(out, seconds < 0 ? '-' : '+', size / 3600, 2);
    out = put(out, ':', size / 60 % 60, 2);
    return size % 60 ? put(out, ':', size % 60, 2) : out;
}

/* Each text ends where the NUL before the next begins. */
static PyObject *texts_of(const int64_t *ticks, int64_t per_second, const int64_t *offsets,
                          size_t count, int64_t *starts) {
    size_t room = count * (sizeof "1970-01-01T00:00:00" + (per_second > 1) * strlen(".000000001") +
                           (offsets != NULL) * strlen("+00:00:01"));
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)room);
    if (!bytes)
        return NULL;
    char *pool = PyBytes_AsString(bytes), *out = pool;
    for (size_t i = 0; i < count; i++) {
        starts[i] = ticks[i] == INT64_MIN ? -1 : out + 1 - pool;
        if (starts[i] < 0)
            continue;
        int64_t part = ticks[i] % per_second, seconds = ticks[i] / per_second - (part < 0);
        part += part < 0 ? per_second : 0;
        out = put_time(out, seconds, (uint32_t)(part * (1000000000 / per_second)));
        out = offsets ? put_offset(out, offsets[i]) : out;
    }
    memset(out, 0, room - (size_t)(out - pool));
    return bytes;
}

PyObject *ksv_py_times(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *given_ticks, *given_offsets, *result = NULL;
    Py_buffer ticks = {0}, offsets = {0};
    int per_second;
    if (PyArg_ParseTuple(arguments, "OiO", &given_ticks, &per_second, &given_offsets) &&
        ksv_py_integers(given_ticks, &ticks) &&
        (given_offsets == Py_None || ksv_py_integers(given_offsets, &offsets))) {
        bool fits = per_second > 0 && (given_offsets == Py_None || offsets.len == ticks.len);
        PyObject *starts =
            fits ? PyByteArray_FromStringAndSize(NULL, ticks.len)
                 : PyErr_Format(PyExc_ValueError, "the parts of the times do not fit together");
        if (starts)
            result =
                Py_BuildValue("NN",
                              texts_of(ticks.buf, per_second, offsets.buf, (size_t)ticks.shape[0],
                                       (int64_t *)PyByteArray_AsString(starts)),
                              starts);
    }
    PyBuffer_Release(&ticks);
    PyBuffer_Release(&offsets);
    return result;
}
