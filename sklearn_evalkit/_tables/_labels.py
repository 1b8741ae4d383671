"""The words with which people head the columns and rows of a score table."""

import re
from typing import NamedTuple

# The first cell of a saved table carries the version, so the file stays plain CSV.
_CSV_FORMAT = 1
CSV_CORNER = f"dataset (format {_CSV_FORMAT})"

_SPREAD = (
    r"sd|std|stdev|stddev|std dev|std err|stderr|sem?|spread|standard (deviation|error)"
)
_MEAN = r"mean|avg|average"
_STAGE = r"test|train|training|val|valid|validation|eval|cv|best|final|oob|macro|micro"
_METRIC = (
    r"((balanced|bal|weighted|top ?\d|neg|root|squared|absolute|mean) )*(accuracy|acc"
    r"|balacc|(roc |pr )?auc|auroc|auprc|f ?1|f measure|f score|error( rate)?|err|ber"
    r"|(log ?)?loss|r?mse|mae|mape|r2|precision|recall|sensitivity|specificity|kappa"
    r"|mcc|brier|bleu|percent (in)?correct|area under roc)( score)?"
)
# Of those metrics, the ones that are better when lower.
_LOSS = re.compile(r"error|\b(err|ber|r?mse|mae|mape|brier|incorrect)\b|loss")
_TIME = (
    r"((fit|score|predict|inference|run|wall|cpu|total|elapsed) ?)*"
    r"(time|seconds|secs|duration)( (s|secs?|seconds|ms|min|minutes|h|hours))?"
)
_SIZES = (
    r"(samples|instances|inst|examples|rows|cases|observations|obs|features|feat"
    r"|attributes|attrs?|variables|columns|dimensions|dims?|classes|labels|size|length"
    r"|params|parameters)"
)
_AROUND = rf"(({_STAGE}|{_MEAN}) )*(%s)( ({_STAGE}|{_MEAN}|weighted))*"
_RUN = r"runs?|(random )?seeds?|random state|repeats?|repetitions?|reps?|replicates?"
_RUN += r"|iterations?|iter|trials?|resamples?|splits?"
_FOLD = r"((cv|outer|test) )?folds?"

# The first kind that matches a whole title is the title's kind.
_KINDS = {
    "dataset": r"(openml )?(data ?sets?|data|tasks?|problems?|domains?|corpus|benchmark"
    r"|conjunto( de datos)?|datensatz|jeu de données)( ?(name|id)| format \d+)?",
    "model": r"(models?|methods?|algorithms?|algo|classifiers?|clf|regressors?"
    r"|estimators?|learners?|frameworks?|schemes?|modelo|método|algoritmo|modell"
    r"|methode|modèle)( ?(name|id|type|class))?",
    "fold": rf"({_FOLD})( ?(id|no|nr|number|index|idx))?",
    "run": rf"({_RUN})( ?(id|no|nr|number|index|idx))?",
    "id": r"(\w+ )*(id|uuid)|index|idx|no|nr|row|level 0|[dt]id",
    "score": r"scores?|values?|results?|mean( test)?( score)?",
    "spread": rf"{_SPREAD}|std( test)? score",
    "measure": r"(metrics?|measures?|scoring|scorer)( name)?",
    "metric": _AROUND % rf"{_METRIC}|score",
    "record": r"runtime|timestamp|(start|end|date) time|date|created|updated|user|tags"
    r"|sweep|host(name)?|artifact uri|summary|mlflow (?!runname).*|wandb.*",
    "time": _AROUND % _TIME,
    "fact": rf"(n|num|no|nr|nb|number) ?(of ?)?(({_STAGE}|testing) )?{_SIZES}"
    r"|imbalance( ratio)?",
    "count": rf"(({_STAGE}|sample|data ?set) )?{_SIZES}|[ndp]|n (train|test)|year",
    "remark": r"notes?|remarks?|comments?|sources?|descriptions?",
    "setting": r"status|state|settings?|config(uration)?|options",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in _KINDS.items()))
