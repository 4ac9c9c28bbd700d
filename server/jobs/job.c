#include "server/jobs/job.h"

#include <malloc.h>

#include "core/base/memory.h"
#include "core/data/freeze.h"
#include "server/commands/progress.h"
#include "server/priority.h"
#include "storage/store.h"

bool job_require_memory(size_t bytes, Error *error) {
    size_t spare = memory_spare();
    if (bytes <= spare)
        return true;
    g_autofree char *needed = g_format_size(bytes), *free_now = g_format_size(spare);
    return error_set(error, ERROR_FAILED,
                     "the job needs about %s of memory and %s is free; give the server more, or "
                     "choose a smaller model",
                     needed, free_now);
}

Dataset *job_freeze_data(Job *job, Error *error) {
    watch_report(job->watch, (Progress){.stage = "reading the data"});
    g_autoptr(Hold) hold = live_hold(store_live(job->app->store));
    const View *view = hold_view(hold);
    job->counts = *view_counts(view);
    return job_require_memory(dataset_bytes_needed(view), error) ? dataset_freeze(view) : NULL;
}

bool job_run(const JobKind *kind, Job *job, Error *error) {
    const Settings *settings = job->app->settings; // a command has none
    job->pool = pool_new(settings ? (size_t)settings->job_threads : usable_cores());
    bool done = kind->run(job, error);
    g_clear_pointer(&job->pool, pool_free);
    malloc_trim(0);
    return done;
}

static void show_progress(void *bar, const Progress *progress) {
    if (progress->epoch)
        progress_show(bar, progress->fraction, "%s, epoch %u", progress->stage, progress->epoch);
    else
        progress_show(bar, progress->fraction, "%s", progress->stage);
}

json_t *job_run_in_foreground(App *app, const JobKind *kind, const json_t *request, Error *error) {
    g_auto(ProgressBar) bar = {0};
    Watch watch = {.report = show_progress, .context = &bar};
    json_auto_t *result = json_object();
    Job job = {.app = app, .request = request, .result = result, .watch = &watch};
    return kind->check(request, error) && job_run(kind, &job, error) ? json_incref(result) : NULL;
}
