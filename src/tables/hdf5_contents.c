#include "tables/hdf5_contents.h"

/* So that a list leaves room in a message for the advice. */
enum { LONGEST_LISTING = 500 };

void ksv_hdf5_entries_add(ksv_scope *scope, ksv_hdf5_entries *entries,
                          const ksv_hdf5_entry *entry) {
    entries->items = ksv_grow(scope, entries->items, entries->count + 1, sizeof(ksv_hdf5_entry *));
    entries->items[entries->count++] = entry;
}

ksv_hdf5_kind ksv_hdf5_kind_of(hid_t type) {
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_FLOAT:
        return KSV_HDF5_NUMBERS;
    case H5T_ENUM:
        return KSV_HDF5_FLAGS;
    case H5T_BITFIELD: /* PyTables' boolean */
        return H5Tget_size(type) == 1 ? KSV_HDF5_FLAGS : KSV_HDF5_OTHER;
    case H5T_STRING:
        return KSV_HDF5_STRINGS;
    case H5T_COMPOUND:
        return KSV_HDF5_RECORDS;
    default:
        return KSV_HDF5_OTHER;
    }
}

static void describe_dataset(ksv_hdf5_entry *entry) {
    ksv_h5 brief = ksv_h5_brief(&entry->object);
    hid_t space = ksv_h5_own(&brief, H5Dget_space(brief.id)),
          storage = ksv_h5_own(&brief, H5Dget_create_plist(brief.id));
    bool is_here = H5Pget_external_count(storage) == 0 && H5Pget_layout(storage) != H5D_VIRTUAL;
    entry->type = ksv_h5_own(&entry->object, H5Dget_type(brief.id));
    entry->rank = H5Sget_simple_extent_ndims(space);
    if (is_here && (entry->rank == 1 || entry->rank == 2)) {
        hsize_t most[2] = {0};
        entry->shape[1] = 1;
        ksv_h5_check(&brief, H5Sget_simple_extent_dims(space, entry->shape, most));
        for (int axis = 0; axis < entry->rank; axis++) {
            if (entry->shape[axis] > most[axis])
                ksv_h5_damaged(&brief, entry->path);
            entry->can_grow[axis] = most[axis] == H5S_UNLIMITED;
        }
        entry->kind = ksv_hdf5_kind_of(entry->type);
    }
    ksv_scope_free(brief.scope);
}

static bool is_matlab_data(const ksv_hdf5_entry *entry) {
    static const char *const classes[] = {"double", "single", "logical", "int8",
                                          "int16",  "int32",  "int64",   "uint8",
                                          "uint16", "uint32", "uint64",  NULL};
    const char *class = ksv_hdf5_text(&entry->object, "MATLAB_class");
    if (entry->kind == KSV_HDF5_GROUP) /* else it is a sparse matrix or an object */
        return class && ksv_equal(class, "struct");
    return class && ksv_is_listed(classes, class) && entry->kind == KSV_HDF5_NUMBERS &&
           !ksv_h5_has_attribute(&entry->object, "MATLAB_empty");
}

static bool is_auxiliary(const ksv_hdf5_entry *entry) {
    const ksv_hdf5_entry *parent = entry->parent;
    if (parent && parent->is_auxiliary)
        return true;
    if (parent && parent->kind == KSV_HDF5_FRAME) /* only its groups may hold the user's others */
        return entry->rank > 0 || ksv_equal(entry->name, "meta") ||
               ksv_equal(entry->name, "_i_table");
    return ksv_equal(entry->path, "#refs#") || ksv_equal(entry->path, "#subsystem#") ||
           ksv_hdf5_text_is(&entry->object, "CLASS", "DIMENSION_SCALE") ||
           (entry->is_matlab && !is_matlab_data(entry));
}

bool ksv_hdf5_is_within(const ksv_hdf5_entry *group, const char *path) {
    size_t length = strlen(group->path);
    return length == 0 || (strncmp(path, group->path, length) == 0 && path[length] == '/');
}

