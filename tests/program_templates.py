"""The pieces that random programs are made of, one to a line, with `⏎` for a line break.

`@int` is an expression of that kind, `@@int` a variable of it and `@~int` one that may be assigned;
a template names the same variable each time. `@+int` declares a variable, and `@1` is a name that
nothing else uses. `@key` and `@field` are described in program_expressions.py. A line that starts
with `feature?` is used only by programs that have the feature.
"""

# ruff: noqa: E501, SIM905


def _lines(text):
    return text.strip().split("\n")


FEATURES = (
    *("bits", "bytes", "holes", "alias", "escape", "meta", "names", "goto", "defer", "varargs"),
    *("effects", "floats", "risky", "channels", "tags", "coroutines"),
)

PLAIN_NAMES = "a b c n x y total count item row acc text out seen best".split()
AWKWARD_NAMES = """class def lambda None True self str int list dict float bool len l I O _ __ _1 x_ x_2
x_1 a_2 class_ len_ is not and or in_ with while pass del from global nonlocal yield async match
main run show first take every Table List Cell Source add concat index each equal less length method
truthy or_ mend as_text suffix sorted enumerate isinstance min max sum object Exception __name__
__class__ __leia__ __debug__ sum_ round history log value result deferred fn args rest leia_runtime""".split()
PLAIN_FIELDS = ["id", "name", "score", "size", "kind"]
AWKWARD_FIELDS = """items keys values get append class None self _items _meta __class__ __dict__
__len__ upper real count pop l from __private lambda_ _""".split()

CONSTANTS = {
    "int": "0 0 1 1 2 2 3 4 5 7 10 -1 -3 42 255 0x10 1_000 9007199254740993".split(),
    "small": ["1", "2", "3", "4", "7"],
    "float": "0.0 0.5 1.0 2.0 -1.5 3.25 0.1 1e6 1234567.5 1e-5 1e100 -0.0 100000.0".split(),
    "bool": ["true", "false"],
    "any": ["nil", "nil", "true", "false", "0", "1", "1.0", "''", "'7'", "'x'", "' 0x1f '"],
    "str": _lines(r"""
''
'a'
'b'
"ab"
'Hello, World'
'10'
'a b  c'
names?'it\'s "so"'
names?'{x} {{}} %s %'
names?'back\\slash\\'
names?"\"\"\" '''"
names?'two\nlines\t\r\0'
names?`raw \n ${x} "⏎  more `
bytes?'é'
bytes?'ßǆ日本😀'
bytes?'\xc3'
bytes?'\xa9'
bytes?'\xff\x80z'
bytes?'\u2028\uffff'
"""),
}

EXPRESSIONS = {
    "int": _lines("""
@int + @int
@int - @int
@int * @small
@int + @int * @small - @int
@int - (@int - @small)
@int * @int % 1009
@int % @small
@int % -@small
-@int
#@str
#@@ints
#@@strs
#@@rows
@@record.@field_int
@@ints[@place] || 0
@@map[@key] || 0
@@sparse[@int] || -1
@bool && @int || @int
math.floor(@int / @small)
math.abs(@int)
math.max(@int, @int)
math.min(@int, @int, @small)
string.len(@str)
string.byte(@str, @place) || 0
tonumber(@str) && 1 || 0
floats?math.floor(@small * 1.5)
floats?math.ceil(@int / 4)
bits?@int & @int
bits?@int | @int ^ @small
bits?@int &^ @int
bits?@int << @small
bits?1 << 63 >> @small
bits?@int >> @small
bits?^@int
risky?@@ints[@place]
risky?@@rows[@place].@field_int
risky?@int % @int
risky?'12' + @int
varargs?select('#', @values)
effects?func() { @~int += 1; return @int }()
effects?func() { @~int = @small; return @int, 0 }()
effects?func() { append(@@ints, @small); return #@@ints }()
meta?(@@object + @int).v
meta?#@@object
meta?@@object(@int)
meta?(@@object:get())
"""),
    "float": _lines("""
@float + @float
@float - @int
@int * @float
@int / @small
@float / @float
@int / @int
@float % @small
-@float
@small ** @small
-@small ** -@small
@float ** 2
@float ** @float
math.sqrt(@int)
math.abs(@float)
math.max(@float, @float)
@@floats[@place] || 0.5
risky?@float % @float
risky?math.floor(@float)
risky?math.min(@int, @float)
"""),
    "str": _lines("""
@str .. @str
@str .. @int
@int .. @str .. @str
floats?@str .. @float
"@hole"
"<@hole> {@hole}"
names?"'@hole' \\"\\\\ @hole\\n"
bytes?"\\xc3@hole\\xa9"
tostring(@any)
type(@any)
string.upper(@str)
string.lower(@str)
(@@str:upper())
(@@str:sub(@place, @place))
string.sub(@str, @place)
string.sub(@str, @place, @int)
string.rep(@short, @small)
string.trim(@str)
string.format('%d:%s', @int, @any)
string.format('%5d|%-4s|%03d%%', @int, @str, @int)
string.format('{%s} %x', @str, @int)
floats?string.format('%.2f %s %6.1f', @float, @float, @int)
risky?string.format('%d %s', @any, @any)
table.concat(@@strs, @short)
table.concat(@@ints, ',')
table.concat(@@strs)
floats?table.concat(@@floats, ' ')
@@record.@field_str
@@strs[@place] || 'none'
@bool && @str || @str
risky?@@strs[@place]
risky?@str .. @any
effects?func() { @~str = @short; return @str }()
escape?json.encode(@@table)
meta?tostring(@@object)
meta?@@object .. @str
meta?@@object.missing
"""),
    "short": _lines("""
string.sub(@str, 1, 4)
'' .. @int % 100
"""),
    "bool": _lines("""
@int < @int
@int <= @int
@int > @int
@int >= @int
@int == @int
@int != @int
@int % 2 == 0
floats?@float < @int
floats?@float >= @float
floats?@float == @int
floats?!(@float < @float)
@str == @str
@str < @str
@str >= @str
@any == @any
@any != @any
@any == nil
@int == @bool
@any == 1
@any != false
@int < @int == @bool
!@any
!@bool
@bool && @bool
@bool || @bool
@bool || @bool && !@bool
@@map[@key] != nil
#@@ints > 0
string.contains(@str, @short)
string.hasPrefix(@str, @short)
alias?@ints == @ints
alias?@record != @record
escape?next(@@table) == nil
risky?@any < @any
meta?@@object < @object
meta?@object == @object
meta?@object >= @object
"""),
    "any": _lines("""
@int
@int
@str
@str
@bool
floats?@float
@any || @any
@any && @any
@bool && @any || @any
@@ints[@place]
@@ints[#@@ints]
@@strs[@place]
@@map[@key]
@@map.@field
@@sparse[@int]
@@record.@field
@@record[@key]
@@anys[@place]
tonumber(@str)
math.type(@int)
(string.find(@str, @short, 1, true))
holes?@@ints[@any]
holes?@@sparse[@any]
holes?@@map[@any]
holes?@@ints[@int / 2]
holes?@@ints.@field
effects?table.remove(@@ints)
varargs?(select(@small, @values))
varargs?([@values])[@place]
varargs?@varargs
risky?@any + @any
risky?-@any
risky?#@any
risky?type((@any).@field)
risky?(@any)[@place]
"""),
    "place": _lines("""
@int % 4 + 1
@int % 6 - 2
@@int
@small
"""),
    "ints": _lines("""
[]
{}
[@int, @int, @int]
{@int, @int}
[3, 1, 2, @int]
holes?[@int, nil, @int]
escape?table.copy(@@ints)
escape?[unpack(@@ints, 1, 2)]
"""),
    "floats": ["[@float, @float]", "[]", "[@float, @int]"],
    "strs": _lines("""
[]
{}
[@str, @str]
{'pear', 'fig', @str}
escape?string.split(@short, ' ')
escape?table.keys(@@map)
"""),
    "anys": ["[]", "[@any, @any, @any]", "varargs?[@values]", "varargs?{@values}"],
    "record": _lines("""
{@field_int: @int, @field_str: @short}
{@field_str: @short, @field_int: @int}
holes?{@field: nil, @field_int: @int, @field_str: @short, @any}
alias?@@rows[@place] || {@field_int: 0, @field_str: ''}
"""),
    "rows": ["[]", "{}", "[@record, @record]", "{@record, @record, @record}"],
    "map": ["{}", "{}", "{@field: @int}", "{a: @int, b: @int}", "{[@key]: @int, a: 1}"],
    "sparse": ["{}", "{}", "{[@int]: @int, [0]: @int}", "holes?{@int, [@place]: @int, @int}"],
    "object": ["new_object(@int)", "-new_object(@int)", "@@object + @int"],
    "values": _lines("""
@any
@any, @any
@any, @any, @any
@any, @results
@results
@results, @any
varargs?@varargs
varargs?@any, @varargs
varargs?spread(@results), @any
escape?unpack(@@ints, 1, 3)
risky?pcall(error, @any)
"""),
}

