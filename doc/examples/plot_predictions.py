"""
==========================
Predictions from elsewhere
==========================

Four models have labelled one test set, each with several seeds. Which is best, and is
the test set large enough to tell?

They guess the kind of an artwork (print, photograph, painting, film or other) from its
title. Nothing here fits them, so they could as well be neural networks or language
models. The works are in Tate's collection, whose metadata (CC0) we modified. This
example needs pandas.
"""

# %%
# One long table
# --------------
# It has a row for each model, seed and work.

import pandas as pd

from sklearn_evalkit import Evaluation

table = pd.read_csv("data/tate_predictions.csv.gz")

# %%
# Say which column holds what. With ``run``, the intervals include the variation between
# seeds. Works by one artist resemble each other, so ``group`` makes the artists, rather
# than the works, the independent units.

columns = {"model": "model", "run": "seed", "item": "work", "group": "artist"}
runs = Evaluation.from_frame(table, **columns, truth="kind", prediction="predicted")
runs.summary("macro_f")

# %%
# A leaderboard
# -------------
# Each line is a confidence interval for a model's true rank. No rank is certain.

display = runs.compare_all("macro_f").plot_leaderboard()

# %%
# More seeds, or more data?
# -------------------------
# The comparison says where its uncertainty comes from. Here it is mostly the items.

result = runs.compare("characters", "forest", "macro_f")
result

# %%
# The first number is the smallest difference that these 281 artists would detect with
# 80% power. The second is how many artists it would take to detect a difference of
# 0.05.

result.detectable_difference(), result.samples_needed(0.05)
