#include "tables/other_formats.h"

#define PYTHON(modules, code) "python -c \"import sys, " modules "; " code "\""
#define PANDAS(read)                                                                               \
    PYTHON("pandas", "pandas." read "(sys.argv[1]).to_csv('table.csv', index=False)")
#define NUMPY_TO_HDF5(arrays) PYTHON("h5py, numpy", "h5py.File('table.h5', 'w').update(" arrays ")")

/* The first that fits. The file's path goes between the two parts of the command. */
static const struct {
    const char *start, *somewhere, *name, *before, *after;
} formats[] = {
    {"\x93NUMPY", "", "a NumPy array (.npy)", NUMPY_TO_HDF5("x=numpy.load(sys.argv[1])"), ""},
    {"PK\3\4", ".npy", "a NumPy archive (.npz)", NUMPY_TO_HDF5("numpy.load(sys.argv[1])"), ""},
    {"PK\3\4", "[Content_Types].xml", "a workbook", PANDAS("read_excel"), ""},
    {"PK\3\4", "xl/", "a workbook", PANDAS("read_excel"), ""},
    {"PK\3\4", "opendocument.spreadsheet", "a workbook", PANDAS("read_excel"), ""},
    {"PK\3\4", "", "a zip archive", "unzip", ""},
    {"\xD0\xCF\x11\xE0", "", "a workbook", PANDAS("read_excel"), ""},
    {"PAR1", "", "a Parquet file", PANDAS("read_parquet"), ""},
    {"ARROW1", "", "a Feather file", PANDAS("read_feather"), ""},
    {"CDF", "", "a classic netCDF file",
     PYTHON("xarray", "xarray.open_dataset(sys.argv[1], decode_cf=False).to_netcdf('table.nc', "
                      "engine='h5netcdf')"),
     ""},
    {"MATLAB 5", "", "a MATLAB 5 file, from before -v7.3",
     PYTHON("h5py, scipy.io", "h5py.File('table.h5', 'w').update({k: v for k, v in "
                              "scipy.io.loadmat(sys.argv[1]).items() if k[0] != '_'})"),
     ""},
    {"BZh", "", "compressed with bzip2", "bzcat", " > table.csv"},
    {"\xFD"
     "7zXZ",
     "", "compressed with xz", "xzcat", " > table.csv"},
    {"\x1F\x8B", "", "compressed with gzip", "zcat", " > table.csv"},
    {"\xFF\xFE", "", "UTF-16 text", "iconv -f UTF-16 -t UTF-8", " > table.csv"},
    {"\xFE\xFF", "", "UTF-16 text", "iconv -f UTF-16 -t UTF-8", " > table.csv"}};

void ksv_refuse_other_format(ksv_scope *scope, const char *path, const char *bytes, size_t count) {
    for (size_t i = 0; i < KSV_COUNT_OF(formats); i++)
        if (ksv_starts_with(bytes, formats[i].start) &&
            memmem(bytes, count, formats[i].somewhere, strlen(formats[i].somewhere)))
            ksv_fail(scope, KSV_BAD_INPUT, "%s is %s; convert it with: %s %s%s", path,
                     formats[i].name, formats[i].before, ksv_shell_word(scope, path),
                     formats[i].after);
    ksv_fail(scope, KSV_BAD_INPUT,
             "%s has NUL bytes, so it is not text in UTF-8; save the table as CSV or HDF5", path);
}
