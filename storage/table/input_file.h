// Files that the table reader can go through more than once.
#pragma once

#include <stdio.h>

#include "core/base/error.h"

typedef FILE InputFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputFile, fclose)

// "-" is standard input. That, or any pipe, is first copied to an unnamed temporary file.
InputFile *input_file_open(const char *path, Error *error);

// A copy of the stream's rest in an unnamed temporary file.
InputFile *input_file_copy(FILE *stream, Error *error);
