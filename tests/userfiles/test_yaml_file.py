import os
import threading
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BeforeValidator, Field

from rig.errors import UsageError
from rig.screen.screen import Colour
from rig.spectrum.keys import Chord, Key, parse_chords
from rig.userfiles import StrictModel, choose, parse_yaml, read_text, read_yaml


class Part(StrictModel):
    machine: Literal["48k", "128k"] = "48k"
    baud: Literal[9600, 57600] = 9600
    stop_bits: int = Field(1, ge=1)
    relay: bool = False
    note: str = ""
    colours: tuple[Colour, ...] = ()
    keys: Annotated[tuple[Chord, ...], BeforeValidator(parse_chords)] = ()


class Whole(StrictModel):
    parts: dict[str, Part]


CLEAN = "parts:\n  one:\n    machine: 128k\n    baud: 57600\n    stop_bits: 2\n    note: café\n"
MEANING = Whole(parts={"one": Part(machine="128k", baud=57600, stop_bits=2, note="café")})


def part(lines):
    return parse_yaml(f"parts:\n  one:\n    {lines}\n", Whole, "f.yaml").parts["one"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_any_editor_may_save_it(tmp_path, encoding, newline):
    path = tmp_path / "f.yaml"
    path.write_bytes(CLEAN.replace("\n", newline).encode(encoding))
    assert read_yaml(path, Whole) == MEANING


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("128k", "128K"),
        ("57600", '"57600"'),
        ("57600", "57_600"),
        ("57600", "57600.0"),
        ("stop_bits: 2", "Stop-Bits: '2'"),
        ("stop_bits: 2", "stop_bits: 0x2"),
        ("stop_bits: 2", "stop_bits:\t2\t# two"),
        ("stop_bits: 2", "stop_bits: 2 \t\n\t\n\t# a comment\n    relay:"),
        ("stop_bits: 2", "stop_bits: 2\n    colours: [\n\t]\n    <<: {relay:, keys:}"),
        ("    ", "\xa0\xa0\xa0\xa0"),
        (": ", ":\xa0"),
        ("parts:", "---\nparts:"),
        ("café\n", "café\n---\n"),
        ("café\n", "café"),
        ("machine: 128k", "<<: {machine: 128k, stop_bits: 7}"),
    ],
)
def test_spelling_does_not_change_the_meaning(clean, typed):
    assert parse_yaml(CLEAN.replace(clean, typed), Whole, "f.yaml") == MEANING


@pytest.mark.parametrize("word", ["no", "N", "010", "1:30", "1e3", "2026-01-02", "1.10"])
def test_yaml_does_not_guess_what_a_word_means(word):
    assert part(f"note: {word}").note == word


def test_the_field_decides_what_a_word_means():
    read = part("{stop_bits: 010, relay: Yes, colours: [Red, 4], keys: 4 SPACE}")
    assert (read.stop_bits, read.relay) == (10, True)
    assert read.colours == (Colour.RED, Colour.GREEN)
    assert read.keys == ((Key.N4,), (Key.SPACE,))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("bawd: 1", "3: parts.one.bawd: There is no key 'bawd'. Did you mean baud? Choose from m"),
        ("machine: 128", "3: parts.one.machine: It cannot be '128'. Did you mean 128k? Choose fr"),
        ("baud: 1", "3: parts.one.baud: It cannot be '1'. Choose from 9600, 57600."),
        ("stop_bits: two", "3: parts.one.stop_bits: It must be a whole number, not 'two'."),
        ("stop_bits: 0", "3: parts.one.stop_bits: It must be 1 or more, not '0'."),
        ("colours: red", "3: parts.one.colours: It must be a list"),
        (
            "colours:\n    - red\n    - gren",
            "5: parts.one.colours[1]: It cannot be 'gren'. Did you mean green?",
        ),
        ("colours:\n    - red\n      - green", "4: YAML would join several lines into the one val"),
        ("keys: SHIFT", "3: parts.one.keys: There is no key 'SHIFT'."),
        ("baud: 9600\n    baud: 57600", "4: 'baud' is given twice."),
        ("baud: 9600\n    BAUD: 57600", "4: parts.one.BAUD: 'baud' is given twice."),
        ("baud: 9600\n\tnote: x", "4: This line is indented with a tab."),
        ("note: 'open\n    baud: 9600", "3: This is not YAML"),
        ("note: x\n```", "4: This line is Markdown"),
        ('note: "C:\\Users"', "3: A backslash is special"),
        ("note: \x07", "3: Remove the control character."),
        ('note: "a\\0b"', "3: Remove the NUL character."),
        ('note: "\\U99999999"', "3: A backslash is special"),
        ("note: x\n---\nparts: {}", "5: A second document starts here."),
        ("note: &me [*me]", "3: This is nested over 32 deep, or holds itself."),
    ],
)
def test_a_mistake_is_placed_and_explained(lines, message):
    with pytest.raises(UsageError) as caught:
        part(lines)
    assert str(caught.value).startswith(f"f.yaml:{message}")


