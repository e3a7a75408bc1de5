FUZZERS += callgrind

$(BUILD)/tests/formats/viewers_test: TEST_LIBS += $(FAILING_ALLOCATOR)
