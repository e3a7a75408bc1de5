// @ts-check
// Calls, strings, maps, sorting and JSON.

/** @type {(n: number) => number} */
const fib = n => (n < 2 ? n : fib(n - 1) + fib(n - 2));

/** @type {(count: number) => number} */
function countWords(count) {
    const seen = new Map();
    for (let i = 0; i < count; i++) {
        const word = "w" + ((i * 7919) % 5003);
        seen.set(word, (seen.get(word) ?? 0) + 1);
    }
    return seen.size;
}

/** @type {(count: number) => number} */
function sortRows(count) {
    const rows = Array.from({ length: count }, (_, i) => ({ key: (i * 7919) % 10007 }));
    return JSON.parse(JSON.stringify(rows.sort((a, b) => a.key - b.key))).length;
}

console.log(fib(35), countWords(2000000), sortRows(200000));
