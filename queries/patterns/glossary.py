"""The parser's labels in plain words."""

PARTS_OF_SPEECH = {
    "NOUN": "a noun",
    "PROPN": "a name",
    "VERB": "a verb",
    "AUX": "a helping verb: is, has, will",
    "ADJ": "an adjective",
    "ADV": "an adverb",
    "ADP": "a preposition",
    "DET": "a determiner: the, a, this",
    "PRON": "a pronoun",
    "CCONJ": "a word that coordinates: and, or, but",
    "SCONJ": "a word that opens a clause: if, because, that",
    "PART": "a particle: to, not, 's",
    "NUM": "a number",
    "PUNCT": "punctuation",
    "SYM": "a symbol",
    "INTJ": "an interjection",
    "SPACE": "a line break or other white space",
    "X": "none of the others",
}
# The relations of spaCy's English pipelines. Each completes "A word is ... its head". Its example brackets that word.
RELATIONS = {
    "acl": ("the verb of a clause that describes", "a plan to [leave]"),
    "acomp": ("the adjective that completes", "it is [clear]"),
    "advcl": ("the verb of a side clause of", "I left because it [rained]"),
    "advmod": ("an adverb on", "[too] late"),
    "agent": ("the “by” of the passive", "taken [by] them"),
    "amod": ("an adjective on", "a [red] door"),
    "appos": ("another name for", "Ann, my [sister]"),
    "attr": ("the noun that completes", "she is a [doctor]"),
    "aux": ("a helping verb or “to” of", "I [do] like it"),
    "auxpass": ("the passive's helping verb of", "it [was] taken"),
    "case": ("the possessive mark of", "Ann['s] book"),
    "cc": ("the “and” or “or” after", "cats [and] dogs"),
    "ccomp": ("the verb of a reported clause of", "she said it [works]"),
    "compound": ("the first part of a compound with", "[phone] book"),
    "conj": ("listed together with", "cats and [dogs]"),
    "csubj": ("the verb of a clause that is the subject of", "what she [said] matters"),
    "csubjpass": ("the verb of a clause that is the passive subject of", "what she [said] was noted"),
    "dative": ("the receiver of", "give [her] a book"),
    "dep": ("attached in some other way to", "a line break"),
    "det": ("the determiner of", "[the] door"),
    "dobj": ("the object of", "open the [door]"),
    "expl": ("the “there” of", "[there] is a way"),
    "intj": ("an interjection with", "[well], I agree"),
    "mark": ("the word that opens the clause of", "[if] it rains"),
    "meta": ("an insertion near", "I agree ([applause])"),
    "neg": ("the negation of", "do [not] go"),
    "nmod": ("a noun or symbol on", "[$] 5"),
    "npadvmod": ("a noun used as an adverb on", "we left [today]"),
    "nsubj": ("the subject of", "[she] left"),
    "nsubjpass": ("the passive subject of", "[it] was taken"),
    "nummod": ("the number of", "[three] cats"),
    "oprd": ("what the object becomes through", "call it [art]"),
    "parataxis": ("the verb of an aside beside", "it works, I [think]"),
    "pcomp": ("the clause that completes the preposition", "after [leaving]"),
    "pobj": ("the object of the preposition", "on the [table]"),
    "poss": ("the owner of", "[my] book"),
    "preconj": ("the “both” or “either” before", "[both] cats and dogs"),
    "predet": ("the word before the determiner of", "[all] the time"),
    "prep": ("a preposition on", "depend [on] it"),
    "prt": ("the particle of", "give [up]"),
    "punct": ("punctuation with", "we left[.]"),
    "quantmod": ("a word that qualifies the number", "[about] ten"),
    "relcl": ("the verb of a relative clause on", "the book that I [read]"),
    "xcomp": ("the verb that completes", "I want to [go]"),
}


def role(relation: str) -> str:
    """What a word is to its head: `the subject of`."""
    return RELATIONS[relation][0] if relation in RELATIONS else f"the {relation} of"


def meaning(label: str) -> str | None:
    """Explain a part of speech or a relation, or give None for a label that is not known."""
    if label in RELATIONS:
        return f"{label}: {role(label)} its head, as in “{RELATIONS[label][1]}”"
    return f"{label}: {PARTS_OF_SPEECH[label]}" if label in PARTS_OF_SPEECH else None
