/* The Callgrind reader, on each producer's habits and on damaged files. */
#include "export/command/interchange/callgrind/callgrind.h"

#include "export/base/sink.h"
#include "export/profile/callgraph/callgraph.h"
#include "tests/support/call_graph.h"
#include "tests/support/test.h"

#include <zlib.h>

static struct profile profile;
static struct callgraph graph;

static int forget(void **state)
{
    (void)state;
    callgraph_free(&graph);
    profile_free(&profile);
    return 0;
}

static void load_bytes(const void *bytes, size_t size)
{
    struct error error;

    forget(NULL);
    if (!callgrind_read(&profile, bytes, size, &error) || !build_call_graph(&graph, &profile, &error))
        fail_msg("%s", error.text);
}

static void load(const char *text)
{
    load_bytes(text, strlen(text));
}

static void refuse_bytes(const void *bytes, size_t size, const char *cause)
{
    struct error error = {0};

    forget(NULL);
    assert_false(callgrind_read(&profile, bytes, size, &error));
    if (!strstr(error.text, cause))
        fail_msg("'%s' does not say '%s'", error.text, cause);
    assert_int_equal(profile.methods.count, 0);
}

static void refuse(const char *text, const char *cause)
{
    refuse_bytes(text, strlen(text), cause);
}

static uint32_t method_in(const char *source, const char *name)
{
    array_each (method, &profile.methods)
        if (strcmp(profile_text(&profile, method->name), name) == 0 &&
            (!source || strcmp(profile_text(&profile, method->source), source) == 0))
            return (uint32_t)(method - profile.methods.at);
    fail_msg("no method %s", name);
    return 0;
}

static int64_t self(const char *name)
{
    return (int64_t)callgraph_self(&graph, method_in(NULL, name))[0];
}

static int64_t inclusive(const char *name)
{
    return (int64_t)callgraph_inclusive(&graph, method_in(NULL, name))[0];
}

static int64_t most(const char *name)
{
    return (int64_t)callgraph_bounds(&graph, method_in(NULL, name), 0).high;
}

static int64_t cost_at(uint64_t address, uint32_t line)
{
    array_each (position, &profile.positions)
        if (position->address == address && position->line == line)
            return (int64_t)profile.costs.at[position->costs];
    return -1;
}

static void targets_do_not_move_relative_positions(void **state)
{
    (void)state;
    load("positions: instr line\nevents: Ir\nfn=(1) f\n0x100 10 1\n+4 +1 2\ncfn=(2) g\ncalls=3 +64 +50\n* * "
         "100\n"
         "jcnd=2/5 +16 -1\n+1 *\n+1 -2 4\njcnd=9 7 0x100 10\n* *\n-6 10 8\nfn=(2)\n0x144 61 100\n");
    assert_int_equal(cost_at(0x100, 10), 9);
    assert_int_equal(cost_at(0x104, 11), 2);
    assert_int_equal(cost_at(0x106, 9), 4);
    assert_int_equal(self("f"), 15);
    assert_int_equal(inclusive("f"), 115);
    assert_int_equal(profile.calls.at[0].calls, 3);
    assert_int_equal(profile.jumps.count, 2);
    assert_int_equal(profile.jumps.at[0].executed, 5);
    assert_int_equal(profile.jumps.at[0].taken, 2);
    assert_int_equal(profile.positions.at[profile.jumps.at[0].to].address, 0x114);
    assert_int_equal(profile.jumps.at[1].executed, 9);
    assert_int_equal(profile.jumps.at[1].taken, 7);
}

static void a_function_is_its_object_file_and_name(void **state)
{
    (void)state;
    load("events: Ir\nob=x\nfl=a.c\nfn=init\n1 1\nfi=inline.h\n2 2\nfn=main\n3 4\ncfn=init\ncalls=1 1\n3 3\n"
         "cfn=init\ncfi=b.c\ncalls=1 1\n3 8\nfl=b.c\nfn=init\n1 8\nob=y\nfn=init\n1 16\n");
    assert_int_equal(profile.methods.count, 4);
    assert_int_equal(callgraph_self(&graph, method_in("a.c", "init"))[0], 3);
    assert_int_equal(callgraph_self(&graph, method_in("b.c", "init"))[0], 8);
    assert_int_equal(graph.nodes[method_in("a.c", "main")].callees.count, 2);
}

