/* Writes a method's instructions again, with counters and the numbers of sites between them. */
#include "jit-hooks/adapters/jvm/rewrite/writer.h"

struct stopping_place rewrite_place_at(const struct method_graph *graph, uint32_t index)
{
    uint32_t block = graph->facts[index].block;
    const struct jvm_instruction *instruction = &graph->code->instructions.at[index];

    return (struct stopping_place){
        .block = graph->plan_blocks.at[block].id,
        .counter = is_goto(instruction->opcode) ? graph_onward_counter(graph, block) : 0,
        .executed = (uint16_t)(index + 1 - graph->blocks.at[block].instructions.first),
        .line = instruction->line,
        .error = 1};
}

/* Where an activation is before instruction `index`, which is in the block or follows it. */
static struct stopping_place place_before(const struct method_writer *writer, uint32_t block, uint32_t index)
{
    return (struct stopping_place){.block = writer->graph->plan_blocks.at[block].id,
                                   .executed =
                                       (uint16_t)(index - writer->graph->blocks.at[block].instructions.first),
                                   .line = writer->code->instructions.at[index].line};
}

static void store_site_number(struct method_writer *writer, uint32_t number)
{
    bool fits_two_bytes = number <= 5 && writer->site_slot <= 3;

    if (writer->site_is_latest && !fits_two_bytes && writer->site_slot <= UINT8_MAX) {
        asm_op_u2(&writer->out, OP_IINC, writer->site_slot << 8 | 1);
    } else {
        asm_integer(&writer->out, (int32_t)number);
        asm_local(&writer->out, OP_ISTORE, writer->site_slot);
    }
}

/* Gives where the site begins, for end_site(). */
static uint32_t begin_site(struct method_writer *writer, struct stopping_place place)
{
    place_list *sites = &writer->job->sites;

    if (writer->has_sites) {
        if (sites->count || !writer->site_is_latest) /* The prologue has stored the first. */
            store_site_number(writer, sites->count);
        writer->site_is_latest = true;
        writer->out_of_memory |= !array_push(sites, place);
    }
    return writer_offset(writer);
}

/* A range never spans a label. So the site's number is dead there, and compiled code need not keep it. */
static void end_site(struct method_writer *writer, uint32_t start, bool before_super)
{
    range_list *ranges = &writer->site_ranges[before_super];

    if (writer->in_range && ranges->count)
        ranges->at[ranges->count - 1].end = writer_offset(writer);
    else if (writer->has_sites)
        writer->out_of_memory |=
            !array_push(ranges, (struct exception_range){start, writer_offset(writer), 0, 0});
    writer->in_range = true;
}

static void write_hook(struct method_writer *writer, enum jvm_hook hook, uint32_t argument)
{
    asm_integer(&writer->out, (int32_t)argument);
    writer_call(writer, hook);
}

static void count_edge(struct method_writer *writer, uint32_t block, uint32_t index)
{
    iprof_edge_id counter = graph_onward_counter(writer->graph, block);

    if (!counter)
        return;

    uint32_t start = begin_site(writer, place_before(writer, block, index));

    write_hook(writer, writer->job->count_hook, counter);
    end_site(writer, start, writer->graph->facts[index].before_super);
}

static void count_block(struct method_writer *writer, uint32_t block)
{
    struct span instructions = writer->graph->blocks.at[block].instructions;
    struct stopping_place place = place_before(writer, block, instructions.first);

    place.counter = writer->graph->plan_blocks.at[block].counter;
    place.error = -1;
    if (!place.counter)
        return;

    uint32_t start = begin_site(writer, place);

    write_hook(writer, writer->job->count_hook, place.counter);
    if (writer->job->tracks_calls)
        write_hook(writer, HOOK_ADD_TO_CLOCK, instructions.count);
    end_site(writer, start, writer->graph->facts[instructions.first].before_super);
}

static void report_return(struct method_writer *writer, uint32_t index)
{
    uint32_t start = begin_site(writer, place_before(writer, writer->graph->facts[index].block, index));

    asm_local(&writer->out, OP_ILOAD, writer->depth_slot);
    writer_call(writer, HOOK_RETURN);
    end_site(writer, start, writer->graph->facts[index].before_super);
}

void writer_jump_operand(struct method_writer *writer, uint32_t from, uint32_t size_bytes, uint32_t target)
{
    writer->out_of_memory |=
        !array_push(&writer->jumps, (struct pending_jump){from, writer_offset(writer), size_bytes, target});
    write_number(&writer->out.code, size_bytes, 0);
}

/* `in` has what follows the opcode. */
static void copy_switch(struct method_writer *writer, const struct jvm_instruction *instruction,
                        struct byte_reader in)
{
    struct sink *out = &writer->out.code;
    uint32_t from = writer_offset(writer) - 1;
    bool is_table = instruction->opcode == OP_TABLESWITCH;

    read_bytes(&in, 3 - instruction->offset % 4);
    write_number(out, 3 - from % 4, 0);
    span_each (i, instruction->targets) {
        bool is_default = i == instruction->targets.first;

        write_bytes(out, read_bytes(&in, is_default || is_table ? 0 : 4)); /* The key. */
        read_bytes(&in, 4);
        writer_jump_operand(writer, from, 4, writer->code->targets.at[i]);
        write_bytes(out, read_bytes(&in, !is_default ? 0 : is_table ? 8 : 4)); /* The bounds, or the count. */
    }
}

