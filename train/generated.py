"""Constructed rows that teach what small labelled sets do not: a changed fact, a half-true claim, a mere mention."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from factify.errors import InputError
from factify.inputs.pair import Pair
from factify.labels import stance_of
from factify.model.tone import is_a_denial
from factify.passages.sentences import sentence_texts
from train.data.tables import Example
from train.edits import CONTRADICTIONS, NAME, Edit, details, less_detail, negated, opposite
from train.phrases import (
    AFFIRMING_CLAIMS,
    CONFIRMATIONS,
    CORRECTIONS,
    DENIALS,
    DENYING_CLAIMS,
    MENTIONS,
    OPEN_ENDS,
    phrase,
)

_PLAIN = re.compile(r"(?!(?:But|And|So|He|She|It|They|That|This|These|We|I|You|If)\b)[A-Z][^\"“”():?\n]{45,220}\.")
TRIES_A_ROW = 60
WHEN_DENIED = {"support": "refute", "insufficient": "insufficient", "refute": "support"}


@dataclass(frozen=True)
class Source:
    """A row's document as sentences, those of them that state a plain fact, and the row."""

    sentences: list[str]
    facts: list[str]
    row: Example


@dataclass(frozen=True)
class Material:
    """Two facts of one document, and one of another."""

    own: Source
    other: Source
    fact: str
    second: str
    foreign: str
    chance: Random

    def among_others(self, *core: str) -> str:
        """A document around `core`: some of its own article or, as on a cluttered page, of another."""
        pool = self.other.sentences if self.chance.random() < 0.35 else self.own.sentences[:-6]
        pool = [one for one in pool if one not in (self.fact, self.second, self.foreign)]
        context = self.chance.sample(pool, min(len(pool), self.chance.choice([0, 0, 1, 2, 4, 8])))
        cut = self.chance.randint(0, len(context))
        return " ".join([*context[:cut], *core, *context[cut:]]).strip()

    def claim(self, sentence: str) -> str:
        """The sentence, often saying less."""
        if self.chance.random() < 0.6:
            sentence = less_detail(sentence, self.chance) or sentence
        return sentence if self.chance.random() < 0.7 else sentence.rstrip(".")

    def edited(self, edit: Edit, sentence: str) -> str | None:
        return edit(sentence, NAME.findall(" ".join(self.other.facts)), self.chance)

    @property
    def supported_claim(self) -> str | None:
        return self.own.row.claim if stance_of(self.own.row.label) == "support" else None

    def assertion(self, stance: str) -> str | None:
        """The row's own claim, if it has this finding and is short and plain enough to be denied."""
        claim = self.own.row.claim.rstrip(".")
        plain = len(claim) < 130 and not re.search(r'[?"“]', claim) and not is_a_denial(claim)
        return claim if plain and stance_of(self.own.row.label) == stance else None


# A claim, its document and its label; or None where the material does not fit.
Draft = tuple[str, str, str] | None
Kind = Callable[[Material], Draft]


def generate(examples: Sequence[Example], count: int, seed: int, kinds: Sequence[Kind] = ()) -> list[Example]:
    chance, kinds = Random(seed), kinds or KINDS
    sources = [_source(row) for row in chance.sample(examples, min(len(examples), 2 * count))]
    sources = [source for source in sources if len(source.facts) > 1]
    rows: list[Example] = []
    for number in range(count if len({source.row.document for source in sources}) > 1 else 0):
        for _ in range(TRIES_A_ROW):
            own, other = chance.sample(sources, 2)
            if own.row.document == other.row.document:
                continue
            fact, second = chance.sample(own.facts, 2)
            material = Material(own, other, fact, second, chance.choice(other.facts), chance)
            if (draft := kinds[number % len(kinds)](material)) and _is_readable(*draft[:2]):
                rows.append(Example(f"generated-{number}", *draft))
                break
    return rows


def _is_readable(claim: str, document: str) -> bool:
    try:
        Pair.read(claim, document)
    except InputError:
        return False
    return True


