import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from thermdata.support.errors import ThermdataError
from thermdata.train import LOSSES, Loss, Settings


@pytest.mark.parametrize(
    ("text", "loss"),
    [
        *zip(
            LOSSES[:5], [Loss(oks=1), Loss(l1=1), Loss(l2=1), Loss(oks=0.2, l1=0.8), Loss(oks=0.2, l2=0.8)], strict=True
        ),
        ("oks+scaled_l1", Loss(oks=0.2, scaled_l1=0.8)),
        (" OKS + L1 ", Loss(oks=0.2, l1=0.8)),
        ("0.5*oks+0.5*l1", Loss(oks=0.5, l1=0.5)),
        ("2 * l2 + .25*l1 + 0*oks", Loss(l1=0.25, l2=2)),
    ],
)
def test_reads_a_loss(text, loss):
    assert Loss.parse(text) == loss


@pytest.mark.parametrize(
    "text", ["", "l3", "oks+", "-1*l1", "0*oks", "nan*l1", "l1+oks", "0.5*oks+l1", "1*l1+2*l1", "0,5*l1", "1 2*l1"]
)
def test_refuses_what_is_no_loss_or_could_mean_two(text):
    with pytest.raises(ThermdataError, match="is not a loss"):
        Loss.parse(text)


def test_settings_survive_json():
    settings = Settings(loss="l2", epochs=3, imgsz=96, batch=2, seed=7, learning_rate=1e-3)
    assert Settings(**json.loads(json.dumps(asdict(settings)))) == settings


@pytest.mark.parametrize(
    "wrong",
    [
        {"loss": "huber"},
        {"augmentation": "heavy"},
        {"epochs": 0},
        {"epochs": 1.5},
        {"imgsz": 32},
        {"imgsz": 100},
        {"batch": -1},
        {"seed": -1},
        {"learning_rate": 0},
        {"learning_rate": float("nan")},
    ],
)
def test_settings_check_themselves(wrong):
    with pytest.raises(ThermdataError, match=next(iter(wrong))):
        Settings(**wrong)


def test_the_package_imports_without_torch():
    code = "import sys, thermdata.train; assert not {'torch', 'ultralytics'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
