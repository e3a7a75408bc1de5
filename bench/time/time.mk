BENCHES += time

CALLS_BENCHES := $(addprefix $(BUILD)/bin/calls-bench-,plain pg inline called)

$(BUILD)/bin/calls-bench-pg: VARIANT = -pg
$(BUILD)/bin/calls-bench-inline: VARIANT = -DINLINE_HOOKS
$(BUILD)/bin/calls-bench-called: VARIANT = -DCALLED_HOOKS
$(CALLS_BENCHES): bench/time/calls.c $(LIBRARY)
	@mkdir -p $(@D)
	gcc $(SOURCE_FLAGS) -O2 $(VARIANT) $< $(USE_LIBRARY) -o $@

$(BUILD)/bin/sampling-bench: $(call objects,bench/time/sampling.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-time: $(CALLS_BENCHES) $(BUILD)/bin/sampling-bench
	@bench/time/run