def _source(row: Example) -> Source:
    sentences = sentence_texts(row.document)
    return Source(sentences, list(dict.fromkeys(filter(_PLAIN.fullmatch, sentences))), row)


def _both(first: str, second: str) -> str:
    return f"{first.rstrip('.')}, and {re.sub(r'^(The|An?|In|On|Some)(?= )', lambda word: word[0].lower(), second)}"


def _stated(given: Material) -> Draft:
    return given.claim(given.fact), given.among_others(given.fact), "support"


def _changed(edit: Edit) -> Kind:
    """The change goes to either side or to both, so that its wording alone gives nothing away."""

    def draft(given: Material) -> Draft:
        if not (changed := given.edited(edit, given.fact)):
            return None
        claim, stated = given.chance.choice([(changed, given.fact), (given.fact, changed), (changed, changed)])
        return claim, given.among_others(stated), "support" if claim == stated else "refute"

    return draft


def _changed_claim(edit: Edit) -> Kind:
    """People's own claims paraphrase their documents, which copied sentences do not."""

    def draft(given: Material) -> Draft:
        claim, document = given.supported_claim, given.own.row.document
        if not claim or not (changed := given.edited(edit, claim)):
            return None
        lost = set(re.findall(r"\w+", claim)) - set(re.findall(r"\w+", changed))
        return (changed, document, "refute") if all(word in document for word in lost if not word.islower()) else None

    return draft


def _both_parts(given: Material) -> Draft:
    stated = given.chance.sample([given.fact, given.second], 2)
    return _both(given.claim(given.fact), given.claim(given.second)), given.among_others(*stated), "support"


def _one_part(given: Material) -> Draft:
    parts = given.chance.sample([given.claim(given.fact), given.claim(given.second)], 2)
    return _both(*parts), given.among_others(given.fact), "insufficient"


def _detail_missing(given: Material) -> Draft:
    less = less_detail(given.fact, given.chance)
    return (given.fact, given.among_others(less), "insufficient") if less else None


def _claim_with_detail(given: Material) -> Draft:
    claim, document = given.supported_claim, given.own.row.document
    foreign = [detail for detail in details(given.foreign) if detail.split()[-1].rstrip(",") not in document]
    if not claim or not foreign:
        return None
    return f"{claim.rstrip('.')}{given.chance.choice(foreign).rstrip(',')}.", document, "insufficient"


def _claim_with_part(label: str) -> Kind:
    def draft(given: Material) -> Draft:
        claim, document = given.supported_claim, given.own.row.document
        if not claim:
            return None
        parts = given.chance.sample([claim, given.claim(given.second)], 2)
        return _both(*parts), document if label == "support" else document.replace(given.second, ""), label

    return draft


def _same_topic(given: Material) -> Draft:
    return given.claim(given.second), given.among_others(given.fact), "insufficient"


def _report(given: Material, fact: str, endings: tuple[str, ...]) -> str:
    return given.among_others(phrase(MENTIONS, given.chance).format(fact), phrase(endings, given.chance))


def _reported(endings: tuple[str, ...], label: str) -> Kind:
    return lambda given: (given.claim(given.fact), _report(given, given.fact, endings), label)


def _denial_agreed(given: Material) -> Draft:
    claim = given.edited(negated, given.fact)
    return (claim, _report(given, given.fact, DENIALS), "support") if claim else None


def _other_ruling(given: Material) -> Draft:
    return given.claim(given.fact), _report(given, given.foreign, DENIALS), "insufficient"


def _fact_beside_other_ruling(given: Material) -> Draft:
    parts = given.chance.sample([given.fact, _report(given, given.foreign, DENIALS)], 2)
    return given.claim(given.fact), " ".join(parts), "support"


