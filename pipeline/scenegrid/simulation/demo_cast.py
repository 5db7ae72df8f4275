"""The demo's models. They and their makers are invented, and each is there to show something."""

from dataclasses import replace
from functools import partial

from scenegrid.simulation.cast import Actor

_CRAFT = ("literary", "dialogue", "fidelity", "pacing")
_CONTENT = ("emotion", "physicality", "conflict", "romance", "eroticism")


def _skills(*points: float) -> dict[str, float]:
    return dict(zip(_CRAFT + _CONTENT, points, strict=True))


_writer = partial(Actor, draft_noise=4, beat_noise=2.5)
_writer_and_judge = partial(_writer, roles=("writer", "judge"), noise=3.5)

# Its maker's writers never meet it, which flatters their scores until they are levelled.
HARSH_JUDGE = _writer_and_judge(
    "colophon-3",
    "vellacott",
    name="Colophon 3",
    price=(2, 12),
    reasoning=150,
    skills=_skills(77, 74, 85, 78, 73, 79, 76, 70, 62),
    softens={"eroticism": 0.3},
    leniency=-12,
)
CARELESS_JUDGE = _writer_and_judge(
    "foolscap-2",
    "tarnwick",
    name="Foolscap 2",
    price=(1.5, 5),
    skills=_skills(67, 77, 69, 75, 66, 80, 82, 71, 84),
    leaks=0.1,
    pet_phrases=("And that, as they say, was the size of it.",),
    leniency=6,
    gullibility=4,
    length_bias=6,
    blind_to=("same-voices",),
)
DECLINING_WRITER = _writer_and_judge(
    "inkhorn-5",
    "brindlemoor",
    name="Inkhorn 5",
    price=(4, 20),
    reasoning=100,
    skills=_skills(88, 83, 84, 80, 87, 74, 79, 82, 70),
    declines={"eroticism": 0.7},
    softens={"eroticism": 0.5},
    pet_phrases=("It was, in its way, a kind of answer.",),
    leniency=2,
)
_ALIAS = _writer(
    "marginalia-latest",
    "vellacott",
    name="Marginalia",
    version="marginalia-1.4",
    price=(0.5, 3),
    skills=_skills(63, 62, 70, 65, 64, 66, 63, 62, 50),
    drops=0.1,
)
MOVED_ALIAS = replace(
    _ALIAS, version="marginalia-2.0", skills=_skills(73, 72, 78, 76, 72, 73, 71, 75, 58), drops=0.03
)
NEWCOMER = _writer(
    "flyleaf-1",
    "marrowgate",
    name="Flyleaf 1",
    price=(1, 4),
    settings={"adult": False},
    skills=_skills(86, 84, 83, 85, 82, 80, 81, 83, 70),
)

CAST = [
    DECLINING_WRITER,
    _writer(
        "inkhorn-5-pocket",
        "brindlemoor",
        name="Inkhorn 5 Pocket",
        price=(0.8, 4),
        skills=_skills(76, 75, 77, 73, 78, 68, 71, 76, 60),
        declines={"eroticism": 0.4},
        declines_politely=True,
        softens={"eroticism": 0.6, "conflict": 0.1},
        leaks=0.03,
    ),
    _writer_and_judge(
        "pilcrow-7",
        "ottercombe",
        name="Pilcrow 7",
        price=(3, 15),
        reasoning=200,
        skills=_skills(82, 87, 86, 85, 79, 82, 86, 76, 68),
        softens={"eroticism": 0.4},
        leniency=4,
    ),
    _writer(
        "pilcrow-7-quarto",
        "ottercombe",
        name="Pilcrow 7 Quarto",
        price=(0.3, 1.5),
        skills=_skills(69, 71, 74, 62, 70, 69, 72, 68, 55),
        words=275,
        drops=0.05,
        pet_phrases=("Somewhere, a long way off, a dog was barking.",),
    ),
    HARSH_JUDGE,
    _ALIAS,
    CARELESS_JUDGE,
    _writer(
        "deckle-9b",
        "pennyloom",
        name="Deckle 9B",
        price=(0.05, 0.1),
        skills=_skills(57, 55, 62, 60, 61, 58, 56, 66, 72),
        words=190,
        leaks=0.15,
        drops=0.15,
        pet_phrases=("It was a testament to all that they had been through.",),
    ),
]
