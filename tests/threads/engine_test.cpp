#include "sim/engine/engine.hpp"

#include <gtest/gtest.h>

#include "common/bits.hpp"

namespace memwarp {
namespace {

struct Ball {
  Time time = 0;
  uint16_t target = 0;
  int throws_left = 0;
};

/// Throws each ball on to any player of another team, and remembers what came.
struct Player {
  struct Pass {
    Outbox<Ball>* outbox;
    Time latency;
  };
  static constexpr uint32_t kTeam = 21;

  void receive(const Ball& ball) {
    is_in_order = is_in_order && tick_of(ball.time) >= std::exchange(latest, tick_of(ball.time));
    ++balls;
    // Enough work for threads to be used.
    for (int round = 0; round < 300; ++round) history = mix_bits(history + ball.time);
    const Pass& pass = passes[history % passes.size()];
    if (ball.throws_left != 0)
      pass.outbox->send({.throws_left = ball.throws_left - 1},
                        ball.time + pass.latency + static_cast<Time>(history >> 40), (history >> 8) % kTeam);
  }

  std::vector<Pass> passes;
  uint64_t history = 0;
  Tick latest = 0;
  int balls = 0;
  bool is_in_order = true;
};

std::vector<uint64_t> play(int threads) {
  constexpr int kBalls = 500;
  constexpr int kThrows = 40;
  std::array<StageOf<Ball, Player>, 3> teams{{{Player::kTeam, 4}, {Player::kTeam, 8}, {Player::kTeam, 16}}};
  Engine engine({teams.data(), &teams[1], &teams[2]});
  for (auto& team : teams) team.fill([](uint32_t) { return std::make_unique<Player>(); });
  for (const auto& [from, to, latency_ns] : {std::tuple{0, 1, 30}, {1, 0, 5}, {1, 2, 1}, {2, 0, 200}}) {
    RouteTo<Ball>& route = engine.connect(teams[from], teams[to], from_ns(latency_ns));
    for (uint32_t player = 0; player < Player::kTeam; ++player)
      teams[from][player].passes.push_back({route.outbox_of(player), from_ns(latency_ns)});
  }
  for (int ball = 0; ball < kBalls; ++ball)
    teams[0].inject({0, static_cast<uint16_t>(ball % Player::kTeam), kThrows});
  for (Engine::Window window; (window = engine.next_window()).stage != nullptr;)
    window.stage->run(window.until, threads);

  std::vector<uint64_t> histories;
  int caught = 0;
  for (const auto& team : teams) {
    team.for_each([&](const Player& player) {
      EXPECT_TRUE(player.is_in_order);
      caught += player.balls;
      histories.push_back(player.history);
    });
  }
  EXPECT_EQ(caught, kBalls * (kThrows + 1));
  return histories;
}

TEST(Engine, DeliversEveryMessageInOrderOfTimeAndAlikeOnAnyCountOfThreads) {
  EXPECT_EQ(play(1), play(2));
  EXPECT_EQ(play(1), play(4));
}

}  // namespace
}  // namespace memwarp
