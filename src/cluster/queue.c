#include "cluster/queue.h"

#include "system/digest.h"
#include "system/process.h"
#include "system/text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool begins_with_any(const char *text, const char *const *starts) {
    while (*starts && !ksv_starts_with(text, *starts))
        starts++;
    return *starts != NULL;
}

void ksv_clean_environment(ksv_scope *scope) {
    static const char *const always[] = {
        "SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "PMI_", "PMIX_", "OMPI_COMM_WORLD_", NULL};
    static const char *const of_a_job[] = {"SLURM_", "SLURMD_", "SRUN_", NULL};
    static const char *const of_the_site[] = {"SLURM_CONF",
                                              "SLURM_JWT=", "SLURM_CLUSTERS=", "PMIX_MCA_", NULL};
    bool is_in_job = getenv("SLURM_JOB_ID");
    for (const char **entry = ksv_copy_names(scope, (const char *const *)environ); *entry; entry++)
        if (!begins_with_any(*entry, of_the_site) &&
            (begins_with_any(*entry, always) || (is_in_job && begins_with_any(*entry, of_a_job))))
            unsetenv(ksv_format(scope, "%.*s", (int)strcspn(*entry, "="), *entry));
}

const char *ksv_job_name(ksv_scope *scope, const char *folder) {
    unsigned char digest[KSV_DIGEST_BYTES];
    const char *path = ksv_absolute(scope, folder);
    ksv_sha256(scope, path, strlen(path), digest);
    return ksv_format(scope, "kernsieve-%s", ksv_hex(scope, digest, 6));
}

/* Ids rise, so of the study's jobs in the queue the greatest is the latest. */
static char *latest_job(ksv_scope *scope, const char *folder) {
    ksv_buffer output = ksv_buffer_new(scope);
    ksv_process_run((const char *[]){"squeue", "--noheader", "--all", "--format=%F", "--name",
                                     ksv_job_name(scope, folder), NULL},
                    &output, true);
    unsigned long latest = 0;
    for (char *rest = output.data, *line; (line = strtok_r(rest, "\n", &rest));)
        latest = ksv_max(latest, strtoul(line, NULL, 10));
    return latest ? ksv_format(scope, "%lu", latest) : NULL;
}

/* A site's wrapper may print more, and may drop --parsable. */
char *ksv_submitted_job(ksv_scope *scope, const char *folder, const char *output) {
    ksv_names jobs = ksv_names_new(scope);
    for (char *rest = ksv_copy(scope, output), *line; (line = strtok_r(rest, "\r\n", &rest));) {
        char id[21], cluster[129] = "", more[2];
        if (sscanf(line, " Submitted batch job %20[0-9] on cluster %128s", id, cluster) > 0 ||
            sscanf(line, " %20[0-9] %1s", id, more) == 1 ||
            sscanf(line, " %20[0-9];%128s %1s", id, cluster, more) == 2)
            ksv_names_add_new(&jobs, ksv_format(scope, "%s%s%s", id, *cluster ? ";" : "", cluster));
    }
    return jobs.count == 1 ? (char *)jobs.items[0] : latest_job(scope, folder);
}

/* The command for the jobs' cluster. Adds their ids. */
static ksv_names command_for(ksv_scope *scope, const char *folder, const char *name,
                             ksv_names *ids) {
    ksv_clean_environment(scope);
    ksv_names words = ksv_names_new(scope);
    ksv_names_add(&words, name);
    char *rest = ksv_read_all(scope, ksv_path(scope, folder, KSV_JOBS_NAME), 1 << 20).data;
    for (char *line; (line = strtok_r(rest, "\n", &rest));) {
        size_t digits = strspn(line, "0123456789");
        if (line[digits] == ';' && words.count == 1)
            ksv_names_add(&words, ksv_format(scope, "--clusters=%s", line + digits + 1));
        if (digits > 0)
            ksv_names_add(ids, ksv_format(scope, "%.*s", (int)digits, line));
    }
    return words;
}

static const char *id_in(ksv_scope *scope, const char *line) {
    return ksv_format(scope, "%.*s", (int)strspn(line, "0123456789"), line);
}

const char *ksv_queued_jobs(ksv_scope *scope, const char *folder, const char **trouble) {
    if (!ksv_exists(ksv_path(scope, folder, KSV_JOBS_NAME)))
        return "";
    ksv_names ids = ksv_names_new(scope), words = command_for(scope, folder, "squeue", &ids);
    const char *list = ksv_join(scope, ids.items, ","), *place = ksv_absolute(scope, folder);
    if (ids.count == 0)
        return "";
    /* squeue fails on a single id that it has forgotten, but not on a list. */
    for (const char *const *word =
             (const char *[]){"--noheader", "--all", "--jobs",
                              ids.count > 1 ? list : ksv_format(scope, "%s,%s", list, list),
                              "--format", "%i %T %Z", NULL};
         *word; word++)
        ksv_names_add(&words, *word);
    ksv_buffer output = ksv_buffer_new(scope), lines = ksv_buffer_new(scope);
    int status = ksv_process_run(words.items, &output, false);
    *trouble = status < 0 ? "there is no squeue on this machine" : "squeue failed";
    place = ksv_format(scope, "%.*s", (int)strcspn(place, "\n"), place);
    for (char *rest = output.data, *line; (line = strtok_r(rest, "\n", &rest));) {
        const char *id = strtok_r(line, " ", &line), *state = strtok_r(line, " ", &line);
        if (state && ksv_is_listed(ids.items, id_in(scope, id)) &&
            (!*line || ksv_equal(line, place)))
            ksv_buffer_print(&lines, "%s %s\n", id, state);
    }
    return status == 0 ? lines.data : NULL;
}

/* Waiting jobs first, so that none starts as a running one ends. */
bool ksv_cancel_jobs(ksv_scope *scope, const char *folder, const char *lines) {
    ksv_names stored = ksv_names_new(scope), words = command_for(scope, folder, "scancel", &stored);
    ksv_names_add(&words, "--quiet");
    for (char *rest = ksv_copy(scope, lines), *line; (line = strtok_r(rest, "\n", &rest));)
        ksv_names_add_new(&words, id_in(scope, line));
    ksv_names_add(&words, "--state=PENDING");
    ksv_buffer output = ksv_buffer_new(scope);
    ksv_process_run(words.items, &output, true); /* which fails if there are none */
    words.items[words.count - 1] = NULL;
    return ksv_process_run(words.items, &output, false) == 0;
}
