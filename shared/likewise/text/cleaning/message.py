"""From a message to what its sender wrote, and to the prose in that."""

import itertools
import re
from collections.abc import Collection

from likewise.core import mime
from likewise.core.files import sha256
from likewise.core.messages import LONG, MAX_MESSAGE_CHARACTERS, MAX_THREAD_CHARACTERS
from likewise.text.cleaning.excerpt import ENTITY, TAG, Excerpt, Squeezed, blank, has_words, plain
from likewise.text.cleaning.mail import Line, own_lines
from likewise.text.cleaning.markup import Visible, read_html
from likewise.text.cleaning.sentences import COURTESY, WORD

ADDRESS = re.compile(
    r"(?<![\w.+-])(?:[a-z]+://[!-~]+(?<![.,;:!?)])|[\w.+-]+@[\w-]+\.[\w.-]*\w|\[(?:email|url)])", re.A
)
LOG_OR_CODE = re.compile(
    r"""
      \W{0,2} (?: \d{4}[-/]\d\d[-/]\d\d[\ T]\d\d:\d\d:\d\d | \d\d:\d\d:\d\d )
        (?! \W{1,3} [A-Z][a-z]+ (?:\ \w+)? : )  # a speaker, in a chat
    | \W{0,2} (?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL) (?: [\]:] | \ +[^a-z\ ] )
    | Traceback\ \( | File\ ".*",\ line\ \d | at\ [\w.$<>]+\ ?\(.*\)$
    | (?:\$|>>>)\ [a-z] | \#include\b
    | (?=.*[;{]$) .*? (?: \w\( | = | \)\ ?\{ )
    | ([|*\#])\ .*\ \1$  # a line of a box
    """,
    re.VERBOSE,
)
PICTURE = re.compile(r"data:[\w/+-]{1,50};base64,[\w+/=\r\n]+", re.A)
FENCE = re.compile(r"(?:`{3,}|~~~) ?[\w+#-]*")
SHORT_NOTE = re.compile(r"[^\W\d_]{3,} .{,36}")  # such as a refund with its amount
SYMBOL = re.compile(r"[\d_!-/:-@\[-`{-~]")
MOST_SYMBOLS = 0.45  # of the characters in a line of prose
FEWEST_LINES = 3  # a text of fewer is no log, however many digits it has
WRAPPED = 55  # characters. A shorter line was ended by its writer
ITEM = re.compile(r"[-*•#]|\d+[.)]")
QUOTED = re.compile(rf"(?:[\s{TAG}{ENTITY}]*+(?:(?:[A-Z]{{1,3}}|[|:] ?)?>(?![=.]?\d){ENTITY}*|: ))+")
CONTROLS = str.maketrans({TAG: " ", ENTITY: " "})


def excerpt_of(text: str, shared: Collection[str] = ()) -> Excerpt | None:
    """None for a short text that is all prose. `shared` holds the `line_key` of each line of a template."""
    visible = read_html(whole := text.translate(CONTROLS))
    lines, own = _own(visible if has_words(visible.text) else Visible(whole, {}))
    bare = [plain(line).strip() for line in lines]
    if not has_words(written := _only(lines, own)):
        written, own = "\n".join(lines), [True] * len(lines)
    kept = _prose_lines(bare, own, shared)
    prose = ADDRESS.sub(lambda address: blank(address[0]), _only(lines, kept))
    if not has_words(prose):
        prose = written
    simple = sum(map(bool, bare)) < (FEWEST_LINES if len(text) <= LONG else 2) and len(text) < 4 * LONG
    if simple and prose.split() == whole.split():
        return None
    return Excerpt(written, _unwrapped(prose))


def own_part(text: str) -> Squeezed:
    """The text without HTML, quoted replies and signatures."""
    excerpt = excerpt_of(text)
    return Squeezed.of(excerpt.own, paragraphs=True) if excerpt else Squeezed.whole(text)


def as_read(*parts: str) -> str:
    """What stands for a text from here on: a raw mail's subject and body, and of a long one its own part."""
    text = "\n".join(map(mime.read, filter(None, parts)))
    text = PICTURE.sub("", text) if len(text) > MAX_MESSAGE_CHARACTERS else text
    is_long = MAX_MESSAGE_CHARACTERS < len(text) <= MAX_THREAD_CHARACTERS
    return (own_part(text).text or text) if is_long else text


def gist_of(text: str) -> str:
    """Its own part without a greeting. Two messages with the same gist say the same."""
    lines = own_part(text).text.split("\n")
    return "\n".join(line for line in lines if not COURTESY.fullmatch(line.strip())).strip() or text


def line_key(line: str) -> str:
    """A hash, so that a model's list of a template's lines quotes nothing."""
    return sha256(" ".join(plain(line).casefold().split()).encode(errors="surrogatepass"))[:12]


def _own(visible: Visible) -> tuple[list[str], list[bool]]:
    """Its lines, with their marks of quotation blanked, and which of them are to be judged."""
    lines, written = visible.text.split("\n"), []
    if len(lines) == 1:
        return lines, [True]
    for number, line in enumerate(lines):
        depth, role = visible.roles.get(number, (0, None))
        if marks := QUOTED.match(line):
            lines[number], depth = blank(marks[0]) + line[marks.end() :], depth + max(1, marks[0].count(">"))
        if text := " ".join(plain(lines[number]).split()):
            written.append(Line(number, text, depth, role))
    kept = own_lines(written)
    return lines, [number in kept for number in range(len(lines))]


def _only(lines: list[str], kept: list[bool]) -> str:
    return "\n".join(line if keep else blank(line) for line, keep in zip(lines, kept, strict=True))


def _prose_lines(lines: list[str], own: list[bool], shared: Collection[str]) -> list[bool]:
    """Greetings, and then logs and code, are left out only if something else remains."""
    written = [i for i, line in enumerate(lines) if own[i] and line]
    kept = [i for i in written if not (shared and line_key(lines[i]) in shared)]
    kept = [i for i in kept if not COURTESY.fullmatch(lines[i])] or kept
    if len(written) >= FEWEST_LINES:
        fences = [i for i in written if FENCE.fullmatch(lines[i])]
        fenced = {i for a, b in zip(fences[::2], fences[1::2], strict=False) for i in range(a, b + 1)}
        firsts = {lines[i]: i for i in reversed(kept) if i not in fenced}
        kept = [i for line, i in firsts.items() if not _is_log_or_code(line)] or kept
    chosen = set(kept)
    return [i in chosen for i in range(len(lines))]


def _is_log_or_code(line: str) -> bool:
    rest, addresses = ADDRESS.subn("", line[:300])
    if addresses and not any(word == word.lower() for word in WORD.findall(rest)):  # as in a signature
        return True
    marks = "".join(rest.split())
    crowded = len(SYMBOL.findall(marks)) > MOST_SYMBOLS * len(marks) and not SHORT_NOTE.fullmatch(line)
    return crowded or bool(LOG_OR_CODE.match(line[:300]))


def _unwrapped(prose: str) -> str:
    """A line break that a mailer put into a sentence becomes a space. The first line is often a subject."""
    lines = prose.split("\n")
    parts = [lines[0]]
    for number, (above, line) in enumerate(itertools.pairwise(lines)):
        before, after = plain(above).strip(), plain(line).strip()
        full = number > 0 and len(before) >= WRAPPED and not ITEM.match(after)
        parts += " " if before and after and (full or (number > 0 and after[0].islower())) else "\n", line
    return "".join(parts)
