/* Builds the IR that reads and writes the library's memory. This is all that differs between machines. */
#include "jit-hooks/adapters/llvm/build.h"

#include <llvm-c/Target.h>

#if defined(__aarch64__)
#include <sys/auxv.h>
#define HAS_LSE (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
#else
#define HAS_LSE false
#endif

/* LLVM's address spaces for the segments of x86. */
#define SPACE_GS 256
#define SPACE_FS 257

/* On AArch64, an atomicrmw may become a call to a function of libgcc that no JIT can find. So these are text.
 */
#define ADD_WITH_LSE ".arch_extension lse\nstadd $1, [$0]"
#define ADD_EXCLUSIVE "1: ldxr x16, [$0]\nadd x16, x16, $1\nstxr w17, x16, [$0]\ncbnz w17, 1b"

/* Its operands are at most two 64-bit words. */
static LLVMValueRef build_assembly(struct job *job, LLVMTypeRef result, const char *text,
                                   const char *constraints, LLVMValueRef *operands, unsigned count)
{
    LLVMTypeRef type = LLVMFunctionType(result, (LLVMTypeRef[]){job->i64, job->i64}, count, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, (char *)text, strlen(text), (char *)constraints, strlen(constraints), true,
                         false, LLVMInlineAsmDialectATT, false);

    LLVMInitializeNativeAsmParser(); /* Without it, inline assembly is a fatal error. */
    return LLVMBuildCall2(job->builder, type, assembly, operands, count, "");
}

/* `base` may be NULL. */
static LLVMValueRef address_of(struct job *job, LLVMValueRef base, int64_t offset)
{
    return base ? LLVMBuildAdd(job->builder, base, constant_64(job, offset), "") : constant_64(job, offset);
}

static LLVMValueRef pointer_to(struct job *job, LLVMTypeRef type, unsigned space, LLVMValueRef base,
                               int64_t offset)
{
    return LLVMBuildIntToPtr(job->builder, address_of(job, base, offset), LLVMPointerType(type, space), "");
}

static LLVMValueRef pin(struct job *job, LLVMValueRef access, LLVMTypeRef type)
{
    LLVMSetAlignment(access, type == job->i32 ? 4 : 8);
    LLVMSetVolatile(access, true);
    return access;
}

LLVMValueRef build_load(struct job *job, LLVMTypeRef type, LLVMValueRef base, int64_t offset)
{
    return pin(job, LLVMBuildLoad2(job->builder, type, pointer_to(job, type, 0, base, offset), ""), type);
}

void build_store(struct job *job, LLVMValueRef value, LLVMValueRef base, int64_t offset)
{
    pin(job, LLVMBuildStore(job->builder, value, pointer_to(job, job->i64, 0, base, offset)), job->i64);
}

/* A JIT's linker cannot reach the host's thread-local variables, so this goes by offset. */
LLVMValueRef build_thread_load(struct job *job, LLVMTypeRef type, int32_t offset)
{
    if (ON_X86_64)
        return LLVMBuildLoad2(job->builder, type, pointer_to(job, type, SPACE_FS, NULL, offset), "");
    return build_load(job, type, build_assembly(job, job->i64, "mrs $0, tpidr_el0", "=r", NULL, 0), offset);
}

LLVMValueRef build_shift(struct job *job)
{
    return job->layout.gs ? NULL : build_thread_load(job, job->i64, job->layout.shift_offset);
}

/* The load, add and store become one instruction. */
static void add_on_x86(struct job *job, LLVMValueRef word, LLVMValueRef step)
{
    if (job->layout.atomic) {
        LLVMBuildAtomicRMW(job->builder, LLVMAtomicRMWBinOpAdd, word, step, LLVMAtomicOrderingMonotonic,
                           false);
        return;
    }

    if (!LLVMIsAConstant(
            step)) /* Or LLVM might add its terms one at a time, between the load and the store. */
        step = build_assembly(job, job->i64, "", "=r,0", &step, 1);

    LLVMValueRef old = pin(job, LLVMBuildLoad2(job->builder, job->i64, word, ""), job->i64);

    pin(job, LLVMBuildStore(job->builder, LLVMBuildAdd(job->builder, old, step, ""), word), job->i64);
}

void build_add(struct job *job, LLVMValueRef base, int64_t offset, LLVMValueRef step)
{
    if (ON_X86_64)
        add_on_x86(job, pointer_to(job, job->i64, 0, base, offset), step);
    else
        build_assembly(job, LLVMVoidTypeInContext(job->context), HAS_LSE ? ADD_WITH_LSE : ADD_EXCLUSIVE,
                       HAS_LSE ? "r,r" : "r,r,~{x16},~{x17}",
                       (LLVMValueRef[]){address_of(job, base, offset), step}, 2);
}

void build_counter_add(struct job *job, LLVMValueRef id, LLVMValueRef step)
{
    LLVMValueRef shift = job->shift ? job->shift : build_shift(job);
    LLVMValueRef offset = LLVMBuildShl(job->builder, id, constant_64(job, 3), "");
    LLVMValueRef place = address_of(job, offset, job->layout.bias);

    if (shift)
        build_add(job, LLVMBuildAdd(job->builder, shift, place, ""), 0, step);
    else
        add_on_x86(job, pointer_to(job, job->i64, SPACE_GS, place, 0), step);
}
