"""Times pandas reading a table and scikit-learn fitting its default MLP: tables.py FILE TARGET TASK."""

import json
import statistics
import sys
import timeit
import warnings

import pandas
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

warnings.simplefilter("ignore", ConvergenceWarning)
path, target, task = sys.argv[1:]
read_seconds = statistics.median(timeit.repeat(lambda: pandas.read_csv(path), number=1, repeat=9))

table = pandas.read_csv(path, na_values="?")
targets = table.pop(target)
numbers = table.select_dtypes("number").columns
features = make_column_transformer(
    (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
    remainder=OneHotEncoder(sparse_output=False),
).fit_transform(table)
if task == "classification":
    model = MLPClassifier(random_state=0)
else:
    model = TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler())
fit_seconds = timeit.timeit(lambda: model.fit(features, targets), number=1)
print(json.dumps({"read_seconds": read_seconds, "fit_seconds": fit_seconds}))
