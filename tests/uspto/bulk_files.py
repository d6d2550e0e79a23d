"""Small files in the USPTO's layouts."""

import io
import json
import zipfile
from pathlib import Path

CASE = """<case-file><serial-number>{serial}</serial-number>
<registration-number>0000000</registration-number><transaction-date>{day}</transaction-date>
<case-file-header><filing-date>20170123</filing-date><status-code>{status}</status-code>
<registration-date>0</registration-date><mark-identification>CAFÉ &amp;
 CO</mark-identification><mark-drawing-code>{drawing}</mark-drawing-code></case-file-header>
<classifications>
<classification><international-code>025</international-code><status-code>6</status-code>
</classification><classification><international-code>009</international-code></classification>
</classifications><case-file-owners>
<case-file-owner><party-type>10</party-type><party-name>First</party-name></case-file-owner>
<case-file-owner><party-type>40</party-type><party-name>Buyer</party-name></case-file-owner>
<case-file-owner><party-type>40</party-type><party-name>Partner</party-name></case-file-owner>
</case-file-owners><case-file-statements>
<case-file-statement><type-code>GS0091</type-code><text>Cameras</text></case-file-statement>
<case-file-statement><type-code>GS0251</type-code><text>Hats; caps</text></case-file-statement>
<case-file-statement><type-code>PM0001</type-code><text>CAFE AND CO; KAFAY</text>
</case-file-statement>
<case-file-statement><type-code>DM0000</type-code><text>A fox.</text></case-file-statement>
<case-file-statement><type-code>D10000</type-code><text>CO</text></case-file-statement>
</case-file-statements>
<design-searches><design-search><code>030101</code></design-search></design-searches></case-file>"""


def case(serial, status=700, drawing="3000", day=20250101):
    return CASE.format(serial=serial, status=status, drawing=drawing, day=day)


def applications(*cases):
    keys = "".join(f"<action-keys><action-key>A</action-key>{one}</action-keys>" for one in cases)
    return (
        "<trademark-applications-daily><application-information><file-segments>"
        f"{keys}</file-segments></application-information></trademark-applications-daily>"
    )


def entry(number, *parties, kind="OPP"):
    """The first party opposes; each is a list of its properties' serial numbers."""
    xml = ""
    for role, serials in zip("PDD", parties, strict=False):
        properties = "".join(
            f"<property><serial-number>{serial}</serial-number><mark-text>={role}</mark-text>"
            "</property>"
            for serial in serials
        )
        holding = f"<property-information>{properties}</property-information>" if serials else ""
        xml += f"<party><role-code>{role}</role-code><type-code>OPP</type-code>{holding}</party>"
    return (
        f"<proceeding-entry><number>{number}</number><party-information>{xml}</party-information>"
        f"<type-code>{kind}</type-code></proceeding-entry>"
    )


def proceedings(*entries, day=20250101, declarations="<!ELEMENT number (#PCDATA)>"):
    return (
        f'<?xml version="1.0"?><!DOCTYPE ttab-proceedings [{declarations}]><ttab-proceedings>'
        f"<transaction-date>{day}</transaction-date>"
        f"<proceeding-information>{''.join(entries)}</proceeding-information></ttab-proceedings>"
    )


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def counts(result):
    return [int(line.split()[1]) for line in result.stderr.splitlines()]
