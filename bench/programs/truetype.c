/* stb: draw the glyphs of a TrueType font at several sizes. */
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

static unsigned char file[2 << 20];
static stbtt_fontinfo font;

static void prepare(void)
{
    read_input("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf", file, sizeof file);
    if (!stbtt_InitFont(&font, file, 0))
        exit(1);
}

static uint64_t run_round(void)
{
    uint64_t digest = 0;

    for (int pixels = 12; pixels <= 48; pixels *= 2) {
        float scale = stbtt_ScaleForPixelHeight(&font, (float)pixels);

        for (int character = '!'; character < 256; character++) {
            int width, height;
            unsigned char *glyph =
                stbtt_GetCodepointBitmap(&font, 0, scale, character, &width, &height, NULL, NULL);

            digest += digest_of(glyph, (size_t)width * (size_t)height);
            stbtt_FreeBitmap(glyph, NULL);
        }
    }
    return digest;
}
