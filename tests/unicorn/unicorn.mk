TEST_NEEDS += firmware

$(BUILD)/tests/unicorn/stops_test: $(call objects,$(wildcard jit-hooks/adapters/unicorn/*.c jit-hooks/adapters/guest/*.c))
$(BUILD)/tests/unicorn/stops_test: TEST_LIBS += -lunicorn -lcapstone -lelf

$(BUILD)/bin/tracer_host: TEST_LIBS += -Wl,--no-as-needed -liprof-unicorn -lunicorn
$(BUILD)/bin/tracer_host: | $(BUILD)/lib/libiprof-unicorn.so
