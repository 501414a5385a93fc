#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.h"

namespace bigset::cli {

/// Draws rows of a label, numbers, a share, and a bar for the last number, fitted to the terminal.
/// Holds only a page of rows, so a column may widen further down a very long table.
class BarTable {
 public:
  BarTable(Console& console, std::string label_title, std::vector<std::string> number_titles);

  /// `label` may be any bytes.
  void add(std::string_view label, const std::vector<int64_t>& numbers, double share);
  void finish();

 private:
  struct Line {
    std::string label;
    std::vector<std::string> cells;
    double size = 0;
  };

  void draw_page();
  [[nodiscard]] std::string columns_of(const Line& line, size_t label_width) const;

  Console& console_;
  const size_t width_;
  Line titles_;
  std::vector<Line> page_;
  std::vector<size_t> cell_widths_;
  size_t longest_label_ = 0;
  // The first page settles the scale of the bars.
  size_t bar_width_ = 0;
  double largest_size_ = 0;
  bool shortened_ = false;
};

}  // namespace bigset::cli
