BENCHES += export

$(BUILD)/bin/export-bench: $(call objects,bench/export/host.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-export: $(BUILD)/bin/export-bench
	@bench/export/run
