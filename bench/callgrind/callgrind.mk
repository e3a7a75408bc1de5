BENCHES += callgrind

bench-callgrind: $(BUILD)/bench/cc1.callgrind
	bench/callgrind/run.sh $<

# GCC's compiler proper, at work on one of zlib's examples.
$(BUILD)/bench/cc1.callgrind:
	@mkdir -p $(@D)
	gcc -E /usr/share/doc/zlib1g-dev/examples/gzlog.c -o $(@D)/gzlog.i
	valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=$@ \
	    "$$(gcc -print-prog-name=cc1)" -quiet -O3 -g $(@D)/gzlog.i -o $(@D)/gzlog.s
