"""The pages that --html writes, used in Chromium."""

import json
import re
from pathlib import Path

import onnx
import pytest

from cli.chromium import evaluate
from text_models import parse

NAME = """</script><!--<script><img src=x onerror="document.title='owned'">&amp; \\ \N{SNOWMAN} ${1} @page@"""

# Three slices: a product that NonZero cuts, a Loop, and its body.
MODEL = """g (float[m, 64] x, float[n, 64] bias, float[64, 64] w) => (float[] total) <int64 steps = {3}> {
    shifted = Add(x, bias)
    p = MatMul(shifted, w)
    q = Gemm<transA = 1>(p, p)
    found = NonZero(q)
    places = Cast<to = 1>(found)
    total = Loop<body = step (int64 i, bool go, float[] a) => (bool on, float[] b) {
        on = Identity(go)
        b = Sqrt(a)
    }>(steps, "", places)
}"""

HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const tip = () => texts("#tip:not([hidden]) :is(b, li)");
/** Points at a place in a chart, given as shares of its two axes. Says whether it is painted in colour. */
function point(canvas, type, across, up) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const [x, y] = [72 + across * (width - 80), 8 + (1 - up) * (height - 30)];
  canvas.dispatchEvent(new PointerEvent(type, { clientX: left + x, clientY: top + y }));
  const pixel = new OffscreenCanvas(1, 1).getContext("2d");
  pixel.drawImage(canvas, -Math.round(x), -Math.round(y));
  const [red, , blue] = pixel.getImageData(0, 0, 1, 1).data;
  return Math.abs(red - blue) > 60;
}
const seen = {};
"""


def in_chromium(page, script):
    """What the script puts in `seen`."""
    return evaluate(page, f"{HELPERS} {script} return seen;")


def space_evenly(page):
    """Keeps the order of a profile's moments and spaces them evenly, so no box is too thin to point at."""
    start, data, end = re.fullmatch(
        r'(.*id="data">)(.*)(</script>\n)', Path(page).read_text(), re.DOTALL
    ).groups()
    profile = (data := json.loads(data))["profile"]
    moments = sorted({moment for event in profile["events"] for moment in event[2:]})
    share = {moment: rank / len(moments) for rank, moment in enumerate(moments)}
    for event in profile["events"]:
        event[2:] = share[event[2]], share[event[3]]
    for buffer in profile["buffers"]:
        buffer.update(start=share[buffer["start"]], end=share[buffer["end"]])
    profile["seconds"] = 1
    Path(page).write_text(start + json.dumps(data).replace("<", "\\u003c") + end)


@pytest.fixture
def rabbet(command):
    model = parse(MODEL)
    model.graph.node[1].name = model.graph.node[3].name = NAME
    model.graph.input[1].name = model.graph.node[0].input[1] = "<b>bias"
    onnx.save(model, "<i>modèle.onnx")
    sizes = ["-s", "x=200x64", "-s", "<b>bias=200x64", "--threads", "1"]
    return lambda name, *more, **options: command(name, "<i>modèle.onnx", *sizes, *more, **options)


def test_the_page_of_an_explanation(rabbet):
    slices = json.loads(rabbet("explain", "-s", "<b>bias=1x64", "--html", "e.html", "--json").stdout)[
        "slices"
    ]
    links = [[(variant["next"], variant["bodies"]) for variant in each["variants"]] for each in slices]
    assert links == [[(1, []), (1, [])], [(3, [2])], [(None, [])], [(None, [])]]
    seen = in_chromium(
        "e.html",
        """
        seen.title = document.title;
        seen.markup = all("main :is(img, script), main h1 *, main li *").length;
        seen.slices = texts(".slice header");
        seen.arrows = all(".diagram g path").map((path) => path.getAttribute("class"));
        seen.misses = texts(".misses li");
        seen.own = texts(".variant li");
        all(".variant")[1].click();
        seen.guard = texts(".guard li");
        seen.nodes = texts("#variant td li");
        """,
    )
    assert seen["title"] == "<i>modèle.onnx · rabbet explain"
    assert seen["markup"] == 0
    assert seen["slices"][1] == f"slice 1, from the NonZero node '{NAME}'"
    assert seen["arrows"] == ["next", "next", "body", "next"]
    assert seen["misses"] == [f"miss: {miss}" for miss in slices[0]["misses"]] != []
    assert "<b>bias.shape[0] == 1" in seen["own"]
    assert "x is dense" not in seen["own"]
    assert seen["guard"] == slices[0]["variants"][1]["guard"]
    assert f"MatMul '{NAME}'" in seen["nodes"]


def test_the_page_of_a_profile(rabbet):
    kernels = json.loads(rabbet("profile", "--html", "p.html", "--json").stdout)["kernels"]
    space_evenly("p.html")
    seen = in_chromium(
        "p.html",
        """
        const [timeline, arena] = all("canvas");
        seen.order = texts("#kernels td:first-child").map(Number);
        seen.dots = all("#roofline circle").map((dot) => dot.cx.baseVal.value * dot.cy.baseVal.value > 0);
        all("#roofline circle").find((dot) => {
          dot.dispatchEvent(new PointerEvent("pointermove"));
          return tip().at(-1).startsWith("MatMul");
        }).dispatchEvent(new PointerEvent("click"));
        seen.tip = tip();
        seen.chosen = texts("#kernels tr.chosen li");
        all("#kernels tr.chosen")[0].click();

        const { kernels, events, buffers } = JSON.parse(texts("#data")[0]).profile;
        const product = kernels.findIndex((kernel) => kernel.nodes.at(-1)?.startsWith("MatMul"));
        const [, , start, end] = events.find(([kernel]) => kernel === product);
        seen.event = point(timeline, "pointermove", (start + end) / 2, 0.5) && tip();
        const { offset, bytes, end: freed } = buffers.find((buffer) => buffer.first_kernel === product);
        const top = Math.max(...buffers.map((buffer) => buffer.offset + buffer.bytes));
        seen.buffer = point(arena, "pointermove", (end + freed) / 2, (offset + bytes / 2) / top) && tip();

        const whole = arena.toDataURL();
        point(timeline, "pointerdown", start, 0.5);
        point(timeline, "pointerup", freed, 0.5);
        seen.zooms = arena.toDataURL() !== whole;
        timeline.dispatchEvent(new MouseEvent("dblclick"));
        seen.returns = arena.toDataURL() === whole;
        """,
    )
    assert seen["order"] == sorted(range(len(kernels)), key=lambda number: -kernels[number]["seconds"])
    assert seen["dots"] == [True for kernel in kernels if kernel["flops"] > 0] != []
    assert seen["tip"][-1] == seen["chosen"][-1] == seen["event"][-1] == f"MatMul '{NAME}'"
    assert seen["buffer"][0].startswith("50 KiB")
    assert seen["buffer"][1:] == [f"written by MatMul '{NAME}'", "last used by Gemm 'q'"]
    assert seen["zooms"]
    assert seen["returns"]


def test_a_page_that_cannot_be_written_is_an_error(rabbet):
    assert "missing/e.html: cannot write" in rabbet("explain", "--html", "missing/e.html", status=1).stderr


def test_a_link_is_written_through(rabbet):
    Path("link.html").symlink_to("e.html")
    rabbet("explain", "--html", "link.html")
    assert Path("e.html").read_text().startswith("<!doctype html>")
