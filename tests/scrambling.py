"""Sources with their layout scrambled, and the properties that formatting them must have."""

import json
import re

from leiac.compiler import compile_source
from leiac.diagnostics import CompileError
from leiac.formatting import formatted
from leiac.formatting.outlines import leia_outline, lmai_outline
from leiac.source import SourceFile
from leiac.syntax.grammar import match
from leiac.syntax.lmai import parse_lmai
from leiac.syntax.lmai_grammar import grammar
from leiac.syntax.tokens import COMMENT, skip_gap
from programs import Program

_BLANKS = (" ", "  ", "\t", " \t ", "\n", "\n", "  \n\t", "\n\n", "\n \n\n    ", "\n       ")
_COMMENTS = (
    " // c{} \n",
    " //c{} /* ; , }}\n\n",
    "\n  // c{} `\n",
    " /* c{} */",
    ' /*c{} // , " */ ',
    "\n/* c{} */\n",
    " /* c{}\n\n   * more \n */ ",
    "\n\t/* c{}\n\t   more */\n\n",
)
_MARK = re.compile(r"\bc\d+\b")
_TOUCHING = frozenset("()[]{},;")

# What the program generator does not write.
_LEIA_EXTRAS = (
    'import ("string" as s1; t1 "table", "math")',
    'import "json" as j1',
    "if false { ch := make(chan, 1); select { case v, ok := <-ch: print(v); return; "
    "case ch <- 1: ; case <-time.after(1): print(1) print(2) default: print(0) } }",
    'a1 := agent { name: "a1", params: {n: "int", ["a b"]: "int"}, user: "To ${ n+1 }" }',
    't2 := tool { name: "t2"; "params": ["x"]; fn: func(x) { return x .. "!", nil } }',
    "d1 := dedent`\n\t  One ${1 +\n 2}\n\n\t    two  \n  `",
    "d2 := dedent```\n  a ${`x\n y`} b\n```",
    "r1 := [`\n  raw  \n`, json`[1,  ${ 2 }]`, [1], [-1], (2), - -3, {[1]: 2, [2]: 3}]",
    "f1 := func(a, rest...) { (print)(a); ($!`true`):len(); return ... }",
    "f2 := func() { goto done; done: ; print(q { a  { b } }) }",
    "f3 := func() { later { ; again: print = 1 }; later { ; }; turn! {} }",
    'evaluate "case" { for { break } }',
)


def random_leia(random, scale=1.0):
    extras = random.sample(_LEIA_EXTRAS, random.randint(0, 2))
    return "".join(f"{each};\n" for each in extras) + Program(random, scale=scale).text()


def random_lmai(random):
    def text():
        words = ["a", "  ", "{{ v }}", "{{r.k}}", "#", "\\n", '\\"', "é", "end", "->", "then"]
        return '"' + " ".join(random.choices(words, k=random.randint(0, 4))) + '"'

    def body():
        lines = ["", "  ", "  a {{v}}  ", "\t# text", "the end", 'ASK "x', "end."]
        return "\n".join(["do", *random.choices(lines, k=random.randint(0, 4)), "end"])

    def document():
        value = {"k": random.choice([1, 2.5, None, "a ,b:  c", [], [True, {"#": "{{v}}"}]]), "n": 0}
        return json.dumps(value, separators=random.choice([(",", ":"), ("  , ", " :\t")]))

    def value():
        return random.choice([text(), document(), "1.50", "two  words", "[1 ,2", "{a:1}", "true"])

    def statement():
        guards = [f"WHEN r.k {random.choice(['=', '!=', '<='])} {value()} THEN ", "WHEN v THEN "]
        actions = [f"ASK {text()} -> w", "ASK p -> w AS s", f"PRINT {text()}", "PRINT r.k"]
        actions += ["PRINT", "USAGE", "RETURN", f"RETURN {document()}", "RETURN r.0"]
        return "".join(random.sample(guards, random.randint(0, 2))) + random.choice(actions)

    settings = ["MODEL stub", "TEMPERATURE .5", "MAXTOKENS 10", f"SET v = {value()}"]
    settings.append(f"SYSTEM {random.choice([text, body])()}")
    lines = [
        *random.sample(settings, random.randint(0, 5)),
        random.choice([f"PROMPT p = {text()}", f"PROMPT p {body()}"]),
        random.choice([f"SHAPE s = {document()}", f"SHAPE s do\n  {document()}\nend"]),
        'ASK "first" -> r AS s',
        *(statement() for _ in range(random.randint(0, 6))),
    ]
    return "\n".join(lines) + "\n"


