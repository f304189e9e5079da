"""Card details, PINs and stated passwords.

Models hold hashes of what `without_secrets` returns, so a change to these rules needs a migration.
For the same reason they use no word list of a library's.
"""

import re
from collections.abc import Iterator

from likewise.text.masking.found import Found, matches, merged, replaced
from likewise.text.masking.reading import readings
from likewise.text.masks import MASK

FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII  # so that a word ends at a Chinese character
IS = r"(?:\s?(?:[:=#-]|(?:is|was|are|ist|war|lautet|es|est)\b|是|为)){1,2}\s?"
LINK = rf"(?:{IS}|\s?)"

CARD_NUMBER = re.compile(
    r"""(?<![\d+]) (?:
        (?P<grouped> \d{4} (?:[-.,_\s]{1,2}\d{4}){3} (?:[- ]\d{3}(?=\s\d\d/))? | \d{4}[-\s]\d{6}[-\s]\d{4,5} )
      | \d (?:[-\ ]?\d){12,18} ) (?!\d)""",
    FLAGS,
)
MONTH = r"(?:0?[1-9]|1[0-2])\ ?[-/.]\ ?(?:20)?\d\d(?![-/.]?\d)"
AFTER_NUMBER = re.compile(rf"[\s,;|/]{{1,3}} ({MONTH} (?:[\s,;|/]{{1,3}}\d{{3,4}}\b(?![.,]\d))?)", FLAGS)
CARD = re.compile(r"card|visa|amex|\bcv[vc]|karte|carte|tarjeta|卡|\d{4}[- ]?\d{4}|\[number]", FLAGS)
EXPIRY = re.compile(
    rf"""(?: \bexp(?:\.|ir[a-z]{{1,5}})? (?:\ (?:date|on|in|of))?
           | \b(?:valid|good)\ (?:thru|through|until|till|to) | gültig\ bis | ablaufdatum | 有效期至? )
    {LINK} ( {MONTH} | (?:0[1-9]|1[0-2])[2-4]\d\b | \b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)
                                                    [a-z]{{0,6}}\ (?:20)?[2-4]\d\b(?!,?\ 20\d\d|,?\ at) )""",
    FLAGS,
)
SECURITY_CODE = re.compile(
    rf"""(?: \b(?:cv[vc]2?|ccv|csc|cvn)(?:\ (?:code|number))? | security\ (?:code|number)
           | (?:digits|code|numbers?)\ on\ the\ back | prüf(?:ziffer|nummer) | sicherheitscode | 安全码 )
    (?:\ o[nf](?:\ [a-z]{{1,12}}){{2,5}}?)? {LINK} (\d{{3,4}})\b""",
    FLAGS,
)
LAST_DIGITS = re.compile(
    rf"""(?: \blast\ (?:4|four)(?:\ (?:digits|numbers))? (?:\ o[fn](?:\ [a-z]{{1,12}}){{1,3}})?
           | (?:card|visa|amex|account|karte)\b[a-z\ ,(]{{0,20}}
             \b(?:end(?:s|ing|et)?(?:\ (?:in|with|on|auf|mit))? | endung | endziffern)
           | \b(?:end(?:s|ing)(?:\ (?:in|with))?|card|visa|mastercard|amex) (?!{LINK}(?:19|20)\d\d)
           | letzten\ (?:4|vier)\ (?:ziffern|stellen) | 尾号 | 后四位
           | (?:[*•]{{3}}|xxxx) (?![- ]?(?:19|20)\d\d) )
    {LINK} (\d{{4}}) \b (?![-.,/]\d|\ \d{{4}}|,\ \d{{4}})""",
    FLAGS,
)
PIN = re.compile(
    rf"""(?: \b(?:pin|otp|tan|puk)(?:[- ]?(?:code|number|nummer))? | geheim(?:zahl|nummer) | 验证码
           | (?:verification|one-time|access|security|login|auth[a-z]{{0,10}}|2fa|sms)[- ]code
           | (?:gate|door|entry|alarm|lock|buzzer)[- ]code )
    (?:\ (?:for|of|on)(?:\ [a-z]{{1,12}}){{1,3}})? (?:\ (?:to|from|auf)\ |{LINK}) ["']?
    ( (?:\d{{4,8}}|\d{{3}}[- ]\d{{3}}|\d(?:[- ]\d){{3,5}}) (?:\ to\ \d{{4,8}})? ) \b (?![-.,/]\d|\ times)""",
    FLAGS,
)
PASSWORD = re.compile(
    rf"""(?: \b(?:pass(?:word|code|phrase|wd)|pwd?|contraseña|mot\ de\ passe|wachtwoord)\b
           | (?:security|secret)\ (?:answer|word)\b | maiden\ name\b
           | (?:pass|kenn)wort\b | 密码 | \bpass(?=\ ?[:=]) )
    (?: (?:\ (?:for|of|on|to|i|für)(?:\ [\w.@]{{1,30}}){{1,3}}?)?
        (?P<stated>{IS}|'s\ ) (?:(?:now|still|just)\ )?
      | (?P<changed>\ (?:to|from|as|auf|zu)\ ) | 改[成为] | ,?\ ? )
    (?= ["'“„\u2018] (?P<quoted>[^"'“”\n]{{3,64}}) ["'“”]
      | (?P<bare>[^\s\u2e80-\u9fff]{{3,128}})
        (?P<last>$|\n|\ (?:and|but|which|so|please|if|und|aber)\b|。)? )""",
    FLAGS,
)
PASSWORD_ELSEWHERE = re.compile(
    r"""(?<!\S) ["']?([^\s"']{5,64}+)["']? \ (?:as|is|als)\ (?:my|the|a|mein)\ (?:new\ )?passwor[dt]\b
    | \b(?:login|credentials)(?:\ details)?(?:\ is|\ are|:)\ \S{3,64}\ ?/\ ?(\S{5,64})(?<![.,])""",
    FLAGS,
)
# No word of a language: letters and digits, digits alone, a symbol, or a capital after a small letter.
UNLIKE_A_WORD = re.compile(r"^(?=.{5}).*(?:[^\W\d]\d|\d[^\W\d]{3}|\w[@#$%^&*_+!]+\w|[a-z][A-Z])|^\d{4,}$")
HYPHENATED = re.compile(r"(?=.*\d)[^\W\d_]+(?:-[^\W_]+)+")
CHANGED = re.compile(r"\b(?:changed|(?:re)?set|updated)\ (?:my|the|it)(?:\ \w+)?\ $", FLAGS)
PASSPHRASE = re.compile(r"[a-z]{3,}(?:\ [a-z]{3,}){2,5}?(?=[.,;!\n]|$|\ (?:and|but)\b)", FLAGS)
# A remark of several words has one of these.
GRAMMAR = re.compile(
    r"""\b(?:not|the|too|for|now|and|but|all|any|very|still|just|also|only|again|always|never|really|being|been
    | that|this|with|from|when|than|every\w*|some\w*|any\w+|your|our|their|what|about|out|off|more|most|though
    | quite|rather|pretty|enough|long|short|characters|letters|digits|numbers|already|somehow|perhaps|maybe
    | nicht|schon|noch|immer|leider|wieder|mehr|sehr|der|die|das|ein\w*|mein\w*|\w+(?:ed|ing|ly))\b""",
    FLAGS,
)
# What people say of a password, in place of it.
REMARK = re.compile(
    r"""\w*(?:ed|ing|ly|[ai]ble|less|ful|ure|ous|ive|ent) | (?:in|un)?(?:correct|valid|safe|known|clear|set)
    | wrong|right|weak|strong|short|long|fine|good|bad|okay|old|new|same|lost|gone|stolen|broken|forgotten
    | hidden|blank|empty|reset|simple|easy|hard|complex|secret|private|public|temporary|mandatory|optional
    | necessary|mine|what|this|that|there|here|now|not|none|too|out|off|due|help|please|yes|again|forgot
    | (?:un|ab|ver|be|zurück)?ge\w+|ver\w+|\w+(?:ig|lich|iert)|falsch|korrekt|weg|neu|alt|(?:un)?sicher
    | (?:in)?correct[aeo]|perdu|onjuist""",
    re.VERBOSE | re.IGNORECASE,
)


