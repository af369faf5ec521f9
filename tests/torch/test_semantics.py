"""What compiled code must share with eager mode."""

import copy
import gc
import sys
import weakref

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

import rabbet.torch
from jit.own_process import resident_mib
from programs import run_program


def compiled(function, dynamic=None, **options):
    return torch.compile(function, backend="rabbet", fullgraph=True, dynamic=dynamic, options=options)


def check(function, *arguments, fast=None):
    """Compares results, their strides, and what became of the arguments."""
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    assert_close((fast or compiled(function))(*ours), function(*theirs), check_stride=True, equal_nan=True)
    assert_close(ours, theirs)


def test_importing_rabbet_does_not_import_torch():
    run_program(sys.executable, "-c", "import sys, rabbet; sys.exit('torch' in sys.modules)")


def test_dtypes_are_promoted(fallbacks):
    def mix(small, half, flags, scalar):
        return (
            *(small + 1000, small / 2, small * 0.5, small + scalar, half * scalar, half + small, scalar + 1),
            *(flags + flags, flags * 3, flags.sum(), small > 2.5, half == 0.1, small // -3, small % -3),
            torch.where(flags, small, half),
            torch.cat([small, half]),
        )

    small = torch.tensor([-7, 2, 3], dtype=torch.int16)
    half = torch.tensor([0.1, -2, 300], dtype=torch.float16)
    check(mix, small, half, torch.tensor([True, False, True]), torch.tensor(1.5, dtype=torch.float64))
    assert fallbacks() == []


def test_strided_inputs_and_the_strides_of_outputs(fallbacks):
    def function(images, columns, repeated):
        return images.relu(), F.max_pool2d(images, 2), columns * 2, (repeated + 1).t(), (columns + 1)[1:, ::2]

    images = torch.randn(2, 3, 4, 6).contiguous(memory_format=torch.channels_last)
    check(function, images, torch.randn(9, 6)[1:, 2:].t(), torch.randn(4).expand(3, 4))
    assert fallbacks() == []


def test_results_alias_what_they_alias_in_eager_mode():
    def function(x):
        y = x + 1
        return x[1], y, y.t()[1:], x.clone(), x + 1

    x = torch.zeros(3, 4)
    row, y, columns, copied, twin = compiled(function)(x)
    row += 5
    columns += 1
    assert x.sum() == 20
    assert y.tolist() == [[1, 2, 2, 2]] * 3
    assert (copied.sum(), twin.sum()) == (0, 12)


def test_inputs_change_in_place(fallbacks):
    def function(x, y):
        x[:, 1] = y[:, 0]
        y[::2].mul_(3)
        x[x > 1] = 0
        return x.sum() + y

    check(function, torch.randn(5, 3), torch.randn(5, 2))
    assert fallbacks() == []


def test_inputs_that_overlap():
    def function(a, b):
        a.add_(1)
        return b * 2

    ours, theirs = torch.arange(6.0), torch.arange(6.0)
    assert_close(compiled(function)(ours[:4], ours[2:]), function(theirs[:4], theirs[2:]))
    assert_close(ours, theirs)


def test_as_strided_sees_the_memory_of_eager_mode():
    check(lambda x: (x.t() + 1).as_strided((2, 2), (1, 3), 1) * 2, torch.randn(3, 4))


@pytest.mark.parametrize(
    ("function", "bad"),
    [
        (lambda x, i: F.embedding(i, x) + 1, -1),
        (lambda x, i: x[i] + 1, 4),
        (lambda x, i: x.gather(0, i[:, None]), -1),
        (lambda x, i: x.index_add(0, i, x[:2]), 4),
        (lambda x, i: x.long() // i[:, None, None], 0),
    ],
)
def test_a_bad_index_raises_what_eager_mode_raises(function, bad, fallbacks):
    x, fast = torch.randn(4, 3), compiled(function)
    with pytest.raises((IndexError, RuntimeError)) as eager:
        function(x, torch.tensor([1, bad]))
    with pytest.raises(eager.type) as ours:
        fast(x, torch.tensor([1, bad]))
    assert str(ours.value) == str(eager.value)
    check(function, x, torch.tensor([1, 3]), fast=fast)
    assert fallbacks() == []


def test_random_operators_follow_the_seed():
    def function(x):
        return F.dropout(x + torch.rand(8), 0.5) * torch.randn_like(x) + torch.randint(9, (8,))

    x, draws = torch.randn(8), []
    for each in (function, compiled(function)):
        torch.manual_seed(3)
        draws.append([each(x), each(x), torch.rand(1)])
    assert_close(*draws)


def test_an_unmapped_operator_runs_between_parts_and_is_logged(compiled_graphs, monkeypatch, capfd):
    monkeypatch.setenv("RABBET_LOG", "info")
    check(lambda x: torch.fft.rfft(torch.lgamma(x * 2).t()).abs() + x.sum(), torch.rand(4, 4))
    assert len(compiled_graphs[0].models) == 2
    assert (
        "runs in PyTorch: aten._fft_r2c.default, aten.abs.default, aten.lgamma.default"
        in capfd.readouterr().err
    )


def test_what_the_engine_refuses_runs_in_pytorch(fallbacks, capfd):
    """Its coordinates would have one axis too many."""
    check(lambda x, i: x[i, i], torch.randn(3, 3), torch.randint(3, [1] * 11 + [2]))
    assert fallbacks() == ["aten.index.Tensor"]
    assert "13 axes" in capfd.readouterr().err


def test_cond_runs_in_pytorch(fallbacks):
    check(lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)) + 1, torch.randn(4))
    assert fallbacks() == ["cond"]


