"""The built-in example: eight made-up weeks of a shop, which grows busier in the sixth."""

import math
import random
from datetime import datetime, timedelta

_START = datetime(2025, 3, 3)
_HOURS = 8 * 7 * 24 + 9
_EXPANSION = 38 * 24


def example_csv() -> str:
    noise = random.Random(1).gauss
    lines = ["time,visitors,power_kw,outside_c"]
    weather = crowd = 0.0
    for hour in range(_HOURS):
        time = _START + timedelta(hours=hour)
        weather = 0.98 * weather + noise(0, 0.35)
        crowd = 0.8 * crowd + noise(0, 0.04)
        outside = 6 + hour / 200 + 4 * math.sin(math.tau * (time.hour - 9) / 24) + weather
        busy = math.exp(-(((time.hour - 14) / 4.5) ** 2)) * (1.4 if time.weekday() >= 5 else 1)
        expected = 4 + (130 if hour >= _EXPANSION else 80) * busy * (1 + crowd)
        visitors = max(0, round(noise(expected, 0.6 * math.sqrt(expected))))
        base = 31 if hour >= _EXPANSION else 20
        power = base + 0.15 * expected + 0.6 * max(0, 15 - outside) + noise(0, 0.7)
        lines.append(f"{time:%Y-%m-%d %H:%M},{visitors},{power:.1f},{outside:.1f}")
    return "\n".join(lines) + "\n"
