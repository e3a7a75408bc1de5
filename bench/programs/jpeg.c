/* stb: compress a picture to JPEG, and read it back. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

#define SIDE 400

static unsigned char picture[SIDE * SIDE * 3];

struct output {
    unsigned char *bytes;
    int size;
};

static void prepare(void)
{
    paint(picture, SIDE, SIDE);
}

static void append(void *context, void *bytes, int size)
{
    struct output *output = context;

    memcpy(output->bytes + output->size, bytes, (size_t)size);
    output->size += size;
}

static uint64_t run_round(void)
{
    struct output jpeg = {.bytes = malloc(sizeof picture)};
    int width, height, channels;

    stbi_write_jpg_to_func(append, &jpeg, SIDE, SIDE, 3, picture, 90);

    unsigned char *pixels = stbi_load_from_memory(jpeg.bytes, jpeg.size, &width, &height, &channels, 3);
    uint64_t digest = digest_of(pixels, sizeof picture);

    free(jpeg.bytes);
    free(pixels);
    return digest;
}
