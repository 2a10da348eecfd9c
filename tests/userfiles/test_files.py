"""Text reads the same however it was saved."""

import pytest

from rig.errors import UsageError
from rig.userfiles import read_text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["£\n", '10 PRINT "© café"\n20 STOP\n'])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *[("\ufeff", encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")],
        *[("", encoding) for encoding in ("utf-8", "cp1252", "latin-1")],
    ],
)
def test_even_a_short_file_is_read_as_it_was_written(tmp_path, mark, encoding, text, newline):
    (tmp_path / "a").write_bytes((mark + text.replace("\n", newline)).encode(encoding))
    assert read_text(tmp_path / "a") == text


def test_utf_16_with_no_byte_order_mark_is_refused_with_the_cure(tmp_path):
    (tmp_path / "a").write_bytes("format: 1\n".encode("utf-16-le"))
    with pytest.raises(UsageError, match="save it as UTF-8"):
        read_text(tmp_path / "a")
