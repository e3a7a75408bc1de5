/* Reads and rewrites a class file as the JVM agent would, and checks that the result holds the same
 * instructions. */
#include "jit-hooks/adapters/jvm/rewrite/rewrite.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Any counters will do, so the input's size picks them. */
static void choose_counters(struct method_graph *graph, size_t seed)
{
    array_each (block, &graph->plan_blocks)
        block->counter = ++seed % 3 ? (uint32_t)seed * 97 : 0;
    array_each (edge, &graph->plan_edges)
        edge->counter = ++seed % 2 && !edge->flags ? (uint32_t)seed : 0;
}

static void check_same(const struct method_code *old, const struct rewrite_job *job)
{
    struct class_member method = *old->method;
    struct method_code new;

    method.code = (struct byte_reader){(const uint8_t *)job->attribute.bytes, job->attribute.size, false};

    /* The names of our own attributes are not in the pool yet, so this read passes over the frames. */
    require(code_read(&new, old->class, &method));
    for (uint32_t i = 0; i < old->instructions.count; i++) {
        const struct jvm_instruction *before = &old->instructions.at[i];
        uint32_t index = code_index(&new, job->offsets[i]);

        require(index < new.instructions.count);
        require(new.instructions.at[index].opcode == before->opcode &&new.instructions.at[index].operand ==
                before->operand);
        require(new.instructions.at[index].targets.count ==
                before->targets.count &&new.instructions.at[index].line == before->line);
    }
    code_free(&new);
}

static void rewrite(struct class_file *class, struct class_member *method, size_t seed)
{
    struct method_code code;
    struct method_graph graph = {0};
    struct rewrite_job job = {&graph, 1, HOOK_COUNT, seed % 2, (uint32_t)seed, .attribute = SINK_IN_MEMORY};

    if (code_read(&code, class, method) && !graph_build(&graph, &code)) {
        choose_counters(&graph, seed);
        if (!rewrite_method(&job)) {
            check_same(&code, &job);
            method->new_code = job.attribute;
            job.attribute = SINK_IN_MEMORY;
        }
    }
    sink_finish(&job.attribute);
    array_free(&job.sites);
    free(job.offsets);
    graph_free(&graph);
    code_free(&code);
}

static void check_readable(const struct sink *file, const struct class_file *old)
{
    struct class_file class;

    require(class_read(&class, file->bytes, file->size) && class.methods.count == old->methods.count);
    class_free(&class);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct class_file class;
    struct sink same = SINK_IN_MEMORY, rewritten = SINK_IN_MEMORY;

    if (class_read(&class, data, size)) {
        require(class_write(&class, &same) && same.size == size && memcmp(same.bytes, data, size) == 0);
        array_each (method, &class.methods)
            rewrite(&class, method, size);
        if (class_write(&class, &rewritten))
            check_readable(&rewritten, &class);
    }
    sink_finish(&same);
    sink_finish(&rewritten);
    class_free(&class);
    return 0;
}
