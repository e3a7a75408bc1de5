/* stb: compress a picture to PNG, and read it back. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

#define SIDE 160

static unsigned char picture[SIDE * SIDE * 3];

static void prepare(void)
{
    paint(picture, SIDE, SIDE);
}

static uint64_t run_round(void)
{
    int size, width, height, channels;
    unsigned char *png = stbi_write_png_to_mem(picture, 0, SIDE, SIDE, 3, &size);
    unsigned char *pixels = stbi_load_from_memory(png, size, &width, &height, &channels, 3);
    uint64_t digest = digest_of(pixels, sizeof picture);

    free(png);
    free(pixels);
    return digest;
}
