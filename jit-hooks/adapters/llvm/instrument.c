/* iprof_llvm_instrument(): checks the options, then reads and rewrites each function of a module. */
#include "jit-hooks/adapters/llvm/map.h"
#include "jit-hooks/adapters/llvm/rewrite.h"

#include <errno.h>
#include <iprof/calls.h>

#define DONE_MARK "iprof.instrumented"

static bool read_options(struct job *job, const iprof_llvm_options *options)
{
    size_t length;

    if (options && options->size != sizeof *options)
        return false;
    if (options)
        job->options = *options;
    if (!job->options.module)
        job->options.module = LLVMGetSourceFileName(job->module, &length);
    job->all_by_hook = job->options.counting >= IPROF_LLVM_BY_CALL || !CAN_INLINE;

    return (unsigned)job->options.counting <= IPROF_LLVM_PLANNED_BY_CALL;
}

static bool instrument_functions(struct job *job)
{
    bool ok = true;

    array_each (callee, &job->callees) {
        struct body body;

        if (!callee->generated)
            continue;
        ok &= body_read(job, callee, &body) && rewrite_body(job, &body);
        body_free(&body);
    }
    return ok;
}

static bool instrument_module(struct job *job)
{
    LLVMGetOrInsertNamedMetadata(job->module, DONE_MARK, strlen(DONE_MARK));
    if (!callees_register(job))
        return false;
    unfinished_prepare(job);
    callees_find_leaves(job);
    if (iprof_calls_enabled())
        stacks_notice_fibers(job);
    map_begin(job);

    bool ok = instrument_functions(job);

    indirect_end(job);
    return map_end(job) && ok;
}

static iprof_status run(struct job *job)
{
    iprof_status status = iprof_layout_get(&job->layout);

    if (status)
        return status;
    job->context = LLVMGetModuleContext(job->module);
    job->builder = LLVMCreateBuilderInContext(job->context);
    job->i32 = LLVMInt32TypeInContext(job->context);
    job->i64 = LLVMInt64TypeInContext(job->context);
    job->pointer = LLVMPointerType(LLVMInt8TypeInContext(job->context), 0);
    if (!instrument_module(job)) {
        iprof_mark_inexact("memory ran out while instrumenting an LLVM module");
        status = IPROF_NO_MEMORY;
    }
    LLVMDisposeBuilder(job->builder);
    array_free(&job->callees);
    array_free(&job->callee_numbers);

    array_free(&job->subprograms);
    return status;
}

iprof_status iprof_llvm_instrument(LLVMModuleRef module, const iprof_llvm_options *options)
{
    struct job job = {.module = module, .layout.size = sizeof job.layout};

    if (!iprof_enabled())
        return IPROF_OFF;
    if (!module || LLVMGetNamedMetadata(module, DONE_MARK, strlen(DONE_MARK)))
        return IPROF_INVALID;
    if (!read_options(&job, options))
        return IPROF_INVALID;

    int saved_errno = errno;
    iprof_status status = run(&job);

    errno = saved_errno;
    return status;
}
