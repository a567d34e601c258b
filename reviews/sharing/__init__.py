"""A review, a run or a week as one self-contained report, to download or to open by a read-only link."""
