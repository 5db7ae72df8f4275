"""The phrases that a writer repeats across beats far more than the others do.

Only first drafts are read, so that every writer has the same room, and a reader can check.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from scenegrid.scoring.snapshot import Draft, Phrase

_SEED_WORDS = (3, 4)
_LEAST_BEATS = 3
_TIMES_THE_OTHERS = 4
# Added to the others' count, so that three chance uses of a rare phrase are only just enough.
_BENEFIT_OF_THE_DOUBT = 0.5
_MOST_PHRASES = 8
_SHARE_TO_EXTEND = 0.75

_Words = tuple[str, ...]
_Writer = tuple[str | None, str]


def pet_phrases(drafts: Iterable[Draft], briefs: Mapping[str, str]) -> dict[_Writer, list[Phrase]]:
    """By source and model. Words that a beat's brief supplied don't count for that beat."""
    given = {beat: _seeds(_sentences(brief)) for beat, brief in briefs.items()}
    passages: defaultdict[_Writer, list[list[_Words]]] = defaultdict(list)
    own: defaultdict[_Writer, Counter[_Words]] = defaultdict(Counter)
    everyone: defaultdict[str | None, Counter[_Words]] = defaultdict(Counter)
    for draft in drafts:
        if draft.text and draft.attempt != "declined":
            writer, sentences = (draft.source, draft.model), _sentences(draft.text)
            passages[writer].append(sentences)
            seeds = _seeds(sentences) - given.get(draft.beat, set())
            own[writer].update(seeds)
            everyone[draft.source].update(seeds)
    found = {}
    for writer, mine in passages.items():
        others = sum(len(p) for w, p in passages.items() if w[0] == writer[0] and w != writer)
        if others >= _LEAST_BEATS:
            found[writer] = _phrases(mine, own[writer], everyone[writer[0]], len(mine) / others)
    return found


def _phrases(
    passages: list[list[_Words]], own: Counter[_Words], everyone: Counter[_Words], scale: float
) -> list[Phrase]:
    candidates = []
    for seed, beats in own.items():
        if beats < _LEAST_BEATS:
            continue
        others = (everyone[seed] - beats) * scale
        if beats >= _TIMES_THE_OTHERS * (others + _BENEFIT_OF_THE_DOUBT):
            candidates.append((-beats / (others + _BENEFIT_OF_THE_DOUBT), seed, others))
    texts = ["".join(f" {' '.join(words)} \n" for words in passage) for passage in passages]
    phrases: list[Phrase] = []
    for _, seed, others in sorted(candidates):
        if len(phrases) == _MOST_PHRASES:
            break
        if not any(f" {' '.join(seed)} " in f" {phrase.text} " for phrase in phrases):
            text = _extend(" ".join(seed), texts)
            if not any(phrase.text in text or text in phrase.text for phrase in phrases):
                beats = sum(f" {text} " in passage for passage in texts)
                phrases.append(Phrase(text=text, beats=beats, others=others))
    return phrases


def _extend(phrase: str, texts: list[str]) -> str:
    """Add the words before and after that nearly always come with it."""
    texts = [text for text in texts if f" {phrase} " in text]
    enough = max(_LEAST_BEATS, _SHARE_TO_EXTEND * len(texts))
    for pattern in (r"(?= (\S+ {}) )", r"(?= ({} \S+) )"):
        while True:
            wider = re.compile(pattern.format(re.escape(phrase)))
            uses = Counter(words for text in texts for words in sorted(set(wider.findall(text))))
            if not uses or uses.most_common(1)[0][1] < enough:
                break
            phrase = uses.most_common(1)[0][0]
    return phrase


def _sentences(text: str) -> list[_Words]:
    parts = re.split(r"[.!?\n]", text.lower().replace("'", "’"))
    return [tuple(re.findall(r"\w+(?:’\w+)*", part)) for part in parts]


def _seeds(sentences: list[_Words]) -> set[_Words]:
    return {
        words[start : start + length]
        for words in sentences
        for length in _SEED_WORDS
        for start in range(len(words) - length + 1)
    }
