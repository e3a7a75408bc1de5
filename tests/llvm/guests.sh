# shellcheck shell=bash
# Compiles and runs the programs in guests/.
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"
RUN=iprof-out/latest
PATH=$("${LLVM_CONFIG:-llvm-config}" --bindir):$PATH # The clang and tools of the adapter's version.

TARGET=() EMULATOR=() # For another machine's code: the flags of clang, and what runs a program.

# compile FILE FLAG... makes guest.bc.
compile() {
    clang "${TARGET[@]}" -D_GNU_SOURCE -c -emit-llvm -fPIE "${@:2}" "$ROOT/tests/llvm/guests/$1" -o guest.bc
}

entries() {
    total $RUN/methods.tsv entries method "$1"
}

helper_calls() {
    total $RUN/helpers.tsv calls helper "$1"
}

# All those that IPROF_CALLS=1 charged to some stack.
stacked_instructions() {
    iprof export --format folded -o stacks $RUN
    awk '{ n += $NF } END { printf "%.0f\n", n }' stacks
}

# Whether each method's own instructions are those of the stacks that end in it, and only ROOT... begin stacks.
stacks_agree() {
    iprof export --format folded -o stacks $RUN
    same "$(sed 's/^\[estimated\];//; s/[; ].*//' stacks | sort -u | xargs)" "$*"
    same "$(sed 's/.*;//' stacks | awk '{ n[$1] += $2 } END { for (name in n) printf "%s\t%.0f\n", name, n[name] }' | sort)" \
        "$(paste <(cells $RUN/methods.tsv method) <(cells $RUN/methods.tsv instructions) | awk '$2' | sort)"
}

# calls CALLER CALLEE
calls() {
    paste <(cells $RUN/calls.tsv caller) <(cells $RUN/calls.tsv callee) <(cells $RUN/calls.tsv calls) |
        awk -F '\t' -v caller="$1" -v callee="$2" '$1 == caller && $2 == callee { n += $3 } END { print n + 0 }'
}

# oracle FILE.bc ARG... prints how many IR instructions ran, by putting a call before every one of them.
oracle() {
    llvm-dis "$1" -o - | awk '
        /^  [^] ]/ && !/@llvm\.dbg\./ { waiting++ }
        waiting && /^  [^] ]/ && !/ = (phi|landingpad) / { print "  call void @tick(i64 " waiting ")"; waiting = 0 }
        { print }
        END { print "declare void @tick(i64)" }' | llc -O0 -relocation-model=pic -filetype=obj -o oracle.o
    [ -e tick.o ] || clang "${TARGET[@]}" -c "$ROOT/tests/llvm/guests/tick.c"
    clang++ "${TARGET[@]}" oracle.o tick.o -pthread -o oracle
    { "${EMULATOR[@]}" ./oracle "${@:2}" 2>&1 >/dev/null || true; } | awk '/^ticks / { n += $2 } END { printf "%.0f\n", n }'
}
