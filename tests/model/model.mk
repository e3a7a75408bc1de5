SAMPLE_PROFILE := $(BUILD)/bin/sample-profile
TEST_NEEDS     += $(SAMPLE_PROFILE)
FUZZERS        += native

$(SAMPLE_PROFILE): $(call objects,tests/model/sample.c tests/support/profiles.c) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/tests/model/memory_test: TEST_LIBS = $(FAILING_ALLOCATOR)

.PHONY: seeds-native
seeds-native: $(SAMPLE_PROFILE)
	@mkdir -p $(BUILD)/fuzz/corpus/native
	for seed in 1 2 3 4; do for kind in run callgrind; do \
	    $< $(BUILD)/fuzz/corpus/native/$$kind.$$seed $$seed $$kind; done; done
