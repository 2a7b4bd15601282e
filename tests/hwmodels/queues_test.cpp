#include <gtest/gtest.h>

#include <map>
#include <random>

#include "hwmodels/short_queue.hpp"
#include "hwmodels/time_queue.hpp"

namespace memwarp {
namespace {

struct Numbered {
  Time time = 0;
  int number = 0;
};

TEST(Queues, KeepTheOrderOfTicksAndThenOfArrivalHoweverFarAheadThingsAre) {
  std::mt19937_64 random(1);
  std::multimap<Tick, int> plain;
  TimeQueue<Numbered> wheel;
  ShortQueue<Numbered> list;
  Tick now = 0;
  int pushed = 0;
  while (pushed < 20000 || !plain.empty()) {
    for (auto count = random() % 8; count > 0 && pushed < 20000; --count) {
      const Numbered item{time_of(now) + static_cast<Time>(random() >> (28 + random() % 20)), pushed++};
      plain.emplace(tick_of(item.time), item.number);
      wheel.push(item);
      list.push(item);
    }
    ASSERT_EQ(wheel.next_tick(), plain.empty() ? kNoTick : plain.begin()->first);
    ASSERT_EQ(tick_of(list.next_time()), wheel.next_tick());
    now += static_cast<Tick>(random() >> (51 + random() % 13));
    wheel.pop_until(now, [&](const Numbered& item) {
      EXPECT_EQ(item.number, plain.begin()->second);
      EXPECT_EQ(item.number, list.pop().number);
      plain.erase(plain.begin());
    });
    ASSERT_GE(wheel.next_tick(), now);
  }
}

}  // namespace
}  // namespace memwarp
