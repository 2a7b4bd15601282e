#include "apps/report/suite_report.hpp"

#include <fmt/format.h>
#include <set>

#include "apps/report/table.hpp"

namespace memwarp {
namespace {

std::string score_text(const Score& score) {
  return score.trials == 0 ? "-" : fmt::format("{} of {}", share_as_percent(score.share()), score.trials);
}

std::string suite_times_table(const std::vector<SuiteSummary>& summaries) {
  Table table("lllrrrrrl");
  table.add({"gpu", "suite", "quantity", "cases", "mean error",
             fmt::format("within {:.0f}%", 100 * SuiteSummary::kCloseEnough), "pairs in order", "worst"});
  for (const SuiteSummary& summary : summaries) {
    for (const SuiteSummary::Errors& errors : summary.errors) {
      if (!errors.quantity.is_time()) continue;
      table.add({summary.gpu, summary.suite, errors.quantity.title, std::to_string(errors.close.trials),
                 share_as_percent(errors.mean), share_as_percent(errors.close.share()),
                 score_text(errors.ordered_pairs), share_as_percent(errors.worst), errors.worst_id});
    }
  }
  return table.render();
}

/// Empty if nothing but times was measured.
std::string suite_counters_table(const std::vector<SuiteSummary>& summaries) {
  Table table("lllrrrrl");
  table.add({"gpu", "suite", "quantity", "cases", "mean error", "agrees", "worst"});
  bool has_rows = false;
  for (const SuiteSummary& summary : summaries) {
    for (const SuiteSummary::Errors& errors : summary.errors) {
      if (errors.quantity.is_time()) continue;
      table.add({summary.gpu, summary.suite, errors.quantity.title, std::to_string(errors.close.trials),
                 share_as_percent(errors.mean), "", share_as_percent(errors.worst), errors.worst_id});
      has_rows = true;
    }
    if (const Score& stall = summary.largest_stall; stall.trials != 0) {
      table.add({summary.gpu, summary.suite, "largest stall", std::to_string(stall.trials), "",
                 share_as_percent(stall.share())});
      has_rows = true;
    }
  }
  return has_rows ? "\n" + table.render() : "";
}

nlohmann::ordered_json score_percent(const Score& score) {
  return score.trials == 0 ? nlohmann::ordered_json() : nlohmann::ordered_json(100 * score.share());
}

std::string margins_table(const DerivedRanges& ranges) {
  const TimeErrors& errors = ranges.errors;
  std::set<std::string> bounds;
  for (const Margins* margins : {&errors.cold, &errors.warm}) {
    for (const auto& [bound, margin] : margins->by_bound) bounds.insert(bound);
  }
  Table table("lrr");
  table.add({"", "cold", "warm"});
  for (const std::string& bound : bounds)
    table.add({"margin, bound by " + bound, share_as_percent(errors.cold.of(bound)),
               share_as_percent(errors.warm.of(bound))});
  table.add(
      {"in the range, with its family left out", score_text(ranges.cold.held), score_text(ranges.warm.held)});
  table.add({"median half-width", share_as_percent(ranges.cold.median_half_width),
             share_as_percent(ranges.warm.median_half_width)});
  return table.render(2);
}

}  // namespace

std::string suites_text(const std::vector<CaseResult>& results) {
  const std::vector<SuiteSummary> summaries = summarise_suites(results);
  return printable(fmt::format(
      "{}{}\npairs: two cases of a family whose measured times lie {:.0f}% apart or more. Configs are fitted "
      "to the "
      "probes,\nso only the other suites, the real kernels, test them.\n",
      suite_times_table(summaries), suite_counters_table(summaries), 100 * SuiteSummary::kClearlyApart));
}

nlohmann::ordered_json suites_json(const std::vector<CaseResult>& results) {
  auto list = nlohmann::ordered_json::array();
  for (const SuiteSummary& summary : summarise_suites(results)) {
    auto& json = list.emplace_back();
    json = {{"gpu", summary.gpu},
            {"suite", summary.suite},
            {"largest_stall_agrees_pct", score_percent(summary.largest_stall)}};
    for (const SuiteSummary::Errors& errors : summary.errors) {
      auto& own = json[errors.quantity.name] = {{"cases", errors.close.trials},
                                                {"mean_error_pct", 100 * errors.mean},
                                                {"within_12_pct", score_percent(errors.close)},
                                                {"worst_error_pct", 100 * errors.worst},
                                                {"worst_id", errors.worst_id}};
      if (errors.quantity.is_time())
        own.update({{"pairs", errors.ordered_pairs.trials},
                    {"pairs_in_order_pct", score_percent(errors.ordered_pairs)}});
    }
  }
  return list;
}

std::string ranges_text(const std::vector<DerivedRanges>& all) {
  std::string text;
  for (const DerivedRanges& ranges : all) {
    text += fmt::format(
        "\nRanges from {} real kernels on {}\n{}  A tie is within {}. Pairs that are no tie, in order: {}\n",
        ranges.errors.kernels, ranges.errors.gpu, margins_table(ranges),
        share_as_percent(ranges.errors.tie_share), score_text(ranges.ordered_beyond_tie));
  }
  return printable(text);
}

}  // namespace memwarp
