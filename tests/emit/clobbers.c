/* Runs every form, and compares the whole machine before and after. */
#include "tests/emit/checks.h"
#include "tests/emit/machine.h"

#include "runtime/host/host.h"

#include <iprof/calls_inline.h>
#include <iprof/context.h>
#include <iprof/inline.h>

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#if defined(__x86_64__) /* A caller steps over its own red zone. */
#define CALL_THROUGH_REGISTER_1 "\x48\x8D\x64\x24\x80\xFF\xD1\x48\x83\xEC\x80"
#else
#define CALL_THROUGH_REGISTER_1 "\x20\x00\x3F\xD6"
#endif

struct run {
    struct machine before, after;
    uint8_t code[IPROF_EMIT_MAX_BYTES];
    size_t size;
    uint32_t misalignment;
    bool attached; /* Afterwards. */
};

static struct run run;

/* The linker sends the slow paths here, so they are tested against the worst that C code may do. */
void __real_iprof_thread_attach(void);

void __wrap_iprof_thread_attach(void)
{
    __real_iprof_thread_attach();
    machine_scramble();
}

void __real_iprof_site_call(uint32_t id);

void __wrap_iprof_site_call(uint32_t id)
{
    __real_iprof_site_call(id);
    machine_scramble();
}

void __real_iprof_method_enter(iprof_method_id method, uintptr_t frame);

void __wrap_iprof_method_enter(iprof_method_id method, uintptr_t frame)
{
    __real_iprof_method_enter(method, frame);
    machine_scramble();
}

static void *execute(void *unused)
{
    machine_run(&run.before, &run.after, run.code, run.size, run.misalignment);
    run.attached = iprof_this_thread.attached;
    return unused;
}

static void execute_on_new_thread(void)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, execute, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

/* Returns the registers that did change. */
static uint32_t assert_changed_at_most(uint32_t registers, bool flags)
{
    uint32_t changed = 0;

    for (uint32_t i = 0; i < MACHINE_REGISTERS; i++)
        changed |= (uint32_t)(run.before.registers[i] != run.after.registers[i]) << i;
    assert_int_equal(changed & ~registers, 0);
    if (!flags)
        assert_int_equal(run.before.flags, run.after.flags);
    assert_true(memcmp(run.before.masks, run.after.masks, sizeof run.after.masks) == 0);
    assert_true(memcmp(run.before.vectors, run.after.vectors, sizeof run.after.vectors) == 0);
    assert_true(memcmp(run.before.stack, run.after.stack, sizeof run.after.stack) == 0);
    return changed;
}

/* The registers that a sequence may change. */
static uint32_t scratches(const iprof_emit_options *options)
{
    if (options->save_scratch)
        return 0;
    return options->scratch_registers ? options->scratch_registers : DEFAULT_SCRATCHES;
}

static bool may_change_flags(const iprof_emit_options *options)
{
    return ON_X86 && !options->preserve_flags;
}

static void count_once(const iprof_emit_options *options, const struct subject *subject)
{
    bool one_instruction =
        may_change_flags(options) && (options->addressing == IPROF_PINNED || options->addressing == IPROF_GS);
    uint64_t *base = iprof_context_base(NULL), count = base[subject->id], clock = base[0];

    if (options->addressing == IPROF_PINNED)
        run.before.registers[options->base_register] = (uintptr_t)base;
    if (options->addressing == IPROF_INDIRECT)
        run.before.registers[options->base_register] = (uintptr_t)&base - (uintptr_t)options->base_offset;
    run.size = emitted(subject->emit(run.code, sizeof run.code, subject->id, options));
    execute(NULL);
    assert_int_equal(base[subject->id], count + subject->amount);
    assert_int_equal(base[0] - clock, layout.clock ? subject->instructions : 0);

    uint32_t changed =
        assert_changed_at_most(one_instruction ? 0 : scratches(options), may_change_flags(options));

    if (options->addressing == IPROF_THREAD_LOCAL && !options->preserve_flags)
        assert_int_equal(changed, scratches(options));
}