@pytest.mark.parametrize("value", ["SCORE: 00", "*** GAME OVER ***", "*WIN", "@HOME"])
def test_a_value_that_needs_quotes_is_told_so(value):
    with pytest.raises(UsageError, match=r"f\.yaml:3: .* put quotes round a value"):
        part(f"note: {value}")


@pytest.mark.parametrize(
    "value", ["x - 1", "x -\n      1", "'x\n      - 1'", ">-\n      x\n      - 1"]
)
def test_a_dash_within_a_value_begins_no_item(value):
    assert part(f"note: {value}").note == "x - 1"


def test_text_in_quotes_is_kept_as_written():
    assert part("{note: 'a,b:,{c:}', relay:}").note == "a,b:,{c:}"


def test_an_empty_file_names_what_it_lacks():
    with pytest.raises(UsageError, match="Add the key `parts`"):
        parse_yaml("# nothing\n", Whole, "f.yaml")


def test_a_python_tag_is_only_text():
    assert part("note: !!python/name:os.getcwd hello").note == "hello"


def test_an_alias_bomb_and_deep_nesting_are_refused():
    levels = [f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(UsageError, match="expands to over 50,000 values"):
        parse_yaml("\n".join(["k0: &k0 x", *levels]), Whole, "f.yaml")
    with pytest.raises(UsageError, match="nested over"):
        parse_yaml("[" * 2000, Whole, "f.yaml")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "There is no file"),
        (b"#" * 300_000, "limit of 256 KB"),
        (b"\x89PNG\0\0", "not a text"),
    ],
    ids=["missing", "huge", "binary"],
)
def test_the_wrong_file_is_refused(tmp_path, content, complaint):
    if content:
        (tmp_path / "f.yaml").write_bytes(content)
    with pytest.raises(UsageError, match=complaint):
        read_yaml(tmp_path / "f.yaml", Whole)


@given(st.integers(0, len(CLEAN)), st.text(" \t\n:-#&*!|>[]{},'\"%?<\\aé\x85\u2028", max_size=6))
def test_any_slip_gives_a_value_or_one_line(place, slip):
    try:
        parse_yaml(CLEAN[:place] + slip + CLEAN[place:], Whole, "f.yaml")
    except UsageError as error:
        message = str(error)
    else:
        return
    assert message.startswith("f.yaml:")
    assert message.isprintable()


def test_choose_ignores_case_and_suggests():
    assert choose("level", " HARD", ["easy", "hard"]) == "hard"
    with pytest.raises(UsageError, match=r"no level 'hrad'. Did you mean hard\? Choose from easy"):
        choose("level", "hrad", ["easy", "hard"])


def test_a_tab_is_a_space_between_words_and_a_tab_within_quotes():
    read = part("colours:\n    -\tred\t# one\n    note:\t'a\tb'")
    assert (read.colours, read.note) == ((Colour.RED,), "a\tb")


def test_a_pipe_is_read_if_it_ends_and_refused_if_it_does_not(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["x" * 200_000], daemon=True).start()
    assert read_text(pipe) == "x" * 200_000
    monkeypatch.setattr("rig.userfiles.files.PIPE_DEADLINE_S", 0.05)
    with pytest.raises(UsageError, match="is a pipe or a device, and did not end"):
        read_text(pipe)
