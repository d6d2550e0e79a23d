"""Freeze everything that a release stores, with that release's own answers about it.

    RELEASE/bin/python tests/stored/make_samples.py tests/stored/format1.tar.xz

RELEASE is an environment with the release and its deep extra. format1.tar.xz comes from commit
d01f5e7. Never make an archive again: add one for each new format.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from hovw_core.judging.votes import Votes

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FAMILIES = ("fox", "owl", "key")

STORE = """
for preset in default paper; do
    hovw-binarize --preset $preset marks --metadata marks.csv -o $preset-binarize.jsonl
    hovw-shapes $preset-binarize.jsonl -o $preset-shapes.jsonl
    hovw-features $preset-shapes.jsonl -o $preset-features.jsonl
    hovw-words --fit -k 12 $preset-features.jsonl -o $preset.model
done
hovw-words default-features.jsonl -o default-words.jsonl
hovw-words --model paper.model paper-features.jsonl -o paper-words.jsonl
for preset in default paper; do hovw-tree $preset-words.jsonl -o $preset-tree.jsonl; done
hovw-cluster --fit paper-tree.jsonl -o clusters.model
hovw-cluster --model clusters.model paper-tree.jsonl -o paper-cluster.jsonl
hovw-embed default-tree.jsonl -o deep.jsonl

echo 'not a picture' > broken.png
hovw-index build default.idx marks/fox-* marks/owl-* broken.png --metadata marks.csv --skip-bad
hovw-watch default.idx marks/owl-original.png marks/key-original.png --state default.watch \\
    --max-chance 0.001 -o /dev/null || [ $? = 3 ]
hovw-watch default.idx --state default.watch --dismiss marks/key-original.png marks/key-badge.png
hovw-index add default.idx marks/key-* --metadata marks.csv
hovw-index remove default.idx marks/fox-turned.png
hovw-index metadata default.idx changes.csv
hovw-index build own-model.idx marks --model default.model --no-thumbnails
hovw-index build paper.idx marks --preset paper --words 12 --metadata marks.csv
hovw-index build deep.idx marks --deep --metadata marks.csv
hovw-index build vectors.idx vectors.jsonl --vector pieces=0.5
python -c 'import json, sys
for record, vectors in zip(*(map(json.loads, open(name)) for name in sys.argv[1:])):
    print(json.dumps(record | {"vectors": vectors["vectors"]}))' \\
    default-tree.jsonl vectors.jsonl | hovw-index build mixed.idx --vector pieces=0.5
hovw-watch vectors.idx --id marks/owl-original.png --state vectors.watch --max-distance 0.5 \\
    -o /dev/null || [ $? = 3 ]
hovw-judge init votes.db pairs.csv --judge A --judge B
"""

ANSWER = """
mkdir answers
for index in *.idx; do
    name=answers/${index%.idx}
    hovw-index info $index > $name-info.jsonl
    hovw-index export $index -o $name-export.jsonl
    hovw-search $index --all-ids -k 5 -o $name-hits.jsonl
done
hovw-ted paper-tree.jsonl -o answers/ted.jsonl
hovw-judge status votes.db > answers/votes.jsonl
cp default.watch next.watch
hovw-watch default.idx marks/owl-original.png marks/key-original.png --state next.watch \\
    --max-chance 0.001 -o answers/alerts.jsonl || [ $? = 3 ]
rm next.watch .*.lock
"""


def write_inputs():
    Path("marks").mkdir()
    for family in FAMILIES:
        for path in EXAMPLES.glob(f"marks/{family}-*.png"):
            shutil.copy(path, "marks")
    header, *rows = (EXAMPLES / "marks.csv").read_text().splitlines(keepends=True)
    Path("marks.csv").write_text(header + "".join(row for row in rows if row.startswith(FAMILIES)))
    Path("changes.csv").write_text("file,status,note\nowl-badge.png,dead,opposed\n")
    pairs = (f"marks/{family}-original.png,marks/owl-badge.png\n" for family in FAMILIES)
    Path("pairs.csv").write_text("query,relevant\n" + "".join(pairs))
    with Path("vectors.jsonl").open("w") as lines:
        for number, path in enumerate(sorted(Path("marks").iterdir())):
            family = [float(path.name.startswith(name)) for name in FAMILIES]
            vectors = {"whole": [*family, number / 20], "pieces": [[1, number % 5], [number, -3]]}
            print(json.dumps({"id": str(path), "vectors": vectors}), file=lines)


def cast_votes():
    with closing(Votes("votes.db")) as votes:
        for judge, answers in zip(votes.judges(), ([False, True, False], [True]), strict=True):
            for position, answer in enumerate(answers):
                votes.vote(judge.number, position, answer)


def shell(script):
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    environment = os.environ | {"PATH": path}
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], env=environment, check=True)


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        write_inputs()
        shell(STORE)
        cast_votes()
        shell(ANSWER)
        with tarfile.open(archive, "x:xz", preset=9) as samples:
            for name in sorted(Path().iterdir()):
                samples.add(name)
