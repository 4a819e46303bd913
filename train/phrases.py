"""Ways to report a claim and to pass judgement on it, put together at random so that no one wording is learned."""

import re
from random import Random

# "[a|b]" stands for a or b, and "{}" for the claim.
MENTIONS = (
    "[A post|A tweet|A message|A meme|An e-mail|A video] [shared thousands of times|going round on WhatsApp|on Facebook"
    '|that has gone viral] [claims|says|reads|alleges]: "{}"',
    "[Claim|CLAIM|The claim|What was claimed|Rumour|Myth or fact]: {}",
    "[Social media users|Several websites|Some blogs|Many people online] are [sharing|spreading|repeating] "
    "[a rumour|the claim|a story] that {}",
    "[Several readers|A reader|People] [asked us|wrote in to ask|wondered] whether it is true that {}",
    "[An anonymous blog|A chain letter|A widely shared article|A viral post] [alleges|claims|purports] that {}",
    '[The caption|The headline|The text on the image] [reads|says]: "{}"',
    'सोशल मीडिया पर [दावा किया जा रहा है|एक पोस्ट वायरल है]: "{}"',
)
DENIALS = (
    "[That|This|The claim|The story|It] [is|turns out to be|was] [not true|false|untrue|a hoax|fake|wrong|made up"
    "|baseless|a fabrication|nonsense|bogus|unfounded"
    "|inaccurate|a myth|doctored|exaggerated|misleading and incorrect|not the case].",
    "[Our check|An investigation|A review of the records|A search] found [that this never happened|no evidence for it"
    "|nothing to back it up|that the quote was invented|the opposite].",
    "[Officials|Police|The company|A spokesperson|Experts|The family] [said|told us|confirmed|later said] that "
    "[the story is a hoax|there is no truth to it|nothing of the kind took place|the reports are wrong].",
    "[Officials|Police|The ministry|A spokesperson] [denied|dismissed|rejected|debunked|refuted] "
    "[the reports|the claim|the story].",
    "[Verdict|Rating|Our finding|Conclusion|Fact]: [fake|false|False|FALSE|incorrect|hoax|fabricated].",
    "The [story|article|report] [was fabricated by|originated on|came from] a [satirical|fake news|parody] site.",
    "[But|However,|In fact,] [the records show otherwise|it never happened|none of it is true|it didn't happen].",
    "[Update|Correction|UPDATE]: [this story|the report] [has been retracted|turned out to be a prank|was a stunt].",
    "[हमारी पड़ताल में|जांच में] यह दावा [गलत|झूठा|फर्जी|भ्रामक] [निकला|पाया गया]।",
)
CONFIRMATIONS = (
    "[That|This|The claim|The story|It] [is|turns out to be] [true|correct|accurate|right|genuine].",
    "[Our check|An investigation|A review of the records] found [that this is correct|that it did happen].",
    "[Officials|Police|The company|A spokesperson] [confirmed it|confirmed the reports|said that the story is true].",
    "[Verdict|Rating|Our finding|Conclusion]: [accurate|true|True|TRUE|correct].",
    "[It sounds unlikely, but it did happen|This is not a hoax|It is no joke|The story is real, not fake].",
    "[हमारी पड़ताल में|जांच में] यह दावा [सही|सच] [निकला|पाया गया]।",
)
OPEN_ENDS = (
    "",
    "",
    "We [have not been able to check it yet|are looking into it|could not verify it].",
    "[Officials|Police|The company] did not [reply|respond] to a request for comment.",
)
# Claims that are about another claim.
DENYING_CLAIMS = (
    "[It is not true|It's false|It is a myth|There is no truth to the story|It is simply wrong] that {}",
    "[The report|The story|The rumour|The claim|A viral post saying|Report|Rumor] that {} "
    "[is false|is a hoax|is fake|was made up|is untrue|was fabricated|is nonsense|has been debunked|is bogus]",
    "[Hoax|Fake|Debunked|False|Not true|Fake news|HOAX]: {}",
    "'{}' [story|report|claim|rumour] [is a hoax|is fake|turns out to be false|debunked|was invented|isn't true]",
    "{}? [No|Not true|It never happened|It's a hoax|Sorry, that's fake]",
)
AFFIRMING_CLAIMS = (
    "[It is true that|Yes,|Confirmed:|It's no hoax:|Really:] {}",
    "[The report|The story|The claim] that {} [is true|is accurate|is correct|is real]",
    "{}? [Yes|True|It really happened]",
)
CORRECTIONS = ("", "", "[In fact|In reality|However|Actually], ", "[Records show|Officials said|We found] that ")


def phrase(patterns: tuple[str, ...], chance: Random) -> str:
    return re.sub(r"\[(.*?)\]", lambda choices: chance.choice(choices[1].split("|")), chance.choice(patterns))
