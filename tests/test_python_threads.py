"""A fit beside other threads and signals."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernsieve import Regressor
from threadpoolctl import threadpool_info

X = np.random.default_rng(0).normal(size=(200_000, 8))
Y = np.sin(X).sum(axis=1)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_ctrl_c_from_another_thread_stops_it(method):
    """The other thread can only send it if the GIL is free."""
    model = Regressor("klms", sigma=2).fit(X[:50], Y[:50])
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(model, method)(X, Y)
    assert model.size_ == 50 if method == "fit" else 50 <= model.size_ < len(Y)
    assert np.isfinite(model.partial_fit(X[:9], Y[:9]).predict(X[:9])).all()


def test_a_handler_that_uses_the_model_in_mid_lesson_gets_an_exception():
    model = Regressor("klms", sigma=2).fit(X[:50], Y[:50])
    signal.signal(signal.SIGALRM, lambda *_: model.predict(X[:1]))
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    with pytest.raises(RuntimeError, match="middle of learning"):
        model.partial_fit(X, Y)


def test_threads_share_a_model_and_leave_blas_alone():
    before = threadpool_info()
    model = Regressor("klms", sigma=2).partial_fit(X[:1], Y[:1])

    def use(start):
        for row in range(start, start + 300):
            model.partial_fit(X[row : row + 1], Y[row : row + 1]).predict(X[:50])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(1, 1201, 300)))
    assert model.size_ == 1201
    assert threadpool_info() == before


def test_n_jobs_changes_no_bit_and_leaves_no_thread():
    before = len(os.listdir("/proc/self/task"))
    models = [Regressor("greedy", max_steps=99, n_jobs=count) for count in (1, 3, -1, None)]
    answers = {model.fit(X[:20000], Y[:20000]).predict(X[:5000]).tobytes() for model in models}
    assert len(answers) == 1
    assert len(os.listdir("/proc/self/task")) <= before
    with pytest.raises(ValueError, match="n_jobs"):
        Regressor(n_jobs=0).fit(X[:9], Y[:9])


def test_threads_share_the_factor_for_error_bars_and_learning_renews_it():
    settings = {"sigma": 3, "window": 200, "scale": "none"}
    model = Regressor("window_krls", **settings).partial_fit(X[:300], Y[:300])
    for end in 300, 310:
        fresh = Regressor("window_krls", **settings).partial_fit(X[:300], Y[:300])
        if end > 300:
            model.partial_fit(X[300:end], Y[300:end])
            fresh.partial_fit(X[300:end], Y[300:end])
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(lambda x: model.predict(x[None], return_std=True)[1][0], X[-40:])
        assert list(found) == [fresh.predict(x[None], return_std=True)[1][0] for x in X[-40:]]
