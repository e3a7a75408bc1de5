// stress SECONDS: does, on a thread each, everything that is known to hang or crash a sampling unwinder.
#include "tests/time/generated.h"

#include <iprof/calls.h>
#include <iprof/sampling.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" void __register_frame(void *);
extern "C" void __deregister_frame(void *);

namespace
{

// A fresh compilation that calls one helper, with the unwind table that lets exceptions through.
class compilation
{
  public:
    explicit compilation(const char *name) : method(iprof_method_register(name)), code(map_code(page))
    {
        // clang-format off
        static const uint8_t table[] = {
            20, 0, 0, 0, 0, 0, 0, 0,          // A CIE,
            1, 'z', 'R', 0, 1, 0x78, 16,      // with the usual factors and return column,
            1, 0x1b,                          // and relative addresses:
            0x0c, 7, CALLING_FRAME_BYTES,     // the frame starts this far above %rsp,
            0x90, 1, 0, 0,                    // with the return address.
            16, 0, 0, 0, 28, 0, 0, 0,         // An FDE,
            0x100 - table_offset - 32, 0xff, 0xff, 0xff, sizeof calling_code, 0, 0, 0, 0, 0, 0, 0,
        };
        // clang-format on

        memcpy(code, calling_code, sizeof calling_code);
        __register_frame(memcpy(code + table_offset, table, sizeof table));
        block = iprof_block_register(method, 1);
        iprof_code_place(block, code, sizeof calling_code);
    }

    ~compilation()
    {
        __deregister_frame(code + table_offset);
        iprof_method_retire(method);
        munmap(code, page);
    }

    void run(uint64_t count, void (*helper)()) const
    {
        auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));

        iprof_method_enter(method, frame);
        iprof_block_enter(block);
        try {
            reinterpret_cast<generated *>(code)(count, helper);
        } catch (const std::runtime_error &) {
            iprof_method_resume(frame);
        }
        iprof_method_leave(frame);
    }

  private:
    static constexpr size_t page = 4096, table_offset = 64;
    iprof_method_id method;
    iprof_block_id block;
    uint8_t *code;
};

void allocate()
{
    std::vector<std::vector<char>> blocks;

    for (size_t size = 1; size < 300000; size *= 3)
        blocks.emplace_back(size);
}

void load()
{
    void *library = dlopen("libtime-plugin.so", RTLD_NOW);

    if (!library)
        abort();
    reinterpret_cast<generated *>(dlsym(library, "plugin_work"))(1000, nullptr);
    dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
    dlclose(library);
}

void throw_error()
{
    throw std::runtime_error("through generated code");
}

void idle()
{
    spin(1000);
}

void recompile()
{
    compilation("churned").run(1, idle);
}

void start_thread()
{
    std::thread(recompile).join();
}

// The child is sampled too. It counts nothing, so it leaves no profile.
void start_child()
{
    int status;
    pid_t child = fork();

    for (uint64_t end = thread_ns() + 6000000; !child && thread_ns() < end;)
        idle();
    if (!child)
        _exit(0);
    if (waitpid(child, &status, 0) != child || status)
        abort();
}

const struct {
    const char *name;
    void (*helper)();
} jobs[] = {{"allocate", allocate}, {"load", load},           {"throw", throw_error},
            {"throw", throw_error}, {"recompile", recompile}, {"thread", start_thread},
            {"fork", start_child}};

} // namespace

int main(int argc, char **argv)
{
    std::atomic<bool> done(false);
    std::atomic<unsigned long> rounds(0);
    std::vector<std::thread> threads;
    pthread_key_t key;

    if (argc != 2)
        return 2;
    for (int i = 0; i < 40; i++) // From here on, using a new key allocates.
        pthread_key_create(&key, nullptr);
    for (const auto &job : jobs) {
        iprof_helper_set_address(iprof_helper_register(job.name), reinterpret_cast<const void *>(job.helper));
        threads.emplace_back([&] {
            for (; !done; rounds++)
                compilation("job").run(20, job.helper);
        });
    }
    sleep(static_cast<unsigned>(atoi(argv[1])));
    done = true;
    for (auto &thread : threads)
        thread.join();
    printf("rounds %lu\nprocess %lu\n", rounds.load(), clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}
