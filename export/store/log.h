/* The records of a store's log. The runtime appends them; catalog.c reads them. */
#ifndef EXPORT_STORE_LOG_H
#define EXPORT_STORE_LOG_H

#include <stddef.h>
#include <stdint.h>

/* An id's top two bits say what it names. */
enum id_class {
    ID_COUNTER,
    ID_METHOD,
    ID_HELPER,
    ID_OPCODE
};

#define ID_MAKE(class, index) ((uint32_t)(class) << 30 | (index))
#define ID_CLASS(id) ((id) >> 30)
#define ID_INDEX(id) ((id)&0x3fffffffU)

/* What each record's `id`, `a`, `b` and payload hold. Texts include their NUL. */
enum log_type {
    LOG_NAME = 1,      /* method, helper or opcode; the name. Registers the id. */
    LOG_MODULE,        /* method; text */
    LOG_TIER,          /* method; text */
    LOG_SOURCE,        /* method or block; text */
    LOG_TAGS,          /* method or helper; text */
    LOG_BYTECODE_SIZE, /* method; a: bytes */
    LOG_FILE_ADDRESS,  /* method; a, b: the low and high halves */
    LOG_FRAGMENT,      /* method */
    LOG_RETIRE,        /* method; a: 1 if its compilation is in the archives, and only its name is left */
    LOG_PLAN,          /* method; struct log_flow[] */
    LOG_BLOCK,         /* new counter; a: method, b: instructions */
    LOG_OFFSET,        /* block; a */
    LOG_LINE,          /* block; a */
    LOG_OPCODES,       /* block; uint32_t[] */
    LOG_CODE,          /* block; a: instruction set; a uint64_t address, then the bytes */
    LOG_ALWAYS_CALLS,  /* block; a: instruction, b: callee */
    LOG_SITE,          /* new counter; a: block, b: callee */
    LOG_EXIT,          /* new counter; a: block, b: instructions executed */
    LOG_EXIT_ADDRESS,  /* exit; a, b: the low and high halves */
    LOG_EDGE,          /* new counter; a, b: blocks */
    LOG_NOTE,          /* text: why counts are inexact */
    LOG_ENDED,         /* thread_counts_write() of a thread's last counts; a long row takes several records */
};

/* The payload follows, padded to a multiple of 4 bytes. */
struct log_record {
    uint32_t type : 5;
    uint32_t size : 27; /* Of the payload, in bytes. */
    uint32_t id, a, b;
};

#define LOG_PAYLOAD_LIMIT ((1U << 27) - 1)

static inline uint64_t log_record_wide(const struct log_record *record)
{
    return (uint64_t)record->b << 32 | record->a;
}

static inline size_t log_record_bytes(size_t payload_bytes)
{
    return sizeof(struct log_record) + (payload_bytes + 3) / 4 * 4;
}

enum flow_kind {
    FLOW_EDGE,   /* From the bottom of `from` to the top of `to`. */
    FLOW_BLOCK,  /* The runs of `from`, which is also `to`. Each block has one. */
    FLOW_HIDDEN, /* Like an edge, but only an aid to solving, and not reported. */
};

/*
 * One arc of a method's flow graph, in which what enters a block equals its runs, and so does what leaves.
 * The arcs without a counter must form no cycle, ignoring direction; the rest then decide them.
 */
struct log_flow {
    uint32_t from, to; /* Blocks, or 0 for outside the method. Arcs between blocks are the method's edges. */
    uint32_t through;  /* An enum flow_kind. */
    uint32_t counter;  /* 0 if derived. For a block's runs it may be the block's own. */
};

#endif
