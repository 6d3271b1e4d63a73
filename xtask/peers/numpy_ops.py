#!/usr/bin/env python3
"""Time a NumPy expression at several sizes; print the seconds of each, one to a line.

usage: numpy_ops.py EXPRESSION ROWS,COLUMNS...

The operands are those of xtask/src/bench/ops.rs, and so is the method: the median of five rounds.
"""
import statistics
import sys
import timeit

import numpy as np


def softmax(x, axis):
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


for size in sys.argv[2:]:
    rows, columns = map(int, size.split(","))
    random = np.random.default_rng(0)

    def floats(*shape):
        return random.random(shape, np.float32)

    side = min(16, rows)
    names = {"np": np, "softmax": softmax, "a": floats(rows, columns), "b": floats(rows, columns),
             "row": floats(columns), "column": floats(rows, 1), "ids": random.integers(rows, size=rows),
             "stack": floats(rows * columns // side**2, side, side)}
    timer, repeats = timeit.Timer(sys.argv[1], globals=names), min(max(2_000_000 // (rows * columns), 1), 5000)
    print(statistics.median(timer.repeat(6, repeats)[1:]) / repeats)
