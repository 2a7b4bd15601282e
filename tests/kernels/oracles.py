"""Writes what other packages make of some numbers, for the tests of formats and files to compare with.

Usage: oracles.py FOLDER. The folder may hold TYPE.blocks for GGUF's types, which are then dequantized too.
"""

import json
import sys
import tarfile
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import scipy.io
import scipy.sparse
from safetensors.numpy import save_file

SMALL_FLOATS = {
    "bf16": ml_dtypes.bfloat16,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
    "mxfp4": ml_dtypes.float4_e2m1fn,
}


def write_small_floats(folder):
    for name, dtype in SMALL_FLOATS.items():
        bits = ml_dtypes.finfo(dtype).bits
        word = np.uint16 if bits == 16 else np.uint8
        values = np.arange(2**bits).astype(word).view(dtype).astype(np.float32)
        values = np.unique(values[np.isfinite(values)])
        # Every value, every tie between two, and what lies next to each tie.
        ties = values[:-1] / 2 + values[1:] / 2
        inputs = np.concatenate([values, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
        inputs.tofile(folder / f"{name}.inputs")
        inputs.astype(dtype).view(word).astype(np.uint32).tofile(folder / f"{name}.codes")
        inputs.astype(dtype).astype(np.float32).tofile(folder / f"{name}.values")


def write_gguf_blocks(folder, matrix):
    for path in folder.glob("*.blocks"):
        kind = gguf.GGMLQuantizationType[path.stem.upper()]
        gguf.dequantize(np.fromfile(path, np.uint8), kind).tofile(path.with_suffix(".values"))
    for kind in (gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.Q4_0):
        gguf.quantize(matrix, kind).tofile(folder / f"{kind.name.lower()}.quantized")


def write_tensor_files(folder, matrix):
    np.save(folder / "plain.npy", matrix)
    np.save(folder / "odd.npy", np.asfortranarray(matrix.astype(">f8")))
    tensors = {"f32": matrix, "f16": matrix.astype(np.float16), "bf16": matrix.astype(ml_dtypes.bfloat16)}
    save_file(tensors, folder / "model.safetensors", metadata={"format": "np"})
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_custom_alignment(64)
    writer.add_token_list(["a", "bc"])
    writer.add_tensor("f32", matrix)
    writer.add_tensor("f16", tensors["f16"])
    for kind in (gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q5_0):
        writer.add_tensor(kind.name.lower(), gguf.quantize(matrix, kind), raw_dtype=kind)
    write_gguf(writer)


def write_gguf(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_every_gguf_type(folder, rng):
    """Random bytes as each type that the package decodes, in a file that is split, and their values."""
    writer = gguf.GGUFWriter(folder / "types.gguf", "llama", split_max_tensors=10)
    for kind, (values, size) in gguf.GGML_QUANT_SIZES.items():
        blocks = rng.integers(0, 256, (64, 512 // values * size), np.uint8)
        try:
            with np.errstate(all="ignore"):
                gguf.dequantize(blocks, kind).tofile(folder / f"{kind.name.lower()}.expected")
        except NotImplementedError:
            pass
        writer.add_tensor(kind.name.lower(), blocks, raw_dtype=kind)
    write_gguf(writer)


def write_gguf_model(folder, rng):
    writer = gguf.GGUFWriter(folder / "llama.gguf", "llama")
    writer.add_block_count(3)
    writer.add_nextn_predict_layers(1)
    writer.add_embedding_length(256)
    writer.add_feed_forward_length(512)
    writer.add_head_count(4)
    writer.add_head_count_kv([2, 2, 2])
    kinds = gguf.GGMLQuantizationType
    shapes = {"attn_q": (256, 256), "attn_k": (128, 256), "attn_v": (128, 256), "attn_output": (256, 256)}
    shapes |= {"ffn_gate": (512, 256), "ffn_up": (512, 256), "ffn_down": (256, 512)}
    tensors = {f"blk.{layer}.{name}": shape for layer in range(2) for name, shape in shapes.items()}
    for name, shape in {"token_embd": (512, 256), **tensors}.items():
        kind = kinds.Q8_0 if name == "token_embd" else kinds.Q5_0 if name == "blk.0.ffn_down" else kinds.Q4_0
        writer.add_tensor(f"{name}.weight", gguf.quantize(rng.standard_normal(shape), kind), raw_dtype=kind)
    write_gguf(writer)


def packed(codes, bits):
    """Along the last axis, the lowest bits first."""
    spread = (codes[..., None] >> np.arange(bits) & 1).reshape(*codes.shape[:-1], -1).astype(np.uint8)
    return np.ascontiguousarray(np.packbits(spread, axis=-1, bitorder="little"))


def packed_layers(rng, rows=32, cols=64):
    """Yields each layer's name, its tensors by the ends of their names, and its weights."""
    scales = rng.random((2, rows)).astype(np.float16)
    groups = rng.permutation(cols).astype(np.int32) // 32
    for bits in (3, 4, 8):
        codes, zeros = rng.integers(0, 2**bits, (rows, cols)), rng.integers(1, 2**bits, (2, rows))
        tensors = {"qweight": packed(codes, bits).view(np.int32).T, "scales": scales, "g_idx": groups}
        tensors["qzeros"] = packed(zeros - 1, bits).view(np.int32)
        yield f"gptq{bits}", tensors, (codes - zeros[groups].T) * scales[groups].T.astype(np.float32)
    codes, zeros = rng.integers(0, 16, (rows, cols)), rng.integers(0, 16, (2, rows))
    order = np.arange(rows).reshape(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7]].ravel()
    tensors = {"qweight": packed(codes.T[:, order], 4).view(np.int32), "scales": scales}
    tensors["qzeros"] = packed(zeros[:, order], 4).view(np.int32)
    by_column = np.repeat(scales.T, 32, 1).astype(np.float32)
    yield "awq", tensors, (codes - np.repeat(zeros.T, 32, 1)) * by_column
    tensors = {"weight_packed": packed(codes, 4).view(np.int32), "weight_scale": scales.T}
    yield "symmetric", tensors | {"weight_shape": np.array([rows, cols])}, (codes - 8) * by_column

    levels, largest = np.linspace(-1, 1, 16, dtype=np.float32), rng.random(rows * cols // 64, np.float32)
    state = np.frombuffer(json.dumps({"blocksize": 64, "shape": [rows, cols]}).encode(), np.uint8)
    tensors = {"weight": packed(codes.reshape(-1, 2)[:, ::-1], 4), "weight.absmax": largest}
    tensors |= {"weight.quant_map": levels, "weight.quant_state.bitsandbytes__nf4": state}
    yield "nf4", tensors, levels[codes].reshape(-1, 64) * largest[:, None]

    fp4 = codes.astype(np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float32)
    exponents = rng.integers(120, 130, (2, rows // 2, 2), np.uint8)
    tensors = {"weight_blocks": packed(codes, 4).reshape(2, rows // 2, 2, 16), "weight_scales": exponents}
    yield "mxfp4", tensors, fp4.reshape(-1, 32) * 2.0 ** (exponents.reshape(-1, 1) - 127.0)
    factors = rng.random((rows, cols // 16)).astype(ml_dtypes.float8_e4m3fn)
    tensors = {"weight": packed(codes, 4), "weight_scale": factors, "weight_scale_2": np.float32([0.5])}
    yield "nvfp4", tensors, fp4 * np.repeat(factors.astype(np.float32), 16, 1) * 0.5
    tiles = rng.random((2, 4), np.float32)
    tensors = {"weight": fp4.astype(ml_dtypes.float8_e4m3fn), "weight_scale_inv": tiles}
    yield "fp8", tensors, fp4 * np.kron(tiles, np.ones((16, 16)))
    tensors = {"weight": (codes - 8).astype(np.int8), "SCB": scales[0].astype(np.float32)}
    yield "int8", tensors, (codes - 8) * scales[0].astype(np.float32)[:, None] / 127


def write_packed_shards(folder, rng):
    (folder / "packed").mkdir(exist_ok=True)
    shards = [{}, {}]
    for name, tensors, weights in packed_layers(rng):
        weights.astype(np.float32).tofile(folder / f"{name}.unpacked")
        for index, (end, tensor) in enumerate(tensors.items()):
            shards[index % 2][f"{name}.{end}"] = np.ascontiguousarray(tensor)
    files = {}
    for index, shard in enumerate(shards):
        save_file(shard, folder / "packed" / f"part{index}.safetensors")
        files |= dict.fromkeys(shard, f"part{index}.safetensors")
    (folder / "packed/model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))


def write_sparse_files(folder, matrix):
    sparse = scipy.sparse.csr_matrix(matrix * (matrix > 1))
    sparse.toarray().tofile(folder / "sparse.values")
    for layout in ("csr", "csc", "coo", "bsr"):
        scipy.sparse.save_npz(folder / f"{layout}.npz", sparse.asformat(layout), compressed=layout != "csc")
    scipy.io.mmwrite(folder / "m.mtx", sparse)
    scipy.io.mmwrite(folder / "m_b.mtx", np.ones((3, 1)))
    with tarfile.open(folder / "m.tar.gz", "w:gz") as archive:
        for name in ("m_b.mtx", "m.mtx"):
            archive.add(folder / name, f"m/{name}")


def main():
    folder = Path(sys.argv[1])
    matrix = np.random.default_rng(1).standard_normal((24, 512), np.float32)
    matrix[1, :32] = 0
    matrix.tofile(folder / "matrix.values")
    write_small_floats(folder)
    write_gguf_blocks(folder, matrix)
    write_tensor_files(folder, matrix)
    write_sparse_files(folder, matrix)
    for write in (write_every_gguf_type, write_gguf_model, write_packed_shards):
        write(folder, np.random.default_rng(2))


if __name__ == "__main__":
    main()
