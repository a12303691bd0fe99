"""The grammar of Leia. Capitals are tokens; those named `A_`, `AN_` or `END_` must be present.

Each choice is settled by its first few tokens, so parsing is linear and an error is met where it
stands. Operators form a flat list, and precedence is applied when the tree is built.
"""

from functools import cache
from typing import Any

from parsimonious.grammar import Grammar

from .matching import quickened
from .tokens import Parsed, Tally, make_tokens

_RULES = """
statement  = if / for / return / named_function / JUMP / goto / later / const / import / select
           / evaluate / label / plain
block      = A_BRACE (SEMICOLON / (MORE statement))* END_BRACE
plain      = AT_SIMPLE simple
if         = IF head_expression block ((ELSEIF / (ELSE IF)) head_expression block)* (ELSE block)?
for        = FOR (&BRACE / range / clauses) block
range      = NAME (COMMA NAME)? DECLARE RANGE head_expression
clauses    = head_simple (SEMICOLON head_expression A_SEMICOLON head_simple)?
return     = RETURN (AT_VALUE expressions)?
goto       = GOTO A_NAME
label      = LABEL A_COLON
later      = LATER expression
const      = CONST A_NAME (COMMA A_NAME)* AN_ASSIGN expressions
import     = IMPORT ((PAREN (MORE module SEPARATOR)* END_PAREN) / module)
module     = NAME? A_PATH (AS A_NAME)?
evaluate   = EVALUATE STRING block
select     = SELECT BRACE ((DEFAULT / receiving / sending) A_COLON case_body)* END_SELECT
receiving  = CASE (NAME (COMMA NAME)? DECLARE)? ARROW case_expression
sending    = CASE case_expression AN_ARROW case_expression
case_body  = (SEMICOLON / (MORE_IN_CASE statement))*
named_function = AT_FUNCTION_NAME FUNC A_NAME parameters block

value      = NUMBER / STRING / table / CONSTANT / list / function / group / ELLIPSIS / shell
           / NO_EXPRESSION
group      = PAREN expression END_PAREN
function   = FUNC parameters block
parameters = A_PAREN (MORE A_PARAMETER ELLIPSIS? END_ARGUMENT)* END_PAREN
channel    = MAKE PAREN CHAN (COMMA expression)? END_PAREN
shell      = SHELL STRING_TAGGING A_RAW
table      = BRACE (MORE ((KEY / computed / QUOTED_KEY) A_COLON)? expression SEPARATOR)* END_BRACE
list       = (DENSE table) / (BRACKET (MORE expression SEPARATOR)* END_BRACKET)
fields     = FIELDS (MORE ((computed / A_KEY) A_COLON) expression SEPARATOR)* END_BRACE
computed   = BRACKET expression END_BRACKET
member     = DOT A_WORD
arguments  = PAREN (MORE expression END_ARGUMENT)* END_PAREN
method     = METHOD NAME arguments
case_method = TIGHT_METHOD NAME arguments

name       = NAME (TAGGING (RAW / fields / block / A_RAW))?
head_name  = NAME (STRING_TAGGING (RAW / A_RAW))?
atom       = QUERY / channel / name / value
head_atom  = channel / head_name / value
"""

# In the head of `if` and `for`, a brace after a name opens the body. In the head of a `case`, a
# colon with a blank after it does.
_EXPRESSION = """
{context}expression = {context}operand (BINARY {context}operand)*
{context}operand    = PREFIX* {atom} (AT_SUFFIX (member / arguments / computed / {method}))*
"""
_SIMPLE = """
{context}expressions = {context}expression (COMMA {context}expression)*
{context}simple      = {context}expressions
    ((ASSIGN {context}expressions) / (UPDATE {context}expression) / STEP)?
"""


@cache
def _grammar() -> Any:
    rules = [
        _RULES,
        _EXPRESSION.format(context="", atom="atom", method="method"),
        _EXPRESSION.format(context="head_", atom="head_atom", method="method"),
        _EXPRESSION.format(context="case_", atom="head_atom", method="case_method"),
        _SIMPLE.format(context=""),
        _SIMPLE.format(context="head_"),
    ]
    return quickened(Grammar("".join(rules), **make_tokens()))


def match(rule: str, text: str, position: int) -> tuple[Parsed, dict[int, int]]:
    """The parse tree of a rule, and the gaps in it that hold comments. Raises Mismatch."""
    tally = Tally()
    node = _grammar()[rule].match_core(text, position, tally, None)
    return node, tally.commented_gaps
