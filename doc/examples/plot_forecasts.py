"""
====================
Forecasts of a panel
====================

Does boosting forecast next week's ridership better than a linear model? The data are
the daily entries at four stations of Chicago's "L" from 2013 to 2015, from Kuhn and
Johnson's *Feature Engineering and Selection*, by way of the R package modeldata (MIT
licence). This example needs pandas and matplotlib, and reads
:download:`chicago_ridership.csv </examples/data/chicago_ridership.csv>`.
"""

# %%
# One row for each station and day
# --------------------------------
# The features are the entries on the same weekday of the last four weeks.

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

from sklearn_evalkit import ForwardCV, evaluate

days = pd.read_csv("data/chicago_ridership.csv", index_col=0, parse_dates=True)
weeks = {f"{n} weeks ago": days.shift(7 * n).stack() for n in range(5)}
X = pd.DataFrame(weeks).dropna()
y, dates = X.pop("0 weeks ago"), X.index.get_level_values("date")

# %%
# Train on the past, test on what follows
# ---------------------------------------
# The dates keep a day's four rows together. A forecast is made seven days ahead, so
# the six days before each test set are left out.

boosting = HistGradientBoostingRegressor(loss="absolute_error", max_iter=50)
models = {"boosting": boosting, "ridge": Ridge()}
found = evaluate(models, X, y, cv=ForwardCV(gap=6), groups=dates, random_state=0)
print(found.summary("mae"))

# %%
# Is the difference more than luck?
# ---------------------------------

difference = found.compare("boosting", "ridge", "mae")
print(difference)
display = difference.plot_over_time()

# %%
# How good are the prediction intervals?
# --------------------------------------
# A planner also needs a range. Each model below predicts the 10% and 90% quantiles, so
# its interval should contain the true value on 80% of the days. One fits each quantile
# by boosting; the other adds the quantiles of its training errors to the ridge
# forecast, and so gives every day the same width.


class BoostedRange(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        quantile = clone(boosting).set_params(loss="quantile", max_iter=30)
        self.models_ = [
            clone(quantile).set_params(quantile=q).fit(X, y) for q in LEVELS
        ]
        return self

    def predict(self, X):
        return np.sort(np.column_stack([model.predict(X) for model in self.models_]))


class RidgeRange(Ridge):
    def fit(self, X, y):
        super().fit(X, y)
        self.offsets_ = np.quantile(y - super().predict(X), LEVELS)
        return self

    def predict(self, X):
        return super().predict(X)[:, None] + self.offsets_


LEVELS = [0.1, 0.9]
models = {"boosting": BoostedRange(), "ridge": RidgeRange()}
ranges = evaluate(
    models, X, y, cv=ForwardCV(gap=6), groups=dates, quantiles=LEVELS, random_state=0
)
print(ranges.summary())

# %%
# The interval score weighs the width against the misses, so it is the one to compare
# by. Coverage that is right overall can still be too low on some kinds of day.

print(ranges.compare("boosting", "ridge", "interval_score"))
kind_of_day = np.where(dates.dayofweek < 5, "weekday", "weekend")
print(ranges.by(kind_of_day, "coverage", model="ridge"))
