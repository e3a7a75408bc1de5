/* A small profile with code, opcodes, an exit, calls and two threads. */
#ifndef TESTS_CODE_SAMPLE_H
#define TESTS_CODE_SAMPLE_H

#include "export/profile/model/profile.h"
#include "iprof/emit.h"
#include "tests/code/hex.h"

enum {
    SAMPLE_MAIN,
    SAMPLE_ALLOCATE,
    SAMPLE_LOCK,
    SAMPLE_INIT
};

static inline void sample_must(bool ok)
{
    if (!ok)
        abort();
}

static inline uint32_t sample_method(struct profile *profile, enum method_kind kind, const char *name,
                                     const char *tags)
{
    return profile_add_method(profile, &(struct profile_method){.kind = kind,
                                                                .name = profile_intern(profile, name),
                                                                .tags = profile_intern(profile, tags)});
}

/* Adds to the shape that is being built. `opcodes` ends with NULL, and `hex` may be NULL. */
static inline void sample_block(struct profile *profile, uint64_t runs, const char *const *opcodes,
                                iprof_isa isa, const char *hex)
{
    struct profile_block block = {.shape = profile->shapes.count,
                                  .offset = profile->opcodes.count,
                                  .opcodes.first = profile->opcodes.count,
                                  .runs = runs};
    uint8_t bytes[128];

    for (; *opcodes; opcodes++)
        sample_must(array_push(&profile->opcodes, profile_declare_opcode(profile, *opcodes)));
    block.instructions = block.opcodes.count = profile->opcodes.count - block.opcodes.first;
    if (hex) {
        struct profile_code code = {profile->blocks.count,
                                    isa,
                                    profile->code_bytes.count,
                                    {profile->code_bytes.count, from_hex(bytes, hex)}};

        sample_must(array_push(&profile->codes, code) &&
                    array_append(&profile->code_bytes, bytes, code.bytes.count));
    }
    sample_must(array_push(&profile->blocks, block));
}

#define OPCODES(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline void sample_thread(struct profile *profile, const char *name,
                                 const struct profile_thread_count *counts, size_t count)
{
    uint32_t thread = profile_add_thread(profile, profile_intern(profile, name), 0);

    sample_must(thread != NONE && array_append(&profile->threads.at[thread].counts, counts, count));
}

/*
 * block 0, 10 runs     load: mov rax, [rsp+8]       block 2, 0 runs   throw: ud2
 *                      new:  call allocate          block 3, 10 runs  invoke: call rax   (7 <init>, 3 lock)
 * block 1, 100 runs    add:  add eax, 1; jo                                   ret
 *   (5 leave at jo)    add:  add [rdi], ecx
 */
static inline void sample_build(struct profile *profile, bool with_code)
{
    struct profile_shape shape =
        profile_shape_begin(profile, sample_method(profile, METHOD_GENERATED, "main", ""));
    struct error error;

    profile->unit = profile_intern(profile, "bytecode");
    sample_method(profile, METHOD_HELPER, "allocate", "gc");
    sample_method(profile, METHOD_HELPER, "lock", "native synchronized");
    sample_method(profile, METHOD_GENERATED, "List.<init>(int[], int)", "Static");
    sample_block(profile, 10, OPCODES("load", "new"), IPROF_ISA_X86_64,
                 with_code ? "488b442408 e800000000" : NULL);
    sample_block(profile, 100, OPCODES("add", "add"), IPROF_ISA_X86_64,
                 with_code ? "83c001 7002 010f" : NULL);
    sample_block(profile, 0, OPCODES("throw"), IPROF_ISA_X86_64, with_code ? "0f0b" : NULL);
    sample_block(profile, 10, OPCODES("invoke"), IPROF_ISA_X86_64, with_code ? "ffd0 c3" : NULL);
    sample_must(array_push(&profile->sites, (struct profile_site){0, SAMPLE_ALLOCATE, 1, 10}) &&
                array_push(&profile->sites, (struct profile_site){3, SAMPLE_LOCK, NONE, 3}) &&
                profile_shape_end(profile, &shape, &error) != NONE);
    sample_must(array_push(&profile->exits, (struct profile_exit){1, 1, with_code ? 5 : NONE, 5,
                                                                  .inlined = NONE, .target = NONE}));
    sample_thread(
        profile, "a",
        (struct profile_thread_count[]){{COUNT_BLOCK, 0, 10}, {COUNT_SITE, 0, 10}, {COUNT_BLOCK, 1, 60}}, 3);
    sample_thread(profile, "b",
                  (struct profile_thread_count[]){
                      {COUNT_BLOCK, 1, 40}, {COUNT_EXIT, 0, 5}, {COUNT_BLOCK, 3, 10}, {COUNT_SITE, 1, 3}},
                  4);

    uint32_t call =
        profile_find_call(profile, &(struct profile_call){1, SAMPLE_MAIN, SAMPLE_INIT, .address = 5});

    sample_must(call != NONE);
    profile->calls.at[call].calls = 7;
}

#endif
