/* Finds the guest, its emulator, its libraries and our plugin, and builds QEMU's command line from them. */
#include "export/command/cli/qemu.h"

#include "export/base/elf.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct qemu_target {
    uint16_t number;
    unsigned char class, order; /* ELFCLASS and ELFDATA values. */
    const char *qemu;           /* The emulator is qemu-THIS. */
    const char *triplet;        /* A cross toolchain keeps its libraries in /usr/THIS. */
};

static const struct qemu_target machines[] = {
    {EM_X86_64, ELFCLASS64, ELFDATA2LSB, "x86_64", "x86_64-linux-gnu"},
    {EM_386, ELFCLASS32, ELFDATA2LSB, "i386", "i686-linux-gnu"},
    {EM_AARCH64, ELFCLASS64, ELFDATA2LSB, "aarch64", "aarch64-linux-gnu"},
    {EM_AARCH64, ELFCLASS64, ELFDATA2MSB, "aarch64_be", "aarch64_be-linux-gnu"},
    {EM_ARM, ELFCLASS32, ELFDATA2LSB, "arm", "arm-linux-gnueabihf"},
    {EM_ARM, ELFCLASS32, ELFDATA2LSB, "arm", "arm-linux-gnueabi"},
    {EM_ARM, ELFCLASS32, ELFDATA2MSB, "armeb", "armeb-linux-gnueabihf"},
    {EM_RISCV, ELFCLASS64, ELFDATA2LSB, "riscv64", "riscv64-linux-gnu"},
    {EM_RISCV, ELFCLASS32, ELFDATA2LSB, "riscv32", "riscv32-linux-gnu"},
    {EM_PPC64, ELFCLASS64, ELFDATA2LSB, "ppc64le", "powerpc64le-linux-gnu"},
    {EM_PPC64, ELFCLASS64, ELFDATA2MSB, "ppc64", "powerpc64-linux-gnu"},
    {EM_PPC, ELFCLASS32, ELFDATA2MSB, "ppc", "powerpc-linux-gnu"},
    {EM_S390, ELFCLASS64, ELFDATA2MSB, "s390x", "s390x-linux-gnu"},
    {EM_MIPS, ELFCLASS32, ELFDATA2MSB, "mips", "mips-linux-gnu"},
    {EM_MIPS, ELFCLASS32, ELFDATA2LSB, "mipsel", "mipsel-linux-gnu"},
    {EM_MIPS, ELFCLASS64, ELFDATA2MSB, "mips64", "mips64-linux-gnuabi64"},
    {EM_MIPS, ELFCLASS64, ELFDATA2LSB, "mips64el", "mips64el-linux-gnuabi64"},
};

struct elf_program {
    char *path;
    struct elf_file elf;
};

/* Nothing here is freed: the command is about to be run. */
__attribute__((format(printf, 1, 2))) static char *text(const char *format, ...)
{
    va_list arguments;
    char *result;

    va_start(arguments, format);
    cli_need(vasprintf(&result, format, arguments) >= 0);
    va_end(arguments);
    return result;
}

static bool is_file(const char *path, int permission)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, permission) == 0;
}

/* As the shell would find it, or NULL. */
static char *find_on_path(const char *name)
{
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? text("%s", name) : NULL;

    char *folders = text("%s", getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin"), *path = NULL;

    for (char *rest = folders, *folder; !path && (folder = strsep(&rest, ":"));) {
        path = text("%s/%s", *folder ? folder : ".", name);
        if (!is_file(path, X_OK))
            free(path), path = NULL;
    }
    free(folders);
    return path;
}

/* False if it is not an ELF file. */
static bool open_program(struct elf_program *program)
{
    if (!is_file(program->path, R_OK | X_OK))
        cli_die("%s is not a file that you may read and execute", program->path);

    int code = elf_open(&program->elf, program->path);

    if (code && code != ENOEXEC)
        cli_die("cannot read %s: %s", program->path, strerror(code));
    return !code;
}

static struct elf_program find_guest(const char *name)
{
    struct elf_program guest = {.path = find_on_path(name)};

    if (!guest.path && is_file(name, F_OK))
        cli_die("%s is not on PATH; write ./%s", name, name);
    if (!guest.path)
        cli_die("cannot find the guest program %s", name);
    if (!open_program(&guest) || (guest.elf.type != ET_EXEC && guest.elf.type != ET_DYN))
        cli_die("%s is not an ELF program; for a script, name its interpreter first", guest.path);
    return guest;
}

static bool runs_on(const struct elf_program *guest, const struct qemu_target *machine)
{
    return machine->number == guest->elf.machine && (machine->class == ELFCLASS64) == guest->elf.is_64_bit &&
           (machine->order == ELFDATA2MSB) == guest->elf.big_endian;
}

/* A plugin finds QEMU's functions among its dynamic symbols, so a static QEMU has none to offer. */
static bool loads_plugins(struct elf_file *elf)
{
    const struct elf_section *table = elf_find_section(elf, SHT_DYNSYM);
    struct elf_symbol symbol;

    for (uint64_t i = 0; elf_read_symbol(elf, table, i, &symbol); i++)
        if (strcmp(elf_string(elf, table->link, symbol.name), "qemu_plugin_register_vcpu_tb_trans_cb") == 0)
            return true;
    return false;
}

/* A wrapper script is taken on trust. */
static bool is_usable_emulator(char *path)
{
    struct elf_program emulator = {.path = path};
    bool usable = !open_program(&emulator) || loads_plugins(&emulator.elf);

    elf_close(&emulator.elf);
    return usable;
}

static const char *architecture_of(const struct elf_program *guest)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (runs_on(guest, &machines[i]))
            return machines[i].qemu;
    return NULL;
}

