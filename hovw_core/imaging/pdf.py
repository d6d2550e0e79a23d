"""The first page of a PDF, drawn by PDFium."""

import threading

import numpy as np
import pypdfium2
from PIL import Image

from ..errors import BadImageError
from .alpha import flatten
from .picture import Picture, page_notes

PAGE_SIDE = 2048  # a logo may take up only a corner of its page

_pdfium_lock = threading.Lock()  # PDFium must not run in two threads at once


def decode_pdf(data: bytes) -> Picture:
    try:
        with _pdfium_lock, pypdfium2.PdfDocument(data) as document:
            pages = len(document)
            page = document[0]
            # A transparent page, so that a white mark does not vanish.
            bitmap = page.render(
                scale=(PAGE_SIDE - 0.01) / max(page.get_size()),
                fill_color=(255, 255, 255, 0),
                rev_byteorder=True,
            )
            rgba = np.array(bitmap.to_numpy()[:-1, :-1])  # these may be only partly on the page
            bitmap.close()
    except (pypdfium2.PdfiumError, ValueError, ZeroDivisionError) as error:
        raise BadImageError(f"the PDF file is damaged, truncated or locked ({error})") from error
    if not rgba.size:
        raise BadImageError("the PDF's first page is too narrow to draw")
    return flatten(Image.fromarray(rgba))._replace(notes=page_notes(pages))
