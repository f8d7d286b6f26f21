"""Small synthetic videos, with their excerpts, re-encodings and stills."""

import av
import cv2
import numpy as np
from PIL import Image


def filmed(seed, frames=150, *, scene=None, moving=True):
    """A warm blob that wanders through a fixed scene, with sensor noise. Takes of one `scene` share a background."""
    random, ground = np.random.default_rng(seed), np.random.default_rng([1, seed if scene is None else scene])
    background = cv2.resize(ground.uniform(40, 130, (6, 8)), (160, 120), interpolation=cv2.INTER_CUBIC)
    turns = random.uniform(0.02, 0.07, (2, 2)) * np.arange(frames)[:, None, None] + random.uniform(0, 6, (2, 2))
    pictures = []
    for x, y in np.sin(turns).mean(axis=2) * (65, 40) + (80, 60):
        picture = background.copy()
        if moving:
            cv2.ellipse(picture, (round(x), round(y)), (6, 16), 0, 0, 360, 220, -1)
        pictures.append((picture + random.normal(0, 3, picture.shape)).clip(0, 255).astype(np.uint8))
    return pictures


def write_video(path, pictures, *, size=None, rate=25, crf=18):
    with av.open(path, "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=rate, options={"crf": str(crf), "preset": "ultrafast"})
        stream.width, stream.height = size = size or pictures[0].shape[::-1]
        for picture in pictures:
            frame = av.VideoFrame.from_ndarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), format="gray")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_stills(folder, pictures, *, size=None, quality=85):
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).resize(size or picture.shape[::-1]).save(folder / f"{number}.jpg", quality=quality)
    return folder
