# shellcheck shell=bash
# How to start each row of variants.tsv. $FOLDER/PROGRAM/VARIANT holds what was compiled for it.
# shellcheck source=bench/timing.sh
. bench/timing.sh
FOLDER=$(realpath "$1")
declare -A BASELINE THREAD_COUNTS TOOL ENVIRONMENT OPTIONS

# shellcheck disable=SC2034 # For the scripts that include this one.
while IFS=$'\t' read -r name baseline threads tool environment options; do
    BASELINE[$name]=$baseline THREAD_COUNTS[$name]=$threads TOOL[$name]=$tool
    ENVIRONMENT[$name]=${environment#-} OPTIONS[$name]=${options%-}
done < <(grep -v '^#' bench/programs/variants.tsv)

# start PROGRAM VARIANT ARG... leaves any counts in $SCRATCH/counts.
# shellcheck disable=SC2086 # The table's cells are lists of words.
start() (
    what=$1 how=$2
    shift 2
    rm -rf "$SCRATCH/counts" && mkdir "$SCRATCH/counts"
    cd "$FOLDER/$what/$how"
    export IPROF_OUT=$SCRATCH/counts LLVM_PROFILE_FILE=$SCRATCH/counts/raw
    export GCOV_PREFIX=$SCRATCH/counts GCOV_PREFIX_STRIP=99
    case ${TOOL[$how]} in
    lli) env ${ENVIRONMENT[$how]} iprof-lli --cache cache ${OPTIONS[$how]} "../../$what.bc" "$@" ;;
    valgrind) valgrind --tool=callgrind --callgrind-out-file="$SCRATCH/counts/raw" ../clang/program "$@" ;;
    *) ./program "$@" ;;
    esac 2>"$SCRATCH/stderr" || { cat "$SCRATCH/stderr" >&2 && false; }
)

# counted VARIANT prints the sum of the counts that it last left.
counted() {
    case ${TOOL[$1]} in
    lli) awk -F '\t' 'NR == 1 { while ($++at != "block_runs"); } NR > 1 { print $at }' "$SCRATCH/counts/latest/methods.tsv" ;;
    llc) llvm-profdata show --detailed-summary "$SCRATCH/counts/raw" | sed -n 's/^Total count: //p' ;;
    gcc) gcov-dump -l "$SCRATCH"/counts/*.gcda | sed -En 's/^[^ ]* +[0-9]+: ([0-9 ]*)$/\1/p' ;;
    esac | awk '{ for (i = 1; i <= NF; i++) sum += $i } END { printf "%.0f\n", sum }'
}
