#include "tables/datasets.h"

#include "system/files.h"

#include <stdlib.h>

#define PMLB(stem)                                                                                 \
    .file = stem ".tsv.gz", .address = "https://github.com/EpistasisLab/pmlb/raw/"                 \
                                       "7c1f4bdc00136dc2e55c87fa6b8ba6e8af6d1a68/datasets/" stem
#define KAFBOX(stem)                                                                               \
    .file = stem ".dat", .address = "https://raw.githubusercontent.com/steven2358/kafbox/"         \
                                    "694cf94df02a9728a90d7bacda1a8520b425f86f/data"

const ksv_public_set ksv_public_sets[] = {
    {.name = "census",
     PMLB("574_house_16H"),
     .sha256 = "a551e2941365201552a3a819f035c64f297467464f7c7c349d00711316ce3c57",
     .about = "House prices, 22784 x 16. US Census Bureau 1990, prepared by DELVE; non-commercial "
              "use only"},
    {.name = "census_8L",
     PMLB("218_house_8L"),
     .sha256 = "034378d7304b89725c914779ed819b6d22e62f60f15d1eac774c4a1244bbc790",
     .about = "House prices, 22784 x 8. The same source and terms"},
    {.name = "cpu_act",
     PMLB("573_cpu_act"),
     .sha256 = "39b3699aedee17aee7a01a460e325b5812df6d769b2a5b9f6bed35f04307b022",
     .about = "Computer activity, 8192 x 21. DELVE; non-commercial use only"},
    {.name = "saheart",
     PMLB("saheart"),
     .sha256 = "bd0e747cb0a16d9f68843ccd6fa0b0d382bb21f2c83ccbc222712426ee42274b",
     .about = "Heart disease, 462 x 9. Rousseauw et al. 1983"},
    {.name = "phoneme",
     PMLB("phoneme"),
     .sha256 = "2e1c31a2c560f3539be5bda1084939765c80ddd814bd6919fd8a3465f9b8aee6",
     .about = "Two classes of sounds, 5404 x 5. From PMLB"},
    {.name = "santafe",
     KAFBOX("santafe"),
     .sha256 = "2445f3df2b91cfb41c3f4f1143e8882e8329b9449ec7ffc739c6d4bd5c6650a0",
     .about = "Santa Fe laser series A, 10093 values. Weigend and Gershenfeld 1994"},
    {.name = "mg30",
     KAFBOX("mg30"),
     .sha256 = "729e59a5f0251b352c155bb29b55c2c613dda93abd2e126f0dd6031d3ac3b5e7",
     .about = "Mackey-Glass series, 5000 values. Van Vaerenbergh and Santamaria 2013"},
    {.name = "lorenz",
     KAFBOX("lorenz"),
     .sha256 = "187050758c1faaa3f7c3e6b6031a43efe9bbbdc901cf3b1342d023d4ebbc2337",
     .about = "Lorenz series, 10001 values. The same source"},
    {0}};

const char *ksv_cache_folder(ksv_scope *scope) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache)
        return ksv_path(scope, cache, "kernsieve");
    return home && *home ? ksv_path(scope, home, ".cache/kernsieve") : NULL;
}

const char *ksv_find_data(ksv_scope *scope, const char *const *folders, const char *name) {
    const char *further[] = {getenv("KERNSIEVE_DATA"), ksv_cache_folder(scope)};
    size_t given = ksv_name_count(folders);
    ksv_buffer tried = ksv_buffer_new(scope);
    for (size_t i = 0; i < given + KSV_COUNT_OF(further); i++) {
        const char *folder = i < given ? folders[i] : further[i - given];
        if (!folder || !*folder)
            continue;
        const char *path = ksv_path(scope, folder, name);
        if (ksv_exists(path))
            return path;
        if (name[0] != '/')
            ksv_buffer_print(&tried, "%s%s", tried.length ? ", " : " in ", folder);
    }
    for (const ksv_public_set *set = ksv_public_sets; set->name; set++)
        if (ksv_equal(set->file, name))
            ksv_buffer_print(&tried, "; download it with `kernsieve fetch %s`", set->name);
    ksv_fail(scope, KSV_BAD_INPUT, "cannot find the file '%s'%s", name, tried.data);
}
