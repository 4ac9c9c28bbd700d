#include "server/priority.h"

#include <sys/resource.h>

void lower_thread_priority(Priority priority) {
    // On Linux, niceness belongs to the thread.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + (int)priority);
}
