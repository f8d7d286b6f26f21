from thermdata.support.words import some


def test_names_with_commas_are_set_apart_by_semicolons():
    assert some(list("abcde")) == "a, b, c and 2 more"
    assert some(["a.mp4, frame 0", "b.png"]) == "a.mp4, frame 0; b.png"
