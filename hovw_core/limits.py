"""Stated limits on input, set above what real users bring. docs/pipelines.md lists them."""

MIB = 1 << 20

MAX_FILE_BYTES = 256 * MIB
MAX_PAGES = 20
MAX_ARCHIVE_MEMBERS = 20_000_000
MAX_LINE_BYTES = 64 * MIB
MAX_POSTSCRIPT_SECONDS = 20
MAX_IMAGE_SECONDS = 300

# Of one mark.
MAX_WORDINGS = 32
MAX_WORDING_CHARACTERS = 10_000
MAX_LETTERING_LINES = 200
MAX_JUDGED = 100  # marks that one search likes or unlikes
