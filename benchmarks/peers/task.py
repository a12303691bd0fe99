"""The jobs that every contestant does, and their right answers. jobs.leia has the same prompts."""

import os

URL = os.environ.get("BENCH_BASE_URL")
KEY = "not-a-key"
MODEL = "mock-model"

EXTRACTING = "Extract the person."
LETTER = "I am Ada, 41, from Ghent. I weld, sail and keep bees."
PERSON = {"name": "Ada", "age": 41, "city": "Ghent", "skills": ["welding", "sailing", "bees"]}

RESEARCHING = "Use the tool, then answer."
QUESTION = "Where are the bolts, nuts and washers?"
KEYS = ["bolts", "nuts", "washers"]
ANSWER = "Each is on its own shelf."

STORY_PROMPT = "Count the sheep."
PIECES = [f" {number}" if number else "Sheep:" for number in range(500)]


def lookup(key: str) -> str:
    """Find where a part is kept."""
    return f"on the shelf marked {key}"
