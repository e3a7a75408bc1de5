/* Builds calls to the library's hooks, and the counts that are either such a call or an inline add. */
#include "jit-hooks/adapters/llvm/build.h"

#include <llvm-c/DebugInfo.h>

#include <stdio.h>

#define MOST_ARGUMENTS 4

static LLVMTypeRef hook_type(const struct job *job, const LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[MOST_ARGUMENTS] = {0};

    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    return LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, count, false);
}

LLVMValueRef build_hook(struct job *job, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef type = hook_type(job, arguments, count);
    LLVMValueRef hook = LLVMGetNamedFunction(job->module, name);

    if (!hook) {
        hook = LLVMAddFunction(job->module, name, type);
        ir_add_attribute(hook, "nounwind");
        ir_add_attribute(hook, "nonlazybind");
    }
    return LLVMBuildCall2(job->builder, type, LLVMConstPointerCast(hook, LLVMPointerType(type, 0)), arguments,
                          count, "");
}

/* A function that saves every general register and calls the hook, so that a fast path need save none. */
static LLVMValueRef add_wrapper(struct job *job, const char *name, const char *hook, LLVMTypeRef type)
{
    LLVMValueRef wrapper = LLVMAddFunction(job->module, name, type), arguments[MOST_ARGUMENTS];
    LLVMBuilderRef outer = job->builder;

    LLVMSetLinkage(wrapper, LLVMInternalLinkage);
    LLVMSetFunctionCallConv(wrapper, LLVMPreserveMostCallConv);
    ir_add_attribute(wrapper, "noinline");
    ir_add_attribute(wrapper, "nounwind");
    ir_add_attribute(wrapper, "cold");
    LLVMGetParams(wrapper, arguments);
    job->builder = LLVMCreateBuilderInContext(job->context);
    build_block(job, wrapper, NULL);
    build_hook(job, hook, arguments, LLVMCountParams(wrapper));
    LLVMBuildRetVoid(job->builder);
    LLVMDisposeBuilder(job->builder);
    job->builder = outer;
    return wrapper;
}

LLVMValueRef build_cold_hook(struct job *job, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef type = hook_type(job, arguments, count);
    char wrapper_name[64];

    snprintf(wrapper_name, sizeof wrapper_name, "%s.cold", name);

    LLVMValueRef wrapper = LLVMGetNamedFunction(job->module, wrapper_name);
    LLVMValueRef call =
        LLVMBuildCall2(job->builder, type, wrapper ? wrapper : add_wrapper(job, wrapper_name, name, type),
                       arguments, count, "");

    LLVMSetInstructionCallConv(call, LLVMPreserveMostCallConv);
    return call;
}

void build_count(struct job *job, const char *hook, uint32_t id)
{
    if (id && job->by_hook)
        build_hook(job, hook, (LLVMValueRef[]){constant_32(job, id)}, 1);
    else if (id)
        build_counter_add(job, constant_64(job, id), constant_64(job, 1));
}

void build_stat_count(struct job *job, iprof_stat_id stat)
{
    if (job->by_hook)
        build_hook(job, "iprof_stat_add", (LLVMValueRef[]){constant_32(job, stat), constant_64(job, 1)}, 2);
    else
        build_counter_add(job, constant_64(job, stat), constant_64(job, 1));
}

void build_thread_check(struct job *job, LLVMValueRef function)
{
    LLVMPositionBuilderBefore(job->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));

    LLVMValueRef attach = build_cold_hook(job, "iprof_thread_attach", NULL, 0);
    struct fast_path path = fast_path_begin(job, attach, attach);

    fast_path_require(&path, build_thread_load(job, job->i32, job->layout.attached_offset), LLVMIntNE,
                      constant_32(job, 0));
    fast_path_end(&path);
}
