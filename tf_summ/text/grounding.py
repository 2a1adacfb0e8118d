"""The flags of summarize mode: the faithfulness checker's, and how each reads."""

from tf_summ.scoring.faithfulness import Article, Doubt, Kind

__all__ = ["DESCRIPTIONS", "Doubt", "doubts"]

DESCRIPTIONS: dict[Kind, str] = {
    "name": "Name not in the article",
    "number": "Number not in the article",
    "stitched": "Stitched from several sentences",
    "reworded": "Wording not in the article",
    "negation": "Negation left out or added",
    "condition": "Condition or hedge left out",
    "source": "Claim stated as fact",
    "pronoun": "Pronoun cut off from what it refers to",
}


def doubts(summary: str, article: str) -> list[Doubt]:
    """The places of a summary that may say something that its article does not."""
    return Article(article).doubts(summary)
