import pytest


@pytest.fixture
def random_checkpoint(tmp_path):
    """Saves an untrained model whose output varies with the picture and from cell to cell."""
    import thermdata.propose.ultralytics_setup  # noqa: F401

    # isort: split
    import torch
    from ultralytics.nn.tasks import DetectionModel, PoseModel

    def save(architecture, *, imgsz=128, **settings):
        torch.manual_seed(0)
        task, kind = ("pose", PoseModel) if "pose" in architecture else ("detect", DetectionModel)
        model = kind(architecture, nc=1, verbose=False, **settings)
        model.task = task
        for module in model.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1
                module.weight.data.fill_(0.3)
        with torch.no_grad():
            model.train()(torch.rand(4, settings.get("ch", 3), 128, 128))
        path = tmp_path / "Ann's runs" / architecture.replace(".yaml", ".pt")
        path.parent.mkdir(exist_ok=True)
        torch.save({"model": model.eval(), "train_args": {"imgsz": imgsz, "task": task}}, path)
        return path

    return save
