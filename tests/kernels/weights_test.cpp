#include <fstream>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "common/process.hpp"
#include "hwmodels/config/loader.hpp"
#include "kernels/reference.hpp"
#include "kernels/sparse/structures.hpp"
#include "kernels/user/npy.hpp"
#include "kernels/weights/layer.hpp"
#include "kernels/weights/packed_layer.hpp"
#include "sim/study/compressibility.hpp"
#include "tests/support/oracles.hpp"
#include "tests/support/simulation.hpp"

namespace memwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string safetensors(const std::string& header, const std::string& data) {
  return bytes_of<uint64_t>(header.size()) + header + data;
}

std::string gguf_text(const std::string& text) { return bytes_of<uint64_t>(text.size()) + text; }

std::string small_gguf() {
  std::string file = "GGUF" + bytes_of(3) + bytes_of<uint64_t>(1) + bytes_of<uint64_t>(1) + gguf_text("key") +
                     bytes_of(9) + bytes_of(8) + bytes_of<uint64_t>(1) + gguf_text("word") + gguf_text("w") +
                     bytes_of(2) + bytes_of<uint64_t>(2) + bytes_of<uint64_t>(1) + bytes_of(0) +
                     bytes_of<uint64_t>(0);
  file.resize(round_up(file.size(), 32));
  return file + bytes_of(1.0F) + bytes_of(2.0F);
}

const char* const kTensorHeader =
    R"({"h.0.mlp.weight":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]},"other":{"dtype":"C64","shape":[1],"data_offsets":[0,8]}})";

std::vector<float> read_tensor(const fs::path& path, const std::string& name) {
  const Checkpoint file(path);
  const Tensor& tensor = file.find(name);
  std::vector<float> values(tensor.rows() * tensor.cols());
  for (uint64_t row = 0; row < tensor.rows(); ++row)
    file.read_row(tensor, row, std::span(values).subspan(row * tensor.cols(), tensor.cols()));
  return values;
}

TEST(Layers, HaveARowForEachOutput) {
  // The first tensor is the one that is asked for.
  const auto shape = [](const std::vector<Tensor>& all) {
    const Tensor matrix = as_layer_matrix(all.front(), all);
    return fmt::format("{}x{}{}", matrix.rows(), matrix.cols(), matrix.column_major ? " transposed" : "");
  };
  const Tensor conv1d{"h.5.mlp.c_fc.weight", "", {8, 32}};
  const Tensor linear{"h.5.mlp.c_fc.weight", "", {32, 8}};
  const Tensor square{"h.5.attn.c_proj.weight", "", {8, 8}};
  EXPECT_EQ(shape({conv1d}), "32x8 transposed");
  EXPECT_EQ(shape({linear}), "32x8");
  EXPECT_EQ(shape({square, conv1d}), "8x8 transposed");
  EXPECT_EQ(shape({square, linear}), "8x8");
  EXPECT_EQ(shape({{"h.5.mlp.c_proj.weight", "", {32, 8}}}), "8x32 transposed");
  EXPECT_EQ(shape({{"wte.weight", "", {50, 8}}, conv1d}), "50x8");
  EXPECT_EQ(shape({{"mlp.down_proj.weight", "", {8, 32}}}), "8x32");
  EXPECT_EQ(shape({{"any.weight", "", {8, 32}}, {"any.bias", "", {32}}}), "32x8 transposed");
  EXPECT_EQ(shape({{"dense/kernel", "", {8, 32}}}), "32x8 transposed");
  EXPECT_EQ(shape({{"layer1.0.weight", "", {64, 16, 3, 3}}}), "64x144");
  EXPECT_EQ(shape({{"", "", {64, 16, 1, 1}}}), "64x16");
  EXPECT_EQ(shape({{"", "", {3, 3, 16, 64}}}), "64x144 transposed");
  EXPECT_EQ(shape({{"patches.weight", "", {64, 3, 2, 14, 14}}}), "64x1176");
  EXPECT_EQ(shape({{"encoder.0.weight", "", {64, 80, 3}}}), "64x240");
  EXPECT_EQ(shape({{"ffn_up_exps.weight", "", {4, 64, 32}}}), "256x32");
}

