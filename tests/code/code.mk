FUZZERS += filter
