"""Reword the messages that a lab shares with the command line, for members who have no terminal."""

import re

_OWNER = "Ask the lab's owner"
# In order, since the later patterns are parts of the earlier ones.
_REPLACEMENTS = {
    r"PROLIFIC_TOKEN is not set\..*": (
        f"The lab is not connected to Prolific. {_OWNER} to set PROLIFIC_TOKEN on the server."
    ),
    r"Check that PROLIFIC_TOKEN": f"{_OWNER} to check that the server's PROLIFIC_TOKEN",
    r"Set (AWS_ACCESS_KEY_ID .*) to use MTurk": (
        rf"The lab is not connected to MTurk. {_OWNER} to set \1 on the server"
    ),
    r"recruit\.url must be a public https:// URL, got (\S+)\.": (
        rf"Participants cannot reach \1. {_OWNER} to give the lab a public https:// address."
    ),
    r"Start `normstudy serve` there": f"{_OWNER} to check the lab's address",
    r"Restart `normstudy serve` there.*": f"Try again. {_OWNER} if this persists.",
    r"wording\.consent still has the built-in text\..*": (
        "The consent page still has the built-in text. Replace it, under Edit, with the one that "
        "your ethics board approved."
    ),
    r"Run `normstudy launch` first": "Launch it on its Overview first",
    r"Run `normstudy simulate` (first|again)": "Run a pilot",
    r" For simulated raters, add --simulated\.": "",
    r"Retry when the other normstudy command exits": "Another launch or payment is under way",
    r"but this database has no record of it(.*) To continue .* If this is a separate study": (
        r"by another study\1 If this is a separate study"
    ),
    r"open fewer slots with --pilot": "try it on a few participants first",
    r"--pilot, min_raters or": "the number of slots, of raters, or",
    r"--resend needs --bonus, with": "To send bonuses again, give",
    r" on posting \S+ Keep the server running": "",
    r"^--compare ": "The file ",
    r"^--by ": "“Norms for each group of” ",
    r"recruit\.budget: (\S+) does": r"The study's budget of \1 does",
    r"(^|(?<=\. ))recruit\.budget": "The study's budget",
    r"recruit\.(budget|reward|minutes)\b": r"the study's \1",
    r"than replacements allows": "than may be replaced",
}


def reword_message(message: str) -> str:
    """Return `message` without commands, options and keys that a lab's pages do not show."""
    for pattern, replacement in _REPLACEMENTS.items():
        message = re.sub(pattern, replacement, message)
    return message
