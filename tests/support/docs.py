"""The manual's examples, so that the tests can run them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
