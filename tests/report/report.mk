# bin/report_fixture writes the folders that the scripts here read.

TEST_NEEDS += $(BUILD)/bin/report_fixture

$(BUILD)/bin/report_fixture: $(call objects,tests/report/fixture.c) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/tests/report/folder_test: TEST_LIBS = $(FAILING_ALLOCATOR)
