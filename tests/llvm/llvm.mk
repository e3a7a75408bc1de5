# The tests run the benchmark's programs, and modules_host is a JIT of its own.

TEST_NEEDS += $(patsubst bench/programs/%.c,$(BUILD)/bench/programs/%.bc,$(wildcard bench/programs/*.c))

$(BUILD)/obj/tests/llvm/%.o: SOURCE_FLAGS += -isystem $(LLVM_INCLUDEDIR)
$(BUILD)/bin/modules_host: $(LLVM_LIBRARY)
$(BUILD)/bin/modules_host: private TEST_LIBS += -liprof-llvm $(LLVM_LIBS)
