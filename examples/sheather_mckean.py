"""The three examples of Sheather and McKean (1997), with the published figures beside ours."""

import pandas as pd
import statsmodels.formula.api as smf

import sdrtest

ethanol, athletes = sdrtest.datasets.ethanol(), sdrtest.datasets.athletes()
women, men = athletes[athletes.sex == "f"], athletes[athletes.sex == "m"]
NOX, LBM = "NOx ~ C + E", "lbm ~ ht + wt + rcc"

SAMPLES = {
    "ethanol": (NOX, ethanol, ("0.345", "< 0.0001", "0.0003")),
    "women": (LBM, women, ("0.026", "0.686", "0.005")),
    "women less 1": (LBM, women.drop(women.lbm.idxmax()), ("0.229", "0.836", "0.008")),
    "men": (LBM, men, ("0.017", "0.950", "0.111")),
    "men less 2": (LBM, men.drop(men.lbm.nlargest(2).index), ("0.173", "0.831", "0.108")),
}
rows = {}
for name, (formula, frame, published) in SAMPLES.items():
    quadrant, runs = sdrtest.quadrant_test(formula, frame), sdrtest.runs_test(formula, frame)
    rows[name] = {
        ("SIR", "paper"): published[0],
        ("SIR", "ours"): sdrtest.sir_test(formula, frame, slicing="arc").table.pvalue_normal[1],
        ("quadrant", "paper"): published[1],
        ("quadrant", "ours"): quadrant.nominal_pvalue,
        ("quadrant", "calibrated"): quadrant.pvalue,
        ("runs", "paper"): published[2],
        ("runs", "ours"): runs.nominal_pvalue,
        ("runs", "calibrated"): runs.pvalue,
        ("diagnose", ""): sdrtest.diagnose(formula, frame).pvalue,
    }
print("Tables 1, 3 and 5: p-values for k = 1 against k > 1.")
print("The paper does not say how it broke the athletes' ties, so those digits differ.")
print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.4f}".format))

quadratic = smf.ols("NOx ~ C + E + I(C**2) + I(E**2) + C:E", ethanol).fit()
print(f"\nTable 2: ethanol. Adjusted R^2: paper 84.2%, ours {quadratic.rsquared_adj:.1%}.")
published = [-24.26, 0.22, 56.76, 0.00, -29.79, -0.24]
print(pd.DataFrame({"paper": published, "ours": quadratic.params}).round(2))
print(sdrtest.diagnose(NOX, ethanol).advice)

for title, frame, published in (
    ("Table 4: women", women, [-2.567, 2.958, 1.529, -0.134, -2.744, -1.518, 1.754]),
    ("Table 6: men", men, [-1.072, 1.344, 1.903, 0.544, -1.070, -0.749, 0.997]),
):
    fit = sdrtest.rank_regression("lbm ~ (ht + wt + rcc)**2", frame)
    print(f"\n{title}. t-ratios of the rank regression.")
    print(pd.DataFrame({"paper": published, "ours": fit.tvalues}).round(3))
    print(sdrtest.diagnose(LBM, frame).advice)
    print(sdrtest.audit(LBM, frame, slicing="arc").verdict)
