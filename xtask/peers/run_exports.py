"""Checks each export that `cargo xtask onnx` lists, runs it in ONNX Runtime and prints what came of it."""

import json
import sys

import numpy as np
import onnx
import onnxruntime


def decoded(array):
    parse = {"object": str, "float32": float, "float64": float}.get(array["dtype"], int)
    return np.array([parse(text) for text in array["elements"]], array["dtype"]).reshape(array["dims"])


def encoded(array):
    elements = array.astype(int) if array.dtype == bool else array
    return {"dtype": array.dtype.name, "dims": array.shape, "elements": list(map(str, elements.ravel().tolist()))}


def attempt(job, *arguments):
    try:
        return {"done": job(*arguments)}
    except Exception as error:  # ONNX Runtime's errors share no other base.
        return {"failed": str(error)}


def call(session, inputs):
    outputs = session.run(None, {name: decoded(array) for name, array in inputs})
    return [(port.name, encoded(array)) for port, array in zip(session.get_outputs(), outputs)]


def trial(entry):
    onnx.checker.check_model(entry["path"], full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # Some calls are meant to fail.
    session = onnxruntime.InferenceSession(entry["path"], options, providers=["CPUExecutionProvider"])
    return [attempt(call, session, inputs) for inputs in entry["calls"]]


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as entries:
        for entry in json.load(entries):
            print(json.dumps(attempt(trial, entry)))
