#pragma once

#include <stddef.h>

// How many more bytes this process may take before the kernel refuses it or kills it, under the
// limits of the machine, its container and the process. It reads several files of the kernel's.
size_t memory_spare(void);
