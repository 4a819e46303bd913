"""The built-in model on each kind of text that it is meant to read. The cases are in no training or dev set."""

import pytest

from factify.labels import stance_of

BULLETIN = """Harbour traffic, third quarter

Ferry passenger numbers were published by the port office on Wednesday.

Route | Passengers | Sailings | Cancelled
Skarra to Inchmore | 48,210 | 610 | 12
Skarra to Dunvey | 19,875 | 402 | 31
Inchmore to Dunvey | 7,340 | 188 | 4

The port earned 2.96 million euros in fares. A new timetable starts on 3 November."""
COURT = """Ex-treasurer cleared of fraud

A jury at Welbeck Crown Court acquitted Dara Quill, 52, of fraud on Friday after nine hours of deliberation. Her \
former deputy, Ivo Brandreth, was convicted of forgery and given a suspended sentence. Prosecutors had alleged that \
the pair took £80,000 from a rowing club. Judge Amara Nwosu thanked the jurors."""
HEARING = """CHAIR: Ms Tanaka, will the library on Mill Lane close?
TANAKA: No. It will stay open. We are cutting its Sunday hours, and that is all.
OYELOWO: I think that is a mistake. The swimming pool should be sold instead."""
DEBUNK = """Did Tarnwick ban bicycles?

Posts shared thousands of times this week say that the town of Tarnwick has banned bicycles from all its streets. \
The posts show a photo of a red sign. We traced the sign to a film set. The town clerk, Oda Lindgren, told us that \
no such ban exists or has ever been proposed, and that two new cycle lanes opened in May."""
UPHELD = """Did a goat really become a station's mascot?

Railway hoaxes are common, and last year we debunked a fake story about a driverless ghost train. This one is \
different. Northline confirmed to us that a goat named Biscuit was made the official mascot of Ferrow station in \
April.

Rating: True"""
NOTICE = """A false ceiling collapsed at the AT&T store on Garnet Street on Monday. Nobody was hurt, and it reopened \
the next day."""
HINDI = "नगर निगम ने सोमवार को पुराना बाज़ार पुल मरम्मत के लिए बंद कर दिया। मरम्मत पर 4 करोड़ रुपये खर्च होंगे।"
SPANISH = "El ayuntamiento de Valdemora inauguró el martes un hospital con 240 camas. La obra duró tres años."
FILLER = "".join(
    f"The {club} club met in room {room} to plan its autumn programme. "
    for club in ("garden", "chess", "drama", "film", "walking")
    for room in range(1, 60)
)
BURIED = FILLER + "The veterinarian amputated the tiger's left forepaw on Thursday. " + FILLER

CASES = [
    ("table", "48,210 people took the ferry from Skarra to Inchmore.", BULLETIN, "support"),
    ("table", "31 sailings from Skarra to Dunvey were cancelled.", BULLETIN, "support"),
    ("table", "The Inchmore to Dunvey route had 402 sailings.", BULLETIN, "refute"),
    ("rounding", "The port took nearly 3 million euros in fares.", BULLETIN, "support"),
    ("unit", "The port took 2.96 billion euros in fares.", BULLETIN, "refute"),
    ("date", "The new ferry timetable begins in early November.", BULLETIN, "support"),
    ("date", "The new ferry timetable begins in December.", BULLETIN, "refute"),
    ("not stated", "Ferry fares will rise next year.", BULLETIN, "insufficient"),
    ("outcome", "Dara Quill was found guilty of fraud.", COURT, "refute"),
    ("outcome", "Dara Quill was found not guilty.", COURT, "support"),
    ("who did", "Ivo Brandreth was found guilty of forgery.", COURT, "support"),
    ("who did", "Ivo Brandreth was acquitted.", COURT, "refute"),
    ("added part", "Dara Quill was cleared of fraud and is suing the police.", COURT, "insufficient"),
    ("who said", "Oyelowo said the swimming pool should be sold.", HEARING, "support"),
    ("who said", "Tanaka said that the Mill Lane library will close.", HEARING, "refute"),
    ("several parts", "Quill was cleared. Her deputy was convicted. The jury took nine hours.", COURT, "support"),
    ("several parts", "Quill was cleared. Her deputy was convicted. The jury took ten minutes.", COURT, "refute"),
    ("unrated debunk", "Tarnwick has banned bicycles!", DEBUNK, "refute"),
    ("calls it fake", "The story that Tarnwick banned bikes is fake.", DEBUNK, "support"),
    ("fact in a debunk", "Tarnwick opened two cycle lanes in May.", DEBUNK, "support"),
    ("upheld", "A goat is the official mascot of Ferrow station.", UPHELD, "support"),
    ("calls it fake", "The goat mascot at Ferrow station is a hoax.", UPHELD, "refute"),
    ("false nearby", "A ceiling came down at an AT&T store.", NOTICE, "support"),
    ("negation", "Several people were hurt when a ceiling fell at an AT&T store.", NOTICE, "refute"),
    ("hindi", "The old market bridge was closed for repairs.", HINDI, "support"),
    ("hindi", "पुल की मरम्मत पर 40 करोड़ रुपये खर्च होंगे।", HINDI, "refute"),
    ("hindi", "डारा क्विल को धोखाधड़ी के आरोप से बरी कर दिया गया।", COURT, "support"),
    ("hinglish", "Garnet Street ke AT&T store mein Monday ko ceiling gir gayi", NOTICE, "support"),
    ("spanish", "Valdemora has opened a hospital with 240 beds.", SPANISH, "support"),
    ("spanish", "Valdemora's new hospital has only 40 beds.", SPANISH, "refute"),
]


@pytest.mark.parametrize(("kind", "claim", "document", "finding"), CASES, ids=[case[0] for case in CASES])
def test_the_finding(real_checker, kind, claim, document, finding):
    assert stance_of(real_checker.check(claim, document).label) == finding


@pytest.mark.parametrize("claim", ["A vet cut off a big cat's foot.", "पशु चिकित्सक ने बाघ का पंजा काट दिया।"])
def test_a_sentence_with_none_of_the_claims_words_is_found(real_checker, claim):
    assert real_checker.check(claim, BURIED).evidence[0].text.startswith("The veterinarian")


@pytest.mark.parametrize(
    ("claim", "document", "at_fault", "source"),
    [
        ("The port earned 8.5 million euros in fares.", BULLETIN, "8.5", "2.96"),
        ("Dara Quill was found guilty of fraud.", COURT, "guilty", "acquitted"),
        ("Quill was cleared. Her deputy was convicted. The jury took ten minutes.", COURT, "ten minutes", "nine hours"),
    ],
)
def test_the_words_at_fault_stand_beside_the_sources(real_checker, claim, document, at_fault, source):
    [disputed] = real_checker.check(claim, document).disputed
    assert at_fault in disputed.text and len(disputed.text) < 25 and source in disputed.source.text


def test_the_denial_decides_and_not_the_rumour(real_checker):
    assert "no such ban exists" in real_checker.check("Tarnwick has banned bicycles!", DEBUNK).evidence[0].text


def test_an_unrelated_document_bears_on_nothing(real_checker):
    verdict = real_checker.check("The price of bread has doubled.", COURT)
    assert verdict.evidence and not verdict.evidence_bears
