"""Turns AMD's pseudocode into Python functions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from functions import CONSTANTS, FUNCTIONS
from values import BINARY, UNARY, Value, integer, ones, raw, real, to_float, view

# A variable holds a Value, a list or a dict of variables, a Memory, or a function.
Variables = dict[str, Any]
Getter = Callable[[Variables], Any]
Statement = Callable[[Variables], None]

_TOKEN = re.compile(
    r"\d+'[UIBF](?=\()|(?:\d+')?(?:0x[0-9a-f]+|\d+(?:\.\d+)?)[ULF]*|WAVE_MODE\.\w+|\.?[A-Za-z_]\w*"
    r"|<<|>>|<>|&&|\|\||[-+<>=!]=|\S"
)
_LITERAL = re.compile(r"(?:(\d+)')?(0x[0-9a-f]+|\d+)(\.\d+)?([ULF]*)")
_LEVELS = ["||", "&&", "|", "^", "&", "== != <>", "< <= > >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_ENDS_BLOCK = ("elsif", "else", "endif", "endfor", ")", "")


class Memory:
    """`MEM`, in which each byte address starts a value of 128 bits."""

    def __init__(self, data: memoryview) -> None:
        self.data = data

    def __getitem__(self, address: int) -> Value:
        return raw(int.from_bytes(self.data[address : address + 16], "little"), 128)

    def __setitem__(self, address: int, value: Value) -> None:
        self.data[address : address + 16] = value.bits.to_bytes(16, "little")


class _Break(Exception):
    pass


@dataclass
class _Return(Exception):
    value: Value


# Where an assignment goes: some bits of `holder[key]`, or with no width the whole of it.
@dataclass
class _Place:
    holder: Any
    key: str | int
    first: int = 0
    width: int = 0
    kind: str = "u"

    def store(self, value: Value) -> None:
        if not self.width:
            self.holder[self.key] = value
            return
        unset = isinstance(self.holder, dict) and self.key not in self.holder
        old = raw(0, 128) if unset else self.holder[self.key]
        bits = old.bits & ~(ones(self.width) << self.first) | view(value, self.kind, self.width).bits << self.first
        self.holder[self.key] = Value("u", max(old.width, self.first + self.width), bits)


@dataclass
class _Expression:
    get: Getter
    place: Callable[[Variables], _Place] | None = None
    parts: "list[_Expression] | None" = None  # of `{ a, b }`

    def locate(self, variables: Variables) -> _Place:
        assert self.place, "assignment to a value"
        return self.place(variables)

    def store(self, variables: Variables, value: Value) -> None:
        if not self.parts:
            self.locate(variables).store(value)
        for part in reversed(self.parts or []):
            place = part.locate(variables)
            place.store(value)
            value = raw(value.bits >> place.width, value.width)


def _literal(token: str) -> Value:
    match = _LITERAL.fullmatch(token)
    assert match, f"bad number {token}"
    width, digits, decimals, letters = match.groups()
    if decimals:
        return real(float(digits + decimals), int(width or (32 if letters else 64)))
    unsigned = "U" in letters or (width and digits.startswith("0x"))
    return integer(int(digits, 0), "u" if unsigned else "i", int(width or (64 if "LL" in letters else 32)))


def _cast(token: str, value: Value) -> Value:
    width, letter = int(token[:-2]), token[-1]
    if letter == "F" and value.is_float:
        return to_float(value, width)
    return integer(value.integer, {"F": "f", "I": "i"}.get(letter, "u"), width)


def _slice(value: Value, high: int, low: int) -> Value:
    if high >= low:
        return raw(value.bits >> low, high - low + 1)
    forwards = _slice(value, low, high)
    return raw(int(f"{forwards.bits:0{forwards.width}b}"[::-1], 2), forwards.width)


def _concatenate(values: list[Value]) -> Value:
    bits = 0
    for value in values:
        bits = bits << value.width | value.bits
    return raw(bits, sum(value.width for value in values))


class _Parser:
    def __init__(self, text: str, instruction: Callable[[str], Statement]) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(re.sub("//.*", "", text)))]
        self.instruction = instruction

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def expect(self, wanted: str) -> None:
        assert self.take(wanted), f"expected `{wanted}` before `{self.tokens[-1]}`"

    def block(self) -> Statement:
        statements = []
        while self.tokens[-1] not in _ENDS_BLOCK:
            if not self.take(";"):
                statements.append(self.statement())

        def run(variables: Variables) -> None:
            for statement in statements:
                statement(variables)

        return run

    def statement(self) -> Statement:
        if self.take("if"):
            return self.conditional()
        if self.take("for"):
            return self.loop()
        if self.take("declare"):
            return self.declaration()
        if keyword := self.take("break", "return"):
            result = self.expression().get if keyword == "return" else None

            def leave(variables: Variables) -> None:
                raise _Return(result(variables)) if result else _Break

            return leave
        return self.assignment()

    def conditional(self) -> Statement:
        condition = self.expression().get
        self.expect("then")
        then = self.block()
        if self.take("elsif"):
            otherwise = self.conditional()
        else:
            self.take("else")
            otherwise = self.block()
            self.expect("endif")
        return lambda variables: (then if condition(variables).bits else otherwise)(variables)

    def loop(self) -> Statement:
        name = self.tokens.pop()
        self.expect("in")
        first = self.expression().get
        self.expect(":")
        last = self.expression().get
        self.expect("do")
        body = self.block()
        self.expect("endfor")

        def run(variables: Variables) -> None:
            for index in range(first(variables).integer, last(variables).integer + 1):
                variables[name] = integer(index)
                try:
                    body(variables)
                except _Break:
                    return

        return run

    def declaration(self) -> Statement:
        name, _colon, width, _quote, _kind = (self.tokens.pop() for _ in range(5))
        if not self.take("["):
            return lambda variables: None
        length = int(self.tokens.pop())
        self.expect("]")
        return lambda variables: variables.update({name: variables.get(name, [raw(0, int(width))] * length)})

    def assignment(self) -> Statement:
        chain = [self.expression()]
        if symbol := self.take("+=", "-="):
            operate, change = BINARY[symbol[0]], self.expression().get
            return lambda variables: chain[0].store(variables, operate(chain[0].get(variables), change(variables)))
        while self.take("="):
            chain.append(self.function() if self.take("lambda") else self.expression())
        *targets, source = chain
        assert targets, "a statement does nothing"

        def run(variables: Variables) -> None:
            value = source.get(variables)
            for target in targets:
                target.store(variables, value)

        return run

    def function(self) -> _Expression:
        names = []
        while self.take("(", ","):
            names.append(self.tokens.pop())
        self.expect(")")
        self.expect("(")
        body: Getter = self.block() if self.tokens[-1] in ("if", "declare") else self.expression().get
        self.expect(")")

        def call(*arguments: Value) -> Any:  # noqa: ANN401
            try:
                return body(dict(zip(names, arguments, strict=True)))
            except _Return as returned:
                return returned.value

        return _Expression(lambda variables: call)

    def expression(self) -> _Expression:
        condition = self.binary(0)
        if not self.take("?"):
            return condition
        then = self.expression().get
        self.expect(":")
        otherwise = self.expression().get
        return _Expression(lambda variables: (then if condition.get(variables).bits else otherwise)(variables))

    def binary(self, lowest: int) -> _Expression:
        def combine(symbol: str, left: Getter, right: Getter) -> _Expression:
            operate = BINARY[symbol]
            return _Expression(lambda variables: operate(left(variables), right(variables)))

        result = self.unary()
        while (level := _PRECEDENCE.get(self.tokens[-1], -1)) >= lowest:
            result = combine(self.tokens.pop(), result.get, self.binary(level + 1).get)
        return result

    def unary(self) -> _Expression:
        if symbol := self.take(*UNARY):
            operate, operand = UNARY[symbol], self.unary().get
            return _Expression(lambda variables: operate(operand(variables)))
        result = self.primary()
        while self.tokens[-1] == "[" or self.tokens[-1].startswith("."):
            result = self.index(result) if self.take("[") else self.suffix(result)
        return result

    def suffix(self, base: _Expression) -> _Expression:
        token = self.tokens.pop()
        letters = token.strip(".0123456789")
        width = int(token[1 + len(letters) :])
        kind = letters if letters in ("i", "f", "bf") and token != ".bf8" else "u"
        get = base.get

        def place(variables: Variables) -> _Place:
            whole = base.locate(variables)
            return _Place(whole.holder, whole.key, whole.first, width, kind)

        return _Expression(lambda variables: view(get(variables), kind, width), place)

    def index(self, base: _Expression) -> _Expression:
        high = self.expression().get
        low = self.expression().get if self.take(":") else high
        self.expect("]")

        def get(variables: Variables) -> Any:  # noqa: ANN401
            whole = base.get(variables)
            if isinstance(whole, Value):
                return _slice(whole, high(variables).bits, low(variables).bits)
            return whole[high(variables).bits]

        def place(variables: Variables) -> _Place:
            outer, first = base.locate(variables), low(variables).bits
            unset = isinstance(outer.holder, dict) and outer.key not in outer.holder
            if unset or isinstance(outer.holder[outer.key], Value):
                return _Place(outer.holder, outer.key, outer.first + first, high(variables).bits - first + 1)
            return _Place(outer.holder[outer.key], first)

        return _Expression(get, place)

    def list_until(self, end: str) -> list[_Expression]:
        items = [self.expression()]
        while self.take(","):
            items.append(self.expression())
        self.expect(end)
        return items

    def primary(self) -> _Expression:
        if self.take("("):
            return self.list_until(")")[0]
        if self.take("{"):
            parts = self.list_until("}")
            return _Expression(lambda variables: _concatenate([part.get(variables) for part in parts]), parts=parts)
        token = self.tokens.pop()
        if self.take("("):
            return self.call(token, [argument.get for argument in self.list_until(")")])
        if token[0].isdigit():
            value = _literal(token)
            return _Expression(lambda variables: value)
        return _Expression(
            lambda variables: variables[token] if token in variables else CONSTANTS[token],
            lambda variables: _Place(variables, token),
        )

    def call(self, name: str, arguments: list[Getter]) -> _Expression:
        if name[0].isdigit():
            return _Expression(lambda variables: _cast(name, arguments[0](variables)))
        if name.startswith(("v_", "s_")):
            # Another instruction, whose first type is its result's.
            other, (kind, width) = self.instruction(name), re.findall(r"_([fiu])(\d+)", name)[0]

            def result(variables: Variables) -> Value:
                inner = {f"S{k}": argument(variables) for k, argument in enumerate(arguments)}
                other(inner)
                return view(inner["D0"], kind, int(width))

            return _Expression(result)
        known = FUNCTIONS.get(name)
        return _Expression(lambda variables: (known or variables[name])(*[each(variables) for each in arguments]))


def translate(text: str, instruction: Callable[[str], Statement]) -> Statement:
    """`instruction` gives the translation of another instruction that this one calls by name."""
    parser = _Parser(text, instruction)
    program = parser.block()
    assert parser.tokens == [""], f"unexpected `{parser.tokens[-1]}`"
    return program
