"""What an editor shows of exactstat: a docstring for every public name, and types that complete."""

import ast
import inspect
import re
import sys
from functools import cache, cached_property

import pytest

import exactstat as xs
from tests.conftest import ROOT
from tests.public_calls import UNBUILT

# The members that one package offers another. The site's reference hides them by these patterns.
INTERNAL = re.compile("|".join(re.findall(r'- "!(.*)"', (ROOT / "mkdocs.yml").read_text("utf-8"))))
# No example can reach it on a platform that we test on.
WITHOUT_EXAMPLE = {xs.FloatingPointModeError}


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("exactstat.")


def function_of(member):
    if isinstance(member, cached_property):
        return member.func
    return member.fget if isinstance(member, property) else getattr(member, "__func__", member)


def returned(function):
    return str(function.__annotations__.get("return", "Any"))


def surface():
    """Each public name, the members of classes, and the classes that any of these return."""
    waiting, found = [getattr(xs, name) for name in dir(xs)], {}
    while waiting:
        member = waiting.pop()
        thing = function_of(member)
        if not is_ours(thing) or not hasattr(thing, "__qualname__"):
            continue
        name = f"{thing.__module__}.{thing.__qualname__}"
        if name in found:
            continue
        found[name] = member
        if inspect.isclass(thing):
            # An override of a library's method, such as SymPy's `doit`, is that library's.
            theirs = {name for base in thing.__mro__ if not is_ours(base) for name in vars(base)}
            names = [name for name in {*dir(thing)} - theirs if not INTERNAL.search(name)]
            waiting += [inspect.getattr_static(thing, name) for name in names]
        else:
            scope = vars(sys.modules[thing.__module__])
            waiting += [scope[x] for x in re.findall(r"\w+", returned(thing)) if x in scope]
    return dict(sorted(found.items()))


def section(thing, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+$|\Z)", own_doc(thing), re.M | re.S)
    return found[1] if found else ""


def own_doc(thing):
    """A method may inherit its docstring. A named tuple's automatic one does not count."""
    text = (
        inspect.cleandoc(thing.__doc__ or "") if inspect.isclass(thing) else inspect.getdoc(thing)
    )
    return "" if not text or text.startswith(f"{thing.__name__}(") else text


def is_only_returned(thing):
    """A class that users receive needs no example of its own, as its source has one."""
    return inspect.isclass(thing) and thing.__name__ not in set(dir(xs)) - UNBUILT


def is_constructed(kind):
    """Whether users call the class. Records and errors list their attributes instead."""
    return not section(kind, "Attributes") and is_ours(kind.__init__)


def faults(member):
    thing = function_of(member)
    if not own_doc(thing):
        yield "no docstring"
    is_class, is_property = inspect.isclass(thing), isinstance(member, (property, cached_property))
    # SymPy ships no types, so a formula is Any.
    is_formula = section(thing, "Returns").startswith("sympy.")
    if not is_class and not is_formula and returned(thing) == "Any" and not overloads(thing):
        yield "returns Any"
    if is_property or is_only_returned(thing):
        return
    if ">>>" not in section(thing, "Examples") and thing not in WITHOUT_EXAMPLE:
        yield "no example"
    if not is_class and returned(thing) != "None" and not section(thing, "Returns"):
        yield "no Returns"
    if not is_class or is_constructed(thing):
        heads = re.findall(r"^(\S.*?)(?: : .*)?$", section(thing, "Parameters"), re.M)
        described = {*re.findall(r"\w+", " ".join(heads)), "self", "cls"}
        for name in inspect.signature(thing.__init__ if is_class else thing).parameters:
            if name not in described:
                yield f"no {name} in Parameters"
    for signature in [] if is_class else overloads(thing):
        if signature.endswith("-> Any") and "Expression" not in signature:
            yield "an overload that takes no symbol returns Any"


@cache
def overloads_in(module):
    return [
        (node.name, ast.unparse(node).removesuffix(":\n    ..."))
        for node in ast.walk(ast.parse(inspect.getsource(sys.modules[module])))
        if isinstance(node, ast.FunctionDef) and "overload" in map(ast.unparse, node.decorator_list)
    ]


def overloads(function):
    """Their signatures, from the source, as Python 3.10 does not keep them."""
    return [text for name, text in overloads_in(function.__module__) if name == function.__name__]


def test_every_public_name_is_documented_and_typed():
    found = surface()
    assert {"exactstat.beta.kinv.kinv", "exactstat.catalogue.erratum.Witness.lines"} < set(found)
    wrong = [f"{name}: {fault}" for name, member in found.items() for fault in faults(member)]
    assert not wrong, "\n".join(wrong)


def test_a_bare_function_is_found_wanting():
    def mean(values) -> "Any":  # noqa: F821
        """The mean."""

    expected = ["returns Any", "no example", "no Returns", "no values in Parameters"]
    assert list(faults(mean)) == expected


def test_an_editor_knows_the_types(tmp_path):
    api = pytest.importorskip("mypy.api")
    # The check of the package itself is another step of CI. Here only its signatures count.
    options = ["--follow-imports=silent", "--warn-unused-ignores", f"--cache-dir={tmp_path}"]
    output, errors, status = api.run([*options, str(ROOT / "tests" / "typed_calls.py")])
    assert status == 0, output + errors
