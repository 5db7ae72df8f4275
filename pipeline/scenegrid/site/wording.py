"""Strings, numbers and dates in one language, as HTML that is safe in either direction."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache, lru_cache
from string import Template

from babel import Locale
from babel.dates import format_date
from babel.lists import format_list
from babel.numbers import format_currency, format_decimal, format_percent
from markupsafe import Markup, escape

from scenegrid.definition import Axis
from scenegrid.site.translations import Language

# Babel knows each language's separators, but always writes Western digits and percent signs.
_DIGITS = {"arab": "٠١٢٣٤٥٦٧٨٩٪", "arabext": "۰۱۲۳۴۵۶۷۸۹٪"}
_WESTERN = "0123456789%"
_DIRECTION_MARKS = "\u200e\u200f\u061c"


@lru_cache(maxsize=4096)
def isolated(name: str) -> Markup:
    """A name from outside, which keeps its own direction in any sentence."""
    return Markup("<bdi>{}</bdi>").format(name)


def in_english(text: str) -> Markup:
    return Markup('<bdi lang="en">{}</bdi>').format(text)


def timestamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


class Wording:
    def __init__(self, language: Language, english: Language) -> None:
        self._strings = language.strings
        self._english = english.strings
        self._locale = Locale.parse(language.code.replace("-", "_"))
        own_digits = self._locale.default_numbering_system
        self.numbering = own_digits if own_digits in _DIGITS else "latn"
        self._digits = str.maketrans(_WESTERN, _DIGITS.get(own_digits, _WESTERN), _DIRECTION_MARKS)
        self.code = language.code
        self.direction = self._locale.text_direction
        name = self._locale.display_name or self.code
        self.name = name[0].upper() + name[1:]
        # The same few hundred figures and labels fill every page.
        self._decimal = cache(self._format_decimal)
        self._isolated_figure = cache(self._left_to_right)
        self._template = cache(lambda text: Template(escape(text)))
        self._plain = cache(self._fill)
        self.axis_name = cache(self._axis_name)

    def t(self, key: str, count: float | None = None, **values: object) -> Markup:
        return self._fill(key, count, **values) if values else self._plain(key, count)

    def _fill(self, key: str, count: float | None, **values: object) -> Markup:
        forms = self._strings[key]
        form = forms["other"]
        if count is not None:
            form = forms.get(f"{count:g}") or forms.get(self._locale.plural_form(count), form)
            values["count"] = self.number(count)
        escaped = {name: escape(value) for name, value in values.items()}
        return Markup(self._template(form).substitute(escaped))

    def label(self, key: str, otherwise: str) -> Markup:
        """A string that a language may lack, because a maintainer chose the thing that it names."""
        return self.t(key) if key in self._strings else in_english(otherwise)

    def _axis_name(self, axis: str) -> Markup:
        return self.label(f"axes.{axis}.name", axis.replace("_", " ").capitalize())

    def axis_rates(self, axis: Axis) -> Markup:
        key = f"axes.{axis.id}.rates"
        if self._english.get(key) != {"other": axis.rates}:
            return in_english(axis.rates)
        return self.label(key, axis.rates)

    def number(self, value: float, places: int | None = None) -> Markup:
        """With `places` decimals, or else with as many as it needs, up to three."""
        return self._isolated_figure(self._decimal(value, places))

    def signed(self, value: float, places: int = 1) -> Markup:
        return self._left_to_right(self._decimal(value, places, True))

    def span(self, low: float, high: float, places: int | None = None) -> Markup:
        ends = [self._decimal(end, places, low < 0) for end in (low, high)]
        dash = " … " if low < 0 else "–"
        return self._left_to_right(dash.join(dict.fromkeys(ends)))

    def percent(self, share: float) -> Markup:
        text = format_percent(share, locale=self._locale, numbering_system=self.numbering)
        return self._left_to_right(text.translate(self._digits))

    def dollars(self, amount: float) -> Markup:
        # A cost under a cent is not nothing.
        sign, shown = ("< ", 0.01) if 0 < amount < 0.01 else ("", amount)
        text = format_currency(shown, "USD", locale=self._locale, numbering_system=self.numbering)
        return self._left_to_right(sign + text.translate(self._digits))

    def date(self, time: datetime) -> Markup:
        text = format_date(time.astimezone(UTC), "long", self._locale).translate(self._digits)
        return Markup('<time datetime="{}">{}</time>').format(timestamp(time), isolated(text))

    def listing(self, items: Iterable[object]) -> Markup:
        return Markup(format_list([escape(item) for item in items], locale=self._locale))

    def _format_decimal(self, value: float, places: int | None, signed: bool = False) -> str:
        rounded = round(value, 3 if places is None else places)
        pattern = "#,##0.###" if places is None else f"#,##0.{'0' * places}".rstrip(".")
        text = format_decimal(abs(rounded), pattern, self._locale, numbering_system=self.numbering)
        sign = "−" if rounded < 0 else "+" if signed and rounded else ""
        return sign + text.translate(self._digits)

    def _left_to_right(self, text: str) -> Markup:
        if self.direction == "ltr":
            return escape(text)
        return Markup(f'<bdi dir="ltr">{escape(text)}</bdi>')
