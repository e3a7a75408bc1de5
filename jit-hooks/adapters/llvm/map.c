/* Builds a module's map, and the labels in inline assembly that record where each block's code starts. */
#include "jit-hooks/adapters/llvm/map.h"

#include <iprof/sampling.h>
#include <llvm-c/Target.h>

#include <stdio.h>

/* Subsections order the list: its label, every function's marks, and its end. */
#define IN_MARKS(subsection, text) ".pushsection .rodata.iprof," #subsection ",\"a\"\n" text "\n.popsection\n"
#define MARKS_LABEL "iprof.marks"
#define MARK_HERE "1:\n" IN_MARKS(1, ".long 1b - ., %u")
#define MARK_SECTION_END ".subsection 1\n1:\n.previous\n" IN_MARKS(1, ".long 1b - ., 0")

static LLVMTypeRef function_type(const struct job *job)
{
    return LLVMStructTypeInContext(job->context, (LLVMTypeRef[]){job->pointer, job->i32, job->i32}, 3, false);
}

void map_begin(struct job *job)
{
    LLVMTypeRef fields[] = {job->i32, job->i32, job->pointer,
                            LLVMArrayType(function_type(job), job->callees.count)};
    LLVMTypeRef type = LLVMStructTypeInContext(job->context, fields, COUNT_OF(fields), false);

    job->map =
        LLVMAddGlobal(job->module, type, job->options.map_symbol ? job->options.map_symbol : "iprof.map");
    LLVMSetInitializer(job->map, LLVMConstNull(type));
    if (job->options.map_symbol)
        LLVMSetVisibility(job->map,
                          LLVMProtectedVisibility); /* So that the code needs no table to find it. */
    else
        LLVMSetLinkage(job->map, LLVMInternalLinkage);
}

static bool has_marks(const struct job *job)
{
    return iprof_time_enabled() && job->options.map_symbol;
}

/* A block that only jumps usually leaves no machine code, and a mark would force it to. */
static bool only_jumps(const struct piece *piece)
{
    return piece->top == piece->last && LLVMIsABranchInst(piece->last) && !LLVMIsConditional(piece->last);
}

/* Taking a block's address would change its code far more than a label in inline assembly does. */
void map_mark(struct job *job, const struct body *body, uint32_t piece)
{
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    char text[sizeof MARK_SECTION_END + sizeof MARK_HERE] = MARK_SECTION_END;

    if (!has_marks(job) || (piece && only_jumps(&body->pieces.at[piece])))
        return;
    if (piece) /* The entry starts where its function does. */
        snprintf(text, sizeof text, MARK_HERE, body->blocks.at[piece].id);
    LLVMBuildCall2(
        job->builder, type,
        LLVMGetInlineAsm(type, text, strlen(text), "", 0, true, false, LLVMInlineAsmDialectATT, false), NULL,
        0, "");
}

static LLVMValueRef marks_of(struct job *job)
{
    static const char frame[] = IN_MARKS(0, ".balign 4\n" MARKS_LABEL ":") IN_MARKS(2, ".long 0, 0");

    if (!has_marks(job))
        return LLVMConstNull(job->pointer);
    LLVMInitializeNativeAsmParser(); /* Without it, inline assembly is a fatal error. */
    LLVMAppendModuleInlineAsm(job->module, frame, strlen(frame));
    return LLVMAddGlobal(job->module, LLVMInt8TypeInContext(job->context), MARKS_LABEL);
}

static LLVMValueRef row_of(const struct job *job, const struct callee *callee)
{
    bool needed =
        callee->address_taken || has_marks(job) || (callee->generated && ir_is_exported(callee->function));
    LLVMValueRef fields[] = {
        needed ? LLVMConstPointerCast(callee->function, job->pointer) : LLVMConstNull(job->pointer),
        LLVMConstInt(job->i32, callee->id, false), LLVMConstInt(job->i32, callee->entry, false)};

    return LLVMConstStructInContext(job->context, fields, COUNT_OF(fields), false);
}

bool map_end(struct job *job)
{
    uint32_t count = job->callees.count;

    if (!job->options.map_symbol && !LLVMGetFirstUse(job->map)) {
        LLVMDeleteGlobal(job->map);
        return true;
    }

    LLVMValueRef *rows = calloc(count + 1, sizeof *rows);

    if (!rows)
        return false;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = row_of(job, &job->callees.at[i]);

    LLVMValueRef fields[] = {LLVMConstNull(job->i32), LLVMConstInt(job->i32, count, false), marks_of(job),
                             LLVMConstArray(function_type(job), rows, count)};

    LLVMSetInitializer(job->map, LLVMConstStructInContext(job->context, fields, COUNT_OF(fields), false));
    free(rows);
    return true;
}
