"""Rules for tokui's source that ruff does not have.

Messages are marked, logic never tests words, only the controller imports a handler, every write goes through
core/atomic.py, and no sequence is times a bool.

Text that looks like English, but is for programs, needs a comment on its statement: `# Not translated: why.`
Where a library tells its errors apart only by their text, the statement needs `# No error code: why.`
"""

import ast
import re
from collections import defaultdict
from string import Formatter

MARKS = {"tr": 1, "translatable": 1, "tr_n": 2}
"""How many of each one's first arguments are messages."""
SHOWING_CALLS = {
    *("TokuiError", "ArgumentTypeError", "error", "warn", "say", "print", "notify", "add_argument_group"),
    *("Label", "Static", "Button", "Segment", "Content", "Text", "Confirm", "Prompt", "paragraph", "hint"),
}
"""These show their first argument to a person, and `say` and `print` all of theirs."""
SHOWING_KEYWORDS = {"help", "description", "epilog", "title", "label", "placeholder", "tooltip"}
SHOWING_ATTRIBUTES = {"title", "sub_title", "border_title", "border_subtitle", "placeholder", "tooltip"}
FOR_PROGRAMMERS = {"AssertionError", "AttributeError", "NotImplementedError", "TypeError", "TypeVar", "cast", "compile"}
STYLE_KEYWORDS = {"classes", "style", "id", "name"}
STYLE_WORDS = "bold dim italic underline reverse strike not on default black red green yellow blue magenta cyan white"
NOT_ENGLISH = {"tokui", "Esc", "Escape", *STYLE_WORDS.split()}
BOOL_CALLS = {"bool", "isinstance", "any", "all", "startswith", "endswith", "exists"}
WORDING_CALLS = {"tr", "tr_n", "translated", "retranslated", "sentences", "clauses", "headed", "on_lines", "explain"}
SEARCHES = {"startswith", "endswith", "find", "rfind", "index", "count", "search", "match", "fullmatch", "findall"}
CUTS = {"split", "rsplit", "partition", "rpartition", "removeprefix", "removesuffix", "replace", "sub", "rstrip"}
ONE_WAY = ("tokui/core/atomic.py", "tokui/core/disk.py")
LASTING_FOLDERS = {"state_folder", "cache_folder"}
STAGED_NAMES = {"stage", "draft"}
"""A module that knows the state folder or the cache folder may write only to a path that starts with one of these."""
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)

WORD = re.compile(r"(?<![^\s(])[A-Za-z][a-z]+(?=[.,:;?!)…]*(?:\s|$))")
PHRASE = re.compile(rf"{WORD.pattern}[,.:;]? +(?:(?:a|\{{\}}) +)?{WORD.pattern}")
COUNTED = re.compile(rf"\{{\}} {WORD.pattern}|{WORD.pattern} \{{\}}")
LABEL = re.compile(r"\s*[A-Z][a-z]{2,}[.:…]?\s*")


def name_of(node):
    """The last name in `a`, `a.b`, `a.b(...)` or `a.b[...]`."""
    if isinstance(node, ast.Call):
        return name_of(node.func)
    if isinstance(node, ast.Subscript):
        return name_of(node.value)
    return getattr(node, "id", None) or getattr(node, "attr", None)


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def is_mark(node, names=MARKS):
    return isinstance(node, ast.Call) and name_of(node.func) in names


