"""The face recognisers of opencv-contrib, as peers in the benchmarks.

They run in a subprocess, because opencv-contrib conflicts with the installed OpenCV package.
``PRLIB_PEERS`` is a directory created by
``pip install --no-deps --target DIRECTORY "opencv-contrib-python-headless<5"``.
"""

import os
import pickle
import subprocess
import sys
import time

import numpy as np


def run_opencv_recogniser(kind, train_images, train_labels, test_images, n_components=0):
    """Return (predictions, seconds). See `run_opencv_recogniser_with_distances`."""
    predictions, _, seconds = run_opencv_recogniser_with_distances(
        kind, train_images, train_labels, test_images, n_components
    )
    return predictions, seconds


def run_opencv_recogniser_with_distances(
    kind, train_images, train_labels, test_images, n_components=0
):
    """Fit an OpenCV recogniser and predict, on one thread.

    Args:
        kind: ``"eigen"``, ``"fisher"`` or ``"lbph"``.
        train_images: `uint8` array of shape (n_train, h, w).
        train_labels: Array of shape (n_train,).
        test_images: `uint8` array of shape (n_test, h, w).
        n_components: Subspace dimension, or 0 for OpenCV's default. LBPH ignores it.

    Returns:
        The predicted labels, each test image's distance to its nearest training image, and the
        CPU time of fitting and predicting in seconds.
    """
    peer_directory = os.environ.get("PRLIB_PEERS")
    if not peer_directory:
        raise SystemExit("Set PRLIB_PEERS to a directory with opencv-contrib-python-headless.")
    classes, class_indices = np.unique(train_labels, return_inverse=True)
    process = subprocess.run(
        [sys.executable, "-P", __file__],
        input=pickle.dumps((kind, train_images, class_indices, test_images, n_components)),
        env=os.environ | {"PYTHONPATH": peer_directory, "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    matches, seconds = pickle.loads(process.stdout)
    predicted_indices, distances = np.reshape(matches, (-1, 2)).T
    return classes[predicted_indices.astype(int)], distances, seconds


def _fit_and_predict(kind, train_images, class_indices, test_images, n_components):
    import cv2

    cv2.setNumThreads(1)
    model_factories = {
        "eigen": lambda: cv2.face.EigenFaceRecognizer.create(n_components),
        "fisher": lambda: cv2.face.FisherFaceRecognizer.create(n_components),
        "lbph": lambda: cv2.face.LBPHFaceRecognizer.create(radius=2, grid_x=4, grid_y=4),
    }
    model = model_factories[kind]()
    start_time = time.process_time()
    model.train(list(train_images), class_indices.astype(np.int32))
    matches = [model.predict(image) for image in test_images]
    return matches, time.process_time() - start_time


if __name__ == "__main__":
    arguments = pickle.load(sys.stdin.buffer)
    sys.stdout.buffer.write(pickle.dumps(_fit_and_predict(*arguments)))
