"""The `probe` commands."""

from collections.abc import Callable
from typing import Any

import click

import normstudy
from normstudy.analysis import probes
from normstudy.cli.options import INPUT_FILE, INPUT_PATH, OUTPUT_FILE
from normstudy.cli.output.probe import run_probe

Command = Callable[..., None]

items_argument = click.argument("items", required=False, type=INPUT_FILE)


def _add_common_options(default_model: str, model_help: str) -> Callable[[Command], Command]:
    model = click.option("--model", default=default_model, show_default=True, help=model_help)
    out = click.option("--out", type=OUTPUT_FILE, help="A CSV file to write all values to.")
    return lambda command: model(out(command))


@click.group()
def probe() -> None:
    """Test what a model knows about words, after Lake & Murphy.

    A model is a Hugging Face name or directory or, for some probes, word vectors. Items are CSV,
    TSV or Excel files.
    """


@probe.command()
@click.argument("word")
@_add_common_options(probes.BERT, "Word vectors, or a text model for its input embeddings.")
@click.option(
    "--count",
    type=click.IntRange(min=1),
    default=probes.NEIGHBOUR_COUNT,
    show_default=True,
    help="How many words to list.",
)
def neighbours(**options: Any) -> None:
    """List the words nearest to WORD, by cosine.

    \b
    Example:
      normstudy probe neighbours dog --model vectors.txt --out dog.csv
    """
    run_probe(normstudy.probe_neighbours, **options)


@probe.command()
@items_argument
@_add_common_options(probes.BERT, "Any text model.")
@click.option("--layer", type=int, default=-1, help="0 is the embeddings. Without it, the top.")
def senses(**options: Any) -> None:
    """Compare a word in a sentence with other words.

    Without ITEMS, the paper's "bank" and "lead". A file looks like this:

    \b
      word,sentence,frame,compare
      bank,She swims toward the bank.,She sees the _.,"treasury, shore"
    """
    run_probe(normstudy.probe_senses, **options)


@probe.command()
@click.argument("pairs", nargs=-1, required=True, type=INPUT_FILE)
@_add_common_options(probes.SENTENCE_ENCODER, "Word vectors, or a text encoder.")
@click.option("--layer", type=int, help="Of a BERT-like model; 0 is the embeddings.")
@click.option(
    "--columns",
    metavar="WORD,WORD,RATING",
    default="",
    help="By column name or number, for a file with more than those three.",
)
def similarity(**options: Any) -> None:
    """Correlate cosines with people's similarity ratings.

    Each row of PAIRS has two words and a rating. Column names are optional.

    \b
    Example:
      normstudy probe similarity simlex.txt men.txt --model vectors.txt --out scores.csv
    """
    run_probe(normstudy.probe_similarity, **options)


@probe.command()
@items_argument
@_add_common_options(probes.GPT2, "A causal language model.")
def combination(**options: Any) -> None:
    """Test whether a property is likeliest after the correct phrase.

    Without ITEMS, the paper's 15 phrases. A file looks like this, and may omit the context:

    \b
      phrase,property,alternatives,context
      Empty stores,lose money.,"Crowded stores, Stores",The town has a mall.
    """
    run_probe(normstudy.probe_combination, **options)


@probe.command()
@items_argument
@_add_common_options(probes.BERT, "A masked or a causal language model.")
def beliefs(**options: Any) -> None:
    """Score cloze answers, and their consistency when reworded.

    Without ITEMS, a set about animals. A file needs the columns sentence and answers. Rows with
    the same item are wordings of one question:

    \b
      item,sentence,answers,correct
      squirrel,A squirrel is a _.,"bird, mammal",mammal
      squirrel,Squirrels are _.,"birds, mammals",mammals
    """
    run_probe(normstudy.probe_beliefs, **options)


@probe.command()
@click.argument("images", nargs=-1, required=True, type=INPUT_PATH)
@click.option("--target", default="", help="The label to look for, or several with commas.")
@_add_common_options(probes.RESNET, "An image classifier or a captioning model.")
def labels(**options: Any) -> None:
    """Rank a label for each image, or look for it in a caption.

    IMAGES are files, directories, or a table with the columns image and target.

    \b
    Example:
      normstudy probe labels photos/ --target umbrella --out ranks.csv
    """
    run_probe(normstudy.probe_labels, **options)
