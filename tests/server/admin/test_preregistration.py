"""Write a preregistration in a lab's pages."""

import re

from normstudy.server.lab.studies.definition import Definition
from tests.support.studies import STUDY

PATH = "/admin/studies/test"


def test_paragraph_has_the_exclusion_rules_and_is_hidden_after_an_edit(site):
    study = site.create_study(site.owner, STUDY + "[exclusions]\nmin_trial_ms = 321")
    site.owner.submit(f"{PATH}/preregistration").raise_for_status()
    site.run_jobs()
    link = re.search(r'href="([^"]*preregistration.txt)"', site.owner.get(f"{PATH}/results").text)
    assert "under 321 ms" in site.owner.get(link[1]).text
    study.save(Definition(STUDY), study.get_version().id, site.owner.member_id)
    assert link[1] not in site.owner.get(f"{PATH}/results").text
