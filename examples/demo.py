"""Embeds sentences of different lengths with all-MiniLM-L6-v2, and compares them."""

import time

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import rabbet

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A cat naps.",
    "The kitten has fallen asleep on the warm windowsill.",
    "Compilers turn source code into machine code.",
    "A just-in-time compiler translates a program into native instructions while that program is running.",
    "Will it rain tomorrow?",
    "The forecast promises showers for most of the coming day.",
]


def embed(model: rabbet.Model, tokens: list[int]) -> NDArray[np.float32]:
    ids = np.array([tokens], dtype=np.int64)
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = model.run(feed)["last_hidden_state"][0].mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean))


def main() -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.no_padding()
    model = rabbet.load(hf_hub_download(REPOSITORY, "onnx/model.onnx"))

    print("   tokens       time")
    embeddings = []
    for number, sentence in enumerate(SENTENCES, start=1):
        tokens = tokenizer.encode(sentence).ids
        start = time.perf_counter()
        embeddings.append(embed(model, tokens))
        milliseconds = 1e3 * (time.perf_counter() - start)
        print(f"{number}  {len(tokens):6}  {milliseconds:6.1f} ms  {sentence}")

    print("\nCosine similarities")
    print(" ", *(f"{number:5}" for number in range(1, len(SENTENCES) + 1)))
    for number, embedding in enumerate(embeddings, start=1):
        print(number, *(f"{embedding @ other:5.2f}" for other in embeddings))

    stats = model.stats()
    print(
        f"\n{len(SENTENCES)} calls: {stats['compiles']} compile(s), "
        f"{stats['disk_hits']} loaded from the disk cache, {stats['guard_misses']} guard misses."
    )


if __name__ == "__main__":
    main()
