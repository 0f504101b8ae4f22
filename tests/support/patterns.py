"""Random texts from a pattern whose words in capitals stand for choices."""

import re

_WORD = re.compile(r"\b[A-Z]+\b")


def filled(pattern, words, rng):
    while _WORD.search(pattern):
        pattern = _WORD.sub(lambda word: rng.choice(words[word[0]]), pattern)
    return pattern
