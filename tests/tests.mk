# tests/AREA/NAME_test.c   a cmocka program, which may use internal headers
# tests/AREA/NAME_test.sh  a script that drives the built products
# tests/AREA/NAME_host.c   a program for tests to run, linked to libiprof.so; built as bin/NAME_host
# tests/fuzz/NAME.c        a libFuzzer target

ONLY ?= .
SKIP ?= ^$$
FUZZ_SECONDS ?= 30

TEST_SOURCES := $(shell ls tests/*/*_test.c tests/*/*_test.sh 2>/dev/null | grep -E '$(ONLY)' | grep -vE '$(SKIP)')
TESTS        := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
HOST_SOURCES := $(wildcard tests/*/*_host.c)
HOSTS        := $(patsubst %.c,$(BUILD)/bin/%,$(notdir $(HOST_SOURCES)))

.PHONY: test fuzz
test: products $(TESTS) $(HOSTS) $(TEST_NEEDS)
	@BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) tests/run $(TESTS)

# Archives, so that each test links only what it uses.
$(BUILD)/obj/tests.a: $(call objects,$(wildcard tests/support/*.c)) $(RUNTIME_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/%_test.o $(BUILD)/obj/tests.a $(COMMAND_ARCHIVE) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group \
	    $(TEST_LIBS) $(COMMAND_LIBS) $(LIBRARY_LIBS) -lcmocka -lm -o $@

$(foreach source,$(HOST_SOURCES),$(eval $(BUILD)/bin/$(notdir $(source:.c=)): $(call objects,$(source))))
$(HOSTS): $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(USE_LIBRARY) $(TEST_LIBS) -o $@

# A fuzzer starts from tests/fuzz/NAME/, and from whatever a rule for seeds-NAME puts in its corpus.
fuzz: $(FUZZERS:%=fuzz-%)
seeds-%: ;
fuzz-%: seeds-%
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=fuzzer-no-link,address,undefined $(BUILD)/fuzz/fuzzers/$*
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	$(BUILD)/fuzz/fuzzers/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$(BUILD)/fuzz/ \
	    $(BUILD)/fuzz/corpus/$* $(wildcard tests/fuzz/$*/)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(COMMAND_ARCHIVE) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $^ $(COMMAND_LIBS) $(LIBRARY_LIBS) -lm -o $@
