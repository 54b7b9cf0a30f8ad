"""Optimizers without a rate, against rivals at their default rate and at their best one."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cogra.compiled.jit import Floats

from ..records import Record
from .claims import Claim, Interval, all_of, is_lower, tally
from .style import GREY, looks

BEST = "the best rival in hindsight"


class Contest:
    """One case's runs. A family with rates is entered at its first rate, and at its best."""

    def __init__(self, records: Iterable[Record]) -> None:
        families: dict[str, dict[float | None, list[Record]]] = {}
        for record in records:
            rates = families.setdefault(record.labels["family"], {})
            rates.setdefault(record.labels.get("lr"), []).append(record)
        self.runs = {name: rates[None] for name, rates in families.items() if None in rates}
        self.untuned, self.rates = list(self.runs), dict[str, str]()
        self.subject, self.defaults, tuned = self.untuned[0], list[str](), []
        for name, rates in families.items():
            if grid := [rate for rate in rates if rate is not None]:
                best = grid[int(np.argmin([_losses(rates[rate]).mean() for rate in grid]))]
                self.defaults.append(default := f"{name}, default")
                tuned.append(chosen := f"{name}, tuned")
                self.runs |= {default: rates[grid[0]], chosen: rates[best]}
                self.rates[chosen] = f"{best:g}" + "†" * (best in (min(grid), max(grid)))
        self.best = min(tuned, key=lambda name: self.losses(name).mean(), default=self.subject)

    def losses(self, method: str) -> Floats:
        """By seed, and infinite for a run that diverged."""
        return _losses(self.runs[self.best if method == BEST else method])

    def curves(self, method: str, name: str) -> Floats:
        """(seeds, bins), of the runs that got to the end."""
        return np.array([run.curves[name] for run in self.runs[method] if run.curves])

    def diverged(self, method: str) -> int:
        return sum(
            r.status == "diverged" or bool(r.metrics.get("diverged")) for r in self.runs[method]
        )

    def remark(self, method: str) -> str:
        rate, diverged = self.rates.get(method), self.diverged(method)
        return f" at {rate}" * bool(rate) + f"; {diverged} diverged" * bool(diverged)


def _losses(records: list[Record]) -> Floats:
    return np.array([record.metrics.get("loss", np.inf) for record in records])


def contests_of(records: Iterable[Record]) -> dict[str, Contest]:
    """For each data set that is available."""
    cases: dict[str, list[Record]] = {}
    for record in records:
        if record.status != "unavailable":
            cases.setdefault(record.labels["dataset"], []).append(record)
    return {name: Contest(own) for name, own in cases.items()}


def ratio(contests: Iterable[Contest], ours: str, theirs: str) -> Interval:
    """Of the losses in paired seeds: the geometric mean over cases, and then over seeds."""
    with np.errstate(all="ignore"):
        logs = np.mean([np.log(one.losses(ours) / one.losses(theirs)) for one in contests], axis=0)
        return Interval(*np.exp(Interval.of(logs)))


def answer(over_best: Interval) -> str:
    """To the question whether the subject does as well as a tuned rival."""
    if over_best.low > 1 or over_best.mean == np.inf:
        return "No"
    return "Yes" if over_best.high <= 1 else "Undecided"


def beats(contests: list[Contest], ours: str, theirs: str, where: str) -> Claim:
    verdicts = [is_lower(one.losses(ours), one.losses(theirs)) for one in contests]
    measured = f"{ratio(contests, ours, theirs):.2f} times its loss; {tally(verdicts)}"
    return Claim(f"{where}, “{ours}” beats {_quoted(theirs)}", measured, all_of(verdicts))


def _quoted(method: str) -> str:
    return method if method == BEST else f"“{method}”"


