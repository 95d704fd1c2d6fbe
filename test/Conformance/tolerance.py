"""Keeps one statement that fails as a test module is imported from costing all of its tests.

The names that the statement would have bound fail when they are used, and its tests when they run.
"""

import ast
import unittest


class MissingError(BaseException):
    """Not an Exception, so that no test passes by expecting one."""


class Missing:
    """Stands for a name that could not be imported or defined, until it is used."""

    def __init__(self, name, cause=None):
        self._name, self._cause = name, cause

    def __getattr__(self, name):
        if name.startswith("_") or name == "pytestmark":
            raise AttributeError(name)
        return Missing(f"{self._name}.{name}", self._cause)

    def _fail(self, *args, **kwargs):
        raise MissingError(f"{self._name} is missing") from self._cause

    __bool__ = __call__ = __eq__ = __getitem__ = __instancecheck__ = __mro_entries__ = _fail
    __hash__ = object.__hash__


def _stand_in(name, tests, error):
    if isinstance(error, unittest.SkipTest):
        raise error
    missing = Missing(name, error)
    if tests:
        return type(name, (unittest.TestCase,), dict.fromkeys(tests, lambda self: missing()))
    return (lambda self: missing()) if name.startswith("test") else missing


def _bound_names(statement):
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return [statement.name]
        case ast.Import():
            return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [node.id for node in stored if isinstance(node.ctx, ast.Store)]


def _guard(statement):
    tests = []
    match statement:
        case ast.If():
            statement.body = list(map(_guard, statement.body))
            statement.orelse = list(map(_guard, statement.orelse))
            return statement
        case ast.ClassDef():
            methods = (node.name for node in statement.body if isinstance(node, ast.FunctionDef))
            tests = [name for name in methods if name.startswith("test")]
            statement.body = list(map(_guard, statement.body))
        case ast.FunctionDef() | ast.Assign() | ast.Import() | ast.Expr(value=ast.Call()):
            pass
        case _:  # A loop may define tests, which must not vanish.
            return statement
    names = _bound_names(statement)
    handler = "; ".join(f"{name} = __stand_in__({name!r}, {tests}, __error__)" for name in names)
    [guard] = ast.parse(f"try: pass\nexcept __failures__ as __error__: {handler or 'pass'}").body
    for node in ast.walk(guard):
        ast.copy_location(node, statement)
    guard.body = [statement]
    return guard


#: What the code from `compile_module` needs among its builtins.
BUILTINS = {"__stand_in__": _stand_in, "__failures__": (Exception, MissingError)}


def compile_module(source, path):
    tree = ast.parse(source, path)
    tree.body = list(map(_guard, tree.body))
    return compile(tree, path, "exec", dont_inherit=True)