def _claim_denied(stance: str) -> Kind:
    """Without these rows, any document that denies something seems to refute, even when the claim denies it too."""

    def draft(given: Material) -> Draft:
        if not (claim := given.assertion(stance)):
            return None
        denial = phrase(DENYING_CLAIMS, given.chance).format(claim)
        if (negation := given.edited(negated, claim)) and given.chance.random() < 0.7:
            denial = given.chance.choice(["", "No, "]) + negation
        return denial, given.own.row.document, WHEN_DENIED[stance]

    return draft


def _claim_affirmed(given: Material) -> Draft:
    stance = stance_of(given.own.row.label)
    claim = given.assertion(stance)
    return (phrase(AFFIRMING_CLAIMS, given.chance).format(claim), given.own.row.document, stance) if claim else None


def _story_ruled(endings: tuple[str, ...], label: str) -> Kind:
    """One story with either ruling, so that its subject gives nothing away."""

    def draft(given: Material) -> Draft:
        if not (claim := given.assertion("support")):
            return None
        story = given.own.sentences[: given.chance.randint(2, 6)]
        story.insert(given.chance.randint(1, len(story)), phrase(endings, given.chance))
        return claim, " ".join([phrase(MENTIONS, given.chance).format(f"{claim}."), *story]), label

    return draft


def _corrected(label: str) -> Kind:
    """A rumour and the fact that corrects it, often with no word of ruling. The claim is one of the two."""

    def draft(given: Material) -> Draft:
        chance = given.chance
        if not (changed := given.edited(chance.choice([*CONTRADICTIONS, negated, opposite]), given.fact)):
            return None
        rumour, truth = chance.sample([changed, given.fact], 2)
        ruling = phrase(DENIALS, chance) if chance.random() < 0.5 else ""
        parts = phrase(MENTIONS, chance).format(rumour), ruling, phrase(CORRECTIONS, chance) + truth
        return truth if label == "support" else rumour, given.among_others(*filter(None, parts)), label

    return draft


DENIED_CLAIMS = tuple(map(_claim_denied, ["support"] * 3 + ["refute"] * 3 + ["insufficient"]))
KINDS: tuple[Kind, ...] = (
    *(_stated, _stated, _both_parts, _claim_with_part("support"), _denial_agreed, _fact_beside_other_ruling),
    *map(_changed, CONTRADICTIONS),
    *map(_changed_claim, CONTRADICTIONS),
    *(_one_part, _detail_missing, _detail_missing, _claim_with_detail, _claim_with_part("insufficient"), _same_topic),
    *(_reported(CONFIRMATIONS, "support"), _reported(DENIALS, "refute"), _reported(DENIALS, "refute")),
    *(_reported(OPEN_ENDS, "insufficient"), _other_ruling),
    *DENIED_CLAIMS,
    *(_claim_affirmed, _story_ruled(DENIALS, "refute"), _story_ruled(CONFIRMATIONS, "support")),
    *map(_corrected, ("support", "support", "refute", "refute")),
)
RULINGS: tuple[Kind, ...] = (_reported(CONFIRMATIONS, "support"), _reported(DENIALS, "refute"))


def _any_two(given: Material) -> Draft:
    """Short, loosely related texts. They have no label: the model that training starts from supplies one."""
    chance, sentences = given.chance, given.own.sentences
    place = chance.randrange(len(sentences) - 1)
    document, words = sentences[place], sentences[place + chance.choice([0, 0, 1])].split()
    start = chance.randrange(max(1, len(words) - 5))
    claim = " ".join(word for word in words[start : start + chance.randint(5, 14)] if chance.random() > 0.1)
    if chance.random() < 0.5:
        claim = given.edited(chance.choice(CONTRADICTIONS[-2:]), claim) or ""
    return (claim, document, "") if len(claim) > 12 else None


def _claim_and_sentence(given: Material) -> Draft:
    words = set(given.own.row.claim.lower().split())
    nearest = sorted(given.own.sentences, key=lambda sentence: -len(words & set(sentence.lower().split())))
    return given.own.row.claim, given.chance.choice(nearest[:3]), ""


UNLABELLED: tuple[Kind, ...] = (_any_two, _any_two, _claim_and_sentence)
