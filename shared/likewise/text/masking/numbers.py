"""Phone numbers, accounts, order numbers and codes, told apart from dates, prices and versions."""

import re
from collections.abc import Iterator

from likewise.text.masking.found import Found, matches
from likewise.text.masking.secrets import FLAGS, LINK

FEWEST_DIGITS = 7
DAY, MONTH, YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:1[5-9]|20)\d\d"
DATE = rf"""(?: {YEAR} (?:-{MONTH}-|/{MONTH}/|\.{MONTH}\.) {DAY}
    | (?:{DAY}[-/.]{MONTH}|{MONTH}[-/.]{DAY}) [-/.] {YEAR} | {DAY}\.\ {MONTH}\.\ {YEAR}
    | (?:{DAY}/{MONTH}/|{MONTH}/{DAY}/|(?<!\d\ ){DAY}(?:\.{MONTH}\.|-{MONTH}-)) \d\d
    | {MONTH}[/.]{YEAR} | {DAY}\.{MONTH}\.(?!\d) )"""
TIME = r"[0-2]?\d:[0-5]\d (?::[0-5]\d(?:\.\d{1,6})?)? (?:\ ?[+-][01]\d:?[03]0)?"
DECIMAL = r"(?: \d{1,3}(?:,\d{3})+(?:\.\d\d?)? | \d{1,3}(?:\.\d{3})+,\d\d | (?:0|[1-9]\d{0,5})[.,]\d\d? )"
AMOUNT = r"[1-9]\d{0,2}(?:[ .,']?\d{3}){0,3}(?:[.,]\d\d)?"
CURRENCY = r"(?:[$€£¥₹元%]|(?:usd|eur|gbp|chf|inr|rs|kr|euros?|dollars?|pounds?|rupees?)\b)"
HARMLESS = rf"(?:{DATE}|{TIME}|{DECIMAL})"
KEPT = re.compile(
    rf"""(?<![\d+]) (?<!\d[-/.,]) (?:
        {HARMLESS} (?:[-/T]{HARMLESS})? | {AMOUNT}(?=\ ?{CURRENCY}) | (?<=[$€£¥₹])\ ?{AMOUNT}
      | \b(?:usd|eur|gbp|chf|inr|rs\.?)\ ?{AMOUNT} | [1-9]\d{{0,2}}(?:[ .]\d{{3}})?[ .]000[ .]?(?:000)?
      | [1-9]\d{{0,3}}0\ ?-\ ?[1-9]\d{{0,2}}00 (?<!\b\d{{3}}-\d{{4}})
      | \b\d{{3,4}}x\d{{3,4}}\b | xx/xx/\d{{2,4}} | \b0x[\da-f]{{1,8}}\b
      | \b(?:v|version:?\ |build\ |firmware\ ) \d{{1,5}}(?:\.\d{{1,6}}){{1,4}}
      | [1-9]\d{{0,2}}\.\d\.\d{{1,5}} | [1-9]\d{{0,2}}\.\d\.\d{{4,5}}\.\d{{1,5}} | \d\.\d{{3,}}
    ) (?![-/.,]?\d)""",
    FLAGS,
)
YEARS = re.compile(rf"{YEAR}(?:[-/\s]{{1,3}}{YEAR}){{1,2}}")
NUMBER = re.compile(r"\+?\(?\d(?:[-./()*_\s]{0,3}\d|,(?=\d{4})\d)+", FLAGS)
IBAN = re.compile(
    r"""\b(?!(?-i:no|nr))[a-z]{2}\d\d (?: (?=[a-z]{0,8}\d{4})[a-z\d]{11,30}
    | [-\s][a-z\d]{4} (?:[-\s](?=[a-z]{0,3}\d)[a-z\d]{4}){2}
      (?: [-\s](?=[a-z]{0,3}\d)[a-z\d]{4} | \ (?-i:[A-Z]{4})(?=\ [a-z]{0,3}\d) ){0,4}
      (?: [-\s](?=[a-z]{0,2}\d)[a-z\d]{1,3} )? ) \b""",
    FLAGS,
)
NETWORK_ADDRESS = re.compile(
    r"""(?<![\w.:]) (?: (?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3} | [\da-f]{2,4}(?:::?[\da-f]{1,4}){4,7} )
    (?!\.?\w)""",
    FLAGS,
)
IDENTIFIED = r"""(?: order|customer|client|ticket|case|invoice|account|acct|booking|reservation|confirmation
    | tracking|parcel|shipment|claim|policy|contract|member(?:ship)?|transaction|receipt|complaint|rma
    | ref(?:erence)?|passport|licen[cs]e|serial|voucher|patient|employee|ssn|pnr|id|phone|tel|mobile|fax
    | [a-z]{0,12}(?:bestell(?:ung)?|kunden|rechnung|auftrag|vorgang|vertrag|sendung|buchung|konto|zeichen)s?
    | commande|facture|pedido|factura|ordine )"""
