/* A Callgrind file's function, line by line. */
#include "export/command/cli/annotate/lines.h"
#include "export/profile/model/measure.h"

enum {
    ENTRY_POSITION,
    ENTRY_JUMP,
    ENTRY_CALL
};

struct measured {
    const struct profile *profile;
    uint32_t measure;
};

static struct figures position_figures(const void *context, const struct line_entry *entries, uint32_t count)
{
    const struct measured *measured = context;
    const struct profile *profile = measured->profile;
    struct figures figures = {.has_share = true};

    for (uint32_t n = 0; n < count && entries[n].kind == ENTRY_POSITION; n++)
        figures.part += profile->costs.at[profile->positions.at[entries[n].index].costs + measured->measure];
    figures.count = figures.part;
    figures.has_count = figures.count; /* A line can run without causing this event. */
    return figures;
}

struct call_sum {
    uint32_t callee;
    uint64_t calls;
    cost inclusive;
};

static int compare_sums(const void *left, const void *right)
{
    return COMPARE(((const struct call_sum *)left)->callee, ((const struct call_sum *)right)->callee);
}

/* A line may call one function from several addresses and threads. */
static void note_calls(const struct measured *measured, struct printer *printer,
                       const struct line_entry *entries, uint32_t count)
{
    const struct profile *profile = measured->profile;
    ARRAY(struct call_sum) sums = {0};
    char text[NUMBER_TEXT_BYTES];

    for (uint32_t n = 0; n < count; n++) {
        const struct profile_call *call = &profile->calls.at[entries[n].index];

        cli_need(array_push(&sums, (struct call_sum){call->callee, call->calls,
                                                     profile->costs.at[call->costs + measured->measure]}));
    }
    array_sort(&sums, compare_sums);
    array_each (sum, &sums) {
        if (sum + 1 < sums.at + sums.count && sum[1].callee == sum->callee) {
            sum[1].calls += sum->calls;
            sum[1].inclusive += sum->inclusive;
            continue;
        }
        printer_note_callee(printer, sum->callee, sum->calls);
        if (sum->inclusive)
            sink_printf(&printer->terminal.out, " costing %s", number_count(text, sum->inclusive));
    }
    array_free(&sums);
}

static void position_notes(const void *context, struct printer *printer, const struct line_entry *entries,
                           uint32_t count)
{
    const struct profile *profile = printer->profile;
    char text[NUMBER_TEXT_BYTES];
    uint32_t n = 0;

    for (; n < count && entries[n].kind != ENTRY_CALL; n++) {
        const struct profile_jump *jump =
            entries[n].kind == ENTRY_JUMP ? &profile->jumps.at[entries[n].index] : NULL;

        if (jump)
            sink_printf(printer_note(printer), "%s to line %u",
                        percent_text(text, jump->taken, jump->executed),
                        profile->positions.at[jump->to].line);
    }
    note_calls(context, printer, entries + n, count - n);
}

void show_positions(struct printer *printer, uint32_t method, uint32_t measure)
{
    const struct profile *profile = printer->profile;
    struct lines lines = {.context = &(struct measured){profile, measure},
                          .figures = position_figures,
                          .notes = position_notes};

    for (uint32_t n = 0; n < profile->positions.count; n++) {
        const struct profile_position *at = &profile->positions.at[n];

        if (at->method == method)
            cli_need(
                array_push(&lines.entries, (struct line_entry){at->source, at->line, ENTRY_POSITION, n}));
    }
    for (uint32_t n = 0; n < profile->jumps.count; n++) {
        const struct profile_jump *jump = &profile->jumps.at[n];
        const struct profile_position *at = &profile->positions.at[jump->from];

        if (at->method == method && jump->taken < jump->executed)
            cli_need(array_push(&lines.entries, (struct line_entry){at->source, at->line, ENTRY_JUMP, n}));
    }
    for (uint32_t n = 0; n < profile->calls.count; n++) {
        const struct profile_call *call = &profile->calls.at[n];

        if (call->caller == method)
            cli_need(
                array_push(&lines.entries, (struct line_entry){call->source, call->line, ENTRY_CALL, n}));
    }
    show_lines(printer, &lines, profile_measure(profile, measure).name, profile->methods.at[method].source);
}
