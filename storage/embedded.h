// Files that the build compiles into the binary: the schema, the API description, the console.
#pragma once

typedef struct {
    const char *path; // from the root of the source tree
    const char *bytes;
    const char *end; // points at a NUL, so `bytes` is also a C string
} EmbeddedFile;

extern const EmbeddedFile EMBEDDED_FILES[]; // ends with a NULL path

// NULL when there is no such file.
const EmbeddedFile *embedded_file(const char *path);
