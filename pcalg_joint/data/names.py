"""What a column's name says about it."""

import re
import unicodedata
from functools import lru_cache

_SEPARATORS = re.compile(r"[\s_.-]+")
# Each name in a header is asked about several times.
_NAMES_REMEMBERED = 1 << 16
_DIGITS = re.compile(r"\d+")

# The table of columns that are no variables, which docs/files.md repeats. Whole folded names are matched.
_SUBJECT = "patient|proband|subject|subj|participant|volunteer|person|individual|donor|animal|mouse|rat|plant"
_SAMPLE = "sample|specimen|biopsy|aliquot|tube|file"
_DESIGN = "batch|replicate|rep|plate|well|lane|run|slide|library|cage|litter|eartag"
_ROW = "barcode|row|record|obs|observation|gene|probe"
_NUMBERING = "ids?|identifier|no|nr|num|number|names?|code|index|idx|#"
_SUBJECT_ID = re.compile(rf"({_SUBJECT})s?({_NUMBERING})?|case({_NUMBERING})|(pt|pat|usubj|[eip])id|mrn|seqn")
_SAMPLE_ID = re.compile(rf"({_SAMPLE})s?({_NUMBERING})?|([su]|uu)?id|identifier|origident")
_OTHER_ID = re.compile(
    rf"({_DESIGN}|{_ROW})s?({_NUMBERING})?|event({_NUMBERING})|cell(id|name|barcode|index)?"
    r"|[fr]id|code|accession|seqno"
)
_DERIVED = re.compile(
    r".*clusters?(id|label)?|leiden.*|louvain.*|.*snnres\d+|x?(umap|tsne|optsne)[\dxyz]"
    r"|n(count|feature).*|(log1p)?(n|total)(genes?|umis?|counts|reads)(bycounts|mt)?"
    r"|(percent|pct)(counts)?(mt|mito|ribo|rb|hb)|(s|g2m|doublet)score|lib(rary)?size|(size|norm)factors?"
    r"|(scan|run|collection)?date|notes?|remarks?|comments?|description"
)
# BID and ID1 are genes, so "id" counts only as a word of its own.
_SAYS_ID = re.compile(r".*([\s_.-](?i:id)|[a-z]ID|[a-z]{3}Id)|(?i:id[\s_.-][a-z]{2}.*|(sample|patient)?id|#)")
# What pandas, R and readr call an index that was saved, read back and saved again.
_SAVED_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|level_\d+|__index_level_\d+__")
_ANY_ID = re.compile("|".join(f"({kind.pattern})" for kind in (_SUBJECT_ID, _SAMPLE_ID, _OTHER_ID)))


@lru_cache(_NAMES_REMEMBERED)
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


@lru_cache(_NAMES_REMEMBERED)
def is_label_name(name: str) -> bool:
    """Whether the name says that the column identifies a row, a sample or a batch."""
    return is_index_name(name) or bool(_ANY_ID.fullmatch(folded(name))) or is_id_name(name)


def is_derived_name(name: str) -> bool:
    """Whether the name is that of a cluster, an embedding, a quality measure or a remark."""
    return bool(_DERIVED.fullmatch(folded(name)))


def id_kind(name: str) -> str | None:
    """What a column identifies: a "subject", a "sample", something "unknown", or none of these."""
    key = folded(name)
    if _SUBJECT_ID.fullmatch(key):
        return "subject"
    if _SAMPLE_ID.fullmatch(key):
        return "sample"
    return "unknown" if is_id_name(name) and not (_OTHER_ID.fullmatch(key) or is_derived_name(name)) else None
