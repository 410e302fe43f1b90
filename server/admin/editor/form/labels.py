"""What the form calls the keys of a study file. Any other key is labelled with its own name.

A key is named by its section, without the name of a feature, category or question.
"""

from typing import Any

_SELECTION_HINT = 'One reply on each line, or a range: "18 to 35", "18 or more" or "up to 35".'
_MARKDOWN_HINT = "**bold** and lists work. A line with only --- starts a new page."

# The label and hint of the keys that are always shown, in the form's order.
COMMON: dict[str, tuple[str, str]] = {
    "title": ("Title", "Participants see it."),
    "raters": ("Raters", "How many people rate each item on each feature."),
    "layout": ("Layout", ""),
    "attention_checks": ("Attention checks", "Rows that ask for a given answer, from 0 to 10."),
    "categories.items": (
        "Items",
        "Paste one on each line, or paste columns from a spreadsheet with their names: item, and "
        "any of text, picture, audio, video, text2 and list. Other columns go in the results.",
    ),
    "categories.noun": ("One item is a", 'As in "Where does each word belong on this scale?"'),
    "categories.features": ("Rate them on", ""),
    "features.low": ("Low end", 'Such as "small". Synonyms go on further lines.'),
    "features.high": ("High end", 'Such as "large".'),
    "features.question": ("Question", "Leave it empty for the standard question."),
    "features.instructions": (
        "Instructions",
        f"Optional. {_MARKDOWN_HINT}",
    ),
    "scale.kind": ("Kind of scale", ""),
    "scale.minimum": ("Lowest value", ""),
    "scale.maximum": ("Highest value", ""),
    "scale.tuple_size": ("Items on each screen", ""),
    "scale.rounds": ("Times that each item is shown", ""),
    "scale.allow_unknown": ('Offer "I don\u2019t know this word"', ""),
    "wording.consent": (
        "Consent text",
        "Use the text that your ethics board approved. An empty line starts a paragraph.",
    ),
    "wording.debriefing": ("Debriefing", "Shown on the last page."),
    "wording.language": ("Language", 'A code such as "en". For "es", the texts are translated.'),
    "ethics.number": ("Ethics approval number", "Shown below the consent text."),
    "ethics.contact": ("Contact for participants", "A name and an email address."),
    "questions.text": ("Question text", ""),
    "questions.options": ("Options", "One on each line. Leave it empty for a typed reply."),
    "questions.kind": ("A typed reply is", ""),
    "questions.required": ("Required", "A required question comes before the task, others after."),
    "exclusions.preset": ("Built-in rules", ""),
    "exclusions.max_failed_checks": ("Most failed attention checks", ""),
    "exclusions.max_unknown": ("Highest proportion of unknown items", ""),
    "exclusions.replies": ("Accepted replies to", _SELECTION_HINT),
    "recruit.service": ("Recruit through", ""),
    "recruit.reward": ("Reward", "For each participant, in your account\u2019s currency."),
    "recruit.minutes": ("Minutes", "The duration to advertise."),
    "recruit.budget": ("Budget", "The most that the study may spend, fees included."),
    "recruit.languages": ("Fluent in", "One language on each line, such as English."),
    "recruit.countries": ("Living in", "One country on each line."),
    "recruit.id_parameter": ("Name of the id in the link", "As your participant pool sends it."),
}
# Those under "Advanced" whose name does not explain them.
ADVANCED: dict[str, tuple[str, str]] = {
    "reliability": ("Stop early at a reliability of", "Such as 0.9. Raters is then the maximum."),
    "min_raters": ("Fewest raters before stopping early", ""),
    "replacements": ("Replacements", "The most extra raters for a list, to replace excluded ones."),
    "tasks_per_rater": ("Lists for each participant", "The most that one person may rate."),
    "time_limit": ("Time limit in minutes", "After it, an unfinished task goes to someone else."),
    "comment_box": ("Ask for a comment at the end", ""),
    "seed": ("Random seed", "Another number deals the items into other lists."),
    "categories.features_together": ("One participant rates", ""),
    "categories.list_size": ("Items in a list", "A longer pool is split into lists of this size."),
    "categories.calibrators": ("Calibrators", "Items that open every list, one on each line."),
    "categories.controls": ("Control items for", 'Items with a known value, such as "ant = 1.5".'),
    "categories.practice": ("Practice items", "Shown first, and not analyzed."),
    "categories.repeats": ("Repeated items", "How many are shown twice, for retest reliability."),
    "scale.swap_ends": ("Swap the ends for half of the raters", ""),
    "scale.labels": ("Labels of points", 'One on each line, such as "4 = neutral".'),
    "wording.question": ("Question", "For each feature without its own."),
    "wording.instructions": ("Instructions", f"For each feature without its own. {_MARKDOWN_HINT}"),
    "questions.minimum": ("Lowest valid number", ""),
    "questions.maximum": ("Highest valid number", ""),
    "questions.eligible": ("Admit only", f"Others are screened out. {_SELECTION_HINT}"),
    "questions.audio": ("Sound to play", "The name of a file that you upload under Files."),
    "exclusions.min_median_ms": ("Shortest median response time", ""),
    "exclusions.min_trial_ms": ("Shortest trial", ""),
    "exclusions.max_trial_ms": ("Longest trial", ""),
    "exclusions.max_same_answer": ("Highest proportion of one answer", ""),
    "exclusions.min_control_r": ("Lowest correlation with control items", ""),
    "exclusions.min_agreement": ("Lowest correlation with other raters", ""),
    "recruit.description": ("Advertisement", "What participants read before they accept."),
    "recruit.completion_url": ("Completion link", "Where to send a participant who has finished."),
    "recruit.return_url": ("Return link", "Where to send a participant who cannot take part."),
    "recruit.age": ("Age", 'A range: "18 to 35", "18 or more" or "up to 35".'),
    "recruit.device": ("Devices", "Any of desktop, tablet and mobile, one on each line."),
    "recruit.min_approval_rate": ("Lowest approval rate", "A percentage."),
    "recruit.min_approved": ("Fewest approved submissions", ""),
    "recruit.exclude_studies": ("Exclude those who took", "Prolific\u2019s study ids, one a line."),
    "recruit.filters": ("Other filters", 'By Prolific\u2019s id: { handedness = ["Left-handed"] }'),
    "recruit.sandbox": ("Use the sandbox, which pays nobody", ""),
}
OPTIONS: dict[str, dict[Any, str]] = {
    "layout": {"list": "All items in one list", "single": "One item at a time"},
    "categories.features_together": {
        False: "One feature",
        True: "All features, side by side",
        "in_turn": "All features, one after another",
    },
    "scale.kind": {
        "slider": "Slider",
        "likert": "Numbered buttons (Likert)",
        "number": "Typed number",
        "best_worst": "Best-worst choice",
    },
    "questions.kind": {"text": "Text", "number": "A number"},
    "exclusions.preset": {
        "standard": "Standard",
        "grand2022": "As in Grand et al. (2022)",
        "none": "None",
    },
    "recruit.service": {
        None: "A link that I share myself",
        "prolific": "Prolific",
        "mturk": "Amazon Mechanical Turk",
        "link": "A participant pool, such as SONA",
    },
}
PROSE_KEYS = {"features.instructions", "wording.debriefing", "recruit.description"}
