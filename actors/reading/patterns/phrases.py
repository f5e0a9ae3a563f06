"""The kinds of phrase that the rules know, and the form of one language's table of them."""

from enum import Enum, auto

from msgspec import Struct


class Phrase(Enum):
    # Asks. Each is searched in one `Sentence.plain`.

    # A question with no question mark: "should i go ahead".
    UNMARKED_QUESTION = auto()
    # Words that make a question the human's to answer: "you", "shall I".
    ADDRESSED = auto()
    # A question that an explanation puts to itself: "Why did it fail?"
    RHETORICAL = auto()
    # The start of a sentence that answers the question before it: "Because".
    ANSWER = auto()
    # The agent will find something out by itself: "Let me check".
    INQUIRY = auto()
    # Any mention of the human: "you".
    HUMAN = auto()
    # Work is held until the human says yes, picks or supplies something: "Please confirm".
    REQUEST = auto()
    # A looser request, which counts only at the very end of a message: "Over to you".
    DEFERENCE = auto()
    # Words that look like a request and are none, and so are taken out first: "Thanks for your
    # approval", "I don't need your input".
    NOT_ASKING = auto()
    # A sentence that tells the human to do something: "Merge it".
    IMPERATIVE = auto()
    # What the agent will do after that: "and then I'll".
    SEQUEL = auto()
    # Extra work is offered: "If you like, I can".
    OFFER = auto()
    # An offer of nothing in particular: "Let me know if you have questions".
    PLEASANTRY = auto()
    # Wording that marks a question as an extra: "Anything else?"
    OPTIONAL = auto()
    # However politely it is put, a yes to this matters: it is hard to undo, or is the task itself.
    WEIGHTY = auto()

    # Steps. Each is searched in one clause of a sentence.

    # What parts two clauses: ", and then".
    JOINT = auto()
    # The agent names its own next step: "I'll".
    ANNOUNCEMENT = auto()
    # The agent speaks of itself: "I".
    SELF = auto()
    # The step is for right now, whatever else goes on: "Meanwhile".
    IMMEDIATE = auto()
    # The future tense, but no step to take now: "From now on", "I'll wait".
    NO_STEP = auto()
    # The step waits for something to happen: "once the build is through".
    CONDITION = auto()
    # The step may never be needed: "If that fails".
    PROVISO = auto()
    # A promise to tell the human: "I'll report back".
    PROMISE = auto()
    # The same, where only the agent's own work could lead to it: "when I'm done".
    OWN_PROMISE = auto()
    # A step that may be a job that is already running: "I'm building the image".
    UNDER_WAY = auto()

    # Endings. Each is searched in one `Sentence.plain`.

    # A last word that no writer would end on, in any language. This can cause a nudge.
    DANGLING = auto()
    # A last word that few would end on: "is", "with".
    LOOSE_END = auto()
    # A job is said to be running: "in the background".
    BACKGROUND = auto()
    # Something that runs by itself, and so can be waited for: "the build".
    JOB = auto()
    # The agent can't go on without the human: "I don't have access".
    BLOCKED = auto()
    # The agent stops for a reason of its own: "This has run long".
    EXCUSE = auto()
    # The agent says that it stops: "I'll stop here".
    STOPPING = auto()
    # The work is said to be done: "All tests pass".
    REPORT = auto()
    # A sign-off after a change: "Let's see whether that helps".
    FLOURISH = auto()
    # Any account of work in the past tense.
    PAST_WORK = auto()
    # Any hint of work left. It only keeps a stop from being cleared, so it can be broad.
    LEFT_OVER = auto()
    # The agent could not do something: "I was unable to".
    FAILURE = auto()

    # The human's orders. Each is searched in one clause of a prompt, in lower case.

    # A whole clause that says to stop, with nothing that it could be the verb of.
    STOP = auto()
    # A whole clause that forbids more work: "do nothing more".
    NO_MORE_WORK = auto()
    # What may stand beside those without asking for other work: thanks, a reason, a prohibition.
    NO_REQUEST = auto()
    # A stop that only says how far a request goes: "then stop".
    LIMITS_A_REQUEST = auto()
    # A clause that makes the next one conditional: "if the file exists".
    LEADS_INTO = auto()
    # What is to stop is the agent's own doing, as opposed to a server or a job.
    STOP_SOMETHING = auto()


class Language(Struct, frozen=True):
    """A phrase may be left out, and is then never found in this language.

    Patterns are verbose, so a space is written `\\s`. They may hold no repeat without a bound,
    except on a class such as `\\w`, which is given one.
    """

    # A pattern for the language's letters. Text without any is not searched.
    letters: str
    phrases: dict[Phrase, str]
    # A pattern for letters which show that the text is in another language after all.
    foreign_letters: str = ""
    # Other ways to write a letter, as a table for `str.translate` that maps one letter to one.
    variants: dict[int, int] = {}
