"""An image against a real model that can see, at VISION_BASE_URL."""

import json
import os

import pytest

from projects import leiac, python, write
from scans import png

URL, MODEL = os.environ.get("VISION_BASE_URL"), os.environ.get("VISION_MODEL")

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        os.environ.get("LEIA_LLM_INTEGRATION") != "1" or not (URL and MODEL),
        reason="needs LEIA_LLM_INTEGRATION=1, VISION_BASE_URL and VISION_MODEL",
    ),
]

HELLO = """
#...#.#####.#.....#......###.
#...#.#.....#.....#.....#...#
#...#.#.....#.....#.....#...#
#####.####..#.....#.....#...#
#...#.#.....#.....#.....#...#
#...#.#.....#.....#.....#...#
#...#.#####.#####.#####..###.
"""
QUESTION = "What word is written in this image?"
SOURCES = {
    "in_leia.leia": f"""
        reply, err := turn {{ user: [llm.file("word.png"), "{QUESTION}"], temperature: 0 }}
        if err != nil {{ error(err.message) }}
        print(reply.text)
    """,
    "in_lmai.lmai": f'TEMPERATURE 0\nASK "{{{{scan}}}}{QUESTION}" -> word\nPRINT word\n',
}


def picture(lines, dot=14):
    """Black letters with a white margin."""
    blank = ["." * len(lines[0])] * 6
    rows = [f"....{line}...." for line in [*blank, *lines, *blank]]
    wide = [b"".join((b"\0" if at == "#" else b"\xff") * dot for at in row) for row in rows]
    return png([row for row in wide for _ in range(dot)])


@pytest.mark.parametrize(
    "words", [["generated.in_leia"], ["generated.in_lmai", "--file", "scan=word.png"]]
)
def test_a_model_reads_a_word_and_the_recording_replays(in_tmp_path, words):
    write(SOURCES | {"word.png": picture(HELLO.split())})
    leiac("build", ".")
    command = ["-m", *words, "--timeout", "240"]
    settings = {"LEIA_LLM_PROTOCOL": "openai", "LEIA_LLM_MODEL": MODEL, "LEIA_LLM_BASE_URL": URL}
    settings["LEIA_LLM_API_KEY"] = os.environ.get("VISION_API_KEY", "")
    said = python(*command, "--record", "r.json", **settings).stdout
    assert "hello" in said.lower()
    with open("r.json") as file:
        assert json.load(file)[0]["Request"]["Messages"][0]["Parts"][0]["Name"] == "word.png"
    assert python(*command, "--replay", "r.json", **dict.fromkeys(settings, "")).stdout == said
