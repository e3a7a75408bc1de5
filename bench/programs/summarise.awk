# Reads: program threads variant baseline seconds rounds lost compile_seconds code_bytes outside_seconds
# A slowdown is the ratio of two best times, since interference only adds. Its spread is the interquartile range.

function quantile(key, share,    at, below) {
    at = 1 + share * (runs[key] - 1)
    below = int(at)
    return sample[key, below] + (at - below) * (sample[key, below + 1] - sample[key, below])
}

function mean(group, what) {
    return size[group] ? exp(logs[group, what] / size[group]) : 0
}

function shown(format, value) {
    return value ? sprintf(format, value) : "-"
}

function pool(group) {
    size[group]++
    logs[group, "slowdown"] += log(slowdown)
    logs[group, "growth"] += log(growth)
    logs[group, "compile"] += log(compile)
    spreads[group] += spread
    added[group] += added_ms
    losses[group] += lost[key]
    if (slowdown > worst[group]) {
        worst[group] = slowdown
        worst_program[group] = part[1]
    }
}

{
    key = $1 SUBSEP $2 SUBSEP $3
    if (!(key in runs) && $3 != $4)
        order[++keys] = key
    for (i = ++runs[key]; i > 1 && sample[key, i - 1] > $5 / $6; i--)
        sample[key, i] = sample[key, i - 1]
    sample[key, i] = $5 / $6
    baseline[key] = $1 SUBSEP $2 SUBSEP $4
    lost[key] = $7
    seconds[key] = $8
    bytes[key] = $9
    outside[key] = $10
}

END {
    print "program\tset\tthreads\tvariant\tslowdown\tspread_percent\tlost_percent\tcode_growth\tcompile_time\tstart_and_export_ms" >tsv
    for (k = 1; k <= keys; k++) {
        key = order[k]
        split(key, part, SUBSEP)
        set = index(held_out, " " part[1] " ") ? "held out" : "tuned on"
        slowdown = quantile(key, 0) / quantile(baseline[key], 0)
        spread = 100 * (quantile(key, 0.75) - quantile(key, 0.25)) / quantile(key, 0.5)
        growth = bytes[key] ? bytes[key] / bytes[baseline[key]] : 1
        compile = seconds[key] ? seconds[key] / seconds[baseline[key]] : 1
        added_ms = 1000 * (outside[key] - outside[baseline[key]])
        printf "%s\t%s\t%d\t%s\t%.3f\t%.1f\t%.2f\t%.3f\t%.3f\t%.1f\n", part[1], set, part[2], part[3], slowdown, spread,
            100 * lost[key], growth, compile, added_ms >tsv
        row = part[2] SUBSEP part[3]
        if (!size[row])
            rows[++row_count] = row
        pool(row)
        pool(row SUBSEP set)
        if (index(large, " " part[1] " "))
            pool(row SUBSEP "large")
    }

    format = "%7s  %-15s %8s %8s %8s %8s %7s %8s %-9s %6s %6s %8s %16s\n"
    print "Time against the same compiler's code without counting (geometric means)"
    printf format, "threads", "variant", "all", "tuned on", "held out", "large", "spread", "worst", "", "lost", "code", "compile",
        "start and export"
    print "threads\tvariant\tslowdown\tlost_percent" >means
    for (r = 1; r <= row_count; r++) {
        row = rows[r]
        split(row, part, SUBSEP)
        printf format, part[1], part[2], shown("%.3fx", mean(row, "slowdown")),
            shown("%.3fx", mean(row SUBSEP "tuned on", "slowdown")),
            shown("%.3fx", mean(row SUBSEP "held out", "slowdown")), shown("%.3fx", mean(row SUBSEP "large", "slowdown")),
            sprintf("%.1f%%", spreads[row] / size[row]),
            shown("%.3fx", worst[row]), worst_program[row],
            losses[row] ? sprintf("%.1f%%", 100 * losses[row] / size[row]) : "0",
            shown("%.2fx", mean(row, "growth")), shown("%.2fx", mean(row, "compile")),
            sprintf("%+.0f ms", added[row] / size[row])
        printf "%d\t%s\t%.3f\t%.1f\n", part[1], part[2], mean(row, "slowdown"), 100 * losses[row] / size[row] >means
    }
}
