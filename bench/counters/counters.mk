BENCHES += counters

bench-counters: $(BUILD)/bin/bench-counters
	@bench/counters/run

$(BUILD)/bin/bench-counters: $(BUILD)/obj/bench/counters/counters.o $(BUILD)/obj/command.a $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(COMMAND_LIBS) $(LIBRARY_LIBS) -lm -o $@
