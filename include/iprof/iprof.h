/**
 * iprof: exact execution counts for VMs, JITs and simulators.
 *
 * Describe code as you compile it, and count as it runs:
 *
 *     iprof_method_id method = iprof_method_register("fib");
 *     iprof_block_id entry = iprof_block_register(method, 7);
 *     ...
 *     iprof_block_enter(entry);
 *
 * Launch the VM with IPROF=1 and a profile appears when it ends. There is no init call.
 *
 * Rules for every iprof header:
 * - Id 0 is valid everywhere and does nothing. Registration returns it when profiling is off. It also does so
 * when an argument is wrong or a limit is reached; the profile is then marked incomplete, and one line on
 * stderr says why.
 * - Strings and arrays are copied, and may hold any bytes.
 * - Any thread may call anything. Hooks, attaching, switching contexts, retiring and iprof_counter_read()
 * never wait or call malloc(), so they are safe in a signal handler and while other threads are stopped.
 * - Nothing exits, aborts, writes to stdout, changes errno or is a cancellation point.
 */
#ifndef IPROF_IPROF_H
#define IPROF_IPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IPROF_VERSION "1.0.0"

/* Compile with -DIPROF_DISABLE and every function does nothing, with no library to link. */
#if defined(IPROF_DISABLE) && defined(__GNUC__)
#define IPROF_API static inline __attribute__((unused))
#elif defined(IPROF_DISABLE)
#define IPROF_API static inline
#else
#define IPROF_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Each of these is one 64-bit counter. */
typedef uint32_t iprof_block_id;
typedef uint32_t iprof_site_id;
typedef uint32_t iprof_exit_id;
typedef uint32_t iprof_edge_id;
typedef uint32_t iprof_stat_id;

/* These lie outside the range of counters, so a hook that is given one counts nothing. */
typedef uint32_t iprof_method_id;
typedef uint32_t iprof_helper_id;
typedef uint32_t iprof_opcode_id;

/** An inlined function, within one compilation. Here 0 is the method itself. */
typedef uint32_t iprof_inline_id;

/** Stands for a method, as the target of an exit or a block that goes back to the interpreter. */
#define IPROF_INTERPRETER ((iprof_method_id)UINT32_MAX)

typedef enum iprof_status {
    IPROF_OK = 0,
    IPROF_OFF = -1,         /**< Profiling is off, so there is nothing to do. */
    IPROF_INVALID = -2,     /**< An id, name or value is not acceptable. */
    IPROF_NO_MEMORY = -3,   /**< Counting is unaffected. */
    IPROF_TOO_LATE = -4,    /**< The settings are frozen, or the profile is already written. */
    IPROF_IO_ERROR = -5,    /**< A line on stderr says why. */
    IPROF_UNSUPPORTED = -6, /**< Not possible on this machine or in this mode. */
} iprof_status;

/** A static English description. */
IPROF_API const char *iprof_status_text(iprof_status status);

/* ---- Settings ---- */

/** Whether this process is being profiled. Paused counts as enabled. */
IPROF_API bool iprof_enabled(void);

/**
 * Override an environment variable, so that a VM can offer its own flag: iprof_configure("IPROF", "1").
 * The first registration freezes the settings, as does the first thread or context attached while
 * profiling is on; after that the result is IPROF_TOO_LATE.
 */
IPROF_API iprof_status iprof_configure(const char *variable, const char *value);

/**
 * Say what an instruction is, in the methods registered from now on: "bytecode", "llvm-ir", "machine". The
 * first call also covers earlier methods. Instructions of different units are never added together.
 */
IPROF_API void iprof_set_unit(const char *unit);

/** Name the run after the guest program, in place of the host's own name. */
IPROF_API void iprof_set_program(const char *name);

/** Record that the VM cannot count exactly, and why. Every report of the profile repeats the reason. */
IPROF_API void iprof_mark_inexact(const char *reason);

/* ---- Methods ---- */

