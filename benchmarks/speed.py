"""Time scenegrid beside what it is compared with, and print the tables of docs/performance.md."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import calls
import ledgers
import pages
from scenegrid.project import Project
from synthetic import synthetic_project
from timing import SCENEGRID, median_of, report, timed

PARTS = ("help", "run", "score", "import", "site", "commands")
COMMANDS = ("check", "plan", "score", "export", "diff", "build", "retract")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--inspect-task",
    type=click.Path(exists=True, path_type=Path),
    help="The same job as an Inspect task. inspect-ai is installed in a scratch environment.",
)
def main(parts: tuple[str, ...], inspect_task: Path | None) -> None:
    """Run the PARTS named, or all. It takes about fifteen minutes, and 4 GB of disk."""
    parts = parts or PARTS
    print("| Work | scenegrid | Beside | Ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        if "help" in parts:
            ours = median_of(21, SCENEGRID, "--help").seconds
            bare = median_of(21, sys.executable, "-c", "import click").seconds
            beside = f"`import click`: {bare:.3f} s"
            report("`--help`", f"{ours:.3f} s", beside, f"{ours / bare:.1f} times as long")
        if "run" in parts:
            calls.compare(scratch, inspect_task)
        if "score" in parts:
            ledgers.compare_scoring(scratch, "1 million observations", 60, 20, times=5)
            ledgers.compare_scoring(scratch, "10 million observations", 120, 100, times=1)
            ledgers.time_many_raters(scratch)
        if "import" in parts:
            ledgers.compare_import(scratch)
        if "site" in parts or "commands" in parts:
            demo = timed(SCENEGRID, "demo", "--out", scratch / "demo")
            report("`demo`", demo, "", "")
            nowhere = "https://simulated.invalid"
            projects = {
                "the demo": Project(scratch / "demo" / "project"),
                "shipped size": synthetic_project(scratch / "shipped", 12, 10, nowhere),
                "120 writers": synthetic_project(scratch / "writers", 120, 10, nowhere),
                "600 beats": synthetic_project(scratch / "beats", 12, 10, nowhere, beats=600),
            }
            if "site" in parts:
                for label, project in projects.items():
                    pages.compare_build(scratch, label, project)
                pages.time_a_reload(projects["shipped size"])
            if "commands" in parts:
                _every_command(scratch, projects)


def _every_command(scratch: Path, projects: dict[str, Project]) -> None:
    print(f"\n| Seconds | {' | '.join(COMMANDS)} |\n|---|{'---|' * len(COMMANDS)}")
    for label, project in projects.items():
        base = scratch / "base"
        shutil.copytree(project.root, base)
        run = min(project.ledger.iterdir()).name.rpartition("-")[0]
        arguments = {
            "export": [scratch / "observations.parquet"],
            "diff": [base],
            "retract": ["run", run, "--reason", "A benchmark."],
        }
        times = (timed(SCENEGRID, "-C", project.root, c, *arguments.get(c, ())) for c in COMMANDS)
        print(f"| {label} | {' | '.join(f'{time.seconds:.1f}' for time in times)} |", flush=True)
        shutil.rmtree(base)


if __name__ == "__main__":
    main()