static ksv_hdf5_entry *open_entry(const ksv_h5 *file, const char *path,
                                  const ksv_hdf5_entry *parent) {
    ksv_hdf5_entry *entry = ksv_alloc(file->owner, 1, sizeof *entry);
    const char *slash = strrchr(path, '/');
    *entry = (ksv_hdf5_entry){.object = *file,
                              .path = path,
                              .name = slash ? slash + 1 : path,
                              .parent = parent,
                              .kind = KSV_HDF5_OTHER};
    entry->object.id = ksv_h5_own(file, H5Oopen(file->id, *path ? path : "/", H5P_DEFAULT));
    if (H5Iget_type(entry->object.id) == H5I_DATASET)
        describe_dataset(entry);
    if (H5Iget_type(entry->object.id) == H5I_GROUP)
        entry->kind =
            ksv_h5_has_attribute(&entry->object, "pandas_type") ? KSV_HDF5_FRAME : KSV_HDF5_GROUP;
    entry->is_matlab = ksv_h5_has_attribute(&entry->object, "MATLAB_class");
    entry->is_auxiliary = is_auxiliary(entry);
    return entry;
}

typedef struct {
    H5L_type_t wanted;
    ksv_names paths;
    const char *latest;
    ksv_status status;
    ksv_error error;
} visit;

static void add_path(ksv_scope *scope, void *context) {
    visit *self = context;
    ksv_names_add(&self->paths, ksv_copy(scope, self->latest));
}

/* HDF5 calls this, so it must not fail by unwinding. Other links may lead to other files. */
static herr_t note_link(hid_t group, const char *path, const H5L_info_t *link, void *context) {
    (void)group;
    visit *self = context;
    self->latest = path;
    if (link->type == self->wanted)
        self->status = ksv_try(self->paths.scope, add_path, self, &self->error);
    return self->status != KSV_OK;
}

/* In CF, a coordinate names the matrix that holds the edges of its cells. */
static void set_bounds_aside(ksv_hdf5_entries contents) {
    for (size_t i = 1; i < contents.count; i++) {
        const char *name = ksv_hdf5_text(&contents.items[i]->object, "bounds");
        const ksv_hdf5_entry *bounds =
            name ? ksv_hdf5_find(contents, contents.items[i]->parent, name) : NULL;
        if (bounds && bounds->rank == 2)
            ((ksv_hdf5_entry *)bounds)->is_auxiliary = true;
    }
}

/* In CF, a variable or its group lists the other variables that say where its values lie. */
void ksv_hdf5_mark_coordinates(ksv_hdf5_entries contents) {
    for (size_t i = 0; i < contents.count; i++) {
        const ksv_hdf5_entry *entry = contents.items[i];
        char *rest = (char *)ksv_hdf5_text(&entry->object, "coordinates");
        for (const char *name; rest && (name = strtok_r(rest, " ", &rest));) {
            const ksv_hdf5_entry *found =
                ksv_hdf5_find(contents, entry->rank > 0 ? entry->parent : entry, name);
            if (found && found != entry)
                ((ksv_hdf5_entry *)found)->is_coordinate = true;
        }
    }
}

static ksv_names links_in(const ksv_h5 *file, H5L_type_t type) {
    visit found = {.wanted = type, .paths = ksv_names_new(file->owner), .status = KSV_OK};
    ksv_h5_check(file, H5Lvisit(file->id, H5_INDEX_CRT_ORDER, H5_ITER_INC, note_link, &found));
    if (found.status != KSV_OK)
        ksv_fail(file->scope, found.status, "%s", found.error.message);
    return found.paths;
}

const char *const *ksv_hdf5_external_links(const ksv_hdf5_entry *group) {
    return links_in(&group->object, H5L_TYPE_EXTERNAL).items;
}

