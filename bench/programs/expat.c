/* Expat: parse a document with namespaces, attributes, entities and comments, a buffer at a time. */
#include <expat.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

enum {
    BUFFER_BYTES = 4096
};

static char document[200000];
static int document_size;

static void prepare(void)
{
    char *at = stpcpy(document, "<?xml version='1.0'?><!DOCTYPE shop [<!ENTITY maker 'Acme &amp; Sons'>]>"
                                "<shop xmlns='urn:shop' xmlns:p='urn:price'>\n");
    uint64_t seed = 1;

    while (at < document + sizeof document - 400) {
        unsigned n = (unsigned)random_below(&seed, 100000);

        at += sprintf(at, "  <item id='i%u' kind=\"k%u\"%s>\n    <name>Part %u by &maker;</name>%s\n", n,
                      n % 7, n % 3 ? "" : " p:tax='0.2'", n, n % 5 ? "" : "<!-- sold out -->");
        at += sprintf(at, "    <p:cost>%u&#8364;</p:cost>%s\n  </item>\n", n % 977,
                      n % 4 ? "<stock/>" : "<note><![CDATA[a < b, café]]></note>");
    }
    document_size = (int)(stpcpy(at, "</shop>\n") - document);
}

static void on_element(void *digest, const char *name, const char **attributes)
{
    *(uint64_t *)digest = *(uint64_t *)digest * 31 + (unsigned char)name[9] + (attributes[0] != NULL);
}

static void on_text(void *digest, const char *text, int length)
{
    *(uint64_t *)digest += (uint64_t)(length + *text);
}

static uint64_t run_round(void)
{
    XML_Parser parser = XML_ParserCreateNS(NULL, '|');
    uint64_t digest = 0;

    XML_SetHashSalt(parser, 1); /* So that every run executes the same blocks. */
    XML_SetUserData(parser, &digest);
    XML_SetStartElementHandler(parser, on_element);
    XML_SetCharacterDataHandler(parser, on_text);
    for (int at = 0, left; (left = document_size - at) > 0; at += BUFFER_BYTES)
        if (!XML_Parse(parser, document + at, left < BUFFER_BYTES ? left : BUFFER_BYTES,
                       left <= BUFFER_BYTES))
            exit(1);
    XML_ParserFree(parser);
    return digest;
}
