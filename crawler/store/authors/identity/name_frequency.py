"""Estimation of how many people have a name, from the ranks of its given name and family name."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import TypedDict

import orjson

from _byline.crawler.store.authors.identity.name_parser import UNSPACED_SCRIPTS, ParsedName

# Written by scripts/build_name_ranks.py.
NAME_RANKS_PATH = Path(__file__).with_name("name_ranks.json")
# Assume that a large database credits 1 person in 5,000, and that 1 author in 10 writes for a second site. Then a
# namesake is as likely as the same person at 500 bearers.
COMMON_NAME_BEARERS = 500
_UNLISTED_GIVEN_RANK, _UNLISTED_FAMILY_RANK = 5000, 50_000
_INITIAL_SHARE = 0.07
_MIDDLE_INITIAL_FACTOR, _MIDDLE_NAME_FACTOR = 0.2, 0.05
# Chinese, Korean and Vietnamese names combine a few hundred syllables, so most of them have thousands of bearers.
_SYLLABIC_NAME_BEARERS = 10_000
_SYLLABIC_FAMILY_NAMES = frozenset(
    """wang li zhang liu chen yang huang zhao wu zhou xu sun ma zhu hu guo he gao lin luo zheng liang xie song tang han
    feng deng cao peng zeng xiao tian dong pan yuan cai jiang yu du ye cheng wei su lu ding ren shen yao cui zhong tan
    fan jin shi liao jia xia fu fang bai zou meng xiong qin qiu yin xue yan duan lei hou tao gu mao hao gong shao wan
    qian dai wong chan cheung chang lam ng leung ho lau tsai hsu kim lee park choi jung kang cho yoon jang lim shin
    nguyen tran le pham hoang huynh phan vu vo dang bui do""".split()
)
_SYLLABLES = re.compile("(?:(?:[zcstkp]h|tr|ng|[b-df-hj-np-tw-z])?y?[aeiou]{1,3}(?:ng|nh|n)?){1,2}")


class _LanguageRanks(TypedDict):
    # Speakers, multiplied by how much more concentrated the language's names are than English ones.
    population: int
    # Romanized names, most frequent first, separated by spaces.
    given: str
    family: str


def is_common_name(name: ParsedName) -> bool:
    return estimate_bearers(name) >= COMMON_NAME_BEARERS


@lru_cache(maxsize=8192)
def estimate_bearers(name: ParsedName) -> float:
    """Return the approximate number of people called `name`, in the language where it is most frequent."""
    if len(name.tokens) < 2:
        return float("inf")
    words = [token.romanized for token in name.tokens]
    if _is_syllabic_name(name, words):
        return _SYLLABIC_NAME_BEARERS
    bearers = 0.0
    for population, given_ranks, family_ranks in _load_ranks():
        for given_index, family_index in ((0, -1), (-1, 0)):
            # The Zipf-Mandelbrot law, with constants that approximate American names: 1.4% for the most frequent
            # given name, and 0.8% for the most frequent family name.
            given_share = 0.15 / (given_ranks.get(words[given_index], _UNLISTED_GIVEN_RANK) + 10)
            family_share = 0.03 / (family_ranks.get(words[family_index], _UNLISTED_FAMILY_RANK) + 4) ** 0.8
            if name.tokens[given_index].is_initial:
                given_share = _INITIAL_SHARE
            if name.tokens[family_index].is_initial:
                family_share = _INITIAL_SHARE
            bearers = max(bearers, population * given_share * family_share)
    for token in name.tokens[1:-1]:
        bearers *= _MIDDLE_INITIAL_FACTOR if token.is_initial else _get_middle_name_factor(token.romanized)
    return bearers


def _get_middle_name_factor(word: str) -> float:
    """Return the share of namesakes who also have the middle name `word`. A particle, such as "van", is no evidence."""
    return 1.0 if len(word) <= 3 else _MIDDLE_NAME_FACTOR


def _is_syllabic_name(name: ParsedName, words: list[str]) -> bool:
    if name.script in UNSPACED_SCRIPTS:
        return sum(len(token.text) for token in name.tokens) <= 3
    return (words[0] in _SYLLABIC_FAMILY_NAMES and all(map(_SYLLABLES.fullmatch, words[1:]))) or (
        words[-1] in _SYLLABIC_FAMILY_NAMES and all(map(_SYLLABLES.fullmatch, words[:-1]))
    )


@cache
def _load_ranks() -> list[tuple[int, dict[str, int], dict[str, int]]]:
    languages: dict[str, _LanguageRanks] = orjson.loads(NAME_RANKS_PATH.read_bytes())
    return [
        (language["population"], _index_words(language["given"]), _index_words(language["family"]))
        for language in languages.values()
    ]


def _index_words(words: str) -> dict[str, int]:
    return {word: rank for rank, word in enumerate(words.split(), 1)}
