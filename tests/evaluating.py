"""Running `leiac evaluate` in the working folder."""

import json

from projects import leiac, write

ASK = """
func ask(text) {
    result, err := llm.turn({model: "small", user: text})
    return result && result.text
}
"""


def echo(body):
    return "re: " + body["messages"][-1]["content"]


def asking(*names):
    """A file with a case for each name, which expects `echo` to answer."""
    case = 'evaluate "{0}" {{ assert(ask("{0}?") == "re: {0}?") }}\n'
    return ASK + "".join(map(case.format, names))


def report(*words, status=0):
    return json.loads(leiac("evaluate", *words, status=status).stdout)


def report_on(source, *words, status=0):
    write({"main.leia": source})
    return report(*words, status=status)


def statuses(entries):
    return [each["status"] for each in entries]


def kinds(found):
    return [each["kind"] for each in found["findings"]]
