#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>

#include "apps/report/suite_report.hpp"
#include "apps/report/table.hpp"
#include "apps/report/utf8.hpp"

namespace memwarp {
namespace {

// In the picture's units. A panel is square, and has its axes' labels in its border.
constexpr int kPanelSide = 380;
constexpr int kPanelBorder = 60;
constexpr int kPanelPitch = kPanelSide + 2 * kPanelBorder;
constexpr std::array kSuiteColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"};
constexpr const char* kProbeColour = "#aaaaaa";

std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char letter : valid_utf8(printable(text)))
    escaped += letter == '<' || letter == '>' || letter == '&' ? fmt::format("&#{};", int{letter})
                                                               : std::string(1, letter);
  return escaped;
}

std::string svg_label(double x, double y, const std::string& text, const char* anchor = "middle") {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     xml_text(text));
}

std::string svg_dot(double x, double y, const char* colour, const std::string& title) {
  return fmt::format(
      "<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}' opacity='0.8'><title>{}</title></circle>\n", x, y,
      colour, xml_text(title));
}

/// One GPU's cold or warm times, on two like logarithmic axes.
class TimePanel {
 public:
  TimePanel(const CaseResults& results, const Quantity& time) : results_(&results), time_(time) {
    for (const CaseResult* result : results) {
      const Prediction& figure = result->figures.at(time.name);
      first_decade_ =
          std::min(first_decade_, std::floor(std::log10(std::min(figure.predicted, figure.measured))));
      last_decade_ =
          std::max(last_decade_, std::floor(std::log10(std::max(figure.predicted, figure.measured))) + 1);
      if (std::ranges::count(suites_, result->suite) == 0) suites_.push_back(result->suite);
    }
    // The probes are drawn first, under the others.
    std::ranges::stable_partition(suites_, [](const std::string& suite) { return suite == kProbeSuite; });
  }

  std::string draw() const {
    std::string svg =
        svg_label(kPanelSide / 2.0, -16, fmt::format("{}: {}", results_->front()->gpu, time_.title)) + axes();
    for (size_t index = 0; index < suites_.size(); ++index) svg += suite(index);
    return svg;
  }

 private:
  double x(double us) const {
    return kPanelSide * (std::log10(us) - first_decade_) / (last_decade_ - first_decade_);
  }
  double y(double us) const { return kPanelSide - x(us); }

  std::string axes() const {
    const double band = x(1 + SuiteSummary::kCloseEnough) - x(1);
    std::string svg =
        fmt::format("<path d='M0 {0}v-{1:.1f}L{2:.1f} 0H{0}v{1:.1f}L{1:.1f} {0}z' fill='#dde6ee'/>\n",
                    kPanelSide, band, kPanelSide - band);
    for (int decade = static_cast<int>(first_decade_); decade <= last_decade_; ++decade) {
      const double us = std::pow(10.0, decade);
      const std::string name = fmt::format("{:g}", us);
      svg += fmt::format("<path d='M{0:.1f} 0v{2}M0 {1:.1f}h{2}' stroke='#cccccc'/>\n", x(us), y(us),
                         kPanelSide) +
             svg_label(x(us), kPanelSide + 18, name) + svg_label(-6, y(us) + 4, name, "end");
    }
    return svg + svg_label(kPanelSide / 2.0, kPanelSide + 42, "measured, us") +
           "<g transform='rotate(-90)'>" + svg_label(-kPanelSide / 2.0, -44, "predicted, us") + "</g>\n" +
           svg_label(kPanelSide - 8, kPanelSide - 10,
                     fmt::format("the band is {:.0f}% either way", 100 * SuiteSummary::kCloseEnough), "end");
  }

  std::string suite(size_t index) const {
    const std::string& name = suites_[index];
    const char* colour = name == kProbeSuite ? kProbeColour : kSuiteColours[index % kSuiteColours.size()];
    const double legend_y = 18 * static_cast<double>(index + 1);
    std::string svg = svg_dot(14, legend_y, colour, name) + svg_label(24, legend_y + 4, name, "start");
    for (const CaseResult* result : *results_) {
      const Prediction& figure = result->figures.at(time_.name);
      if (result->suite == name)
        svg += svg_dot(x(figure.measured), y(figure.predicted), colour,
                       fmt::format("{}: {:+.1f}%", result->id, 100 * figure.error()));
    }
    return svg;
  }

  const CaseResults* results_;
  Quantity time_;
  double first_decade_ = HUGE_VAL;
  double last_decade_ = -HUGE_VAL;
  std::vector<std::string> suites_;
};

}  // namespace

std::string suite_plot(const std::vector<CaseResult>& results) {
  std::string panels;
  int height = 0;
  for (const auto& [gpu, own] : results_by_gpu(results)) {
    for (int left = kPanelBorder; const Quantity& time : {kColdTime, kWarmTime}) {
      panels += fmt::format("<g transform='translate({} {})'>\n{}</g>\n", left, height + kPanelBorder,
                            TimePanel(own, time).draw());
      left += kPanelPitch;
    }
    height += kPanelPitch;
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' "
      "font-size='13'>\n<rect width='{0}' height='{1}' fill='white'/>\n{2}</svg>\n",
      2 * kPanelPitch, height, panels);
}

}  // namespace memwarp
