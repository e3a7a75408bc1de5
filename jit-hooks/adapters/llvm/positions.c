/*
 * Reads debug information. An instruction without a line, such as a phi or one that the optimiser merged,
 * goes with the one before it, or at the start of a block has the block's own line.
 */
#include "jit-hooks/adapters/llvm/positions.h"

#include "export/base/hash.h"

#include <llvm-c/DebugInfo.h>

#include <stdio.h>

/* The C API has no accessors for these operands of a scope. */
enum {
    OPERAND_PARENT = 1,
    OPERAND_NAME = 2,
    OPERAND_LINKAGE_NAME = 3
};

static LLVMValueRef operand_of(const struct job *job, LLVMMetadataRef node, unsigned index)
{
    return LLVMGetOperand(LLVMMetadataAsValue(job->context, node), index);
}

static LLVMMetadataRef subprogram_of(const struct job *job, LLVMMetadataRef location)
{
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);

    while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = LLVMValueAsMetadata(operand_of(job, scope, OPERAND_PARENT));
    return scope;
}

/* As its own method is named, if it still has one. The caller frees it. */
static char *name_of(const struct job *job, LLVMMetadataRef subprogram)
{
    uint32_t number = ir_number_of(&job->subprograms, subprogram);

    if (number != NONE)
        return callee_name(&job->callees.at[number]);

    LLVMValueRef name = operand_of(job, subprogram, OPERAND_LINKAGE_NAME);
    unsigned size = 0;

    name = name ? name : operand_of(job, subprogram, OPERAND_NAME);

    const char *text = name ? LLVMGetMDString(name, &size) : "";
    char *symbol = strndup(text, size), *plain = symbol ? symbol_demangle(symbol) : NULL;

    free(symbol);
    return plain;
}

static LLVMMetadataRef file_of(LLVMMetadataRef location)
{
    return LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
}

static bool same_file(LLVMMetadataRef a, LLVMMetadataRef b)
{
    unsigned size;

    /* LLVM interns the names. */
    return a == b || (a && b && LLVMDIFileGetFilename(a, &size) == LLVMDIFileGetFilename(b, &size));
}

/* NULL if it has none. The caller frees it. */
static char *path_of(struct source_positions *positions, LLVMMetadataRef file)
{
    unsigned name_size = 0, folder_size = 0;
    const char *name = file ? LLVMDIFileGetFilename(file, &name_size) : NULL;
    const char *folder = name_size && name[0] != '/' ? LLVMDIFileGetDirectory(file, &folder_size) : NULL;
    char *path;

    if (!name_size)
        return NULL;
    if (asprintf(&path, "%.*s%s%.*s", (int)folder_size, folder_size ? folder : "", folder_size ? "/" : "",
                 (int)name_size, name) >= 0)
        return path;
    positions->out_of_memory = true;
    return NULL;
}

static void set_source(struct source_positions *positions, void (*set)(uint32_t, const char *), uint32_t id,
                       LLVMMetadataRef file)
{
    char *path = path_of(positions, file);

    if (path)
        set(id, path);
    free(path);
}

static iprof_inline_id inline_id(struct source_positions *positions, LLVMMetadataRef location,
                                 LLVMMetadataRef own_file);

static iprof_inline_id register_copy(struct source_positions *positions, struct inlined_key key)
{
    LLVMMetadataRef own_file = LLVMDIScopeGetFile(positions->subprogram);
    iprof_inline_id caller = key.call ? inline_id(positions, key.call, own_file) : 0;
    char *name = name_of(positions->job, key.subprogram), *path = path_of(positions, key.file);
    uint32_t line = key.call ? LLVMDILocationGetLine(key.call) : 0;
    iprof_inline_id id = name ? iprof_inline_register(positions->method, name, path, caller, line) : 0;

    positions->out_of_memory |= !name;
    free(name);
    free(path);
    return id;
}