ksv_hdf5_entries ksv_hdf5_contents(const ksv_h5 *file) {
    ksv_names paths = links_in(file, H5L_TYPE_HARD);
    ksv_hdf5_entries contents = {0};
    ksv_hdf5_entries_add(file->owner, &contents, open_entry(file, "", NULL));
    for (size_t i = 0; i < paths.count; i++) {
        const ksv_hdf5_entry *parent = contents.items[i]; /* a group comes before what it holds */
        while (!ksv_hdf5_is_within(parent, paths.items[i]))
            parent = parent->parent;
        ksv_hdf5_entries_add(file->owner, &contents, open_entry(file, paths.items[i], parent));
    }
    set_bounds_aside(contents);
    return contents;
}

const ksv_hdf5_entry *ksv_hdf5_find(ksv_hdf5_entries contents, const ksv_hdf5_entry *group,
                                    const char *path) {
    size_t start = strlen(group->path) + (group->parent != NULL);
    for (size_t i = 0; i < contents.count; i++)
        if (ksv_hdf5_is_within(group, contents.items[i]->path) &&
            ksv_equal(contents.items[i]->path + start, path))
            return contents.items[i];
    return NULL;
}

static bool may_be_named(const ksv_hdf5_entry *entry) {
    return !entry->is_auxiliary && entry->kind != KSV_HDF5_OTHER;
}

const ksv_hdf5_entry *ksv_hdf5_named(ksv_hdf5_entries contents, const char *dataset) {
    const ksv_hdf5_entry *root = contents.items[0];
    ksv_scope *scope = root->object.owner;
    char *path = ksv_copy(scope, dataset + strspn(dataset, "/"));
    if (!*path)
        return root;
    if (path[strlen(path) - 1] == '/')
        path[strlen(path) - 1] = '\0';
    ksv_names known = ksv_names_new(scope);
    for (size_t i = 1; i < contents.count; i++)
        if (may_be_named(contents.items[i]))
            ksv_names_add(&known, contents.items[i]->path);
    ksv_name_require(scope, known.items, path, "dataset");
    return ksv_hdf5_find(contents, root, path);
}

ksv_hdf5_entries ksv_hdf5_candidates(ksv_hdf5_entries contents, const ksv_hdf5_entry *named) {
    ksv_hdf5_entries candidates = {0};
    for (size_t i = 0; i < contents.count; i++) {
        const ksv_hdf5_entry *entry = contents.items[i];
        bool is_meant =
            named->kind == KSV_HDF5_GROUP ? ksv_hdf5_is_within(named, entry->path) : entry == named;
        if (is_meant && may_be_named(entry) && entry->kind != KSV_HDF5_GROUP)
            ksv_hdf5_entries_add(named->object.owner, &candidates, entry);
    }
    return candidates;
}

void ksv_hdf5_refuse_ambiguous(ksv_hdf5_entries candidates) {
    const ksv_h5 *file = &candidates.items[0]->object;
    ksv_names listed = ksv_names_new(file->scope);
    for (size_t length = 0; listed.count < candidates.count && length < LONGEST_LISTING;) {
        const ksv_hdf5_entry *entry = candidates.items[listed.count];
        ksv_buffer own = ksv_buffer_new(file->scope);
        ksv_buffer_print(&own, "'%.80s'", entry->path);
        if (entry->rank == 1 || entry->rank == 2)
            ksv_buffer_print(&own, entry->rank == 1 ? " (%zu)" : " (%zu by %zu)",
                             (size_t)entry->shape[0], (size_t)entry->shape[1]);
        length += own.length + (listed.count ? strlen(", ") : 0);
        ksv_names_add(&listed, own.data);
    }
    ksv_fail(
        file->scope, KSV_BAD_INPUT,
        "%s is ambiguous: it holds %s; name one array, group or frame with the setting dataset",
        file->path, ksv_join_first(listed, candidates.count));
}
