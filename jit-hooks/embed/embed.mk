# iprof_embed.h, and the functions' forms under IPROF_DISABLE. Both follow from the public headers.

PUBLIC_HEADERS  := $(wildcard include/iprof/*.h)
ADAPTER_HEADERS := include/iprof/llvm.h include/iprof/unicorn.h
LIBRARY_HEADERS := include/iprof/iprof.h $(filter-out %/iprof.h $(ADAPTER_HEADERS),$(PUBLIC_HEADERS))
EMBED_HEADER    := $(BUILD)/include/iprof_embed.h
GENERATE        := jit-hooks/embed/generate

PRODUCTS   += $(EMBED_HEADER)
LINT_FLAGS += -isystem $(BUILD)/include

$(EMBED_HEADER): $(LIBRARY_HEADERS) $(wildcard include/iprof/abi/*.h jit-hooks/embed/*)
	$(call step,GEN) $(GENERATE) embed $(LIBRARY_HEADERS) >$@

# include/iprof/disabled/ is kept in the tree, so that include/ serves IPROF_DISABLE with nothing built.
.PHONY: format-disabled lint-disabled
format: format-disabled
format-disabled:
	@for header in $(PUBLIC_HEADERS); do $(GENERATE) disabled $$header >include/iprof/disabled/$${header##*/}; done

lint-layout: lint-disabled
lint-disabled:
	@for header in $(PUBLIC_HEADERS); do $(GENERATE) disabled $$header | diff include/iprof/disabled/$${header##*/} - || \
	    { echo "'make format' mends these." >&2 && exit 1; }; done
