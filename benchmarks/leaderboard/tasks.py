"""The tasks: each one's series, horizon, number of windows and season."""

from functools import partial

from benchmarks.leaderboard import sources
from benchmarks.leaderboard.protocol import Task
from benchmarks.leaderboard.sources import births, l2c, nab


def _competition(name: str, data: str, kind: str, horizon: int, season: int) -> Task:
    return Task(name, partial(sources.competition, data, kind), horizon, 1, season, pooled=False)


GIFT_EVAL = (
    Task("bizitobs_l2c/5T/short", partial(l2c, "5min"), 48, 20, 288),
    Task("bizitobs_l2c/5T/medium", partial(l2c, "5min"), 480, 7, 288),
    Task("bizitobs_l2c/5T/long", partial(l2c, "5min"), 720, 5, 288),
    Task("bizitobs_l2c/H/short", partial(l2c, "h"), 48, 6, 24),
    Task("bizitobs_l2c/H/medium", partial(l2c, "h"), 480, 1, 24),
    Task("bizitobs_l2c/H/long", partial(l2c, "h"), 720, 1, 24),
    Task("m4_hourly/H/short", sources.m4_hourly, 48, 1, 24),
    Task("car_parts/M/short", sources.car_parts, 12, 1, 12),
    Task("us_births/D/short", partial(births, "D"), 30, 20, 1),
    Task("us_births/W/short", partial(births, "W-TUE"), 8, 14, 1),
    Task("us_births/M/short", partial(births, "MS"), 12, 2, 12),
)
COMPETITIONS = (
    _competition("monash_m3_monthly", "M3", "monthly", 18, 12),
    _competition("monash_m3_quarterly", "M3", "quarterly", 8, 4),
    _competition("monash_m3_yearly", "M3", "yearly", 6, 1),
    _competition("monash_tourism_monthly", "Tourism", "monthly", 24, 12),
    _competition("monash_tourism_quarterly", "Tourism", "quarterly", 8, 4),
)
LEADERBOARDS = {"GIFT-Eval": GIFT_EVAL, "Competitions": COMPETITIONS}

# These were fixed before any was scored. Changing one in the light of a result would spoil it.
HELD_OUT_SHORT = (
    _competition("held_out/m1_monthly", "M1", "monthly", 18, 12),
    _competition("held_out/m1_quarterly", "M1", "quarterly", 8, 4),
    _competition("held_out/m1_yearly", "M1", "yearly", 6, 1),
    _competition("held_out/tourism_yearly", "Tourism", "yearly", 4, 1),
    _competition("held_out/m3_other", "M3", "other", 8, 1),
    Task("held_out/german_rates", sources.german_rates, 4, 10, 4, pooled=False),
    Task("held_out/fertility", sources.fertility, 6, 2, 1, pooled=False),
    Task("held_out/investment", sources.investment, 3, 2, 1, pooled=False),
)
HELD_OUT_LONG = (
    Task("held_out/taxi/day", partial(nab, "taxi", "30min"), 48, 40, 48),
    Task("held_out/taxi/week", partial(nab, "taxi", "30min"), 336, 10, 336),
    Task("held_out/temperature", partial(nab, "temperature", "h"), 48, 20, 24),
    Task("held_out/cluster_cpu", partial(nab, "cluster_cpu", "5min"), 288, 20, 288),
    Task("held_out/requests", partial(nab, "requests", "5min"), 48, 20, 288),
    Task("held_out/database_cpu", partial(nab, "database_cpu", "5min"), 48, 20, 288),
)
HELD_OUT = HELD_OUT_SHORT + HELD_OUT_LONG
