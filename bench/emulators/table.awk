# Turns rows of "GUEST THREADS WAY SECONDS" into ratios of the shortest times, and their geometric means.

function cell(column, row, top, bottom,    ratio) {
    if (!((row, top) in time))
        return sprintf("%10s", "-")
    ratio = time[row, top] / time[row, bottom]
    logs[threads[row], column] += log(ratio)
    counts[threads[row], column]++
    return sprintf("%9.2fx", ratio)
}

function mean(key) {
    return key in counts ? sprintf("%9.2fx", exp(logs[key] / counts[key])) : sprintf("%10s", "-")
}

{
    row = sprintf("%-18s %7d", $1, $2)
    if (!(row in threads))
        rows[++row_count] = row
    threads[row] = $2
    if (!((row, $3) in time) || $4 < time[row, $3])
        time[row, $3] = $4
}

END {
    columns = split("empty/plain iprof/plain arcs/plain faults/plain atomic/iprof callgrind/arcs", ratios, " ")
    print "                           --------- time / QEMU without a plugin --  ---- iprof is faster than"
    print "guest              threads     empty  arcs=off   arcs=on faults=on    atomic Callgrind  inline adds lose"
    for (r = 1; r <= row_count; r++) {
        printf "%s", rows[r]
        for (c = 1; c <= columns; c++) {
            split(ratios[c], ways, "/")
            printf "%s", cell(c, rows[r], ways[1], ways[2])
        }
        print (rows[r], "lost") in time ? sprintf("%17d%%", time[rows[r], "lost"]) : ""
    }
    for (n = 1; n <= 64; n++)
        if ((n, 1) in counts) {
            printf "%-18s %7d", "geometric mean", n
            for (c = 1; c <= columns; c++)
                printf "%s", mean(n SUBSEP c)
            print ""
        }
    print "Targets: arcs=off at most 1.3x; on 2 threads at least 3x faster than atomic; 2x faster than Callgrind."
}
