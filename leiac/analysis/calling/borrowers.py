"""The library functions that work on their first argument without letting it escape."""

# Each has the numbers of arguments with which the compiler follows it.
Counts = dict[str, tuple[int, ...]]

# They put the items in another order, and give the table back.
REORDERING: Counts = {
    **dict.fromkeys(["table.reverse", "sort.reverse", "sort.asc", "sort.desc"], (1,)),
    **dict.fromkeys(["sort.by", "sort.byKey"], (2,)),
}
# They read each item, from 1 to the length.
OVER_ITEMS: Counts = {
    **dict.fromkeys(["table.unique", "table.unpack", "sort.unique", "sort.isSorted"], (1,)),
    **dict.fromkeys(["table.map", "table.filter", "table.indexOf", "string.join"], (2,)),
    **dict.fromkeys(["sort.min", "sort.max"], (1, 2)),
    "table.reduce": (3,),
}
# They read each entry, whatever its key.
OVER_ENTRIES: Counts = {
    **dict.fromkeys(["table.keys", "table.values", "table.toArray", "table.count"], (1,)),
    "table.contains": (2,),
}
# They read the table and all that it holds, at any depth.
ENCODING: Counts = {"json.encode": (1,), "json.pretty": (1, 2)}

BORROWERS: Counts = {
    **REORDERING,
    **OVER_ITEMS,
    **OVER_ENTRIES,
    **ENCODING,
    "table.copy": (1,),
    "table.merge": (2,),
    "table.slice": (2, 3),
    "sort.bsearch": (2,),
}
