TEST_NEEDS += $(BUILD)/lib/libtime-plugin.so $(BUILD)/bin/time-stress

$(BUILD)/lib/libtime-plugin.so: $(call objects,tests/time/plugin.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@

$(BUILD)/bin/time-stress: tests/time/stress.cpp tests/time/generated.h $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -I. -Iinclude $(WARNINGS) $< $(USE_LIBRARY) -lstdc++ -o $@
