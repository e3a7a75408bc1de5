/*
 * bench-counters ISA CODE COUNTERS PROFILE
 *
 * Makes a profile of the first million instructions in the file CODE, with a block ending at each branch or
 * call, and saves it. Prints the number of instructions, the seconds that Capstone takes to decode them
 * without operand details, and the seconds that the counters take.
 */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/timing.h"
#include "export/command/cli/cli.h"
#include "export/command/disassembly/decoder.h"
#include "export/command/disassembly/filters.h"
#include "export/profile/native/native.h"

enum {
    INSTRUCTIONS = 1000000,
    BLOCKS_PER_METHOD = 30,
    ROUNDS = 3,
};

static const char *const isa_names[] = {"x86", "x86-64", "arm", "thumb", "aarch64", NULL};
static const struct isa *const isas[] = {&isa_x86, &isa_x86_64, &isa_arm, &isa_thumb, &isa_aarch64};

static struct error error;

static void must(bool ok)
{
    if (!ok)
        cli_die("%s", error.text[0] ? error.text : "out of memory");
}

struct reader {
    struct decoder decoder;
    uint32_t isa, instructions;
    const uint8_t *bytes;
    size_t at, size;
};

static bool more(const struct reader *reader)
{
    return reader->at < reader->size && reader->instructions < INSTRUCTIONS;
}

static void add_block(struct profile *profile, struct reader *reader, uint32_t helper)
{
    struct profile_block block = {
        .shape = profile->shapes.count, .offset = NONE, .runs = 1 + reader->at % 1000};
    struct profile_code code = {
        .block = profile->blocks.count, .isa = reader->isa, .offset = (int64_t)reader->at};
    unsigned classes = 0;

    for (; more(reader) && !(classes & (BIT(CLASS_BRANCH) | BIT(CLASS_CALL))); reader->instructions++) {
        struct decoded next = decoder_next(&reader->decoder, reader->isa, reader->bytes + reader->at,
                                           reader->size - reader->at);

        must(next.instruction != NONE);
        classes = decoder_instruction(&reader->decoder, next.instruction)->classes;
        reader->at += next.size;
        block.instructions++;
    }
    code.bytes = (struct span){profile->code_bytes.count, (uint32_t)(reader->at - (size_t)code.offset)};
    must(array_push(&profile->blocks, block) && array_push(&profile->codes, code) &&
         array_append(&profile->code_bytes, reader->bytes + code.offset, code.bytes.count));
    if (classes & BIT(CLASS_CALL))
        must(array_push(&profile->sites, (struct profile_site){code.block, helper, NONE, block.runs}));
}

static void build(struct profile *profile, struct reader *reader)
{
    uint32_t helper =
        profile_add_method(profile, &(struct profile_method){.kind = METHOD_HELPER,
                                                             .name = profile_intern(profile, "allocate"),
                                                             .tags = profile_intern(profile, "native")});

    profile->unit = profile_intern(profile, "machine");
    profile->runs = 1;
    must(decoder_start(&reader->decoder, reader->isa, &error));
    while (more(reader)) {
        char name[32];

        snprintf(name, sizeof name, "method%zu", reader->at);

        struct profile_method method = {.name = profile_intern(profile, name)};
        struct profile_shape shape = profile_shape_begin(profile, profile_add_method(profile, &method));

        for (int n = 0; n < BLOCKS_PER_METHOD && more(reader); n++)
            add_block(profile, reader, helper);
        must(profile_shape_end(profile, &shape, &error) != NONE);
    }
}

static double time_capstone(const struct isa *isa, const uint8_t *bytes, size_t size)
{
    double started = seconds_now();
    uint64_t address = 0;
    csh handle;

    must(cs_open(isa->arch, isa->mode, &handle) == CS_ERR_OK);

    cs_insn *insn = cs_malloc(handle);

    while (size >= isa->alignment) {
        if (!cs_disasm_iter(handle, &bytes, &size, &address, insn)) {
            bytes += isa->alignment;
            size -= isa->alignment;
        }
    }
    cs_free(insn, 1);
    cs_close(&handle);
    return seconds_now() - started;
}

static double time_counters(const struct profile *profile, const char *path)
{
    double started = seconds_now();
    struct filters filters = {0};
    struct filter_values values;

    must(filters_read(&filters, path, &error) && filters_evaluate(&filters, &profile, &values, 1, &error));
    filter_values_free(&values);
    filters_free(&filters);
    return seconds_now() - started;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        cli_die("usage: bench-counters ISA CODE COUNTERS PROFILE");

    int choice = cli_choice("ISA", argv[1], isa_names), code = open(argv[2], O_RDONLY);
    struct reader reader = {.isa = IPROF_ISA_X86 + (uint32_t)choice,
                            .size = (size_t)lseek(code, 0, SEEK_END)};
    struct sink out = SINK_TO(open(argv[4], O_WRONLY | O_CREAT | O_TRUNC, 0666));
    struct profile profile = {0};
    double capstone = INFINITY, counters = INFINITY;

    reader.bytes = mmap(NULL, reader.size, PROT_READ, MAP_PRIVATE, code, 0);
    if (reader.bytes == MAP_FAILED || out.fd < 0)
        cli_die("cannot open %s or %s: %m", argv[2], argv[4]);
    build(&profile, &reader);
    native_write(&profile, &out);
    cli_finish(&out, argv[4]);
    for (int round = 0; round < ROUNDS; round++) {
        capstone = fmin(capstone, time_capstone(isas[choice], reader.bytes, reader.at));
        counters = fmin(counters, time_counters(&profile, argv[3]));
    }
    printf("%u %f %f\n", reader.instructions, capstone, counters);
    decoder_free(&reader.decoder);
    profile_free(&profile);
    return 0;
}
