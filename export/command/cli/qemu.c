/* Finds the guest, its emulator, its libraries and our plugin, and builds QEMU's command line from them. */
#include "export/command/cli/qemu.h"

#include "export/base/elf.h"
#include "export/base/script.h"
#include "export/profile/emulated/emulated.h"
#include "export/profile/totals.h"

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

typedef ARRAY(char *) word_list;

struct elf_program {
    char *path;
    struct elf_file elf;
};

/* In `iprof emulate`: the guest's own execve(), as a path and then the arguments. */
static char **asked_for;

/* A guest that is already running must go on, so then the program runs as it would have without us. */
static _Noreturn void give_up(const char *reason)
{
    if (!asked_for)
        cli_die("%s", reason);
    cli_say("%s runs without being counted: %s", *asked_for, reason);
    execv(*asked_for, asked_for + 1);
    cli_say("cannot run %s: %s", *asked_for, strerror(errno));
    _exit(126);
}

#define refuse(...) give_up(text(__VA_ARGS__))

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

static const char *own_path(void)
{
    return getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
}

/* As the shell would find it, or NULL. */
static char *find_on_path(const char *name, const char *search)
{
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? text("%s", name) : NULL;

    char *folders = text("%s", search), *path = NULL;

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
        refuse("%s is not a file that you may read and execute", program->path);

    int code = elf_open(&program->elf, program->path);

    if (code && code != ENOEXEC)
        refuse("cannot read %s: %s", program->path, strerror(code));
    return !code;
}

static char *find_command(const char *name)
{
    char *path = find_on_path(name, own_path());

    if (!path && is_file(name, F_OK))
        refuse("%s is not on PATH; write ./%s", name, name);
    if (!path)
        refuse("cannot find the guest program %s", name);
    return path;
}

static void add_word(word_list *words, const char *word)
{
    cli_need(array_push(words, (char *)word));
}

/* Opens the program that the kernel would run, and fills `words` with its arguments, from the 0th on. */
static struct elf_program find_guest(char *path, char **arguments, word_list *words)
{
    static struct script scripts[SCRIPT_DEPTH];
    int depth = script_resolve(path, scripts);

    if (depth < 0 && *scripts->interpreter)
        refuse("cannot run '%s', the interpreter of %s: %s", scripts->interpreter, path, strerror(errno));

    struct elf_program guest = {.path = depth > 0 ? scripts[depth - 1].interpreter : path};

    if (!open_program(&guest) || (guest.elf.type != ET_EXEC && guest.elf.type != ET_DYN))
        refuse("%s is not an ELF program, or a script that begins with #!", guest.path);
    for (int i = depth - 1; i >= 0; i--) {
        add_word(words, scripts[i].interpreter);
        if (*scripts[i].argument)
            add_word(words, scripts[i].argument);
    }
    add_word(words, depth || !*arguments ? path : *arguments);
    for (char **argument = arguments + (*arguments != NULL); *argument; argument++)
        add_word(words, *argument);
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

static char *find_emulator(const struct elf_program *guest, const char *given, const char *search)
{
    const char *architecture = architecture_of(guest);

    if (!given && !architecture)
        refuse("no emulator is known for %s (ELF machine %u); name one with --emulator", guest->path,
               guest->elf.machine);

    const char *name = given ? given : text("qemu-%s", architecture);
    char *path = find_on_path(name, search);

    if (path && is_usable_emulator(path))
        return path;

    const char *remedy = text("`iprof-build-qemu %s` builds and installs one that loads plugins",
                              architecture ? architecture : "ARCH");

    if (path)
        refuse("%s has no plugin support; %s", path, remedy);
    refuse("cannot find the emulator %s; %s", name, remedy);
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
        refuse("%s needs %s, which is not under %s", guest->path, interpreter, given);
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        char *sysroot = text("/usr/%s", machines[i].triplet);

        if (runs_on(guest, &machines[i]) && holds(sysroot, interpreter))
            return sysroot;
        free(sysroot);
    }
    refuse("%s needs %s; name the folder that holds the guest's libraries with --sysroot", guest->path,
           interpreter);
}

