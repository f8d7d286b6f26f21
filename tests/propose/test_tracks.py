from harness.projects import predicted, standing
from thermdata.propose.tracks import link


def walking(*xs):
    return predicted(standing(*xs))


def test_identities_hold_through_a_gap_but_not_through_a_cut():
    frames = [walking(100, 400), walking(410, 110), walking(420), walking(130, 430), walking(140, 440)]
    linked = link(frames, [time != 4 for time in range(5)], first_track=5)
    places = [dict(zip(people.tracks.tolist(), people.joints[:, 0, 0].tolist(), strict=True)) for people in linked]
    assert places == [{5: 100, 6: 400}, {5: 110, 6: 410}, {6: 420}, {5: 130, 6: 430}, {7: 140, 8: 440}]
