import codecs

import pytest

from rig.errors import UsageError
from rig.programs import assemble as assembling
from rig.programs.assemble import Segment, assemble, parse_defines

SOURCE = "; Café, £5\n\torg 0x9000\nStart:\tld a,1\n\tret\n"


def source(folder, text, name="main.asm"):
    (folder / name).write_text(text)
    return folder / name


def complaint(path):
    with pytest.raises(UsageError) as caught:
        assemble(path)
    return str(caught.value).replace(f"{path.parent}/", "")


def test_each_org_starts_a_segment(tmp_path):
    text = " org 0x9000\n defb 1\n defs 2\n org 0x7000\n defb N\nstart: ret\n"
    assembly = assemble(source(tmp_path, text), {"N": 5})
    assert assembly.segments == (Segment(0x9000, b"\1\0\0"), Segment(0x7000, b"\5\xc9"))
    assert (assembly.entry, assembly.symbols["n"]) == (0x7001, 5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode("cp1252") + b"\x1a",
        SOURCE.encode("utf-16"),
        SOURCE.replace("\t", "\u00a0").rstrip().encode(),
    ],
    ids=["notepad", "old-editor", "powershell", "pasted-from-a-page"],
)
def test_an_included_source_may_be_saved_in_any_usual_way(tmp_path, data):
    (tmp_path / "my part.asm").write_bytes(data)
    assembly = assemble(source(tmp_path, ' include "my part.asm"\n'))
    assert assembly.segments == (Segment(0x9000, b"\x3e\1\xc9"),)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" nop\n lx a,1\n", "main.asm:2: There is no instruction LX, in `lx a,1`"),
        (" ld a,300\n", "main.asm:1: Unsigned byte value truncated from 300, in `ld a,300`"),
        (" nop\n IF 1\n nop\n", "main.asm:2: This IF has no ENDIF"),
        ("m: MACRO\n ld a,\\0\n ENDM\n m 1+\n", "main.asm:4: Cannot make sense of what follows LD"),
        (' nop\n include "gone.asm"\n', "main.asm:2: There is no file gone.asm."),
        (' include "main.asm"\n', "main.asm:1: A file or a macro includes itself"),
        ("; nothing\n", "main.asm assembles to no bytes."),
        ("\0\0\1", "main.asm is not a text file."),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, text, message):
    said = complaint(source(tmp_path, text))
    assert said.startswith(message)
    assert "\n" not in said


def test_a_mistake_in_an_included_file_is_placed_there(tmp_path):
    source(tmp_path, " nop\n\n jp nowhere\n", "part.asm")
    said = complaint(source(tmp_path, ' include "part.asm"\n'))
    assert said.startswith("part.asm:3: ")
    assert "Undefined symbol nowhere" in said


@pytest.mark.parametrize("line", [" org $8000", "start ld a,1", " ld a,'x'", " ld a,0FFh"])
def test_another_dialect_is_pointed_to_its_own_assembler(tmp_path, line):
    assert complaint(source(tmp_path, line)).endswith("name its `assembler` in config.yaml.")


def test_an_endless_source_meets_the_deadline(tmp_path, monkeypatch):
    monkeypatch.setattr(assembling, "DEADLINE_S", 0.5)
    assert "took over 0.5 s" in complaint(source(tmp_path, "n: EQU FOR 10**9\n NEXT n\n"))


def test_defines_take_any_z80_spelling_of_a_number():
    texts = ["fast", "A=010", "B=0x1F", "C=$1f", "D = 1Fh", "E=%101", "F=-2", "G=0b1h"]
    assert parse_defines(texts) == dict(FAST=1, A=10, B=31, C=31, D=31, E=5, F=-2, G=0xB1)  # noqa: C408


@pytest.mark.parametrize("text", ["", "=1", "A=", "A=yes", "1A=2", "A B", "A=1.5"])
def test_a_define_that_is_not_a_name_and_a_number_is_refused(text):
    with pytest.raises(UsageError, match="Cannot read -D"):
        parse_defines([text])
