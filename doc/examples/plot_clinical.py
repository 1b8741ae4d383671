"""
=====================================
Validating a risk model in four sites
=====================================

Develop a model of the risk of pancreatitis after an endoscopic procedure, and get what
a TRIPOD+AI report needs: discrimination, calibration, net benefit, stability, and the
differences between centres. :ref:`risk_models` explains each step.

The data are those of a trial of indomethacin in 602 patients (Elmunzer et al. 2012),
from the R package medicaldata, under the
:download:`MIT licence </examples/data/pancreatitis.LICENSE>`. To run the example, put
:download:`pancreatitis.csv </examples/data/pancreatitis.csv>` in a folder ``data``
beside it.
"""

# %%
# The data
# --------

from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut

from sklearn_evalkit import Bootstrap, evaluate, stats

folder = Path(globals().get("__file__", "")).parent  # a notebook has no __file__
trial = pd.read_csv(folder / "data" / "pancreatitis.csv")
X = pd.get_dummies(trial.drop(columns=["site", "pancreatitis"]), drop_first=True)
y, site = trial["pancreatitis"], trial["site"]
trial.head()

# %%
# Development, with internal validation
# -------------------------------------
# The model is fitted on all the patients, and again on each of 200 resamples. Any
# imputation or tuning belongs inside the model, so that it is repeated too. The calls
# that follow reuse these fits.

model = {"logistic": LogisticRegression(solver="newton-cholesky")}
cv = Bootstrap(200, stratify=False, random_state=0)
internal = evaluate(model, X, y, cv=cv, pos_label="yes", random_state=0)
measures = ["roc_auc", "scaled_brier", "calibration_slope", "oe_ratio"]
internal.summary(measures, method="optimism")

# %%
# Calibration
# -----------
# Discrimination is modest, and a slope under 1 says that the risks are somewhat too
# extreme. With 79 events, the band is wide wherever the risk is high.

display = internal.calibration().plot()

# %%
# Would acting on it help?
# ------------------------
# The model beats both treating all and treating none from a threshold of about 10% to
# one of about 25%, although its confidence band includes zero over most of that range.

display = internal.decision_curve().plot()

# %%
# Suppose that a risk of 15% had been chosen beforehand as the one at which to act.

internal.at_threshold(0.15).summary()

# %%
# Another sample of patients would have given many of them a different risk, and some of
# them a different decision.

display = internal.instability(threshold=0.15).plot()

# %%
# Does it carry over to a new site?
# ---------------------------------
# Each site is left out in turn. One has no event and so no AUC: it is listed with a
# note. The three others are too few for a meta-analysis, so no pooled AUC is printed.

by_site = evaluate(model, X, y, cv=LeaveOneGroupOut(), groups=site, pos_label="yes")
auc = by_site.by(site, "roc_auc")
auc

# %%

display = auc.plot()

# %%
# How large must an external validation be?
# -----------------------------------------

stats.validation_size(0.13, auc=0.65, threshold=0.15)
