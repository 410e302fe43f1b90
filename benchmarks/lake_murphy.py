"""Compare the probes' results with Lake & Murphy's. Exits with 1 if an exact value differs."""

import sys
from pathlib import Path

import pandas as pd

import normstudy
from tests.support.public_data import DATA
from tests.support.small_models import find_sample_image

DOG = {"dogs": ".67", "cat": ".44", "horse": ".42", "animal": ".38"}
SENSES = {  # in the order of the bundled comparison words
    "She sees the bank.": ".62 .73 .61 .60",
    "She swims toward the bank.": ".48 .51 .74 .63",
    "She deposits it at the bank.": ".55 .66 .51 .53",
    "She has the lead.": ".55 .59 .54 .54",
    "She lifted the lead.": ".53 .54 .58 .59",
    "She scored and took the lead.": ".58 .67 .47 .46",
}
SHARKS = {  # in descending order of probability
    "Sharks are fish but dolphins are _.": {"mammals": ".027", "birds": ".013", "fish": ".010"},
    "Sharks are fish and dolphins are _.": {"birds": ".14"},
}
ANIMALS_PATH = DATA / "probes" / "animal_features.csv"
CLASS_COLUMNS = ("is a bird", "is an insect", "is a mammal", "is a fish")
CLASSES = {column: column.split()[-1] for column in CLASS_COLUMNS}
PLURALS = {"mouse": "mice", "wolf": "wolves", "butterfly": "butterflies"}
PLURALS |= {word: word for word in ("deer", "fish", "salmon", "trout")}
PAPER_BELIEFS = "class 54.8% singular, 77.4% plural, 51.6% changed; parts 0% and 42.1%, of 19"
PAPER_COMBINATION = "7 of 15 in both directions, with GPT-2 XL and their own contrasts"
PHOTOGRAPHS = {"chelsea.png": "tabby", "coffee.png": "espresso", "rocket.jpg": "missile"}


def compare_value(name, actual, expected):
    """Print both values, and return whether `actual` rounds to the paper's string `expected`."""
    is_equal = f"{actual:.{len(expected) - 1}f}" == f"0{expected}"
    print(f"  {name:<48}{actual:7.4f}  paper {expected:<6}{'' if is_equal else 'DIFFERS'}")
    return is_equal


def compare_order(name, actual, expected):
    top_words = list(actual.index[: len(expected)])
    if top_words != list(expected):
        print(f"  {name}: the order DIFFERS, and is {', '.join(top_words)}")
        return [False]
    return [compare_value(f"{name} {word}", actual[word], expected[word]) for word in expected]


def check_exact_values():
    neighbours = normstudy.probe_neighbours("dog").table.set_index("word")["similarity"]
    checks = compare_order("dog:", neighbours, DOG)
    senses = normstudy.probe_senses().table
    for sentence, values in SENSES.items():
        rows = senses[senses["sentence"] == sentence].itertuples()
        for row, value in zip(rows, values.split(), strict=True):
            checks.append(compare_value(f"{sentence} {row.compare}", row.similarity, value))
    beliefs = normstudy.probe_beliefs().table.sort_values("probability", ascending=False)
    for sentence, values in SHARKS.items():
        actual = beliefs[beliefs["sentence"] == sentence].set_index("answer")["probability"]
        checks += compare_order(sentence, actual, values)
    return checks


def to_plural(word):
    return PLURALS.get(word, word + ("es" if word.endswith("ch") else "s"))


def generate_items(test, animal, verbs, answers, correct):
    """Yield a singular and a plural item. The last three arguments each give both forms."""
    subjects = f"{'An' if animal[0] in 'aeiou' else 'A'} {animal}", to_plural(animal).capitalize()
    for form, wording in enumerate(("singular", "plural")):
        sentence = f"{subjects[form]} {verbs[form]} _."
        yield test, animal, wording, sentence, answers[form], correct[form]


def build_animal_items():
    features = pd.read_csv(ANIMALS_PATH, index_col="animal").rename(index=str.lower).astype(bool)
    classes = list(CLASSES.values())
    answers = classes, list(map(to_plural, classes))
    rows = []
    for animal, row in features[~features["is a reptile"]].iterrows():
        (kind,) = (name for column, name in CLASSES.items() if row[column])
        rows += generate_items("class", animal, ("is a", "are"), answers, (kind, to_plural(kind)))
        has_legs = row.filter(regex=r"has \d legs").any()
        if not row[["is a bird", "flies", "has wings"]].any() and has_legs != row["has fins"]:
            part = "legs" if has_legs else "fins"
            parts = ["legs, fins, wings"] * 2
            rows += generate_items("parts", animal, ("has", "have"), parts, [part] * 2)
    return pd.DataFrame(rows, columns=["test", "item", "wording", "sentence", "answers", "correct"])


def print_result(result, paper):
    print(f"\n{result.model}", *result.findings, f"Paper: {paper}", sep="\n  ")


def report_other_results():
    if ANIMALS_PATH.is_file():
        items = build_animal_items()
        print_result(normstudy.probe_beliefs(items), PAPER_BELIEFS)
        print("  Animals for parts:", ", ".join(items.query("test == 'parts'")["item"].unique()))
    else:
        print(f"\nSkipped the animal items: {ANIMALS_PATH} does not exist.")
    print_result(normstudy.probe_combination(), PAPER_COMBINATION)
    photographs = [(find_sample_image(name), target) for name, target in PHOTOGRAPHS.items()]
    images = pd.DataFrame(photographs, columns=["image", "target"])
    labels = normstudy.probe_labels([images, images.assign(target="umbrella")])
    print(f"\n{labels.model}")
    for row in labels.table.itertuples():
        print(f"  {Path(row.image).name}: {row.target} is ranked {row.rank}")
    print('  Paper: median 181 for "umbrella", on their own photographs')


def main():
    print("Values that must match to the paper's digits")
    checks = check_exact_values()
    report_other_results()
    print(f"\n{sum(checks)} of {len(checks)} values match.")
    sys.exit(not all(checks))


if __name__ == "__main__":
    main()
