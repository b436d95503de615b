"""The limits on what a worker reports. The operator checks them again when it merges measurements."""

PARAMETERS_BYTES = 256 * 1024
OUTPUTS_BYTES = 64 * 1024
JSON_DEPTH = 64
# These two are for one request.
BODY_BYTES = 8 * 1024 * 1024
BODY_VALUES = 250_000

OPERATION_NAMES = 64
STEP_NAMES = 32
ERROR_KINDS = 16
OVERFLOW_NAME = "other"
NAME_LENGTH = 100
MESSAGE_LENGTH = 300

INTERVALS = 128
TIMELINE_ITEMS = 512
TIMELINE_BYTES = 128 * 1024
# This is for all workers together, since one coordinator has to add up all their timelines.
ROUND_TIMELINE_BYTES = 16 * 1024 * 1024
# What an item of a timeline counts as, besides its histogram.
TIMELINE_ITEM_BYTES = 48
TIMELINE_DIGITS = 2
FINE_SECONDS = 256
# This is for each kind of span in a worker's activity.
SPANS = 65_536

METRICS = 32
METRIC_UNIT_LENGTH = 20
METRIC_MAGNITUDE = 1e30
# This is for all distributions of one worker. Values that differ by a factor of 2 span 1,024 buckets.
METRIC_BUCKETS = 128 * 1024

TRACES = 256
# This is for a whole round. It is as much as `files` can hold, so a recorded trace can be replayed.
TRACE_BYTES = 512 * 1024

BUNDLE_BYTES = 8 * 1024 * 1024  # compressed
BUNDLE_UNPACKED_BYTES = 128 * 1024 * 1024
BUNDLE_FILES = 10_000
BUNDLE_NAME_BYTES = 512

DEFAULT_NAME = "default"
