"""An explanation of what the page shows at a box, and the one thing to try next."""

from passerby.detection.evidence.result import Explanation, Verdict

_MARK = "If it is not a person, mark it so, and adapt the model."
_ADAPT = "If it is a person, choose the model “thorough”, or adapt the model to this camera."
_MISSES = {
    Verdict.DETECTED: (
        "The detector sees a person here, but not for long enough to follow them, so nobody is shown.",
        "Step a few frames on. If they stay missing, lower the threshold.",
    ),
    Verdict.BELOW_THRESHOLD: (
        "This looks a little like a person, but not enough for your threshold.",
        "If it is one, lower the threshold.",
    ),
    Verdict.MERGED: ("This was taken for part of somebody close by.", _ADAPT),
    Verdict.MOVED: ("This was taken for part of somebody close by.", _ADAPT),
    Verdict.FIXTURE: (
        "The adapted model has learned that what stands here is not a person.",
        "If it is one, choose the model that you started from, and adapt again without that mark.",
    ),
    Verdict.OUT_OF_RANGE: (
        "Nobody of this height is looked for.",
        "Change the shortest or the tallest person, so that this height lies between them.",
    ),
}


def plain_words(why: Explanation, is_shown: bool, is_ignored: bool) -> tuple[str, str]:
    """`is_shown` is whether the page has this very box. A tracked one need not be detected in every frame."""
    if not is_shown:
        return _MISSES.get(why.verdict, ("This does not look like a person to the model.", _ADAPT))
    if is_ignored:
        return "This person is in an ignored area, and so is not counted.", "To count them, move that area."
    if why.verdict == Verdict.DETECTED:
        return (
            "This looks like a person to the model. Orange speaks for that, and blue against.",
            _MARK,
        )
    return (
        "This person is hard to see here, but was found just before or after, and is followed.",
        _MARK,
    )
