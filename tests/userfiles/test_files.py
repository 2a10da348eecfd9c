"""Text reads the same however it was saved."""

import errno
import os

import pytest

from rig.errors import RigError, UsageError
from rig.userfiles import read_text, write_file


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


@pytest.mark.parametrize(("number", "status"), [(errno.ENOSPC, 3), (errno.EACCES, 2)])
def test_a_full_disk_is_no_mistake_of_the_users(tmp_path, monkeypatch, number, status):
    def refuse(_descriptor):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(RigError, match="Cannot write") as caught:
        write_file(tmp_path / "title.png", b"new")
    assert caught.value.exit_status == status
