"""What stands around the words of one message: its signature, a legal notice, a gateway's banner."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from likewise.text.cleaning.sentences import COURTESY, is_sentence, lower_words

SIGN_OFF = re.compile(
    r"""-- | __+ | (?:
      (?:(?:with|many|best|kind\w*|warm\w*|very|thanks|and|&)\ ){0,3} (?:regards|thanks|wishes|best)
      (?:\ again|\ in\ advance|\ so\ much)?
    | thank\ you | all\ the\ best | cheers | br | rgds | (?:yours\ )? (?:sincerely|faithfully|truly)
    | (?:\w+\ ){0,2} gr(?:üß|üss|uess|uß|uss)(?:en?)? | mfg | [lv]g | (?:vielen\ )?danke?
    | (?:bien\ )?cordialement | (?:\w+\ )?salut(?:ations|i) | (?:un\ )?saludos?(?:\ cordiales)?
    | at(?:enta|enciosa)mente | cordialmente | (?:muchas\ )?gracias | grazie | obrigad[oa]
    | (?:\w+\ ){0,2} (?:groet(?:en)?|hilse?ne?r?|hälsningar) | mvh | z\ poważaniem | pozdrawiam | s\ pozdravem
    | (?:\w+\ )?terveisin | \w\ уважением | 此致 | 敬礼 | 祝好 | 谢谢 | 감사합니다
    ) \W*""",
    re.I | re.VERBOSE,
)
DEVICE = re.compile(
    r"(?:sent (?:from|with|via)|get|von meinem|gesendet|envoyé|enviado|inviato|verzonden|verstuurd|skickat"
    r"|sendt|wysłane|отправлено|发自)[\w ]{0,20}?(?:phone|ipad|android|outlook|galaxy|mobile?|(?-i:Mail))"
    r"(?: for \w+| (?-i:[A-Z])\w+| gesendet)*\.?(?: ?<http\S+>)?",
    re.I,
)
NAME = re.compile(r"[A-ZÀ-Þ][\w.'-]+(?: [A-ZÀ-Þ][\w.'-]+){1,3}(?: ?[|,].*)?")
CONTACT = re.compile(r"\w@\w|www\.|https?:|\d[\d ()/-]{7}|\|.*\||\[(?:email|number|url)]|^(?i:skype|teams): ")
OPENING_LINES = 4  # of a signature: the sign-off, a name, a title and a firm
MOST_LINES, LONGEST_SIGN_OFF = 12, 60
WRAPPED = range(50, 100)  # the length of a line that a mailer has broken

# A notice speaks of the mail itself, in the words of a lawyer or of a gateway.
ITSELF = re.compile(
    r"\b(?:this|diese\w?|ce|cet|este|esta|quest[ao]|dit|deze|detta) (?:\w+ )?(?:e-?mail|mail|messag\w+"
    r"|communication|transmission|nachricht|courriel|mensa[jg]\w+|correo|bericht|meddelande)"
    r"|^\W*(?:(?:caution|warning|achtung|extern\w*|disclaimer|confidential\w*)"
    r"(?: e-?mail| sender| notice)?[]:!]|you don.t often)"
    r"|本邮件|このメール",
    re.I,
)
LEGAL = re.compile(
    r"confiden[tcz]|privileg|intended|addressee|recipient|in error|by mistake|sender|liab|disclos|prohibit"
    r"|extern|outside|organi[sz]a|\blinks?\b|attachments|environment|printing|vertraul|empfänger|adressat|irrtüm"
    r"|absender|außerhalb|anhänge|gestattet|destinata|expéditeur|erreur|remitente|riservat|mittente|vertrouwelijk"
    r"|geadresseerde|afzender|konfidentiell|mottagare|保密|机密|收件人|機密"
    r"|virus|often get|learn why",
    re.I,
)
SURELY_LEGAL = re.compile(
    r"confiden|privileg|intended|liab|prohibit|virus|extern|outside|environment|often get|vertrau|vertrouw"
    r"|außerhalb|riservat|konfiden|保密|机密|機密",
    re.I,
)
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ii]ch|[Mm]ein\w*|mir|[Jj]e|mon)\b|\?")


def without_signatures(lines: Sequence[str], signed: Collection[int]) -> list[int]:
    """The positions of a message's other lines. Its HTML marks those that are `signed` as a signature's."""
    notices = set(_notices(lines))
    kept = [i for i, line in enumerate(lines) if i not in notices and not DEVICE.fullmatch(line)]
    rest, dropped, has_begun, has_sentence = [lines[i] for i in kept], set[int](), False, False
    for n, line in enumerate(rest):
        following = rest[n + 1 : n + MOST_LINES + 2]
        if has_begun and n not in dropped and (kept[n] in signed or _begins_signature(line, following)):
            signature = [*itertools.takewhile(_may_be_signed, [line, *following])]
            if len(signature) <= 1 + MOST_LINES:
                rules = (k for k, one in enumerate(signature) if k > 1 and not one.strip("-_"))
                surely = min(OPENING_LINES, *rules, len(signature)) if has_sentence else 0
                dropped.update(
                    n + k for k, one in enumerate(signature) if k < surely or not _may_be_terse(one)
                )
        has_begun |= not COURTESY.fullmatch(line)
        has_sentence |= is_sentence(line) and not COURTESY.fullmatch(line)
    return [i for n, i in enumerate(kept) if n not in dropped]


def _may_be_signed(line: str) -> bool:
    return _signs_off(line) or not is_sentence(line)


def _may_be_terse(line: str) -> bool:
    """Nothing tells "Card blocked" from "Sales manager"."""
    has_words = lower_words(line) or (line.isupper() and line.count(" ") > 1)
    return " " in line and bool(has_words) and not (_signs_off(line) or CONTACT.search(line))


def _signs_off(line: str) -> bool:
    return len(line) <= LONGEST_SIGN_OFF and all(SIGN_OFF.fullmatch(one) for one in line.split(" / "))


def _begins_signature(line: str, following: Sequence[str]) -> bool:
    """With a sign-off, or with a name above ways to reach its bearer."""
    if _signs_off(line):
        return True
    details = itertools.takewhile(lambda one: not is_sentence(one), [line, *following[:4]])
    return len(line) <= 2 * LONGEST_SIGN_OFF and bool(
        NAME.fullmatch(line) and any(map(CONTACT.search, details))
    )


def _notices(lines: Sequence[str]) -> Iterator[int]:
    """Line by line, but for wrapped ones, since a request may stand right beside a notice."""
    start, is_notice = 0, False
    for end, line in enumerate(lines, start=1):
        if end < len(lines) and len(line) in WRAPPED and line[-1] not in ".!?]" and lines[end][0].islower():
            continue
        text = " ".join(lines[start:end])
        terms = len({term.lower() for term in LEGAL.findall(text)})
        begins = bool(ITSELF.search(text) and SURELY_LEGAL.search(text))
        is_notice = terms >= 2 and (is_notice or begins) and not FIRST_PERSON.search(text)
        if is_notice:
            yield from range(start, end)
        start = end
