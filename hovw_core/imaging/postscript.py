"""EPS and PostScript, which are programs: Ghostscript runs them in its sandbox, to make a PDF."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

from .. import limits
from ..errors import BadImageError

_MEMORY_KIB = 2**20
_WITH_PREVIEW = b"\xc5\xd0\xd3\xc6"
_BOX = re.compile(rb"%%BoundingBox:(?:[ \t]*(?:-?[\d.]+[ \t]+){3}-?[\d.]+|[ \t]*\(atend\))")


def postscript_to_pdf(data: bytes, untrusted: bool) -> bytes:
    if untrusted:
        raise BadImageError(
            "an EPS file is a program, and uploaded ones are never run; save it as PDF, SVG or PNG"
        )
    ghostscript = shutil.which("gs")
    if ghostscript is None:
        raise BadImageError(
            "EPS files need Ghostscript (gs); install it, or save the picture as PDF, SVG or PNG"
        )
    command = [
        *(ghostscript, "-q", "-dSAFER", "-dBATCH", "-dNOPAUSE", f"-K{_MEMORY_KIB}"),
        *("-sDEVICE=pdfwrite", "-dEPSCrop", "-dAutoRotatePages=/None"),
        *("-dAutoFilterColorImages=false", "-dAutoFilterGrayImages=false"),
        *("-dColorImageFilter=/FlateEncode", "-dGrayImageFilter=/FlateEncode"),
        *(f"-dLastPage={limits.MAX_PAGES + 1}", "-sOutputFile=out.pdf", "in.eps"),
    ]
    with tempfile.TemporaryDirectory(prefix="hovw-") as folder:
        Path(folder, "in.eps").write_bytes(_with_box_first(data))
        try:
            status = subprocess.call(
                command,
                cwd=folder,
                # The sandbox leaves the temporary folder open, and GS_OPTIONS could lift it.
                env=os.environ | {"TMPDIR": folder, "TEMP": folder, "GS_OPTIONS": ""},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=limits.MAX_POSTSCRIPT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise BadImageError(
                f"the EPS file was not drawn within the limit of {limits.MAX_POSTSCRIPT_SECONDS} s"
            ) from None
        drawn = Path(folder, "out.pdf")
        if status or not drawn.is_file():
            raise BadImageError("the EPS file is damaged or truncated (Ghostscript cannot draw it)")
        if drawn.stat().st_size > limits.MAX_FILE_BYTES:
            raise BadImageError("the EPS file's drawing is too large; save it as PNG")
        return drawn.read_bytes()


def _with_box_first(data: bytes) -> bytes:
    """Ghostscript takes the box only from an EPS header. Without it, it clips to a sheet."""
    if data.startswith(_WITH_PREVIEW) and len(data) > 12:
        start, length = struct.unpack_from("<II", data, 4)
        data = data[start : start + length]
    boxes: list[bytes] = _BOX.findall(data)
    encapsulated = b"EPSF" in data[:32]
    if boxes and b"atend" in boxes[0]:
        boxes = boxes[:0:-1]
    elif encapsulated:
        return data
    if not boxes or (not encapsulated and data.count(b"%%Page:") > 1):
        return data
    return b"%!PS-Adobe-3.0 EPSF-3.0\n" + boxes[0] + b"\n%%EndComments\n" + data