STATEMENTS = _lines("""
@+int := @int
@+int := @int
@+str := @str
@+str := @str
@+bool := @bool
@+any := @any
floats?@+float := @float
floats?@+floats := @floats
@+ints := @ints
@+ints := @ints
@+strs := @strs
@+anys := @anys
@+record := @record
@+rows := @rows
@+map := @map
@+sparse := @sparse
meta?@+object := @object
@+int, @+str := @int, @str
@+any, @+any := @values
@+any, @+any, @+any := @results
@+any := @results
print(@any)
print(@int, @str)
print(@bool, @any)
print(@values)
floats?print(@float)
@~int = @int
@~int += @int
@~int -= @int
@~int *= @small
@~int++
@~int--
floats?@~float = @float
floats?@~float += @int
floats?@~float /= @small
risky?@~int /= @small
@~str = @short
@~str = @~str .. @short
@~str = @~str .. @int % 10 .. @short
@~str = @short .. @~str
risky?@~str = @~str .. (@bool && @short || nil)
@~bool = @bool
@~any = @any
@~any, @~int = @any, @int
@~int, @@ints[@~int] = @place, @int
@@ints[1], @@ints[2] = @@ints[2] || 0, @@ints[1] || 0
@~any, @~any = @values
@~int, @@record.@field_int = @@record.@field_int, @~int
append(@@ints, @int)
append(@@strs, @short)
append(@@rows, @record)
append(@@anys, @any)
floats?append(@@floats, @float)
varargs?append(@@anys, @values)
@~ints = append(@~ints, @int, @int)
@@ints[#@@ints + 1] = @int
@@strs[#@@strs + 1] = @short
@@anys[#@@anys + 1] = @any
@@rows[#@@rows + 1] = @record
@@ints[#@@ints] = nil
if #@@ints > 0 { @@ints[@int % #@@ints + 1] = @int }
table.insert(@@ints, @int)
table.insert(@@strs, 1, @short)
table.remove(@@strs)
print(table.remove(@@ints, 1))
table.sort(@@ints)
table.sort(@@strs)
table.sort(@@ints, func(@1, @2) { return @1 > @2 })
table.sort(@@rows, func(@1, @2) { return @1.@field_int < @2.@field_int })
table.sort(@@rows, func(@1, @2) { return @1.@field_str > @2.@field_str })
risky?table.sort(@@ints, func(@1, @2) { return @1 <= @2 })
risky?table.sort(@@anys)
risky?print(table.concat(@@anys, '/'))
risky?table.insert(@@ints, @place, @int)
risky?print(table.remove(@@ints, @place))
risky?@@ints[@place] += @int
risky?@@map[@key]++
risky?@@rows[@place].@field_int += 1
risky?if @bool { error(@short) }
risky?assert(@bool, @short)
risky?print(pcall(@any))
risky?print(pcall(func() { return no_such_name }))
risky?print(pcall(func() { @1 := @any; @1.@field = 1 }))
risky?print(xpcall(func() { return @int + @any }, func(@1) { return 'caught ' .. @1 }))
holes?@@ints[@place] = nil
holes?@@ints[@place] = @int
holes?@@ints[#@@ints + 2] = @int
holes?@@anys[@place] = @any
holes?@@ints.@field = @int
holes?@@sparse[@any] = @int
holes?@@sparse[@int / 2] = @int
holes?@@map[@any] = @int
holes?@@map[@key] = @any
holes?@@record.@field = @any
holes?print(#@@sparse, #@@map)
@@record.@field_int = @int
@@record.@field_int += @int
@@record.@field_str = @@record.@field_str .. @short
@@map[@key] = @int
@@map[@key] = nil
@@map.@field = @int
@1 := @key⏎@@map[@1] = (@@map[@1] || 0) + 1
@1 := @key⏎if @@map[@1] == nil { @@map[@1] = 0 }⏎@@map[@1] += @int
@@sparse[@int] = @int
@@sparse[@place] = @int
@@sparse[@place] = nil
@1 := {}⏎for @2 := 1; @2 <= 3; @2++ { @1[@2] = @2 * @int }⏎@+ints := @1
@1 := {}⏎for @2 := 0; @2 < 3; @2++ { @1[@2] = @bool }⏎print(@1[0], @1[@place], #@1)
@1 := [[@int, 2], [3, @int]]⏎@1[2][1] += @1[1][2]⏎print(@1[2][1], @1[@int % 2 + 1][@place])
@1 := {}⏎for _, @2 := range ipairs(@@strs) {⏎@1[@2] = @1[@2] || []⏎append(@1[@2], 1)⏎}⏎print(#(@1.a || []))
@1 := []⏎for @2 := range @@map { append(@1, tostring(@2)) }⏎table.sort(@1)⏎print(table.concat(@1, ' '))
for @1, @2 := range pairs(@@map) { if @bool { @@map[@1] = nil } }
for @1 := range @@sparse { @@sparse[@place] = nil; print(@1) }
@1 := []⏎for @2 := 1; @2 <= 3; @2++ { @3 := @2 * 2; append(@1, func() { @3++; return @2, @3 }) }⏎print(@1[1]())⏎print(@1[1](), @1[3]())
@1 := []⏎for @2, @3 := range [@int, 5] { @1[@2] = func() { return @2, @3 }; @3 += 1 }⏎print(@1[1](), @1[2]())
@1 := 4⏎for @2 := 1; @2 <= @1; @2++ { if @bool { @1-- }; if @bool { @2++ }; print(@2) }
func @1(@2, @3) { if @2 <= 0 { return @3 }; return @1(@2 - 1, @3 + @int) }⏎print(@1(@small, 0))
func @1(@2) { if @2 <= 0 { return }; return @2, @1(@2 - 1) }⏎print(@1(@small * 2))⏎print(#[@1(@small)], (@1(0)))
func @1(@2) { if @2 > 2 { return [@2], 2, 3, 4, 5, 6, 7, 8, @str }; @3 := @1(@2 + 1); return @3, @2 }⏎@4, @5 := @1(@small)⏎print(@4[1], @5, select('#', @1(@small)))
func @1(@2, @3) { return @3 && @3.size || @2 }⏎print(@1(@int))
for @1 := 1; @1 <= 2; @1++ { func @2(@3) { if @3 <= 0 { return @1 }; return @2(@3 - 1) + @1 }; print(@2(@small)) }
@1 := [@int, @int]⏎table.remove(@1)⏎string.format('%d', #@1)⏎print(#@1)
if func() { return 1 } && @bool { print('both') }
@1 := {_1: func(@2) {⏎return @2 + @int⏎}}⏎print(@1._1(@int))
tags?@1 := [@int]⏎@2 := tool { name: 'push', params: ['item'], fn: func(@3) { append(@1, @3); return #@1, nil } }⏎print(llm.dispatch({tool: 'push', args: {item: @int}}, [@2]))⏎print(@1[2])
tags?@1 := shape { n: {type: 'int', maximum: @small}, class: 'string?', date: 'date?' }⏎print(type(@1), llm.validate_output({n: @int, class: @short}, @1))
tags?@1 := llm.retrieve([llm.doc(@short, {id: 'a', title: @any, tags: [@short, @any]}), 'b'], 'a b', {limit: 2})⏎print(#@1.matches, @1.matches[1].title, @1.matches[3], "${@1.query}", json.encode(@1.matches[2].tags))
tags?@1 := llm.retrieve(['a', 'b'], 'a')⏎@2 := @1⏎@2.matches = @str⏎@2.query = @float⏎print(@1.matches[1], #@1.matches, "${@1.query}")
tags?@1 := llm.retrieve(['a', 'b'], 'a')⏎@1.matches[1] = @str⏎setmetatable(@1.docs, {__len: func() { return 9 }})⏎print(@1.matches[1][1], #@1.docs)
tags?@1 := llm.workflow([llm.step('one', func(@2) { return @2.input, nil })])⏎@3, @4 := @1.run(@int)⏎print(@3.value, @4, select('#', @1.mock({one: @int}).run(1)))
tags?print(json.encode(msg.tool_result('c', {a: [@any, nil], b: {c: [@int, [@any]], class: @any}, d: {}, e: []})))
tags?@1 := agent { name: 'a', params: {n: 'int', s: 'string'}, user: "${n} ${s}", replay: {response: 'x'}, flow: func(n, s) { return n, nil } }⏎print(@1(@int, @short))⏎print(select('#', prompt`a ${@int}`), arg[@small])
print(dedent`⏎    The first of the lines, with ${@@int} and {braces}.⏎⏎      The last of the lines, with "${@@str}"⏎`)
goto?for @1 := 1; @1 <= 4; @1++ { if @bool { goto @2 }⏎if @1 == 3 { goto @3 }⏎print(@1)⏎@2: ; }⏎@3: ;⏎print('out')
goto?for @1 := 1; @1 <= 3; @1++ { for @2 := 1; @2 <= 2; @2++ { if @bool { goto @3 } }⏎if @bool { goto @3 }⏎print(@1)⏎@3: ; }
goto?@1 := 0⏎@2: ;⏎@1++⏎for @3 := 1; @3 <= 2; @3++ { if @1 + @3 == 3 { goto @2 } }⏎if @1 < 4 { print(@1); goto @2 }⏎print('out')
defer?@2 := func() { defer func() { print(@int) }(); for @1 := 1; @1 <= @small; @1++ { print('pass') } }⏎@2()
goto?if @bool { goto @1 }⏎print('a')⏎@1: ;⏎if @bool { print('b'); goto @2 }⏎print('c')⏎@2: ;⏎goto @3⏎print('d')⏎@3: ;
goto?for @1 := 1; @1 <= 4; @1++ { for @2 := 1; @2 <= 2; @2++ { if @1 + @2 == 3 { goto @3 } }⏎if @bool { continue }⏎if @bool { goto @3 }⏎if @bool { break }⏎print('a')⏎@3: ;⏎print(@1) }
goto?@1 := 0⏎if @bool { goto @2 }⏎@1++⏎@2: ;⏎@1++⏎if @1 < 3 { goto @2 }⏎if @bool { goto @3 }⏎if @bool { goto @4 }⏎@3: ;⏎print(@1)⏎@4: ;
tags?@1 := chat.merge([msg.user('a'), @int], [msg.user('b')])⏎for @2, @3 := range @1 { print(@2, @3.text, #@1); if @bool { @1[2] = nil } }⏎for _, @4 := range chat.window([msg.user('c')], 9) { print(@4.text) }
tags?@1 := history.find_all([msg.user('a'), msg.user('b')], {})⏎for @2, @3 := range @1 { @3.text = @int; print(@2, @1[@2].text) }⏎for @4 := 1; @4 <= #@1; @4++ { print(@4); if @bool { @1 = chat.merge([], []) } }
tags?@1 := llm.retrieve(['a', 'a b'], 'a')⏎for @2 := 1; @2 <= #@1.matches; @2++ { print(@2); table.remove(@1.matches) }⏎@1.docs.more = 1⏎for @3 := range @1.docs { print(@3) }
tags?@1 := llm.workflow([llm.step('one', func(@2) { return @2.input, nil })])⏎@1.mock = func() { return {run: func() { return 1 }} }⏎@3, @4 := @1.mock({}).run(1)⏎print(@3, @4)
@1 := func() { pcall(func() { if @bool { return }⏎print(1) })⏎return pcall(func() { print(2) }) }⏎print(select('#', @1()))
tags?@1 := llm.retrieve(['a', 'a b'], 'a')⏎for _, @2 := range @1 { if type(@2) == 'table' && #@2 > 0 { @2[1] = @str } }⏎for @3, @4 := range @1.matches { print(@3 + 1, @4[1]) }
tags?@1 := shape { n: 'int' }⏎@2 := shape { all: [@1], kind: llm.enum(@short, 'x') }⏎print(json.encode(llm.schema(@2)))
tags?@1 := agent { name: 'sum', params: {@2: 'int', @3: 'int?'}, temperature: @3, flow: func() { return @2 + @int } }⏎print((@1(@int)))
tags?import @1 'string'⏎print(@1.upper(@str), require('math').abs(@int))
func @1() { @2 := @int; return func() { @2++; return @2 } }⏎@3 := @1()⏎print(@3(), @3(), @1()())
@1 := 0⏎for @2, @3 := range func() { @1++; if @1 < 3 { return @1, @any } } { print(@2, @3) }
@1, @4 := @small, 2⏎@2 := []⏎for @3 := 1; @3 <= @1; @3++ { @2[@3] = @int }⏎for @3 := 1; @3 <= @1; @3++ { for @5 := @3 * @4; @5 <= @1; @5 += @3 { @2[@5] = @2[@3] + 1 } }⏎print(#@2, @2[@place])
@1 := @int % 5⏎@2 := []⏎for @3 := 1; @3 <= @1; @3++ { @2[@3] = (@2[@3 - 1] || 0) + @small }⏎if @bool { append(@2, 9) }⏎for @3 := 1; @3 < @1; @3++ { print(@2[@3]) }⏎@+ints := @2
@1 := []⏎for @2 := 1; @2 <= 3; @2++ { @1[@2] = @2 }⏎for @2 := 1; @2 <= 3; @2++ { print(@1[@2]); if @bool { table.remove(@1) } }
@1 := []⏎for @2 := 1; @2 <= 4; @2++ { if @bool { continue }; @1[@2] = @2 }⏎for @2 := 1; @2 <= 4; @2++ { print(@1[@2], #@1) }
@1 := [@int, @int, 3]⏎for @2 := 1; @2 <= #@1; @2++ { @3 := @1[@2]; print(@3); if #@1 < 6 && @bool { append(@1, @2) } }
@1 := [@int, @int, 3]⏎func @4() { if @bool { @1[#@1] = nil } }⏎for @2 := 1; @2 <= #@1; @2++ { @4(); print(@1[@2]) }
@1 := [@int, @int, 3]⏎for @2 := 1; @2 <= #@1; @2++ { @3 := @1[@2]; @1[@2] = @3 + @2; @1[@2] *= 2 }⏎print(table.concat(@1, ' '), @1[@int % #@1 + 1])
@1 := [1, 2, 3]⏎for @2, @3 := range @1 { if @bool { table.remove(@1) }; if @bool { append(@1, @3) }; print(@2, @3) }
@1 := [1, 2, 3]⏎for @2 := 1; @2 <= 4; @2++ { @3 := @place; @4 := @place; @1[@3], @1[@4] = @1[@4], @1[@3]; print(#@1, table.remove(@1)); append(@1, @2) }⏎for @2, @3 := range @1 { print(@2, @3) }
@1 := [3, 1]⏎@1[@place] = 2⏎@1[#@1 + 1] = 0⏎table.sort(@1)⏎@1[#@1] = nil⏎for @2, @3 := range ipairs(@1) { print(@2, @3) }⏎print(table.concat(@1))
@1 := [{n: @int, s: @str}, {n: @small, s: 'b'}, {n: @small, s: 'a'}]⏎table.sort(@1, func(@2, @3) { if @2.n != @3.n { return @2.n > @3.n }; return @2.s < @3.s })⏎for _, @2 := range @1 { print(@2.n, @2.s) }
@1 := [{n: @small, s: 1}, {n: @small, s: 2}, {n: @small, s: 3}]⏎table.sort(@1, func(@2, @3) { return @3.n < @2.n })⏎print(@1[1].s, @1[2].s)
func @4(@2, @3) { if @2.s == @3.s { return @2.n < @3.n }; return @2.s > @3.s }⏎@1 := [{n: @int, s: @str}, {n: @small, s: 'b'}, {n: @small, s: 'b'}]⏎table.sort(@1, @4)⏎for _, @2 := range @1 { print(@2.n, @2.s) }
risky?@1 := [{n: @any, s: 1}, {n: @small, s: 2}, {n: @any, s: 3}]⏎@4, @5 := pcall(sort.by, @1, func(@2, @3) { return @2.n > @3.n || @2.n == @3.n && @3.s < @2.s })⏎print(@4 || @5)⏎print(@1[1].s, @1[2].s)
@4 := {a: @int, b: @small, cc: @small}⏎@1 := ['b', 'cc', 'a']⏎table.sort(@1, func(@2, @3) { if @4[@2] != @4[@3] { return @4[@2] > @4[@3] }; return #@2 < #@3 })⏎print(table.concat(@1))
@4 := @int % 2 + 1⏎@1 := [[@small, @str], [@small, 'b'], [2, 'a']]⏎table.sort(@1, func(@2, @3) { return @2[@4] < @3[@4] })⏎print(@1[1][2], @1[2][1])
floats?@1 := [@float, @float, @int, 1, 1.0]⏎table.sort(@1, func(@2, @3) { return @2 > @3 })⏎print(@1[1], @1[2], @1[3], @1[4])
@1 := {[1]: [@int], [2]: [], x: [2]}⏎print(pcall(func() { append(@1[@place], @@int); for @2, @3 := range ipairs(@1[@place]) { print(@2, @3) } }))
@1 := {a: {x: 1}}⏎print(pcall(func() { for @2, @3 := range pairs(@1[@key]) { print(@2, @3) } }))
@1 := ['a', @short]⏎print(pcall(func() { return @1[@place] .. @@int .. @1[@place] }))
@1 := {n: @int, get: func(@2, @3) { return @2.n + @3 }}⏎print(@1:get(@small))
func @1(@2) { if @2 % 2 == 0 { return nil, {kind: 'even'} }; if @2 > 3 { return @2 } }⏎@3, @4 := @1(@int)⏎print(@3, @4 && @4.kind)
func @1(@2) { if @2 > 2 { error(@2) }; return [@2], @2 }⏎@3, @4, @5 := pcall(@1, @small)⏎print(@3, @3 && @4[1], @5)
for @1, @2 := range string.gmatch(@str, '(.)(.?)') { print(@1 .. @2, @1 < @2) }
for _, @1 := range ipairs(string.split(@str, @short)) { @~str = string.sub(@~str, 1, 9) .. @1 }
@1 := @any⏎for @2 := 1; @2 <= 3; @2++ { @1 = tostring(@1) .. ''; @1 = @1 .. @short }⏎print(#@1)
@1 := tonumber(@bool && '2.5' || '2')⏎for @2 := 1; @2 <= @1; @2++ { print(@2) }
print(pcall(func() { return string.find(@any, '7', 1, true) != nil }))
print(string.find(@str, 'a', 1, true) != nil, !string.find(@str, 'é', 1, true))
@1 := ['a', @short, 'c']⏎print(@1[@int % 3 + 1] .. @1[@int % 2 + 1], @1[@int % 4 + 1], #@1)
@1 := [1, @any, @any]⏎if @bool { @1[3] = nil }⏎print(@1[@int % 3 + 1])
@1 := [1, @any, @any]⏎print(@1[@int % 3 + 1], @1[@int % 3 + 1] == nil)
@1 := {n: @small, m: 3}⏎for @2 := 1; @2 <= @1.n; @2++ { @1.m--; print(@2) }⏎for @2 := -3; @2 < @1.m; @2++ { @1.m--; print(@2) }
print(tostring(@any) .. tostring(@int) .. tostring(@str), (@str).message || 'text', type((@bool && @@record || @str).upper || 1))
func @1(@2, @3) { if @3 < #@2 { return @3 + 1, @2[@3 + 1] } }⏎func @4(@5) { if @bool { return @1, @5, 0 }; return ipairs(@5) }⏎for @6, @7 := range @4([@int, @str]) { print(@6, @7) }
func @1() { if @bool { return func(...) { print(...) } }; return func(...) { print(...) }, @any }⏎for @2 := range @1() { }
func @1() { return [@int, 2], [@str] }⏎for @2, @3 := range @1() { print(@2, @3) }
escape?@1 := {a: 1, b: @int, @int}⏎for @2 := next(@1); @2 != nil; @2 = next(@1, @2) { print(@2); if @bool { @1[@2] = nil } }
func @1() { @2 := 0; _, @2 = @int, @int; return @2 }⏎print(@1())
print(math.max('' .. @small, @int) .. '', math.abs('-2.5') * @int, math.floor(@small .. '.5'))
@1 := []⏎for @2 := 0; @2 < @small; @2++ { @1[@2] = @int }⏎print(table.remove(@1), table.remove(@1), @1[0])
meta?@1 := 0⏎@2 := setmetatable({}, {__le: func() { @1++; return @1 != 2 && @1 < 5 }})⏎@3 := []⏎for @4 := 1; @4 <= @2; @4++ { @3[@4] = @int }⏎for @4 := 1; @4 <= @2; @4++ { print(@3[@4]) }
escape?func @1(@2, @3) { for @4 := 1; @4 <= 2; @4++ { @2 = @2 % 7 + @3 * @4 }; return @2 }⏎@5 := [@1]⏎print(type(@5), @5[1](@int, @small), pcall(@5[1], @any, @any))
escape?func @1(@2) { for @3 := 1; @3 <= 2; @3++ { @2 = @2 + @2 }; return @2 }⏎print(type(@1), @1(@int), pcall(@1, @small), pcall([@1][1], @any))
escape?func @1(@2, @3) { if @3 <= 0 { return @2 }; return @1(string.sub(@2, 2) .. @3, @3 - 1) }⏎@4 := {f: @1}⏎print(type(@4), @4.f(@str, 2), @4.f(@int, '2'), @4.f == @1)
escape?func @1(@2) { return [@2, @2 + 1] }⏎func @3(@2) { @4 := 0; for _, @5 := range @1(@2) { @4 += @5 }; return @4 }⏎print(type(@3), @3(@int), @1(@small)[2], pcall([@3][1], @any))
escape?@1 := setmetatable({}, {__newindex: func(_, _, @2) { print(@2(@small), pcall(@2, @any)) }})⏎@1.f = func(@3) { for @4 := 1; @4 <= 2; @4++ { @3 *= @4 }; return @3 }
@1 := @@ints[@place]⏎if @1 != nil { print(@1 + 1); if @bool { @1 = @@ints[@place] }; print(pcall(func() { return @1 .. '' })) }⏎print(@1 == nil || @bool && nil || @1 * 2)
@1 := @@map[@key]⏎for @2 := 1; @2 <= 2 && @1; @2++ { print(@1 .. 'x'); @1 = @@map[@key] }⏎@1 = @1 || 0⏎print(@1 | 1)
@1 := @@ints[@place]⏎func @2() { @1 = @@ints[@place] }⏎if @1 { @2(); print(@1 == nil, [@1][1]) }
meta?@1 := @@ints[@place]⏎@2 := @1 + setmetatable({}, {__add: func() { return 1 }})⏎@3 := {a: 1}⏎@3.a = @1⏎for @4, @5 := range @3 { print(@4, @5, @2) }
@1 := [@int, 2, 3]⏎@2 := @place⏎for @2 <= #@1 && @2 < 9 { print(@1[@2], @1[@2 - 1], @1[@2 + 1]); if @bool { table.remove(@1) }; print(@1[@2]); @2++ }
@1 := []⏎append(@1, @int, 5, 6)⏎for @2 := #@1; @2 >= 1; @2-- { @3 := @2 - 1; for @3 >= 1 && @1[@3] > @1[@2] { @1[@3 + 1] = @1[@3]; @3-- }; print(@1[@3], @1[@3 + 1]) }
@1 := []⏎append(@1, @int, 5, 6)⏎@2 := #@1⏎if @bool { @1[#@1] = nil }⏎for @3 := 1; @3 < @2; @3++ { print(@1[@3 + 1], @1[math.floor(@3 / 2)], @1[@2]) }
@1 := @place⏎if @1 >= 1 && @1 <= #@@ints { print(@@ints[@1]); @@ints[@1] = @int; print(@@ints[@1]) }
floats?@1 := @place / 2⏎if @1 >= 1 && @1 < #@@ints { print(@@ints[@1], @@ints[@1 + 1]) }
@1 := @key⏎if @@map[@1] != nil { print(@int, @@map[@1]); @@map[@key] = @int; @@map[@1] += 1 }⏎print(@@map[@1] && 1)
@1, @2 := {}, @place⏎@1[@2] = @int⏎if @bool { @2++ }⏎print(@1[@2], @1[@2 - 1] == nil, !@1[@any])
@1, @2 := [4, 5], @place⏎if @1[@2] { for @3 := 1; @3 <= 2; @3++ { print(@1[@2]); table.remove(@1) } }
@1 := [[1, @int], [2, 3, 4]]⏎print(@1[1][2], @1[2][3], @1[1][3], pcall(func(@2) { return @1[@2][@small] }, @small))⏎print(pcall(func(@2) { @1[@2][1] += 1 }, @place))
@1 := {}⏎@1[@small] = {n: @int}⏎print(pcall(func(@2) { @1[@2].n = 1; return @1[@2].n }, @any))⏎print(pcall(func() { return @1[@small][@int] }))
risky?@1 := [{n: @int}]⏎print(@1[@small].n)
@1 := @str⏎for @2 := 1; @2 <= #@1 && @2 < 4; @2++ { print(@1:sub(@2, @2), string.byte(@1, @2), string.byte(@1, @2 + 1), string.sub(@1, @2 - 1, @2 - 1)) }
@1 := @str⏎print(@1:sub(2), @1:sub(-2), @1:sub(1, -2), @1:sub(-9, -1), @1:sub(@small, @int % 3), @1:sub(-3, 2), @1:sub(-0), @1:reverse(), @1:len())
print(#string.char(@int % 128), #string.char(@int % 256, 65), string.char(97 + @int % 26):upper(), string.byte('a'), #string.format('%c', 200 + @small))
print(string.count(@str, 'a'), string.replaceAll(@str, 'ab', 'é'), string.find(@str, 'l') && 1, string.find(@str, '.') == nil, #string.split(@str, 'b'))
@1, @2, @3 := string.match(@str, '(%a)(.?)')⏎if @1 { print(#@2, @3) } else { print(@2) }⏎@4, @5 := string.find(@str, '%a+')⏎print(@4 && @5 - @4, @5, string.match(@str, '.$'))
for @1 := range string.gmatch(@str, '%S+') { print(#@1, string.gsub(@1, '[ab]', @short)) }⏎print(tonumber(@int .. ''), tonumber('007'), tonumber('²'))
bits?@1 := @int & 0xFFFFFFFF⏎for @2 := 0; @2 < 3; @2++ { @1 = @1 ^ ((@1 << 13) & 0xFFFFFFFF) ^ (@1 >> @2); print(@1, @1 << 31, @1 << 32, (@1 << 63 | @int) & 255) }
bits?@1 := 1⏎for @2 := 0; @2 < 5; @2++ { @1 = @1 * 4294967296 + @int; print(@1 | 1, @1 >> 1, @1 & -2, @1 & 7, (@1 % 256) << (@2 * 14), (@2 - 2) >> 1) }
bits?@1 := {n: 1, m: [3]}⏎func @2(@3) { @1.n = @1.n - @3; append(@1.m, @1.n); return @1.n }⏎print(@2(@small) >> 1, @1.n >> 1, @1.m[#@1.m] >> 1, pcall(func() { return @@ints[@place] ^ 1 }))
@1, @2 := @int, @int % 3⏎if @2 != 0 { print(math.floor(@1 / @2), math.floorDiv(@1, @2), math.fmod(@1, @2)) }⏎print(math.floor(@1 / @2), @1 / @2, math.floor(@1 % 100 / @small), math.fmod(@2, @small))
floats?@1, @2 := @float, @int⏎print(math.sqrt(@1 * @1 + @2 ** 2), math.floor(math.sqrt(@2 % 50)), math.floor(math.sqrt(@2)), math.ceil(@2 % 9 * 0.3), math.floor(@1 * 2.5), math.max(@1, @2, 0))
func @1(@2) { if @2 % 2 == 0 { error(@any) }; return @2 + @int }⏎@3, @4 := pcall(@1, @int)⏎if @3 { print(@4 + 1) } else { print(type(@4)) }
func @1(@2) { if @2 > 3 { return }; return [@2], @2 % (@2 - 1) }⏎@3, @4, @5 := pcall(@1, @small)⏎if @3 && @4 { append(@4, 1); print(#@4, @5) }⏎@6, @7 := pcall(func() { return @int, 1 })⏎print(@6, @7)
func @1(@2) { return @2() }⏎for @3 := 1; @3 <= 2; @3++ { @4 := @int; @4++; print(@1(func() { return @3 + @4 })); @5 := func() { return @3, @4 }; if @bool { @4++ }; print(@5()) }
@1 := []⏎func @2(@3) { append(@1, @3) }⏎for @4 := 1; @4 <= 2; @4++ { @2(func() { return @4 }); pcall(func() { append(@1, func() { return @4 }) }) }⏎print(@1[1](), @1[2]())
@1, @2 := [], @place⏎append(@1, @int, 2, 3)⏎for @3 := 1; @3 <= #@1 - @2; @3++ { print(@1[@3], @1[@3 + 1], @1[@3 + 2]) }⏎for @3 := 1; @3 <= #@1 - @small + 1; @3++ { print(@1[@3], @1[@3 + 1]) }
@1 := @str⏎for @2 := 1; @2 <= string.len(@1) - @int % 3; @2 += @int % 3 + 1 { print(@1:byte(@2), @1:sub(@2 + 1, @2 + 1)) }
@1 := [@int]⏎for @2 := 1; @2 <= 3; @2++ { print(@1[#@1], table.remove(@1, 1)); if @bool { table.insert(@1, 1, @2) }; if @bool { table.remove(@1, 1) } }
@1, @2, @3 := [@int, 2, 3], @place, @place⏎@1[@2], @1[@3] = @1[@3], @1[@2]⏎@1[@2 + 1], @1[1] = @1[1], @1[@2 + 1]⏎print(#@1)⏎for @4, @5 := range @1 { print(@4, @5) }
@1 := {}⏎@1[1] = @int⏎@1[@small] = @1[@small]⏎@1[@key] = @@map[@key]⏎print(@1[1], @1[2] || 0, @1[1] != nil, @1.a == nil)
print(string.format('%x %02x %4X|%-3x|', @int, @int, @int, @int))
@1 := [@int, 2, 3]⏎@2 := table.slice(@1, @small, @int % 5)⏎@3 := table.slice(@1, @place)⏎append(@2, 7)⏎@3[@place] = @int⏎print(#@1, #@2, #@3, @2[1], @3[2], #table.slice(@@ints, 1, #@@ints))
@1 := [@int, 2, 3]⏎@1[@place] = @@ints[@place]⏎@2 := table.slice(@1, @int % 3, @small)⏎print(#@2, @2[1], @2[2], table.count(@1), table.contains(@1, 2), table.indexOf(@1, @int), #table.keys(@1), table.values(@1)[@small], table.unpack(@1))
@1, @2 := table.copy(@@ints), table.copy(@@record)⏎@1[@place] = @int⏎@3 := table.copy(@1)⏎append(@3, 1)⏎@2.@field = @any⏎print(#@1, #@3, @1 == @3, table.count(@2), pcall(func() { return #table.copy(@@rows[@place]) }))
@1 := table.keys(@@map)⏎@2 := table.values(@@map)⏎@1[#@1 + 1] = 'z'⏎print(@1[1], @2[1], #@1, table.count(@@map), table.count(@@sparse), table.keys(@@sparse)[1], table.contains(@@map, @int), table.keys(@@record)[2])
@1 := table.map(@@ints, func(@2, @3) { if @3 == @small { return }; return {n: @2}, 1 })⏎@4 := table.filter(@1, func(@2) { return @bool || @2 })⏎print(#@1, #@4, @1[1] == nil, @4[1] && @4[1].n, #table.map(@@strs, func(@2) { return [@2] }))
print(table.reduce(@@ints, func(@1, @2) { return @1 .. @2 % 10 }, 0), #table.reduce(@@strs, func(@1, @2) { append(@1, @2); return @1 }, []), table.reduce([1, 2], func(@1, @2) { return @bool && @2 || nil }, @any) == nil)
@1 := [@int, 2, 3]⏎if @bool { @1[@place] = nil }⏎for @2 := 1; @2 <= #@1; @2++ { table.reverse(@1); print(@1[@2]) }⏎print(sort.desc(@1) == @1, sort.asc(@@ints)[1], #sort.unique(@@ints), #table.unique(@@rows), sort.isSorted(@@strs), sort.bsearch(@@ints, 2))
@1 := [{n: @int}, {n: 2}, {n: 2}]⏎sort.byKey(@1, func(@2) { return -@2.n })⏎print(@1[1].n, sort.by(@1, func(@2, @3) { return @2.n < @3.n })[1].n, sort.max(@1, func(@2) { return @2.n }).n, sort.min(@@ints), table.indexOf([{n: 2}], {n: 2}))
print(table.contains(@@ints, @int), table.contains(@@strs, @short), table.contains([1, 0], @any), string.join(@@strs, @short), string.join([@int, @bool], ' '), pcall(func() { return table.keys(@@rows[@place])[1] }))
@1, @2, @3 := {}, [], {}⏎if @bool { append(@1, @int); @2[@key] = 1; @3.@field = @short }⏎@4 := {a: @1, b: [@2, @3], c: [], d: {}, e: {@int}, f: @bool && 1 || nil}⏎if @bool { table.remove(@4.e) }⏎print(json.encode(@4), json.pretty([@@map]), json.encode(@@ints), json.encode(@@sparse))
@1 := {n: @int}⏎if @bool { @1.next = @1 } else { @1.next = {n: 1} }⏎print(pcall(func() { return json.encode(@1) }))⏎@2 := {k: 1}⏎@2.__index = @2⏎print(json.encode([setmetatable({n: 1}, @2)]))
@1 := {[@key]: @int}⏎@1[@key] = @int⏎print(@1.a, @1[1], table.count(@1))⏎for @2 := range @@str:gmatch('%w+') { print(#@2, @2:upper()) }
@1 := [@int, 2, 3]⏎for @2 := 1; @2 <= 4; @2++ { @1[1] = @1[#@1]; print(table.remove(@1), #@1); @3, @4 := @small, @small; if @1[@3] && @1[@4] { @1[@3], @1[@4] = @1[@4], @1[@3] } }⏎print(@1[1])
@1 := [@int, 2, 3, 4]⏎@1[@place] = nil⏎@2 := @small⏎if @1[@2] != nil { if @bool { @1[1] = @@ints[@place] }; print(@1[@2] == nil) }⏎for @3, @4 := range @1 { print(@3, @4) }⏎for @3, @4 := range ipairs(@1) { print(@3, @4) }⏎@1[#@1] = nil⏎print(#@1, table.count(@1), table.remove(@1, #@1), #@1, json.encode(table.slice(@1, 1)))
@1, @2 := [1, @int, 3], @small⏎@1[@small] = nil⏎if @1[@2] { if @bool { table.insert(@1, 1, 9) } else { table.reverse(@1) }; print([@1[@2]][1], pcall(func() { return @1[@2] .. '' })) }⏎print(table.remove(@1), #@1)
@1, @2 := {items: [@int, 2, 3], more: {}}, @small⏎func @3() { @1.items = [] }⏎if @1.items[@2] { if @bool { @3() }; print(@1.items[@2]) }⏎@4 := @key⏎@1.more[@4] = 1⏎if @bool { @1.more = {} }⏎print(@1.more[@4])
@1, @2, @3 := [[1, 2], [@int]], @small, @small⏎if @1[@2] && @1[@2][@3] { if @bool { @1[@2] = [] }; if @bool { table.reverse(@1) }; print(@1[@2][@3]) }⏎for @4 := 1; @4 <= #@1[1] && @4 < 9; @4++ { print(@4) }⏎for @4 := 1; @4 <= #@1[1]; @4++ { print(@4); if @bool { @1[1] = [7] } }
func @1(@2) { return func() { @3 := [0]; for @4 := 1; @4 <= #@2; @4++ { append(@3, @2[@4]); if @bool { table.remove(@3) } }; return @3 } }⏎print(#@1(@1([@int])())())
func @1(@2, @3) { @4 := {}; for @5 := 1; @5 <= math.min(#@2 + 1, 4); @5++ { @4[@5] = @2[@5] || 0; if @3 && @5 == 1 { table.remove(@2) } }; return @4 }⏎print(#@1(@1([@int, 2], @bool), false), #@1([], false))
@1, @2 := [@int, 2, 3], @place⏎@3 := math.min(@2, #@1)⏎for @4 := 1; @4 <= @3; @4++ { print(@1[@4], @1[@4 + 1]) }⏎@5, @6, @7 := unpack(@1)⏎@8, @9 := table.unpack([@any])⏎print(@5 + @6, @7, @9)
func @1(@2) { if type(@2) == 'number' { return @2 + 1 }; if type(@2) != 'table' { return type(@2) == 'string' && #@2 || type(@2) == 'nil' }; if @bool { @2 = @2.n }; return type(@2) == 'table' && @2.n == 1 }⏎print(@1(@int), @1(@short), @1({n: 1}), @1(nil), @1(@bool), @1({n: {n: 1}}))
@1 := @bool && @any || [@int]⏎if type(@1) == 'table' || type(@1) == 'boolean' { print(type(@1) != 'table') } else { print(type(@1) == 'string' && @1:upper(), type(1) == 'nil', type(print) == 'table', type(func() {}) == 'table') }
func @1(@2) { @3 := 0; return func() { @3++; if @3 <= @2 { return [@3], @bool && @3 || nil } } }⏎@4 := [@int, 2]⏎for @5, @6 := range @1(@small) { print(@5[1], @6) }⏎if @4[2] { for @5 := range func() { return table.remove(@4) } { print(@4[2], @5) } }
func @1(@2) { @3 := @@rows[@2]; assert(@3, 'none'); assert(@2 > 1 && @3.@field_int); return [@2] }⏎@4, @5 := pcall(@1, @place)⏎if !@4 { print(@5) } else { print(#@5) }
@1 := {[@place]: @int}⏎@1[@place] = 2⏎append(@1, 3)⏎print(#@1)⏎for @2, @3 := range @1 { print(@2, @3) }
@1, @2 := {a: 1, n: 2}, {b: @bool && [1] || nil}⏎func @3() { @2.n = -@small }⏎if @bool { @3() }⏎for @4 := 1; @4 <= @1.n; @4++ { print(table.merge(@1, @2) == @1, @1.n >> 1, @1.b && #@1.b) }⏎print(table.merge(table.copy(@@map), {z: @any}).z == nil, table.keys(table.merge({}, @@record))[1])
@1 := [1, @int]⏎for @2 := 1; @2 <= #@1 && @2 < 6; @2++ { table.merge(@1, @@ints); print(@1[@2]) }⏎table.merge(@@map, @@map)⏎print(#@1, math.random(1, 1), pcall(func() { return table.merge({}, @@rows[@place]).@field == nil }))
alias?@~ints = @ints
alias?@~record = @record
alias?@~map = @map
alias?@1 := @bool && @@ints || @ints⏎append(@1, @int)
alias?@1 := {inner: @@ints}⏎@1.inner[1] = @int
alias?@1 := {[@@table]: 1}⏎print(@1[@@table], @1[{}])
escape?print(type(@@table), rawlen(@@table), getmetatable(@@table) == nil)
escape?pcall(append, @@ints, @int)
escape?rawset(@@map, @key, @int)
escape?print(next(@@map))
meta?setmetatable(@@map, {__index: func(_, @1) { return #tostring(@1) }})
meta?setmetatable(@@sparse, {__newindex: func(@1, @2, @3) { print(@2); rawset(@1, @2, @3) }})
meta?@@object.@field = @int
meta?@~object += @int
meta?@@object:bump(@int)
@1 := {}⏎@1.__index = @1⏎@1.new = func(@2) { return setmetatable({n: @2, self: 0}, @1) }⏎@1.add = func(@2, @3) { @2.n += @3; @2.@field = @3; return @2 }⏎@4 := @1.new(@small)⏎print(@4:add(@int):add(1).n, @4.@field == nil, @4.add(@4, 2).n, @4 == @1.new(1))⏎if @bool { @1.add = func(@2) { return @2 } }⏎print(@4:add(1).n, pcall(func() { return @4:absent(1) }))
@1 := {limit: 3, get: func(@2) { return @2.limit }}⏎@1.__index = @1⏎@3 := setmetatable({}, @1)⏎@4 := setmetatable({limit: @bool && 2 || 5}, {__index: @1})⏎for @5 := 1; @5 <= @3.limit; @5++ { if @bool { @1.limit-- }; print(@5, @4:get(), @3.later) }⏎@1.later = @int⏎@3.limit = @any⏎print(@3:get() == 3, @3.later, @1.limit)
@1 := {}⏎@1.__index = @1⏎@1.new = func(@2) { @3 := {from: @2}; @3._n = @3.from; setmetatable(@3, @1); return @3 }⏎@1.name = func(self) { return 'base' }⏎@1.say = func(self) { return self:name() .. self._n }⏎@4 := setmetatable({}, {__index: @1})⏎@4.__index = @4⏎@4.name = func(self) { return 'sub' .. @1.name(self) }⏎@5 := @1.new(@small)⏎for _, @2 := range [@5, setmetatable(@1.new(2), @4)] { print(@2:say(), @2.from); if @bool { setmetatable(@5, @4) } }⏎print(@5:say())
@1 := {}⏎@1.__index = @1⏎func @2(@3) { return setmetatable({x: @3}, @1) }⏎@1.__add = func(@3, @4) { return @2(@3.x + @4.x) }⏎@1.__mul = func(@3, @4) { return @2(@3 * @4.x) }⏎@1.__div = func(@3, @4) { return @3.x / @4 }⏎@1.__unm = func(@3) { return @2(-@3.x) }⏎@1.__tostring = func(@3) { return 'x' .. @3.x }⏎@5 := @2(@small)⏎@5 += -@2(@small)⏎print(tostring(0.5 * @5), @5 / 0, pcall(func() { return ([@5][@place] + [@5][@place]).x }))
@1 := {__lt: func(@3, @4) { print(!@3, !@4); return @3.x < @4.x }, __le: func(@3, @4) { return @3.x <= @4.x }, __eq: func(@3, @4) { return @3.x != @4.x }}⏎@2 := [setmetatable({x: @small}, @1), setmetatable({x: 2}, @1)]⏎print(@2[@place] == @2[@place], @2[1] != @2[1], pcall(func() { return @2[@place] > @2[@place], @2[1] >= @2[@place], @2[@place] < @2[2] }))
@1 := {n: 1, f: func() { return 1 }}⏎@2 := {__index: @1, __sub: func(@3, @4) { return @3.n - @4 }}⏎@5 := {}⏎print(@5.@field, @5.size)⏎setmetatable(@5, @2)⏎print(@5 - @small, @5.f(), @5.n)⏎if @bool { @1.n = 7 }⏎print(@5.n)
@1 := {n: 1}⏎@1.__index = @1⏎@2 := {}⏎setmetatable(@2, @1)⏎@2.__index = @2⏎@3 := setmetatable({}, @2)⏎@2.n = @any⏎@1.@field = @any⏎print(@3.n == 1, @3.@field == nil, @2.n == nil)
@1 := {n: 1}⏎@2 := setmetatable({}, @1)⏎print(@2.n)⏎if @bool { @1.__index = @1 }⏎print(@2.n)
func @1(@2) { @3 := {}; @3.__index = @3; return setmetatable(@3, @2) }⏎func @4(@2, ...) { @3 := setmetatable({}, @2); @3:init(...); return @3 }⏎@5 := @1(nil)⏎@5.init = func(self, @2) { self.n = @2 }⏎@5.get = func(self) { return self.n }⏎@6 := @1(@5)⏎@6.get = func(self) { return @5.get(self) == nil, self.@field == nil }⏎print(@4(@5, @int):get() + 1, @4(@6):get())⏎print(@4(@bool && @5 || @6, @small, 1):get())
func @1(@2, @7) { @3 := {kind: @7}; @3.__index = @3; if @2 { setmetatable(@3, {__index: @2}) } else { @3.root = true }; @3.new = func(@4) { return setmetatable({n: @4, top: @2 == nil}, @3) }; return @3 }⏎@5 := @1(nil, 'a')⏎@5.get = func(self) { return self.kind .. self.n }⏎@6 := @1(@5, 'b')⏎for _, @4 := range [@5.new(@small), @6.new(2)] { print(@4:get(), @4.root, @4.top, @4.@field == nil) }⏎if @bool { @5.root = @any }⏎print(@6.new(1).root == true)
@1 := {}⏎@1.__index = @1⏎@1.new = func(@2, @3) { @4 := {n: @3}; @4.m = 1; return setmetatable(@4, @2) }⏎@1.get = func(self) { return self.n }⏎@5 := setmetatable({limit: 2}, @1)⏎@5.__index = @5⏎@5.get = func(self) { return -self.m }⏎print(@1:new(@int):get(), @5:new(1):get(), @5:new(1).limit, @1:new(1).limit)⏎if @bool { print(setmetatable({m: 3, own: 1}, @5):get()) }
@1, @5 := 0, {limit: 1}⏎@2 := {}⏎@2.__index = @2⏎func @3(@4) { return setmetatable({n: 1}, @4) }⏎print(@3(@2).n, @3(@bool && @2 || [nil, @5, {__index: @5}][@place]).limit)
func @1(...) { @2 := {...}; @3 := 0; for _, @4 := range ipairs(@2) { @3 += @4 }; return @3, #@2, @2[@place] }⏎func @5(@2, ...) { return @1(@2, ...) }⏎print(@1(), @1(@int, @small), @5(1, @@ints[@place], 2))⏎print(@5(@int))
func @1(@2...) { for _, @3 := range @2 { append(@3, @small) }; return @2 }⏎@4 := @1(@@ints, [1], @bool && [2] || nil)⏎print(#@4, #@4[2], #@@ints, #table.slice(@4, 2), json.encode(@1([1])))
func @1(@2, ...) { if @2 == 0 { @3, @4 := ...; return #@3, @4 == nil, select('#', ...) }; return @1(@2 - 1, [@2], ...) }⏎print(@1(@small * 2))
func @1(@2) { @3 := []; for @4 := 1; @4 <= @2; @4++ { append(@3, @4); @3[#@3 + 1] = #@3 }; return @3 }⏎@5 := [@1(@small), @1(1)]⏎print(pcall(func() { @5[@place][@int] = @5[1][@place] }))⏎@5[1][2] = nil⏎print(@5[1][1], @5[1][2], @5[1][3], @5[2][@place])
@1 := [[@small], []]⏎@1[1][3] = 1⏎print(pcall(func() { @1[@place][2] = @@ints[@place]; append(@1[@place], 4); table.remove(@1[@place]); table.sort(@1[@place]) }))⏎print(#@1[1], #@1[2], @1[1][2], @1[1][3])
func @1(@2) { @3 := []; for @4 := 1; @4 <= #@2 && @4 < 5; @4++ { @3 = append(@3, @2[@4]) }; for _, @4 := range ipairs(@2) { if #@3 > 8 { break }; append(@3, @4) }; return @3 }⏎print(#@1(@1(@@ints)))
@1 := [1]⏎@2 := [2, 3]⏎for @3 := 1; @3 <= 2; @3++ { @4 := @2; for @5 := 1; @5 <= #@4; @5++ { if #@1 < 6 { append(@1, @4[@5]) } }; if @bool { @2 = @1 } }⏎print(#@1)
@1, @2 := {first: 1, last: 0}, {}⏎for @3 := 1; @3 <= @small; @3++ { @1.last++; @1[@1.last] = @3; @4 := @key; @2[@4] = @2[@4] || {n: 0}; @2[@4].n++ }⏎@1[@1.first] = nil⏎@1[@bool && 'last' || 2] = nil⏎print(@1.first, @1.last, @1[1], @1[2], @2[@key] && 1)
func @1(@2, @3) { assert(@3, 'no ${#@2.items}'); append(@2.items, @3); return table.remove(@2.items), table.remove(@2.items, 1) }⏎print(pcall(@1, {items: [1]}, @any))⏎@4 := [func() { return 1 }, @1]⏎print(table.indexOf(@4, @1), table.contains(@4, @any))
@1 := {n: 0}⏎@1.next = @1⏎for @2 := 1; @2 <= @small; @2++ { @1.next = {n: @2, next: @1.next, class: @any} }⏎for @3 := @1.next; @3 != @1; @3 = @3.next { print(@3.n == 1, @3.absent, @3 == {n: 0}) }⏎print(pcall(func() { @1.next = nil; @1.next.n = 1 }))
@1 := {}⏎@1.__index = @1⏎@1.put = func(@2, @3) { @2.is = @2.is .. @3 }⏎@4 := setmetatable({is: string.rep('a', 1999)}, @1)⏎for @3 := 1; @3 <= 3; @3++ { @5 := @4.is; @4:put(@short); print(#@5, #@4.is) }
@1 := {n: 0}⏎@1.__index = @1⏎@2 := setmetatable({}, @1)⏎if @bool { @2.n = 2 }⏎if @bool { @1.m = 'a' } else { @2.m = 1 }⏎print(1 / @2.n, 1 << (@2.n + 62))⏎if @2.m != nil { print(pcall(func() { return @2.m .. 1 }), @2.m == 1 || @2.m < 'b') }
@1, @2 := [@small], {a: 1}⏎print(@1 == [@small], @2 != {a: 1}, @1 == (@bool && @1 || @any), @2 == (@bool && @2 || nil))
defer?defer print(@values)
defer?defer func() { print(@any); @~int++ }()
channels?@1 := make(chan, 2)⏎@1 <- @any;⏎close(@1)⏎@+any, @+bool := <-@1⏎print(<-@1)
channels?@1 := make(chan, 1)⏎if @bool { @1 <- @any }⏎select {⏎case @2, @3 := <-@1:⏎print(@2, @3)⏎default:⏎print(@any)⏎}
channels?@1 := make(chan)⏎go func(@2) { @1 <- @2; close(@1) }(@any)⏎for @3 := range @1 { print(@3) }
channels?for @1 := range coroutine.wrap(func() { coroutine.yield(@small); coroutine.yield(2) }) { print(@1) }
func @1(@2, ...) { defer print('left'); @3, @4 := coroutine.yield(@2, ...); print(@3, @4, '${coroutine.yield()}'); return @int }⏎@5 := coroutine.create(@1)⏎for @6 := 1; @6 <= @small; @6++ { print(coroutine.resume(@5, @6, @any)); print(coroutine.status(@5)) }
@1 := coroutine.wrap(func() { for @2, @3 := range ipairs(@@ints) { coroutine.yield(@3 + @int) } })⏎print(pcall(@1))⏎append(@@ints, @int)⏎print(pcall(@1))
@1 := {s: string.rep('ab', 1100), sub: [string.rep('c', 2100)]}⏎@3 := @1.s⏎for @2 := 1; @2 <= 2; @2++ { @1.s = @1.s .. @short .. @2; @1.sub[1] = @1.sub[1] .. @str }⏎print(#@3, string.sub(@1.s, 2200), #@1.sub[1])
@1 := string.rep('ab', 1100)⏎func @2(@3) { @1 = @1 .. @3; return #@1 }⏎for @4 := 1; @4 <= 2; @4++ { @1 = @1 .. @2(@short); print(pcall(@2, @any)) }⏎print(string.sub(@1, 2200))
tags?print(json`{"a": ${@@int}}`.a)
tags?print(prompt { role: 'user' text: @short }.text)
// A comment with "quotes", \\ and é.⏎print(@int) // fmt: off
""")

