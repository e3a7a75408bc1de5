BENCHES += hooks

$(BUILD)/lib/libempty-hook.so: $(call objects,bench/hooks/empty.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@

$(BUILD)/bin/hooks-bench: $(call objects,bench/hooks/hooks.c) $(BUILD)/lib/libempty-hook.so $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< $(USE_LIBRARY) -lempty-hook -o $@

bench-hooks: $(BUILD)/bin/hooks-bench
	@bench/hooks/run
