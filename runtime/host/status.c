#include <iprof/iprof.h>

const char *iprof_status_text(iprof_status status)
{
    switch (status) {
    case IPROF_OK:
        return "done";
    case IPROF_OFF:
        return "profiling is off";
    case IPROF_INVALID:
        return "invalid argument";
    case IPROF_NO_MEMORY:
        return "out of memory";
    case IPROF_TOO_LATE:
        return "too late: the settings are frozen or the profile is written";
    case IPROF_IO_ERROR:
        return "cannot write the profile";
    case IPROF_UNSUPPORTED:
        return "not possible on this machine or in this mode";
    }
    return "unknown status";
}
