"""The limits on input that several parts share, as docs/checking.md states them. A reader keeps its own beside it."""

MEGABYTE = 1_000_000

CLAIM_CHARACTERS = 20_000
DOCUMENT_CHARACTERS = 20_000_000
NOTE_CHARACTERS = 5_000

IMAGE_PIXELS = 120_000_000
IMAGE_BYTES = 100 * MEGABYTE
SOURCE_FILE_BYTES = 100 * MEGABYTE
PDF_PAGES = 5_000

TABLE_BYTES = 4_000 * MEGABYTE
UPLOAD_BYTES = 500 * MEGABYTE
UPLOAD_ROWS = 200_000
BATCH_TAB_ROWS = 20_000
UNPACKED_BYTES = 2_000 * MEGABYTE
ZIP_MEMBERS = 2 * UPLOAD_ROWS + 1_000

# A document at its limit fits, even with every character escaped as \uXXXX.
REQUEST_BYTES = 130 * MEGABYTE
QUEUE_LENGTH = 64
# For all requests that are arriving, waiting or running. Small ones, such as review keys, are always taken.
QUEUE_BYTES = 300 * MEGABYTE
SMALL_REQUEST_BYTES = MEGABYTE
UPLOAD_LIFE_SECONDS = 3_600
