/* stb: shrink a picture, and enlarge it again. */
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

#define LARGE 300
#define SMALL 130

static unsigned char picture[LARGE * LARGE * 3];

static void prepare(void)
{
    paint(picture, LARGE, LARGE);
}

static uint64_t run_round(void)
{
    unsigned char small[SMALL * SMALL * 3], large[sizeof picture];

    stbir_resize_uint8_srgb(picture, LARGE, LARGE, 0, small, SMALL, SMALL, 0, 3, STBIR_ALPHA_CHANNEL_NONE, 0);
    stbir_resize_uint8(small, SMALL, SMALL, 0, large, LARGE, LARGE, 0, 3);
    return digest_of(large, sizeof large);
}
