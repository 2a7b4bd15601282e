#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/llm/kernel_costs.hpp"
#include "sim/llm/step.hpp"
#include "sim/llm/tiers.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

double matrix_parameters(const std::string& json, double Operation::* count = &Operation::stored) {
  const Sandbox sandbox;
  double total = 0;
  for (const Operation& operation : operations_of(load_model_shape(sandbox.write("config.json", json)), 1, 1))
    total += operation.*count * static_cast<double>(operation.rows * operation.cols);
  return total;
}

TEST(Llm, ShapesHaveTheirKnownCountsOfParameters) {
  EXPECT_NEAR(
      matrix_parameters(
          R"({"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_layer": 12, "n_inner": null, "vocab_size": 50257})"),
      123.5e6, 0.1e6);
  const std::string mixtral =
      R"({"model_type": "mixtral", "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "num_attention_heads": 32,
      "num_key_value_heads": 8, "vocab_size": 32000, "num_local_experts": 8, "num_experts_per_tok": 2})";
  EXPECT_NEAR(matrix_parameters(mixtral), 46.7e9, 0.05e9);
  EXPECT_NEAR(matrix_parameters(mixtral, &Operation::count), 12.75e9, 0.05e9);
  EXPECT_NEAR(
      matrix_parameters(
          R"({"model_type": "qwen3_moe", "hidden_size": 2048, "moe_intermediate_size": 768, "num_hidden_layers": 48, "head_dim": 128,
      "num_attention_heads": 32, "num_key_value_heads": 4, "vocab_size": 151936, "num_experts": 128, "num_experts_per_tok": 8})"),
      30.5e9, 0.05e9);
}

TEST(Llm, ABadConfigIsRefusedWithItsCause) {
  const Sandbox sandbox;
  for (const auto& [json, message] :
       std::vector<std::pair<std::string, std::string>>{{"{\n\"a\": }", "line 2"},
                                                        {"[]", "JSON object"},
                                                        {"{}", "num_hidden_layers is missing"},
                                                        {R"({"n_layer": -1})", "n_layer is -1"},
                                                        {std::string(99, '['), "nested"},
                                                        {R"({"model_type": "roberta"})", "not modelled"},
                                                        {R"({"kv_lora_rank": 512})", "not modelled"}}) {
    EXPECT_THAT(
        error_of<InputError>([&, text = json] { load_model_shape(sandbox.write("config.json", text)); }),
        HasSubstr(message));
  }
}

TEST(Llm, WhatDoesNotFitStreamsFromTheNextTier) {
  const GpuConfig gpu = load_gpu("rtx4090", {{"dram.size", "24e9"}, {"host.size", "64e9"}});
  const Placement placement = place(4e9, 140e9, "gpu", gpu);
  EXPECT_EQ(placement.weights.gpu, 20e9);
  EXPECT_EQ(placement.weights.host, 64e9);
  EXPECT_EQ(placement.weights.ssd, 56e9);
  EXPECT_DOUBLE_EQ(step_time_us(1e6, placement.weights, false, gpu), 1e6 + 2e6 + 8e6);
  EXPECT_DOUBLE_EQ(step_time_us(1e6, placement.weights, true, gpu), 8e6);
  EXPECT_THAT(error_of<InputError>([&] { place(0, 1e15, "gpu", gpu); }), HasSubstr("fits neither"));
}

TEST(Llm, TheStepIsItsKernelsAndTheirGaps) {
  const Sandbox sandbox;
  sandbox.write(
      "config.json",
      R"({"model_type": "llama", "hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 512})");
  const std::string command = "llm . --set context=32 --set gpu.launch.gap_ns=";
  const nlohmann::json run = sandbox.json(command + "0")["runs"][0];
  const double launches = run["decode"]["launches"];
  EXPECT_EQ(launches, 2 * (7 + 3 + 6) + 4);
  EXPECT_NEAR(
      sandbox.json(command + "1000")["runs"][0]["time_us"].get<double>() - run["time_us"].get<double>(),
      launches, 1e-6);
  EXPECT_EQ(run["weight_bytes"], 2 * (2 * (4 * 256 * 256 + 3 * 256 * 512) + 2 * 512 * 256 + 5 * 256));
  EXPECT_EQ(run["kv_cache_bytes"], 2 * 2 * 32 * 256 * 2);
  EXPECT_DOUBLE_EQ(run["decode_tokens_per_s"], 1e6 / run["time_us"].get<double>());
}

