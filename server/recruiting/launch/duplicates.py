"""Detect a study that was already launched from another database.

A renamed, moved or copied study file gets a new database, which has no launch record. The
provider's own list of postings is the only record that every such copy can reach.
"""

import re
import secrets
from collections.abc import Iterator
from urllib.parse import urlsplit

from normstudy.errors import NormstudyError
from normstudy.server.context.tokens import compute_digest
from normstudy.server.recruiting.providers.interface import PostingSummary, RecruitmentProvider
from normstudy.study.schema import Study

_REFERENCE = re.compile(r"normstudy-[0-9a-f]{16}(?:-(?P<pair_digest>[0-9a-f]+))?")


def create_reference(study: Study, previous: str | None = None) -> str:
    """Return a unique name for a posting, which ends in the digest of one of the study's pairs.

    A draft keeps its `previous` name, unless that pair has been edited since.
    """
    if previous and previous.rpartition("-")[2] in _iter_pair_digests(study):
        return previous
    return f"normstudy-{secrets.token_hex(8)}-{next(_iter_pair_digests(study))}"


def validate_not_launched(study: Study, provider: RecruitmentProvider, own_reference: str) -> None:
    """Raise NormstudyError if a posting other than `own_reference` duplicates `study`.

    A duplicate has been published with the same title and a category-feature pair that `study`
    still has, or is open and sends participants to the same `recruit.url`. Naming a posting in
    `recruit.exclude_studies` declares that `study` is a second sample of it.
    """
    pair_digests = set(_iter_pair_digests(study))
    for posting in provider.list_postings():
        if posting.is_draft or posting.reference == own_reference:
            continue
        is_excluded = posting.id in (provider.recruit.exclude_studies or ())
        if not is_excluded and _has_same_content(posting, study.title, pair_digests):
            problem = f'"{posting.title}" was already launched on {provider.name} as {posting.id}'
            alternative = "change its title"
        elif posting.open_url and _strip_query(posting.open_url) == provider.recruit.url:
            problem = (
                f'"{posting.title}" ({posting.id}) is open on {provider.name}, and already sends '
                f"participants to {provider.recruit.url}"
            )
            alternative = "give it another recruit.url, or stop that posting on the service"
        else:
            continue
        raise NormstudyError(
            f"{problem}, but this database has no record of it. Nothing was launched. To continue "
            "that study, use its database: the .sqlite3 file with the study file's earlier name "
            f"or location, or the earlier --database. If this is a separate study, {alternative}."
        )


def _has_same_content(posting: PostingSummary, title: str, pair_digests: set[str]) -> bool:
    reference = _REFERENCE.search(posting.reference)
    if reference is None or posting.title != title:
        return False
    # A reference without a digest leaves only the title to compare.
    return reference["pair_digest"] in (None, *pair_digests)


def _iter_pair_digests(study: Study) -> Iterator[str]:
    """Yield digests that survive every permitted edit, except an amendment of the items.

    They are stored in postings' references, so the hashed text must not change.
    """
    for name, category in study.categories.items():
        items_digest = compute_digest("\n".join(sorted(category.items)))
        for feature in category.features:
            yield compute_digest(f"{name}\n{feature}\n{items_digest}")


def _strip_query(url: str) -> str:
    return urlsplit(url)._replace(query="", fragment="").geturl().rstrip("/")
