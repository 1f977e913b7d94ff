#!/usr/bin/env python3
"""Adds the manual's words to Doxygen's search, which knows only names and the titles of pages.

Usage: index_manual.py FOLDER
"""

import html
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MOST_SECTIONS = 12  # a commoner word is found only in headings


class Section(NamedTuple):
    address: str
    title: str
    heading: str
    text: str


def sections(page: Path) -> Iterator[Section]:
    """write_manual.py puts an anchor before each heading."""
    whole = page.read_text(encoding="utf-8").split("<!-- contents -->")[0]
    title = re.findall(r'<div class="title">(.*?) *</div>', whole)[0]
    pieces = re.split(r'<a id="([^"]*)"></a>', whole)
    for anchor, body in zip(pieces[1::2], pieces[2::2], strict=True):
        found = re.search(r"<h\d>(.*?)</h\d>", body, re.DOTALL)
        heading = re.sub(r"<[^>]*>", "", found[1]).strip() if found else ""
        full_title = f"{title}: {heading}" if heading else title
        text = re.sub(r"<[^>]*>", " ", body.split('<div class="ttc"')[0])
        yield Section(f"../{page.name}#{anchor}", full_title, heading or title, text)


def words(text: str) -> set[str]:
    found = re.findall(r"\b[A-Za-z]\w{2,}", html.unescape(text), re.ASCII)
    return {word if word.isupper() else word.lower() for word in found}


def main() -> None:
    site = Path(sys.argv[1])
    in_heading: defaultdict[str, list[Section]] = defaultdict(list)
    in_text: defaultdict[str, list[Section]] = defaultdict(list)
    for page in [site / "index.html", *sorted(site.glob("*_md.html"))]:
        for section in sections(page):
            for word in words(section.heading):
                in_heading[word].append(section)
            for word in words(section.text) - words(section.heading):
                in_text[word].append(section)

    # Doxygen keeps a script for each first letter. The words go after its own names.
    letters = re.findall(r'0: "(.*)"', (site / "search" / "searchdata.js").read_text("utf-8"))[0]
    for position, letter in enumerate(letters):
        entries = []
        for word in sorted(w for w in {*in_heading, *in_text} if w[0].lower() == letter):
            is_rare = len(in_text[word]) <= MOST_SECTIONS
            places = in_heading[word] + (in_text[word] if is_rare else [])
            key = word.lower().replace("_", "_5f") + "_0manual"
            if places:
                entries.append([key, [word, *([each.address, 1, each.title] for each in places)]])
        with (site / "search" / f"all_{position:x}.js").open("a", encoding="utf-8") as script:
            script.write(f"searchData.push(...{json.dumps(entries)});\n")


if __name__ == "__main__":
    main()