TEST(Layers, ATransposedOneIsReadByItsColumns) {
  const Sandbox sandbox;
  std::string data;
  for (const float value : {1, 2, 3, 4, 5, 6}) data += bytes_of(value);
  const Checkpoint file(sandbox.write(
      "f", safetensors(R"({"c_fc.weight":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}})", data)));
  std::vector<float> row(2);
  file.read_row(as_layer_matrix(file.find(""), file.tensors()), 1, row);
  EXPECT_THAT(row, ElementsAre(2, 5));
  const auto parameters = sandbox.json("run gemv --set weights=f --threads 1")["runs"][0]["parameters"];
  EXPECT_EQ(parameters["rows"], 3);
  EXPECT_EQ(parameters["cols"], 2);
}

TEST(Checkpoints, ASampleOfAHugeOneTakesLittleMemory) {
  const Sandbox sandbox;
  const std::string header =
      safetensors(R"({"w":{"dtype":"F16","shape":[65536,65536],"data_offsets":[0,8589934592]}})", "");
  fs::resize_file(sandbox.write("f", header), header.size() + (uint64_t{1} << 33));
  const auto peak_kib = [] {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") continue;
    status >> word;
    return std::stoll(word);
  };
  const auto before = peak_kib();
  EXPECT_EQ(judge_compressibility(sandbox.path("f"), {}, load_gpu("h100", {}), false, 1)
                .rows.front()
                .shares.front(),
            1);
  EXPECT_LT(peak_kib() - before, 50'000);
}

TEST(Checkpoints, NameWhatIsWrong) {
  const Sandbox sandbox;
  const auto error = [&](const std::string& contents, const std::string& name = "") {
    return error_of<InputError>([&] { read_tensor(sandbox.write("f", contents), name); });
  };
  const std::string good = safetensors(kTensorHeader, std::string(8, '\0'));
  EXPECT_THAT(error(good, "h.0.mlp.weigth"), HasSubstr("The nearest are h.0.mlp.weight, other"));
  EXPECT_THAT(error(good), HasSubstr("name one of its 2 tensors"));
  EXPECT_THAT(error(good, "other"), HasSubstr("of the type C64"));
  EXPECT_THAT(error(good.substr(0, good.size() - 1)), HasSubstr("past the end of the file"));
  EXPECT_THAT(error(bytes_of<uint64_t>(1ULL << 40) + "{}"), HasSubstr("the limit is 100,000,000"));
  EXPECT_THAT(error(safetensors("{\"a\":" + std::string(100000, '['), "")),
              HasSubstr("nested more than 8 deep"));
  EXPECT_THAT(
      error(safetensors(R"({"a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}})", "")),
      HasSubstr("over 2^40 elements"));
  EXPECT_THAT(error("GGUF" + bytes_of(3) + bytes_of<uint64_t>(1ULL << 60)),
              HasSubstr("tensors, and the limit is"));
  EXPECT_THAT(error(safetensors("{\"" + std::string(9 << 20, 'a'), "")),
              HasSubstr("a string is longer than"));
  EXPECT_THAT(error(""), HasSubstr("not a safetensors, GGUF or .npy file"));
}

TEST(Checkpoints, SurviveAnyCutOrChangedByte) {
  const Sandbox sandbox;
  for (const auto& [good, name] :
       {std::pair{small_gguf(), "w"},
        {safetensors(kTensorHeader, bytes_of(1.0F) + bytes_of(2.0F)), "h.0.mlp.weight"}}) {
    EXPECT_THAT(read_tensor(sandbox.write("f", good), name), ElementsAre(1, 2));
    int refused = 0;
    for (size_t at = 0; at < good.size(); ++at) {
      EXPECT_THROW(read_tensor(sandbox.write("f", good.substr(0, at)), name), InputError) << at;
      std::string changed = good;
      changed[at] = '\xff';
      refused += error_of<InputError>([&, tensor = name] {
                   read_tensor(sandbox.write("f", changed), tensor);
                 }).starts_with("(nothing")
                     ? 0
                     : 1;
    }
    EXPECT_GT(refused, 50);
  }
}