static void check_count(const iprof_emit_options *options, uint64_t *seed)
{
    machine_randomize(&run.before, seed);
    run.misalignment = ON_X86 ? random_below(seed, 16) : 0;
    for (int i = 0; i < 3; i++)
        count_once(options, &subjects[random_below(seed, SUBJECTS)]);
}

static void counting_changes_only_what_is_documented(void **state)
{
    (void)state;
    for_each_form(check_count);
}

static void every_combination_of_flags_survives(void **state)
{
    iprof_emit_options options = {.size = sizeof options, .base_register = 3, .preserve_flags = true};

    (void)state;
    run.misalignment = 0;
    for (options.addressing = 0; options.addressing <= IPROF_INDIRECT;
         options.addressing = next_addressing(options.addressing)) {
        run.before.flags = 0;
        do {
            count_once(&options, &subjects[0]);
            run.before.flags = (run.before.flags - MACHINE_FLAG_BITS) & MACHINE_FLAG_BITS;
        } while (run.before.flags);
    }
}

static void check_thread_check(const iprof_emit_options *options, uint64_t *seed)
{
    uint32_t lowest = scratches(options) & -scratches(options);

    if (options->addressing != IPROF_THREAD_LOCAL || options->no_signal_handlers)
        return;
    machine_randomize(&run.before, seed);
    run.misalignment = ON_X86 || !options->save_scratch ? random_below(seed, 16) : 0;
    run.size = emitted(iprof_emit_thread_check(run.code, sizeof run.code, options));
    execute_on_new_thread();
    assert_true(run.attached);
    assert_changed_at_most(lowest, may_change_flags(options));
    execute(NULL);
    assert_changed_at_most(lowest, may_change_flags(options));
}

static void the_thread_check_attaches_and_keeps_everything_else(void **state)
{
    (void)state;
    for_each_form(check_thread_check);
}

/* Returns the activation that is then on top. */
static struct iprof_activation run_stack_hook(int size, const iprof_emit_options *options)
{
    run.size = emitted(size);
    execute(NULL);
    assert_changed_at_most(scratches(options) & -scratches(options), may_change_flags(options));
    return *iprof_thread_stack()->top;
}

/* A new method takes the slow path, and then the fast one. */
static void check_stack_hooks(const iprof_emit_options *options, uint64_t *seed)
{
    static uintptr_t aligned_frame;
    iprof_method_id outer = iprof_method_register(options->preserve_flags ? "outer" : "other");
    iprof_method_id inner = iprof_method_register("inner");
    uint8_t *code = run.code;
    size_t room = sizeof run.code;

    if (!layout.clock) {
        assert_int_equal(iprof_emit_method_enter(code, room, outer, 0, options), 0);
        assert_int_equal(iprof_emit_method_leave(code, room, 0, options), 0);
        return;
    }
    machine_randomize(&run.before, seed);
    run.misalignment = ON_X86 ? random_below(seed, 16) : 0;

    struct iprof_activation first =
        run_stack_hook(iprof_emit_method_enter(code, room, outer, 64, options), options);
    uint64_t entries = first.node->counts[0];

    aligned_frame = aligned_frame ? aligned_frame : first.frame + run.misalignment;
    assert_int_equal(first.frame + run.misalignment, aligned_frame); /* The same in every form. */
    assert_int_equal(run_stack_hook(iprof_emit_method_enter(code, room, inner, -8, options), options).frame,
                     first.frame - 72);
    assert_ptr_equal(run_stack_hook(iprof_emit_method_resume(code, room, 64, options), options).node,
                     first.node);
    assert_int_equal(run_stack_hook(iprof_emit_method_leave(code, room, 64, options), options).frame,
                     UINTPTR_MAX);
    assert_ptr_equal(run_stack_hook(iprof_emit_method_enter(code, room, outer, 64, options), options).node,
                     first.node);
    assert_int_equal(first.node->counts[0], entries + 1);
    run_stack_hook(iprof_emit_method_leave(code, room, 64, options), options);
}

