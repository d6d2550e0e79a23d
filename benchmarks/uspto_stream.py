"""hovw-uspto on a large generated file, beside a bare iterparse over the same file.

Usage: uspto_stream.py SAMPLE.zip... [--megabytes 1000]

Each sample is a real TTAB or application file. Its records are repeated, each time under a new
number, so that no record supersedes another.
"""

import argparse
import itertools
import json
import re
import sys
import tempfile
import zipfile
from pathlib import Path

from timing import cost_of

# The record's tag and the tag of its key, by subcommand.
KINDS = {"oppositions": ("proceeding-entry", "number"), "marks": ("case-file", "serial-number")}
BARE = """
import sys
from xml.etree.ElementTree import iterparse
for _, element in iterparse(sys.argv[1]):
    if element.tag == sys.argv[2]:
        element.clear()
"""


def generate(xml, record_tag, key_tag, size, path):
    records = list(re.finditer(f"<{record_tag}>.*?</{record_tag}>", xml, re.DOTALL))
    halves = [re.split(f"(?<=<{key_tag}>)[^<]*", record[0], maxsplit=1) for record in records]
    with path.open("wb") as output:
        output.write(xml[: records[0].start()].encode())
        for count, (before, after) in enumerate(itertools.cycle(halves)):
            if output.tell() >= size:
                break
            output.write(f"{before}{10_000_000 + count * 7919 % 89_999_999}{after}\n".encode())
        output.write(xml[records[-1].end() :].encode())
    return count


def measure(sample, size):
    with zipfile.ZipFile(sample) as archive:
        xml = archive.read(archive.namelist()[0]).decode()
    command = "oppositions" if "<ttab-proceedings>" in xml else "marks"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.xml")
        records = generate(xml, *KINDS[command], size, path)
        bare = cost_of(sys.executable, "-c", BARE, path, KINDS[command][0])
        ours = cost_of("hovw-uspto", command, path)
        return {
            "command": command,
            "megabytes": round(path.stat().st_size / 1e6),
            "records": records,
            "iterparse": bare._asdict(),
            "hovw": ours._asdict(),
            "relative_speed_by_cpu": round(bare.cpu_seconds / ours.cpu_seconds, 2),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("samples", nargs="+", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    for sample in arguments.samples:
        print(json.dumps(measure(sample, arguments.megabytes * 1_000_000)), flush=True)
