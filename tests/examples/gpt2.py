"""Compares the GPT-2 example's logits with NumPy's in float64, and gives it bad files.

usage: gpt2.py PROGRAM [FOLDER]. Without a folder, it makes a small model with random weights.
"""

import json
import pathlib
import subprocess
import sys
import tempfile

import numpy as np

TYPES = {"F32": "<f4", "F16": "<f2"}


def pack(tensors):
    header, data = {}, b""
    for name, tensor in tensors.items():
        offsets = [len(data), len(data) + tensor.nbytes]
        header[name] = {
            "dtype": f"F{8 * tensor.itemsize}",
            "shape": tensor.shape,
            "data_offsets": offsets,
        }
        data += tensor.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def unpack(raw):
    start = 8 + int.from_bytes(raw[:8], "little")
    tensors = {}
    for name, entry in json.loads(raw[8:start]).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            values = np.frombuffer(raw[start + first : start + end], TYPES[entry["dtype"]])
            tensors[name.removeprefix("transformer.")] = values.reshape(entry["shape"]).astype(
                float
            )
    return tensors


def reference(folder, tokens):
    config = json.loads((folder / "config.json").read_bytes())
    w = unpack((folder / "model.safetensors").read_bytes())

    def norm(x, name):
        deviation = np.sqrt(x.var(1, keepdims=True) + config["layer_norm_epsilon"])
        return (x - x.mean(1, keepdims=True)) / deviation * w[name + ".weight"] + w[name + ".bias"]

    def dense(x, name):
        return x @ w[name + ".weight"] + w[name + ".bias"]

    n = len(tokens)
    x = w["wte.weight"][tokens] + w["wpe.weight"][:n]
    for h in (f"h.{i}." for i in range(config["n_layer"])):
        mixed = dense(norm(x, h + "ln_1"), h + "attn.c_attn")
        q, k, v = mixed.reshape(n, 3, config["n_head"], -1).transpose(1, 2, 0, 3)
        scores = np.where(np.tri(n), q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[2]), -np.inf)
        shares = np.exp(scores - scores.max(2, keepdims=True))
        heads = shares / shares.sum(2, keepdims=True) @ v
        x = x + dense(heads.transpose(1, 0, 2).reshape(n, -1), h + "attn.c_proj")
        u = dense(norm(x, h + "ln_2"), h + "mlp.c_fc")
        gelu = u / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (u + 0.044715 * u**3)))
        x = x + dense(gelu, h + "mlp.c_proj")
    return norm(x, "ln_f") @ w["wte.weight"].T


def run(*arguments):
    return subprocess.run([sys.argv[1], *arguments], capture_output=True, check=False)


def check_logits(folder, prompt, tolerance, *options):
    done = run(folder, prompt, "--tokens=3", "--logits", *options)
    assert done.returncode == 0, done.stderr
    record = json.loads(done.stdout)
    wanted = reference(folder, record["tokens"][:-1])[-3:]
    error = np.abs(np.array(record["logits"]) - wanted).max() / np.abs(wanted).max()
    print(f"the largest error is {error:.1e} of the largest logit", *options)
    assert error < tolerance
    return record["tokens"][:-3]


def small_model():
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    spellings = [chr(c) for c in [*visible, *range(256, 324)]] + ["he", "Ġt", "Ġthe", "th", "'s"]
    config = {"model_type": "gpt2", "activation_function": "gelu_new", "layer_norm_epsilon": 1e-5}
    config |= {"n_layer": 2, "n_head": 2, "n_embd": 32, "vocab_size": 261, "n_positions": 40}
    shapes = {
        "wte.weight": (261, 32),
        "wpe.weight": (40, 32),
        "ln_f.weight": (32,),
        "ln_f.bias": (32,),
    }
    parts = {"ln_1": (32,), "ln_2": (32,), "attn.c_attn": (32, 96), "attn.c_proj": (32, 32)}
    for name, shape in (parts | {"mlp.c_fc": (32, 128), "mlp.c_proj": (128, 32)}).items():
        for i in range(2):
            shapes |= {f"h.{i}.{name}.weight": shape, f"h.{i}.{name}.bias": shape[-1:]}
    random = np.random.default_rng(1)
    tensors = {
        "transformer." + name: random.normal(0, 0.4, shape).astype("f2" if "ln" in name else "f4")
        for name, shape in shapes.items()
    }
    return config, {text: i for i, text in enumerate(spellings)}, tensors


def check_small_model(folder):
    config, vocabulary, tensors = small_model()
    whole = pack(tensors)
    files = {
        "config.json": b"\xef\xbb\xbf" + json.dumps(config).encode(),
        "vocab.json": json.dumps(vocabulary).encode(),
        "model.safetensors": whole,
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    tokens = check_logits(folder, "it's the é,  then a long rest", 1e-5)
    assert tokens[:7] == [vocabulary[each] for each in ["i", "t", "'s", "Ġthe", "Ġ", "Ã", "©"]]
    assert run(folder, "so", "--tokens=1").stdout.startswith(b"so")
    assert b"needs at least one" in run(folder, "").stderr
    assert b"at most 41" in run(folder, "x" * 20).stderr

    def changed(**values):
        return json.dumps(config | values).encode()

    for name, content, cause in [
        ("model.safetensors", whole[:-1], "cut short: it has"),
        ("model.safetensors", whole[:100], "cut short within its header"),
        ("model.safetensors", b"", "cut short within its header"),
        ("model.safetensors", b"version 1\noid sha256:", "Git LFS"),
        ("model.safetensors", b"<!DOCTYPE html>", "not a safetensors file"),
        ("model.safetensors", whole.replace(b'"F32"', b'"I32"'), 'has the type "I32"'),
        ("model.safetensors", whole.replace(b"[0, ", b"[4, "), "do not span"),
        ("model.safetensors", whole.replace(b":", b";", 1), "JSON is damaged"),
        ("config.json", changed(n_embd=64), "shape [261,32], and config.json calls for [261,64]"),
        ("config.json", changed(n_layer=3), "no tensor h.2.ln_1.weight"),
        ("config.json", changed(n_head=0), "n_head must be a whole number"),
        ("config.json", changed(model_type="bert"), "model_type of gpt2"),
        ("config.json", b"[" * 100_000, "nested more than 100"),
        ("vocab.json", b"{}", "no token for !"),
    ]:
        (folder / name).write_bytes(content)
        done = run(folder, "so")
        assert done.returncode == 1 and cause.encode() in done.stderr, (cause, done.stderr)
        (folder / name).write_bytes(files[name])
    assert b"config.json: there is no such file" in run(folder / "elsewhere").stderr


if len(sys.argv) > 2:
    PROMPT = "It's a truth, seldom acknowledged, that 2 matrices must be in want of a product. " * 8
    check_logits(pathlib.Path(sys.argv[2]), PROMPT, 1e-5)
    check_logits(pathlib.Path(sys.argv[2]), PROMPT, 3e-3, "--half")
else:
    with tempfile.TemporaryDirectory() as temporary:
        check_small_model(pathlib.Path(temporary))
