"""Print a run's library versions as pip constraints."""

import json
import sys
from pathlib import Path

for name, version in json.loads(Path(sys.argv[1]).read_bytes())["libraries"].items():
    if name != "automl-harness":
        print(f"{name}=={version}")