NUMBERED = r"(?:[- ]?(?:number|num|no|nr|nummer|id|code|ref(?:erence)?|n[°º])\b\.?|\ ?\#)"
VALUE = r"(?=[a-z/_-]{0,12}\d) [a-z\d]{1,40}+(?:[-/_][a-z\d]{1,40}+){0,8}+"
REFERENCE = re.compile(
    rf"""(?: \b{IDENTIFIED} (?: (?P<named>{NUMBERED}{{1,2}}){LINK} | s?\b\.?{LINK}\(? )
           | (?:订单|单|编|账|帐|会员|工单|客户)号码?{LINK} | 订单 | (?<![\w&])\#(?=\d{{4}})
           | \b(?:sort\ code|(?:my|our)\ number){LINK} )
    (?= (?P<value>{VALUE}) (?![.,:]\d|\ ?{CURRENCY})
        (?: (?:,|\ and|\ und|\ &)\ \#? (?P<second>{VALUE}) )? )""",
    FLAGS,
)
# A booking's six capitals, and a British National Insurance number.
LETTERED = re.compile(
    r"""(?i:\b(?:booking|confirmation)\ (?:ref(?:erence)?|code|number)(?:\ is|:)?)\ ([A-Z]{6})\b
    | \b[A-Z]{2}(?:\ \d\d){3}\ [A-D]\b | \b[A-Z]{2}\d{6}[A-D]\b""",
    re.VERBOSE,
)
NO_REFERENCE = re.compile(rf"{YEAR}|[1-9]\d?00+|\d+(?:st|nd|rd|th|-?[a-z]{{4,}}|[kmgt]b|[kmx])", FLAGS)
TOKEN = re.compile(r"[a-z\d]+(?:[-_][a-z\d]+)*", FLAGS)
PREFIXED = re.compile(r"\b(?!ISO|IEC|RFC|DIN)[A-Z]{2,5}-((?:\d{2,4}-)?\d{5,6})\b(?!-)", re.ASCII)
BIRTH = re.compile(
    rf"""(?: date\ of\ birth|birth\ ?date|\bd\.?o\.?b\b\.?|\b(?:i|s?he)\ was\ born\ on
           | geburtsdatum|geboren\ am|出生日期 )
    {LINK} ( {DATE} | (?:\d\d?[a-z.]{{0,2}}\ [a-zä]{{3,9}}|[a-z]{{3,9}}\ \d\d?[a-z]{{0,2}}),?\ {YEAR}
           | {YEAR}年\d\d?月\d\d?日 )""",
    FLAGS,
)


def find_numbers(text: str) -> list[Found]:
    rest = KEPT.sub(lambda kept: "\0" * len(kept[0]), text)
    found = [*_long_numbers(rest), *_references(rest), *_codes(rest)]
    found += matches(PREFIXED, rest, "number") + matches(NETWORK_ADDRESS, rest, "number")
    found += matches(LETTERED, rest, "code")
    return matches(IBAN, text, "number") + found + matches(BIRTH, text, "number")


def _long_numbers(text: str) -> Iterator[Found]:
    for one in NUMBER.finditer(text):
        years = YEARS.fullmatch(one[0]) and re.findall(r"\d+", one[0])
        if _digits(one[0]) >= FEWEST_DIGITS and not (years and years == sorted(years)):
            unclosed = one[0].startswith("(") and ")" not in one[0]
            yield Found(one.start() + unclosed, one.end(), "number")


def _references(text: str) -> Iterator[Found]:
    """Short numbers and codes that the words before them give away."""
    for one in REFERENCE.finditer(text):
        value = one["value"]
        if len(value) >= 3 if one["named"] else len(value) >= 4 and not NO_REFERENCE.fullmatch(value):
            kind = "code" if re.search("[A-Za-z]", value) else "number"
            yield Found(*one.span("value"), kind)
            if len(one["second"] or "") == len(value):
                yield Found(*one.span("second"), kind)


def _codes(text: str) -> Iterator[Found]:
    """Hashes, keys and tracking codes. A product's name has fewer digits."""
    for one in TOKEN.finditer(text):
        changes = len(re.findall(r"\d[A-Za-z]", one[0]))
        if (changes and _digits(one[0]) >= FEWEST_DIGITS) or (changes >= 3 and len(one[0]) >= 10):
            yield Found(*one.span(), "code")


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))
