#include "server/priority.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>

// A thread that worked for two thirds of a stint rests for a tenth as long.
enum { STINT_MICROSECONDS = 10000 };
static const double BUSY_SHARE = 2.0 / 3, REST_SHARE = 0.1;

// On Linux, both the policy and the niceness belong to the thread.
void lower_thread_priority(Priority priority) {
    if (priority == PRIORITY_BACKGROUND)
        sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    else
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + (int)priority);
}

void rest_if_busy(Stint *stint) {
    int64_t length = g_get_monotonic_time() - stint->began;
    if (length < STINT_MICROSECONDS)
        return;
    struct timespec clock;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
    int64_t worked = clock.tv_sec * G_USEC_PER_SEC + clock.tv_nsec / 1000;
    // A stint that began before the background work did must not earn a long rest.
    if ((double)(worked - stint->worked_before) > BUSY_SHARE * (double)length)
        g_usleep((gulong)(REST_SHARE * (double)MIN(length, 10 * STINT_MICROSECONDS)));
    *stint = (Stint){g_get_monotonic_time(), worked};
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
