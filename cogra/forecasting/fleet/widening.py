"""Give every series of a fleet more columns, as if those had been empty so far."""

from collections.abc import Hashable, Mapping

import numpy as np

from cogra.forecasting.fleet.bench import bench_for, model_of
from cogra.forecasting.fleet.cohorts import Cohort, Series
from cogra.forecasting.fleet.long_table import Names
from cogra.forecasting.forecaster import Forecaster


def widened(
    template: Forecaster, series: Mapping[Hashable, Series], width: int, names: Names
) -> dict[Hashable, Series]:
    """`width` is how many columns they have, without the exogenous ones."""
    cohorts: dict[Cohort, Cohort] = {}
    wider = {}
    for key, own in series.items():
        bench, cohort = bench_for(model_of(template, own)._widened(names)), own.cohort
        if cohort not in cohorts:
            kept = ("last", "before_last", "step", "times")
            cohorts[cohort] = bench.cohort(**{name: getattr(cohort, name) for name in kept})
        cells = None if own.cells is None else np.insert(own.cells, [width] * len(names), np.nan, 1)
        wider[key] = Series(cohorts[cohort], bench.numbers(), cells)
    return wider