def without_secrets(text: str) -> str:
    """Mask card details, PINs and stated passwords, and nothing else.

    Landmarks' origins are hashes of this, so a change to what it finds is a change of the model's format.
    """
    found = [one for read in readings(text) for one in read.as_given(find_secrets(read.text))]
    return replaced(text, merged(found))


def find_secrets(text: str) -> list[Found]:
    found = [*_cards(text), *_passwords(text), *matches(PIN, text, "password")]
    found += matches(SECURITY_CODE, text, "card") + matches(LAST_DIGITS, text, "card")
    if CARD.search(text):  # a contract expires too
        found += matches(EXPIRY, text, "card")
    return found


def _cards(text: str) -> Iterator[Found]:
    for number in CARD_NUMBER.finditer(text):
        if number["grouped"] or _passes_luhn(number[0]):
            yield Found(*number.span(), "number")
            if rest := AFTER_NUMBER.match(text, number.end()):
                yield Found(*rest.span(1), "card")


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _passphrase(text: str, start: int) -> Found | None:
    """Three words or more that make no remark."""
    if not (found := PASSPHRASE.match(text, start)) or GRAMMAR.search(found[0]):
        return None
    remarks = [word for word in found[0].split() if REMARK.fullmatch(word)]
    return Found(*found.span(), "password") if len(remarks) < 2 else None


def _passwords(text: str) -> Iterator[Found]:
    for other in matches(PASSWORD_ELSEWHERE, text, "password"):
        if UNLIKE_A_WORD.search(text[other.start : other.end]):
            yield other
    for one in PASSWORD.finditer(text):
        if MASK.match(value := one["quoted"] or one["bare"]):
            continue
        if one["quoted"]:
            if UNLIKE_A_WORD.search(value) or (one["stated"] and not REMARK.fullmatch(value)):
                yield Found(*one.span("quoted"), "password")
            continue
        bare = value.rstrip(".,;:?)")
        word = bare.rstrip("!")
        ends_clause = one["last"] is not None or word != value
        is_set = one["changed"] and CHANGED.search(text, max(0, one.start() - 30), one.start())
        is_value = not REMARK.fullmatch(word) if word.isalpha() else bool(HYPHENATED.fullmatch(word))
        is_stated = (one["stated"] or is_set) and ends_clause and is_value
        if one["stated"] and (phrase := _passphrase(text, one.start("bare"))):
            yield phrase
        elif is_stated or (one.start("bare") > one.start() and UNLIKE_A_WORD.search(word)):
            yield Found(one.start("bare"), one.start("bare") + len(bare), "password")
