#include "core/base/memory.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <sys/resource.h>

// The address space that malloc maps to give a thread another heap.
enum { HEAP_MAPPING = 128 << 20 };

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

size_t memory_spare(void) {
    double spare =
        fmin(1024 * read_number("/proc", "meminfo", "MemAvailable:"), spare_in_cgroups());
    spare = fmin(spare, spare_under(RLIMIT_AS, "VmSize:") - HEAP_MAPPING);
    spare = fmin(spare, spare_under(RLIMIT_DATA, "VmData:"));
    return isnan(spare) ? SIZE_MAX : (size_t)fmax(spare, 0);
}
