"""What a column's name says about it."""

import re
import unicodedata

_SEPARATORS = re.compile(r"[\s_.-]+")
_UNITS = (
    "sample|patient|proband|subject|subj|participant|person|individual|donor|specimen|biopsy|case|barcode|event"
    "|cell(?!s?(no|nr|num|number)$|s$)|animal|mouse|rat|plant|cage|litter|tube|aliquot|(ear)?tag"
    "|batch|replicate|rep|plate|well|lane|run|slide|library|row|record|obs|observation|gene|probe"
)
_NUMBERING = "id|ids|identifier|no|nr|num|number|name|names|code|index|idx|#"
_LABEL = re.compile(
    rf"({_UNITS})s?({_NUMBERING})?|([efiprsu]|pt|pat|usubj|uu)?id|identifier|code|mrn|accession|seqno?"
)
# BID and ID1 are genes, so "id" counts only as a word of its own.
_SAYS_ID = re.compile(
    r".*([\s_.-](?i:id)|[a-z]ID|[a-z]{3}Id)|(?i:id[\s_.-][a-z]{2}.*|(sample|patient)?(id)?|mrn|#)"
)
# What pandas, R and readr call an index that was saved, read back and saved again.
_SAVED_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|level_\d+|__index_level_\d+__")
_COUNTER = re.compile(r"x\d?|v1|index|idx|no|nr|number|#")
_DIGITS = re.compile(r"\d+")


def folded(name: str) -> str:
    """A name without the differences of case, spacing and Unicode form that typing brings."""
    name = unicodedata.normalize("NFKC", name).casefold()
    # PLINK and QIIME start the header with a hash.
    return name if name.isalnum() else _SEPARATORS.sub("", name.removeprefix("#") or name)


def loosely(label: str) -> str:
    """A label without the slips of case, character width and a closing full stop."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def stem(name: str) -> str:
    """What numbered names such as s1 and s2 have in common."""
    return _DIGITS.sub("#", name)


def is_index_name(name: str) -> bool:
    """Whether this is no name, or one that a program gives to a saved row index."""
    return bool(_SAVED_INDEX.fullmatch(name))


def is_id_name(name: str) -> bool:
    """Whether the name says ID so plainly that even values such as 12.1 are not measurements."""
    return bool(_SAYS_ID.fullmatch(name))


def is_label_name(name: str) -> bool:
    """Whether the name says that the column identifies a row, a sample or a batch."""
    return is_index_name(name) or bool(_LABEL.fullmatch(folded(name))) or is_id_name(name)


def is_counter_name(name: str, names: list[str]) -> bool:
    """Whether the name is one that row numbers often have, as X1 or X is without an X2 or a Y."""
    if not _COUNTER.fullmatch(folded(name)) or {"X": "Y", "x": "y"}.get(name) in names:
        return False
    return sum(stem(own) == stem(name) for own in names) <= 2
