BENCHES += runtime

$(BUILD)/bin/runtime_bench: $(call objects,bench/runtime/runtime.c) $(LIBRARY)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-runtime: $(BUILD)/bin/runtime_bench
	@bench/runtime/run
