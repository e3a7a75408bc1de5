/* The functions of <iprof/llvm.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API iprof_status iprof_llvm_instrument(LLVMModuleRef module, const iprof_llvm_options *options) { return IPROF_OFF; }
IPROF_API void iprof_llvm_loaded(void *map) {}
IPROF_API void iprof_llvm_unloaded(void *map) {}
IPROF_API void iprof_llvm_call_indirect(void *map, iprof_block_id from, const void *target, void *entry) {}
IPROF_API void iprof_llvm_enter(iprof_method_id method, uintptr_t frame, uint64_t **counts) {}
IPROF_API void iprof_llvm_enter_leaf(iprof_method_id method, uintptr_t frame, uint64_t **counts) {}
IPROF_API void iprof_llvm_charge(uintptr_t frame, uint64_t instructions) {}
IPROF_API void iprof_llvm_leave(uintptr_t frame, uint64_t instructions) {}
