"""The names that a Go programmer reaches for, and what Leia has in their place."""

_NUMBERS = "int64 int32 uint uint64 uint32 float64 float32"
TYPES = frozenset(f"{_NUMBERS} int string bool byte rune any error interface struct".split())
LITERALS = "a list is `[1, 2]`, and a map or a struct is `{a: 1}`: neither has a type"

_ADVICE = {
    "map make new struct interface": LITERALS,
    "delete": "write `table[key] = nil`",
    "copy": "write `table.copy(list)`",
    "panic": "write `error(value)`",
    "recover": "write `ok, err := pcall(func() { ... })`",
    "iota": "give each constant its value, as in `const Low, High = 1, 2`",
    _NUMBERS: "numbers mix freely; `tonumber` reads text, and `math.floor` drops a fraction",
    "byte rune": "a string is indexed with `string.sub`, `string.byte` and the `utf8` module",
    "fmt": "write `print(...)`, `string.format(...)`, or `${x}` in a string",
    "fmt.Printf": "write `io.write(string.format(...))`",
    "fmt.Errorf errors": 'an error is any value: write `return nil, "what failed"`',
    "strings": "the module is `string`, as in `string.upper(text)`",
    "strconv": "write `tonumber(text)` or `tostring(number)`",
    "slices maps": "the module is `table`, as in `table.contains(list, item)`",
    "filepath path/filepath": "the module is `path`",
    "ioutil io/ioutil bufio": "write `fs.readfile(path)`, or `io.lines(path)`",
    "encoding/json": "`json` is there with no import",
    "net/http": "`net` is there with no import, as in `net.get(url)`",
    "math/rand": "`rand` is there with no import",
}
_ADVICE = {name: hint for names, hint in _ADVICE.items() for name in names.split()}
# Where Leia's name is more than Go's in another case.
_RENAMED = {
    **dict.fromkeys(["println", "fmt.Println", "log.Println"], "print"),
    **dict.fromkeys(["fmt.Sprint", "strconv.Itoa"], "tostring"),
    **dict.fromkeys(["strconv.Atoi", "strconv.ParseFloat"], "tonumber"),
    **dict.fromkeys(["sort.Ints", "sort.Strings", "slices.Sort"], "table.sort"),
    "fmt.Print": "io.write",
    "fmt.Sprintf": "string.format",
    "strings.ToUpper": "string.upper",
    "strings.ToLower": "string.lower",
    "strings.TrimSpace": "string.trim",
    "strings.Join": "table.concat",
    "maps.Keys": "table.keys",
    "json.Marshal": "json.encode",
    "json.Unmarshal": "json.decode",
    "os.ReadFile": "fs.readfile",
    "os.WriteFile": "fs.writefile",
    "os.Args": "arg",
    "rand.Float64": "rand.float",
}
# Go's packages whose functions a module of another name has.
MODULE_OF = {"strings": "string", "slices": "table", "filepath": "path"}


def renamed(name: str) -> str | None:
    return _RENAMED.get(name)


def advice(name: str) -> str | None:
    """For a builtin, a package, or a package's member such as `fmt.Printf`."""
    return _ADVICE.get(name) or _ADVICE.get(name.partition(".")[0])
