/*
 * qemu_11 PLUGIN: a stand-in for QEMU 11, which Debian's stable releases lack. It speaks version
 * VERSION of the plugin interface, 6 or 7, and pretends that vCPU 1 runs `nop; nop; syscall` five times.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#ifndef VERSION
#define VERSION 7
#endif

#if VERSION == 7
#define RELEASE "11.1.0"
#define CALL(event, ...) callbacks.event(__VA_ARGS__, NULL)
#define CALLBACK(event, ...) void (*event)(__VA_ARGS__, void *data)
#else
#define RELEASE "11.0.2"
#define CALL(event, ...) callbacks.event(ID, __VA_ARGS__)
#define CALLBACK(event, ...) void (*event)(uint64_t id, __VA_ARGS__)
#endif

enum {
    ID = 77,
    VCPU = 1
};

static const uint8_t code[] = {0x90, 0x90, 0x0f, 0x05};

static struct instruction {
    size_t offset, size;
    void (*call)(unsigned vcpu, void *data);
    void *data;
} instructions[] = {{.offset = 0, .size = 1}, {.offset = 1, .size = 1}, {.offset = 2, .size = 2}};

static struct {
    CALLBACK(vcpu_tb_trans, struct instruction *tb);
    CALLBACK(vcpu_init, unsigned vcpu);
    CALLBACK(vcpu_exit, unsigned vcpu);
    CALLBACK(vcpu_syscall, unsigned vcpu, int64_t number, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
             uint64_t, uint64_t, uint64_t);
    CALLBACK(vcpu_syscall_ret, unsigned vcpu, int64_t number, int64_t result);
    void (*atexit)(void *data);
} callbacks;

// clang-format off
#define REGISTER(event) \
    void qemu_plugin_register_##event##_cb(uint64_t id, __typeof__(callbacks.event) call) \
    { callbacks.event = id == ID ? call : NULL; }
REGISTER(vcpu_tb_trans) REGISTER(vcpu_init) REGISTER(vcpu_exit) REGISTER(vcpu_syscall) REGISTER(vcpu_syscall_ret)
REGISTER(atexit)

size_t qemu_plugin_tb_n_insns(void) { return 3; }
void *qemu_plugin_tb_get_insn(struct instruction *tb, size_t index) { return &tb[index]; }
size_t qemu_plugin_insn_size(struct instruction *at) { return at->size; }
const void *qemu_plugin_insn_haddr(struct instruction *at) { return code + at->offset; }
uint64_t qemu_plugin_insn_vaddr(struct instruction *at) { return (uintptr_t)code + at->offset; }
size_t qemu_plugin_insn_data(struct instruction *at, void *to) { return memcpy(to, code + at->offset, at->size), at->size; }
char *qemu_plugin_insn_disas(void) { return NULL; }
void qemu_plugin_reset(void) {}
void qemu_plugin_set_pc(void) {}
void qemu_plugin_register_vcpu_tb_exec_cond_cb(void) {}
// clang-format on

void qemu_plugin_register_vcpu_insn_exec_cb(struct instruction *at, void (*call)(unsigned, void *), int flags,
                                            void *data)
{
    (void)flags;
    at->call = call;
    at->data = data;
}

static void run_block(void)
{
    for (struct instruction *at = instructions; at < instructions + 3; at++)
        if (at->call)
            at->call(VCPU, at->data);
    CALL(vcpu_syscall, VCPU, SYS_getppid, 0, 0, 0, 0, 0, 0, 0, 0);
    CALL(vcpu_syscall_ret, VCPU, SYS_getppid, 1);
}

int main(int argc, char **argv)
{
    struct {
        const char *target;
        int oldest, newest;
        bool system;
    } info = {"x86_64", VERSION == 7 ? 7 : 2, VERSION, false};
    void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
    const int *version = plugin ? dlsym(plugin, "qemu_plugin_version") : NULL;

    fputs("qemu-x86_64 version " RELEASE " (a stand-in)\nCopyright (c) 2003-\n", stdout);
    if (!version || *version < info.oldest || *version > info.newest)
        return 1;
    if (((int (*)(uint64_t, void *, int, char **))dlsym(plugin, "qemu_plugin_install"))(ID, &info, 0, NULL))
        return 2;
    CALL(vcpu_init, VCPU);
    CALL(vcpu_tb_trans, instructions);
    for (int i = 0; i < 5; i++)
        run_block();
    CALL(vcpu_exit, VCPU);
    return 0;
}
