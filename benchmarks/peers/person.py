"""The structured reply, for the libraries that take a pydantic model."""

from pydantic import BaseModel


class Person(BaseModel):
    name: str
    age: int
    city: str
    skills: list[str]
