"""Simulated participants that a fake Prolific sends to a real server."""

import numpy as np

from normstudy.server.simulation.client import SurveyClient
from normstudy.study.schema import load_study


class SimulatedParticipants:
    """Ratings rise with the item's index in study.toml. The fifth fails the attention check."""

    def __init__(self, prolific):
        self.prolific = prolific
        self.rng = np.random.default_rng(0)

    def fill_all_slots(self, server):
        (category,) = load_study("study.toml").categories.values()
        item_count = len(category.items)
        while submission := self.prolific.create_submission():
            with server.create_client() as http:
                rater = SurveyClient(http, submission.participant, submission.entry_url)
                assert rater.start(), rater.page
                ratings = np.linspace(20, 80, item_count) + self.rng.uniform(-20, 20, item_count)
                checks = rater.task["checks"]
                if len(self.prolific.submissions) == 5:
                    checks = dict.fromkeys(checks, 50)
                rater.save(dict(zip(category.items, map(int, ratings), strict=True)) | checks)
                rater.finish()
            self.prolific.complete(submission, rater.code)
