"""Longitude, latitude and periodic inputs."""

import numpy as np
import oracles
import pandas as pd
import pytest
from fits import normal, rmse
from harness import complaint, kernsieve
from kernsieve import Regressor, load
from numpy.testing import assert_allclose
from table_files import answers, columns_file, fit
from test_export import check_model


def places(seed, count):
    """With their points on the unit sphere."""
    points = normal(seed, count, 3)
    points /= np.linalg.norm(points, axis=1)[:, None]
    x, y, z = points.T
    return pd.DataFrame(
        np.degrees([np.arcsin(z), np.arctan2(y, x)]).T, columns=["lat", "lon"]
    ), points


def field(points):
    return np.sin(3 * points[:, 0] + 2 * points[:, 2]) + points[:, 1]


@pytest.mark.parametrize("least_height", [-1, 0.9])
def test_distances_on_a_sphere_are_chords(lab, least_height):
    (frame, points), (new, new_points) = places(0, 600), places(1, 50)
    frame, points = frame[points[:, 2] > least_height], points[points[:, 2] > least_height]
    y, sigma = field(points), 0.7 * np.sqrt(points.var(0).sum() / 2)
    given = {"learner": "interpolation", "sigma": 0.7, "ridge": 1e-3, "sphere": "[lon,lat]"}
    model = fit(lab, columns_file(lab, **frame, y=y), **given)
    gram = oracles.gram("matern12", sigma, points, points) + 1e-3 * np.eye(len(y))
    expected = oracles.gram("matern12", sigma, new_points, points) @ np.linalg.solve(
        gram, y - y.mean()
    )
    found = answers(lab, model, columns_file(lab, lon=new.lon + 720, lat=new.lat))
    assert_allclose(found["prediction"], expected + y.mean(), atol=1e-9)


def test_auto_has_no_seam_and_one_pole(lab):
    (frame, points), (new, new_points) = places(0, 300), places(1, 1000)
    Regressor(sphere=["lon", "lat"]).fit(frame, field(points)).save(path := lab.path(".h5"))
    model = load(path)
    edges = pd.DataFrame({"lat": [10, 10, 90, 90], "lon": [-180, 180, 0, 133]})
    assert_allclose(*model.predict(edges).reshape(2, 2).T, atol=1e-7)
    flat = Regressor().fit(frame, field(points))
    errors = [rmse(own.predict(new), field(new_points)) for own in (model, flat)]
    assert errors[0] < errors[1] / 10


def test_gradients_are_by_the_degree():
    frame, points = places(0, 200)
    frame["hour"] = 24 * np.random.default_rng(1).uniform(size=200)
    given = {
        "sphere": ["lon", "lat"],
        "periodic": {"hour": 24},
        "kernel": "gaussian",
        "ridge": 0.01,
    }
    model = Regressor("interpolation", **given).fit(
        frame, field(points) + np.sin(frame.hour / 3.82)
    )
    rows = frame[:20] * 0.99
    found = np.asarray(model.predict_gradient(rows))
    for k, step in enumerate(1e-4 * np.eye(3)):
        slopes = (model.predict(rows + step) - model.predict(rows - step)) / 2e-4
        assert_allclose(found[:, k], slopes, atol=1e-7)


def test_a_periodic_input_goes_round(lab):
    angle, x = np.random.default_rng(0).uniform(20, 340, 200), normal(1, 200)
    table = columns_file(lab, angle=angle, x=x, y=np.exp(np.cos(np.radians(angle))) + x)
    model = fit(lab, table, periodic="[angle:360]")
    assert "Periodic: angle" in lab.done.stderr
    new = columns_file(lab, angle=[0, 360, -3600, 90, -270], x=np.zeros(5))
    assert_allclose(answers(lab, model, new)["prediction"], [np.e] * 3 + [1, 1], atol=0.01)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("sphere=[lat,lon]", "a latitude lies from -90 to 90; sphere names the longitude first"),
        ("sphere=[lon]", "sphere names two columns"),
        ("sphere=[lon,lon]", "already has another role"),
        ("periodic=[lon]", "as in [angle:360]"),
        ("periodic=[lon:0]", "as in [angle:360]"),
        ("periodic=[lot:360]", "'lot'"),
        ("periodic=[target:360]", "is the target"),
    ],
)
def test_what_cannot_be_meant_is_refused(lab, setting, message):
    frame, points = places(0, 50)
    table = columns_file(lab, **frame, target=field(points))
    assert message in complaint(
        kernsieve("fit", table, "-o", lab.path(), "--set", setting, status=2)
    )


def test_they_are_exported(lab):
    frame, points = places(0, 80)
    x = np.column_stack([frame.lat, 24 * points[:, 0], frame.lon])
    given = {"learner": "greedy", "kernel": "matern52", "sphere": "[x3,x1]", "periodic": "[x2:24]"}
    check_model(lab, x, field(points)[:, None], x[:8] * 0.9, **given)
