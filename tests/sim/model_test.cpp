#include "sim/llm/model.hpp"

#include "common/error.hpp"
#include "sim/llm/footprint.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

Footprint footprint_of(const std::string& json) {
  const ModelConfig config = ModelConfig::of_json(json, "config.json");
  return {shape_of(config), ModelWeights(config, {}), find_format("fp16"), 1, 32768};
}

// The file has what the transformers package gives for each config: its count, and its cache of 32,768
// tokens.
TEST(Models, HaveTheSizesThatTransformersGivesThem) {
  const auto cases = nlohmann::json::parse(read_file(source_path("tests/sim/model_sizes.json"), 1 << 20));
  EXPECT_GT(cases.size(), 50);
  for (const nlohmann::json& one : cases) {
    const Footprint footprint = footprint_of(one["config"].dump());
    EXPECT_NEAR(footprint.parameter_count / one["parameters"].get<double>(), 1, 0.005) << one["config"];
    EXPECT_EQ(footprint.kv_bytes, one["kv_bytes"].get<double>()) << one["config"];
  }
}

TEST(Models, AreReadAsTheyArePublished) {
  EXPECT_EQ(
      footprint_of(
          R"({"model_type": "llava", "limit": [-Infinity, NaN, "\"NaN"], "text_config": {"vocab_size": 32064}})")
          .parameter_count,
      6'738'939'904);
  EXPECT_EQ(
      footprint_of(
          R"({"model_type": "gemma3", "text_config": {"num_key_value_heads": 1, "sliding_window": 512}})")
          .kv_bytes,
      145'752'064);
  EXPECT_NEAR(
      footprint_of(
          R"({"model_type": "qwen3_moe", "num_hidden_layers": 8, "hidden_size": 1024, "num_attention_heads": 8, "num_key_value_heads": 2,
      "intermediate_size": 3072, "vocab_size": 32000, "num_experts": 64, "moe_intermediate_size": 512, "mlp_only_layers": [0, 1, 2, 3]})")
          .parameter_count,
      527'191'040, 3000);
  EXPECT_NEAR(
      footprint_of(R"({"model_type": "gpt2", "n_embd": 1024, "n_head": 16, "n_layer": 24, "n_inner": null})")
          .parameter_count,
      354.8e6, 0.5e6);
}

TEST(Models, AQuantizationConfigLeavesTheVocabularyIn16Bits) {
  const auto layer_bits = [](const std::string& quantization) {
    constexpr double kOthers = 2 * 32000 * 4096 + 65 * 4096;
    const Footprint footprint =
        footprint_of(R"({"model_type": "llama", "quantization_config": )" + quantization + "}");
    return 8 * (footprint.weight_bytes - 2 * kOthers) / (footprint.parameter_count - kOthers);
  };
  EXPECT_DOUBLE_EQ(layer_bits(R"({"quant_method": "awq", "bits": 4, "group_size": 128})"), 4 + 20.0 / 128);
  EXPECT_NEAR(layer_bits(R"({"quant_method": "gptq", "bits": 3, "group_size": -1})"), 3, 0.005);
  EXPECT_DOUBLE_EQ(layer_bits(R"({"quant_method": "bitsandbytes", "load_in_4bit": true})"), 4.5);
  EXPECT_DOUBLE_EQ(layer_bits(R"({"quant_method": "fp8"})"), 8);
  // The published files have 13.76 GB.
  EXPECT_NEAR(
      footprint_of(
          R"({"model_type": "gpt_oss", "num_hidden_layers": 24, "num_local_experts": 32, "quantization_config": {"quant_method": "mxfp4"}})")
          .weight_bytes,
      13.76e9, 0.02e9);
}

TEST(Models, ThePartsThatAreLeftOutStayIn16Bits) {
  const auto wide_weights = [](const std::string& names) {
    return footprint_of(
               R"({"model_type": "qwen2_moe", "quantization_config": {"quant_method": "fp8", "ignore": [)" +
               names + "]}}")
        .by_format.at({"fp16", 16});
  };
  const double least =
      wide_weights(R"("lm_head", "re:.*mlp.gate$", "re:.*shared_expert_gate", "visual.blocks.0.attn")");
  EXPECT_EQ(least, (2 * 151936 + 24 * 60) * 2048);
  EXPECT_EQ(wide_weights(R"("re:.*self_attn.*")") - least, 24 * 4 * 2048 * 2048);
  EXPECT_NEAR(
      wide_weights(R"("model.layers.0.mlp.shared_expert", "model.layers.10.mlp.shared_expert.down_proj")") -
          least,
      2 * 3 * 5632 * 2048, 1);
}

TEST(Models, OnlyTheChosenExpertsAreRead) {
  double read = 0;
  for (const Operation& one :
       decode_operations(shape_of(ModelConfig::of_json(R"({"model_type": "mixtral"})", "")), 1, 1))
    read += one.count * one.matrices * static_cast<double>(one.rows * one.cols);
  EXPECT_NEAR(read, 12.75e9, 0.05e9);
}

TEST(Models, ABadConfigIsRefusedWithItsCause) {
  for (const auto& [json, message] : std::vector<std::pair<std::string, std::string>>{
           {"{\n\"a\": }", "line 2"},
           {"[]", "JSON object"},
           {R"({"hidden_size": 4096})", "model_type is missing"},
           {R"({"model_type": "gpt2", "n_layer": -1})", "n_layer is -1"},
           {std::string(99, '['), "nested"},
           {R"({"model_type": "roberta"})", "'roberta' is not modelled"},
           {R"({"model_type": "llava", "text_config": {"model_type": "mamba"}})", "'mamba' is not modelled"},
           {R"({"model_type": "granite", "layer_types": ["mamba"]})", "\"mamba\" is not modelled"},
           {R"({"model_type": "llama", "quantization_config": {"quant_method": "aqlm"}})",
            "'aqlm' is not modelled"}}) {
    EXPECT_THAT(error_of<InputError>([text = json] { footprint_of(text); }), HasSubstr(message));
  }
}

TEST(Models, AFolderNeedNotHaveItsWeights) {
  const Sandbox sandbox;
  sandbox.write("config.json", R"({"model_type": "llama"})");
  EXPECT_THAT(Model::load(sandbox.path("")).warnings, testing::IsEmpty());
  sandbox.write("model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(Model::load(sandbox.path("")).warnings, testing::ElementsAre(HasSubstr("git lfs pull")));
  sandbox.write("model.safetensors", "damaged");
  EXPECT_THROW(Model::load(sandbox.path("")), InputError);
}

}  // namespace
}  // namespace memwarp::test
