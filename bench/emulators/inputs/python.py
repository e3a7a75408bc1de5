"""Calls, regular expressions, sorting and JSON."""
import collections
import json
import re


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


words = collections.Counter(re.sub(r"\d$", "", f"w{i * 7919 % 5003}") for i in range(300_000))
rows = sorted(({"key": i * 7919 % 10007} for i in range(200_000)), key=lambda row: row["key"])
print(fib(30), len(words), len(json.loads(json.dumps(rows))))
