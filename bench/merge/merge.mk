BENCHES += merge

$(BUILD)/bin/merge-bench: $(call objects,bench/merge/profiles.c) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBRARY_LIBS) -o $@

bench-merge: $(BUILD)/bin/merge-bench
	@bench/merge/run