/** Begin one compilation. Compilations that share a module, name and tier are one row in reports. */
IPROF_API iprof_method_id iprof_method_register(const char *name);

IPROF_API void iprof_method_set_module(iprof_method_id method, const char *module);
IPROF_API void iprof_method_set_tier(iprof_method_id method, const char *tier);
/** For this compilation alone, in place of iprof_set_unit(). */
IPROF_API void iprof_method_set_unit(iprof_method_id method, const char *unit);

/** For code whose name becomes known only after it has run. Its counts so far follow it. */
IPROF_API void iprof_method_set_name(iprof_method_id method, const char *name);

IPROF_API void iprof_method_set_source(iprof_method_id method, const char *file);
IPROF_API void iprof_method_set_bytecode_size(iprof_method_id method, uint32_t size_bytes);

/**
 * This compilation starts in mid-method, as a trace, an on-stack replacement or an emulator's translation
 * block may. Runs of its first block are then not counted as entries.
 */
IPROF_API void iprof_method_set_fragment(iprof_method_id method);

/**
 * Report a method that has no blocks as a helper, its calls so far included. So a call that is expected to
 * reach `f` can name a second method `f` as its callee, and that one can be renamed and made a helper if the
 * guess fails.
 */
IPROF_API void iprof_method_set_helper(iprof_method_id method);

/**
 * Words for instruction filters to match, separated by spaces: "static synchronized". With "tail-calls",
 * inclusive costs allow that a callee may take this method's place on the stack; with "implicit-calls", that
 * the VM may run other methods beneath it with no call, such as class initialisers.
 */
IPROF_API void iprof_method_set_tags(iprof_method_id method, const char *tags);

/** For a simulator: the function's address in its ELF file, which gprof needs. Not where it is loaded. */
IPROF_API void iprof_method_set_file_address(iprof_method_id method, uint64_t address);

/**
 * Promise that no thread is in this compilation or will enter it again. Its counts stay in the profile;
 * its id and the ids of its blocks, sites, exits and edges will be issued again.
 */
IPROF_API void iprof_method_retire(iprof_method_id method);

/** Retire a compilation that failed. It counts as the statistic "abandoned: REASON", and not as a
 * compilation. */
IPROF_API void iprof_method_abandon(iprof_method_id method, const char *reason);

/** `function`, written in `file` (NULL: its caller's), was inlined at line `call_line` of `caller`. */
IPROF_API iprof_inline_id iprof_inline_register(iprof_method_id method, const char *function,
                                                const char *file, iprof_inline_id caller, uint32_t call_line);

/* ---- Blocks ---- */

/** Add a straight run of `instructions` instructions. A method's first block is its entry. */
IPROF_API iprof_block_id iprof_block_register(iprof_method_id method, uint32_t instructions);

/**
 * Replace the number of instructions, for a compiler that knows it last. Do so before giving the block exits
 * or calls and, with IPROF_CALLS=1, before emitting its hook.
 */
IPROF_API void iprof_block_set_size(iprof_block_id block, uint32_t instructions);

/** Where the block starts within its method: a bytecode index or a byte offset. */
IPROF_API void iprof_block_set_offset(iprof_block_id block, uint32_t offset);
IPROF_API void iprof_block_set_line(iprof_block_id block, uint32_t line);

/** For inlined code, whose line is not in its method's source file. */
IPROF_API void iprof_block_set_source(iprof_block_id block, const char *file);

/** The block's instructions from number `first` on, up to its next position, are at `line` of `inlined`. */
IPROF_API void iprof_block_set_position(iprof_block_id block, uint32_t first, iprof_inline_id inlined,
                                        uint32_t line);

/** The same name gives the same id. */
IPROF_API iprof_opcode_id iprof_opcode_register(const char *name);

/** The opcode of each instruction, in order. `count` is at most the block's number of instructions. */
IPROF_API void iprof_block_set_opcodes(iprof_block_id block, const iprof_opcode_id *opcodes, uint32_t count);

