"""The places in a text where a name is to be expected: after a title, in a greeting, under a letter."""

import re
from enum import IntEnum

FLAGS = re.VERBOSE | re.IGNORECASE


class Cue(IntEnum):
    NONE = 0
    MENTION = 1  # "spoke to": a firm could follow as well
    SALUTATION = 2  # "Dear", "Regards"
    STATEMENT = 3  # "My name is", "Mrs"


TITLE = r"""(?: mrs?|mx|(?-i:Ms|Miss|Dr|Prof|Sir|Mme|Mlle|Sra?|Hr|Fr)|dr(?=\.)|herrn?
    | (?<!eine\ )(?<!einer\ )(?<!die\ )frau
    | monsieur|madame|señora?|signora?|dhr|mevrouw )"""
STATEMENT = rf"""\b(?: {TITLE} (?:\.\ ?|\ )
    | (?: (?:my|your|his|her|whose|full|first|last|given|family|maiden|middle|'s|holder|customer)\ name
        | surname | (?:mein|sein|ihr)\ name | vorname | nachname ) (?:\ (?:is|was|ist|lautet):?|'s|\ ?[:?])\s
    | (?: (?:(?<=\n)|(?<=[,.;]\ )|^)name | card\ ?holder | account\ holder | name\ on\ (?:the\ )?\w{{4,7}}
        | attn | kontoinhaber(?:in)? | ansprechpartner(?:in)? ) \ ?:\s
    | (?:ich\ hei(?:ß|ss)e|je\ m'appelle|mon\ nom\ est|me\ llamo|mi\ nombre\ es|mi\ chiamo|meu\ nome\ é
        | mijn\ naam\ is|ik\ heet|jag\ heter|jeg\ he[dt]{{1,2}}er|nazywam\ się|меня\ зовут)\  )"""
GREETING = r"""hi|hello|hey|dear|good\ (?:morning|afternoon|evening)|hallo|moin|servus|liebe[r]?
    | guten\ (?:tag|morgen|abend)|bonjour|salut|chère?|hola|estimad[oa]|ciao|beste|hej|olá"""
SIGN_OFF = r"""regards|rgds|wishes|sincerely(?:\ yours)?|faithfully|truly|cheers|thanks|thx|respectfully
    | thank\ you|(?:thanks|thank\ you)\ (?:again|in\ advance|(?:so|very)\ much|a\ lot)
    | (?<![\w ])(?:best|yours|br)
    | all\ the\ best|signed|gr(?:u|ü|ue)(?:ß|ss)(?:en?)?|mfg|[lv]g|danke?|cordialement|merci|saludos|gracias
    | atentamente|saluti|groet(?:en)?|hilsen|hälsningar"""
SALUTATION = rf"""\b(?:{GREETING}),?\ | \b(?:{SIGN_OFF})[,.!]?\s{{1,2}}(?:-\ ?)? | (?:^|\n)--\n
    | (?:^|\n)(?:from|to|cc|von|an|de):\ "?
    | \b(?:under\ the\ name|in\ the\ name\ of|auf\ den\ namen|c/o)\ """
RELATIVE = r"""wife|husband|partner|son|daughter|mother|father|mum|mom|dad|brother|sister|friend|colleague
    | neighbou?r|boss|agent|driver|manager|representative|rep|advis[eo]r|mann|sohn|tochter|mutter|vater
    | kolleg(?:e|in)|mitarbeiter(?:in)?"""
MENTION = rf"""\b(?: this\ is|i\ am|i'?m|it's|call\ me|named|name(?:\ is|:)?|(?:{RELATIVE}),?
    | ich\ bin|hier\ ist
    | (?:sp(?:oke|eak|oken)|talk|chat)(?:t?ed|ing)?\ (?:to|with)|ask\ for|addressed\ to|says|said
    | (?:recipient|customer|contact|kunde|empfänger):
    )\  | (?:\s-\ ?|~)(?=[^\W\d]{{2,20}}(?:\ [^\W\d]{{1,20}})?\.?$)"""
CUES = {
    cue: re.compile(pattern, FLAGS)
    for cue, pattern in ((Cue.MENTION, MENTION), (Cue.SALUTATION, SALUTATION), (Cue.STATEMENT, STATEMENT))
}
# What follows a name: its e-mail address, or the words of a quotation's first line.
AFTER = re.compile(r"""["']?\ ?(?:[<(][\w.+-]{1,64}@|<\[email]) | \ (?:wrote|writes|schrieb):""", FLAGS)


def cues_before(text: str) -> dict[int, Cue]:
    """The strongest cue that ends at each place."""
    return {one.end(): cue for cue, pattern in CUES.items() for one in pattern.finditer(text)}


def cues_after(text: str) -> set[int]:
    return {one.start() for one in AFTER.finditer(text)}
