"""Run inside FiftyOne's process."""


def main(folder):
    import fiftyone as fo

    places = {"data_path": f"{folder}/images/train", "labels_path": f"{folder}/annotations/person_keypoints_train.json"}
    dataset = fo.Dataset.from_dir(dataset_type=fo.types.COCODetectionDataset, **places)
    points = [one.points for one in dataset.first().keypoints.keypoints]
    dataset.delete()
    return points