static char *own_file(void)
{
    char *self = realpath("/proc/self/exe", NULL);

    if (!self)
        refuse("cannot read /proc/self/exe: %s", strerror(errno));
    return self;
}

static char *find_plugin(void)
{
    char *self = own_file();
    char *beside = text("%s/lib/libiprof-qemu.so", dirname(dirname(self)));
    char *installed = INSTALLED_LIBDIR "/libiprof-qemu.so";

    free(self);
    if (is_file(beside, R_OK))
        return beside;
    if (!is_file(installed, R_OK))
        refuse("cannot find %s or %s; building it needs libseccomp and libdw", beside, installed);
    free(beside);
    return installed;
}

/* ---- The plugin's options ---- */

static void add_escaped(struct sink *out, const char *start, const char *value)
{
    sink_text(out, start);
    for (const char *at = value; *at; at++)
        sink_bytes(out, *at == ',' ? ",," : at, *at == ',' ? 2 : 1); /* QEMU's escape. */
}

/* Passes an option on to `iprof emulate`, if it has a value. */
static void add_followed(struct sink *out, const char *name, const char *value)
{
    if (!value)
        return;
    sink_printf(out, ",follow=--%s=", name);
    add_escaped(out, "", value);
}

static void add_setting(struct sink *out, const struct cli_arguments *arguments, const char *option,
                        const char *const *choices)
{
    const char *name = option + strlen("--"), *value = cli_value(arguments, name);

    if (value)
        sink_printf(out, ",%s=%s", name, choices[cli_choice(option, value, choices)]);
    add_followed(out, name, value);
}

/* What the user chose at the launch. The emulator and sysroot are for guests of the first one's machine. */
struct launch {
    const char *emulator, *sysroot, *machine, *search;
};

static char *plugin_option(const struct cli_arguments *arguments, const struct launch *launch)
{
    static const char *const on_or_off[] = {"on", "off", NULL};
    struct sink out = SINK_IN_MEMORY;

    add_escaped(&out, "file=", find_plugin());
    add_escaped(&out, ",follow=", own_file());
    sink_text(&out, ",follow=emulate");
    add_setting(&out, arguments, "--arcs", on_or_off);
    add_setting(&out, arguments, "--lines", on_or_off);
    add_setting(&out, arguments, "--faults", (const char *const[]){"auto", "on", "off", NULL});
    add_followed(&out, "emulator", launch->emulator);
    add_followed(&out, "sysroot", launch->sysroot);
    add_followed(&out, "machine", launch->machine);
    add_followed(&out, "search", launch->search);
    sink_char(&out, 0);
    cli_need(!out.error);
    return out.bytes;
}

/* ---- The whole command ---- */

static const char *machine_of(const struct elf_program *guest)
{
    return text("%u.%d.%d", guest->elf.machine, guest->elf.is_64_bit, guest->elf.big_endian);
}

static void add_option(word_list *command, const char *option, const char *value)
{
    if (value) {
        add_word(command, option);
        add_word(command, value);
    }
}

/* QEMU 7 drops the first variable whose name starts with the one given, so IPROF itself must come last. */
static void add_hidden(word_list *command, const struct cli_arguments *arguments)
{
    for (int last = 0; last <= 1; last++)
        array_each (given, &arguments->options)
            if (strcmp(given->name, "hide") == 0 && (strcmp(given->value, "IPROF") == 0) == last)
                add_option(command, "-U", given->value);
}

static char **build_command(const struct cli_arguments *arguments, const struct launch *launch,
                            struct elf_program *guest, word_list *words)
{
    bool like_first = strcmp(machine_of(guest), launch->machine) == 0;
    word_list command = {0};

    add_word(&command, find_emulator(guest, like_first ? launch->emulator : NULL, launch->search));
    add_option(&command, "-L", find_sysroot(guest, like_first ? launch->sysroot : NULL));
    add_option(&command, "-plugin", plugin_option(arguments, launch));
    add_hidden(&command, arguments);
    add_option(&command, "-0", words->at[0]);
    add_option(&command, "--", guest->path);
    cli_need(array_append(&command, words->at + 1, words->count - 1));
    add_word(&command, NULL);
    array_free(words);
    elf_close(&guest->elf);
    return command.at;
}

