"""Find a piece of code by the shape of its syntax tree, whatever its names and its file.

Each name in a pattern stands for any one name, and different names for different ones. Operators,
literals and Python's built-in names must be as written.
"""

import ast
import builtins
import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

# The field that holds a node's name. The variable `low` and the attribute `.low` are renamed
# separately, so each name goes with its kind.
NAMED = {
    ast.Name: ("id", "variable"),
    ast.arg: ("arg", "variable"),
    ast.Attribute: ("attr", "attribute"),
    ast.keyword: ("arg", "keyword"),
}
BUILT_IN = {("variable", name) for name in dir(builtins) if not name.startswith("_")}


class Mutation(NamedTuple):
    """`pattern` is an expression or a statement, and `weakened` takes its place.

    `beside` holds patterns that must occur elsewhere in the same function, or for a constant in the
    same module, with the same names. They set a common shape apart, or supply a name to `weakened`.
    `function` is only a hint, which helps to choose among places of the same shape.
    """

    function: str
    pattern: str
    weakened: str
    beside: Sequence[str] = ()

    def __str__(self):
        return f"{self.function or 'module'}: `{self.pattern}` to `{self.weakened}`"


class Place(NamedTuple):
    file: str
    function: str
    scope: ast.AST
    node: ast.AST

    def __str__(self):
        return f"{self.file}:{self.node.lineno}"


class NotLocated(Exception):
    """A mutation has no place in the source, or no single best one."""


class Source:
    """The syntax trees of a package, from the text of each file by its path."""

    def __init__(self, texts):
        self.trees = {file: ast.parse(text, file) for file, text in texts.items()}
        self._by_outline = defaultdict(list)
        for file, tree in self.trees.items():
            self._index(tree, file, "", tree)

    def _index(self, node, file, function, scope):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            function = f"{function}.{node.name}".lstrip(".")
            if isinstance(node, ast.FunctionDef) and isinstance(scope, ast.Module):
                scope = node
        children = _children(node)
        self._by_outline[_outline(node, children)].append(Place(file, function, scope, node))
        for child in children:
            self._index(child, file, function, scope)

    def matches(self, mutation):
        """Each place of the mutation's shape, with the names found there."""
        pattern, _ = _parsed(mutation)
        beside = [_parse(text) for text in mutation.beside]
        for place in self._by_outline[_outline(pattern, _children(pattern))]:
            if _unify(pattern, place.node, names := {}):
                readings = list(_extended(names, beside, place))
                if readings:
                    yield place, max(readings, key=_kept)

    def locate(self, mutation):
        """The place that keeps most of the mutation's own names, and its weakened tree."""
        hints = set(mutation.function.split("."))
        by_score = defaultdict(list)
        for place, names in self.matches(mutation):
            score = _kept(names) + len(hints & set(place.function.split(".")))
            by_score[score].append((place, names))
        if not by_score:
            raise NotLocated(f"{mutation} matches nothing")
        (place, names), *others = best = by_score[max(by_score)]
        if others:
            raise NotLocated(f"{mutation} ties between {', '.join(str(p) for p, _ in best)}")
        _, weakened = _parsed(mutation)
        for node in ast.walk(weakened):
            if name := _name(node):
                found = names.get(name) or _unmatched(name, names, self.trees[place.file])
                if found is None:
                    raise NotLocated(f"{mutation} needs `{name[1]}`, which {place} lacks")
                setattr(node, NAMED[type(node)][0], found)
        return place, weakened

    def mutated(self, mutation):
        """The file that the mutation changes, and its new text."""
        place, weakened = self.locate(mutation)
        # The memo tells `deepcopy` that the weakened tree is already the copy of the node.
        tree = copy.deepcopy(self.trees[place.file], {id(place.node): weakened})
        return place.file, ast.unparse(ast.fix_missing_locations(tree))


def _parse(text):
    (statement,) = ast.parse(text).body
    return statement.value if isinstance(statement, ast.Expr) else statement


def _parsed(mutation):
    """The pattern and its weakened form, as two expressions or else as two statements."""
    pair = [_parse(mutation.pattern), _parse(mutation.weakened)]
    if all(isinstance(node, ast.expr) for node in pair):
        return pair
    return [ast.Expr(node) if isinstance(node, ast.expr) else node for node in pair]


def _children(node):
    return [x for x in ast.iter_child_nodes(node) if not isinstance(x, ast.expr_context)]


def _outline(node, children):
    return type(node), *map(type, children)


def _name(node):
    field, kind = NAMED.get(type(node), ("", ""))
    name = getattr(node, field, None)
    return name and (kind, name)


def _kept(names):
    return sum(own == found for (_, own), found in names.items())


def _unify(pattern, node, names):
    """Whether the trees have one shape. `names` gains what each name of the pattern stands for."""
    if type(pattern) is not type(node):
        return False
    if isinstance(pattern, list):
        pairs = zip(pattern, node, strict=True)
        return len(pattern) == len(node) and all(_unify(a, b, names) for a, b in pairs)
    if not isinstance(pattern, ast.AST):
        return pattern == node
    skipped = ["ctx"]
    own, found = _name(pattern), _name(node)
    if own and found and own not in BUILT_IN:
        taken = {(kind, name) for (kind, _), name in names.items()}
        if (own not in names and found in taken) or names.setdefault(own, found[1]) != found[1]:
            return False
        skipped.append(NAMED[type(pattern)][0])
    fields = [field for field in pattern._fields if field not in skipped]
    return all(_unify(getattr(pattern, f), getattr(node, f), names) for f in fields)


def _extended(names, patterns, place):
    """Each way to extend `names` so that all the patterns occur beside the place."""
    if not patterns:
        yield names
        return
    for node in ast.walk(place.scope):
        if _unify(patterns[0], node, more := dict(names)) and place.node not in ast.walk(node):
            yield from _extended(more, patterns[1:], place)


def _unmatched(name, names, module):
    """What to write for a name that only the weakened form has, or None if that is unknown."""
    kind, own = name
    if kind != "variable":
        return names.get(("attribute", own), own)  # as in `x._replace(high=…)`
    return own if name in BUILT_IN or name in map(_name, ast.walk(module)) else None
