"""The pages of a PDF, drawn by PDFium."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pypdfium2
from PIL import Image

from ..errors import BadImageError
from .alpha import flatten
from .picture import Page, Picture, check_page_count

PAGE_SIDE = 2048  # a logo may take up only a corner of its page

_TEXT_OBJECTS = pypdfium2.raw.FPDF_PAGEOBJ_TEXT, pypdfium2.raw.FPDF_PAGEOBJ_FORM
_SENTENCE = 40  # characters: more than a word mark has
_pdfium_lock = threading.Lock()  # PDFium must not run in two threads at once


def pdf_pages(data: bytes) -> list[Page]:
    with _opened(data) as document:
        count = len(document)
        check_page_count(count)
        if all(map(_is_notice, document)):
            raise BadImageError(
                "the file holds only a notice in place of its drawing, as an Illustrator (.ai) "
                'file does when it is saved without "Create PDF Compatible File"; save it again'
            )
    return [partial(_draw, data, number) for number in range(count)]


def _is_notice(page: Any) -> bool:
    """Illustrator's notice is translated. It is bare text about PDF, repeated to fill the page."""
    if any(drawn.type not in _TEXT_OBJECTS for drawn in page.get_objects()):
        return False
    text = "".join(page.get_textpage().get_text_range().split())
    repeated = text.count(text[:_SENTENCE]) > 1
    return "PDF" in text and len(text) > _SENTENCE and (repeated or "Illustrator" in text)


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    try:
        with _pdfium_lock, pypdfium2.PdfDocument(data) as document:
            yield document
    except (pypdfium2.PdfiumError, ValueError, ZeroDivisionError) as error:
        raise BadImageError(f"the PDF file is damaged, truncated or locked ({error})") from error


def _draw(data: bytes, number: int) -> Picture:
    with _opened(data) as document:
        page = document[number]
        # A transparent page, so that a white mark does not vanish.
        bitmap = page.render(
            scale=(PAGE_SIDE - 0.01) / max(page.get_size()),
            fill_color=(255, 255, 255, 0),
            rev_byteorder=True,
        )
        rgba = np.array(bitmap.to_numpy()[:-1, :-1])  # these may be only partly on the page
        bitmap.close()
    if not rgba.size:
        raise BadImageError("the PDF's page is too narrow to draw")
    return flatten(Image.fromarray(rgba))
