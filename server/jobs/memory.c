// How much more memory this process may take before the kernel refuses it or kills it.
#include <math.h>
#include <sys/resource.h>

#include "server/jobs/job.h"

// The number that follows `label` in a file of the kernel's. NaN when there is none, which fmin
// passes over.
static double read_number(const char *directory, const char *name, const char *label) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!found)
        return NAN;
    char *end;
    double number = g_ascii_strtod(found + strlen(label), &end);
    return end == found + strlen(label) ? NAN : number;
}

// Any group from the process's own up to the root may set the limit. The page cache is left out
// of what is in use, because the kernel gives it up.
static double spare_in_cgroups(void) {
    double spare = read_number("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "") -
                   read_number("/sys/fs/cgroup/memory", "memory.stat", "total_rss ");
    g_autofree char *groups = NULL;
    char *path = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)
                     ? strstr(groups, "0::/")
                     : NULL;
    if (!path)
        return spare;
    path += strlen("0::");
    for (char *end = strchrnul(path, '\n'); end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *group = g_strconcat("/sys/fs/cgroup", path, NULL);
        spare = fmin(spare, read_number(group, "memory.max", "") -
                                read_number(group, "memory.stat", "anon "));
    }
    return spare;
}

static double spare_under(int resource, const char *label) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return NAN;
    return (double)limit.rlim_cur - 1024 * read_number("/proc/self", "status", label);
}

bool job_require_memory(size_t bytes, Error *error) {
    double spare =
        fmin(1024 * read_number("/proc", "meminfo", "MemAvailable:"), spare_in_cgroups());
    spare =
        fmin(spare, fmin(spare_under(RLIMIT_AS, "VmSize:"), spare_under(RLIMIT_DATA, "VmData:")));
    if (isnan(spare) || (double)bytes <= spare)
        return true;
    g_autofree char *needed = g_format_size(bytes), *free_now = g_format_size(fmax(spare, 0));
    return error_set(error, ERROR_FAILED,
                     "the job needs about %s of memory and %s is free; give the server more, or "
                     "choose a smaller model",
                     needed, free_now);
}