def test_sizes_stay_symbolic(compiled_graphs):
    def function(x, count):
        rows, columns = x.shape
        steps = torch.arange(rows * columns).view(columns, rows).t() / columns**0.5
        return torch.cat([(x + steps)[: rows // 2], x.new_ones(count, columns)]), rows + count

    fast = compiled(function, dynamic=True)
    for rows, columns, count in [(6, 3, 2), (9, 4, 5), (4, 4, 4), (31, 17, 2)]:
        check(function, torch.randn(rows, columns), count, fast=fast)
    ((model,),) = (graph.models for graph in compiled_graphs)
    assert model.stats()["compiles"] == 1


def test_floats_that_vary(fallbacks):
    def function(x, scale):
        return F.leaky_relu(x * scale, scale)

    fast = compiled(function)
    for scale in (0.5, 0.25, 3.0):
        check(function, torch.randn(5), scale, fast=fast)
    assert fallbacks() == []


def test_sizes_that_depend_on_data_are_slices_of_one_model(compiled_graphs, fallbacks):
    def function(x, count):
        kept = x[x > 0]
        return kept * 2, x.nonzero() + 1, torch.ones(count.max().item()) * kept.sum()

    fast = compiled(function)
    for x in (torch.randn(4, 5), torch.randn(4, 5), torch.zeros(4, 5)):
        count = torch.randint(9, (2,))
        assert_close(fast(x, count), function(x, count))
    ((model,),) = (graph.models for graph in compiled_graphs)
    assert model.stats()["slices"] > 1
    assert fallbacks() == []


def test_assertions_on_data_are_kept():
    def function(x):
        count = x.sum().item()
        torch._check(count < 5)
        return torch.ones(count)

    with pytest.raises(RuntimeError, match="assertion failed"):
        compiled(function)(torch.tensor([3, 4]))


PADDING = torch.arange(5) >= torch.tensor([[5], [3]])
FUTURE = torch.ones(5, 5, dtype=torch.bool).triu(1)


@pytest.mark.parametrize(
    ("settings", "masks"),
    [
        ({"activation": "gelu"}, (None, PADDING)),
        ({"norm_first": True}, (FUTURE, PADDING)),
    ],
)
@torch.no_grad()
def test_the_fast_path_of_an_encoder_layer(settings, masks, fallbacks):
    layer = nn.TransformerEncoderLayer(12, 2, 20, batch_first=True, **settings).eval()
    for parameter in layer.parameters():
        parameter.uniform_(-0.5, 0.5)
    check(layer, torch.randn(2, 5, 12), *masks)
    assert fallbacks() == []


@torch.no_grad()
def test_the_fast_path_of_attention(fallbacks):
    attention = nn.MultiheadAttention(12, 4, batch_first=True).eval()

    def function(x):
        return (
            attention(x, x, x, PADDING),
            attention(x, x, x, attn_mask=FUTURE, average_attn_weights=False),
            attention(x, x, x, need_weights=False)[0],
        )

    check(function, torch.randn(2, 5, 12))
    assert fallbacks() == []


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
        self.head = nn.Sequential(nn.LayerNorm(8), nn.Linear(8, 40), nn.GELU())
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x):
        self.calls += 1
        tokens = self.features(x).flatten(2).transpose(1, 2)[:, None].contiguous()
        return self.head(F.scaled_dot_product_attention(tokens, tokens, tokens, is_causal=True)) * self.calls


def test_gradients_and_buffers_in_training():
    eager, x = Network(), torch.randn(2, 3, 8, 8)
    ours = copy.deepcopy(eager)
    for module, run in ((eager, eager), (ours, compiled(ours, freeze=True))):
        optimizer = torch.optim.SGD(module.parameters(), 0.1)
        for _ in range(2):
            run(x).square().mean().backward()
            optimizer.step()
    assert_close([each.grad for each in ours.parameters()], [each.grad for each in eager.parameters()])
    assert_close(ours.state_dict(), eager.state_dict())


@torch.no_grad()
def test_weights_are_live():
    module, x = nn.Linear(40, 30), torch.randn(2, 40)
    fast = compiled(module)
    fast(x)
    module.weight.data[3] += 1
    assert_close(fast(x), module(x))
    module.weight.data = torch.randn(30, 40)
    module.bias = nn.Parameter(torch.randn(30))
    assert_close(fast(x), module(x))


@torch.no_grad()
def test_each_instance_freezes_its_own_weights(compiled_graphs):
    x = torch.randn(2, 3, 8, 8)
    for _ in range(2):
        module = Network().eval()
        eager, fast = copy.deepcopy(module), compiled(module, freeze=True)
        assert_close([fast(x), fast(x)], [eager(x), eager(x)])
    # Only the image and the buffer that changes are left as inputs.
    assert [len(graph.models[0].inputs) for graph in compiled_graphs] == [2, 2]


@torch.no_grad()
def test_frozen_weights_die_with_their_module(compiled_graphs):
    module = nn.Linear(40, 30)
    compiled(module, freeze=True)(torch.randn(2, 40))
    graph = weakref.ref(compiled_graphs.pop())
    gc.collect()
    assert graph() is rabbet.torch.graphs()[-1]
    del module
    gc.collect()
    assert graph() is None


@pytest.mark.parametrize(
    "change",
    [
        lambda module: module.load_state_dict(nn.Linear(40, 30).state_dict()),
        lambda module: setattr(module.weight, "data", torch.randn(30, 40)),
        lambda module: module.share_memory().weight.data.zero_(),
    ],
    ids=["written", "replaced", "moved"],
)
@torch.no_grad()
def test_a_weight_that_changes_is_frozen_again(change, compiled_graphs):
    module, x = nn.Linear(40, 30), torch.randn(2, 40)
    fast = compiled(module, freeze=True)
    fast(x)
    change(module)
    assert_close([fast(x), fast(x)], [module(x)] * 2)
    assert len(compiled_graphs) == 2


@torch.inference_mode()
def test_weights_that_were_made_in_inference_mode_freeze():
    module = nn.Linear(40, 30)
    check(module, torch.randn(2, 40), fast=compiled(module, freeze=True))


@torch.no_grad()
def test_graphs_of_one_module_share_weights_that_are_equal(compiled_graphs):
    module = nn.Linear(2048, 8192)
    fast = compiled(module, dynamic=False, freeze=True)
    check(module, torch.randn(20, 2048), fast=fast)
    before = resident_mib()
    check(module, torch.randn(30, 2048), fast=fast)
    assert (resident_mib() - before) * 2**20 < module.weight.nbytes / 2
    module.weight.data[5] += 1
    check(module, torch.randn(40, 2048) / 100, fast=fast)
    assert len(compiled_graphs) == 3


def test_graphs_that_differ_in_a_constant_do_not_share_the_disk_cache(compiled_graphs):
    for added in (1, 2, 1):
        torch.compiler.reset()
        check(lambda x, added=added: x + added, torch.randn(3))
        compiled_graphs[-1].models[0].wait()
    assert [graph.models[0].stats()["disk_hits"] for graph in compiled_graphs] == [0, 0, 1]


def test_an_unknown_option_is_refused():
    with pytest.raises(Exception, match=r"unknown options \['frozen'\]"):
        compiled(torch.sin, frozen=True)(torch.ones(2))
