"""The words of a text, and the kinds of word that are no part of a name or an address."""

import re
from typing import NamedTuple

from likewise.text.masks import MASK

# Languages that are written without spaces have rules of their own.
UNSPACED = r"\u0e00-\u0e7f\u2e80-\u9fff\uac00-\ud7af"
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f])"
# The first group is what only looks like words: masks, addresses on the net, codes and blanked text.
WORD = re.compile(
    rf"""( {MASK.pattern} | (?:https?://|www\.)[!-~]+ | \b[Xx]{{2,}}\b
         | (?<![\w.-])[A-Za-z\d.-]*+[@_][!-~]* | [A-Za-z]*+\d[A-Za-z\d]* )
    | {LETTER}++ (?:(?:-|'(?!(?i:s|t|d|m|ll|re|ve)\b)){LETTER}++)*+""",
    re.VERBOSE,
)


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = listed(
    """a about above after again ago all already also although always am an and another any anyone are as
    asap at back be because been before being below between both but by can cannot could did didn do does
    doesn down during each either else even ever every everyone few for from had has have haven having he
    her here him his how however i if im in instead into is isn it its ive just last let many me more most
    much must my near neither never next no nor not nothing now of off on once only onto or other our out
    over per please pls plz rather really s same shall she should since so some someone soon still such t
    than that the their them then there these they this those though through thru till to today tomorrow
    tonight too under unless until up us very via was wasn we were what when where whether which while who
    whom whose why with within without would yes yesterday yet you your aber alle als auch auf aus bei bin
    bis bitte da dann das dass dem den der des die diese dieser doch du ein eine einem einen einer er es für
    gestern habe haben hat heute hier ich ihnen ihr ihre im ist ja kann kein keine können leider man mein
    meine meinem meinen meiner mich mir mit morgen nach nein nicht noch nur oder schon sehr seit sie sind um
    und uns unser unsere vom vor wann war warum weil wenn wer wie wir wird wo wurde zu zum zur avec bonjour
    est et je les mais merci nous pas pour que qui une vous con gracias hola para pero por una"""
)
COURTESIES = listed(
    """hi hello hey dear thanks thank thx regards cheers sincerely faithfully truly best kind yours sorry ok
    okay ps re fw fwd mr mrs ms miss mx dr prof sir madam hallo liebe lieber danke dank viele vielen gruß
    grüße mfg herr herrn frau damen herren gute schön beaucoup"""
)
# Who is greeted, or signs, in place of a person; and the fields of a form.
ROLES = listed(
    """team support customer customers service services sales admin manager department dept help helpdesk
    desk staff folks guys friend friends colleagues sirs world bot user client agent billing accounts
    account order invoice subject sent date phone tel mobile fax email e-mail mail address name number card
    ceo director inc ltd llc plc corp co gmbh ag company bank group zusammen leute kunde kundin
    kundenservice telefon adresse anschrift betreff bestellung rechnung kundennummer bestellnummer"""
)
CALENDAR = listed(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may june july
    august september october november december jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed
    thu fri montag dienstag mittwoch donnerstag freitag samstag sonntag januar februar märz mai juni juli
    oktober dezember"""
)
NEVER_PERSONAL = FUNCTION_WORDS | COURTESIES | ROLES
PARTICLES = listed("van von der den de del della di da do dos du la le bin ibn al el ter ten zu")


class Word(NamedTuple):
    text: str
    key: str  # in lower case
    start: int
    end: int
    gap: str  # what stands between it and the word before

    @property
    def capitalised(self) -> bool:
        """Capitals throughout say as little as none."""
        return self.text[0].isupper() and not self.text.isupper()

    @property
    def is_initial(self) -> bool:
        return len(self.text) == 1

    @property
    def opens_sentence(self) -> bool:
        return self.start == len(self.gap) or any(mark in self.gap for mark in '.!?:\n"“(')


def words_of(text: str) -> list[Word]:
    words: list[Word] = []
    for one in WORD.finditer(text):
        if not one[1]:
            gap = text[words[-1].end if words else 0 : one.start()]
            words.append(Word(one[0], one[0].lower(), *one.span(), gap))
    return words
