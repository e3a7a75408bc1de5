/* Parses a percentage, and compares a ratio with it in exact integer arithmetic. */
#include "export/command/cli/percent.h"

#include <ctype.h>

#define DIGITS "0123456789"

enum {
    MOST_WHOLE_DIGITS = 30
};

const char *percent_option(const struct cli_arguments *arguments, const char *name)
{
    const char *typed = cli_value(arguments, name);

    if (!typed)
        return NULL;

    const char *value = typed + strspn(typed, " +");
    size_t whole = strspn(value, DIGITS),
           fraction = value[whole] == '.' ? strspn(value + whole + 1, DIGITS) : 0;
    const char *end = value + whole + (value[whole] == '.') + fraction;

    if (!(whole + fraction) || whole > MOST_WHOLE_DIGITS || end[strspn(end, " %")])
        cli_die("--%s takes a percentage such as 2.5, not '%s'", name, typed);
    return value;
}

/* Long division, a digit at a time. */
int percent_compare(cost part, cost whole, const char *percent)
{
    if (part < 0)
        return -1;
    if (part && whole <= 0)
        return 1;

    cost divisor = whole > 0 ? whole : 1, quotient = 100 * part / divisor, rest = 100 * part % divisor,
         limit = 0;

    while (isdigit((unsigned char)*percent))
        limit = 10 * limit + (*percent++ - '0');
    for (percent += *percent == '.'; quotient == limit && isdigit((unsigned char)*percent); percent++) {
        quotient = 10 * rest / divisor;
        rest = 10 * rest % divisor;
        limit = *percent - '0';
    }
    return quotient != limit ? COMPARE(quotient, limit) : rest > 0;
}
