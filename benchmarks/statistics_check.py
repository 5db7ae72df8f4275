"""Do the intervals and ranks mean what they say? Many simulated grids of the shipped size.

uv run python benchmarks/statistics_check.py [GRIDS]
"""

import itertools
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from scenegrid.scoring.tally import Tally

from scenegrid.definition import load_definition
from scenegrid.scoring.audits import audit_judges
from synthetic import LENIENCY, Noise, Synthetic, cast, write_definition

WRITERS, AXES, CRAFT_AXES = 12, 9, 4
ROUNDS = (1, 3, 10)
LADDER = np.arange(72, 80.1, 0.25)


class Findings:
    def __init__(self) -> None:
        self.covered = {"craft": [], "content": []}
        self.apart = defaultdict(list)
        """By true gap: whether the better model, or at 0 either one, was declared ahead."""

    def add(self, tally: Tally, skills: np.ndarray) -> None:
        for cell in tally.rows("FROM cells JOIN axes USING (place)"):
            truth = skills[cell["writer_id"] - 1, cell["place"]]
            inside = cell["levelled_low"] <= truth <= cell["levelled_high"]
            self.covered["craft" if cell["craft"] else "content"].append(inside)
        ahead = {(r["place"], r["higher"] - 1, r["lower"] - 1) for r in tally.rows("FROM ahead")}
        for axis in range(CRAFT_AXES):
            for a, b in itertools.combinations(np.argsort(-skills[:, axis]).tolist(), 2):
                gap = skills[a, axis] - skills[b, axis]
                self.apart[gap].append((axis, a, b) in ahead or (not gap and (axis, b, a) in ahead))

    def row(self, rounds: int) -> str:
        missed = [gap for gap, found in self.apart.items() if fmean(found) < 0.8]
        detected = min(gap for gap in self.apart if gap > max(missed))
        shares = (fmean(found) for found in (*self.covered.values(), self.apart[0]))
        return f"| {rounds} | {' | '.join(f'{share:.1%}' for share in shares)} | {detected:g} |"


def main(grids: int) -> None:
    findings = {rounds: Findings() for rounds in ROUNDS}
    slopes = []
    with TemporaryDirectory() as folder:
        project = write_definition(Path(folder), cast(WRITERS), "https://simulated.invalid")
        definition = load_definition(project)
        for seed in range(grids):
            rng = np.random.default_rng([seed, 1])
            # On each axis every skill is held by two writers, so that equal pairs are many.
            skills = rng.permuted(rng.choice(LADDER, (WRITERS // 2, AXES)).repeat(2, 0), axis=0)
            Synthetic(project, skills, seed, texts=False).write(max(ROUNDS))
            tally = Tally(project, definition)
            for rounds in reversed(ROUNDS):
                tally.score_after(rounds)
                findings[rounds].add(tally, skills)
            (audit,) = audit_judges(tally)
            slopes += [audit.length_slope, audit.position_slope]
    print(f"{grids} simulated grids. {Noise()}, leniencies {LENIENCY}.\n")
    print("| Rounds | Coverage, craft | Coverage, content | Equal pairs called apart | Gap found |")
    print("|---|---|---|---|---|")
    for rounds in ROUNDS:
        print(findings[rounds].row(rounds))
    alarms = fmean(not slope.low <= 0 <= slope.high for slope in slopes)
    print(f"\nSlopes on length and position that exclude zero, with no bias: {alarms:.1%}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
