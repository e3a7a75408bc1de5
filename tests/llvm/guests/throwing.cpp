// Exceptions through destructors, virtual calls, static objects and a standard thread.
#include <cstdio>
#include <stdexcept>
#include <thread>

static volatile int cleaned;

struct Guard {
    ~Guard()
    {
        cleaned = cleaned + 1;
    }
};

struct Step {
    virtual void take(int depth) = 0;
};

struct Fall : Step {
    void take(int depth) override;
};

static Fall fall;
static Step *volatile step = &fall;

__attribute__((noinline)) void after()
{
    cleaned = cleaned + 0;
}

__attribute__((noinline)) void Fall::take(int depth)
{
    Guard guard;

    if (depth == 5)
        throw std::runtime_error("bottom");
    if (depth > 0)
        step->take(depth + 1);
    after();
}

static void attempt()
{
    for (int i = 0; i < 10; i++) {
        try {
            step->take(i % 2);
            step->take(0);
        } catch (const std::exception &) {
            after();
        }
    }
}

static struct Report {
    ~Report()
    {
        std::printf("cleaned %d\n", cleaned);
    }
} report;

int main()
{
    attempt();
    std::thread(attempt).join();
}
