"""The known answers that `gold` names. They are never a rater's."""

from collections.abc import Collection, Sequence

from sts_nb.datasets.readers.names import tokens
from sts_nb.errors import StsNbError
from sts_nb.formatting import listed

GOLD = "gold"
"""The column of `Ratings.items` with an item's known answer: a label of the scale, or missing."""


def gold_for(rating: Sequence[str], gold: Sequence[str], columns: Collection[str]) -> list[str]:
    """The column of known answers, if any, to the question that these columns of ratings answer.

    >>> columns = ["AB mood", "CD mood", "AB tone", "CD tone", "Gold mood"]
    >>> [gold_for(rating, ["Gold mood"], columns) for rating in (columns[:2], columns[2:4])]
    [['Gold mood'], []]
    """
    own = [{*tokens(name)} for name in rating]
    others = {word for name in {*columns} - {*gold, *rating} for word in tokens(name)}
    elsewhere = others.difference(*own, ("gold", "answer", "label", "true", "correct"))
    fits = {
        name: len(set.intersection(*own, {*tokens(name)}))
        for name in gold
        if elsewhere.isdisjoint(tokens(name))
    }
    best = [name for name in fits if fits[name] == max(fits.values())]
    if best[1:]:
        raise StsNbError(
            f"Any of {listed(best)} could hold the known answers for {listed(rating, 3)}. Put its "
            "question in each one's name, or pass --gold once."
        )
    return best
