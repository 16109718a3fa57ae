"""The largest tables that are read. docs/formats.md lists them."""

MAX_COLUMNS = 10_000
MAX_CATEGORIES = 1_000
MAX_CLASSES = 500
NO_CATEGORY_UINT8 = 255  # the reading for an unknown category, and so also the most that uint8 can number
MAX_TARGETS = 32  # of one model of numbers
