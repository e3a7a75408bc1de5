$(BUILD)/bin/plugin_host: private USE_LIBRARY :=

TEST_NEEDS += $(BUILD)/lib/faults.so
$(BUILD)/lib/faults.so: $(call objects,tests/runtime/faults.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@
