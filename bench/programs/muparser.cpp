/* muparser: compile formulas, some of which throw, and evaluate each over a range. */
#include <muParser.h>

#include "bench/programs/driver.h"

static const char *const formulas[] = {"x < 3 ? (x + y) * (x - y) : abs(x - 7) / (1 + y * y)",
                                       "min(x, y, 4) + max(x * 2, y) - sum(x, y, x * y) / avg(1, 2, y)",
                                       "(x > 1 && y < 8) || x == y ? sqrt(x * x + y * y) : -x + sign(y)",
                                       "((x + 1) * (y + 2) - (x + 3) * (y + 4)) * rint(x / 3) + x ^ 2",
                                       "y = x > 5 ? y : x * 0.5 + _pi",
                                       "x + (y * "};

static void prepare(void)
{
}

static uint64_t run_round(void)
{
    mu::Parser parser;
    double x = 0, y = 0, sum = 0;

    parser.DefineVar("x", &x);
    parser.DefineVar("y", &y);
    for (int i = 0; i < 60; i++) {
        try {
            parser.SetExpr(formulas[i % (i < 50 ? 5 : 6)]);
            for (y = i, x = 0; x < 10; x += 0.025)
                sum += parser.Eval();
        } catch (const mu::ParserError &error) {
            sum += error.GetCode();
        }
    }
    return (uint64_t)(int64_t)sum;
}
