#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/study/requirement.hpp"
#include "sim/study/results_file.hpp"

namespace memwarp {

enum ExitStatus : uint8_t {
  kDone = 0,
  kCheckFailed = 1,
  kBadInput = 2,
  kKernelFaulted = 3,
  kInternalError = 4
};

/// Where the reports go. "-" is standard output.
struct ReportFlags {
  std::string json;
  std::string csv;
  std::string html;

  bool takes_standard_output() const { return json == "-" || csv == "-" || html == "-"; }
};

/// What a command has found, for the terminal or for Python to show. A report is made when it is wanted, and
/// one that the command lacks is null.
struct Answer {
  using Report = std::function<std::string()>;

  /// With its JSON, CSV and HTML, and what is wrong with the runs.
  static Answer of(Results results, const ReportFlags& destinations,
                   std::function<std::string(const Results&)> text,
                   const std::vector<Requirement>& requirements);

  /// The status is then at least kCheckFailed, if there are any.
  void add_failures(const std::vector<std::string>& failures);
  /// Those of `destinations` that are files, or with `to_standard_output` that too.
  void write_reports(bool to_standard_output) const;
  /// Writes the reports and prints the messages.
  ExitStatus show() const;

  ExitStatus status = kDone;
  ReportFlags destinations;
  Report text;
  Report json;
  Report csv;
  Report html;
  std::vector<std::pair<std::string, std::string>> messages;  ///< Each is a severity and a text.
  std::function<void()> once_written;
};

}  // namespace memwarp
