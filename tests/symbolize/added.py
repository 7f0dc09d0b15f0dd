"""The frames that `symbolize` adds to a log. tests/stack/test_skipped_frames.py judges them."""

import re


def without_added_frames(text):
    return re.sub(r"(?m)^.*( \[inlined\]| \[tail call\]|--- a frame is missing ).*\n", "", text)
