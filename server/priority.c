#include "server/priority.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <sys/resource.h>

void lower_thread_priority(Priority priority) {
    // On Linux, niceness belongs to the thread.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + (int)priority);
}

size_t usable_cores(void) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    double cores = CPU_COUNT(&allowed);

    // "150000 100000" is a core and a half. With no quota it starts with "max", which reads as 0.
    g_autofree char *text = NULL;
    if (g_file_get_contents("/sys/fs/cgroup/cpu.max", &text, NULL, NULL)) {
        char *period;
        double quota = g_ascii_strtod(text, &period);
        if (quota > 0)
            cores = fmin(cores, ceil(quota / g_ascii_strtod(period, NULL)));
    }
    return (size_t)fmax(cores, 1);
}
