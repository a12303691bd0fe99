"""The `rand` module, and `math.random`. Each program has a generator of its own for each.

Under a recording, until the program chooses a seed, each task draws from a stream of its own.
"""

import os
from contextvars import ContextVar
from operator import is_
from random import Random

from ..host.effects import Effect, handlers, perform
from ..host.lanes import current_lane
from ..program.library import Library
from ..program.program import current_program
from ..tasks.family import current_task
from ..values.arguments import bad_argument, need_integer, need_number, need_table
from ..values.errors import LeiaError
from ..values.kinds import is_number
from ..values.results import Value
from ..values.table import Table, items_of, list_of, set_items
from ..values.text import INFINITY, from_bytes
from .checks import check_string_size, optional_integer
from .math import math_integer
from .members import functions_in
from .recorded.clock import unix_nanoseconds
from .uuid import v4, version_4

_LARGE_BITS = 47


# A generator, after whose it is: the handlers that hold its seed, a task and a lane.
_stream: ContextVar[tuple[tuple[object, ...], Random] | None] = ContextVar("stream", default=None)


class _Generator(Random):
    is_seeded = False

    def choose_seed(self, text: str) -> None:
        self.seed(text)
        self.is_seeded = True


class _MathRandom(_Generator):
    """Kept apart, so that seeding one module leaves the other's sequence alone."""


def _generator(kind: type[_Generator] = _Generator) -> Random:
    shared = current_program().state(kind)
    return shared if shared.is_seeded or not handlers.get() else _own_stream()


def _own_stream() -> Random:
    owner = handlers.get(), current_task.get(), current_lane()
    stream = _stream.get()
    if stream is None or not all(map(is_, owner, stream[0])):
        chosen = perform(Effect("seed", {"for": "rand"}), lambda: os.urandom(16).hex())
        _stream.set(stream := (owner, Random(chosen)))
    return stream[1]


def _clock_seed() -> int:
    return unix_nanoseconds() % (1 << _LARGE_BITS)


def math_random(m: Value = None, n: Value = None, *more: Value) -> int | float:
    if more:
        raise LeiaError("wrong number of arguments to 'math.random'")
    generator = _generator(_MathRandom)
    if n is not None:
        low, high = math_integer(m, "math.random", 1), math_integer(n, "math.random", 2)
    elif m is None:
        return generator.random()
    else:
        low, high = 1, math_integer(m, "math.random", 1)
        if high == 0:
            return generator.getrandbits(63)
    if low > high:
        raise bad_argument("math.random", 1 if n is None else 2, "interval is empty")
    return generator.randrange(low, high + 1)


def math_randomseed(x: Value = None, y: Value = None, *more: Value) -> tuple[int, int]:
    if more:
        raise LeiaError("wrong number of arguments to 'math.randomseed'")
    first = _clock_seed() if x is None else math_integer(x, "math.randomseed", 1)
    second = 0 if y is None else math_integer(y, "math.randomseed", 2)
    current_program().state(_MathRandom).choose_seed(f"{first:x} {second:x}")
    return first, second


def seed(n: Value = None, *_: Value) -> tuple[()]:
    text = hex(need_integer(n, "rand.seed", 1))  # Python drops an int seed's sign.
    current_program().state(_Generator).choose_seed(text)
    return ()


def time_seed(*_: Value) -> int:
    chosen = _clock_seed()
    seed(chosen)
    return chosen


def int_(a: Value = None, b: Value = None, *_: Value) -> int:
    if b is None:
        bound = optional_integer(a, 1 << _LARGE_BITS, "rand.int", 1)
        if bound <= 0:
            raise bad_argument("rand.int", 1, "positive number expected")
        return _generator().randrange(bound)
    low, high = need_integer(a, "rand.int", 1), need_integer(b, "rand.int", 2)
    if low > high:
        raise bad_argument("rand.int", None, "min > max")
    return _generator().randrange(low, high + 1)


def float_(*_: Value) -> float:
    return _generator().random()


def bool_(*_: Value) -> bool:
    return _generator().random() < 0.5


def normal(mean: Value = None, deviation: Value = None, *_: Value) -> float:
    centre = 0 if mean is None else need_number(mean, "rand.normal", 1)
    spread = 1 if deviation is None else need_number(deviation, "rand.normal", 2)
    if spread < 0:
        raise bad_argument("rand.normal", 2, "non-negative stddev expected")
    return _generator().normalvariate(centre, spread)


def exp(rate: Value = None, *_: Value) -> float:
    speed = 1 if rate is None else need_number(rate, "rand.exp", 1)
    if not speed > 0:
        raise bad_argument("rand.exp", 1, "positive rate expected")
    return _generator().expovariate(speed)


def choice(t: Value = None, *_: Value) -> Value:
    items = items_of(need_table(t, "rand.choice", 1))
    return _generator().choice(items) if items else None


def shuffle(t: Value = None, *_: Value) -> Table:
    target = need_table(t, "rand.shuffle", 1)
    set_items(target, _generator().sample(items_of(target), len(target)))
    return target


def sample(t: Value = None, n: Value = None, *_: Value) -> Table:
    items = items_of(need_table(t, "rand.sample", 1))
    count = need_integer(n, "rand.sample", 2)
    if count < 0:
        raise bad_argument("rand.sample", 2, "non-negative count expected")
    return list_of(_generator().sample(items, min(count, len(items))))


def weighted(t: Value = None, weights: Value = None, *_: Value) -> Value:
    items = items_of(need_table(t, "rand.weighted", 1))
    given = need_table(weights, "rand.weighted", 2)
    if not items:
        return None
    shares = [given[place] for place in range(1, len(items) + 1)]
    for place, share in enumerate(shares, 1):
        if not is_number(share) or share < 0:
            fault = "nil" if share is None else "negative" if is_number(share) else "not a number"
            raise LeiaError(f"rand.weighted: weight at index {place} is {fault}")
    if not 0 < sum(shares) < INFINITY:
        raise LeiaError("rand.weighted: total weight must be positive and finite")
    return _generator().choices(items, shares)[0]


def bytes_(n: Value = None, *_: Value) -> str:
    count = need_integer(n, "rand.bytes", 1)
    if count < 0:
        raise bad_argument("rand.bytes", 1, "non-negative number expected")
    check_string_size(count + 1, "rand.bytes")
    return from_bytes(_generator().randbytes(count))


def uuid(*_: Value) -> str:
    shared = current_program().state(_Generator)
    return version_4(shared.randbytes(16)) if shared.is_seeded else v4()


rand = Library("rand", functions_in(globals(), but=[math_random, math_randomseed]))
