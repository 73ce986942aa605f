"""Shaker and Prendergast's pen digits: summary plots (Figure 5) and the SVM study (Figure 6).

The data are the 1,499 zeros and eights in the training set of Alpaydin and Alimoglu's "Pen-Based
Recognition of Handwritten Digits" (UCI), as a CSV file with 16 predictors and a column `digit`.
It needs the extra `sklearn`.
"""

import argparse

import pandas as pd
from matplotlib.figure import Figure
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sdrtest

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", help="the CSV file")
parser.add_argument("--splits", type=int, default=500)
parser.add_argument("--figure", help="where to save the summary plots")
args = parser.parse_args()

data = pd.read_csv(args.path).query("digit in (0, 8)")
X, y = data.drop(columns="digit"), data["digit"]
METHODS = ("sir", "save", "save|sir", "sir+save")

print("Paper: one direction cannot separate the two digits.")
# The paper keeps every row, so that is the run to compare with.
print("Ours: ", sdrtest.decide(X, y, screen=False).verdict)
print("With the default screen:", sdrtest.decide(X, y).verdict)
if args.figure:
    figure = Figure((9, 7), layout="constrained")
    for method, ax in zip(METHODS, figure.subplots(2, 2).flat, strict=True):
        sdrtest.fit(X, y, method=method, k=2).plot(ax=ax).set_title(method.upper(), loc="left")
    figure.savefig(args.figure)

rates = {}
for n in (200, 100, 60, 40):
    splits = StratifiedShuffleSplit(args.splits, train_size=n, random_state=0)
    for method in METHODS:
        # gamma = 1 / 2 on standardised inputs is the radial kernel that R's e1071 uses by default.
        model = make_pipeline(sdrtest.SDRTransformer(2, method=method), SVC(gamma="auto"))
        scores = cross_val_score(model, X, y, cv=splits)
        rates[n, method.upper()] = {"mean": scores.mean(), "sd": scores.std()}
print(
    "\nFigure 6: classification rates, by training size. The paper gives box plots only, and finds"
)
print("SAVE|SIR and SIR+SAVE best at every size, SIR worst in general, and SAVE the most variable")
print("at 60 and 40.")
print(pd.DataFrame(rates).T.unstack().round(3).to_string())
