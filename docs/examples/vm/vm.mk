# The example VM, and `make demo`.

EXAMPLE_VM  := $(BUILD)/bin/example-vm
DEMO_OUT    := $(BUILD)/demo
PRODUCTS    += $(EXAMPLE_VM)

$(EXAMPLE_VM): $(call objects,$(wildcard docs/examples/vm/*.c)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(USE_LIBRARY) -o $@

.PHONY: demo
demo: $(EXAMPLE_VM) $(BUILD)/bin/iprof
	@rm -rf $(DEMO_OUT)
	IPROF=1 IPROF_OUT=$(DEMO_OUT) $(EXAMPLE_VM) docs/examples/vm/demo.tiny
	gnuplot $(DEMO_OUT)/latest/plot.gp
	$(COMMAND) report $(DEMO_OUT)/latest
	@echo "The charts are in $(DEMO_OUT)/latest:" $$(cd $(DEMO_OUT)/latest && echo *.png)