static char *find_emulator(const struct elf_program *guest, const char *given)
{
    const char *architecture = architecture_of(guest);

    if (!given && !architecture)
        cli_die("no emulator is known for %s (ELF machine %u); name one with --emulator", guest->path,
                guest->elf.machine);

    const char *name = given ? given : text("qemu-%s", architecture);
    char *path = find_on_path(name);

    if (path && is_usable_emulator(path))
        return path;

    const char *remedy = text("`iprof-build-qemu %s` builds and installs one that loads plugins",
                              architecture ? architecture : "ARCH");

    if (path)
        cli_die("%s has no plugin support; %s", path, remedy);
    cli_die("cannot find the emulator %s; %s", name, remedy);
}

/* The dynamic linker that the guest asks for, or NULL if it is static. */
static const char *interpreter_of(struct elf_program *guest)
{
    array_each (segment, &guest->elf.segments) {
        const char *path = segment->type == PT_INTERP ? elf_peek_string(&guest->elf, segment->offset) : "";

        if (*path)
            return path;
    }
    return NULL;
}

static bool holds(const char *sysroot, const char *interpreter)
{
    char *path = text("%s/%s", sysroot, interpreter);
    bool found = is_file(path, R_OK);

    free(path);
    return found;
}

/* NULL where QEMU needs none. */
static const char *find_sysroot(struct elf_program *guest, const char *given)
{
    const char *interpreter = interpreter_of(guest);

    given = given ? given : getenv("QEMU_LD_PREFIX");
    if (!interpreter || holds("", interpreter) || (given && holds(given, interpreter)))
        return given;
    if (given)
        cli_die("%s needs %s, which is not under %s", guest->path, interpreter, given);
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        char *sysroot = text("/usr/%s", machines[i].triplet);

        if (runs_on(guest, &machines[i]) && holds(sysroot, interpreter))
            return sysroot;
        free(sysroot);
    }
    cli_die("%s needs %s; name the folder that holds the guest's libraries with --sysroot", guest->path,
            interpreter);
}

static char *find_plugin(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *beside = text("%s/lib/libiprof-qemu.so", self ? dirname(dirname(self)) : "");
    char *installed = INSTALLED_LIBDIR "/libiprof-qemu.so";

    free(self);
    if (is_file(beside, R_OK))
        return beside;
    if (!is_file(installed, R_OK))
        cli_die("cannot find %s or %s; building it needs libseccomp", beside, installed);
    free(beside);
    return installed;
}

static void add_setting(struct sink *out, const struct cli_arguments *arguments, const char *option,
                        const char *const *choices)
{
    const char *name = option + strlen("--"), *value = cli_value(arguments, name);

    if (value)
        sink_printf(out, ",%s=%s", name, choices[cli_choice(option, value, choices)]);
}

static char *plugin_option(const struct cli_arguments *arguments)
{
    struct sink out = SINK_IN_MEMORY;

    sink_text(&out, "file=");
    for (const char *at = find_plugin(); *at; at++)
        sink_bytes(&out, *at == ',' ? ",," : at, *at == ',' ? 2 : 1); /* QEMU's escape. */
    add_setting(&out, arguments, "--arcs", (const char *const[]){"on", "off", NULL});
    add_setting(&out, arguments, "--faults", (const char *const[]){"auto", "on", "off", NULL});
    sink_char(&out, 0);
    cli_need(!out.error);
    return out.bytes;
}

char **qemu_command(const struct cli_arguments *arguments)
{
    static const struct cli_option options[] = {QEMU_OPTIONS};

    if (!cli_value(arguments, "qemu")) {
        for (size_t i = 0; i < COUNT_OF(options); i++)
            if (cli_value(arguments, options[i].name))
                cli_die("--%s needs --qemu", options[i].name);
        return arguments->operands;
    }

    struct elf_program guest = find_guest(arguments->operands[0]);
    char *emulator = find_emulator(&guest, cli_value(arguments, "emulator"));
    const char *sysroot = find_sysroot(&guest, cli_value(arguments, "sysroot"));
    const char *first[] = {emulator, "-plugin", plugin_option(arguments), "-0", arguments->operands[0]};
    const char *prefix[] = {"-L", sysroot}, *last[] = {"--", guest.path};
    ARRAY(char *) command = {0};

    elf_close(&guest.elf);
    cli_need(array_append(&command, first, COUNT_OF(first)));
    cli_need(array_append(&command, prefix, sysroot ? 2 : 0));
    cli_need(array_append(&command, last, COUNT_OF(last)));
    cli_need(
        array_append(&command, arguments->operands + 1, (size_t)arguments->operand_count)); /* And NULL. */
    return command.at;
}