class _Scrambler:
    def __init__(self, random):
        self.random = random
        self.rate = random.choice((0.03, 0.15, 0.5))
        self.comments = 0

    def chance(self, weight=1.0):
        return self.random.random() < self.rate * weight

    def comment(self, forms):
        self.comments += 1
        return self.random.choice(forms).format(self.comments)

    def noise(self):
        pieces = []
        while self.chance():
            is_comment = self.random.random() < 0.3
            pieces.append(self.comment(_COMMENTS) if is_comment else self.random.choice(_BLANKS))
        return "".join(pieces)

    def leia(self, text):
        parts, position, previous = [], 0, ""
        for kind, start, end in _leia_tokens(text):
            gap, token = text[position:start], text[start:end]
            if kind == "statement":
                parts.append(self.noise() + ";" if "/" not in gap and self.chance(0.5) else "")
                continue
            if kind == "SEPARATOR" and self.chance():
                token = self.random.choice(",;")
            if not token:
                continue
            if "/" not in gap and self.chance():
                gap = "" if _TOUCHING & {previous, token} else gap and " "
            # Here the grammar tells a blank from none, or from a line break.
            is_fixed = previous == "case" or kind in ("TIGHT_METHOD", "tight")
            parts += (gap, "" if is_fixed else self.noise(), token)
            position, previous = end, token
        return "".join([*parts, text[position:], self.noise()])

    def lmai(self, source):
        def blanks():
            return "".join(self.random.choices(" \t", k=self.random.randint(1, 3) * self.chance(2)))

        def lines():
            forms = ("", "\n", " \t\n\n", "# c{}\n", '\t #c{} " do  \n', "\n## c{}\n\n")
            return self.comment(forms) if self.chance(2) else ""

        text, parts, position = source.text, [], 0
        for line in parse_lmai(source).lines:
            parts += (text[position : line.start], lines(), blanks())
            node = grammar()["line"].match(text, line.start)
            tokens = [each for each in _leaves(node) if each.expr_name]
            has_body = any(each.expr_name == "body" for each in tokens)
            for token in tokens:
                kind, word = token.expr_name, token.text
                if kind == "body":
                    end = self.random.choice(("end", "End", "END"))
                    word = word.rpartition("\n")[0] + "\n" + blanks() + end
                elif kind.isupper() and self.chance(2):
                    word = self.random.choice((word.lower(), word.title(), word.upper()))
                elif kind == "comment" and not word and (not has_body or token is tokens[-4]):
                    word = self.comment(("# c{}", "#c{}  ")) if self.chance(2) else ""
                parts += (word, blanks() if word else "")
            position = node.end
        return "".join([*parts, text[position:], "\n", lines()])


def _leaves(node):
    if not node.children:
        yield node
    for child in node.children:
        yield from _leaves(child)


def _leia_tokens(text):
    """The kind and span of each token, and an empty "statement" where a `;` may be added."""
    position = 0
    while (start := skip_gap(text, position)) < len(text):
        if text[start] == ";":
            yield "SEMICOLON", start, (position := start + 1)
            continue
        node = match("statement", text, start)[0]
        position, pending, tight = node.end, [node], 0
        while pending:
            node = pending.pop()
            pending += reversed(node.children)
            kind = node.expr.name
            if kind == "statement":
                yield kind, node.start, node.start
            elif hasattr(node, "match") and (node.match[0] or kind == "SEPARATOR"):
                yield "tight" if tight else kind, node.start, node.match.end()
                after_string = kind == "METHOD" and text[node.start - 1] in "\"'"
                tight = 2 if kind == "TIGHT_METHOD" or after_string else max(tight - 1, 0)


def scrambled(source, random):
    """The same program with other blanks, line breaks and separators, and with more comments."""
    scrambler = _Scrambler(random)
    text = scrambler.lmai(source) if source.is_lmai else scrambler.leia(source.text)
    return SourceFile(source.path, text)


def _python(source):
    try:
        compiled = compile_source(source)
    except CompileError as error:
        return [each.code for each in error.diagnostics]
    return compiled.python, compiled.stub


def _comments(source):
    """The words of every comment, in order, found without the formatter's help."""
    if source.is_lmai:
        return _MARK.findall(source.text)
    gaps, position = [], 0
    for _, start, end in _leia_tokens(source.text):
        gaps.append(source.text[position:start])
        position = end
    gaps.append(source.text[position:])
    return [each.split() for gap in gaps for each in re.findall(COMMENT, gap)]


def fault_in_formatting(source):
    """Which promise formatting this source breaks, if any. It must have no syntax error."""
    outline = lmai_outline if source.is_lmai else leia_outline
    before = list(outline(source))
    try:
        result = SourceFile(source.path, formatted(source))
    except CompileError:
        return "it was refused"
    if list(outline(result)) != before:
        return "the tree changed"
    if _comments(result) != _comments(source):
        return "the comments changed"
    if formatted(result) != result.text:
        return "a second pass changed it"
    if _python(result) != _python(source):
        return "the Python changed"
    return None
