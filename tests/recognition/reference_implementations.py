"""Literal implementations of the published methods, in pixel space and independent of prlib.

`X` holds the training samples as rows, and the labels `y` are consecutive integers from 0.
"""

import numpy as np
from numpy.linalg import inv, norm
from scipy.linalg import eig, eigh
from sklearn.decomposition import PCA


def normalise_rows(X):
    return X / norm(X, axis=-1, keepdims=True)


def compute_scatter_matrices(X, y):
    """Return the between-class and the within-class scatter matrix."""
    feature_count = X.shape[1]
    between = np.zeros((feature_count, feature_count))
    within = np.zeros((feature_count, feature_count))
    for label in np.unique(y):
        class_samples = X[y == label]
        mean_offset = class_samples.mean(axis=0) - X.mean(axis=0)
        deviations = class_samples - class_samples.mean(axis=0)
        between += len(class_samples) * np.outer(mean_offset, mean_offset)
        within += deviations.T @ deviations
    return between, within


def compute_ridge(X, y, regularisation):
    _, within = compute_scatter_matrices(X, y)
    return regularisation * np.trace(within) / (len(X) - len(set(y)))


def compute_regularised_lda_axes(X, y, ridge):
    between, within = compute_scatter_matrices(X, y)
    _, eigenvectors = eigh(between, within + ridge * np.eye(len(within)))
    return eigenvectors.T[::-1][: y.max()]


def compute_pca_lda_axes(X, y):
    component_count = min(len(X) - len(set(y)), X.shape[1])
    pca_axes = PCA(component_count, svd_solver="full").fit(X).components_
    return normalise_rows(compute_regularised_lda_axes(X @ pca_axes.T, y, ridge=0) @ pca_axes)


def compute_pseudo_inverse_lda_axes(X, y):
    between, within = compute_scatter_matrices(X, y)
    eigenvalues, eigenvectors = eig(np.linalg.pinv(within, rcond=1e-10, hermitian=True) @ between)
    return normalise_rows(eigenvectors.real.T[np.argsort(-eigenvalues.real)][: y.max()])


def compute_direct_lda_axes(X, y, ridge):
    between, within = compute_scatter_matrices(X, y)
    axis_count = y.max()
    eigenvalues, eigenvectors = eigh(between)
    whitening = eigenvectors[:, -axis_count:] / np.sqrt(eigenvalues[-axis_count:])
    regularised_within = within + ridge * np.eye(len(within))
    within_eigenvalues, rotation = eigh(whitening.T @ regularised_within @ whitening)
    return np.diag(within_eigenvalues**-0.5) @ rotation.T @ whitening.T


def compute_class_distances(axes, X, y, probe):
    """Return the distance along `axes` from `probe` to the nearest sample of each class."""
    distances = norm((X - probe) @ axes.T, axis=1)
    return np.array([distances[y == label].min() for label in np.unique(y)])


def compute_class_residuals(X, y, probe, coefficients):
    return np.array(
        [norm(probe - coefficients[y == label] @ X[y == label]) for label in np.unique(y)]
    )


def compute_nearest_subspace_residuals(X, y, probe):
    residuals = []
    for label in np.unique(y):
        _, squared_residuals, _, _ = np.linalg.lstsq(X[y == label].T, normalise_rows(probe))
        residuals.append(squared_residuals[0] ** 0.5)
    return np.array(residuals)


def compute_crc_residuals(X, y, probe, mu):
    X = normalise_rows(X)
    probe = normalise_rows(probe)
    coefficients = inv(X @ X.T + mu * np.eye(len(X))) @ X @ probe
    coefficient_norms = [norm(coefficients[y == label]) for label in np.unique(y)]
    return compute_class_residuals(X, y, probe, coefficients) / coefficient_norms


def compute_tptsr_residuals(X, y, probes, neighbour_count, mu):
    """Return for each probe a dict of the residual of each class that phase 1 selects."""
    X = normalise_rows(X)
    ridge_operator = inv(X @ X.T + mu * np.eye(len(X))) @ X
    results = []
    for probe in normalise_rows(probes):
        a = ridge_operator @ probe
        errors = [norm(probe - a[i] * X[i]) ** 2 for i in range(len(X))]
        selected = np.argsort(errors)[:neighbour_count]
        Z = X[selected]
        labels = y[selected]
        b = inv(Z @ Z.T + mu * np.eye(neighbour_count)) @ Z @ probe
        results.append(
            {label: norm(probe - b[labels == label] @ Z[labels == label]) for label in set(labels)}
        )
    return results
