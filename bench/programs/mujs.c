/* MuJS: start a JavaScript engine, and run closures, prototypes, strings, regular expressions and exceptions.
 */
#include <mujs.h>

#include "bench/programs/driver.h"

static const char script[] =
    "function Tree(key) { this.key = key; this.left = this.right = null; }\n"
    "Tree.prototype.add = function (key) { var side = key < this.key ? 'left' : 'right';\n"
    "  if (this[side]) this[side].add(key); else this[side] = new Tree(key); };\n"
    "Tree.prototype.each = function (visit) { if (this.left) this.left.each(visit); visit(this.key);\n"
    "  if (this.right) this.right.each(visit); };\n"
    "var tree = new Tree(500), words = [], sum = 0;\n"
    "for (var i = 0; i < 250; i++) tree.add(i * 7919 % 1009);\n"
    "tree.each(function (key) { words.push('w' + key); });\n"
    "words.join(' ').replace(/w(\\d)\\d*5\\b/g, '$1').split(' ').forEach(function (word) {\n"
    "  try { if (word.length == 1) throw new RangeError(word); sum += word.charCodeAt(1); }\n"
    "  catch (e) { sum += e.message.length; }\n"
    "});\n"
    "for (var i = 0; i < 2000; i++) sum = (sum * 3 + (i & 5 ? i : -i)) % 1000003;\n"
    "sum + JSON.parse(JSON.stringify(tree)).key;\n";

static void prepare(void)
{
}

static uint64_t run_round(void)
{
    js_State *state = js_newstate(NULL, NULL, 0);

    js_loadstring(state, "script", script);
    js_pushundefined(state);
    js_call(state, 0);

    uint64_t result = js_touint32(state, -1);

    js_freestate(state);
    return result;
}