def standard_claims(contests: list[Contest], where: str) -> list[Claim]:
    """The subject against each rival, and each of its variants against it and the best."""
    first = contests[0]
    subject, own = first.subject, variants(first)
    rivals = [BEST, *first.defaults, *(name for name in first.untuned[1:] if name not in own)]
    pairs = [(subject, rival) for rival in rivals] + [(v, r) for v in own for r in (subject, BEST)]
    return [beats(contests, ours, theirs, where) for ours, theirs in pairs]


def variants(contest: Contest) -> list[str]:
    return [name for name in contest.untuned if name.startswith(f"{contest.subject},")]


def draw_methods(axes: Axes, values: Mapping[str, Floats], marked: float) -> None:
    """Each seed as a dot, with the mean's interval, and a line at the `marked` value."""
    for place, (label, style) in enumerate(looks(values).items()):
        own, colour = values[label], style["color"]
        mean, low, high = Interval.of(own)
        spread = place + np.linspace(-0.25, 0.25, len(own) + 2)[1:-1]
        axes.scatter(own, spread, 7, colour, alpha=0.45, linewidths=0)
        axes.plot([low, high], [place] * 2, color=colour, linewidth=1.5, scalex=False)
        axes.plot(mean, place, style["marker"], color=colour, markersize=6)
    axes.axvline(marked, color=GREY, linestyle=":", linewidth=1)
    axes.set_yticks(range(len(values)), list(values))
    axes.set_ylim(len(values) - 0.5, -0.5)


def traced(contest: Contest) -> dict[str, dict[str, Any]]:
    """How to draw the subject, its variants and the best rival."""
    rival = {"color": "black", "linestyle": ":", "marker": "x", "label": "The best rival"}
    own = looks([contest.subject, *variants(contest)])
    return {name: style | {"label": name} for name, style in own.items()} | {contest.best: rival}


def draw_traces(rates: Axes, memories: Axes, contest: Contest) -> None:
    """Medians over seeds."""
    for method, style in traced(contest).items():
        for axes, name in ((rates, "learning_rate"), (memories, "memory")):
            if not (medians := median_curve(contest, method, name)).isna().all():
                axes.plot(medians, **style)
                axes.set_yscale("log")


def span(values: Iterable[float], spec: str) -> str:
    ends = [f"{value:{spec}}" for value in sorted(values)]
    return ends[0] if ends[0] == ends[-1] else f"{ends[0]} to {ends[-1]}"


def remedies(contests: list[Contest]) -> str:
    """What each variant gains, in a sentence."""
    subject, sentences = contests[0].subject, []
    for name in variants(contests[0]):
        verdicts = [is_lower(one.losses(name), one.losses(subject)) for one in contests]
        sentences.append(
            f"“{name}” has {ratio(contests, name, subject):.2f} times {subject}'s loss, which is a "
            f"clear gain in {verdicts.count('holds')} of {len(contests)} cases, and "
            f"{ratio(contests, name, BEST):.2f} times the best rival's."
        )
    return "\n".join(sentences)


def summary(contests: list[Contest], where: str, finding: str) -> str:
    """A question and its answer. `finding` has `{}` for the ratio to the best rival."""
    first = contests[0]
    defaults = ", ".join(
        f"{ratio(contests, first.subject, name):.2f} against {name.removesuffix(', default')}"
        for name in first.defaults
    )
    others = {name: ratio(contests, name, BEST) for name in first.untuned}
    nearest = min(others, key=lambda name: others[name].mean)
    over_best = others[first.subject]
    return (
        f"**Does {first.subject} do as well as a tuned optimizer {where}?** {answer(over_best)}: "
        f"{finding.format(f'{over_best:.2f}')} {BEST}. "
        f"At the rivals' default rates that ratio is {defaults}; and of the methods without a "
        f"rate, “{nearest}” comes nearest to the best rival, at {others[nearest]:.2f}."
    )


def median_curve(contest: Contest, method: str, name: str) -> "pd.Series[Any]":
    if not len(steps := contest.curves(method, "step")):
        return pd.Series([np.nan])
    return pd.DataFrame(contest.curves(method, name), columns=steps[0]).median()
