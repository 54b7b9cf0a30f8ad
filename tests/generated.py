"""Files in the formats of the public data sets, with made-up contents."""

import io
import zipfile

import numpy as np


def archive(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return buffer.getvalue()


def gas(rows):
    """The readings, and an archive with them. What follows them must never be parsed."""
    steps = np.random.default_rng(0).standard_normal((rows, 18))
    readings = (1000 + steps.cumsum(axis=0)).round(2)
    lines = ["Time (seconds), CO conc (ppm), Ethylene conc (ppm), sensor readings (16 channels) "]
    lines += [" ".join(f"{x:<7.2f}" for x in (t / 100, *row)) for t, row in enumerate(readings)]
    text = "\r\n".join([*lines, "not a row of numbers"])
    return readings, archive({"ethylene_methane.txt": "other", "ethylene_CO.txt": text})


def activity(participant, rows=300):
    readings = np.random.default_rng(participant).integers(1900, 2100, (rows, 3))
    return "".join(f"{t},{x},{y},{z},1\n" for t, (x, y, z) in enumerate(readings))


def season(year, matches=380):
    lines = ["Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,Referee,HS,AS,HST,AST"]
    for k in range(matches):
        date = (
            f"{k // 20 + 1:02}/09/{year:02}" if year % 2 else f"{k // 20 + 1:02}/09/{2000 + year}"
        )
        ragged = ",,,," * (k > 300)
        lines.append(f"E0,{date},T{k % 20},T{(k + 7) % 20},{k % 4},{k % 3},é,12,9,5,4{ragged}")
    return b"\xef\xbb\xbf" + "\r\n".join([*lines, ",,,,,,,,,,"]).encode("latin-1")
