// Preloaded into the server, this numbers its writes, syncs and truncations, and spoils those that
// a test asks for. The two share a Plan through the file that FAILING_DISK names.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KILL = -1, STALL = -2 };

// tests/api/disk.py has the same fields.
typedef struct {
    _Atomic int64_t calls;      // so far
    _Atomic int64_t first, end; // the calls to spoil
    _Atomic int64_t fault;      // an errno, KILL or STALL
    _Atomic int64_t unsynced;   // writes since the last sync
} Plan;

static Plan *plan;

__attribute__((constructor)) static void map_plan(void) {
    const char *path = getenv("FAILING_DISK");
    int file = path ? open(path, O_RDWR) : -1;
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (plan == MAP_FAILED)
        abort();
    close(file);
}

static bool fails(void) {
    int64_t call = plan->calls++;
    while (call < plan->end && call >= plan->first) {
        int fault = (int)plan->fault;
        if (fault > 0) {
            errno = fault;
            return true;
        }
        if (fault == KILL)
            kill(getpid(), SIGKILL);
        usleep(1000);
    }
    return false;
}

static int sync_with(long call, int file) {
    if (fails())
        return -1;
    plan->unsynced = 0;
    return (int)syscall(call, file);
}

// ---- The C library's functions, with its names for their parameters

// A write that fails is torn: its first half reaches the file.
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    plan->unsynced++;
    bool failed = fails();
    ssize_t written = syscall(SYS_pwrite64, fd, buf, failed ? n / 2 : n, offset);
    return failed ? -1 : written;
}

int ftruncate64(int fd, off64_t length) {
    return fails() ? -1 : (int)syscall(SYS_ftruncate, fd, length);
}

int fsync(int fd) {
    return sync_with(SYS_fsync, fd);
}

int fdatasync(int fildes) {
    return sync_with(SYS_fdatasync, fildes);
}