static void other_producers(void **state)
{
    (void)state;
    load("events: cpu(ms) Memory\nfi=a.py\nfn=(below main)\n1 10 -8\ncfn=later\ncalls=0 0 0 0\n2 0x14\ncfl=\n"
         "fi=b.py\nfn=later\n3 20 .\nfl=\nfn=(18446744073709551615) huge id\n0 1\nsummary: 999");
    assert_int_equal(profile.methods.count, 3);
    assert_int_equal(callgraph_inclusive(&graph, method_in("a.py", "(below main)"))[0], 30);
    assert_int_equal(self("huge id"), 1);
    assert_int_equal(graph.total[0], 31);
    assert_true(graph.total[1] == -8);
    load("\xef\xbb\xbf\r\n Events:\tIr \r\n\r\n# comment\r\nFN = f \r\n\t1\t5 \r\nTotals: 5\r\n");
    assert_int_equal(self("f"), 5);
}

static void only_depth_marks_are_folded(void **state)
{
    (void)state;
    load("events: Ir\nfn=f\n0 1\nfn=f'2\n0 2\nfn=f'13\n0 4\nfn=go'\n0 8\nfn=g'2'main\n0 16\nfn=g'main\n0 "
         "32\nfn=t<'2'>\n0 64\n");
    assert_int_equal(self("f"), 7);
    assert_int_equal(self("go'"), 8);
    assert_int_equal(self("g'main"), 48);
    assert_int_equal(self("t<'2'>"), 64);
}

static void parts_and_threads_add_up(void **state)
{
    (void)state;
    load("creator: callgrind-3\npart: 1\nthread: 1\nevents: Ir\nfn=(1) f\n1 5\ntotals: 5\n"
         "part: 1\nthread: 2\nevents: Ir\nfn=(1)\n1 7\ntotals: 7\npart: 2\nthread: 1\nevents: Ir\nfn=(1)\n1 "
         "1\ntotals: 1\n");
    assert_int_equal(self("f"), 13);
    assert_int_equal(profile.threads.count, 2);
    assert_int_equal(profile.positions.count, 2);
}

static void unmarked_recursion_stays_within_its_cycle(void **state)
{
    (void)state;
    load("events: Ir\nfn=main\n1 50\ncfn=even\ncalls=1 1\n1 100\nfn=even\n1 60\ncfn=odd\ncalls=50 1\n1 2500\n"
         "fn=odd\n1 40\ncfn=even\ncalls=50 1\n1 2450\n");
    assert_int_equal(inclusive("main"), 150);
    assert_int_equal(inclusive("even"), 100);
    assert_int_equal(inclusive("odd"), 50);
    assert_int_equal(most("odd"), 100);
}

static void a_root_that_is_called_again_keeps_its_whole_cost(void **state)
{
    (void)state;
    load("events: ns\nfn=loop\n1 6\ncfn=task\ncalls=1 1\n1 74\nfn=task\n1 70\ncfn=loop\ncalls=1 1\n1 4\n");
    assert_int_equal(inclusive("loop"), 76);
    assert_int_equal(most("loop"), 76);
    assert_int_equal(inclusive("task"), 74);
    assert_int_equal(most("task"), 74);
}

static void callers_in_names_are_kept(void **state)
{
    (void)state;
    load("events: Ir\nfn=f'0x2040\n0 1\nfn=g'0x2040'main\n0 2\nfn=(1) main\nfn=(2) h\nfn=(3) (2)'(1)\n0 4\n"
         "fn=(4) (2)'2'(1)\n0 8\nfn=(5) (2)'3\n0 16\n");
    assert_int_equal(self("f'0x2040"), 1);
    assert_int_equal(self("g'0x2040'main"), 2);
    assert_int_equal(self("h'main"), 12);
    assert_int_equal(self("h"), 16);
}

static void what_a_producer_left_out_is_noted(void **state)
{
    (void)state;
    load("events: Ticks\nfn=(1) f\n1 3\ncfn=(9)\ncalls=1 0\n0 8\n");
    assert_int_equal(graph.total[0], 3);
    assert_int_equal(self("(unnamed 9)"), 0);
    assert_int_equal(profile.notes.count, 1);
    load("creator: xdebug 3\nevents: Time\nfn=f\n1 3\n");
    assert_true(profile.flags & PROFILE_INCOMPLETE);
    assert_non_null(strstr(profile_text(&profile, profile.notes.at[0]), "cut short"));
    load("creator: xdebug 3\nevents: Time\nfn=f\n1 3\n\nsummary: 3\n");
    assert_false(profile.flags & PROFILE_INCOMPLETE);
}

