"""What the tests take from the README and from docs/."""

import re

from folders import ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(page, language):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)
    return [text for its_language, text in blocks if its_language == language]


def documented_operators():
    """The pairs of domain and name in the table of docs/operators.md. The first column is ONNX's."""
    page = PAGES["operators.md"].read_text()
    rows = re.findall(r"^\| (?:`\w+\.cpp`|the \w+) \|(.*)\|(.*)\|$", page, re.MULTILINE)
    return {
        (prefix or domain, name)
        for row in rows
        for domain, cell in zip(["", "com.microsoft"], row, strict=True)
        for prefix, name in re.findall(r"(?:([\w.]+)\.)?(\w+)", cell)
    }
