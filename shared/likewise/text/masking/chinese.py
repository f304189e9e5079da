"""Names and postal addresses in Chinese, which has neither spaces nor capitals to bound them."""

import functools
import re

from likewise.text.masking.found import Found, matches
from likewise.text.masking.recogniser import Tags

HAN = re.compile(r"[\u4e00-\u9fff]")
COMMONEST_SURNAMES = 150
# Any character but those of grammar, and those with which a request goes on.
IN_NAME = r"(?:(?![我你您他她们的了是在和与请想要说给把被吗呢吧不没有这那就也都已订电手地号])[\u4e00-\u9fff])"
IN_PLACE = r"(?:(?![我你您的了是在到至往从去请寄送址住为于改])[\u4e00-\u9fff])"
NUMBER = r"[\dA-Za-z一二三四五六七八九十百-]{1,8}"
DISTRICT = rf"(?:{IN_PLACE}{{2,5}}?(?:省|自治区|市|区|县|镇|街道))"
DOOR = rf"(?:\ ?{NUMBER}\ ?(?:号楼|号院|号|弄|栋|幢|座|单元|楼|层|室)(?!线))"
ESTATE = rf"(?:{IN_PLACE}{{1,8}}?(?:小区|花园|大厦|公寓|广场|中心|苑|村))"
ADDRESS = re.compile(
    rf"""{DISTRICT}{{0,4}} (?: {IN_PLACE}{{1,6}}?(?:路|街|大道|巷|胡同){ESTATE}? | {ESTATE} ) {DOOR}
    (?:{ESTATE}|{DOOR}){{0,6}} (?:\d{{3,4}}(?!\d))?""",
    re.VERBOSE,
)
HAS_DOOR = re.compile(DOOR)


def find_chinese_addresses(text: str) -> list[Found]:
    return matches(ADDRESS, text, "address") if HAS_DOOR.search(text) else []


def find_chinese_names(text: str, tags: Tags) -> list[Found]:
    if not HAN.search(text):
        return []
    cued, whole = _patterns()
    people = (one for one in tags.entities if one.kind == "person")
    recognised = [Found(start, end, "name") for start, end, _ in people if whole.fullmatch(text, start, end)]
    return recognised + matches(cued, text, "name")


@functools.cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Of a name that its context gives away, and of anything with the form of a name."""
    from faker.providers.person.zh_CN import Provider

    shares = dict(Provider.last_names)
    commonest = sorted(shares, key=shares.__getitem__, reverse=True)[:COMMONEST_SURNAMES]
    surname = f"(?:欧阳|司马|上官|诸葛|{'|'.join(commonest)})"
    given = "|".join(name for name in Provider.first_names if len(name) == 2)
    short = "".join(name for name in Provider.first_names if len(name) == 1)
    cued = rf"""(?:我叫|名叫|名字[是叫]|(?:姓名|收件人|收货人|联系人|持卡人|户名)[:是为]\ ?)
      ({IN_NAME}{{2,3}})
    | (?:我是|我姓|谢谢[,!]?\s|此致\s|\n) ({surname}{IN_NAME}{{0,2}}) (?=$|[\s,。!])
    | ({surname}{IN_NAME}{{0,2}}?) (?:先生|女士|小姐|经理|师傅)
    | ({surname}(?:{given})) | (?:联系|找) ({surname}[{short}])"""
    whole = rf"[小老]?{surname}{IN_NAME}{{0,2}}(?<=..)|{HAN.pattern}+(?:·{HAN.pattern}+)+"
    return re.compile(cued, re.VERBOSE), re.compile(whole)
