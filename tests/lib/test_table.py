import pytest

from expression_cases import check_expressions
from leia_runtime import LeiaError, join_items
from leia_runtime.values.ordering import sort_items

PRELUDE = """
show := json.encode
func after(t, change, ...) {
    change(t, ...)
    return json.encode(t)
}
func proxy(real) {
    return setmetatable({}, {__index: real, __newindex: real, __len: func() { return #real }})
}
func through_proxy(t, change, ...) {
    change(proxy(t), ...)
    return json.encode(t)
}
func loop() {
    t := []
    return append(t, t)
}
"""


def test_lists(leia):
    cases = r"""
    show(append([1], 2, 3)), #append({[2]: "b"}, "a"), #append([], nil) => [1,2,3] | 2 | 0
    after([1, 3], table.insert, 2, 2), after([], table.insert, false) => [1,2,3] | [false]
    table.insert([], 2, "x") => raises position out of bounds
    table.insert([]) => raises wrong number of arguments to 'table.insert'
    table.remove([1, 2]), table.remove([]), table.remove([1], 2) => 2 | nil | nil
    after([1, 2, 3], table.remove, 1), after([1, nil, 3], table.remove) => [2,3] | [1]
    table.remove([1], 3) => raises position out of bounds
    table.concat([1, 2.0, "x"], ","), table.concat([1, 2, 3], "", 2), #table.concat([])
        => 1,2,x | 23 | 0
    table.concat(["a", true], ",", 2) => raises invalid value at index 2 in table for 'concat'
    unpack([1, nil, 3], 0, 4) => nil | 1 | nil | 3 | nil
    unpack([], 1, 1e12) => raises too many elements
    table.pack(1, nil).n, show(table.move([1, 2, 3], 1, 3, 2)) => 2 | [1,1,2,3]
    through_proxy([1, 3], table.insert, 2, 2), through_proxy([1], append, 2) => [1,2,3] | [1,2]
    through_proxy([2, 1], table.sort), through_proxy([1, 2], table.remove, 1) => [1,2] | [2]
    table.concat(proxy([1, 2]), "+"), table.count(proxy([1])) => 1+2 | 0
    """
    check_expressions(leia, cases, PRELUDE)


def test_helpers_use_raw_equality(leia):
    cases = r"""
    table.indexOf([true, 1.0], 1), table.contains([0], false), table.contains({a: 1}, 1)
        => 2 | false | true
    show(table.unique([1, true, 1.0, "1", true])) => [1,true,"1"]
    show(table.keys({"a", k: 1})), show(table.values({"a", k: 1})) => [1,"k"] | ["a",1]
    show(table.merge({a: 1, b: 1}, {b: 2})), getmetatable(table.copy(proxy([])))
        => {"a":1,"b":2} | nil
    table.merge(string, {upper: 1}) => raises cannot replace string.upper
    show(table.slice([1, 2, 3], -1, 2)), show(table.zip([1, 2], ["a"])) => [1,2] | [[1,"a"]]
    show(table.flatten([1, [2, [3]], {k: 4}])), show(table.flatten([[[1]]], 1)) => [1,2,3] | [[1]]
    table.flatten(loop()) => raises holds itself
    show(table.map(["a"], func(v, i) { return v .. i, "unused" })) => ["a1"]
    show(table.filter([0, 1], func(v) { if v == 0 { return v } })) => [0]
    table.reduce([1], func(a, b) { return b }) => raises bad argument #3 to 'table.reduce'
    show(table.fromArray(["ab", "cd", "e"], string.len)) => ["e","cd"]
    """
    check_expressions(leia, cases, PRELUDE)


def test_sorting(leia):
    cases = r"""
    after([2, 1.5, -1], table.sort), after(["é", "z", "Z"], table.sort)
        => [-1,1.5,2] | ["Z","z","é"]
    sort.asc(["\xff", "😀"])[1] => 😀
    after(["bb", "a", "aa"], table.sort, func(a, b) { return #a > #b && 0 }) => ["bb","aa","a"]
    table.sort([1, "a"]) => raises attempt to compare
    table.sort([true, false]) => raises attempt to compare boolean with boolean
    table.sort([1, 2, 3, 1], func(a, b) { return a >= b }) => raises invalid order function
    after([2, 1], table.sort, func(a, b) { return a <= b }) => [1,2]
    table.concat(sort.desc(["a", "c", "b"])), tostring(sort.desc([1.0, 2, 1])[2]) => cba | 1.0
    show(sort.asc([{}, true])), show(sort.by([1, 2], func(a, b) { return a >= b }))
        => [{},true] | [2,1]
    show(sort.byKey(["ccc", "b", "a"], string.len)), show(sort.reverse([1, 2]))
        => ["b","a","ccc"] | [2,1]
    sort.min(["bb", "a", "c"], string.len), sort.max([1, 3, 3.0]), sort.min([]) => a | 3 | nil
    sort.isSorted([1, 1, 2]), sort.isSorted([2, 1]) => true | false
    sort.bsearch([1, 3, 5], 5), sort.bsearch([1, 3, 5], 4), sort.bsearch([1], "a") => 3 | nil | nil
    show(sort.unique([1, 1, true, 1])) => [1,true,1]
    show([spread(sort.partition([1, 2, 3], func(v) { return v != 2 }))]) => [[1,3],[2]]
    """
    check_expressions(leia, cases, PRELUDE)


def test_python_lists_are_joined_and_sorted_by_the_same_rules():
    items = [3, 1.0, "2"]
    assert join_items(items, " ") == "3 1 2"
    with pytest.raises(LeiaError, match="attempt to compare"):
        sort_items(items)
    assert items == [3, 1.0, "2"]
    sort_items(items, lambda a, b: float(a) < float(b))
    assert items == [1.0, "2", 3]
