/* Questions about IR that LLVM's C API does not answer in one call. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_IR_H
#define JIT_HOOKS_ADAPTERS_LLVM_IR_H

#include "export/base/array.h"

#include <llvm-c/Core.h>

#if defined(__x86_64__)
#define ON_X86_64 true
#else
#define ON_X86_64 false
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names being declared.
#define ir_functions(function, module)                                   \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
         function = LLVMGetNextFunction(function))
#define ir_blocks(block, function)                                          \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; \
         block = LLVMGetNextBasicBlock(block))
#define ir_instructions(item, block) \
    for (LLVMValueRef item = LLVMGetFirstInstruction(block); item; item = LLVMGetNextInstruction(item))
// NOLINTEND(bugprone-macro-parentheses)

/* Numbers for LLVM's objects: push them all, sort once, then look up. */
struct ir_number {
    const void *object;
    uint32_t number;
};
typedef ARRAY(struct ir_number) ir_numbering;

void ir_numbering_sort(ir_numbering *numbering);
uint32_t ir_number_of(const ir_numbering *numbering, const void *object); /* NONE if it has none. */

const char *ir_name(LLVMValueRef value);
const char *ir_opcode_name(LLVMOpcode opcode);

/* Whether it is a call or an invoke. */
bool ir_is_call(LLVMValueRef instruction);

/* The function that a call names, through casts and aliases, or NULL. */
LLVMValueRef ir_called_function(LLVMValueRef call);

/* For a function, or a call together with the function that it names. */
bool ir_has_attribute(LLVMValueRef value, const char *name);

void ir_add_attribute(LLVMValueRef function, const char *name);

bool ir_address_taken(LLVMValueRef function);
bool ir_is_exported(LLVMValueRef function);
bool ir_must_tail_call(LLVMValueRef call);

/* The next instruction that is more than a note about debugging or a variable's lifetime. */
LLVMValueRef ir_next_real(LLVMValueRef instruction);

/* The `ret` that returns a tail call's result, either next or in the block that comes next; or NULL. */
LLVMValueRef ir_tail_return(LLVMValueRef call);

/* The first instruction that code may be inserted before. */
LLVMValueRef ir_block_top(LLVMBasicBlockRef block);

/*
 * In odds.c. Guesses the odds of each of a terminator's `count` successors. The caller frees them. NULL if
 * memory ran out.
 */
float *odds_of_successors(LLVMValueRef terminator, unsigned count);

/* Whether the module declares or defines any of these functions. The list ends with NULL. */
bool ir_uses_any(LLVMModuleRef module, const char *const *names);

#endif
