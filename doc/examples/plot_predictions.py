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
# Name its columns. With ``run``, the intervals allow for the seeds. One artist's works
# resemble each other, as one user's requests do, so with ``group`` they count artists.

columns = {"model": "model", "run": "seed", "item": "work", "group": "artist"}
runs = Evaluation.from_frame(table, **columns, truth="kind", prediction="predicted")
runs.summary("macro_f")

# %%
# A leaderboard
# -------------
# Each line spans the places that the model may truly hold. None is settled.

runs.compare_all("macro_f").plot_leaderboard()

# %%
# More seeds, or more data?
# -------------------------
# The comparison says where its uncertainty comes from. Here it is mostly the items.

result = runs.compare("characters", "forest", "macro_f")
result

# %%
# These 281 artists would probably show a difference of the first size. The second
# number is how many artists it would take to show one of 0.05.

result.detectable_difference(), result.samples_needed(0.05)