/** A branch between two blocks of one method. <iprof/plan.h> gives every edge for far less. */
IPROF_API iprof_edge_id iprof_edge_register(iprof_block_id from, iprof_block_id to);

/* ---- Exits and links ---- */

/** A trap or side exit that leaves `from` when only its first `executed` instructions have run. */
IPROF_API iprof_exit_id iprof_exit_register(iprof_block_id from, uint32_t executed);

/** Why it is taken: "type guard", "overflow", "deopt: null". Reports group exits by this. */
IPROF_API void iprof_exit_set_reason(iprof_exit_id exit, const char *reason);

/** Where it is in the source. Without either, it is where the last instruction that ran is. */
IPROF_API void iprof_exit_set_line(iprof_exit_id exit, uint32_t line);
IPROF_API void iprof_exit_set_position(iprof_exit_id exit, iprof_inline_id inlined, uint32_t line);

/**
 * Where control goes from an exit, or from the end of a block: another compilation, or IPROF_INTERPRETER. The
 * last call stands for all of the counts, so register a new exit when one is redirected.
 */
IPROF_API void iprof_exit_set_target(iprof_exit_id exit, iprof_method_id target);
IPROF_API void iprof_block_set_target(iprof_block_id block, iprof_method_id target);

/**
 * The exit has been patched to jump to `entry`, the start of a side trace that nothing else enters. From now
 * on that block's one add counts the exit too, as a second row whose target is the side trace. A side trace
 * takes one link, before any of its own exits is linked, and cannot have a plan.
 */
IPROF_API void iprof_exit_link(iprof_exit_id exit, iprof_block_id entry);

/* ---- Statistics ---- */

/** A counter for anything else: "inline cache misses". The same name gives the same id. */
IPROF_API iprof_stat_id iprof_stat_register(const char *name);

/**
 * As iprof_mark_inexact(), but only in a profile that is read while the two totals differ: work begun and
 * work finished, say. It holds however the process ends. A reason keeps the first pair that it was given.
 */
IPROF_API void iprof_stat_expect_equal(iprof_stat_id one, iprof_stat_id other, const char *reason);

/* ---- Helpers and direct calls ---- */

/** A native function that generated code calls. The same name gives the same id. */
IPROF_API iprof_helper_id iprof_helper_register(const char *name);

/** As iprof_method_set_tags(). */
IPROF_API void iprof_helper_set_tags(iprof_helper_id helper, const char *tags);

/** A place in `from` that may call `callee`, a helper or a method. Count it with iprof_site_call(). */
IPROF_API iprof_site_id iprof_site_register(iprof_block_id from, iprof_helper_id callee);

/**
 * Instruction number `at` of `from` (the first is 0) always calls `callee`, a helper or a method. This
 * needs no hook: the calls are the block's runs, less the exits taken before that instruction.
 */
IPROF_API void iprof_block_always_calls(iprof_block_id from, uint32_t at, iprof_helper_id callee);

/* ---- Hooks. <iprof/inline.h> and <iprof/emit.h> have cheaper forms of each. ---- */

IPROF_API void iprof_block_enter(iprof_block_id block);
IPROF_API void iprof_site_call(iprof_site_id site);
IPROF_API void iprof_exit_take(iprof_exit_id exit);
IPROF_API void iprof_edge_take(iprof_edge_id edge);
IPROF_API void iprof_stat_add(iprof_stat_id stat, uint64_t amount);

/* ---- Threads and the end of the run ---- */

/**
 * Give this thread its own counters. The hooks above do so on first use; emitted code needs this call or
 * an emitted thread check. The thread's counts outlive it.
 */
IPROF_API void iprof_thread_attach(void);

/** Attach this thread and name its row. The default is the thread's name in the kernel. */
IPROF_API void iprof_thread_set_name(const char *name);

/** Write the profile now, once. Runs by itself at exit. Hooks remain safe afterwards, and go unreported. */
IPROF_API void iprof_shutdown(void);

#ifdef IPROF_DISABLE
#include <iprof/disabled/iprof.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