static void damage_is_named(void **state)
{
    (void)state;
    refuse("", "empty");
    refuse_bytes("\xff\xfe#\0\n\0", 6, "UTF-16");
    refuse_bytes("\0e\0v\0\n", 6, "UTF-16");
    refuse("method\truns\nf\t1\n", "not a profile");
    refuse("title: notes\n", "not a profile");
    refuse("events: Ir\rfn=f\r1 5\r", "carriage returns");
    refuse("version: 2\nevents: Ir\n", "newer");
    refuse("events: Ir\nfn=f\n1 5\ntotals: 6\n", "do not add up");
    refuse("events: Ir\nfn=(3)\n", "line 2: no earlier line");
    refuse("events: Ir\nfn=f\n1 1.5\n", "line 3: '1.5'");
    refuse("events: Ir\nfn=f\n1 1 2\n", "more costs");
    refuse("events: Ir\nfn=f\n1 18446744073709551616\n", "2^64");
    refuse("events: Ir\nfn=f\n1 18446744073709551615\n2 1\n", "2^64");
    refuse("events: Ir\nfn=f\ncalls=1 1\n1 1\n", "cfn=");
    refuse("events: Ir\nfn=f\ncfn=g\ncalls=1 1\n", "cut short");
    refuse("events: Ir\nfn=f\n1 1\nevents: Dr\n", "events differ");
    refuse("desc: I1 cache: 1\nevents: Ir\nfn=f\n1 1\n", "cut short");
}

static void gzip(struct sink *out, const void *bytes, size_t size)
{
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size, .avail_out = (uInt)size + 100};

    stream.next_out = (Bytef *)sink_reserve(out, stream.avail_out);
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    static const char text[] = "creator: callgrind-3\nevents: Ir\nfn=(1) f\n1 50\ncfn=(2) g\ncalls=1 1\n2 "
                               "70\nfn=(2)\n1 70\ntotals: 120";
    struct sink packed = SINK_IN_MEMORY;

    (void)state;
    for (size_t size = 0; size < strlen(text); size++)
        refuse_bytes(text, size, "");
    gzip(&packed, text, strlen(text));
    for (size_t size = 2; size < packed.size; size++)
        refuse_bytes(packed.bytes, size, "cut short");
    load_bytes(packed.bytes, packed.size);
    assert_int_equal(inclusive("f"), 120);
    sink_finish(&packed);
}

static void long_gzip_files_are_read_and_bombs_are_not(void **state)
{
    struct sink text = SINK_IN_MEMORY, packed = SINK_IN_MEMORY;
    uint64_t seed = 1, sum = 0;

    (void)state;
    gzip(&packed, "events: Ir\n", 11);
    while (text.size < 1 << 20) {
        uint32_t amount = random_below(&seed, 1000);

        sink_printf(&text, "fn=f%u\n%u %u\n", random_below(&seed, 9), random_below(&seed, 99), amount);
        sum += amount;
    }
    gzip(&packed, text.bytes, text.size);
    load_bytes(packed.bytes, packed.size);
    assert_int_equal(graph.total[0], sum);
    assert_int_equal(profile.positions.count, 9 * 99);

    memset(text.bytes, '#', text.size);
    text.bytes[text.size - 1] = '\n';
    packed.size = 0;
    gzip(&packed, text.bytes, text.size);
    text.size = 0;
    for (int copy = 0; copy < 1000; copy++)
        sink_bytes(&text, packed.bytes, packed.size);
    refuse_bytes(text.bytes, text.size, "expands");
    sink_finish(&text);
    sink_finish(&packed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_do_not_move_relative_positions),
        cmocka_unit_test(a_function_is_its_object_file_and_name),
        cmocka_unit_test(other_producers),
        cmocka_unit_test(only_depth_marks_are_folded),
        cmocka_unit_test(parts_and_threads_add_up),
        cmocka_unit_test(unmarked_recursion_stays_within_its_cycle),
        cmocka_unit_test(a_root_that_is_called_again_keeps_its_whole_cost),
        cmocka_unit_test(callers_in_names_are_kept),
        cmocka_unit_test(what_a_producer_left_out_is_noted),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(long_gzip_files_are_read_and_bombs_are_not),
    };

    return cmocka_run_group_tests(tests, NULL, forget);
}
