"""A private copy of an exported class, for the statements that run before the file hands it out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from leia_runtime.tooling import TWIN_SUFFIX

from ...syntax import tree
from .. import library
from ..facts import Facts
from ..graph import reachable
from ..objects.classes import Class, Classes
from ..scopes import Scopes


def may_copy(code: tree.Node, scopes: Scopes) -> bool:
    """A block, an agent or a tool is declared once, and a model call outweighs any loop."""
    return not any(
        type(node) is tree.TaggedBlock
        or (type(node) is tree.Call and library.is_definition(node, scopes))
        for node in tree.walk(code)
    )


def exported_names(statements: list[tree.Statement]) -> set[tree.Node]:
    """The names that the file's last statement returns, alone or as the fields of a table."""
    last = statements[-1] if statements else None
    values = last.values if type(last) is tree.Return else []
    fields = [at.value for each in values if type(each) is tree.TableLiteral for at in each.fields]
    return {each for each in (*values, *fields) if type(each) is tree.Name}


def escaping_classes(facts: Facts) -> list[Class]:
    """The classes that the file's own statements use, and that are tables since they escape."""
    if not exported_names(facts.main):
        return []
    scopes = facts.scopes
    classes = Classes([facts.leading, facts.main], scopes, set()).of_literal.values()
    taken = {each.name for each in (*scopes.variables, *scopes.undefined)}
    if not classes or any(made.variable.name + TWIN_SUFFIX in taken for made in classes):
        return []
    used = _used_early(facts, {at: made for made in classes for at in made.statements})
    roots = {made.root for made in classes if made.variable.name in used}
    roots -= {made.root for made in classes if not may_copy(tree.Block(made.statements), scopes)}
    sites = facts.inference.tables
    return [made for made in classes if made.root in roots and sites[made.root.literal][0].escaped]


def _used_early(facts: Facts, class_of: Mapping[tree.Statement, Class]) -> set[str]:
    """The top-level variables that code may use before the file has returned."""
    statements = facts.leading + facts.main
    exports = exported_names(statements)
    # The statements that only define a name. Under None are all the others.
    defining: defaultdict[str | None, list[tree.Statement]] = defaultdict(list)
    for statement in statements:
        match statement:
            case tree.DeclareFunction(name) | tree.Declare([name], [tree.Function()]):
                defining[name.name].append(statement)
            case _:
                made = class_of.get(statement)
                defining[made.variable.name if made else None].append(statement)

    def used_by(name: str | None) -> Iterator[str]:
        for node in tree.walk(tree.Block(defining[name])):
            variable = facts.scopes.variable_of(node)
            if variable is not None and variable.top_level and node not in exports:
                yield variable.name

    return reachable(used_by(None), used_by)


def failed_roots(
    classes: list[Class], in_place: Mapping[tree.Node, tree.Statement], facts: Facts
) -> set[Class]:
    """The hierarchies whose copies could be told from the originals. `facts` has both."""
    found = facts.inference.classes
    originals = {in_place[at]: made for made in classes for at in made.statements}
    used = _used_early(facts, originals | found.of_statement)
    copies = {made.variable.name: made for made in found.of_literal.values()}

    def holds(name: str) -> bool:
        copy = copies.get(name + TWIN_SUFFIX)
        return copy is not None and name not in used and _stays_apart(copy, facts)

    return {made.root for made in classes if not holds(made.variable.name)}


def _stays_apart(copy: Class, facts: Facts) -> bool:
    """Whether it never changes, and is out of use once others may change the original."""
    hierarchy = facts.layouts.hierarchies[copy.root]
    if any(each in facts.inference.stores for each, _ in facts.layouts.uses(hierarchy.classes)):
        return False
    # A method that outlives the file's statements could be compared with the original's.
    members = (value for value, _ in copy.members.values())
    methods = [facts.inference.functions[at] for at in members if type(at) is tree.Function]
    return facts.loops.shared.isdisjoint([*hierarchy.classes, *hierarchy.instances, *methods])
