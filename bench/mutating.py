"""Times `veritable mutate` on the generated projects."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path

from measuring import VERITABLE, measure, print_row
from project import generate


def main() -> None:
    print_row(f"Mutants, on {os.cpu_count()} cores", "Mutants", "Veritable", "Mutants a second", heading=True)
    for label, models, runs in (("DuckDB", 200, 3), ("Snowflake", 40, 1)):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            generate(folder, label.lower(), models)
            command = [str(VERITABLE), "mutate", "--format", "json"]
            environment = {**os.environ, "VERITABLE_CACHE": str(folder / ".veritable-cache")}
            summary = json.loads(subprocess.check_output(command, cwd=folder, env=environment))["summary"]
            mutants = summary["caught"] + summary["survived"]
            verdicts = rf'"summary":\s*\{{[^}}]*"caught":\s*{summary["caught"]},\s*"survived":\s*{summary["survived"]},'
            taken = measure(command, folder, verdicts, runs)
            print_row(f"{models} models in {label} SQL", f"{mutants:,}", taken, f"{mutants / taken.seconds:.0f}")


if __name__ == "__main__":
    main()
