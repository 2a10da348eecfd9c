from rig.wires.kept_frames import MOST_KEPT_BYTES, KeptFrames


def arrivals(times_s, size_bytes=0):
    kept = KeptFrames(10)
    for time_s in times_s:
        kept.add(time_s, lambda: None, size_bytes)
    return [frame.arrived_s for frame in kept.since(0)]


def test_an_old_frame_is_kept_for_as_long_as_it_was_showing():
    assert arrivals([1, 2, 3, 50, 55]) == [3, 50, 55]


def test_the_oldest_frames_make_room():
    assert arrivals([1, 2, 3, 4], MOST_KEPT_BYTES // 2) == [3, 4]
