"""Training strips: set lines, decorated, worn as register pictures are, and cut out roughly."""

import random

import cv2
import numpy as np
from typesetting import HEIGHT, SIDE, Line, Pixels, Typesetter, chance, stamp

from hovw_core.lettering.alphabet import MARGIN, STRIP_HEIGHT
from hovw_core.lettering.strips import strip_width

Sample = tuple[Pixels, list[int]]

OTHER_SCRIPTS, NOT_LETTERING = 0.1, 0.15  # shares of the samples
_NOISE = np.random.default_rng(0).normal(0, 1, (512, 4096)).astype(np.float32)
_GRAIN = cv2.GaussianBlur(_NOISE, (0, 0), 0.8) * 2.8
uniform, randint = random.uniform, random.randint


def sample(setter: Typesetter) -> Sample:
    """A strip, and the classes that it should be read as."""
    if chance(NOT_LETTERING):
        line = _not_lettering(setter)
    else:
        line = _among_things(_styled(setter.line(chance(OTHER_SCRIPTS))), setter)
    return _cut_out(line), line.labels


def _disc(size: int) -> Pixels:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)), np.uint8)


def _styled(line: Line) -> Line:
    sheet, (left, top, right, bottom) = line.sheet, line.box
    weight = sheet[top:bottom, left:right].mean() / 255 if top >= 0 else 0
    style = random.random()
    if style < 0.06 and weight > 0.25:  # outlined, and perhaps with a shadow
        outer = cv2.dilate(sheet, _disc(random.choice((3, 3, 5, 7))))
        if chance(0.3):
            outer = np.maximum(outer, np.roll(outer, (randint(1, 3), randint(1, 3)), (0, 1)))
        sheet = cv2.subtract(outer, sheet)
    elif style < 0.14 and weight < 0.42:
        sheet = cv2.dilate(sheet, _disc(randint(2, 4)))
    elif style < 0.18 and weight > 0.38:
        sheet = cv2.erode(sheet, _disc(randint(2, 3)))
    elif style < 0.21:  # cut through, or striped
        step = randint(5, 8) if chance(0.4) and weight > 0.3 else HEIGHT
        for y in range(top + randint(3, min(step + 3, 22)), bottom, step):
            sheet[y : y + randint(1, 2)] = 0
    elif style < 0.24 and weight > 0.3:  # worn
        sheet = np.where(_patch(_GRAIN, sheet) > uniform(0.7, 1.5), 0, sheet)
    return line._replace(sheet=sheet)


def _patch(noise: Pixels, like: Pixels) -> Pixels:
    y, x = randint(0, 256), randint(0, 1024)
    return noise[y : y + like.shape[0], x : x + like.shape[1]]


