#define IPROF_IMPLEMENTATION
#include <iprof_embed.h>
