#!/usr/bin/env python3
"""Time a PyTorch convolution, alone and with its gradients; print the seconds of each.

usage: torch_convolutions.py BATCH SIDE INPUTS OUTPUTS FILTER STRIDE DILATION

Each is the median of five rounds, in whichever of the two memory formats is faster.
"""
import statistics
import sys
import timeit

import torch

batch, side, inputs, outputs, size, stride, dilation = map(int, sys.argv[1:])


def seconds(task):
    timer = timeit.Timer(task)
    repeats = max(1, int(0.02 / min(timer.repeat(3, 1))))
    return statistics.median(timer.repeat(5, repeats)) / repeats


def times(layout):
    x, w = (torch.randn(*dims).contiguous(memory_format=layout)
            for dims in [(batch, inputs, side, side), (outputs, inputs, size, size)])

    wanted = [w.requires_grad_(), *([x.requires_grad_()] if inputs > 3 else [])]

    def forward():
        return torch.conv2d(x, w, None, stride, dilation * (size // 2), dilation)

    upstream = torch.randn_like(forward())
    with torch.no_grad():
        alone = seconds(forward)
    return alone, seconds(lambda: torch.autograd.grad(forward(), wanted, upstream))


for pair in zip(times(torch.contiguous_format), times(torch.channels_last)):
    print(min(pair))
