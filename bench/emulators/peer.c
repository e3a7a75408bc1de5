/*
 * The usual ways for a QEMU plugin to count blocks, chosen by its one option:
 *   count=atomic   an atomic add to each block's counter, which is exact
 *   count=inline   QEMU 7.2's own inline add, which races
 *   count=nothing  an empty callback: the least that counting per vCPU can cost there
 * It prints the instructions that it counted.
 */
#include "jit-hooks/adapters/qemu/qemu_plugin.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QEMU_OPTIONAL void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_tb *tb, int add, void *to,
                                                            uint64_t amount);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_tb *tb, qemu_on_run *call, int flags, void *data);

/* QEMU translates under a lock. */
static struct counter {
    _Atomic uint64_t runs;
    uint64_t instructions;
    struct counter *next;
} *counters;

static qemu_on_run *count;

static void count_atomically(unsigned vcpu, void *data)
{
    struct counter *counter = data;

    (void)vcpu;
    atomic_fetch_add_explicit(&counter->runs, 1, memory_order_relaxed);
}

static void count_nothing(unsigned vcpu, void *data)
{
    (void)vcpu, (void)data;
}

static void translate(struct qemu_tb *tb)
{
    struct counter *counter = aligned_alloc(64, 64);

    if (!counter)
        abort();
    *counter = (struct counter){0, qemu_plugin_tb_n_insns(tb), counters};
    counters = counter;
    if (count)
        qemu_plugin_register_vcpu_tb_exec_cb(tb, count, QEMU_NO_REGISTERS, counter);
    else
        qemu_plugin_register_vcpu_tb_exec_inline(tb, 0, (void *)&counter->runs, 1);
}

static void finish(void)
{
    uint64_t total = 0;

    for (const struct counter *counter = counters; counter; counter = counter->next)
        total += counter->runs * counter->instructions;
    fprintf(stderr, "%" PRIu64 "\n", total);
}

int qemu_plugin_install(qemu_id id, const struct qemu_info *info, int argc, char **argv)
{
    const char *option = argc == 1 ? argv[0] : "";

    (void)info;
    if (strcmp(option, "count=atomic") == 0)
        count = count_atomically;
    else if (strcmp(option, "count=nothing") == 0)
        count = count_nothing;
    else if (strcmp(option, "count=inline") != 0 || !qemu_plugin_register_vcpu_tb_exec_inline)
        return 1;
    qemu_subscribe(id, &(struct qemu_events){.translate = translate, .exit = finish});
    return 0;
}
