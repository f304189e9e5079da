"""Words that hold a sentence together, and say little of what it is about."""

from likewise.text.parse import Word

# Determiners, pronouns, prepositions, conjunctions, modals and particles, by each treebank's tags.
# Question words and negation are not among them: they often decide a label.
ENGLISH = {"DT", "PDT", "PRP", "PRP$", "EX", "IN", "TO", "CC", "MD", "POS", "RP"}
GERMAN = {"ART", "APPR", "APPRART", "PPER", "PPOSAT", "PDAT", "PRF", "KON", "KOUS", "PTKZU", "VAFIN", "VMFIN"}
CHINESE = {"DEG", "DEC", "P", "PN", "AS", "SP", "M", "BA", "VC"}
UNIVERSAL = {"DET", "ADP", "CCONJ", "SCONJ", "AUX"}
TAGS = frozenset(ENGLISH | GERMAN | CHINESE | UNIVERSAL)
NEGATIONS = frozenset({"no", "neither", "nor", "without", "ohne"})


def is_function_word(word: Word) -> bool:
    auxiliary = word.relation in ("aux", "auxpass") or word.lemma == "be"
    return (auxiliary or word.tag in TAGS) and word.lemma not in NEGATIONS