static void copy_instruction(struct method_writer *writer, uint32_t index)
{
    const struct jvm_instruction *instruction = &writer->code->instructions.at[index];
    struct byte_reader in = {writer->code->bytes.at + instruction->offset, instruction->size_bytes, false};
    uint32_t from = writer->job->offsets[index] = writer_offset(writer);

    asm_op(&writer->out, read_u1(&in));
    if (jvm_opcodes[instruction->opcode].flags & OPCODE_JUMPS)
        writer_jump_operand(writer, from, (uint32_t)in.left,
                            writer->code->targets.at[instruction->targets.first]);
    else if (instruction->targets.count)
        copy_switch(writer, instruction, in);
    else
        write_bytes(&writer->out.code, in);
}

static void write_instruction(struct method_writer *writer, uint32_t index)
{
    const struct instruction_facts *facts = &writer->graph->facts[index];
    uint8_t opcode = writer->code->instructions.at[index].opcode;

    if (is_goto(opcode))
        count_edge(writer, facts->block, index);
    if (writer->job->tracks_calls && opcode >= OP_IRETURN && opcode <= OP_RETURN)
        report_return(writer, index);

    uint32_t start = facts->throws ? begin_site(writer, rewrite_place_at(writer->graph, index)) : 0;

    copy_instruction(writer, index);
    if (facts->calls_super)
        writer->in_range = false;
    else if (facts->throws)
        end_site(writer, start, facts->before_super);
}

/* Everything up to an instruction's label, and then its block's counter. */
static void write_lead_in(struct method_writer *writer, uint32_t index)
{
    const struct instruction_facts *facts = &writer->graph->facts[index];
    const struct jvm_instruction *instruction = &writer->code->instructions.at[index];
    bool starts_block = facts->block && writer->graph->blocks.at[facts->block].instructions.first == index;
    bool fallen_into = !index || falls_through(instruction - 1);
    bool only_catches = facts->is_handler && !facts->is_target && !fallen_into;

    writer->starts[index] = writer_offset(writer);
    if (starts_block && fallen_into)
        count_edge(writer, facts->block - 1, index);
    if (facts->is_handler && fallen_into) {
        asm_op(&writer->out, OP_GOTO);
        writer_jump_operand(writer, writer_offset(writer) - 1, 2, index);
    }
    if (facts->is_handler)
        writer_report_catch(writer, index,
                            only_catches ? writer->graph->plan_blocks.at[facts->block].counter : 0);
    writer->labels[index] = writer_offset(writer);
    if (facts->is_target || facts->is_handler || instruction->frame != NONE || !fallen_into)
        writer->site_is_latest = writer->in_range = false;
    writer_copy_frame(writer, index);
    if (starts_block && !only_catches)
        count_block(writer, facts->block);
}

/*
 * If the first call that a method makes overflows the stack, the method has not begun. So the entry's counter
 * needs no site, and nor does one after super() that has as much stack.
 */
static bool needs_sites(const struct method_writer *writer)
{
    const struct method_graph *graph = writer->graph;
    struct span entry = graph->blocks.at[0].instructions;
    bool is_plain_constructor = graph->blocks.count == 2 && entry.count &&
                                graph->facts[entry.count - 1].calls_super && graph->plan_blocks.at[0].counter;

    for (uint32_t i = 0; i < writer->code->instructions.count; i++)
        if (graph->facts[i].throws && !graph->facts[i].calls_super)
            return true;
    return writer->job->tracks_calls || writer->code->ranges.count ||
           (graph->blocks.count > 1 && !is_plain_constructor);
}

static void write_prologue(struct method_writer *writer)
{
    bool tracks_calls = writer->job->tracks_calls;

    if (tracks_calls) {
        write_hook(writer, HOOK_ENTER, writer->job->method);
        asm_local(&writer->out, OP_ISTORE, writer->depth_slot);
    } else {
        count_block(writer, 0);
    }
    writer->has_sites = needs_sites(writer);
    if (writer->has_sites)
        store_site_number(writer, 0);
    writer->site_is_latest = true;
    writer->in_range = false;
    if (tracks_calls)
        count_block(writer, 0);
}

static const char *write_method(struct method_writer *writer)
{
    uint32_t count = writer->code->instructions.count;

    write_prologue(writer);
    for (uint32_t i = 0; i < count && writer_offset(writer) <= UINT16_MAX; i++) {
        write_lead_in(writer, i);
        write_instruction(writer, i);
    }
    writer->starts[count] = writer_offset(writer);
    writer_add_catch_all(writer, false);
    writer_add_catch_all(writer, true);
    writer->job->offsets[count] = writer_offset(writer);
    if (writer->out_of_memory || writer->out.code.error)
        return "out of memory";
    if (!writer_finish(writer))
        return "too large";
    return writer->job->attribute.error ? "out of memory" : NULL;
}

const char *rewrite_method(struct rewrite_job *job)
{
    const struct method_code *code = job->graph->code;
    size_t places = code->instructions.count + 1;
    uint32_t *offsets = calloc(3 * places, sizeof *offsets);
    struct method_writer writer = {
        job, job->graph, code, {code->class, SINK_IN_MEMORY}, .site_slot = code->max_locals};

    job->attribute = SINK_IN_MEMORY;
    job->offsets = calloc(places, sizeof *job->offsets);
    if (!offsets || !job->offsets) {
        free(offsets);
        return "out of memory";
    }
    writer.starts = offsets;
    writer.handlers = offsets + places;
    writer.labels = offsets + 2 * places;
    writer.depth_slot = writer.site_slot + 1;
    writer.exception_slot = writer.depth_slot + job->tracks_calls;

    const char *problem = write_method(&writer);

    free(offsets);
    sink_finish(&writer.out.code);
    array_free(&writer.jumps);
    array_free(&writer.map.frames);
    array_free(&writer.map.types);
    array_free(&writer.site_ranges[false]);
    array_free(&writer.site_ranges[true]);
    array_free(&writer.guards);
    return problem;
}