def text_of(node):
    """A literal's text, with `{}` for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if is_text(part) else "{}" for part in node.values)
    return node.value if is_text(node) else None


def has_english(text):
    return bool(set(WORD.findall(text or "")) - NOT_ENGLISH)


def fields_of(message):
    for _, field, layout, _ in Formatter().parse(message):
        if field is not None:
            yield field
            yield from fields_of(layout)


def outcomes(node):
    """The expressions that may become a value, or a part of it."""
    if isinstance(node, ast.IfExp):
        parts = [node.body, node.orelse]
    elif isinstance(node, ast.BoolOp):
        parts = node.values
    elif isinstance(node, ast.BinOp):
        parts = [node.left, node.right]
    else:
        return [node]
    return [outcome for part in parts for outcome in outcomes(part)]


def written_path(call):
    """Give the expression for the path that a call writes to, if it does."""
    modes = [*call.args[:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    opens_to_write = name_of(call) == "open" and any(re.fullmatch(r"([wax]|r\+)[b+]*", text_of(m) or "") for m in modes)
    if opens_to_write or name_of(call) in ("write_text", "write_bytes", "touch"):
        return call.func.value if isinstance(call.func, ast.Attribute) else call.args[0]
    return call.args[1] if name_of(call) in ("copyfile", "copytree") else None


class Module:
    def __init__(self, name, source):
        self.name, self.lines, self.tree = name, source.split("\n"), ast.parse(source)
        self.nodes = list(ast.walk(self.tree))
        self.imported = {node.name for node in self.nodes if isinstance(node, ast.alias)}
        self._parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    def parent(self, node):
        return self._parents.get(node)

    def ancestry(self, node):
        """Each enclosing node from the inside out, with its child that leads to this one."""
        while parent := self.parent(node):
            yield parent, node
            node = parent

    def function_of(self, node):
        """The function whose body holds a node. Defaults and decorators run outside it."""
        for parent, child in self.ancestry(node):
            if isinstance(parent, FUNCTIONS) and child in (parent.body if type(parent.body) is list else [parent.body]):
                return parent
        return None

    def is_excused(self, node, excuse="# Not translated"):
        statement = next(parent for parent, _ in self.ancestry(node) if isinstance(parent, ast.stmt))
        span = node if hasattr(statement, "body") else statement
        lines = self.lines[span.lineno - 1 : span.end_lineno]
        above = self.lines[statement.lineno - 2].strip()
        return above.startswith(excuse) or any(excuse in line for line in lines)

    def messages(self):
        """What extraction must find."""
        calls = filter(is_mark, self.nodes)
        return {part.value for call in calls for part in call.args[: MARKS[name_of(call)]] if is_text(part)}


class Rules:
    """A name is looked up in all of the modules, by its spelling alone."""

    def __init__(self, modules):
        self.modules = modules
        self.constants, self.types, self.showing_calls = defaultdict(list), defaultdict(set), set(SHOWING_CALLS)
        self.handlers = set()
        for module in modules:
            for node in module.nodes:
                self._learn(node)
        self.wording_calls = WORDING_CALLS | self._functions_that_word()

    def _functions_that_word(self):
        """The names of the functions and properties of which every one returns a translation."""
        verdicts = defaultdict(list)
        for node in (node for module in self.modules for node in module.nodes if isinstance(node, ast.FunctionDef)):
            results = [part.value for part in ast.walk(node) if isinstance(part, ast.Return) and part.value]
            verdicts[node.name].append(
                any(is_mark(one, WORDING_CALLS) for result in results for one in outcomes(result))
            )
        return {name for name, found in verdicts.items() if all(found)}

    def _learn(self, node):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = name_of(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            if target and target.isupper():
                self.constants[target].append(node.value)
        if isinstance(node, ast.AnnAssign):
            self.types[name_of(node.target)].add(name_of(node.annotation))
        elif isinstance(node, ast.arg):
            self.types[node.arg].add(name_of(node.annotation))
        elif isinstance(node, ast.FunctionDef):
            self.types[node.name].add(name_of(node.returns))
        elif isinstance(node, ast.ClassDef) and "Handler" in map(name_of, node.bases):
            self.handlers.add(node.name)
        elif isinstance(node, ast.ClassDef) and "TokuiError" in map(name_of, node.bases):
            self.showing_calls.add(node.name)

    def faults(self):
        """Each is the module's name, the line, and what is wrong."""
        found = set()
        rules = (
            self._marking,
            self._timing,
            self._shown,
            self._prose,
            self._word_test,
            self._flow,
            self._bool_product,
            self._write,
        )
        for module in self.modules:
            for node in module.nodes:
                for rule in rules:
                    found |= {(module.name, node.lineno, fault) for fault in rule(module, node)}
        return sorted(found)

    def _constant(self, node):
        """The value of a constant that is defined just once."""
        values = self.constants.get(name_of(node), []) if isinstance(node, ast.Name | ast.Attribute) else []
        return values[0] if len(values) == 1 else None

    def _marking(self, module, node):
        if isinstance(node, ast.alias) and node.name in MARKS and node.asname:
            yield f"extraction misses {node.name} under another name"
        if not is_mark(node):
            return
        mark = name_of(node)
        arguments = node.args[: MARKS[mark]]
        if len(arguments) == MARKS[mark] and all(map(is_text, arguments)):
            if any(isinstance(parent, ast.JoinedStr) for parent, _ in module.ancestry(node)):
                yield f"extraction misses {mark} inside an f-string"
            yield from self._fields(node, [argument.value for argument in arguments])
        elif mark == "tr" and arguments and not isinstance(arguments[0], ast.BinOp):
            for outcome in outcomes(arguments[0]):
                yield from self._held_message(node, outcome)
        else:
            yield f"{mark} needs a literal"

    def _held_message(self, call, holder):
        value = self._constant(holder)
        if not isinstance(holder, ast.Name | ast.Attribute | ast.Subscript):
            yield "tr needs one literal, or a name that holds a marked message"
        elif is_mark(value, ["translatable"]) and is_text(value.args[0]):
            yield from self._fields(call, [value.args[0].value])
        elif text_of(value) is not None:
            yield f"{name_of(holder)} is not marked with translatable"

    def _fields(self, call, messages):
        try:
            fields = {field for message in messages for field in fields_of(message)}
        except ValueError:
            yield "a brace is left open"
            return
        if any(not message or message != message.strip() for message in messages):
            yield "a message is empty, or has space at an end as a fragment does"
        if not all(field.isidentifier() for field in fields):
            yield "a field needs a plain name"
        elif name_of(call) != "translatable":
            given = {keyword.arg for keyword in call.keywords}
            implied = {"count"} if name_of(call) == "tr_n" else set()
            if None not in given and (missing := fields - given - implied):
                yield f"no value for {sorted(missing)}"
            if spare := (given - fields - {None}) | (given & implied):
                yield f"no field for {sorted(spare)}"

    def _timing(self, module, node):
        """The language can change while the app runs."""
        if is_mark(node, ["tr", "tr_n"]):
            function = module.function_of(node)
            if function is None:
                yield f"{name_of(node)} runs at import time"
            elif {"cache", "lru_cache"} & set(map(name_of, getattr(function, "decorator_list", []))):
                yield "a cache keeps a translation"

    def _shown_by(self, node):
        if isinstance(node, ast.Call) and name_of(node) in self.showing_calls:
            return node.args if name_of(node) in ("say", "print") else node.args[:1]
        if isinstance(node, ast.keyword) and node.arg in SHOWING_KEYWORDS:
            return [node.value]
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "attr", None) in SHOWING_ATTRIBUTES:
            return [node.value]
        return []

    def _shown(self, module, node):
        for outcome in (outcome for shown in self._shown_by(node) for outcome in outcomes(shown)):
            text = text_of(outcome)
            if has_english(text) and not module.is_excused(outcome):
                yield f"unmarked: {text[:50]!r}"
            parts = [part.value for part in outcome.values] if isinstance(outcome, ast.JoinedStr) else [outcome]
            for part in parts:
                if is_mark(self._constant(part), ["translatable"]) and module.function_of(part):
                    yield f"{name_of(part)} is shown without tr"

    def _is_for_programs(self, module, node):
        parent = module.parent(node)
        if isinstance(parent, ast.Expr | ast.JoinedStr | ast.FormattedValue | ast.Assert):
            return True  # A docstring, a part of an f-string, or the text of an assertion.
        for outer, child in module.ancestry(node):
            if child in (getattr(outer, "annotation", None), getattr(outer, "returns", None)):
                return True
        if isinstance(parent, ast.keyword):
            return parent.arg in STYLE_KEYWORDS
        if isinstance(parent, ast.Call) and node in parent.args:
            return is_mark(parent) or name_of(parent) in FOR_PROGRAMMERS
        return False

    def _prose(self, module, node):
        """English in a table or a variable reaches the screen by ways that `_shown` cannot follow."""
        text = text_of(node)
        if not has_english(text) or self._is_for_programs(module, node):
            return
        is_label = LABEL.fullmatch(text) and module.name.startswith(("tokui/ui/", "tokui/cli/"))
        if (PHRASE.search(text) or COUNTED.search(text) or is_label) and not module.is_excused(node):
            yield f"unmarked: {text[:50]!r}"

    def _sources(self, module, node):
        """The expressions that a text is made from, through the variables of its function and string methods."""
        pending, seen = [node], set()
        scope = list(ast.walk(module.function_of(node) or node))
        while pending:
            for part in set(outcomes(pending.pop())) - seen:
                seen.add(part)
                if isinstance(part, ast.Name):
                    for other in scope:
                        if isinstance(other, ast.Assign | ast.NamedExpr):
                            target = other.targets[0] if isinstance(other, ast.Assign) else other.target
                            pending += [other.value] if getattr(target, "id", None) == part.id else []
                elif isinstance(part, ast.JoinedStr):
                    pending += [field.value for field in part.values if isinstance(field, ast.FormattedValue)]
                elif isinstance(part, ast.Call) and name_of(part) in ("lower", "casefold", "strip"):
                    pending.append(part.func.value)
        return seen

    def _is_error_text(self, node):
        """`str(error)`, `error.args[0]` or `error.strerror`, by the names that errors have in tokui."""
        if isinstance(node, ast.Call) and name_of(node) in ("str", "repr") and node.args:
            holder = node.args[0]
        elif name_of(node) in ("args", "strerror", "msg", "message"):
            holder = getattr(node.value if isinstance(node, ast.Subscript) else node, "value", None)
        else:
            return False
        return isinstance(holder, ast.Name) and holder.id.endswith(("error", "refusal", "caught", "failure"))

    def _word_test(self, module, node):
        """A sentence changes with the language, and a library's with its version."""
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Is | ast.IsNot):
            texts, is_cut = [node.left, *node.comparators], False
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and name_of(node) in SEARCHES | CUTS:
            takes_text = name_of(node) in SEARCHES or name_of(node.func.value) == "re"
            texts, is_cut = [node.func.value, *(node.args if takes_text else ())], name_of(node) in CUTS
        else:
            return
        for source in (source for text in texts for source in self._sources(module, text)):
            if is_mark(source, self.wording_calls):
                yield "logic tests a translation: give it a code or a type"
            elif not is_cut and self._is_error_text(source) and not module.is_excused(node, "# No error code"):
                yield "logic tests an error's text: give it a code or a type"

    def _flow(self, module, node):
        """A feature's requests lie beside its handler, so import-linter cannot keep panes from the handler."""
        if isinstance(node, ast.alias) and node.name in self.handlers and not module.name.endswith("/controller.py"):
            yield "only the controller imports a handler"

    def _write(self, module, node):
        """Other modules write in the folder that `staged` gives them, as tests/core/test_atomic.py checks."""
        if not isinstance(node, ast.Call) or module.name in ONE_WAY:
            return
        if name_of(node) in ("replace", "rename") and name_of(getattr(node.func, "value", None)) == "os":
            yield "a file is put in place past core/atomic.py"
        if (path := written_path(node)) and module.imported & LASTING_FOLDERS:
            while isinstance(path, ast.BinOp):
                path = path.left
            if name_of(path) not in STAGED_NAMES:
                yield "a file is written past core/atomic.py"

    def _is_bool(self, node):
        if isinstance(node, ast.BoolOp):
            return self._is_bool(node.values[-1])
        if isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not):
            return True
        name = name_of(node) or ""
        return name in BOOL_CALLS or name.lstrip("_").startswith(("is_", "has_")) or self.types.get(name) == {"bool"}

    def _is_sequence(self, node):
        node = self._constant(node) or node
        if isinstance(node, ast.List | ast.Tuple | ast.ListComp | ast.JoinedStr) or is_mark(node):
            return True
        return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)

    def _bool_product(self, module, node):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            for one, other in ((node.left, node.right), (node.right, node.left)):
                if self._is_sequence(one) and self._is_bool(other):
                    yield "a list or a string is multiplied by a bool: write `if`"


def modules_under(root):
    paths = sorted((root / "tokui").rglob("*.py"))
    return [Module(path.relative_to(root).as_posix(), path.read_text("utf-8")) for path in paths]
