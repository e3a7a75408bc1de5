# libiprof. These folders, whole, are all that it brings into a host.

RUNTIME_FOLDERS := jit-hooks/hooks jit-hooks/emit jit-hooks/plan runtime
EXPORT_FOLDERS  := export/base export/profile export/store export/output

RUNTIME_OBJECTS := $(call objects,$(call sources,$(RUNTIME_FOLDERS)))
EXPORT_OBJECTS  := $(call objects,$(call sources,$(EXPORT_FOLDERS)))
LIBRARY_OBJECTS := $(RUNTIME_OBJECTS) $(EXPORT_OBJECTS)
LIBRARY_LIBS    := -lck

PRODUCTS += $(LIBRARY) $(BUILD)/lib/libiprof.a

ifeq ($(call have,ck libxxhash),)
$(LIBRARY_OBJECTS): no-library
.PHONY: no-library
no-library:
	@echo "libiprof needs pkg-config, libck-dev and libxxhash-dev. Run 'make deps'." >&2 && false
endif

# Emitted hooks reach this with their vector registers unsaved, and the stack at any alignment.
$(call objects,jit-hooks/emit/stack_request.c): private override CFLAGS += -mgeneral-regs-only -fno-sanitize=all

# nodelete: threads that end after dlclose still run our key destructor.
$(LIBRARY): $(LIBRARY_OBJECTS) runtime/exports.map
	$(call link_library,-z nodelete -Xlinker -Bsymbolic-functions $(filter %.o,$^) $(LIBRARY_LIBS))

# One object with only the iprof_* symbols global, so that no internal name meets one of the host's.
$(BUILD)/obj/iprof.o: $(LIBRARY_OBJECTS)
	$(call step,LD) $(CC) -r -nostdlib $^ -o $@ && $(OBJCOPY) --localize-hidden $@

$(BUILD)/lib/libiprof.a: $(BUILD)/obj/iprof.o
	$(ARCHIVE)