TEST(Llm, KeptCostsServeOnlyTheSameGpuAndMayBeDamaged) {
  const Sandbox sandbox;
  sandbox.write(
      "config.json",
      R"({"model_type": "llama", "hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 512})");
  const auto time_us = [&](const std::string& before, const std::string& settings = "") -> double {
    const Outcome outcome =
        sandbox.shell(before + "MEMWARP_CACHE_DIR=cache memwarp llm . --set context=32 --json=- " + settings);
    return nlohmann::json::parse(outcome.out)["runs"][0]["time_us"];
  };
  const double first = time_us("");
  EXPECT_EQ(time_us(""), first);
  EXPECT_GT(time_us("", "--set gpu.dram.controller_ns=900"), first);
  // Only a cost that is read from the file can show this.
  EXPECT_GT(time_us(R"(sed -i 's/"time_us":/&9/' cache/llm/* && )"), first + 90);
  EXPECT_EQ(time_us("truncate -s 20 cache/llm/* && "), first);
}

TEST(LlmSlow, AQuarterOfTheGpuGivesNearlyTheRatesOfTheWhole) {
  const Sandbox sandbox;
  const std::string command =
      "llm " + source_path("examples/models/llama-2-7b.json").string() + " --gpu h100 --set format=int4";
  const nlohmann::json quarter = sandbox.json(command)["runs"][0];
  const nlohmann::json whole = sandbox.json(command + " --exact")["runs"][0];
  for (const char* figure : {"decode_tokens_per_s", "prefill_tokens_per_s", "joules_per_token", "dram_bytes"})
    EXPECT_NEAR(quarter[figure].get<double>() / whole[figure].get<double>(), 1, 0.02) << figure;
}

TEST(LlmSlow, ExtrapolationKeepsItsSlopeWithLongGroupsAndLargeBatches) {
  const Sandbox sandbox;
  sandbox.write(
      "config.json",
      R"({"model_type": "llama", "hidden_size": 1024, "intermediate_size": 8192, "num_hidden_layers": 1,
      "num_attention_heads": 8, "vocab_size": 512})");
  const auto prefill_rate = [&](const std::string& group) -> double {
    return sandbox.json("llm . --set format=int4 --set context=64 --set group=" +
                        group)["runs"][0]["prefill_tokens_per_s"];
  };
  EXPECT_NEAR(prefill_rate("1024") / prefill_rate("256"), 1, 0.15);

  const ModelShape shape{.heads = 32, .kv_heads = 32, .head_dim = 128};
  KernelCosts costs({.gpus = {"rtx4090"}}, shape, {"fp16", 0, "fp16", 512}, 128);
  const size_t attention = costs.request({.kind = Operation::Kind::kAttention, .vectors = 256});
  costs.simulate({}, 1);
  constexpr double kCacheBytes = 256.0 * 512 * 32 * 128 * 2 * 2;
  EXPECT_THAT(kCacheBytes / costs.cost(attention).time_us / 1000,
              testing::AllOf(testing::Gt(600), testing::Lt(load_gpu("rtx4090").dram.peak_gb_per_s())));
}

TEST(LlmSlow, SeventyBillionParameters) {
  const Sandbox sandbox;
  const std::string command =
      "llm " + source_path("examples/models/llama-2-70b.json").string() + " --set context=32";
  EXPECT_NEAR(sandbox.json(command + " --set format=bf16")["runs"][0]["weight_bytes"].get<double>(), 138e9,
              0.1e9);
  const nlohmann::json streamed =
      sandbox.json(command + " --set format=int4 --set weights_in=ssd")["runs"][0];
  EXPECT_NEAR(streamed["weight_bytes"].get<double>(), 69e9 * (4 + 16.0 / 128) / 8, 0.1e9);
  EXPECT_THAT(streamed["decode_tokens_per_s"].get<double>(),
              testing::AllOf(testing::Le(0.2), testing::Gt(0.19)));
  EXPECT_THAT(streamed["warnings"].dump(), HasSubstr("analytic"));
}

}  // namespace

}  // namespace memwarp::test
