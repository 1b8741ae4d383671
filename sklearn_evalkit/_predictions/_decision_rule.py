"""How an evaluation's labels were made from its scores, if not by the models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._utils._compat import scorer_parts
from .._utils._result import to_plain
from ..metrics import get_scorer
from ..metrics._catalogue import NAMED
from ._saving import Stored, require


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisionRule:
    """A row is labelled positive where its score reaches its model's threshold.

    `risk` is set if the user gave one threshold for all the models' probabilities.

    A tuned rule has an `objective`, which is a metric's name. `scorer` is what that
    name means, if it has options or is the user's own. The labels then come from
    `fold_thresholds`, each chosen without the rows that it labels, and `thresholds`
    were chosen on all rows. `notes` were made while tuning.
    """

    thresholds: Mapping[str, float]
    risk: float | None = None
    objective: str | None = None
    scorer: Any = None
    at_least: Mapping[str, float] = field(default_factory=dict)
    fold_thresholds: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def scorer_for(self, entry: Any) -> Any:
        """An entry of `scoring`, with the meaning that this rule gives its name."""
        if entry == "net_benefit" and self.risk is not None:
            return get_scorer(entry, threshold=self.risk)
        if entry != self.objective:
            return entry
        if self.scorer is None:
            raise ValueError(
                f"The threshold was tuned for {entry!r}, a scorer of your own, and a "
                "saved file holds no code. Pass that scorer as scoring."
            )
        return self.scorer

    @property
    def summary_metrics(self) -> list[str]:
        if self.objective is None:
            benefit = [] if self.risk is None else ["net_benefit"]
            return ["sensitivity", "specificity", "ppv", "npv", *benefit]
        names = [self.objective, *self.at_least]
        known = {_SAME_AS.get(name, name) for name in names}
        rates = [r for r in ("sensitivity", "specificity", "ppv") if r not in known]
        return list(dict.fromkeys([*names, *rates]))


_SAME_AS = {"recall": "sensitivity", "precision": "ppv"}


def store_rule(rule: DecisionRule) -> Stored:
    names = "thresholds", "risk", "objective", "at_least", "fold_thresholds"
    stored = {name: to_plain(getattr(rule, name)) for name in names}
    return stored | {"scorer": _store_scorer(rule.scorer)}


def restore_rule(stored: Stored) -> DecisionRule:
    scorer = stored["scorer"]
    if isinstance(scorer, dict):
        scorer = get_scorer(scorer["name"], **scorer["options"])
    folds = {
        name: tuple(map(float, t)) for name, t in stored["fold_thresholds"].items()
    }
    require(all(folds.values()), "a tuned threshold without folds")
    return DecisionRule(
        thresholds={name: float(t) for name, t in stored["thresholds"].items()},
        risk=None if stored["risk"] is None else float(stored["risk"]),
        objective=stored["objective"],
        scorer=scorer,
        at_least={name: float(value) for name, value in stored["at_least"].items()},
        fold_thresholds=folds,
    )


def _store_scorer(scorer: Any) -> Any:
    """A name, or a name with options; None for what only code could rebuild."""
    if (parts := scorer_parts(scorer)) is None:
        return scorer if isinstance(scorer, str) else None
    options = to_plain(parts.options)
    if any(isinstance(options.get(name), str) for name in ("matrix", "labels")):
        return None  # a frame, which became its text
    for name, declared in NAMED.items():
        if declared.function is parts.function and not declared.names.get(name, True):
            return {"name": name, "options": options}
    return None
