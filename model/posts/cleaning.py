"""The five cleaning steps of the SMM4H paper."""

import regex

# A link goes first, while its punctuation still shows it to be one.
_LINK = regex.compile(
    r"\b(?:https?://|www\.)\S+"
    r"|(?<![\w.-])(?:[\w-]++\.){1,4}(?:com|org|net|gov|edu|ly|co|io|be|uk)/\S+",
    regex.IGNORECASE,
)
_EMOJI = regex.compile(
    r"[#*0-9]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]"
    r"[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*"
)
# The hash of a hashtag is one of these.
_PUNCTUATION = regex.compile(r"[[\p{P}$+<=>^`|~]--[.,!?]]", regex.VERSION1)


def clean(text: str) -> str:
    """With no links, emoji, hash symbols or punctuation but `.,!?`, and in lower case."""
    return " ".join(_PUNCTUATION.sub("", _EMOJI.sub(" ", _LINK.sub("", text))).lower().split())
