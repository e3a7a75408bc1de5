# Draws means.tsv, in the working folder: one bar for each variant and number of threads.
set datafile separator tab
stats 'means.tsv' skip 1 using 3 nooutput
set terminal pngcairo size 900, 130 + 20 * STATS_records font 'DejaVu Sans,10' noenhanced
set output 'programs.png'
set title 'Time with counting, against the same code without (geometric mean of real programs)'
set logscale x
set xrange [1:STATS_max * 6]
set yrange [STATS_records - 0.3:-0.7]
set xtics (1, 2, 5, 10, 20, 50, 100, 200) format '%gx' nomirror
set ytics scale 0
set grid xtics
set border 3
set style fill solid noborder
unset key

name(variant, threads) = sprintf('%s, %d thread%s', variant, threads, threads > 1 ? 's' : '')
colour(variant) = variant[1:5] eq 'iprof' ? 0x1f77b4 : 0xa0a0a0
note(slowdown, lost) = sprintf('%.2fx', slowdown) . (lost > 0 ? sprintf(', loses %.0f%% of counts', lost) : '')

plot 'means.tsv' skip 1 using 3:0:(1):3:($0 - 0.38):($0 + 0.38):(colour(strcol(2))):ytic(name(strcol(2), $1)) \
         with boxxyerror linecolor rgb variable, \
     '' skip 1 using 3:0:(note($3, $4)) with labels left offset 0.5, 0
