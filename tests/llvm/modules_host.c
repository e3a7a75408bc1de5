/* A JIT with two modules, one calling the other indirectly from threads that never attach. */
#include "jit-hooks/adapters/llvm/lli/versions.h"

#include <iprof/llvm.h>

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

static const char caller[] = "define i32 @apply(i32 (i32)* %f, i32 %n) {\n"
                             "  %r = call i32 %f(i32 %n)\n"
                             "  ret i32 %r\n"
                             "}\n";

/* Two cases share an edge that must be split, into a phi. */
static const char callee[] =
    "define i32 @choose(i32 %n) readnone {\n"
    "entry:\n"
    "  %low = and i32 %n, 3\n"
    "  switch i32 %low, label %other [i32 0, label %done i32 1, label %done], !prof !0\n"
    "other:\n"
    "  br label %done\n"
    "done:\n"
    "  %r = phi i32 [1, %entry], [1, %entry], [2, %other]\n"
    "  ret i32 %r\n"
    "}\n"
    "!0 = !{!\"branch_weights\", i32 1000, i32 1, i32 1}\n";

static LLVMOrcLLJITRef jit;
static int (*apply)(void *, int);
static void *choose;

static void add_module(const char *text, const iprof_llvm_options *options)
{
    LLVMContextRef context;
    LLVMOrcThreadSafeContextRef owner = orc_context_new(&context);
    LLVMModuleRef module;

    CHECK(!LLVMParseIRInContext(
        context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "text"), &module, NULL));
    if (iprof_enabled()) {
        CHECK(iprof_llvm_instrument(module, &(iprof_llvm_options){0}) == IPROF_INVALID);
        CHECK(iprof_llvm_instrument(module, options) == IPROF_OK);
    }
    CHECK(iprof_llvm_instrument(module, options) == (iprof_enabled() ? IPROF_INVALID : IPROF_OFF));
    CHECK(!LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    CHECK(!LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                       LLVMOrcCreateNewThreadSafeModule(module, owner)));
    LLVMOrcDisposeThreadSafeContext(owner);
}

static void *find(const char *symbol)
{
    LLVMOrcExecutorAddress address;

    CHECK(!LLVMOrcLLJITLookup(jit, &address, symbol));
    return (void *)(uintptr_t)address;
}

static void *work(void *unused)
{
    int sum = 0;

    for (int n = 0; n < 1000; n++)
        sum += apply(choose, n);
    CHECK(sum == 1500);
    return unused;
}

int main(void)
{
    LLVMOrcDefinitionGeneratorRef process;
    pthread_t threads[2];

    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    CHECK(!LLVMOrcCreateLLJIT(&jit, NULL));
    CHECK(!LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&process, 0, NULL, NULL));
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), process);
    add_module(caller, NULL);
    add_module(callee, &(iprof_llvm_options){
                           .size = sizeof(iprof_llvm_options), .tier = "second", .map_symbol = "map"});

    void *map = iprof_enabled() ? find("map") : NULL;

    iprof_llvm_loaded(map);
    apply = find("apply");
    choose = find("choose");
    for (int i = 0; i < 2; i++)
        CHECK(!pthread_create(&threads[i], NULL, work, NULL));
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    iprof_llvm_unloaded(map);
    CHECK(!LLVMOrcDisposeLLJIT(jit));
    puts(iprof_enabled() ? "on" : "off");
    return 0;
}
