from expression_cases import check_expressions


def test_subtypes_and_domains(leia):
    cases = r"""
    math.sqrt(-1), math.log(0), math.exp(1000), math.sin(math.huge) => NaN | -Inf | +Inf | NaN
    math.log(8, 2), math.log(2, 1), math.pow(-8, 0.5), math.deg(math.pi)
        => 3.0 | +Inf | NaN | 180.0
    math.atan(0, -1) == math.pi, math.hypot(3, 4), math.lerp(0, 10, 1) => true | 5.0 | 10.0
    math.floor(1e19), math.ceil(-math.huge) => 10000000000000000000 | -Inf
    math.round(0.49999999999999994), math.round(-1.5), math.round(1250, -2) => 0 | -2 | 1300.0
    math.round(9007199254740993), math.round(1.5, 400) => 9007199254740993 | 1.5
    math.floorDiv(100000000000000000001, 1), math.floorDiv(7.5, -2) => 100000000000000000001 | -4
    math.fmod(7, -2), math.fmod(-7.5, 2), math.abs(-0.0) => 1 | -1.5 | 0.0
    math.fmod(1, 0) => raises (zero)
    math.min(1, 1.0), math.max(1.0, 1), math.max(1, 2, 3) => 1 | 1.0 | 3
    math.max() => raises bad argument #1 to 'math.max'
    math.min(1, true) => raises bad argument #2 to 'math.min'
    math.floor("one") => raises bad argument #1 to 'math.floor'
    math.clamp(5, 0, 3), math.clamp(1, 0, 3.0) => 3 | 1.0
    math.modf(-2.5) => -2.0 | -0.5
    math.modf(2) => 2 | 0.0
    math.ult(1, -1), math.isnan(0 / 0), math.isinf(1), math.tointeger(math.huge)
        => true | true | false | nil
    math.maxinteger, math.type(nil) => 9223372036854775807 | false
    """
    check_expressions(leia, cases)


def test_random_values(leia):
    cases = r"""
    math.random(1), math.random(-3, -3), math.type(math.random()) => 1 | -3 | float
    math.random(2, 1) => raises interval is empty
    rand.int(1), rand.int(4, 4), rand.normal(2, 0), rand.exp() >= 0 => 0 | 4 | 2.0 | true
    rand.int(0) => raises positive number expected
    rand.choice([]), rand.choice(["a"]), rand.weighted(["a", "b"], [0, 1]) => nil | a | b
    rand.weighted(["a", "b"], [1]) => raises weight at index 2 is nil
    table.concat(sort.asc(rand.sample([1, 2, 3], 9))), #rand.shuffle([1, 2]) => 123 | 2
    #rand.bytes(40), uuid.parse(rand.uuid()).version, type(rand.bool()) => 40 | 4 | boolean
    """
    check_expressions(leia, cases)


def test_a_seed_repeats_the_sequence_and_stays_in_its_program(leia):
    seed = "rand.seed(7)\nmath.randomseed(7)\n"
    draw = "print(rand.float(), math.random())\n"
    first, second = leia(seed + draw + draw).splitlines()
    assert leia(seed + draw).strip() == first
    assert not set(leia(draw).split()) & set(second.split())
