#include "store/part.h"

#include <math.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "parts are little-endian");

enum { VERSION = 3 };
static const char magic[8] = "KSVPART";

/* This, and the digest after the provenance and the index, keep their places in every version. */
typedef struct {
    char magic[8];
    uint64_t version, provenance_bytes, index_bytes, payload_bytes;
    unsigned char payload_digest[KSV_DIGEST_BYTES];
} header;

/* Followed by the facts, those of the outputs, the curves of the metrics in the mask, the snapshot,
 * the tuned values, and any model's size and bytes. In version 1, only `facts` of the first four is
 * not 0. */
typedef struct {
    uint16_t facts, used, outputs, has_model;
    uint64_t metrics, records, tests, centres, inputs;
} run_header;

ksv_batch ksv_batch_new(ksv_scope *scope) {
    return (ksv_batch){.index = ksv_buffer_new(scope), .payload = ksv_buffer_new(scope)};
}

void ksv_batch_add(ksv_batch *batch, const char *key, size_t trial, const ksv_run *run) {
    const ksv_snapshot *snapshot = &run->snapshot;
    run_header head = {.facts = KSV_FACTS,
                       .used = (uint16_t)run->used_count,
                       .outputs = (uint16_t)run->outputs,
                       .has_model = run->model != NULL,
                       .metrics = run->metrics,
                       .records = run->records,
                       .tests = snapshot->tests,
                       .centres = snapshot->centres,
                       .inputs = snapshot->inputs};
    ksv_part_entry entry = {
        .trial = trial, .outcome = run->outcome, .offset = batch->payload.length};
    memcpy(entry.key, key, sizeof entry.key);
    ksv_buffer_add(&batch->payload, &head, sizeof head);
    ksv_buffer_add(&batch->payload, run->facts, sizeof run->facts);
    ksv_buffer_add(&batch->payload, run->output_facts,
                   run->outputs * KSV_OUTPUT_FACTS * sizeof(double));
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++)
        if (head.metrics & KSV_BIT(metric))
            ksv_buffer_add(&batch->payload, ksv_curve(run, metric), run->records * sizeof(double));
    ksv_buffer_add(&batch->payload, snapshot->values, ksv_snapshot_size(snapshot) * sizeof(double));
    ksv_buffer_add(&batch->payload, run->used, run->used_count * sizeof *run->used);
    ksv_buffer_add(&batch->payload, &run->model_size, head.has_model * sizeof run->model_size);
    ksv_buffer_add(&batch->payload, run->model, run->model_size);
    entry.length = batch->payload.length - entry.offset;
    ksv_buffer_add(&batch->index, &entry, sizeof entry);
}

void ksv_batch_save(ksv_batch *batch, ksv_scope *parent, const char *folder,
                    const ksv_provenance *provenance) {
    ksv_scope *scope = ksv_scope_child(parent);
    header head = {.version = VERSION,
                   .index_bytes = batch->index.length,
                   .payload_bytes = batch->payload.length};
    memcpy(head.magic, magic, sizeof magic);
    ksv_sha256(scope, batch->payload.data, batch->payload.length, head.payload_digest);
    ksv_buffer front = ksv_buffer_new(scope);
    ksv_buffer_add(&front, &head, sizeof head);
    for (size_t i = 0; i < KSV_FIELDS; i++)
        ksv_buffer_print(&front, "%s%c%s%c", ksv_field_names[i], 0, provenance->fields[i], 0);
    ksv_buffer_add(&front, (char[8]){0}, (8 - front.length % 8) % 8);
    ((header *)front.data)->provenance_bytes = front.length - sizeof head;
    ksv_buffer_add(&front, batch->index.data, batch->index.length);
    unsigned char digest[KSV_DIGEST_BYTES];
    ksv_sha256(scope, front.data, front.length, digest);
    ksv_buffer_add(&front, digest, sizeof digest);

    ksv_make_folders(scope, folder);
    ksv_file *draft = ksv_draft_new(scope, folder);
    ksv_file_write(draft, front.data, front.length);
    ksv_file_write(draft, batch->payload.data, batch->payload.length);
    ksv_draft_publish(draft,
                      ksv_path(scope, folder,
                               ksv_format(scope, "%s" KSV_PART_SUFFIX,
                                          ksv_hex(scope, digest, KSV_PART_NAME_DIGITS / 2))));
    batch->index.length = batch->payload.length = 0;
    ksv_scope_free(scope);
}

