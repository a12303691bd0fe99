from expression_cases import check_expressions
from leia_runtime import Table
from leia_runtime.values.jsontext import dumps

PRELUDE = """
func nested(depth) {
    t := {}
    for i := 1; i < depth; i++ { t = {inner: t} }
    return t
}
func cycle() {
    t := {}
    t.me = [t]
    return t
}
func cleared() {
    t := {a: 1, b: 2}
    t.a = nil
    return t
}
"""


def test_encode(leia):
    cases = r"""
    json.encode([2.0, -0.5, 1e-6, 1.5e-7, 1e20, 1e21])
        => [2,-0.5,0.000001,1.5e-7,100000000000000000000,1e+21]
    json.encode([0 / 0, -1 / 0, "NaN", "1.0]", "1e-07"]) => [null,null,"NaN","1.0]","1e-07"]
    json.encode("<é\u2028\x00\xff/") => "\u003cé\u2028\u0000\ufffd/"
    json.encode([[], {}]), json.encode(cleared()), json.encode(nil) => [[],{}] | {"b":2} | null
    json.encode({[10]: 1, [2]: 1, [true]: 1, Z: 1}) => {"10":1,"2":1,"Z":1,"true":1}
    json.encode({"a", k: 1}), json.encode([1, nil, 3]) => {"1":"a","k":1} | {"1":1,"3":3}
    json.encode(setmetatable([1], {__index: {a: 1}})), json.encode(print):sub(1, 9)
        => [1] | "function
    json.pretty({a: [1.0, []], b: "[x]"}, ".") => {\n."a": [\n..1,\n..[]\n.],\n."b": "[x]"\n}
    json.valid(json.encode(nested(200))) => true
    json.encode(nested(5000)) => raises nested more than 200 deep
    json.pretty(cycle()) => raises holds itself
    json.encode() => raises bad argument #1 to 'json.encode'
    """
    check_expressions(leia, cases, PRELUDE)


def test_decode(leia):
    cases = r"""
    json.decode("123456789012345678901"), json.decode("-0"), json.decode("1e2")
        => 123456789012345678901 | -0.0 | 100.0
    json.encode(json.decode(`{"a": [[], [{}]], "b": 1, "b": null}`)) => {"a":[[],[{}]]}
    json.decode(`"\ud83d\ude00 \ud83d \\ud83d"`) => 😀 � \ud83d
    json.decode("\ufeff[1]\r\n")[1], #json.decode("[1, null]") => 1 | 1
    json.encode(json.decode(`{"_items": 1, "__class__": 2}`)) => {"__class__":2,"_items":1}
    table.count(json.decode(`{"_fields": 1, "_meta": 2}`)) => 2
    #json.decode(json.encode([string.rep("\\\"[", 900)])) => 1
    json.decode(string.rep("[", 1000000)) => nil | JSON is nested more than 200 deep
    json.decode(" ") => nil | EOF
    json.decode(`{"a": tru`) => nil | unexpected EOF
    json.decode("{} []") => nil | invalid JSON: trailing data
    json.decode("{} x") => nil | invalid character 'x' looking for beginning of value
    json.decode("{'a': 1}")
        => nil | invalid character '\'' looking for beginning of object key string
    json.decode(`{"a" 1}`) => nil | invalid character '1' after object key
    json.decode(`{"a": 1;`) => nil | invalid character ';' after object key:value pair
    json.decode("[01]") => nil | invalid character '1' after array element
    json.decode("[1.]") => nil | invalid character ']' after decimal point in numeric literal
    json.decode("-Infinity") => nil | invalid character 'I' in numeric literal
    json.decode("\"a\n\"") => nil | invalid character '\n' in string literal
    json.decode(`"\q"`) => nil | invalid character 'q' in string escape code
    json.decode("nil") => nil | invalid character 'i' in literal null (expecting 'u')
    """
    check_expressions(leia, cases)


def test_plain_data_is_written_in_the_same_style():
    data = {"b": None, "a": [1.0, Table(k="<")]}
    assert dumps(data) == '{"a":[1,{"k":"\\u003c"}],"b":null}'
    assert dumps({"b": 1, "a": {}}, 1, sort_keys=False) == '{\n "b": 1,\n "a": {}\n}'
    assert dumps({1: "x", "a": "y"}) == '{"1":"x","a":"y"}'
