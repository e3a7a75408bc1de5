# Each folder here defines a bench-NAME target, which prints ratios against a peer timed in the same run.

.PHONY: bench $(BENCHES:%=bench-%)
bench:
	@for name in $(BENCHES); do $(MAKE) --no-print-directory bench-$$name || exit; done

$(BENCHES:%=bench-%): export BUILD := $(BUILD)
$(BENCHES:%=bench-%): export PATH := $(abspath $(BUILD))/bin:$(PATH)
$(BENCHES:%=bench-%): products
