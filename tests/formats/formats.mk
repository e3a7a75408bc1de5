FUZZERS += callgrind