static ksv_provenance read_provenance(const char *at, const char *end) {
    ksv_provenance provenance;
    for (ksv_field i = 0; i < KSV_FIELDS; i++)
        provenance.fields[i] = ksv_field_default(i) ? ksv_field_default(i) : "";
    while (at < end && *at) {
        size_t field = ksv_name_index(ksv_field_names, at);
        at += strlen(at) + 1;
        if (field < KSV_FIELDS && at < end)
            provenance.fields[field] = at;
        at += at < end ? strlen(at) + 1 : 0;
    }
    return provenance;
}

ksv_part ksv_part_read(const ksv_file *file, bool thoroughly) {
    header head;
    unsigned char digest[KSV_DIGEST_BYTES];
    size_t size = ksv_file_size(file);
    if (ksv_file_read(file, 0, &head, sizeof head) != sizeof head || head.provenance_bytes > size ||
        head.index_bytes > size)
        return (ksv_part){.damage = "it is truncated"};
    size_t signed_bytes = sizeof head + head.provenance_bytes + head.index_bytes;
    ksv_part part = {.count = head.index_bytes / sizeof(ksv_part_entry),
                     .payload_at = signed_bytes + sizeof digest};
    char *front = ksv_alloc(file->scope, part.payload_at + 1, 1);
    if (ksv_file_read(file, 0, front, part.payload_at) != part.payload_at)
        return (ksv_part){.damage = "it is truncated"};
    ksv_sha256(file->scope, front, signed_bytes, digest);
    if (memcmp(digest, front + signed_bytes, sizeof digest) != 0)
        return (ksv_part){.damage = "its index fails its checksum"};
    if (head.version > VERSION)
        ksv_fail(file->scope, KSV_BAD_INPUT,
                 "%s has a newer format than this kernsieve reads; upgrade kernsieve", file->path);
    if (size - part.payload_at != head.payload_bytes)
        return (ksv_part){.damage = size - part.payload_at < head.payload_bytes ? "it is truncated"
                                                                                : "it has grown"};
    if (thoroughly) {
        ksv_file_sha256(file, part.payload_at, head.payload_bytes, digest);
        if (memcmp(digest, head.payload_digest, sizeof digest) != 0)
            return (ksv_part){.damage = "its runs fail their checksum"};
    }
    const char *index = front + sizeof head + head.provenance_bytes;
    part.provenance = read_provenance(front + sizeof head, index);
    part.entries = (const ksv_part_entry *)index;
    return part;
}

static size_t take(const ksv_file *file, size_t offset, void *out, size_t length) {
    if (ksv_file_read(file, offset, out, length) != length)
        ksv_fail(file->scope, KSV_FAILED, "%s changed while it was being read", file->path);
    return offset + length;
}

ksv_run ksv_part_run(const ksv_file *file, ksv_scope *scope, size_t offset, size_t records) {
    run_header head;
    offset = take(file, offset, &head, sizeof head);
    if (head.records != records || head.facts > KSV_FACTS || head.outputs > KSV_MOST_OUTPUTS ||
        head.metrics >> KSV_METRIC_SLOTS)
        ksv_fail(scope, KSV_FAILED, "%s holds a run that does not fit its study", file->path);
    ksv_run run = ksv_run_new(scope, records, head.outputs, (unsigned)head.metrics);
    run.snapshot = (ksv_snapshot){.tests = head.tests,
                                  .centres = head.centres,
                                  .inputs = head.inputs,
                                  .outputs = head.outputs};
    size_t output_facts = run.outputs * KSV_OUTPUT_FACTS, facts = head.facts + output_facts;
    size_t curves = (size_t)__builtin_popcountll(head.metrics) * records,
           pictured = ksv_snapshot_size(&run.snapshot);
    double *values = ksv_alloc(scope, facts + curves + pictured, sizeof *values);
    offset = take(file, offset, values, (facts + curves + pictured) * sizeof *values);
    memcpy(run.facts, values, head.facts * sizeof *values);
    run.output_facts = values + head.facts;
    values += facts;
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++)
        if (head.metrics & KSV_BIT(metric)) {
            memcpy(ksv_curve(&run, metric), values, records * sizeof *values);
            values += records;
        }
    run.snapshot.values = head.inputs ? values : NULL;
    run.used_count = head.used;
    run.used = head.used ? ksv_alloc(scope, head.used, sizeof *run.used) : NULL;
    offset = take(file, offset, run.used, head.used * sizeof *run.used);
    offset = take(file, offset, &run.model_size, head.has_model ? sizeof run.model_size : 0);
    run.model = head.has_model ? ksv_alloc(scope, run.model_size, 1) : NULL;
    take(file, offset, run.model, run.model_size);
    return run;
}
