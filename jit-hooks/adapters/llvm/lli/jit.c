/* Compiles and links the program with ORC, and keeps its machine code in the cache folder. */
#include "export/base/hash.h"
#include "jit-hooks/adapters/llvm/ir.h"
#include "jit-hooks/adapters/llvm/lli/lli.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * LLJIT's own target machine makes every call and global access through a 64-bit address, which is slow. But
 * only it emulates thread-local variables, and copes with code that expects its libraries to be near. On
 * AArch64, its linker may put a module's sections out of one another's reach, and says nothing.
 */
static bool suits_small_code_model(LLVMModuleRef module)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        if (LLVMIsThreadLocal(global))
            return false;
    return ON_X86_64 && LLVMGetModuleFlag(module, "PIC Level", strlen("PIC Level"));
}

static LLVMMemoryBufferRef compile_small(LLVMModuleRef module)
{
    char *triple = LLVMGetDefaultTargetTriple(), *problem;
    char *cpu = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    LLVMMemoryBufferRef object;
    LLVMTargetRef target;

    if (LLVMGetTargetFromTriple(triple, &target, &problem))
        die("%s", problem);

    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, triple, cpu, features, LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);

    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &problem, &object))
        die("%s", problem);
    LLVMDisposeTargetMachine(machine);
    LLVMDisposeMessage(triple);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
    return object;
}

/* Named after all that decides the machine code. Counters' addresses are part of the IR. */
static char *cached_path(LLVMModuleRef module, const char *cache)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    struct digest digest = hash_digest(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    char *features = LLVMGetHostCPUFeatures(), *path;
    uint64_t machine = hash_bytes(features, strlen(features), LLVM_VERSION_MAJOR);

    if (mkdir(cache, 0777) && errno != EEXIST)
        die("cannot make %s: %s", cache, strerror(errno));
    if (asprintf(&path, "%s/%016" PRIx64 "%016" PRIx64 ".o", cache, digest.high, digest.low ^ machine) < 0)
        die("out of memory");
    LLVMDisposeMemoryBuffer(bitcode);
    LLVMDisposeMessage(features);
    return path;
}

/* Writes the file under another name and renames it, since another process may be reading the cache. */
static LLVMErrorRef save_object(void *path, LLVMMemoryBufferRef *object)
{
    size_t size = LLVMGetBufferSize(*object);
    char *partial;

    if (asprintf(&partial, "%s.%d", (char *)path, getpid()) < 0)
        die("out of memory");

    FILE *file = fopen(partial, "we");
    bool written = file && fwrite(LLVMGetBufferStart(*object), 1, size, file) == size;

    if (!written || fclose(file) || rename(partial, path))
        die("cannot write %s: %s", partial, strerror(errno));
    free(partial);
    return NULL;
}

/* NULL if it is not there. */
static LLVMMemoryBufferRef read_object(const char *path)
{
    LLVMMemoryBufferRef object;
    char *problem;

    if (!LLVMCreateMemoryBufferWithContentsOfFile(path, &object, &problem))
        return object;
    LLVMDisposeMessage(problem);
    return NULL;
}

static void add_module(LLVMOrcLLJITRef jit, LLVMModuleRef module, LLVMOrcThreadSafeContextRef context,
                       const char *cache)
{
    char *path = cache ? cached_path(module, cache) : NULL;
    LLVMMemoryBufferRef object = path ? read_object(path) : NULL;
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);

    if (path && !object)
        LLVMOrcObjectTransformLayerSetTransform(LLVMOrcLLJITGetObjTransformLayer(jit), save_object, path);
    else
        free(path);
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit));
    if (object || suits_small_code_model(module)) {
        must(LLVMOrcLLJITAddObjectFile(jit, library, object ? object : compile_small(module)));
        LLVMDisposeModule(module);
    } else {
        must(LLVMOrcLLJITAddLLVMIRModule(jit, library, LLVMOrcCreateNewThreadSafeModule(module, context)));
    }
}

/*
 * The session's error gives the cause, such as the symbols that were not found. The look-up's own error only
 * says that it failed.
 */
static void report_session_error(void *unused, LLVMErrorRef error)
{
    (void)unused;
    must(error);
}

LLVMOrcLLJITRef jit_start(LLVMModuleRef module, LLVMOrcThreadSafeContextRef context, const char *cache)
{
    LLVMOrcDefinitionGeneratorRef process;
    LLVMOrcLLJITRef jit;

    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
    must(LLVMOrcCreateLLJIT(&jit, NULL));
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), report_session_error, NULL);
    must(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&process, LLVMOrcLLJITGetGlobalPrefix(jit),
                                                              NULL, NULL));
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), process);
    program_use_start_up_aliases(module);
    program_define_start_up_symbols(jit);
    add_module(jit, module, context, cache);
    return jit;
}

void *jit_find(LLVMOrcLLJITRef jit, const char *symbol)
{
    LLVMOrcExecutorAddress address;

    must(LLVMOrcLLJITLookup(jit, &address, symbol));
    return (void *)(uintptr_t)address;
}
