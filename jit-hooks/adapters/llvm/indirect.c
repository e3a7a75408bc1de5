/*
 * Counts indirect calls, by an inline cache. Each call looks at one entry of its own part of the module's
 * table, chosen by the target's address. If that holds the target, it names the site to add to. Otherwise the
 * hook counts the call, and fills the entry if it is empty.
 */
#include "jit-hooks/adapters/llvm/build.h"
#include "jit-hooks/adapters/llvm/map.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

/*
 * Calls' parts overlap, since most use only an entry or two. An entry and a target still belong to one call.
 */
enum {
    ENTRIES_PER_CALL = 64,
    ENTRIES_BETWEEN_CALLS = 17
};

_Static_assert(sizeof(struct call_cache_entry) == 16,
               "functions are 16 bytes apart, so an address needs no shift");

static LLVMValueRef add_table(struct job *job, unsigned entries)
{
    LLVMTypeRef type =
        LLVMArrayType(job->i64, entries * (unsigned)(sizeof(struct call_cache_entry) / sizeof(uint64_t)));
    LLVMValueRef table = LLVMAddGlobal(job->module, type, "iprof.calls");

    LLVMSetInitializer(table, LLVMConstNull(type));
    LLVMSetLinkage(table, LLVMInternalLinkage);
    LLVMSetAlignment(table, sizeof(struct call_cache_entry));
    return table;
}

/* The table's size is not known yet, so this is an address in a stand-in. */
static LLVMValueRef build_entry_address(struct job *job, LLVMValueRef target)
{
    int64_t size = sizeof(struct call_cache_entry),
            start = (int64_t)job->cached_calls++ * ENTRIES_BETWEEN_CALLS * size;

    if (!job->call_cache)
        job->call_cache = add_table(job, 0);

    LLVMValueRef part =
        LLVMBuildAdd(job->builder, LLVMConstPtrToInt(job->call_cache, job->i64), constant_64(job, start), "");

    return LLVMBuildAdd(
        job->builder, part,
        LLVMBuildAnd(job->builder, target, constant_64(job, (ENTRIES_PER_CALL - 1) * size), ""), "");
}

void indirect_count(struct job *job, LLVMValueRef call, iprof_block_id from)
{
    loaded_expect_indirect_calls();
    LLVMPositionBuilderBefore(job->builder, call);

    LLVMValueRef target = LLVMBuildPtrToInt(job->builder, LLVMGetCalledValue(call), job->i64, "");
    LLVMValueRef entry = build_entry_address(job, target);
    LLVMValueRef arguments[] = {LLVMConstPtrToInt(job->map, job->i64), constant_32(job, from), target, entry};
    LLVMValueRef hook = build_cold_hook(job, "iprof_llvm_call_indirect", arguments, COUNT_OF(arguments));
    struct fast_path path = fast_path_begin(job, hook, hook);
    LLVMValueRef cached = build_load(job, job->i64, entry, offsetof(struct call_cache_entry, target));

    if (!ON_X86_64) /* Which keeps loads in order by itself. */
        LLVMSetOrdering(cached, LLVMAtomicOrderingAcquire);
    fast_path_require(&path, cached, LLVMIntEQ, target);

    LLVMValueRef site = build_load(job, job->i32, entry, offsetof(struct call_cache_entry, site));

    if (job->by_hook)
        build_hook(job, "iprof_site_call", &site, 1);
    else
        build_counter_add(job, LLVMBuildZExt(job->builder, site, job->i64, ""), constant_64(job, 1));
    fast_path_end(&path);
}

void indirect_end(struct job *job)
{
    if (!job->call_cache)
        return;

    LLVMValueRef table = add_table(job, job->cached_calls * ENTRIES_BETWEEN_CALLS + ENTRIES_PER_CALL);

    LLVMReplaceAllUsesWith(job->call_cache, LLVMConstPointerCast(table, LLVMTypeOf(job->call_cache)));
    LLVMDeleteGlobal(job->call_cache);
}
