import memwarp
import numpy as np
import pytest
from memwarp import InputError

LOADS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
COPY = "__global__ void copy(const T* in, T* out) { out[threadIdx.x] = in[threadIdx.x]; }"
SET = 'extern "C" __global__ void set(double* out, T value) { *out = value; }'
WRITE_THEN_READ = "__global__ void k(float* a, const float* b, float* seen) { a[1] = 7; *seen = *b; }"


def copy(source, target, threads=256, element="float"):
    return memwarp.launch(COPY, {"out": target, "in": source}, grid=1, block=threads, defines={"T": element})


def seen_as(element, value):
    out = np.zeros(1)
    memwarp.launch(SET, {"out": out, "value": value}, grid=1, block=1, defines={"T": element})
    return out[0]


def write_then_read(a, b):
    seen = np.zeros(1, "f4")
    memwarp.launch(WRITE_THEN_READ, {"a": a, "b": b, "seen": seen}, grid=1, block=1)
    return seen[0]


def test_a_number_is_converted_or_refused():
    for element, values in {
        "int": [-(2**31), 2**31 - 1, 4.0, True, np.int64(5), np.float32(6)],
        "unsigned": [2**32 - 1],
        "float": [3, np.int32(3), np.float64(0.5), np.float16(2), float("inf")],
        "bool": [True, np.bool_(False)],
    }.items():
        assert [seen_as(element, value) for value in values] == values
    for element, values in {
        "int": [2**31, -(2**31) - 1, 0.5, np.uint32(2**31), float("nan"), 2**64, None],
        "unsigned": [-1, 2**32, np.int32(-1)],
        "float": [1e300, np.complex64(1j)],
        "bool": [2],
    }.items():
        for value in values:
            with pytest.raises(InputError, match="value"):
                seen_as(element, value)


def test_sizes_are_whole_numbers():
    def blocks(**shape):
        result = memwarp.launch("__global__ void k() {}", {}, **{"grid": 1, "block": 1, **shape})
        return result.data["launches"][0]["grid"]

    assert blocks(grid=(1024 / 256, np.int64(2))) == [4, 2, 1]
    for shape in [
        {"grid": 1000 / 256},
        {"block": (8, 2.5)},
        {"shared": 0.5},
        {"shared": -1},
        {"grid": "4.5"},
    ]:
        with pytest.raises(InputError, match="whole number"):
            blocks(**shape)


def test_arrays_go_by_name_and_must_have_the_pointers_type():
    source, target = np.arange(256, dtype="f4"), np.zeros(256, "f4")
    copy(source, target)
    assert target[5] == 5
    for wrong in (np.ones(256), np.arange(256), np.ones(512, "f2")):
        with pytest.raises(InputError, match="points to f32"):
            copy(wrong, target)
    doubles = np.zeros(256)
    with pytest.raises(InputError, match="would be misread"):
        copy(source, doubles)
    copy(doubles, target)
    assert not doubles.any() and not target.any()
    copy(source.view("u1"), target.view("c8"))
    assert target[5] == 5


def test_a_record_is_taken_field_by_field():
    source = """struct P { char c; double d; float v[2]; int* p; };
      __global__ void k(P p, double* out) { *out = p.p ? -1 : p.c + p.d + p.v[1]; }"""
    record = np.array([(0.5, 3, [10, 20], 0)], [("d", "f4"), ("c", "i8"), ("v", "f4", 2), ("p", "u8")])[0]
    out = np.zeros(1)
    memwarp.launch(source, {"p": record, "out": out}, grid=1, block=1)
    assert out[0] == 23.5


def test_a_view_keeps_its_alignment_and_its_bounds():
    whole, target = np.arange(512, dtype="f4"), np.zeros(256, "f4")
    assert [copy(whole[start : start + 256], target).metrics[LOADS] for start in (0, 4, 8, 1)] == [
        32,
        40,
        32,
        40,
    ]
    assert target[0] == 1
    with pytest.raises(memwarp.KernelFault, match="misaligned"):
        copy(whole[1:257], target, 64, "float4")
    with pytest.raises(memwarp.KernelFault, match="past the end"):
        copy(whole[1:256], target)


def test_overlapping_views_are_the_same_memory():
    whole = np.zeros(8, "f4")
    assert write_then_read(whole[2:6], whole[3:]) == 7
    assert list(np.flatnonzero(whole)) == [3]
    read_only = whole[1:]
    read_only.flags.writeable = False
    assert write_then_read(whole, read_only) == 7 == whole[1]


def test_a_write_reaches_its_array_or_is_refused():
    matrix = np.zeros((4, 4), "f4")
    write_then_read(matrix[:, 0], matrix[:, 1])
    assert list(np.flatnonzero(matrix)) == [4]
    matrix[...] = 0
    other = np.ones(4, "f4")
    repeated = np.lib.stride_tricks.as_strided(matrix, (4,), (0,))
    for a, b, text in [
        (matrix.T, matrix, "not contiguous"),
        (matrix, matrix[::-1], "not contiguous"),
        (np.frombuffer(bytes(16), "f4"), other, "read-only"),
        (repeated, other, "overlap each other"),
    ]:
        with pytest.raises(InputError, match=text):
            write_then_read(a, b)
    assert not matrix.any()
    # Arrays that are only read may overlap in any way.
    source = "__global__ void k(const float* a, const float* b, float* out) { *out = a[1] + 10 * b[1]; }"
    matrix[0, 1], matrix[1, 0] = 1, 2
    memwarp.launch(source, {"a": matrix, "b": matrix.T, "out": other}, grid=1, block=1)
    assert other[0] == 21
