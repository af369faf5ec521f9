import numpy as np
import pytest
from onnx import TensorProto

import rabbet
from arrays import floats, integers
from comparisons import assert_close
from node_models import Constant, Node
from text_models import identity, load, parse


def strings(*texts):
    return np.array(texts, object)


WORDS = strings(["b", "", "größe"], ["a", "b", "x" * 100])
NGRAMS = {
    "min_gram_length": 1,
    "max_gram_length": 3,
    "max_skip_count": 2,
    "ngram_counts": [0, 2, 6],
    "ngram_indexes": [4, 0, 1, 3, 2],
    "weights": [0.5, 2.0, 3.0, 4.0, 5.0],
}
POOL = [0, 1, 0, 1, 2, 2, 0, 1, 2]

AS_IN_ONNX_RUNTIME = [
    Node("Transpose", WORDS),
    Node("Gather", Constant(WORDS), np.array([2, 0, 0]), axis=1),
    Node("Concat", WORDS, Constant(WORDS), axis=0),
    Node("Where", floats(2, 3) > 0, WORDS, strings("other")),
    Node("Compress", WORDS, np.array([True, False, True]), axis=1),
    Node("ScatterND", WORDS, np.array([[1, 1]]), strings("new")),
    Node("Tile", WORDS, [2, 7]),
    Node("Equal", WORDS, strings(["b"], ["a"])),
    Node("Equal", strings("b"), Constant(WORDS)),
    Node("Unique", WORDS, outputs=4),
    Node("StringConcat", WORDS[:, None], WORDS),
    Node("RegexFullMatch", WORDS, pattern=r"\pL{5}|[ab]"),
    Node(
        "StringSplit", strings(["a--b--", "--"], ["c", "a--b--c--d"]), delimiter="--", maxsplit=2, outputs=2
    ),
    Node("StringSplit", strings("  a  b c ", "", "d"), outputs=2),
    Node(
        "Cast", np.float32([0.1, -3, 1e-9, 314.15926, 1e20, np.inf, -np.inf, np.nan]), to=TensorProto.STRING
    ),
    Node("Cast", np.array([-(2**63), 0, 7]), to=TensorProto.STRING),
    Node("Cast", Constant(np.array([True, False])), to=TensorProto.STRING),
    Node("Cast", strings("1e-5", "+INF", "-inf", "NaN", " 3.5"), to=TensorProto.FLOAT),
    Node("Cast", strings("100.5", "-7", "9007199254740993"), to=TensorProto.INT64),
    Node("CastLike", np.int8([-5, 5]), WORDS),
    Node("CastLike", strings("0.5"), np.float16([1])),
    *(
        Node("TfIdfVectorizer", integers(0, 3, 4, 9), mode=mode, pool_int64s=POOL, **NGRAMS)
        for mode in ["TF", "IDF", "TFIDF"]
    ),
    Node("TfIdfVectorizer", strings(*"012210120"), mode="TF", pool_strings=list(map(str, POOL)), **NGRAMS),
]


@pytest.mark.parametrize("node", AS_IN_ONNX_RUNTIME, ids=lambda node: node.model.graph.node[0].op_type)
def test_as_in_onnx_runtime(node):
    assert_close(node.run(), node.run_in_onnx_runtime())


def test_padding_is_the_empty_string():
    assert Node("Pad", strings("a"), [1, 1]).run()[0].tolist() == ["", "a", ""]


def test_case_follows_unicode():
    words = strings("ÉTÉ", "Привет", "straße", "Le")
    node = Node("StringNormalizer", words, case_change_action="UPPER", stopwords=["été", "LE"])
    assert node.run()[0].tolist() == ["ПРИВЕТ", "STRAßE"]


@pytest.mark.parametrize("dtype", [object, "U", "S", np.dtypes.StringDType()])
def test_each_kind_of_numpy_string_goes_in(dtype):
    x = np.array([["a", "bc"], ["", "d"]], dtype).T
    assert load(identity(object)).run({"x": x})["y"].tolist() == [["a", ""], ["bc", "d"]]


BAD = [
    (Node("Identity", strings("a", 1)), "holds int"),
    (Node("Identity", strings("a\0b")), "U\\+0000"),
    (Node("Identity", strings("\ud800")), "surrogate"),
    (Node("Cast", strings("one"), to=TensorProto.FLOAT), "'one' is not a number"),
    (Node("StringConcat", WORDS, strings("a", "b")), r"cannot broadcast \[2, 3\] with \[2\]"),
    (Node("Equal", WORDS, floats(1)), "expected strings"),
    (Node("RegexFullMatch", WORDS, pattern="("), "no regular expression"),
    (Node("StringNormalizer", strings(b"\xff")), "not UTF-8"),
    (Node("StringNormalizer", strings(b"a\xc3")), "not UTF-8"),
    (Node("TfIdfVectorizer", np.array([1]), mode="TF", pool_int64s=[1], **NGRAMS), "within the pool"),
    # None of these may make up an address.
    (Node("Add", WORDS, WORDS), "string"),
    (Node("MatMul", WORDS, WORDS.T), "string"),
    (Node("BitCast", np.array([8]), to=TensorProto.STRING, opset=26), "string"),
    (Node("Pad", WORDS, pads=[1, 1, 1, 1], value=8.0, opset=10), "string"),
    (Node("EyeLike", floats(2, 2), dtype=TensorProto.STRING), "string"),
    (Node("ScatterND", WORDS, np.array([[1, 1]]), strings("a"), reduction="add"), "string"),
]


@pytest.mark.parametrize(("node", "message"), BAD, ids=lambda x: x if isinstance(x, str) else "")
def test_bad_input(node, message):
    with pytest.raises(rabbet.Error, match=message) as caught:
        node.run()
    assert not isinstance(caught.value, rabbet.InternalError)


GREETINGS = """greet (string[n] names, int64 times) => (string[n] y, string[] all)
    <string[2] marks = {"!", "?"}> {
    hello = Constant<value_string = "hello ">()
    first = StringConcat(hello, names)
    y, all = Loop(times, , first) <body = step (int64 i, bool on, string[n] text)
        => (bool on, string[n] next, string[n] next) {
        mark = Gather(marks, i)
        next = StringConcat(text, mark)
    }>
}"""


def test_constants_and_loops_survive_the_disk_cache(tmp_path):
    for names, compiles in [(["Ada"], True), (["Bo", "Cy"], False)]:
        model = load(parse(GREETINGS), cache_dir=tmp_path)
        outputs = model.run({"names": strings(*names), "times": np.int64(2)})
        model.wait()
        assert (model.stats()["compiles"] > 0) == compiles
        assert outputs["all"].tolist() == [[f"hello {name}{end}" for name in names] for end in ["!", "!?"]]


def test_a_failed_kernel_leaves_no_strings_for_the_next_to_read():
    model = load("""g (string[n] x) => (string[n] y) {
        upper = StringNormalizer<case_change_action = "UPPER">(x)
        number = Cast<to = 1>(upper)
        text = Cast<to = 8>(number)
        y = StringConcat(text, text)
    }""")
    with pytest.raises(rabbet.InvalidInputError, match="'X' is not a number"):
        model.run({"x": strings("1", "x")})
    assert model.run({"x": strings("1e1")})["y"].tolist() == ["1010"]
