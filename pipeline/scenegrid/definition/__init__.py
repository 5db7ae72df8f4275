"""What is measured, and on whom: the TOML files in data/."""

from scenegrid.definition.beats import Beat, Control
from scenegrid.definition.benchmark import Axis, Benchmark
from scenegrid.definition.load import Definition, load_definition
from scenegrid.definition.roster import Model

__all__ = ["Axis", "Beat", "Benchmark", "Control", "Definition", "Model", "load_definition"]
