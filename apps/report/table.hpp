#pragma once

#include <string>
#include <vector>

namespace memwarp {

/// Text in aligned columns.
class Table {
 public:
  /// `alignment` has an 'l' or an 'r' for each column.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  std::string render(size_t indent = 0) const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

/// Replaces control characters, so that a name in a user's file cannot drive the terminal.
std::string printable(std::string text);

}  // namespace memwarp
