/* Reads a program's IR, and supplies what a static linker and the C start-up files would. */
#include "jit-hooks/adapters/llvm/ir.h"
#include "jit-hooks/adapters/llvm/lli/lli.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/TargetMachine.h>

#include <pthread.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

/*
 * The C library links these statically, or LLJIT would put its own in their place, which exit() never runs.
 * Each gets an alias, under which the program is given the real one.
 */
static const struct {
    const char *name, *alias;
    void (*function)(void);
} start_up_symbols[] = {
    {"atexit", "lli.atexit", (void (*)(void))atexit},
    {"at_quick_exit", "lli.at_quick_exit", (void (*)(void))at_quick_exit},
    {"pthread_atfork", "lli.pthread_atfork", (void (*)(void))pthread_atfork},
    {"__cxa_atexit", "lli.cxa_atexit", (void (*)(void))__cxa_atexit},
};

void program_use_start_up_aliases(LLVMModuleRef module)
{
    for (size_t i = 0; i < COUNT_OF(start_up_symbols); i++) {
        LLVMValueRef function = LLVMGetNamedFunction(module, start_up_symbols[i].name);

        if (function && LLVMIsDeclaration(function))
            LLVMSetValueName2(function, start_up_symbols[i].alias, strlen(start_up_symbols[i].alias));
    }
}

void program_define_start_up_symbols(LLVMOrcLLJITRef jit)
{
    for (size_t i = 0; i < COUNT_OF(start_up_symbols); i++) {
        LLVMOrcCSymbolMapPair pair = {
            LLVMOrcLLJITMangleAndIntern(jit, start_up_symbols[i].alias),
            {(uintptr_t)start_up_symbols[i].function, {LLVMJITSymbolGenericFlagsExported, 0}}};

        must(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), LLVMOrcAbsoluteSymbols(&pair, 1)));
    }
}

static void define_dso_handle(LLVMModuleRef module)
{
    LLVMValueRef handle = LLVMGetNamedGlobal(module, "__dso_handle");

    if (!handle || !LLVMIsDeclaration(handle))
        return;
    LLVMSetInitializer(handle, LLVMConstNull(LLVMGlobalGetValueType(handle)));
    LLVMSetLinkage(handle, LLVMInternalLinkage);
}

struct routine {
    uint64_t priority;
    unsigned order;
    LLVMValueRef function;
};

static int compare_routines(const void *left, const void *right)
{
    const struct routine *a = left, *b = right;

    return a->priority != b->priority ? COMPARE(a->priority, b->priority) : COMPARE(a->order, b->order);
}

/* Turns llvm.global_ctors or llvm.global_dtors, which LLJIT's C API cannot run, into a plain list. */
static void export_routines(LLVMModuleRef module, const char *from, const char *to)
{
    LLVMValueRef old = LLVMGetNamedGlobal(module, from), rows = old ? LLVMGetInitializer(old) : NULL;
    LLVMTypeRef pointer = LLVMPointerType(LLVMInt8TypeInContext(LLVMGetModuleContext(module)), 0);
    unsigned count = rows ? (unsigned)LLVMGetNumOperands(rows) : 0;
    struct routine *routines = calloc(count + 1, sizeof *routines);
    LLVMValueRef *list = calloc(count + 1, sizeof *list);

    if (!routines || !list)
        die("out of memory");
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef row = LLVMGetOperand(rows, i);

        routines[i] =
            (struct routine){LLVMConstIntGetZExtValue(LLVMGetOperand(row, 0)), i, LLVMGetOperand(row, 1)};
    }
    qsort(routines, count, sizeof *routines, compare_routines);
    for (unsigned i = 0; i < count; i++)
        list[i] = LLVMConstPointerCast(routines[i].function, pointer);
    list[count] = LLVMConstNull(pointer);
    LLVMSetInitializer(LLVMAddGlobal(module, LLVMArrayType(pointer, count + 1), to),
                       LLVMConstArray(pointer, list, count + 1));
    if (old)
        LLVMDeleteGlobal(old);
    free(routines);
    free(list);
}

static void check_runnable(LLVMModuleRef module, const char *path)
{
    LLVMValueRef main_function = LLVMGetNamedFunction(module, "main");
    const char *target = LLVMGetTarget(module);
    char *host = LLVMGetDefaultTargetTriple();

    if (*target && strncmp(target, host, strcspn(host, "-") + 1) != 0)
        die("%s was compiled for %s, and this machine is %s", path, target, host);
    if (!main_function || LLVMIsDeclaration(main_function))
        die("%s defines no main function; join a program's files with llvm-link", path);
    LLVMDisposeMessage(host);
}

/*
 * The major version of the newest clang that made part of the file, or 0. It is in llvm.ident, which bitcode
 * too holds as plain bytes, so it can be found in a file that does not parse.
 */
static unsigned clang_version(LLVMMemoryBufferRef bytes)
{
    static const char label[] = "clang version ";
    const char *at = LLVMGetBufferStart(bytes), *end = at + LLVMGetBufferSize(bytes);
    unsigned newest = 0;

    while ((at = memmem(at, (size_t)(end - at), label, strlen(label)))) {
        at += strlen(label);

        unsigned version = (unsigned)strtoul(at, NULL, 10); /* LLVM ends a file's buffer with a 0. */

        newest = MAX(newest, version);
    }
    return newest;
}

/* Parses and verifies the bytes, which it takes. */
static LLVMModuleRef parse(LLVMContextRef context, LLVMMemoryBufferRef bytes, const char *path)
{
    unsigned clang = clang_version(bytes);
    LLVMModuleRef module;
    char *problem;
    bool parsed = !LLVMParseIRInContext(context, bytes, &module, &problem);

    if (parsed && !LLVMVerifyModule(module, LLVMReturnStatusAction, &problem)) {
        LLVMDisposeMessage(problem);
        return module;
    }
    if (clang > LLVM_VERSION_MAJOR)
        die("%s was made by clang %u, and this iprof-lli has LLVM %d: compile with clang-%d, or build iprof "
            "with LLVM_CONFIG=llvm-config-%u",
            path, clang, LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR, clang);
    if (parsed)
        die("%s is not valid IR: %s", path, problem);
    die("not LLVM IR, as `clang-%d -c -emit-llvm` makes: %s", LLVM_VERSION_MAJOR, problem);
}

LLVMModuleRef program_read(LLVMContextRef context, const char *path)
{
    LLVMMemoryBufferRef bytes;
    char *problem;

    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &problem))
        die("cannot read %s: %s", path, problem);

    LLVMModuleRef module = parse(context, bytes, path);

    check_runnable(module, path);
    define_dso_handle(module);
    export_routines(module, "llvm.global_ctors", CONSTRUCTORS_SYMBOL);
    export_routines(module, "llvm.global_dtors", DESTRUCTORS_SYMBOL);
    return module;
}