/* The guest may change folder before it starts another program. */
static const char *absolute(const char *path)
{
    return path && *path != '/' ? text("%s/%s", getcwd(NULL, 0) ?: ".", path) : path;
}

static void check_stacks(const struct elf_program *guest)
{
    uint16_t machine = guest->elf.machine;
    bool decoded = machine == EM_X86_64 || machine == EM_386 || machine == EM_ARM || machine == EM_AARCH64;

    if (!decoded || guest->elf.big_endian)
        refuse("--calls needs a little-endian guest for x86, Arm or AArch64, which %s is not", guest->path);
}

char **qemu_command(const struct cli_arguments *arguments)
{
    static const struct cli_option options[] = {QEMU_OPTIONS};

    if (!cli_value(arguments, "qemu")) {
        for (size_t i = 0; i < COUNT_OF(options); i++)
            if (cli_value(arguments, options[i].name))
                refuse("--%s needs --qemu", options[i].name);
        return arguments->operands;
    }
    if (cli_value(arguments, "time"))
        refuse("--time does not work with --qemu, where the time would be the emulator's; leave it out");

    word_list words = {0};
    struct elf_program guest = find_guest(find_command(*arguments->operands), arguments->operands, &words);
    const char *emulator = cli_value(arguments, "emulator");
    struct launch launch = {emulator && strchr(emulator, '/') ? absolute(emulator) : emulator,
                            absolute(cli_value(arguments, "sysroot")), machine_of(&guest), own_path()};

    if (cli_value(arguments, "calls"))
        check_stacks(&guest);
    return build_command(arguments, &launch, &guest, &words);
}

static bool gains_privileges(const struct stat *program)
{
    return (program->st_mode & S_ISUID && program->st_uid != geteuid()) ||
           (program->st_mode & S_ISGID && program->st_gid != getegid());
}

static int emulate(const struct cli_arguments *arguments)
{
    struct launch launch = {cli_value(arguments, "emulator"), cli_value(arguments, "sysroot"),
                            cli_value(arguments, "machine"), cli_value(arguments, "search")};
    word_list words = {0};
    struct stat status;

    if (!arguments->operand_count || !launch.machine || !launch.search)
        cli_die("the QEMU plugin runs this itself; use 'iprof run --qemu'");
    asked_for = arguments->operands;

    struct elf_program guest = find_guest(*asked_for, asked_for + 1, &words);

    if (stat(guest.path, &status) == 0 && gains_privileges(&status))
        refuse("it would lose its privileges under QEMU");

    char **command = build_command(arguments, &launch, &guest, &words);

    execv(*command, command);
    refuse("cannot run %s: %s", *command, strerror(errno));
}

const struct cli_command command_emulate = {
    .name = "emulate",
    .operands = "-- PATH ARGUMENT0...",
    .options =
        (const struct cli_option[]){
            QEMU_OPTIONS,
            {"machine", 0, "ID", "the kind of guest that --emulator and --sysroot are for"},
            {"search", 0, "PATH", "where to look for emulators"},
            {"hide", 0, "VARIABLE", "keep this from the guest"},
            {0},
        },
    .options_first = true,
    .run = emulate,
};

void qemu_advise(const struct profile *profile)
{
    struct totals totals;
    struct error error;

    if (!totals_compute(&totals, profile, &error))
        return;
    for (uint32_t i = 0; i < profile->methods.count; i++) {
        uint64_t instructions = totals.methods[i].instructions;

        if (strcmp(profile_text(profile, profile->methods.at[i].name), ANONYMOUS_METHOD) == 0 &&
            instructions > totals.all.instructions / 10)
            cli_say("much of this ran in generated code that has no name; have the guest write a perf map: "
                    "node --perf-basic-prof, java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
                    "python -X perf, mono --jitmap or erl +JPperf map");
    }
    totals_free(&totals);
}
