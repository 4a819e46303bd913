"""A small library of invented sources, shown until a real one is there. The photos are those that gradio ships."""

from factify.examples import reposted, stock_photo
from factify.inputs.source import Source

# Two of the sources disagree on it, and it was checked before.
CLAIM = "The Harbour Bridge will be closed to cars all summer."


def old_photo() -> bytes:
    """A repost of a photo that two of the sources hold."""
    return reposted(stock_photo("lion.jpg"))


def sources() -> list[Source]:
    return [
        Source(
            "demo/bridge-newspaper",
            "Drivers face months of detours. The Harbour Bridge will be closed to cars all summer, according to a "
            "contractor's schedule seen by this newspaper. Buses and bicycles may still cross.",
            title="Harbour Bridge to shut for repairs",
            url="https://example.com/gazette/bridge",
            date="2026-04-02",
        ),
        Source(
            "demo/bridge-council",
            "The council has approved the repairs. The Harbour Bridge will not be closed to cars this summer. "
            "All work will be done at night, with one lane open in each direction.",
            title="Council statement on the Harbour Bridge",
            url="https://example.com/council/bridge",
            date="2026-04-09",
        ),
        Source(
            "demo/bridge-fact-check",
            "The Harbour Bridge will be closed to cars for the whole summer.",
            title="Will the Harbour Bridge close to cars all summer?",
            url="https://example.com/checks/bridge",
            date="2026-04-11",
            rating="Outdated",
        ),
        Source(
            "demo/lion-arrives",
            "The zoo's new lion arrived on Tuesday from a sanctuary abroad. He is seven years old and weighs 190 kg. "
            "Visitors can see him from Saturday.",
            title="A new lion for the city zoo",
            url="https://example.com/gazette/lion",
            date="2014-06-17",
            document_image=stock_photo("lion.jpg"),
        ),
        Source(
            "demo/lion-fact-check",
            "A photo shows a lion that has escaped from a circus and is roaming the suburbs.",
            title="Does this photo show an escaped circus lion?",
            url="https://example.com/checks/lion",
            date="2021-10-05",
            rating="Miscaptioned",
            document_image=old_photo(),
        ),
        Source(
            "demo/tower-spanish",
            "La torre cerrará a los visitantes durante todo el mes de marzo para reparar sus ascensores. "
            "Se devolverá el importe de las entradas ya vendidas. Los jardines seguirán abiertos.",
            title="La torre cerrará en marzo",
            url="https://example.com/diario/torre",
            date="2026-01-20",
            document_image=stock_photo("tower.jpg"),
        ),
        Source(
            "demo/cheetah-cubs",
            "The county wildlife park's six-year-old cheetah gave birth to four healthy cubs last week. "
            "It is the first litter born at the park.",
            title="Four cheetah cubs born at the wildlife park",
            url="https://example.com/park/cubs",
            date="2025-11-03",
            document_image=stock_photo("cheetah.jpg"),
        ),
    ]
