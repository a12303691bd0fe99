"""Tables of Leia expressions with what each prints, checked in one run of one program."""

import re

RAISES = "raises "


def check_expressions(leia, table, prelude=""):
    """Each line is `expression => values`, or `expression => raises part of the message`.

    Values are shown with " | " between them. The arrow may start a line of its own.
    """
    lines = re.sub(r"\n +=>", " =>", table).strip().split("\n")
    cases = [line.strip().rpartition(" =>")[::2] for line in lines]
    program = [prelude]
    for expression, expected in cases:
        is_failure = expected.strip().startswith(RAISES)
        call = f"pcall(func() {{ return {expression} }})" if is_failure else expression
        program.append(f'print({call})\nprint("\\x1e")')
    shown = leia("\n".join(program)).split("\n\x1e\n")[:-1]
    for (expression, expected), printed in zip(cases, shown, strict=True):
        expected = expected.strip()
        if expected.startswith(RAISES):
            assert printed.startswith("false\t"), expression
            assert expected.removeprefix(RAISES) in printed, expression
        else:
            assert printed.replace("\t", " | ").replace("\n", "\\n").strip() == expected, expression
