import codecs

import pytest

from rig.errors import UsageError
from rig.programs.assemble import Segment, assemble, parse_defines
from rig.programs.assembler import statements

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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" nop\n lx a,1\n", "main.asm:2: There is no instruction LX, in `lx a,1`"),
        (" ld a,300\n", "main.asm:1: 300 does not fit in a byte, in `ld a,300`"),
        (" nop\n IF 1\n nop\n", "main.asm:2: This IF has no ENDIF"),
        ("m: MACRO\n ld a,\\0\n ENDM\n m 1+\n", "main.asm:4: A value is missing"),
        (
            ' nop\n include "gone.asm"\n',
            "main.asm:2: There is no file gone.asm. Check the path, in",
        ),
        (' include "main.asm"\n', "main.asm:1: A file or a macro includes itself"),
        (
            "_x: nop\ny: nop\n_x: nop\n",
            "main.asm:3: _x is defined twice, as only `[pasmo, --alocal]`",
        ),
        ("; nothing\n", "main.asm assembles to no bytes."),
        ("\0\0\1", "main.asm is not a text file."),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, text, message):
    assert complaint(source(tmp_path, text)).startswith(message)


def test_a_mistake_in_an_included_file_is_placed_there(tmp_path):
    source(tmp_path, " nop\n\n jp nowhere\n", "part.asm")
    said = complaint(source(tmp_path, ' include "part.asm"\n'))
    assert said.startswith("part.asm:3: ")
    assert "Undefined symbol nowhere" in said


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (" ld hl,16384+(13/8)*2048", "210048"),
        (" db 2>1,$FF,#FF,%1010,&10,0FFh,101b,17q,'A',\"\\n\"", "ffffff0a10ff050f410a"),
        (" rlca : rlca : rlca", "070707"),
        (" db 'it''s;', \"a:b,\" ; a comment", "697427733b613a622c"),
        (" ex af,af' ; it's", "08"),
        ("loop djnz loop", "10fe"),
        ("  wait ld b,2\n  loop djnz loop\n jr wait", "060210fe18fa"),
        ("ld a,1\nret", "3e01c9"),
        ("Up nop\nup nop\n dw Up,up", "000000800180"),
        ("one nop\n.l djnz .l\ntwo jr .l\n.l jr one.l", "0010fe180018fa"),
        ("@l: nop\n jr @+l\n jr @-l\n@l: nop", "00180218fb00"),
        ("two macro x,y\n db x*2,y\n endm\n two 1+1,3", "0303"),
        ("n defl 1\n rept 3\n db n\nn defl n*2\n endm", "010204"),
        (" FOR 3, db FOR", "000102"),
        (" if 0\n 'bad\n elseif 1\n db 1\n else\n db 2\n endif", "01"),
        (" ld a,(1+2)*3\n ld a,(1)\n ld b,(1)\n ld a,[ix]", "3e093a01000601dd7e00"),
        (" ds 2,7\n align 4\n end\n nop", "07070000"),
        (" ld h,0x5800//256", "2658"),
        (" dw -1+2\n db 1^3", "010002"),
    ],
)
def test_the_usual_spellings_are_taken(tmp_path, text, code):
    assert assemble(source(tmp_path, text)).code.hex() == code


@pytest.mark.parametrize(
    "line",
    [
        " dw -1+2",
        " dw 1<<2+1",
        " dw 40000*2/4",
        " db high 258+1",
        " ld a,(ix-1+2)",
        " ld a,6 // 2",
        " if 6 & 3 == 2",
        " sub a,b",
        "ret",
        " lone",
        "lx equ 1 : ld a,lx",
        ' db "\\x41"',
        ' db "£"',
        " db 1.5",
        " db 2**3",
        " db sin(1)",
        " ds later",
        " db chained",
        " device zxspectrum48",
    ],
)
def test_what_assemblers_differ_on_is_refused_with_its_line(tmp_path, line):
    said = complaint(source(tmp_path, f" nop\n{line}\nchained equ later\nlater equ 1\n"))
    assert said.startswith("main.asm:2: ")
    assert said.endswith("name that `assembler` in config.yaml.")


def test_an_include_that_could_be_either_of_two_files_is_refused(tmp_path):
    (tmp_path / "lib").mkdir()
    source(tmp_path, ' include "b.asm"\n', "lib/a.asm")
    source(tmp_path, " nop\n", "lib/b.asm")
    main = source(tmp_path, ' include "lib/a.asm"\n')
    assert assemble(main).code == b"\0"
    source(tmp_path, " ret\n", "b.asm")
    assert "sjasmplus reads lib/b.asm, and pasmo b.asm" in complaint(main)


def test_nothing_is_run_as_python(tmp_path):
    proof = tmp_path / "ran"
    complaint(source(tmp_path, f' db random._os.system("touch {proof}")\n'))
    assert not proof.exists()


def test_end_says_where_it_starts(tmp_path):
    assert assemble(source(tmp_path, "start nop\ngo ret\n end go\n")).entry == 0x8001


def test_an_option_is_seen_by_ifdef_and_cannot_be_set_again(tmp_path):
    guarded = source(tmp_path, " ifndef N\nN equ 1\n endif\n db N\n")
    assert (assemble(guarded).code, assemble(guarded, {"N": 2}).code) == (b"\1", b"\2")
    with pytest.raises(UsageError, match="sets N itself"):
        assemble(source(tmp_path, "N equ 1\n db N\n"), {"N": 2})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" rept 65536\n rept 65536\n endm\n endm", "over 200,000 statements"),
        (" rept 9\n ds 65535\n endm", "over 256 KB of code"),
        (" db " + "(" * 500, "nested over 50 deep"),
        (" db " + "1," * 6000, "over 10,000 characters"),
        (" " + "for 1," * 1500 + "nop", "cannot repeat"),
        ("m macro x\n m x+x+x+x+x+x+x+x\n endm\n m 1", "grows to over 10,000"),
        (" db 1<<99999", "shift must be"),
        (" nop\n" * 200_001, "over 200,000 lines"),
        (" rept 200\n db " + "1+" * 4000 + "1\n endm", "over 1,000,000 tokens"),
    ],
    ids=range(9),
)
def test_the_limits_are_kept(tmp_path, text, message):
    assert message in complaint(source(tmp_path, text))


def test_a_slow_source_meets_the_deadline(tmp_path, monkeypatch):
    monkeypatch.setattr(statements, "DEADLINE_S", 0)
    assert "took over 0 s" in complaint(source(tmp_path, " rept 60000\n nop\n endm\n"))


def test_defines_take_any_z80_spelling_of_a_number():
    texts = ["fast", "A=010", "B=0x1F", "C=$1f", "D = 1Fh", "E=%101", "F=-2", "G=0b1h"]
    assert parse_defines(texts) == dict(fast=1, A=10, B=31, C=31, D=31, E=5, F=-2, G=0xB1)  # noqa: C408


@pytest.mark.parametrize("text", ["", "=1", "A=", "A=yes", "1A=2", "A B", "A=1.5"])
def test_a_define_that_is_not_a_name_and_a_number_is_refused(text):
    with pytest.raises(UsageError, match="Cannot read -D"):
        parse_defines([text])
