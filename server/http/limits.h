// The fixed limits on requests. docs/limits.md lists them beside those that are settings.
#pragma once

enum {
    KIB = 1024,
    MIB = 1024 * KIB,

    // Holds the headers, and a second copy of the cookies. It is wiped after each request.
    CONNECTION_BUFFER_BYTES = 32 * KIB,
    // Leaves room there for the reply's headers. Each header, cookie and parameter takes a record.
    MAX_HEAD_BYTES = 30 * KIB,
    HEAD_RECORD_BYTES = 64,

    MAX_BODY_BYTES = 8 * MIB,
    MAX_TOKEN_BODY_BYTES = 128 * KIB,
    MAX_JSON_DEPTH = 32,
    MAX_JSON_VALUES = 250000, // bounds the tree, which can be 80 times the size of its text

    // Larger bodies are parsed off the connection's thread, and share one budget of memory.
    SMALL_BODY_BYTES = 32 * KIB,
    LARGE_BODIES_BUDGET = 64 * MIB,

    // A write keeps its parsed body until the disk has it. All but the smallest share a budget.
    FEW_JSON_VALUES = 100,
    WAITING_VALUES_BUDGET = 1000000,

    MAX_BATCH = 10000, // events, items or triples in one request
    MAX_TOKEN_BATCH = 100,

    // Connections past the limit, let in briefly to be told so, or to ask /health.
    SURPLUS_CONNECTIONS = 128,
    SURPLUS_SECONDS = 2,

    GRACE_SECONDS = 15, // for the requests in flight when the server is told to stop
};
