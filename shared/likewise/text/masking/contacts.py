"""E-mail addresses, user names, and the URLs that lead to a person."""

import re
from collections.abc import Iterator

from likewise.text.masking.found import Found, matches

FLAGS = re.VERBOSE | re.IGNORECASE
# Languages that are written without spaces do not join an address.
LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\u9fff\uac00-\ud7af]"
LABEL = rf"(?:{LETTER}|-){{1,63}}+"
DOT = r"(?:\ ?[(\[{]\ ?(?:dot|punkt|\.)\ ?[)\]}]\ ?|\ (?:dot|punkt)\ )"
ENDING = r"(?:com|org|net|edu|gov|info|io|co|uk|de|ch|fr|es|nl|eu|cn|ca|au)\b"
PROVIDER = r"(?:gmail|googlemail|hotmail|outlook|yahoo|icloud|aol|gmx|protonmail)\b"
LOCAL = rf"{LETTER}(?:{LETTER}|[.+'-]|%(?!40)|{DOT}){{0,100}}+"
EMAIL = re.compile(
    rf"""(?<!{LETTER}) (?: {LOCAL} (?:
        (?:@|%40) (?!\d+(?:[.,:]\d+)?(?:[ap]m|[kmg]?hz|x)?\b(?![.-][a-z])|-) {LABEL} (?:\.{LABEL}|,{ENDING})*
      | \ ?[(\[{{<]\ ?(?:at|ät|@)\ ?[)\]}}>]\ ? {LABEL} (?:(?:\.|{DOT}){LABEL})*
      | (?:\ @\ ?|@\s) (?: (?:{LABEL}(?:\ ?\.\ ?|{DOT})){{1,4}}{ENDING} | {PROVIDER} )
      | \ at\ (?: (?:{LABEL}{DOT}){{1,4}}{LABEL} | {PROVIDER}(?:\.{LABEL})+ ) )
    | {LETTER}{{1,40}}+ (?:(?<=\d)|[._]{LETTER}{{1,40}}+) \ at\ (?:{LABEL}\.){{1,4}}{ENDING} )""",
    FLAGS,
)
USER_NAME = re.compile(
    r"""(?<![\w@.]) (@[a-z_][\w.]{2,30}(?<!\.))
    | \b(?:user\ ?(?:name|id)|benutzername|login) (?:\ ?[:=]|\ ist?\b:?|(?<=name)) \ ?
      ( (?:(?<=name:\ )|(?=[a-z]{0,30}(?:\d|[._]\w))) [a-z][\w.-]{3,40}(?<!\.) )""",
    FLAGS | re.ASCII,
)
URL = re.compile(
    r"""(?<![\w+.@-]) (?: [a-z][a-z+.-]{1,15}:// | www\. | (?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,20}/ )
    [!#-&(-;=?-~]+ (?<![.,;:!?)\]])""",
    FLAGS | re.ASCII,
)
PERSONAL_PART = re.compile(
    r"""[?&#;] [a-z_]{0,20} (?:user|name|mail|token|key|id|session|code|auth|sig|pass|pwd?|order|ref|zip)
               [a-z_]{0,20} = [^&]
    | /~\w | /@\w | /(?:u|in|users?|profiles?|people|members?)/\w
    | /(?:orders?|customers?|accounts?|tickets?|invoices?|track[a-z]{0,3})/[a-z-]{0,9}\d
    | \b(?:facebook|instagram|twitter|x)\.com/\w | \b(?:t|wa|paypal)\.me/\w""",
    FLAGS,
)


def find_contacts(text: str) -> list[Found]:
    emails = matches(EMAIL, text, "email") if re.search(r"@|%40|\b[aä]t\b", text, re.I) else []
    return emails + matches(USER_NAME, text, "code")


def find_urls(text: str, found: list[Found]) -> Iterator[Found]:
    """Those with a personal part, or with some of what was `found`. A URL is masked whole or not at all."""
    covered = {i for one in found for i in range(one.start, one.end)}
    for url in URL.finditer(text):
        if PERSONAL_PART.search(url[0]) or not covered.isdisjoint(range(*url.span())):
            yield Found(*url.span(), "url")