TEST(Weights, AFileGivesTheShapeAndMustBeFinite) {
  const Sandbox sandbox;
  const std::string setting = "format=fp16 weights=" + sandbox.write("a:b.gguf", small_gguf());
  const RunResult run = run_builtin("gemv", "a40", setting + ":w");
  EXPECT_EQ(run.check, "passed");
  EXPECT_EQ(run.parameters["cols"], 2);
  EXPECT_THAT(error_of<InputError>([&] { run_builtin("gemv", "a40", setting + " rows=5"); }),
              HasSubstr("rows is 5, but the tensor has 1"));
  for (const auto& [value, message] :
       {std::pair{NAN, "row 0, column 1 is nan"}, {1e9F, "too large for the format"}}) {
    sandbox.write("a:b.gguf", small_gguf().substr(0, small_gguf().size() - 4) + bytes_of(value));
    EXPECT_THAT(error_of<InputError>([&] { run_builtin("gemv", "a40", setting); }), HasSubstr(message));
  }
}

TEST(Checkpoints, ListManyTensorsByNameWithTheirTypes) {
  const Sandbox sandbox;
  constexpr int kTensors = 3000;
  std::string header = R"({"__metadata__":{"format":"pt","shape":"none"})";
  for (int index = kTensors; index > 0; --index)
    header +=
        fmt::format(R"(,"t{:05}":{{"extra":[[1]],"dtype":"F32","shape":[1],"data_offsets":[0,4]}})", index);
  const Checkpoint file(sandbox.write("f", safetensors(header + "}", "1234")));
  EXPECT_EQ(file.tensors().size(), kTensors);
  EXPECT_EQ(file.tensors().front().name, "t00001");
  EXPECT_EQ(Checkpoint(sandbox.write("g", small_gguf())).tensors().at(0).type, "f32");
}

/// A setting for `weights`: a matrix of 64 by 64 ones, of which the first row is scaled.
std::string ones_with_first_row(const Sandbox& sandbox, float first) {
  constexpr size_t kSide = 64;
  std::vector<float> values(kSide * kSide, 1);
  std::fill_n(values.begin(), kSide, first);
  write_npy(sandbox.path("w.npy"), {find_element_type("f32"), {kSide, kSide}},
            std::as_bytes(std::span(values)).data());
  return "weights=" + sandbox.path("w.npy").string();
}

TEST(Weights, AWideRowDoesNotSetTheOthersScale) {
  const Sandbox sandbox;
  const RunResult run =
      expect_passes("gemv", "format=int4 scales=tensor wide_share=0.02 " + ones_with_first_row(sandbox, 100));
  EXPECT_LT(run.figure("relative_error"), 0.02);
}

TEST(Weights, TheDensityThatIsReportedIsTheOneKept) {
  const Sandbox sandbox;
  const std::string ones = ones_with_first_row(sandbox, 1);
  EXPECT_LT(expect_passes("spmv", "density=0.125 " + ones).weight_bytes,
            expect_passes("spmv", "density=1 " + ones).weight_bytes.value_or(0) / 6);
  const RunResult dense = expect_passes("block_sparse", "rows=64 cols=64 layout=diagonal density=0.75");
  EXPECT_EQ(dense.parameters["density"], 1);
  EXPECT_THAT(dense.warnings, testing::Contains(HasSubstr("density=0.75 is taken as 1")));
}

TEST(WeightsSlow, AreReadAsTheirOwnPackagesWriteThem) {
  if (!has_oracles()) GTEST_SKIP() << "Python lacks gguf, ml_dtypes or safetensors";
  const Sandbox sandbox;
  run_oracles(sandbox);
  const auto error = [&](const char* file, const char* name) {
    return relative_error(read_tensor(sandbox.path(file), name), read_array<float>(sandbox, "matrix.values"));
  };
  for (const char* file : {"plain.npy", "odd.npy", "model.safetensors", "model.gguf"})
    EXPECT_EQ(error(file, "f32"), 0) << file;
  EXPECT_LT(
      error("model.safetensors", "f16") + error("model.gguf", "f16") + error("model.safetensors", "bf16"),
      0.003);
  EXPECT_LT(error("model.gguf", "q4_0"), 0.1);
  EXPECT_LT(error("model.gguf", "q5_0"), 0.05);
  // The file's own blocks are used as they are, so nothing more is lost.
  EXPECT_LT(run_builtin("gemv", "a40", "format=q4_0 weights=" + sandbox.path("model.gguf:q4_0").string())
                .figure("relative_error"),
            0.002);
}

