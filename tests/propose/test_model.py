from dataclasses import replace

import numpy as np
import pytest

from thermdata import Predictions, ThermdataError
from thermdata.propose.model import CheckedModel

IMAGE = np.zeros((60, 80), np.uint8)
PERSON = Predictions.of([10, 10, 30, 50], 20)


class Answering:
    name = "mine"

    def __init__(self, answer):
        self.predict = lambda images, boxes: answer(images)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "one thermdata.Predictions for each image"),
        (PERSON, "one thermdata.Predictions for each image"),
        ([PERSON, PERSON], "one thermdata.Predictions for each image"),
        ([{"keypoints": []}], "one thermdata.Predictions for each image"),
        ([replace(PERSON, joints=np.zeros((1, 26, 2)))], "17 joints"),
        ([Predictions.of([10, 10, 30, 50], np.nan)], "finite"),
        ([Predictions.of([40, 10, 20, 40])], "not a width and a height"),
        ([Predictions.of([0.1, 0.2, 0.5, 0.9])], "not shares"),
        ([Predictions.of([10, 10, 30, 50], scores=87)], "between 0 and 1"),
    ],
)
def test_a_bad_answer_is_refused_with_the_models_name_and_the_cause(answer, cause):
    with pytest.raises(ThermdataError, match=f"^mine .*{cause}"):
        list(CheckedModel(Answering(lambda _: answer)).predict([IMAGE]))


@pytest.mark.parametrize("thing", [object(), Answering, lambda images: [], 7])
def test_what_is_no_model_is_refused(thing):
    with pytest.raises(ThermdataError, match="`name` and a method `predict"):
        CheckedModel(thing)


def test_answers_are_sorted_clipped_and_stripped_of_tracks():
    boxes = [[1, 1, 9, 9], [-5, 10, 30, 70], [2, 2, 8, 8], [90, 0, 99, 9]]
    given = Predictions.of(boxes, 5, 1.03, [0.5, 0.9, 0.1, 1], tracks=4)
    [found] = CheckedModel(Answering(lambda _: iter([given]))).predict([IMAGE])
    assert found == Predictions.of([[0, 10, 30, 60], [1, 1, 9, 9]], 5, 1, [0.9, 0.5])


def test_the_model_gets_rgb_copies_in_batches():
    def scribble(images):
        batches.append([image.shape for image in images])
        for image in images:
            image[:] = 255
        return [Predictions.of()] * len(images)

    batches, colour = [], np.zeros((60, 80, 3), np.uint8)
    assert len(list(CheckedModel(Answering(scribble)).predict([IMAGE, colour] * 10))) == 20
    assert batches == [[(60, 80, 3)] * 16, [(60, 80, 3)] * 4]
    assert not colour.any()
