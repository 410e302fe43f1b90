from normstudy.analysis.stats.resampling import serialize_seed_v1


def test_seed_serialization_matches_release_0_1_0():
    serialized = serialize_seed_v1(2022, "split-half", "niño's", "size")
    assert serialized == """(2022, 'split-half', "niño's", 'size')"""