_SUMMARY = re.compile(
    r"((grand|overall|sub) ?)?(averages?|avg|means?|median|totals?|sum"
    r"|overall|std|sd|stdev|std dev|standard deviation|ranks?|wins|w t l"
    r"|wins? ties? loss(es)?|promedio|m[eé]dia|moyenne|mittelwert|durchschnitt)"
    r"( (ranks?|ranking|scores?|accuracy|acc|error|auc|std|sd|all|average|mean"
    r"|aligned|weighted))*"
)
_PARTS = {"spread": _SPREAD, "mean": _MEAN, "measure": _AROUND % f"{_METRIC}|{_TIME}"}
_AFFIXES = [
    (part, re.compile(pattern))
    for part, words in _PARTS.items()
    for pattern in (
        rf"(?P<stem>.+?) (?P<word>{words})",
        rf"(?P<word>{words}) (?P<stem>.+)",
    )
]
# MLflow, Weights & Biases, scikit-learn's searches and Weka say what a column is.
_PREFIX = re.compile(
    r"(?P<setting>params?[._]|config[./]|key_)|(?P<metric>metrics[./])"
    r"|summary[./]|(?P<record>tags\.|_(?=step$))",
    re.I,
)
_LONGEST_LABEL = 80


class Affix(NamedTuple):
    """A title such as "ridge_std", taken apart."""

    stem: str
    part: str = ""
    word: str = ""


def words_of(text: str) -> str:
    """Lower-case words, without the signs between them."""
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()


def kind_of(title: str) -> str:
    """What a title such as "Data set" or "params.seed" usually heads, or ""."""
    if title.startswith("'") or len(title) > _LONGEST_LABEL:
        return ""
    prefix = _PREFIX.match(title)
    match = _KIND.fullmatch(words_of(title[prefix.end() :] if prefix else title))
    kind = (match and match.lastgroup) or ("id" if title == "#" else "")
    if prefix and prefix.lastgroup and kind not in ("dataset", "model", "fold", "run"):
        return kind if kind == "spread" else prefix.lastgroup
    return kind


def direction_of(measure: str) -> bool | None:
    """Whether a measure such as "neg_rmse" is better when higher; None if unknown."""
    words = words_of(measure)
    if kind_of(measure) != "metric":
        return None
    return "neg" in words.split() or not _LOSS.search(words)


def split_affix(title: str) -> Affix:
    """Take a word for a spread, a mean or a measure off either end of a title."""
    words = words_of(title)
    if len(words) <= _LONGEST_LABEL and " " in words:
        for part, pattern in _AFFIXES:
            if match := pattern.fullmatch(words):
                return Affix(match["stem"], part, match["word"])
    return Affix(words)


def without_mean(title: str) -> str:
    """The model's name in "ridge_mean" or "ridge (mean)"."""
    return re.sub(rf"(?i)[ _.(-]+({_MEAN})\)?$|^({_MEAN})[ _.-]+", "", title)


def is_summary(cell: str | float) -> bool:
    """Whether a cell is a word such as "Average", which closes a table."""
    text = str(cell)
    return not text.startswith("'") and bool(_SUMMARY.fullmatch(words_of(text)))


def is_numbered_run(name: str) -> bool:
    """Whether a name reads like "Fold 3" or "split0_test_score"."""
    return bool(re.fullmatch(rf"({_RUN}|{_FOLD}) ?\d+( test \w+)?", words_of(name)))


def is_saved(corner: str) -> bool:
    """Whether this package wrote the table. One of a later format is refused."""
    match = re.fullmatch(r"dataset \(format (\d{1,9})\)", corner)
    if match and int(match[1]) > _CSV_FORMAT:
        raise ValueError(
            f"The table has format {match[1]}, and this version of sklearn-evalkit "
            f"reads up to {_CSV_FORMAT}. Upgrade it."
        )
    return bool(match)


def protect_name(name: str) -> str:
    """Mark as text what a spreadsheet would run, or a reader take for a summary."""
    return f"'{name}" if _needs_protection(name) else name


def read_name(cell: str | float) -> str:
    """The name in a cell, undoing `protect_name`."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return cell[1:] if cell.startswith("'") and _needs_protection(cell) else cell


def _needs_protection(name: str) -> bool:
    bare = name.lstrip("'")
    return bare.startswith(("=", "+", "-", "@")) or is_summary(bare)