TEST(WeightsSlow, EveryGgufTypeDecodesAsItsPackageDoes) {
  if (!has_oracles()) GTEST_SKIP() << "Python lacks gguf, ml_dtypes, safetensors or scipy";
  const Sandbox sandbox;
  run_oracles(sandbox);
  const fs::path part = sandbox.path("types-00002-of-00004.gguf");
  const Checkpoint all(part);
  EXPECT_EQ(all.tensors().size(), 34);
  int compared = 0;
  for (const Tensor& tensor : all.tensors()) {
    EXPECT_EQ(tensor.type, tensor.name);
    const std::vector<float> ours = read_tensor(part, tensor.name);
    if (!fs::exists(sandbox.path(tensor.name + ".expected"))) continue;
    EXPECT_TRUE(
        std::ranges::equal(ours, read_array<float>(sandbox, tensor.name + ".expected"),
                           [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }))
        << tensor.name;
    ++compared;
  }
  EXPECT_EQ(compared, 26);
  fs::rename(sandbox.path("types-00001-of-00004.gguf"), sandbox.path("first.gguf"));
  EXPECT_THAT(error_of<InputError>([&] { read_tensor(part, "f32"); }),
              HasSubstr("types-00001-of-00004.gguf is missing"));
  EXPECT_THAT(error_of<InputError>([&] { read_tensor(sandbox.path("first.gguf"), "f32"); }),
              HasSubstr("one of 4 parts"));
}

TEST(WeightsSlow, PackedLayersAreUnpackedAcrossShards) {
  if (!has_oracles()) GTEST_SKIP() << "Python lacks gguf, ml_dtypes, safetensors or scipy";
  const Sandbox sandbox;
  run_oracles(sandbox);
  const Checkpoint shards(sandbox.path("packed"));
  for (const std::string name :
       {"gptq3", "gptq4", "gptq8", "awq", "symmetric", "nf4", "mxfp4", "nvfp4", "fp8", "int8"}) {
    const PackedLayer layer =
        unpack_layer(shards, shards.find(name == "mxfp4" ? "mxfp4.weight_blocks" : name)).value();
    ASSERT_EQ(std::pair(layer.rows, layer.cols), std::pair(32UL, 64UL)) << name;
    std::vector<float> values(layer.rows * layer.cols);
    for (uint64_t row = 0; row < layer.rows; ++row)
      layer.read_row(row, std::span(values).subspan(row * layer.cols, layer.cols));
    EXPECT_LT(relative_error(values, read_array<float>(sandbox, name + ".unpacked")), 1e-6) << name;
  }
  const RunResult run =
      expect_passes("gemv", "format=stored weights=" + sandbox.path("packed:awq.weight").string());
  EXPECT_EQ(run.parameters["format"], "int4");
  EXPECT_EQ(run.parameters["group"], 32);
  EXPECT_EQ(run.parameters["zero_point"], "yes");
  EXPECT_THAT(sandbox.memwarp("compressibility packed").out,
              testing::AllOf(HasSubstr("awq.qweight"), HasSubstr("awq.scales")));
}

TEST(Weights, PackedWordsAreNeverTakenForThem) {
  const Sandbox sandbox;
  const std::string word = R"(":{"dtype":"I32","shape":[2,2],"data_offsets":[0,16]})";
  sandbox.write("f", safetensors("{\"a.qweight" + word + ",\"b.weight" + word + ",\"b.scales" + word +
                                     ",\"c.qzeros" + word + "}",
                                 std::string(16, 'x')));
  for (const std::string name : {"a.qweight", "b.weight", "c.qzeros"})
    EXPECT_THAT(error_of<InputError>(
                    [&] { run_builtin("gemv", "a40", "weights=" + sandbox.path("f:" + name).string()); }),
                HasSubstr("not weights"));
}

TEST(Weights, TheLastGroupOfAPackedRowMayBeShort) {
  const Sandbox sandbox;
  const Checkpoint file(
      sandbox.write("f", safetensors(R"({"qweight":{"dtype":"I32","shape":[120,8],"data_offsets":[0,3840]},
      "qzeros":{"dtype":"I32","shape":[8,1],"data_offsets":[0,32]},"scales":{"dtype":"F16","shape":[8,8],"data_offsets":[0,128]}})",
                                     std::string(3840, 'x'))));
  EXPECT_EQ(unpack_layer(file, file.find("qweight")).value().format.group, 128);
}

