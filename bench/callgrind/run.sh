#!/usr/bin/env bash
# Reading a large Callgrind file, and how each export grows with its input.
# A second argument, "read" or "export", runs only that half.
. bench/timing.sh
real=$1

# invent FUNCTIONS prints a profile in which each function has 20 lines and calls three others, some recursively.
invent() {
    awk -v n="$1" 'BEGIN {
        srand(1)
        print "events: Ir Dr"
        for (f = 0; f < n; f++) {
            printf "fl=file%d.c\nfn=function%d\n", f / 20, f
            for (line = 1; line <= 20; line++)
                print line, int(rand() * 1000), int(rand() * 100)
            for (call = 1; call <= 3; call++) {
                to = call == 3 && f % 50 == 0 ? int(f / 2) : f + 1 + int(rand() * (n - f))
                if (to < n)
                    printf "cfi=file%d.c\ncfn=function%d\ncalls=%d 1\n%d %d\n", to / 20, to, 1 + rand() * 9, call, rand() * 10000
            }
        }
    }'
}

# export_as FORMAT PROFILE [WRAPPER...]
export_as() {
    "${@:3}" iprof export --format "$1" -o "$SCRATCH/$1.$EPOCHREALTIME" "$2"
}

peak_kib() {
    export_as "$@" env time -f %M -o "$SCRATCH/peak" >/dev/null 2>&1
    cat "$SCRATCH/peak"
}

if [ "${2-read}" = read ]; then
    peer=$(best 2 callgrind_annotate --auto=no "$real")
    ratio "callgrind_annotate / iprof report, on $(($(stat -c %s "$real") / 1000000)) MB from cc1" \
        "$peer" "$(best 5 iprof report "$real")" 'at least 40'
    ratio "callgrind_annotate / iprof report --inclusive" "$peer" "$(best 5 iprof report --inclusive "$real")"
fi

if [ "${2-export}" = export ]; then
    small=$SCRATCH/small large=$SCRATCH/large
    invent 4000 >"$small"
    invent 40000 >"$large"
    for format in tsv callgrind gmon pprof folded dot; do
        ratio "export --format $format, 10x the input: time" \
            "$(best 3 export_as $format "$large")" "$(best 3 export_as $format "$small")" 'at most 12'
        ratio "export --format $format, 10x the input: memory" \
            "$(peak_kib $format "$large")" "$(peak_kib $format "$small")" 'at most 12'
    done
fi
