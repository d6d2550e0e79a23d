"""What the network sees and says. Training and reading must agree on all of it."""

STRIP_HEIGHT = 24  # pixels; a line is straightened into a strip this high
MARGIN = 2  # pixels of the strip above the line, and as many below it
FRAME = 4  # pixels along the strip for each of the network's answers
GAP = 3 * FRAME  # between strips that are read side by side

LATIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789&"
SHAPE_CODES = 64  # classes of look-alike characters in other scripts
FIRST_CODE = 0xE000

# The network's classes. The first is "no character here".
BLANK, SPACE, FIRST_LATIN = 0, 1, 2
FIRST_SHAPE = FIRST_LATIN + len(LATIN)
CLASSES = ["", " ", *LATIN, *(chr(FIRST_CODE + code) for code in range(SHAPE_CODES))]
