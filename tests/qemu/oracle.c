/*
 * A plugin that adds 1 for each instruction to the 8-byte file $ORACLE_OUT. The file is mapped, so it also
 * counts a guest that forks, dies or starts another.
 */
#include "jit-hooks/adapters/qemu/qemu_plugin.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic uint64_t *total;

static void count(unsigned vcpu, void *data)
{
    (void)vcpu, (void)data;
    ++*total;
}

static void translate(struct qemu_tb *tb)
{
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
        qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(tb, i), count, QEMU_NO_REGISTERS,
                                               NULL);
}

int qemu_plugin_install(qemu_id id, const struct qemu_info *info, int argc, char **argv)
{
    const char *path = getenv("ORACLE_OUT");
    int fd = path ? open(path, O_RDWR | O_CREAT, 0600) : -1;

    (void)info, (void)argc, (void)argv;
    if (fd < 0 || ftruncate(fd, sizeof *total) != 0)
        return 1;
    total = mmap(NULL, sizeof *total, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    qemu_subscribe(id, &(struct qemu_events){.translate = translate});
    return total == MAP_FAILED;
}
