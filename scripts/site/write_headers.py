#!/usr/bin/env python3
"""Copies the public headers for Doxygen, so that their own comments can stay plain.

Usage: write_headers.py FOLDER. It relies on clang-format's layout. Every line keeps its number, for
the sake of Doxygen's messages.
"""

import re
import sys
from collections import Counter
from pathlib import Path

PARAGRAPH = r"(?: *(?!};$)\S.*\n)"  # one line of it; the end of a class also ends a paragraph
PRIVATE = [
    r"^// Implementation\. Nothing below this line(?s:.*)(?=^}  // namespace)",
    r"^namespace detail {\n(.*;\n}|(?s:.*?)^}  // namespace detail)$",
    r"^ private:\n(?s:.*?)(?=^(};| public:))",
    rf"^ *// (For knap's own use|Th(ese|is) only turns? ).*\n{PARAGRAPH}*",
    rf"(?<=\n\n){PARAGRAPH}*?.*KNAP_DETAIL_MISTAKE.*\n{PARAGRAPH}*",
    r"^template <.*\n(  requires.*\n)?\w+\([^;\n]*\)\s+-> [^;{]*;",  # deduction guides
    r"^(template <.*\n)+(class \w+;|struct std::.*(;|{\n.*\n};))$",
    r"^ *(using [^=\n]*::\w+|~\w+\(\) = default|.* = delete);$",
    r"^ *// (clang-format|NOLINT).*",
]
SIMPLER = {
    r"(,\s+)?detail::(Caller|Origin) \w+ = ({}|[\w:]+)": "",
    r" `\w+` is for knap's own use\.": "",
    r"detail::OwningView<[\w:]+, ": "View<",
    r"detail::(Symbolic)?ShortCircuit<\w+>": "Condition",
    r"(?<=\S) : (public )?detail::[^{;]*(?= {$)|, public detail::[^{;]*(?= {$)": "",
    r"requires\(!detail::IsLocation<Op>\)|\[\[nodiscard\]\] ": "",
    r"requires(\(.*\) (\|\||&&) .*[^&|\\\n])$": r"requires(\1)",  # Doxygen stops at the first part
    r"^(class \w+)<\w+\(\w+\.\.\.\)>": r"\1",  # the only form of a template
    r"^inline constexpr struct (\w+) {\s*} (\w+);": r"constexpr \1 \2;",
    r"^//     detail::(\w+(<.*?>)?) +": r"//   - `\1`: ",
    r"detail::": "",
}
# One comment serves a run of declarations whose names are the same, after these changes.
SAME_NAME = {"end": "begin", "operator()": "operator[]", "operator=": "", "constructor": ""}
titles: Counter[str] = Counter()


def replace(pattern: str, replacement: str, text: str) -> str:
    def padded(found: re.Match[str]) -> str:
        return found.expand(replacement) + "\n" * found[0].count("\n")

    return re.sub(pattern, padded, text, flags=re.MULTILINE)


def markup(comment: str) -> str:
    """Escapes what looks like a tag, links headers and pages, and marks listings."""

    def link(found: re.Match[str]) -> str:
        label = re.sub(r"\W", "_", found[0].removeprefix("knap/"))
        return rf'\ref {label} "{found[0]}"'

    comment = re.sub(r'[`"](knap/\w+\.hpp)[`"]', r"\1", comment)
    parts = re.split(r"(`[^`]*`|^     .*$)", comment, flags=re.MULTILINE)
    for i in range(0, len(parts), 2):
        escaped = re.sub(r"[<>&#%@\\]", r"\\\g<0>", parts[i])
        parts[i] = re.sub(r"docs/\w+\.md|(knap/)?\w+\.hpp", link, escaped)
    return re.sub(r"\n\n(     .*(\n     .*)*)", r"\n\\code\n\1 \\endcode", "".join(parts))


def text_of(comment: str) -> str:
    return markup(re.sub(r"(?m)^ *///?", "", comment.rstrip("\n")))


def name_of(declaration: str) -> str:
    head = re.sub(r"^(\s*(template <|requires).*\n( {6,}.*\n)*)*", "", declaration)
    found = re.search(r"(operator(\(\)|[^(]+)|\b(?!decltype|explicit|KNAP_)\w+)(?=\()", head)
    if not found or re.match(r"\s*(class|struct|enum|using) ", head):
        return declaration
    return SAME_NAME.get("constructor" if found[0][0].isupper() else found[0], found[0])


