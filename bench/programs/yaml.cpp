/* yaml-cpp: parse documents and write them again through its event handlers. The last one throws. */
#include <yaml-cpp/emitfromevents.h>
#include <yaml-cpp/yaml.h>

#include "bench/programs/driver.h"

#include <sstream>

static std::string documents;

static void prepare(void)
{
    for (int i = 0; i < 20; i++) {
        std::string number = std::to_string(i * 7919 % 211);

        documents += "---\nservice" + number + ": &base\n  image: \"shop/web:" + number + "\"  # pinned\n" +
                     "  ports: [80, 443, {name: admin, port: 9" + number + "}]\n  script: |\n    make all\n" +
                     "    make test\n  hosts:\n    - 'a.example'\n    - b.example\ncopy: *base\n";
    }
    documents += "---\nbroken: [1, 2}\n";
}

static uint64_t run_round(void)
{
    std::istringstream input(documents);
    YAML::Parser parser(input);
    YAML::Emitter output;
    YAML::EmitFromEvents handler(output);

    try {
        while (parser.HandleNextDocument(handler))
            continue;
    } catch (const YAML::ParserException &error) {
        return output.size() * 1000 + error.mark.line;
    }
    exit(1);
}
