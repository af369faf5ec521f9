import numpy as np
import pytest

from arrays import normal
from text_models import load, with_weights


def convolution(weights, dilation=1):
    sizes = ", ".join("hw"[: weights.ndim - 2])
    dilations = [dilation] * (weights.ndim - 2)
    pads = [taps // 2 * dilation for taps in weights.shape[2:]] * 2
    text = f"""g (float[n, {weights.shape[1]}, {sizes}] x) => (float[] y) {{
        y = Conv<dilations={dilations}, pads={pads}>(x, weights) }}"""
    return load(with_weights(text, weights=weights))


def plain_formula(x, weights, dilation=1):
    axes = tuple(range(2, x.ndim))
    taps = weights.shape[2:]
    padded = np.pad(x.astype(float), [(0, 0), (0, 0), *((t // 2 * dilation,) * 2 for t in taps)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, [(t - 1) * dilation + 1 for t in taps], axes)
    windows = windows[(..., *(slice(None, None, dilation) for _ in taps))]
    return np.einsum("nchk,ock->noh" if len(axes) == 1 else "nchwkl,ockl->nohw", windows, weights)


LINES = [((3,), 1), ((4,), 1), ((5,), 3), ((7,), 2), ((11,), 5), ((1, 7), 1)]
SQUARES = [((3, 3), 1), ((3, 3), 2), ((2, 2), 1), ((2, 3), 2)]


@pytest.mark.parametrize(("taps", "dilation"), LINES + SQUARES)
def test_it_matches_the_formula_at_every_remainder_with_one_compile(taps, dilation):
    weights = normal(24, 17, *taps)
    model = convolution(weights, dilation)
    for length in (*range(8, 14), 41):
        x = normal(2, 17, *(length + axis for axis in range(len(taps))))
        expected = plain_formula(x, weights, dilation)
        np.testing.assert_allclose(model.run({"x": x})["y"], expected, atol=1e-5 * abs(expected).max())
    assert model.stats()["compiles"] == 1


@pytest.mark.parametrize(("channels", "taps"), [(352, 3), (528, 2)])
def test_large_weights_get_smaller_tiles(channels, taps):
    weights, x = normal(channels, channels, taps, taps), normal(1, channels, 3, 5)
    expected = plain_formula(x, weights)
    np.testing.assert_allclose(
        convolution(weights).run({"x": x})["y"], expected, atol=1e-5 * abs(expected).max()
    )


@pytest.mark.parametrize("taps", [(7,), (3, 3)])
@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_nan_and_infinity_stay_where_the_formula_puts_them(taps, special):
    weights, clean = normal(16, 16, *taps), normal(1, 16, *[21] * len(taps))
    model = convolution(weights)
    x = clean.copy()
    x[(0, 3, *[9] * len(taps))] = special
    for call in (x, clean, x):
        np.testing.assert_allclose(model.run({"x": call})["y"], plain_formula(call, weights), atol=1e-3)
