import pytest

from conversations import rows

NAMES = """
names := {default: "fast", fast: "small", big: "huge-9", bare: {model: "bare-1"},
    small: {provider: "local", provider_model: "small-2"}}
func told(r) {
    print(r.alias, r.provider, r.model, r.trace.reason, table.concat(r.trace.path, ">"))
}
"""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("names", "fast local small-2 alias fast>small>small-2"),
        ('names, {model: "small", provider: "other"}', "small local small-2 alias small>small-2"),
        ('names, {model: "big"}', "big default huge-9 default_provider big>huge-9"),
        ('names, {model: "big", provider: "other"}', "big other huge-9 model big>huge-9"),
        ('names, {model: "bare", provider: "other"}', "bare other bare-1 alias bare>bare-1"),
        ('{default: {provider: "p"}}', "default p default alias default"),
        ('{}, {decision: {alias: "a", provider: "p", model: "m"}}', "a p m replay a>m"),
        (
            '{}, {model: "big", replay: llm.config.route(names).replay}',
            "fast local small-2 replay fast>small>small-2",
        ),
    ],
)
def test_a_route_follows_the_aliases_or_an_earlier_decision(leia, arguments, expected):
    assert rows(leia(f"{NAMES}told(llm.config.route({arguments}))")) == [expected]


def test_aliases_are_copied_and_faults_are_config_errors(leia):
    printed = leia(NAMES + """
        copy := llm.config.aliases(names)
        copy.small.provider = "changed"
        print(names.small.provider, llm.config.aliases({[""]: ""}) != nil)
        for _, check := range [llm.config.aliases, llm.config.route] {
            got, err := check({a: "b", b: "a"})
            print(got, err.kind, err.message)
        }
        _, err := llm.config.route({a: "b"})
        print(err.message)
        print(pcall(llm.config.route, {}, 1))
    """)
    assert rows(printed) == [
        "local true",
        *["nil config llm model alias cycle: a -> b -> a"] * 2,
        "model alias route requires a model or default alias",
        "false bad argument #2 to 'config.route' (table expected)",
    ]
