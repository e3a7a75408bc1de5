# Each NAME.c here is a libFuzzer target. It starts from the files in NAME/, and those that seeds-NAME makes.

FUZZ_SECONDS ?= 30
FUZZERS      := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
CORPUS       := $(BUILD)/fuzz/corpus

.PHONY: fuzz seeds-classfile seeds-elf seeds-native
fuzz: $(FUZZERS:%=fuzz-%)

fuzz-%: seeds-%
	$(QUIET)$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang SANITIZE=fuzzer-no-link,address,undefined \
	    $(BUILD)/fuzz/fuzzers/$*
	@mkdir -p $(CORPUS)/$*
	$(BUILD)/fuzz/fuzzers/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$(BUILD)/fuzz/ \
	    $(CORPUS)/$* $(wildcard tests/fuzz/$*/)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(COMMAND_ARCHIVE) $(GUEST_ARCHIVE) $(EXPORT_ARCHIVE)
	$(LINK) -fsanitize=fuzzer $(OBJECTS_AND_ARCHIVES) $(COMMAND_LIBS) $(DWARF_LIBS) -o $@

$(BUILD)/fuzzers/classfile: $(REWRITER_OBJECTS)

seeds-%: ;

seeds-classfile:
	$(QUIET)javac -g -d $(BUILD)/fuzz/classes tests/jvm/guests/*.java
	@mkdir -p $(CORPUS)/classfile
	$(QUIET)cp $(BUILD)/fuzz/classes/guests/*.class $(CORPUS)/classfile

seeds-elf: $(GUESTS)/thumb/known.so $(GUESTS)/x86_64/known.so
	@mkdir -p $(CORPUS)/elf
	$(QUIET)cp $< $(CORPUS)/elf/32-bit && cp $(lastword $^) $(CORPUS)/elf/64-bit

seeds-native: $(BUILD)/bin/sample-profile
	@mkdir -p $(CORPUS)/native
	$(QUIET)cp tests/fixtures/*.iprof $(CORPUS)/native/
	$(QUIET)for seed in 1 2 3 4; do for kind in run callgrind; do $< $(CORPUS)/native/$$kind.$$seed $$seed $$kind; done; done
