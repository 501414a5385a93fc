#include "cli/bar_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/text.h"

namespace bigset::cli {
namespace {

constexpr size_t kPageRows = 500;
constexpr size_t kGap = 2;
constexpr size_t kNarrowestBar = 8;
constexpr size_t kWidestBar = 40;
constexpr size_t kNarrowestLabel = 8;

size_t room_left(size_t width, size_t used) { return width - std::min(width, used); }

std::string bar(double share, size_t width) {
  constexpr std::array kEighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<size_t>(std::max(1L, std::lround(share * static_cast<double>(width * 8))));
  return fmt::format("{:█<{}}{}", "", eighths / 8, kEighths.at(eighths % 8));
}

}  // namespace

BarTable::BarTable(Console& console, std::string label_title, std::vector<std::string> number_titles)
    : console_(console), width_(console.output().width()), titles_{std::move(label_title), std::move(number_titles)} {
  titles_.cells.emplace_back("share");
  for (const std::string& title : titles_.cells) cell_widths_.push_back(title.size());
  longest_label_ = titles_.label.size();
}

void BarTable::add(std::string_view label, const std::vector<int64_t>& numbers, double share) {
  Line line{label.empty() ? "(empty)" : printable(label, width_), {}, static_cast<double>(numbers.back())};
  for (const int64_t number : numbers) line.cells.push_back(grouped(number));
  line.cells.push_back(percent_text(share));
  longest_label_ = std::max(longest_label_, display_width(line.label));
  for (size_t i = 0; i < cell_widths_.size(); ++i) cell_widths_[i] = std::max(cell_widths_[i], line.cells[i].size());
  page_.push_back(std::move(line));
  if (page_.size() == kPageRows) draw_page();
}

void BarTable::finish() {
  draw_page();
  if (shortened_) {
    console_.print(console_.output().paint(kDim, "… marks a cut; pipe through cat to see everything.") + '\n');
  }
}

void BarTable::draw_page() {
  if (page_.empty()) return;
  size_t numbers_width = kGap;
  for (const size_t width : cell_widths_) numbers_width += width + kGap;
  const bool first_page = bar_width_ == 0;
  if (first_page) {
    bar_width_ = std::clamp(room_left(width_, longest_label_ + numbers_width), kNarrowestBar, kWidestBar);
    largest_size_ = std::ranges::max(page_, {}, &Line::size).size;
  }
  const size_t label_room = std::max(room_left(width_, numbers_width + bar_width_), kNarrowestLabel);
  const size_t label_width = std::min(longest_label_, label_room);
  shortened_ = shortened_ || label_width < longest_label_;

  const Stream& output = console_.output();
  std::string text = first_page ? output.paint(kBold, columns_of(titles_, label_width)) + '\n' : "";
  for (const Line& line : page_) {
    text += columns_of(line, label_width);
    if (line.size > 0) {
      text += fmt::format("{:{}}{}", "", kGap, output.paint(kCyan, bar(line.size / largest_size_, bar_width_)));
    }
    text += '\n';
  }
  console_.print(text);
  page_.clear();
}

std::string BarTable::columns_of(const Line& line, size_t label_width) const {
  std::string text = printable(line.label, label_width);
  text.append(room_left(label_width, display_width(text)), ' ');
  for (size_t i = 0; i < cell_widths_.size(); ++i) text += fmt::format("{:>{}}", line.cells[i], cell_widths_[i] + kGap);
  return text;
}

}  // namespace bigset::cli
