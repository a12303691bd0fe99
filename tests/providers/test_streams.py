import random

import pytest

from leia_runtime.providers.streams import event_data, json_lines

LINE_ENDS = [b"\n", b"\r", b"\r\n"]
WORDS = ["a", "data:", ": x", "\u2028", "\x85", "\x0b", "\x1c", "é", "😀", "{}"]
NOISE = [b": keep-alive", b"event: message", b"id: 7", b"retry: 10", b"database: no", b":"]


def cut_anywhere(data, rng):
    places = sorted(rng.choices(range(len(data) + 1), k=rng.choice([0, 1, 5, 2 * len(data)])))
    return [data[start:end] for start, end in zip([0, *places], [*places, None], strict=True)]


@pytest.mark.parametrize("seed", range(4))
def test_events_survive_any_line_ends_noise_and_cuts(seed):
    rng = random.Random(seed)
    for _ in range(300):
        end, wanted, lines = rng.choice(LINE_ENDS), [], []
        for _ in range(rng.randrange(5)):
            data = [
                f"<{''.join(rng.choices(WORDS, k=3))}>".encode() for _ in range(rng.randint(1, 3))
            ]
            wanted.append(b"\n".join(data))
            for line in data:
                lines += rng.choices(NOISE, k=rng.randrange(2))
                lines.append(rng.choice([b"data:", b"data: "]) + line)
            lines += [b""] * rng.randint(1, 2)
        body = rng.choice([b"", b"\xef\xbb\xbf"]) + b"".join(line + end for line in lines)
        assert list(event_data(cut_anywhere(body, rng))) == wanted


def test_where_arbitrary_bytes_are_cut_changes_nothing():
    rng = random.Random(11)
    for _ in range(1000):
        body = b"".join(rng.choices([*LINE_ENDS, b"data:", b" ", b"}", b"\xff", b"x"], k=25))
        for read in (event_data, json_lines):
            assert list(read(cut_anywhere(body, rng))) == list(read([body]))


def test_a_last_message_needs_no_line_end_unless_it_was_cut_off():
    assert list(event_data([b"data: {}\n\ndata: [DONE]"])) == [b"{}", b"[DONE]"]
    assert list(event_data([b'data: {}\n\ndata: {"a'])) == [b"{}"]
    assert list(json_lines([b"{}\r\n\n{", b"}"])) == [b"{}", b"{}"]
