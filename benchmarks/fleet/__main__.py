from benchmarks.fleet import command, library, river_rows
from benchmarks.report import hardware, save

if __name__ == "__main__":
    opening = f"`python -m benchmarks.fleet` on {hardware('pandas', 'statsforecast', 'river')}."
    sections = [part.section() for part in (library, command, river_rows)]
    save("fleet.md", "\n\n".join(["# Many series", opening, *sections]))
