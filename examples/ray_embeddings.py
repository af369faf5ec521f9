"""Embeds a data set of texts with all-MiniLM-L6-v2, on Ray Data's workers.

usage: ray_embeddings.py [TEXT_FILE...]    (pip install 'ray[data]' huggingface_hub 'tokenizers<1')

The driver loads the model and calls it once. Ray pickles it for each worker, which finds its code and its
packed weights in the disk cache: no worker compiles, and those of one machine share the weights' pages.
"""

import itertools
import os
import sys
from typing import Any

import numpy as np
import ray  # type: ignore[import-not-found, unused-ignore]
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import rabbet

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
WORKERS = 2
Batch = dict[str, NDArray[Any]]


class Embedder:
    def __init__(self, model: rabbet.Model, tokenizer: Tokenizer) -> None:
        self.model, self.tokenizer = model, tokenizer

    def __call__(self, batch: Batch) -> Batch:
        encodings = self.tokenizer.encode_batch(list(batch["text"]))
        ids = np.array([encoding.ids for encoding in encodings])
        mask = np.array([encoding.attention_mask for encoding in encodings])
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = np.einsum("bt,btc->bc", mask.astype(np.float32), self.model.run(feed)["last_hidden_state"])
        return batch | {
            "embedding": sums / np.linalg.norm(sums, axis=1, keepdims=True),
            "worker": np.full(len(ids), os.getpid()),
            "compiles": np.full(len(ids), self.model.stats()["compiles"]),
        }


def made_up_texts() -> list[dict[str, str]]:
    who = ["A cat", "The old ferryman", "Our neighbour's youngest daughter", "Nobody", "The compiler"]
    what = [
        "sleeps",
        "is mending a net",
        "has found a mistake in the accounts",
        "sings",
        "waits for the rain",
    ]
    where = ["", "by the river", "under the kitchen table", "on the last train to the coast"]
    when = ["", "today", "at dawn", "whenever the wind turns to the north", "again"]
    return [{"text": " ".join(filter(None, words))} for words in itertools.product(who, what, where, when)]


def main() -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()  # To each batch's longest text, so the shapes vary.
    model = rabbet.load(hf_hub_download(REPOSITORY, "onnx/model.onnx"), threads=1)
    question = "Who is asleep?"
    wanted = Embedder(model, tokenizer)({"text": np.array([question])})["embedding"][0]
    model.wait()  # Until the cache is written.

    ray.init(include_dashboard=False)
    texts = ray.data.read_text(sys.argv[1:]) if sys.argv[1:] else ray.data.from_items(made_up_texts())
    rows = texts.map_batches(
        Embedder,
        fn_constructor_args=(model, tokenizer),
        batch_size=32,
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=WORKERS, max_size=WORKERS),
    ).take_all()

    workers = {row["worker"] for row in rows}
    compiles = max(row["compiles"] for row in rows)
    print(f"{len(rows)} texts on {len(workers)} workers; the most compiles in one: {compiles}")
    print(question, "->", max(rows, key=lambda row: row["embedding"] @ wanted)["text"])


if __name__ == "__main__":
    main()
