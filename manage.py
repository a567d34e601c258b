#!/usr/bin/env python
"""The `voicelab` command, under the name that Django users expect."""

from voicelab.cli import main

if __name__ == "__main__":
    main()
