import pandas as pd

from normstudy.analysis.data.provenance import get_provenance
from normstudy.workflows.analyze import run_analysis
from normstudy.workflows.collection.tables import collected_ratings
from normstudy.workflows.export import export
from tests.support.studies import RATINGS

DESIGN = """\
calibrators = ["dog"]
[scale]
swap_ends = true
allow_unknown = true
[ethics]
number = "E-17"
contact = "lab@example.org"
"""


def test_procedure_counts_only_real_finishers_and_describes_the_design(survey, cli, tmp_path):
    survey.restart(("raters = 2", "raters = 9\nreliability = 0.85"), append=DESIGN)
    cli("simulate", survey.study_path, database=survey.database_url)
    survey.complete("ann", RATINGS)
    rater, withdrawing_rater = survey.start("bob"), survey.complete("cyd", RATINGS)
    rater.save(RATINGS | {"ant": None})
    rater.finish()
    withdrawing_rater.http.post(f"{withdrawing_rater.path}/withdraw")
    survey.start("dee").save({"ant": None})
    survey.start("eve")

    ratings = collected_ratings(survey.study_path, database=survey.database_url)
    before, _, after = get_provenance(ratings).procedure.partition(
        " The median time for a task was"
    )
    assert before == (
        "2 participants finished 2 tasks online, after giving consent (ethics approval E-17). "
        "In a task, they rated 5 items on one feature, in a random order, using sliders from 0 to "
        "100 with the anchor words at the ends. Calibrator items came first, in a fixed order. "
        "About half saw the ends swapped, and their ratings were reversed. We omitted 1 answer "
        "saying that the word was unknown."
    )
    assert "safely above .85" in after
    assert after.endswith("left unfinished (2) or withdrawn (1).")

    analysis = export(survey.study_path, tmp_path / "shared", database=survey.database_url)
    assert 'Answers of "I don\'t know this word", skipped: 1.' in analysis.notes
    again = run_analysis(tmp_path / "shared", tmp_path / "results", model="none")
    for each in (analysis, again):
        counts = dict(each.flow[["stage", "n"]].to_numpy()[:4])
        assert counts == {"started": 5, "withdrew": 1, "unfinished": 2, "finished": 2}
    pd.testing.assert_frame_equal(again.norms, analysis.norms)
    assert "proportion_known" in again.norms
    assert before in (tmp_path / "shared/dataset_description.json").read_text(encoding="utf-8")