# Tables with something to loop over, and statements that resize the table `{t}`.
FILLED = {
    "ints": ["[@int, 2]", "{1, @int, 3}"],
    "rows": ["[@record, @record]"],
    "map": ["{a: 1, b: @int}"],
}
RESIZES = {
    "ints": [
        *("append({t}, @int)", "{t}[#{t} + 1] = @int", "table.insert({t}, 1, @int)"),
        *("table.remove({t})", "{t}[#{t}] = nil"),
    ],
    "rows": ["append({t}, @record)", "table.remove({t})"],
    "map": ["{t}[@key] = @int", "{t}.b = nil", "{t}.added = @int"],
}

# `starter(body)` gives a function that runs `body(pause)` to its next pause, and is false at its end.
STARTER = """func starter(body) {
    routine := coroutine.create(body)
    return func() {
        print(coroutine.resume(routine, coroutine.yield))
        return coroutine.status(routine) == 'suspended'
    }
}"""

OBJECT_PRELUDE = """Object := {
    __add: func(a, b) { return new_object(a.v + b) }
    __unm: func(a) { return new_object(-a.v) }
    __len: func(a) { return a.v, 'dropped' }
    __eq: func(a, b) { return a.v == b.v && 1 }
    __lt: func(a, b) { print('lt', a.v); return a.v < b.v }
    __le: func(a, b) { return a.v <= b.v || nil }
    __call: func(a, n) { return a.v + n }
    __concat: func(a, b) { return a.v .. b }
    __tostring: func(a) { return 'object ' .. a.v }
    __index: {
        missing: 'inherited'
        get: func(self) { return self.v }
        bump: func(self, by) { self.v += by }
    }
}
func new_object(v) { return setmetatable({v: v}, Object) }"""
