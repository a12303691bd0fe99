"""A cold build, beside two other compilers to Python that get the same statements."""

from functools import partial

from measure import LEIAC, Cost, Options, best, expect, print_table, repeated, workspace

LEIA = """\
func invoice_NUMBER(items, country) {
    net := 0
    heavy := 0
    for _, item := range ipairs(items) {
        if item.count <= 0 || item.price < 0 {
            return {paid: false, note: "order NUMBER has a bad item"}
        }
        net += item.count * item.price
        if item.grams > 500 + NUMBER { heavy += 1 }
    }
    taxed := func(amount) { return amount + amount * country.rate }
    postage := 4
    if heavy > 0 && country.name != "NL" {
        postage = postage * heavy + 2
    }
    return {paid: true, net: net, gross: taxed(net + postage), note: "order NUMBER"}
}

print(invoice_NUMBER([{count: 2, price: 15, grams: 900}], {name: "SE", rate: 2}).gross)

"""
HY = """\
(defn invoice_NUMBER [items country]
  (setv net 0)
  (setv heavy 0)
  (for [item items]
    (when (or (<= (get item "count") 0) (< (get item "price") 0))
      (return {"paid" False "note" "order NUMBER has a bad item"}))
    (+= net (* (get item "count") (get item "price")))
    (when (> (get item "grams") (+ 500 NUMBER)) (+= heavy 1)))
  (setv taxed (fn [amount] (+ amount (* amount (get country "rate")))))
  (setv postage 4)
  (when (and (> heavy 0) (!= (get country "name") "NL"))
    (setv postage (+ (* postage heavy) 2)))
  {"paid" True "net" net "gross" (taxed (+ net postage)) "note" "order NUMBER"})

(print (get (invoice_NUMBER [{"count" 2 "price" 15 "grams" 900}] {"name" "SE" "rate" 2}) "gross"))

"""
COCONUT = """\
def invoice_NUMBER(items, country):
    net = 0
    heavy = 0
    for item in items:
        if item["count"] <= 0 or item["price"] < 0:
            return {"paid": False, "note": "order NUMBER has a bad item"}
        net += item["count"] * item["price"]
        if item["grams"] > 500 + NUMBER:
            heavy += 1
    taxed = amount => amount + amount * country["rate"]
    postage = 4
    if heavy > 0 and country["name"] != "NL":
        postage = postage * heavy + 2
    return {"paid": True, "net": net, "gross": taxed(net + postage), "note": "order NUMBER"}

print(invoice_NUMBER([{"count": 2, "price": 15, "grams": 900}], {"name": "SE", "rate": 2})["gross"])

"""


def cold_build(options: Options, compiler: str, copies: int) -> Cost:
    """Each build has a new folder and an empty cache. What it makes is then run."""
    python = options.peer_command("python")
    if compiler == "leiac":
        name, unit, python = "main.leia", LEIA, LEIAC[0]
        command = [*LEIAC, "build", name, "-o", "out"]
    elif compiler == "Hy":
        name, unit = "main.hy", HY
        command = [options.peer_command("hy2py"), name, "-o", "out/main.py"]
    else:
        name, unit = "main.coco", COCONUT
        command = [options.peer_command("coconut"), name, "out/main.py"]
        command += ["--target", "3.11", "--jobs", "0", "--quiet"]
    with workspace() as space:
        space.write(name, repeated(unit, copies))
        (space.folder / "out").mkdir()
        cost = space.run(*command)
        printed = space.run(python, "-m", "out.main").output.split()
    wanted = ["108" if number < 400 else "102" for number in range(copies)]
    expect(printed == wanted, f"what {compiler} made printed {printed[:3]}")
    return cost


def report(options: Options) -> None:
    rows = []
    for lines in (20, 200) if options.quick else (20, 1_000, 5_000, 50_000):
        copies = lines // LEIA.count("\n")
        compilers = ["leiac", "Hy", "Coconut"][: 3 if lines <= options.coconut_lines else 2]
        own, *others = (
            best(options.runs(3), partial(cold_build, options, compiler, copies))
            for compiler in compilers
        )
        cells = [f"{other.cpu:.2f} ({other.cpu / own.cpu:.1f}x)" for other in others]
        figures = f"{own.cpu:.2f}", f"{lines / own.cpu:,.0f}", f"{own.megabytes:.0f}"
        rows.append([f"{lines:,}", *figures, *(cells + [""])[:2]])
    header = ["Lines of Leia", "leiac CPU s", "Lines a second", "Peak MB"]
    print_table([*header, "Hy CPU s", "Coconut CPU s"], rows)
