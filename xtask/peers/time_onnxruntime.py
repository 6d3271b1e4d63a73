"""Times ONNX Runtime on one export: `time_onnxruntime.py MODEL INPUT THREADS SIZE...`

The input is a file of little-endian f32s. Prints one JSON line.
"""

import json
import statistics
import sys
import time
import timeit

import numpy as np
import onnxruntime

ROUND_SECONDS = 0.02
ROUNDS = 15


def microseconds(session, binding):
    """The median, over rounds, of the time of a call."""
    began, calls = time.perf_counter(), 0
    while time.perf_counter() - began < ROUND_SECONDS:
        session.run_with_iobinding(binding)
        calls += 1
    names = {"run": session.run_with_iobinding, "binding": binding}
    return statistics.median(timeit.repeat("run(binding)", globals=names, number=calls, repeat=ROUNDS)) / calls * 1e6


def main(path, input_path, threads, *dims):
    """With every optimization, the batch size fixed, and the input and output bound beforehand."""
    rows = np.fromfile(input_path, "<f4").reshape([int(size) for size in dims])
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(threads)
    options.add_free_dimension_override_by_name("batch", len(rows))
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (source,), (target,) = session.get_inputs(), session.get_outputs()

    given = onnxruntime.OrtValue.ortvalue_from_numpy(rows)
    output = onnxruntime.OrtValue.ortvalue_from_shape_and_type(target.shape, np.float32)
    binding = session.io_binding()
    binding.bind_ortvalue_input(source.name, given)
    binding.bind_ortvalue_output(target.name, output)
    timing = microseconds(session, binding)
    print(json.dumps({"peer": "onnxruntime", "microseconds": timing, "output": output.numpy().ravel().tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
