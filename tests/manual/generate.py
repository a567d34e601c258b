"""Rewrites the generated parts of the reference: `python -m tests.manual.generate`."""

import os
import re
from importlib import import_module

import django

from tests.manual.pages import PAGES

# Each names a function of `tests.manual.reference`.
PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
GENERATED = [page for page in PAGES if PART.search(page.read_text(encoding="utf-8"))]


def regenerated(page):
    writers = vars(import_module("tests.manual.reference"))
    return PART.sub(lambda part: f"{part[1]}\n{writers[part[2]]()}\n{part[3]}", page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for page in GENERATED:
        page.write_text(regenerated(page), encoding="utf-8")
