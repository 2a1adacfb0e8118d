"""The rules of extraction, on tokens and with no network."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_summ.extraction import anaphora, furniture, selection, sentences, shortening
from tf_summ.extraction.document import Document
from tf_summ.extraction.limits import Limits
from tf_summ.extraction.selection import COUNTS, Importance, Option, Slot


def versions(text):
    (sentence,) = sentences.split(text.split())
    return [
        " ".join(sentence.words[i] for i in kept)
        for kept in shortening.versions(sentence)
    ]


def favouring(tokens, liked, length=10.0):
    """A network that expects the reference to be made of the `liked` words."""
    chances = np.array([0.9 if token in liked.split() else 0.01 for token in tokens])
    return Importance(chances[:, None] * [1, 0, 0, 0], chances / 2, length)


def summary(text, liked, lead_bonus=0.0, **limits):
    tokens = text.split()
    found = Document(tokens).summary(
        favouring(tokens, liked), Limits(**limits), lead_bonus
    )
    return [" ".join(extract.words(tokens)) for extract in found]


@pytest.mark.parametrize(
    "expected",
    [
        ["it rained .", "we left !"],
        ['she said : " go home .', 'stay there . "', "they went ."],
        ["she said : `` go home . ''", "they went ."],
        ['" why ? " he asked .', "nobody knew ."],
        ["gov . brown met apple inc. . chief tim cook .", "they talked ."],
        ["the boys ' club shut .", "the girls ' club did not ."],
        ["he left ( for good . )", "she stayed"],
    ],
)
def test_sentences_end_after_their_quotes(expected):
    tokens = " ".join(expected).split()
    found = sentences.split(tokens)
    assert [" ".join(tokens[i] for i in s.places) for s in found] == expected


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ("she said : ' the dam is safe . it will hold . ' the dam broke .", [0, 0, 1]),
        ('" the dam is safe , " she said . " it will hold . "', [1, 0]),
        ("he said : ' it hurt . ' i cried all day . ' the wound healed .", [0, 0, 1]),
        ("will the dam hold ? a view of the dam . made a good save .", [0, 0, 0]),
        ("the dam ( which is old broke . the council will : .", [0, 0]),
        ("ann told the bbc : . asks ann the day . ann lee may 2 at noon .", [0, 0, 0]),
    ],
)
def test_only_whole_statements_with_their_speaker_are_quoted(text, statements):
    assert (
        list(map(furniture.is_statement, sentences.split(text.split()))) == statements
    )


@pytest.mark.parametrize(
    "furnishing",
    [
        "london , england ( cnn ) --",
        "washington -lrb- cnn -rrb-",
        "( reuters )",
        "new delhi , aug 1 ( pti )",
        "nairobi , march 12 ( newswire ) -",
        "paris --",
        "( the daily post )",
        "springfield , ill. ( wand ) -",
        "by . ann lee . published : . 10:32 est , 5 june 2013 . | .",
        "scroll down for video .",
    ],
)
def test_datelines_and_bylines_are_no_part_of_the_body(furnishing):
    (sentence,) = Document(f"{furnishing} the dam broke today .".split()).body
    assert sentence.words == ["the", "dam", "broke", "today", "."]


@pytest.mark.parametrize(
    "text",
    [
        "a member of the movement for justice ( pti ) has resigned .",
        "the associated press ( ap ) reported a fire .",
        "police : the man was armed .",
        "russia : ukraine shelled a school .",
        "share prices fell sharply in london .",
        "by friday the fire had destroyed 400 homes .",
        "please do not drink the tap water .",
        "china -- the largest buyer -- has cut its orders .",
        "thanks to a late goal , the team won .",
    ],
)
def test_a_subject_or_source_is_no_dateline(text):
    assert Document(["it", "rained", ".", *text.split()]).body[1].words == text.split()
    assert Document(text.split()).body[0].words == text.split()


@pytest.mark.parametrize(
    ("text", "shortened"),
    [
        (
            "ann lee , 47 , a nurse , was jailed for fraud in leeds .",
            "ann lee was jailed for fraud in leeds .",
        ),
        (
            "the firm paid $ 5 million ( £ 3 million ) to its staff .",
            "the firm paid $ 5 million to its staff .",
        ),
        (
            "the national health service ( nhs ) has hired more nurses .",
            "the national health service has hired more nurses .",
        ),
        (
            "police have arrested a man in leeds , where he ran a shop .",
            "police have arrested a man in leeds",
        ),
        (
            "the river flooded the town on sunday , closing the main railway line .",
            "the river flooded the town on sunday",
        ),
        (
            "a driver was taken to hospital after his car hit a tree .",
            "a driver was taken to hospital",
        ),
        (
            "the team scored four goals on sunday night in the final .",
            "the team scored four goals in the final .",
        ),
        (
            "but the council has sold the land to a builder .",
            "the council has sold the land to a builder .",
        ),
    ],
)
def test_safe_cuts(text, shortened):
    assert shortened in versions(text)


@pytest.mark.parametrize(
    "text",
    [
        # Conditions, exceptions and negations.
        "the school will close its main building , unless a buyer is found .",
        "the school will close its main building when the last pupil leaves .",
        "the mayor did not resign from the council because of the scandal .",
        "the mayor took money from a builder , which she denies completely .",
        "the ban covers all cars in the city ( except taxis ) from today .",
        "the risk of a stroke doubles in men when they smoke cigars .",
        "john smith was convicted of the murder in 1998 and was cleared last year .",
        "all staff got a pay rise of five percent , with the exception of managers .",
        "the company denied that it had sacked the workers after they joined a union .",
        "the new law made it a crime to drink alcohol while driving a boat .",
        "the judge banned the teenager from leaving his home after dark each day .",
        "the team has now lost five games in a row when playing away from home .",
        "the company made a profit of $ 5 million before interest and tax .",
        "unemployment rose to 45 percent ( among teenagers ) in the north .",
        "paris , texas , was hit by a tornado that destroyed forty homes .",
        # Sources.
        "the minister took bribes from a property developer , a charge he rejects .",
        "the mayor stole two million from the city , a lawsuit filed today charges .",
        "the vaccine killed three children in ohio , according to false posts .",
        "the man shot his wife at home after a long row , prosecutors said .",
        "the mayor , police say , took money from a local builder .",
        # Grammar.
        "a man who was arrested in leeds after a crash has been released .",
        "a man accused of killing his wife after a row has been jailed .",
        "when the storm hit the small town , flooding the streets , people fled .",
        "the man died in hospital two days after he fell from a roof .",
        "the smith family , the jones family and the lees , were all invited .",
        "ann lee , who was hit , kicked and robbed , has left the hospital .",
        "the judge described the crime in court as the worst she had seen .",
        "the hospital named the new wing of the building after a local nurse .",
        "in the end it was the designer ann lee , who left the show first .",
        "the firm has hired the old city lawyers slaughter and may as advisers .",
        "the army truck was returning to its base when it fell into a river .",
        "the two workers lost their jobs and acme , which runs it , apologised today .",
        "he worked for days beside his friends -- many of them , wearing no mask .",
        "ann lee , 36 , and bob lund , 33 , of leeds , were in the high court today .",
        "ann lee , the face of the labour party , has attacked its new leader today .",
        "the laws are lifted and all crimes , including murder , become legal .",
        "the goals were set out in a proposal filed on friday .",
        "his brother was badly injured in the shooting and later died in a hospital .",
        "analysts expect the army chief ann lee , who was a minister , to run .",
        "the final will be between ann lee , who won last year , and bo day .",
        "most voters believe he is kind , honest , and has a plan for the country .",
        "the van was on its way to the airport late on sunday when it was raided .",
        "the janata dal ( united ) leader has left the state for good .",
        # Quotations.
        "she said : “ we will sell the house in june , which is sad for us . ”",
    ],
)
def test_unsafe_cuts_are_not_made(text):
    assert versions(text) == [text]


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("ann left . bob stayed . he was ill .", [1]),
        ("ann left . bob stayed . he was ill . he is better now .", [1]),
        ("ann left . bob stayed . police said he was ill .", [1]),
        ("ann left . bob stayed . the 28 - year - old was ill .", [1]),
        ("ann left . prices rose . bob said he was ill .", []),
        ("ann left . prices rose . this upset many voters .", [1]),
        ("ann left . prices rose . the move upset many voters .", [1]),
        ("ann left . prices rose this year .", []),
        ("ann left . it is aid or arms . officials feared the latter .", [1]),
        ("ann left . prices rose . part of that is due to rain .", [1]),
        ("ann left . the bank of england met . loans fell , the bank said .", [1]),
        ("ann left . bob was convicted . the judge said he would be jailed .", [1]),
        ("ann left . bob lund stayed . prices rose . lund was ill .", [1]),
        ("ann left . prices rose . it is believed that oil is to blame .", []),
        ("ann left . six men were hit . two died in hospital .", [1]),
        ("a bomb fell . an attack followed . ann left . the attack killed six .", [1]),
        ("ann left . bob came in 2009 . two years later , sales fell .", [1]),
        ("ann left . prices rose . as a result , sales fell .", [1]),
        ("ann left . a poll was held . few in the same poll were glad .", [1]),
        ("ann left . prices rose . bob lives in the same town as ann .", []),
        ("ann left . the law is unfair . rights groups agree .", [1]),
        ("ann left . bob lund signed . the attacking midfielder has ten caps .", [1]),
        ("ann left . a writ was served . sadly , that means bob will hide .", [1]),
        ("ann left . stakes mark the land . there are more near etna .", [1]),
        ("ann left . prices rose . there are more cars than people .", []),
        ("ann left . sue came . “ farmers thank mary , ” she said .", [1]),
        ("ann left . two were hurt . no other injuries were reported .", [1]),
        ("ann left . a report came . in bulgaria , it said , lives are short .", [1]),
        ("ann left . bob wrote . lund 's art gave us hope , he says .", [1]),
        ("ann left . ohio has cow vans . utah announced a similar service .", [1]),
        ("ann left . a poll was held . six died in subsequent unrest .", [1]),
        ("ann left . ads are dull . users protested for that very reason .", [1]),
        ("ann left . war was called a crime . voters denied the claims .", [1]),
        ("ann left . prices rose . bob denied the claim that he lied .", []),
        ("ann left . rape was alleged . bob faces life if convicted .", [1]),
        ("ann left . prices rose . bob faces life if convicted of murder .", []),
        ("ann left . “ is this not fine ? ” bob lund asked the crowd .", [1]),
        ("bob lund came . ann left . a small man , lund was shy .", [0]),
        (
            "ann left . bob paid . “ few voters think that 's a crime , ” ann said .",
            [1],
        ),
    ],
)
def test_what_the_last_sentence_leans_on(text, needed):
    found = sentences.split(text.split())
    assert [a.sentence for a in anaphora.antecedents(found, len(found) - 1)] == needed


TRIAL = (
    "a jury cleared the teacher daniel reeve . paul garrity was convicted instead . "
    "he will be sentenced next month ."
)


def test_a_pronoun_comes_with_its_antecedent_or_not_at_all():
    liked = "jury cleared teacher daniel reeve he will be sentenced next month"
    cleared, convicted, sentenced = summary(TRIAL, liked)
    assert summary(TRIAL, liked, sentences=2) in ([cleared], [convicted, sentenced])
    assert summary(TRIAL, liked, sentences=1) == [cleared]


@pytest.mark.parametrize(
    "scrap",
    [
        "a french jet sits under a shelter in kandahar on january 1 , 2009 .",
        "see kim talk about losing weight .",
        "police seek dale barlow , seen in a mugshot from 2005 .",
        "please share your story in the comments below .",
        "to help you , here are the top ten heroes .",
        "but , says nick dono , it was not the car that helped .",
        "it is true that cultures differ in many ways .",
        "in this photo from the army , troops march in a parade .",
        "water temperatures warmer than they should be .",
        "even more broken hopes and dreams .",
        "the coach has said that he can send the .",
        "a blond saviour when america was mostly protestant .",
        "all set for #film in #varanasi in a @posh sari is the star .",
    ],
)
def test_captions_feeds_and_fragments_are_not_quoted(scrap):
    lead = "a jet crashed in the south on monday ."
    assert summary(f"{lead} {scrap} the crew lived .", scrap, sentences=1) != [scrap]


@pytest.mark.parametrize(
    "news",
    [
        "because of the storm , the airline cancelled all flights .",
        "the who declared a global emergency on monday .",
        "while in paris , bob lund met the president .",
    ],
)
def test_a_sentence_with_one_verb_is_no_fragment(news):
    assert summary(f"prices rose in may . {news}", news, sentences=1) == [news]


def test_a_scene_under_the_lead_is_a_caption_only_as_its_own_paragraph():
    scene = "a migrant sits on a fishing boat ."
    tokens = f"a missile killed six on monday . {scene} the army said so .".split()
    for paragraphs, quoted in [([0, 7, 15], False), ([0, 15], True)]:
        found = Document(tokens, paragraphs=paragraphs).summary(
            favouring(tokens, scene), Limits(sentences=1), 0.0
        )
        assert (" ".join(found[0].words(tokens)) == scene) == quoted


def test_news_that_someone_disputes_is_still_quoted():
    news = "the governor declared a water emergency on saturday ."
    assert news in summary(f"{news} but an army official denied any crisis .", news)


def test_a_rumour_comes_with_its_correction():
    rumour = "twitter was buzzing with news that airlines fly doctors to haiti free ."
    correction = "the only problem : the rumors are false , a spokesman says ."
    text = f"{rumour} {correction} many were sad ."
    assert summary(text, rumour) == [rumour, correction]


def test_live_commentary_is_not_quoted():
    feed = "ollie watkins wins a free kick in the defensive half ."
    text = f"leeds beat hull on monday . match ends , leeds 1 , hull 0 . {feed}"
    assert feed not in summary(text, feed)


def test_a_date_to_come_makes_no_caption():
    law = "the new law takes effect in ohio on january 1 , 2029 ."
    assert summary(f"voters backed a ban on monday . {law}", law, sentences=1) == [law]


def test_what_precedes_the_dateline_is_not_quoted():
    note = "our analyst is following the pope during his trip this week ."
    text = f"{note} rome ( cnn ) -- the pope flew to new york today ."
    assert summary(text, note) == ["the pope flew to new york today ."]


def test_a_plural_does_not_stand_for_it():
    text = "the council met on friday . critics said it wastes money on roads ."
    found = summary(text, "critics said it wastes money on roads", sentences=1)
    assert found == ["the council met on friday ."]


def test_an_antecedent_is_not_cut_out():
    text = (
        "the firm has sold its old factory , which was run by bob lund . he is angry ."
    )
    assert "bob lund" in summary(text, "firm sold old factory he is angry")[0]


def test_a_report_does_not_take_a_speakers_words_for_its_own():
    claim = "we have seen no dip in demand ."
    report = "the line opened in may . " * 5
    assert claim not in summary(report + claim, "seen no dip in demand")
    assert claim in summary("i opened a line . " + report + claim, "seen no dip demand")


def test_a_claim_that_is_taken_back_is_not_quoted():
    text = "the mayor stole millions . that is a false claim . auditors found no loss ."
    assert summary(text, "mayor stole millions") == ["auditors found no loss ."]


@pytest.mark.parametrize(
    "text",
    [
        "correction : four people died in the fire .",
        "amy lee , last pictured at a bus stop , has been found .",
        "star wars : the last jedi earned millions .",
    ],
)
def test_what_only_looks_like_a_caption(text):
    assert text in summary(f"it rained today . {text}", text)


def test_an_opening_that_has_lost_what_it_points_at_is_not_quoted():
    first = "that is the message of the coach ."
    assert first not in summary(f"get tough . {first} racists face bans .", first)


def test_a_model_of_another_language_gets_whole_sentences():
    text = "der damm brach . niemand starb ( 3 ) . die stadt zahlt ."
    tokens, rated = text.split(), favouring(text.split(), "damm brach niemand starb")
    found = Document(tokens, english=False).summary(rated, Limits(), 0)
    assert [" ".join(extract.words(tokens)) for extract in found] == [
        "der damm brach .",
        "niemand starb ( 3 ) .",
    ]


def test_captions_are_not_quoted():
    text = (
        "a dam broke today . ruin : the town was flooded . ann ( left ) lost a home ."
    )
    assert summary(text, "ruin town flooded ann lost home") == ["a dam broke today ."]


def test_limits():
    text = "the dam broke in the night . six homes were lost . the road is still shut ."
    liked = "dam broke night six homes lost road shut"
    assert len(summary(text, liked)) == 3
    assert len(summary(text, liked, sentences=2)) == 2
    assert summary(text, liked, words=5) == ["six homes were lost ."]
    assert summary(text, liked, words=1) == ["six homes were lost ."]
    assert summary(text, "road shut") == ["the road is still shut ."]
    assert len(summary(text, "road shut", min_words=12)) == 3
    assert len(summary(text, "road shut", min_words=12, sentences=1)) == 1


def test_the_lead_bonus_favours_the_main_news():
    lead, rest = "a dam broke on monday , police said .", "six homes were lost ."
    text, liked = f"{lead} {rest}", "dam broke monday six homes were lost"
    assert summary(text, liked, sentences=1) == [rest]
    assert summary(text, liked, lead_bonus=3, sentences=1) == [lead]


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        (Limits(), [0, 1, 2]),
        (Limits(words=12), [0, 1]),
        (Limits(sentences=1), [0]),
        (Limits(words=2), [1]),
    ],
)
def test_a_finished_summary_keeps_whole_sentences(limits, kept):
    assert list(limits.fitting([8, 4, 9])) == kept


@pytest.mark.parametrize("judged", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_what_trying_every_summary_finds(seed, judged, monkeypatch):
    random = np.random.default_rng(seed)
    tokens = list(random.choice(list("abcdefghijkl"), 30))
    words = np.sort(random.random((30, COUNTS)) ** 3)[:, ::-1]
    importance = Importance(words, random.random(30) ** 4, 9.0)
    slots = [
        Slot(
            [Option(range(6 * number, 6 * number + n), n, {}) for n in (6, 3)],
            news=judged * random.random(),
            cost=judged * 0.2 * random.random(),
            refunds={n: 0.05 * random.random() for n in range(number) if judged},
        )
        for number in range(5)
    ]

    def worth(choice):
        kept = [list(slots[slot].options[option].tokens) for slot, option in choice]
        counts = Counter(tokens[i] for part in kept for i in part)
        hits = sum(
            words[np.array(tokens) == word].mean(0)[:count].sum()
            for word, count in counts.items()
        )
        for bigram in {tuple(tokens[i : i + 2]) for part in kept for i in part[:-1]}:
            places = [i for i in range(30) if tuple(tokens[i : i + 2]) == bigram]
            hits += selection.BIGRAM_WEIGHT * importance.bigrams[places].mean()
        taken = {number: slots[number] for number, _ in choice}
        has_news = 1 - np.prod([1 - slot.news for slot in taken.values()])
        cost = sum(
            slot.cost - sum(slot.refunds.get(number, 0) for number in taken)
            for slot in taken.values()
        )
        f_measure = hits / (counts.total() + selection.RECALL_WEIGHT * 9.0)
        return f_measure * (1 + 0.5 * has_news) * np.exp(-cost)

    best = max(
        worth([(slot, pick) for slot, pick in enumerate(picks) if pick >= 0])
        for picks in itertools.product([-1, 0, 1], repeat=5)
    )
    if not judged:  # Pruning cannot foresee a refund, and so may lose more.
        found = selection.select(slots, tokens, importance, Limits())
        assert worth(found) >= 0.98 * best
    monkeypatch.setattr(selection, "PER_BAND", 3**5)  # Nothing is pruned.
    found = selection.select(slots, tokens, importance, Limits(), 0.5)
    assert worth(found) == pytest.approx(best)


WORDS = "the a he it ann said was won not and but who after on monday cnn 5 -- - : ; "
WORDS += "\" ' `` '' ( ) , , . . . ? !"


@settings(max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=40), st.integers(0, 6))
def test_any_tokens_give_parts_of_themselves_in_order(tokens, words):
    document, limits = Document(tokens), Limits(words=words)
    rated = favouring(tokens, "ann won") if tokens else Importance.zeros(0)
    for found in (document.summary(rated, limits, 0.2), document.opening(limits)):
        kept = [i for extract in found for i in extract.tokens]
        assert kept == sorted(set(kept))
        assert bool(kept) == bool(tokens)