def _among_things(line: Line, setter: Typesetter) -> Line:
    """The line with what a logo has round its words: devices, rules, frames and other lines."""
    sheet, (left, top, right, bottom) = line.sheet, line.box
    height, middle = bottom - top, (top + bottom) // 2
    if chance(0.1):
        y = random.choice((bottom + randint(-5, 4), top - randint(-1, 4)))
        cv2.line(
            sheet, (left + randint(-20, 40), y), (right, y + randint(-3, 3)), (255,), randint(1, 4)
        )
    if chance(0.07):
        centre = randint(left, right), middle + random.choice((-1, 1)) * randint(10, 60)
        axes, start = (randint(30, 160), randint(20, 60)), randint(0, 360)
        colour = (random.choice((255, 255, 0)),)
        cv2.ellipse(
            sheet, centre, axes, uniform(-20, 20), start, start + 150, colour, randint(1, 4)
        )
    if chance(0.15):
        other = setter.icon() if chance(0.5) else setter.line().sheet[36:72, SIDE:]
        y = top - len(other) - randint(-3, 4) if chance(0.6) else bottom + randint(-3, 4)
        stamp(sheet, other, randint(left - 20, (left + right) // 2), y)
    for leading, share in ((True, 0.16), (False, 0.09)):
        if chance(share):
            icon, size = setter.icon(), height * uniform(0.8, 2.4)
            width = max(2, min(90, round(size * icon.shape[1] / len(icon))))
            icon, gap = cv2.resize(icon, (width, round(size))), randint(-1, 14)
            x = left - gap - width if leading else right + gap
            stamp(sheet, icon, x, middle - len(icon) // 2 + randint(-8, 6))
            if chance(0.7):
                left, right = max(4, min(left, x)), min(sheet.shape[1] - 4, max(right, x + width))
    if chance(0.12):  # a frame, or the world outside a badge
        pad, rise = randint(3, 24), randint(2, 14)
        inside = np.zeros_like(sheet)
        if chance(0.5):
            cv2.rectangle(
                inside, (left - pad, top - rise), (right + pad, bottom + rise), (255,), -1
            )
        else:
            axes = (right - left) * 1.06 + 2 * pad, height * uniform(2.2, 6)
            cv2.ellipse(inside, (((left + right) / 2, middle), axes, 0), (255,), -1)
        outer = cv2.dilate(inside, np.ones((randint(3, 9),) * 2, np.uint8)) if chance(0.5) else 255
        sheet = np.maximum(sheet, outer - inside)
        left, right = left - randint(0, 30), right + randint(0, 30)
    return Line(sheet, line.labels, (left, top, right, bottom))


def _not_lettering(setter: Typesetter) -> Line:
    kind = random.random()
    if kind < 0.2:  # upside down, two lines at once, or the gaps between letters
        sheet, _, (left, top, right, bottom) = line = setter.line()
        if len(line.labels) < 4:
            return _not_lettering(setter)
        if kind < 0.07:
            return Line(255 - sheet, [], (left, top + randint(0, 8), right, bottom - randint(0, 6)))
        if kind < 0.13:
            stamp(sheet, setter.line().sheet[34:80], randint(-30, 30), bottom)
            return Line(sheet, [], (left, top, right, bottom + 40))
        width = sheet.shape[1]
        box = width - right, HEIGHT - bottom, width - left, HEIGHT - top
        return Line(cv2.flip(sheet, -1), [], box)
    if kind < 0.38:
        return _blotches()
    if kind < 0.78:  # a band across a drawing
        icon = setter.icon()
        icon = cv2.resize(icon, None, fx=uniform(1.1, 2.2), fy=1.1)
        sheet = np.zeros((HEIGHT, icon.shape[1] + 2 * SIDE), np.uint8)
        stamp(sheet, icon, SIDE, 3)
        height = randint(min(18, len(icon)), len(icon)) + 4
        top = randint(0, len(icon) + 4 - height)
        box = SIDE, top, SIDE + icon.shape[1], top + height
        return Line(255 - sheet if chance(0.25) else sheet, [], box)
    sheet, pen = np.zeros((HEIGHT, 520), np.uint8), SIDE  # a row of drawings, or of plain figures
    figure, repeated, gap = _figure(setter), chance(0.6), randint(2, 12)
    for _ in range(randint(2, 5)):
        stamp(sheet, figure, pen, 38)
        pen += figure.shape[1] + gap
        figure = figure if repeated else _figure(setter)
    return Line(sheet, [], (SIDE, 38, pen - gap, 74))


def _blotches() -> Line:
    """Texture, noise, or a line too small to read, which has run into a bar."""
    width = randint(50, 300)
    grain = _patch(_GRAIN, np.empty((randint(8, 40), randint(width // 8, width // 2)), np.uint8))
    field = cv2.resize(grain, (width, HEIGHT), interpolation=cv2.INTER_CUBIC) - uniform(-0.6, 1.5)
    if chance(0.4):
        field += uniform(2, 5) * (1 - np.abs(np.arange(HEIGHT)[:, None] - 54) / uniform(8, 20))
    sheet = np.pad((field > 0).view(np.uint8) * 255, ((0, 0), (SIDE, SIDE)))
    return Line(sheet, [], (SIDE, 36, SIDE + width, 72))


def _figure(setter: Typesetter) -> Pixels:
    width = randint(8, 56)
    if chance(0.6):
        return np.asarray(cv2.resize(setter.icon(), (max(24, width), 36)), np.uint8)
    corners = np.array([(randint(0, width), y) for y in (0, 0, randint(0, 36), 36, 36)])
    figure = cv2.fillConvexPoly(np.zeros((36, width), np.uint8), cv2.convexHull(corners), (255,))
    return np.asarray(figure, np.uint8)


def _cut_out(line: Line) -> Pixels:
    """The line's band, as it would be after scanning, thresholding and straightening."""
    left, top, right, bottom = line.box
    height = bottom - top
    loose = 0.35 if chance(0.22) else 0.05
    top, bottom = top - height * uniform(-0.04, loose), bottom + height * uniform(-0.04, loose)
    margin = (bottom - top) * MARGIN / (STRIP_HEIGHT - 2 * MARGIN)
    top, bottom = top - margin, bottom + margin
    left, right = left - uniform(3, 16), right + uniform(3, 16)
    rows = round(uniform(11, 24) if chance(0.17) else uniform(24, 56))
    zoom = rows / (bottom - top)
    columns = max(4, round((right - left) * zoom))
    slant = uniform(-0.12, 0.35) if chance(0.2) else 0
    slope = uniform(-1, 1) * min(0.2, 9 / (right - left)) if chance(0.25) else 0
    x, y = (right - left) / 2, (bottom - top) / 2
    to_sheet = [
        [1 / zoom, slant / zoom, left - slant * y],
        [slope / zoom, 1 / zoom, top - slope * x],
    ]
    sheet = cv2.GaussianBlur(line.sheet, (5, 5), uniform(0.35, 0.7) / zoom)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    band = cv2.warpAffine(sheet, np.array(to_sheet), (columns, rows), flags=flags)
    if chance(0.15):  # arched, or drawn by hand
        xs, ys = np.meshgrid(*(np.arange(n, dtype=np.float32) for n in (columns, rows)))
        wave = np.sin(xs * uniform(0.3, 3) / rows + uniform(0, 7)) * rows * uniform(0, 0.1)
        sway = np.sin(ys * uniform(2, 7) / rows + xs / rows) * rows * uniform(0, 0.04)
        band = cv2.remap(band, xs + sway, ys + wave, cv2.INTER_LINEAR)
    level = int(band.max()) * uniform(0.2, 0.5) + 1
    mask = (band + _patch(_GRAIN, band) * level * uniform(0, 0.42) ** 2 > level).view(
        np.uint8
    ) * 255
    width = min(320, max(16, round(strip_width(mask) * uniform(0.85, 1.15))))
    return np.asarray(
        cv2.resize(mask, (width, STRIP_HEIGHT), interpolation=cv2.INTER_AREA), np.uint8
    )
