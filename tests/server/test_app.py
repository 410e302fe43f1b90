import pytest


@pytest.mark.parametrize(
    ("fetch_site", "expected_status"),
    [("same-origin", 200), ("none", 200), ("same-site", 403), ("cross-site", 403)],
)
def test_post_is_accepted_only_from_same_origin(sqlite_survey, fetch_site, expected_status):
    client = sqlite_survey.start("ann")
    response = client.http.post(f"{client.path}/withdraw", headers={"Sec-Fetch-Site": fetch_site})
    assert response.status_code == expected_status
