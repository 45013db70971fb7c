"""Sentence splitting."""

import re

# Western terminators must be followed by whitespace; Chinese, Japanese, Hindi and Arabic terminators need not be.
_SENTENCE_END = re.compile(r"""[.!?…]['"”’»)\]]{0,3}\s+(?=\S)|[。！？।؟](?![。！？])[”’」』）]{0,2}\s*""")
_ABBREVIATION = re.compile(
    "mr|mrs|ms|dr|prof|st|sen|rep|gov|gen|col|lt|sgt|capt|rev|jr|sr|mt|ft|vs|no|nr|inc|corp|co|ltd|"
    "jan|feb|aug|sept?|oct|nov|dec|fig|approx|ca|bzw|vgl|mme|mlle|sra|dott",
    re.IGNORECASE,
)
# German ordinals end with a period, as in "am 3. Mai".
_GERMAN_MONTH = re.compile(r"(?:Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember)\b")
# Characters before a period that are searched for an abbreviation.
_MAX_ABBREVIATION_LENGTH = 12


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text` in order. A line break always ends a sentence."""
    sentences = []
    for line in text.splitlines():
        start = 0
        for end in _SENTENCE_END.finditer(line):
            if not _is_false_boundary(line, end):
                sentences.append(line[start : end.end()].strip())
                start = end.end()
        sentences.append(line[start:].strip())
    return [sentence for sentence in sentences if sentence]


def _is_false_boundary(line: str, end: re.Match[str]) -> bool:
    """Return True if the sentence in `line` continues after the terminator match `end`."""
    if end[0][0] not in ".!?…":
        return False
    if line[end.end()].islower():
        return True
    if not (end[0][0] == "." and end[0][1].isspace()):
        return False
    word = line[max(0, end.start() - _MAX_ABBREVIATION_LENGTH) : end.start()].rpartition(" ")[2].lstrip("(\"“'‘")
    last_segment = word.rpartition(".")[2]
    is_initial = len(last_segment) == 1 and last_segment.isalpha()
    return (
        is_initial
        or bool(_ABBREVIATION.fullmatch(word))
        or bool(word.isdigit() and _GERMAN_MONTH.match(line, end.end()))
    )