def repeated(text: str) -> str:
    return "/** \\brief" + text.replace("\n", "") + " */ "


def describe_group(found: re.Match[str]) -> str:
    """Gives a comment to everything between its `@{` and `@}`. Doxygen's own groups cannot nest."""
    comment, indent, code = found.groups()
    starts = rf"(?m)(?<!>\n)^(?={indent}[\w#])|(?<=\) )(?=KNAP_DETAIL_)"
    described = re.sub(starts, lambda _: repeated(text_of(comment)), code)
    return "\n" * (comment.count("\n") + 1) + described


def describe(found: re.Match[str]) -> str:
    """Gives a comment to the declaration below it, and to that declaration's overloads."""
    comment, indent, code = found.groups()
    text = text_of(comment)
    first, *rest = re.split(rf"(?<=[;}}]\n)(?={indent}\w)", code)
    if not first or re.match(r"(template <(.*\n)+?)?(class|struct|enum) ", first):
        text = in_two_parts(text)
    if members := re.fullmatch(r" +(\w+) \w+(, \w+)+;\s*", first):  # as in `T x, y;`
        first = first.replace(", ", f"; {repeated(text)}{members[1]} ")
    overloads = "".join(repeated(text) * (name_of(each) == name_of(first)) + each for each in rest)
    return f"/** \\brief{text} */\n{first}{overloads}"


def in_two_parts(text: str) -> str:
    """Lists of headers and classes show only the first sentence."""
    return re.sub(r"(?<=\.)(?=\n? [A-Z`\\])", r" \\details", text, count=1)


def with_sections(code: str, group: str) -> str:
    """A `//` paragraph that stands alone opens a section, with its first sentence as the title."""
    out, open_at = "", None
    pieces = r"(?m)((?<=\n\n)(?: *// .*\n)+(?=\n)|^namespace .*|^}  // namespace.*|^};)"
    for i, piece in enumerate(re.split(pieces, code)):
        is_in_class = piece.startswith((" ", "};"))
        if i % 2 and open_at is not None and (open_at == "class" or not is_in_class):
            out, open_at = out + "/** @} */ ", None
        if i % 2 and piece.lstrip().startswith("//"):
            title, _, rest = text_of(piece).partition(".")
            titles[title] += 1
            title += "\N{ZERO WIDTH SPACE}" * titles[title]  # Doxygen joins sections of one title
            out += f"/** \\name{title}\\ilinebr {rest} @{{ */\n"
            open_at = "class" if is_in_class else "namespace"
        elif i % 2 and "namespace" in piece:  # which would end the header's group
            listed = f"/** \\ingroup {group} */" if re.match("namespace (?!knap)", piece) else ""
            line = piece.split("//")[0]
            out += f"/** @}} */ {listed} {line} /** \\addtogroup {group}\\ilinebr @{{ */"
        else:
            out += piece
    return out + "/** @} */ " * (open_at is not None)


def for_doxygen(header: Path) -> str:
    code = header.read_text(encoding="utf-8")
    for pattern, replacement in [*((each, "") for each in PRIVATE), *SIMPLER.items()]:
        code = replace(pattern, replacement, code)
    opening = re.match(r"(//.*\n)+", code)
    if not opening:
        sys.exit(f"{header}:1: a header must open with a // comment")

    # Doxygen reports every other name that has no comment.
    if bare := re.search(r"(?m)^ *enum .*{( \w|\n(.*///<.*\n)*(?! *};|.*///<))", code):
        line = code.count("\n", 0, bare.end()) + 1
        sys.exit(f"{header}:{line}: this enumerator needs a ///< comment")

    code = code[opening.end() :]
    code = re.sub(r"(?m)^((?: *///.*\n)+)( *)/// @{\n((?s:.*?)) */// @}", describe_group, code)
    code = re.sub(r"(?m)^((?:( *)///.*\n)+)((?:(?! *///).+\n)*)", describe, code)
    group, text = f"{header.stem}_hpp", in_two_parts(text_of(opening[0]))
    page = f"/** \\file */ /** \\defgroup {group} {header.name}\\ilinebr \\brief{text} @{{ */\n"
    return page + with_sections(code, group) + "/** @} */\n"


def main() -> None:
    folder = Path(sys.argv[1]) / "include" / "knap"
    folder.mkdir(parents=True)
    for header in sorted((Path(__file__).parents[2] / "include" / "knap").glob("*.hpp")):
        (folder / header.name).write_text(for_doxygen(header), encoding="utf-8")


if __name__ == "__main__":
    main()
