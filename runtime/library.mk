# libiprof: the hooks, the runtime, and the part of export/ that they reach.

EXPORT_SOURCES  := $(sort $(shell find $(addprefix export/,base profile store output) -name '*.c'))
RUNTIME_SOURCES := $(filter-out runtime/sampler/$(if $(call have,libunwind),no_)unwinder.c, \
                       $(wildcard $(addsuffix /*.[cS],jit-hooks/hooks jit-hooks/emit jit-hooks/plan runtime/*)))
RUNTIME_OBJECTS := $(call objects,$(RUNTIME_SOURCES))
EXPORT_ARCHIVE  := $(BUILD)/obj/export.a
LIBRARY_LIBS    := -lck

PRODUCTS += $(LIBRARY) $(BUILD)/lib/libiprof.a

ifeq ($(call have,ck libxxhash),)
$(RUNTIME_OBJECTS): no-library
.PHONY: no-library
no-library:
	@echo "libiprof needs pkg-config, libck-dev and libxxhash-dev. Run 'make deps'." >&2 && false
endif

$(EXPORT_ARCHIVE): $(call objects,$(EXPORT_SOURCES))
	rm -f $@
	$(AR) qcs $@ $^

# nodelete: threads that end after dlclose still run our key destructor.
$(LIBRARY): $(RUNTIME_OBJECTS) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete,-z,now,-Bsymbolic-functions \
	    $(if $(SANITIZE),,-Wl,-z,defs) $^ $(LIBRARY_LIBS) -o $@.$(VERSION)
	ln -sf libiprof.so.$(VERSION) $(@D)/$(SONAME)
	ln -sf $(SONAME) $@

# One object with only the iprof_* symbols global, so that no internal name meets one of the host's.
$(BUILD)/lib/libiprof.a: $(RUNTIME_OBJECTS) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $(BUILD)/obj/iprof.o
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/iprof.o
	rm -f $@
	$(AR) qcs $@ $(BUILD)/obj/iprof.o