TEST(Checkpoints, AnIndexStaysInItsFolder) {
  const Sandbox sandbox;
  for (const std::string shard : {"../f", "/f", ".."}) {
    const std::string index =
        sandbox.write("model.safetensors.index.json", R"({"weight_map": {"w": ")" + shard + "\"}}");
    EXPECT_THAT(error_of<InputError>([&] { read_tensor(index, "w"); }),
                HasSubstr("is not in the index's own folder"));
  }
}

std::vector<float> dense_of(const std::string& path) {
  const SparseMatrix matrix = read_sparse_matrix(path);
  std::vector<float> dense(matrix.rows() * matrix.cols);
  for (uint64_t row = 0; row < matrix.rows(); ++row) {
    for (uint32_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
      dense[row * matrix.cols + matrix.columns[at]] = matrix.values[at];
  }
  return dense;
}

TEST(MatrixMarket, ReadsEachKind) {
  const Sandbox sandbox;
  const auto read = [&](const std::string& text) {
    return dense_of(sandbox.write("m.mtx", "%%MatrixMarket matrix " + text));
  };
  EXPECT_THAT(read("coordinate real general\n% note\n2 3 3\n2 1 +1.5D1\n1 3 2\n1 3 1"),
              ElementsAre(0, 0, 3, 15, 0, 0));
  EXPECT_THAT(read("coordinate real general\n1,2,2\n1,1,0.5\n1, 2, 3"), ElementsAre(0.5, 3));
  EXPECT_THAT(read("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"), ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(read("coordinate integer skew-symmetric\n2 2 1\n2 1 4\n"), ElementsAre(0, -4, 4, 0));
  EXPECT_THAT(read("array real general\n2 2\n1\n2\n3\n4\n"), ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(read("array real symmetric\n2 2\n1\n2\n3\n"), ElementsAre(1, 2, 2, 3));
}

TEST(MatrixMarket, IsReadAsPeopleSaveIt) {
  const Sandbox sandbox;
  EXPECT_THAT(
      dense_of(sandbox.write(
          "m.mtx",
          "\xef\xbb\xbf%%MATRIXMARKET Matrix COORDINATE Real General\r\n\r\n 1\t2  1 \r\n1\t2\t0.5\r\n\r\n")),
      ElementsAre(0, 0.5));
  ASSERT_TRUE(run_process({"/usr/bin/env", "gzip", sandbox.path("m.mtx")}).succeeded);
  EXPECT_THAT(dense_of(sandbox.path("m.mtx.gz")), ElementsAre(0, 0.5));
  const std::string packed = sandbox.read("m.mtx.gz");
  EXPECT_THAT(
      error_of<InputError>([&] { dense_of(sandbox.write("cut.gz", packed.substr(0, packed.size() - 4))); }),
      HasSubstr("damaged or truncated"));
}

TEST(MatrixMarket, HasNoDecimalCommas) {
  const Sandbox sandbox;
  for (const std::string text :
       {"coordinate real general\n1 1 1\n1 1 1,234", "array real general\n1 1\n0,5"}) {
    EXPECT_THAT(
        error_of<InputError>([&] { dense_of(sandbox.write("m.mtx", "%%MatrixMarket matrix " + text)); }),
        testing::AllOf(HasSubstr("m.mtx:3: "), HasSubstr("write decimals with a point")));
  }
}

TEST(MatrixMarket, NamesTheLineOfAMistake) {
  const Sandbox sandbox;
  const auto error = [&](const std::string& text) {
    return error_of<InputError>(
        [&] { read_sparse_matrix(sandbox.write("m.mtx", "%%MatrixMarket matrix coordinate " + text)); });
  };
  EXPECT_THAT(error("complex general\n"), HasSubstr("m.mtx:1: 'complex' is not among"));
  EXPECT_THAT(error("real general\n2 2 1\n3 1 1\n"), HasSubstr("m.mtx:3: the row is '3'"));
  EXPECT_THAT(error("real general\n2 2 1\n1 1 1e99\n"),
              HasSubstr("m.mtx:3: '1e99' is not a number that fp32 holds"));
  EXPECT_THAT(error("real general\n2 2 200000000\n1 1 1\n"),
              HasSubstr("ends after 1 of its 200000000 entries"));
  EXPECT_THAT(error("real general\n2 2 0\n1 1 1\n"), HasSubstr("m.mtx:3: there are more entries"));
  EXPECT_THAT(error("real general\n4000000000 2 1\n"), HasSubstr("m.mtx:2: the count of rows"));
  EXPECT_THAT(error("real general\n" + std::string(1 << 17, '1')), HasSubstr("m.mtx:2: the line is longer"));
}

TEST(MatrixFiles, SmtxHasOnesAndLinesOfAnyLength) {
  const Sandbox sandbox;
  EXPECT_THAT(dense_of(sandbox.write("m.smtx",
                                     "\xef\xbb\xbf"
                                     "2, 3, 3\r\n0 2 3" +
                                         std::string(1 << 17, ' ') + "\r\n2 0 1 \r\n")),
              ElementsAre(1, 0, 1, 0, 1, 0));
  EXPECT_THAT(error_of<InputError>([&] { dense_of(sandbox.write("m.smtx", "2, 3, 3\n0 2 3\n2 3 1\n")); }),
              HasSubstr("m.smtx:3: a column is '3'"));
}

TEST(MatrixFiles, AnArchiveIsBoundedAndWritesNothing) {
  const Sandbox sandbox;
  const auto error = [&](const char* name) {
    return error_of<InputError>([&] { dense_of(sandbox.path(name)); });
  };
  sandbox.write("m.mtx", "%%MatrixMarket matrix array real general\n1 1\n7\n");
  ASSERT_EQ(sandbox
                .shell("mkdir in && cd in && tar -P -czf up.tgz ../m.mtx && mv ../m.mtx a.mtx && cp a.mtx "
                       "b.mtx && tar -czf two.tgz a.mtx b.mtx && "
                       "truncate -s 17M big && tar -czf big.tgz big a.mtx && head -c -5 up.tgz > cut.tgz")
                .status,
            0);
  EXPECT_THAT(dense_of(sandbox.path("in/up.tgz")), ElementsAre(7));
  EXPECT_FALSE(fs::exists(sandbox.path("m.mtx")));
  EXPECT_THAT(error("in/two.tgz"), HasSubstr("holds 2 matrices"));
  EXPECT_THAT(error("in/big.tgz"), HasSubstr("unpacks to over 200 times its size"));
  EXPECT_THAT(error("in/cut.tgz"), HasSubstr("cut.tgz: the gzip data is damaged or truncated"));
}

TEST(MatrixFilesSlow, AreReadAsScipyAndSuiteSparseWriteThem) {
  if (!has_oracles()) GTEST_SKIP() << "Python lacks gguf, ml_dtypes, safetensors or scipy";
  const Sandbox sandbox;
  run_oracles(sandbox);
  for (const char* name : {"csr.npz", "csc.npz", "coo.npz", "m.tar.gz"})
    EXPECT_LT(relative_error(dense_of(sandbox.path(name)), read_array<float>(sandbox, "sparse.values")), 1e-6)
        << name;
  EXPECT_THAT(error_of<InputError>([&] { dense_of(sandbox.path("bsr.npz")); }), HasSubstr("matrix.tocsr()"));
  std::string changed = sandbox.read("csc.npz");
  changed[changed.size() - 1000] ^= 1;
  EXPECT_THAT(error_of<InputError>([&] { dense_of(sandbox.write("changed.npz", changed)); }),
              HasSubstr("damaged"));
}

TEST(Reordering, CuthillMcKeeFindsAShuffledBandAgain) {
  const auto widest_row = [](const SparseMatrix& matrix) {
    uint32_t widest = 0;
    for (uint64_t row = 0; row < matrix.rows(); ++row) {
      if (matrix.length(row) != 0)
        widest = std::max(widest, matrix.columns_of(row).back() - matrix.columns_of(row).front());
    }
    return widest;
  };
  const SparseMatrix shuffled = generate_matrix("shuffled", 3000, 2000, 0.005);
  EXPECT_GT(widest_row(shuffled), 1900);
  EXPECT_LT(widest_row(reordered(shuffled, order_by_bandwidth(shuffled))), 100);
}

}  // namespace
}  // namespace memwarp::test
