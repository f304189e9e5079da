"""The parts of a postal address that can be known by their form: streets, boxes, flats and postcodes."""

import re

from likewise.text.masking.words import CALENDAR, FUNCTION_WORDS, listed

FLAGS = re.VERBOSE | re.IGNORECASE
MEASURES = listed(
    """second seconds minute minutes min mins hour hours day days week weeks month months year years times
    mile miles km meter meters metres feet foot steps blocks lane lanes percent dollars pounds euro euros usd
    eur gbp items am pm gb mb tb meg uhr tage tagen wochen mal minuten stunden"""
)
CAPITAL = r"(?-i:[^\W\da-zß-ÿ_])"
PLAIN = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS | MEASURES))})\b)[^\W\d_][\w'-]{{0,30}}+"
PROPER = rf"(?:(?={CAPITAL}){PLAIN}\.?|\d{{1,3}}(?:st|nd|rd|th)|[NSEW]\.?)"
HOUSE = r"(?<![\w$€£#.:/-])(?<!\d,)\d{1,6}[a-z]?(?:[-/]\d{1,4}[a-z]?)?\b"
LAST_HOUSE = rf"""(?:nr?o?\.?\ ?)?\d{{1,4}}(?:\ ?[a-h]\b)?(?:[-/]\d{{1,4}})?\b
    (?![.,:]\d|%|\.?\ (?:{"|".join(sorted(MEASURES - {"am"} | CALENDAR))})\b)"""

STREET = r"street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|crescent|terrace|parkway|pkwy|mews|str"
# These are everyday words too, so they need capitals or more of an address.
STREET_OR_WORD = r"""drive|dr|court|ct|place|pl|way|close|square|sq|gardens|grove|hill|park|row|walk
    | circle|cir|highway|hwy|trail|plaza|alley|loop|green|view|rise|parade|quay|wharf|heights|ridge
    | broadway|turnpike"""
ENDING = r"""stra(?:ß|ss)e|str\b\.?|weg|gasse|(?<!park|sitz|eits|tell|teck)platz
    | allee|damm|ufer|chaussee|straat|laan|gracht|plein|kade
    | vej|gade|stræde|gatan?|vägen|veien|vegen|katu|kuja|(?<=n)tie|vegur|braut"""
BEFORE_NAME = r"""rue|avenue|av|avda|avenida|boulevard|bd|chemin|impasse|allée|quai|calle|carrer|paseo|plaza
    | camino|rua|travessa|praça|viale|piazza|corso|vicolo|strada|ul|ulica|aleja|ул|улица"""
AFTER_NAME = r"u|utca|út|útja|tér|ulica|cesta|gate|vei|väg|tee|caddesi|sokak|ring|markt"
LINKS = r"(?:(?:de|du|des|del|della|dei|di|da|do|dos|la|le|las|los)\ |[dl]'){0,2}"
UK_POSTCODE = r"[a-pr-uwyz][a-hk-y]?\d[a-z\d]?\ ?\d(?!st|nd|rd|th|[gt]b|hz)[abd-hjlnp-uw-z]{2}"
POSTCODE = rf"(?:{UK_POSTCODE}|[a-z]\d[a-z]\ \d[a-z]\d|\d{{4}}\ ?(?-i:[A-Z]{{2}})|\d{{2,5}}(?:-\d{{3,4}})?)\b"
STATE = r"""(?-i:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]
    | T[NX]|UT|V[AT]|W[AIVY])"""
UNIT = r"(?:apt|apartment|suite|ste|flat|unit|wohnung)\b\.?\ ?\#?\d{1,5}[a-z]?\b"

KIND_OF_STREET = re.compile(rf"{STREET}|{STREET_OR_WORD}", FLAGS)
# Each of these is an address, or part of one.
SURE = re.compile(
    rf"""{HOUSE},?\ (?: (?:(?:{PROPER}|{PLAIN})\ ){{1,3}}(?:{STREET})
                      | (?:(?:{PROPER}\ ){{1,3}}|(?-i:The)\ )(?={CAPITAL})(?:{STREET_OR_WORD})
                      | (?:{BEFORE_NAME})\.?\ {LINKS}{PLAIN} )\b
    | \b(?: [^\W\d][\w-]{{2,40}}(?:{ENDING})
          | {PROPER}\ (?:{ENDING}|{AFTER_NAME})\.?
          | (?:{BEFORE_NAME}|(?-i:Via)(?=\ {LINKS}{CAPITAL}))\.?\ (?:{LINKS}{PLAIN},?\ ){{1,4}}?
        )\ ?(?<![a-z]\ (?=\d{{4}})){LAST_HOUSE}
    | \b(?:p\.?\ ?o\.?\ ?box|post\ office\ box|postfach|postbox|postbus)\ \d{{1,6}}\b
    | \b(?:(?:psc|unit)\ \d{{1,5}},?\ box\ \d{{1,5}}\s)?[adf]po,?\ a[aep]\ \d{{5}}\b
    | \b(?={CAPITAL}|\w+\ ){UK_POSTCODE}\b(?<=\ \w{{3}})
    | \b{PROPER},?\ {STATE},?\ \d{{5}}(?:-\d{{4}})?\b""",
    FLAGS,
)
# Each of these is, if another part with a number stands beside it.
POSSIBLE = re.compile(
    rf"""\b{UNIT}
    | (?:(?<=\n)|(?<=,\ )|(?<=\ in\ ))(?:[AD]-|CH-)?(?!19\d\d\ |20\d\d\ )\d{{4,5}}\ (?={CAPITAL}){PLAIN}
    | {HOUSE}\ (?:{PROPER}\ ){{1,4}}{HOUSE}(?=,\ {CAPITAL}|\n|\ (?:{STREET})\b)
    | {HOUSE}\ (?:{PLAIN}\ ){{1,2}}(?:{STREET_OR_WORD})(?=[,\n])""",
    FLAGS,
)
STATED_POSTCODE = re.compile(
    rf"\b(?:zip(?:\ ?code)?|post(?:al)?\ ?code|plz|postleitzahl)(?:\ ist?|\ ?:)?\ ({POSTCODE}(?:\ \d\d\b)?)",
    FLAGS,
)
# An address may follow.
CUE = re.compile(
    r"""(?: (?<!mail\ )(?<!ip\ )\b(?:address(?:es)?|\w{0,12}adresse|anschrift|dirección|indirizzo)
            (?:\ (?:is|was|to|with|ist|lautet|est|es)\b:?|\ ?:)
      | \b(?:liv(?:es?|ed|ing)|resid(?:es?|ing)|located|meet\ \w{2,4}|office\ is|arrived)\ (?:at|on|in)
      | \b(?:sen[dt]|ship(?:ped)?|deliver(?:ed)?|return(?:ed)?|moved?|moving)(?:\ (?:it|them|this))?\ to:?
      | \bwohne\ (?:in\ der|in|am|im) )(?=\s)""",
    FLAGS,
)
# Two streets that meet, with or without numbers.
CORNER = re.compile(
    rf"\bcorner\ of\ ((?:(?:\d{{1,5}}\.?|{PROPER}|[a-z]{{1,6}}\.)\ ){{1,6}}and\ {PROPER})", FLAGS
)