/* The method's own code counts as inlined where #line or #include puts it in a file other than `own_file`. */
static iprof_inline_id inline_id(struct source_positions *positions, LLVMMetadataRef location,
                                 LLVMMetadataRef own_file)
{
    struct inlined_key key = {.file = file_of(location), .call = LLVMDILocationGetInlinedAt(location)};

    if (!key.call && same_file(key.file, own_file))
        return 0;
    key.subprogram = subprogram_of(positions->job, location);

    uint64_t hash = hash_bytes(&key, sizeof key, 0);
    uint32_t known =
        lookup_find(&positions->index, hash, i, !memcmp(&positions->copies.at[i].key, &key, sizeof key));

    if (known != NONE)
        return positions->copies.at[known].id;

    struct inlined_copy copy = {key, register_copy(positions, key)};

    if (!array_push(&positions->copies, copy) ||
        !lookup_add(&positions->index, hash, positions->copies.count - 1))
        positions->out_of_memory = true;
    return copy.id;
}

/* NULL unless it has a line. */
static LLVMMetadataRef location_of(LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);

    return location && LLVMDILocationGetLine(location) ? location : NULL;
}

/* The piece's next instruction that counts, or with NULL its first. NULL after its last. */
static LLVMValueRef next_in(const struct piece *piece, LLVMValueRef instruction)
{
    if (instruction == piece->last)
        return NULL;
    instruction = instruction ? LLVMGetNextInstruction(instruction) : piece->first;
    while (LLVMIsADbgInfoIntrinsic(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

/* A function's prologue has no location, and belongs to the line that declares it. */
static bool starts_with_prologue(const struct piece *piece)
{
    LLVMBasicBlockRef entry =
        LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInstructionParent(piece->first)));

    return piece->first == LLVMGetFirstInstruction(entry) && !location_of(next_in(piece, NULL));
}

/* A block's own line is in its method, even if it starts with inlined code. Returns that line's file. */
static LLVMMetadataRef set_own_line(struct source_positions *positions, iprof_block_id block,
                                    LLVMMetadataRef location, uint32_t *line)
{
    while (LLVMDILocationGetInlinedAt(location))
        location = LLVMDILocationGetInlinedAt(location);
    *line = LLVMDILocationGetLine(location);
    iprof_block_set_line(block, *line);
    if (!same_file(file_of(location), LLVMDIScopeGetFile(positions->subprogram)))
        set_source(positions, iprof_block_set_source, block, file_of(location));
    return file_of(location);
}

void positions_add(struct source_positions *positions, iprof_block_id block, const struct piece *piece)
{
    LLVMMetadataRef own_file = NULL;
    iprof_inline_id inlined = 0;
    uint32_t line = 0, number = 0;

    if (!positions->subprogram)
        return;
    if (starts_with_prologue(piece)) {
        own_file = LLVMDIScopeGetFile(positions->subprogram);
        line = LLVMDISubprogramGetLine(positions->subprogram);
        iprof_block_set_line(block, line);
    }
    for (LLVMValueRef item = NULL; (item = next_in(piece, item)); number++) {
        LLVMMetadataRef location = location_of(item);

        if (!location)
            continue;
        if (!line)
            own_file = set_own_line(positions, block, location, &line);

        iprof_inline_id id = inline_id(positions, location, own_file);

        if (id != inlined || LLVMDILocationGetLine(location) != line)
            iprof_block_set_position(block, number, id, LLVMDILocationGetLine(location));
        inlined = id;
        line = LLVMDILocationGetLine(location);
    }
}

void positions_begin(struct source_positions *positions, const struct job *job, const struct callee *callee)
{
    *positions = (struct source_positions){
        .job = job, .method = callee->id, .subprogram = LLVMGetSubprogram(callee->function)};
    if (positions->subprogram)
        set_source(positions, iprof_method_set_source, callee->id, LLVMDIScopeGetFile(positions->subprogram));
}

bool positions_end(struct source_positions *positions)
{
    array_free(&positions->copies);
    lookup_free(&positions->index);
    return !positions->out_of_memory;
}
