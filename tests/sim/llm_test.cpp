#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/llm/kernel_costs.hpp"
#include "sim/llm/step.hpp"
#include "sim/llm/tiers.hpp"
#include "tests/support/oracles.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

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

  KernelCosts costs({.gpus = {"rtx4090"}}, load_gpu("rtx4090"), "fp16");
  const size_t attention =
      costs.request({.kind = Operation::Kind::kAttention, .vectors = 256, .heads = {32, 32, 128, 512}});
  costs.simulate({}, 1);
  constexpr double kCacheBytes = 256.0 * 512 * 32 * 128 * 2 * 2;
  EXPECT_THAT(kCacheBytes / costs.cost(attention).time_us / 1000,
              testing::AllOf(testing::Gt(600), testing::Lt(load_gpu("rtx4090").dram.peak_gb_per_s())));
}

TEST(Llm, ComparesFormatsAndGpusAndSaysWhatFits) {
  const Sandbox sandbox;
  sandbox.write(
      "config.json",
      R"({"model_type": "llama", "hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 512})");
  const Outcome outcome = sandbox.memwarp(
      "llm . --vary format=fp16,int4 --set group=96 --set context=8 --set gpu.dram.size=2MiB");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("format=fp16 .* no: 1.1 MB on the host\n.*format=int4 .* yes\n"));
  EXPECT_THAT(outcome.out, HasSubstr("####"));
}

TEST(LlmSlow, EveryKindOfLayerRunsOnOldAndNewGpus) {
  const Sandbox sandbox;
  for (const auto& [own, gpu] :
       {std::pair{R"("model_type": "qwen3_next", "linear_num_key_heads": 2, "linear_num_value_heads": 2)",
                  "t4"},
        {R"("model_type": "deepseek_v2", "quantization_config": {"quant_method": "awq"})", "h100"},
        {R"("model_type": "gpt_oss", "quantization_config": {"quant_method": "mxfp4"})", "rtx5090"}}) {
    sandbox.write(
        "config.json",
        std::string("{") + own +
            R"(, "hidden_size": 256, "num_hidden_layers": 4, "num_attention_heads": 8, "vocab_size": 512,
        "intermediate_size": 128, "moe_intermediate_size": 128, "num_experts": 4, "num_experts_per_tok": 2, "q_lora_rank": 64})");
    const nlohmann::json run = sandbox.json(std::string("llm . --set context=200 --gpu ") + gpu)["runs"][0];
    EXPECT_GT(run["prefill_tokens_per_s"], 10 * run["decode_tokens_per_s"].get<double>()) << own;
    EXPECT_EQ(run["state_bytes"] > 0, gpu == std::string("t4"));
    EXPECT_EQ(run["warnings"].size(), 0) << run["warnings"];
  }
}

TEST(LlmSlow, Fp4WithoutBlockScalesIsNotGivenToBlackwellsKernel) {
  const Sandbox sandbox;
  sandbox.write(
      "config.json",
      R"({"model_type": "llama", "hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 1,
      "num_attention_heads": 4, "vocab_size": 256, "quantization_config": {"load_in_4bit": true}})");
  EXPECT_THAT(sandbox.json("llm . --set context=8 --gpu rtx5090")["runs"][0]["warnings"].dump(),
              HasSubstr("are timed in int4"));
}

TEST(LlmSlow, IsNearTheStepsMeasuredOnAnH100) {
  struct Measured {
    const char* model;
    const char* settings;
    const char* phase;
    double step_us;
  };
  const Sandbox sandbox;
  std::map<std::string, std::vector<double>> errors;
  for (const auto& [model, settings, phase, step_us] :
       std::vector<Measured>{{"llama-2-7b", "batch=1", "decode", 6611.9},
                             {"llama-2-7b", "context=8192", "decode", 7937.4},
                             {"llama-2-7b", "batch=16", "decode", 7965.9},
                             {"llama-2-7b", "batch=1", "prefill", 11997.2},
                             {"llama-3.2-1b", "batch=1", "decode", 1690.0},
                             {"llama-3.2-1b", "context=8192", "decode", 1771.8},
                             {"llama-3.2-1b", "batch=16", "decode", 1772.6},
                             {"llama-3.2-1b", "batch=1", "prefill", 2911.7}}) {
    const nlohmann::json run =
        sandbox.json("llm " + source_path("examples/models").string() + "/" + model +
                     ".json --gpu h100 --set format=bf16 --set " + settings)["runs"][0];
    errors[phase].push_back(std::abs(run[phase]["step_us"].get<double>() / step_us - 1));
  }
  for (const auto& [phase, own] : errors)
    EXPECT_LT(std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size()), 0.1) << phase;
}

TEST(LlmSlow, AGgufFileGivesItsShapeAndEachTensorsFormat) {
  if (!has_oracles()) GTEST_SKIP() << "Python lacks gguf, ml_dtypes, safetensors or scipy";
  const Sandbox sandbox;
  run_oracles(sandbox);
  const nlohmann::json run = sandbox.json("llm llama.gguf --set context=8")["runs"][0];
  constexpr int kWide = 512 * 256;
  EXPECT_EQ(run["weight_bytes"], (kWide * 34 + kWide * 22 + 8 * kWide * 18) / 32);
  EXPECT_EQ(run["kv_cache_bytes"], 2 * 8 * 2 * 128 * 2);
  EXPECT_EQ(run["parameters"]["format"], "q4_0");
  EXPECT_NEAR(run["formats"]["q5_0"].get<double>(), 0.1, 0.001);
  EXPECT_NEAR(run["formats"]["q8_0"].get<double>(), 0.1, 0.001);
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
