"""Writes small invented files in the USPTO's layouts, from the example marks.

Usage: make_downloads.py FOLDER
"""

import csv
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

EXAMPLES = Path(__file__).resolve().parent.parent
APPLICATIONS = "trademark-applications-daily/application-information/file-segments/action-keys"


def tag(path, *children):
    """`tag("a/b", "text")` is <a><b>text</b></a>."""
    xml = "".join(children)
    for name in reversed(path.split("/")):
        xml = f"<{name}>{xml}</{name}>"
    return xml


def case_file(mark):
    header = tag(
        "case-file-header",
        tag("filing-date", mark["filed"].replace("-", "")),
        tag("status-code", "700" if mark["status"] == "live" else "710"),
        tag("mark-identification", escape(mark["wording"])),
        tag("mark-drawing-code", "3000" if mark["wording"] else "2000"),
    )
    classes = (
        tag("classification/international-code", code.zfill(3))
        for code in mark["classes"].split(";")
    )
    return tag(
        "case-file",
        tag("serial-number", mark["serial"]),
        tag("transaction-date", "20250102"),
        header,
        tag("classifications", *classes),
        tag("case-file-owners/case-file-owner/party-name", escape(mark["owner"])),
    )


def party(role, marks):
    properties = (
        tag("property", tag("serial-number", mark["serial"]), tag("mark-text", mark["wording"]))
        for mark in marks
    )
    return tag("party", tag("role-code", role), tag("property-information", *properties))


def proceeding(number, kind, opposing, applied):
    return tag(
        "proceeding-entry",
        tag("number", str(91000000 + number)),
        tag("type-code", kind),
        tag("filing-date", "20250102"),
        tag("party-information", party("P", opposing), party("D", [applied])),
    )


def disputes(marks):
    """Look-alikes, marks that differ, and proceedings that the selection leaves out."""
    families = sorted({family for family, _ in marks})
    forms = ("wordmark", "badge", "outline", "redrawn")
    for n, family in enumerate(families):
        original, other = marks[family, "original"], families[n - 1]
        yield "OPP", [original], marks[family, forms[n % 4]]
        yield "OPP", [original], marks[other, forms[(n + 1) % 4]]
        yield "OPP", [original, marks[family, "badge"]], marks[other, "turned"]
        yield "CAN", [original], marks[other, "original"]


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def main(folder):
    with (EXAMPLES / "marks.csv").open(encoding="utf-8") as table:
        marks = {(row["family"], row["form"]): row for row in csv.DictReader(table)}
    for (family, form), mark in marks.items():
        mark["serial"] = str(10000000 + int(mark["serial"]))  # below any real serial number
        mark["wording"] = family.upper() if form == "wordmark" else ""
    entries = (proceeding(n, *dispute) for n, dispute in enumerate(disputes(marks)))

    folder.mkdir(parents=True, exist_ok=True)
    cases = tag(APPLICATIONS, *map(case_file, marks.values()))
    write_zip(folder / "apc250102.zip", {"apc250102.xml": cases})
    proceedings = tag("ttab-proceedings/proceeding-information", *entries)
    write_zip(folder / "tt250102.zip", {"tt250102.xml": proceedings})
    images = {
        f"{mark['serial']}.png": (EXAMPLES / "marks" / mark["file"]).read_bytes()
        for mark in marks.values()
    }
    write_zip(folder / "hrs250102a.zip", images)
    controls = [
        f"{marks[family, 'turned']['serial']},{marks[family, 'original']['serial']},yes\n"
        for family in ("owl", "key")
    ]
    (folder / "controls.csv").write_text("query,relevant,answer\n" + "".join(controls))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
