"""
=========================================================
A methods paper: from a results file to diagram and table
=========================================================

A long file of published results, with a row for each classifier, data set and resample,
becomes a critical-difference diagram, a paragraph and a LaTeX table.

The scores are the accuracies of four time series classifiers on 112 data sets of the
UCR archive (Dau et al. 2019), as the aeon developers publish them with aeon 1.6.0 under
the BSD 3-Clause licence. We kept the first five of their 30 resamples, and wrote them a
row for each score: :download:`bake_off.csv </examples/data/bake_off.csv>`,
:download:`its licence </examples/data/bake_off_LICENSE.txt>`. To compute such scores
from your own models, use :class:`~sklearn_evalkit.Benchmark`.
"""

# %%
# Read and rank
# -------------
# The file needs no options. The notes say which column was taken for what, and that
# the resamples were averaged: only data sets are independent, so only they are counted.

import textwrap

from sklearn_evalkit import rank_models, read_scores

table = read_scores("data/bake_off.csv")
ranking = rank_models(table, greater_is_better=True, rope=0.01, random_state=0)
print(ranking)

# %%
# The figures
# -----------
# Models that a line joins do not differ significantly.

display = ranking.plot()

# %%
# A significant difference may still be too small to matter. Each point is a posterior
# sample of the probabilities that, on a new data set, one classifier is better by more
# than 0.01, or neither is.

display = ranking.plot_posterior("HC2", "WEASEL-2.0")

# %%
# The text and the table
# ----------------------

print(textwrap.fill(ranking.report()))

# %%

print(ranking.to_latex())
