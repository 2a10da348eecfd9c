from hypothesis import given
from hypothesis import strategies as st

from rig.wires.adapter import Deframer, framed

awkward = st.lists(st.sampled_from(b"\xc0\xdb\xdc\xdd\x00"), min_size=1).map(bytes)


def test_the_check_is_the_usual_crc_32():
    assert framed(b"123456789") == b"\xc0123456789\x26\x39\xf4\xcb\xc0"


@given(st.binary(), st.lists(awkward | st.binary(min_size=1)), st.integers(1, 20))
def test_messages_survive_any_noise_before_them_and_any_cutting(noise, messages, size):
    line, deframer = noise + b"".join(map(framed, messages)), Deframer()
    pieces = (line[start : start + size] for start in range(0, len(line), size))
    assert [message for piece in pieces for message in deframer.feed(piece)] == messages


def test_no_flipped_bit_passes():
    frame = framed(b"\x03\xc0\xdb\xdc\xdd")
    for bit in range(8, 8 * len(frame)):
        damaged = (int.from_bytes(frame, "little") ^ 1 << bit).to_bytes(len(frame), "little")
        assert Deframer().feed(damaged + b"\xc0") == []
