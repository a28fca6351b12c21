"""Words in paths, headers and variable names that show what a field denotes."""

import re
from typing import Literal

type Subset = Literal["train", "test"]

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TRAIN_NAME = re.compile(r"(?<![a-z])(?i:train|gallery)|Train|训练")
_TEST_NAME = re.compile(r"(?<![a-z])(?i:test|probe|val(id|idation)?(?![a-z]))|Test|测试|验证")
# As in Xtr, ytest, teX, tr_dat and ttls.
_SUBSET_ABBREVIATION = re.compile(
    r"(?<![a-z])(?:[xyl]|is|fea|gnd|idx|ind|data?|labels?)?"
    r"(?:(?P<train>train(?:ing)?|trn|tr)|(?P<test>test(?:ing)?|tst|te|ts|tt|val))"
    r"(?=(?:[xyl]|ls|idx|ind|data?|set|lab(?:els?)?)?(?![a-z]))"
)

CONDITION_WORDS = (
    "happy|sad|angry|anger|neutral|normal|surprised?|fear(?:ful)?|disgust(?:ed)?|contempt|wink"
    "|smil(?:e|ing)|sleepy|scream|(?:no|sun)?glasses|scarf|(?:un|no)?mask(?:ed)?|front(?:al)?"
    "|profile|straight|(?:left|right|cent(?:er|re))(?:light)?|indoors?|outdoors?"
)
"""Expressions, accessories, poses and lighting."""

CHINESE_CONDITION_WORDS = (
    "正[面脸]|[左右]?侧[面脸]|[左右]侧|微笑|大笑|开心|高兴|生气|愤怒|悲伤|难过|惊讶|中性|正常"
    "|[闭睁]眼|[抬低]头|不?戴?(?:眼镜|口罩)|室[内外]"
)

CONDITION = re.compile(
    rf"(?:{CONDITION_WORDS}|{CHINESE_CONDITION_WORDS}|up|down|side|dark|bright|open|closed"
    r"|train(?:ing)?|test(?:ing)?|val|gallery|probe|训练集?|测试集?|第.{1,2}[天次]"
    r"|session|sess|day|batch|part|take|shot|frame|pose|angle|view|light(?:ing)?|illum(?:ination)?"
    r"|expr(?:ession)?|cam(?:era)?|video|vid|clip|burst)[ _-]?\d*"
    r"|img|dsc[nf]?|pxl|image|photo|pic|mmexport|screenshot|微信图片"
    r"|(?-i:(?:\d{5})?(?:f[ab]|[hpq][lr]|r[a-e])(?:\d{3}[a-z]?)?)"  # FERET's poses.
    r"|(?-i:AN|DI|FE|HA|NE|SA|SU)\d?"  # JAFFE's expressions.
    r"|(?:19|20)\d\d[-_.]\d\d[-_.]\d\d",
    re.I,
)
"""A value that every person can have: a capture condition, a subset or a camera's prefix."""

GROUP = re.compile(
    r"[mwf]|(?:fe)?males?(?:staff)?|(?:wo)?m[ae]n|boys?|girls?|[男女][生性]?|.*[\d一-十][班组]",
    re.I,
)
"""A value that denotes several people, within which the people may be numbered from 1."""

COMPACT_DATE = re.compile(r"(?:19|20)?\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")

SUBJECT_ID = re.compile(
    r"(?<![a-z])(?:(?P<word>sub|subj|subject|person|user|id|yaleb)|s|p)[_.-]?\d+", re.I
)
"""A person's number with its prefix. Without the group ``word``, it may be a session or a pose."""

_PERSON_NAME = re.compile(
    r"label|class|target|gnd|truth|subj|person|people|identit|姓名|学号|标签|类别"
    r"|(?<![a-z])(?:y|p?ids?|names?|who|lab|lbl|ls)(?![a-z])"
)
_ATTRIBUTE_NAME = re.compile(
    r"pose|gender|sex|expr|emotion|light|illum|session|glasses|race|fold|split|usage|file|date|cam"
    r"|性别|表情|班级|(?<![a-z])(?:age|group|x|w|h|width|height)(?![a-z])"
)


def infer_subset(name: str) -> Subset | None:
    """Return the subset that a directory or a table cell denotes; None for neither or both."""
    is_train = bool(_TRAIN_NAME.search(name))
    is_test = bool(_TEST_NAME.search(name))
    if is_train == is_test:
        return None
    return "train" if is_train else "test"


def parse_variable_name(name: str) -> tuple[Subset | None, str]:
    """Return the subset that a variable's name denotes, and the name without it, in lower case.

    Example:
        >>> parse_variable_name("Xtr"), parse_variable_name("testLabels")
        (('train', 'x'), ('test', '_labels'))
    """
    words = _WORD_BOUNDARY.sub("_", name).lower()
    matches = list(_SUBSET_ABBREVIATION.finditer(words))
    if not matches:
        return infer_subset(name), words
    subset: Subset = "train" if matches[-1]["train"] else "test"
    start, end = matches[-1].span(subset)
    return subset, words[:start] + words[end:]


def is_person_name(name: str) -> bool:
    """Return whether a header or a variable's name denotes labels, as "gnd" and "person_id" do."""
    return bool(_PERSON_NAME.search(_get_base_name(name))) and not is_attribute_name(name)


def is_attribute_name(name: str) -> bool:
    """Return whether a header or a variable's name denotes something else, such as the pose."""
    return bool(_ATTRIBUTE_NAME.search(_get_base_name(name)))


def _get_base_name(name: str) -> str:
    return parse_variable_name(name.rpartition("/")[2])[1]
