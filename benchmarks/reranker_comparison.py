"""Run Compare over the built-in rerankers on a labelled FAQ, in a home and a workspace of its own.

    uv run python benchmarks/reranker_comparison.py FOLDER [--every N]

FOLDER holds faq.csv (question, answer) and queries.csv (query, right_question).
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# Not the first workspace, whose demo knowledge would be among the candidates.
WORKSPACE = "FAQ"
CREATE_WORKSPACE = f"""
from voicelab.runtime.first_run import prepare_home
from voicelab.workspaces.founding import create_workspace
prepare_home()
create_workspace({WORKSPACE!r})
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth query")
    options = parser.parse_args()
    with (options.folder / "queries.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    with tempfile.TemporaryDirectory() as scratch:
        environment = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        environment |= {"VOICELAB_HOME": f"{scratch}/home", "COLUMNS": "100"}
        queries = Path(scratch, "queries.csv")
        with queries.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows[:: options.every]])
        for arguments in (
            ["shell", "--no-imports", "--command", CREATE_WORKSPACE],
            ["import_knowledge", "--workspace", WORKSPACE, str(options.folder / "faq.csv")],
            ["compare_rerankers", "--workspace", WORKSPACE, "--queries", str(queries)],
        ):
            subprocess.run([sys.executable, "-m", "voicelab", *arguments], env=environment, check=True)


if __name__ == "__main__":
    main()
