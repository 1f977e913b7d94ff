#!/usr/bin/env python3
"""Writes the manual's pages for Doxygen, with a page for each source file that they link to.

Usage: write_manual.py FOLDER. Doxygen 1.9.4 knows neither GitHub's anchors nor a name after a
fence's language, so GitHub's own parser makes the HTML. Headings and listings are left to Doxygen.
"""

import html
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]
FRONT = ROOT / "README.md"
FIRST_FOR_DEVELOPERS = ROOT / "docs" / "architecture.md"
PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}
LANGUAGES = {"cpp": "cpp", "hpp": "cpp", "cu": "cpp", "cuh": "cpp", "python": "py", "py": "py"}
SECTIONS = {"2": "section", "3": "subsection", "4": "subsubsection"}


def pages_in_order() -> list[Path]:
    """The order of the README's table. Pages that it lacks come before those for developers."""
    pages = {*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")}
    rows = [row for row in FRONT.read_text(encoding="utf-8").splitlines() if row.startswith("|")]
    linked = [ROOT / name for name in re.findall(r"\]\((\S+\.md)\)", "\n".join(rows))]
    listed = [page for page in dict.fromkeys(linked) if page in pages]
    cut = listed.index(FIRST_FOR_DEVELOPERS)
    return [FRONT, *listed[:cut], *sorted(pages - {FRONT, *listed}), *listed[cut:]]


def name_of(path: Path) -> str:
    return path.relative_to(ROOT).as_posix()


def label_of(path: Path) -> str:
    """Doxygen's name for a page, which is also the stem of its file."""
    return "index" if path == FRONT else re.sub(r"[^A-Za-z0-9]", "_", name_of(path))


def is_text(path: Path) -> bool:
    return path.is_file() and b"\0" not in path.read_bytes()


def text_of(markup: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def command(text: str) -> str:
    return f"/** {text}\n*/\n"


def raw(markup: str) -> str:
    """HTML that Doxygen copies. It must not open or close a C comment."""
    markup = markup.replace("*", "&#42;")
    return f"\\htmlonly[block]\n{markup}\n\\endhtmlonly\n"


class Site:
    def __init__(self, folder: Path) -> None:
        self.output = folder / "html"
        self.listings = folder / "listings"
        self.pages = pages_in_order()
        self.sources: set[Path] = set()
        self.broken: list[str] = []
        self.listing_count = 0

    def link(self, page: Path, address: str) -> str:
        """The address on the site of what a page links to. check_links.py checks the anchors."""
        parts = urlsplit(html.unescape(address))
        if parts.scheme or parts.netloc or not parts.path:
            return address
        target = Path(os.path.normpath(page.parent / unquote(parts.path)))
        if not target.exists() or not target.is_relative_to(ROOT):
            self.broken.append(f"{name_of(page)}: the link to {address} is broken")
            return address
        if target.suffix in PICTURES:
            copy = self.output / name_of(target)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(target, copy)
            return name_of(target)
        if target.parent == ROOT / "include" / "knap" and target.is_file():
            return f"group__{target.stem.replace('_', '__')}__hpp.html"
        if target not in self.pages:
            self.sources.add(target)
        return f"{label_of(target)}.html" + (f"#{parts.fragment}" if parts.fragment else "")

    def listing(self, language: str, code: str) -> str:
        """Code is included from a file, so that its comments cannot end Doxygen's."""
        self.listing_count += 1
        name = f"{self.listing_count}.{LANGUAGES.get(language, 'txt')}"
        (self.listings / name).write_text(code, encoding="utf-8")
        return f"\\include {name}\n" if language in LANGUAGES else f"\\verbinclude {name}\n"

    def manual_page(self, page: Path) -> str:
        parser = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough", str(page)]
        body = subprocess.check_output(parser, encoding="utf-8")
        body = re.sub(
            r'(<(?:a|img)\b[^>]*? (?:href|src)=")([^"]*)',
            lambda found: found[1] + self.link(page, found[2]),
            body,
        )
        body = body.replace("<table>", '<table class="markdownTable">')
        body = re.sub("</?(thead|tbody)>", "", body)  # the theme expects one body

        title, out = name_of(page), ""
        seen: Counter[str] = Counter()
        for piece in re.split(r"(<h[1-6]>.*?</h[1-6]>|<pre>.*?</pre>)", body, flags=re.DOTALL):
            if piece.startswith("<pre>"):
                language = re.match(r'<pre><code class="language-(\w+)', piece)
                out += self.listing(language[1] if language else "", text_of(piece))
            elif re.match("<h[1-6]>", piece):
                slug = re.sub(r"[^\w\- ]", "", text_of(piece).lower()).replace(" ", "-")
                anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
                seen[slug] += 1
                out += raw(f'<a id="{anchor}"></a>')
                heading = re.sub(r"[<>&#%@\\]", r"\\\g<0>", text_of(piece))
                if piece[2] in SECTIONS and page != FRONT:  # which would crowd the sidebar
                    out += f"\\{SECTIONS[piece[2]]} {label_of(page)}_{seen.total()} {heading}\n"
                elif seen.total() == 1:
                    title = heading
                else:
                    out += raw(piece)
            elif piece.strip():
                out += raw(piece)
        opening = "\\mainpage" if page == FRONT else f"\\page {label_of(page)}"
        return command(f"{opening} {title}\n{out}")

    def source_pages(self) -> str:
        """A page for each linked file, and for each linked folder and all that it holds."""
        folders = {each for each in self.sources if each.is_dir()}
        held = {each for folder in folders for each in folder.rglob("*") if is_text(each)}
        paths = sorted(self.sources | held - set(self.pages))
        index = "".join(f"<li>\\subpage {label_of(each)}</li>\n" for each in paths)
        out = command(f"\\page sources Source files\nThe manual links to these.\n<ul>{index}</ul>")
        for path in paths:
            if path in folders:
                files = sorted(each for each in held if each.is_relative_to(path))
                items = "".join(f"<li>\\ref {label_of(each)}</li>\n" for each in files)
                body = f"<ul>{items}</ul>"
            else:
                body = self.listing(path.suffix[1:], path.read_text("utf-8", errors="replace"))
            out += command(f"\\page {label_of(path)} {name_of(path)}\n{body}")
        return out


def main() -> None:
    site = Site(Path(sys.argv[1]))
    for folder in site.output, site.listings:
        folder.mkdir(parents=True, exist_ok=True)
    text = "".join(site.manual_page(page) for page in site.pages) + site.source_pages()
    (Path(sys.argv[1]) / "manual.dox").write_text(text, encoding="utf-8")
    if site.broken:
        sys.exit("\n".join(site.broken))


if __name__ == "__main__":
    main()