static void stack_hooks_track_frames_and_keep_everything_else(void **state)
{
    (void)state;
    for_each_form(check_stack_hooks);
}

static void the_preserving_hook_keeps_everything_on_each_path(void **state)
{
    static const char call[] = CALL_THROUGH_REGISTER_1;
    const uint32_t ids[] = {0, UINT32_MAX, subjects[0].id, subjects[0].id};
    uint64_t seed = 3, *counter = iprof_context_base(NULL) + subjects[0].id, before = *counter;

    (void)state;
    memcpy(run.code, call, run.size = sizeof call - 1);
    for (uint32_t i = 0; i < 16; i++) {
        machine_randomize(&run.before, &seed);
        run.misalignment = ON_X86 ? i : 0;
        run.before.registers[1] = (uintptr_t)iprof_preserving_hook();
        run.before.registers[FIRST_ARGUMENT] =
            (uint64_t)i << 32 | ids[i % 4]; /* C leaves the top undefined. */
        if (i < 8)
            execute(NULL);
        else
            execute_on_new_thread();
        assert_true(run.attached || i % 4 < 2);
        assert_changed_at_most(ON_X86 ? 0 : 3U << 16 | 1U << 30, true);
        if (i == 7)
            assert_int_equal(*counter, before + 4);
    }
}

static void the_preserving_hook_reports_a_bad_id(void **state)
{
    bool reported = false;

    (void)state;
    iprof_preserving_hook()(iprof_method_register("not a counter"));
    for (size_t i = 0; i < MOST_REJECTED_CALLS; i++)
        reported |= strcmp((const char *)host.store->header->rejected[i], "the preserving hook") == 0;
    assert_true(reported);
}

static thunk *interrupted;
static uint64_t *interrupted_base;
static _Atomic int interruptions; /* ThreadSanitizer holds signals back until an atomic access. */

static void count_in_handler(int signal)
{
    (void)signal;
    interrupted(interrupted_base);
    interruptions++;
}

static void a_signal_handler_may_run_the_same_code(void **state)
{
    uint8_t *code = executable_memory(THUNK_BYTES);
    uint32_t id = subjects[0].id;
    uint64_t *base = iprof_context_base(NULL);

    (void)state;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_in_handler}, NULL);
    for (uint32_t form = 0; form < 4 * (IPROF_INDIRECT + 1); form++) {
        iprof_emit_options options = {
            .addressing = form / 4, .preserve_flags = form & 1, .save_scratch = form & 2};
        uint64_t expected = base[id];

        if (options.addressing == IPROF_GS && !has_gs())
            continue;
        interrupted_base = options.addressing == IPROF_INDIRECT ? (uint64_t *)&base : base;
        interrupted = make_thunk(code, iprof_emit_block_enter, id, options, false);
        interruptions = 0;
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
        for (; interruptions < 100; expected++)
            interrupted(interrupted_base);
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
        assert_int_equal(base[id], expected + (uint64_t)interruptions);
    }
}

int check_clobbers(void)
{
    const struct CMUnitTest clobbers[] = {
        cmocka_unit_test(counting_changes_only_what_is_documented),
        cmocka_unit_test(every_combination_of_flags_survives),
        cmocka_unit_test(the_thread_check_attaches_and_keeps_everything_else),
        cmocka_unit_test(stack_hooks_track_frames_and_keep_everything_else),
        cmocka_unit_test(the_preserving_hook_reports_a_bad_id),
        cmocka_unit_test(the_preserving_hook_keeps_everything_on_each_path),
        cmocka_unit_test(a_signal_handler_may_run_the_same_code),
    };

    return cmocka_run_group_tests(clobbers, NULL, NULL);
}
