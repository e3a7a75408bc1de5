BENCHES += time

CALLS_BENCHES := $(addprefix $(BUILD)/bin/calls-bench-,plain pg hooks)

$(BUILD)/bin/calls-bench-pg: VARIANT = -pg
$(BUILD)/bin/calls-bench-hooks: VARIANT = -DHOOKS
$(CALLS_BENCHES): bench/time/calls.c $(LIBRARY)
	@mkdir -p $(@D)
	gcc $(SOURCE_FLAGS) -O2 $(VARIANT) $< $(USE_LIBRARY) -o $@

$(BUILD)/bin/sampling-bench: $(call objects,bench/time/sampling.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-time: $(CALLS_BENCHES) $(BUILD)/bin/sampling-bench
	@bench/time/run
