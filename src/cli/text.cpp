#include "cli/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace bigset::cli {
namespace {

struct Glyph {
  std::string text;
  size_t width = 0;
};

Glyph spelt(std::string escape) {
  const size_t width = escape.size();
  return {std::move(escape), width};
}

// These would move the cursor, reorder the line, or make two keys look alike. The last two are not allowed in XML.
bool is_invisible(int32_t point) {
  const bool joins_letters = point == 0x200C || point == 0x200D;
  const utf8proc_category_t category = utf8proc_category(point);
  return category == UTF8PROC_CATEGORY_CC || (category == UTF8PROC_CATEGORY_CF && !joins_letters) ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP || point == 0xFFFE || point == 0xFFFF;
}

Glyph take_glyph(std::string_view& bytes) {
  const auto first = static_cast<uint8_t>(bytes.front());
  int32_t point = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(bytes.data()), std::ssize(bytes), &point);
  const std::string_view taken = bytes.substr(0, length > 0 ? length : 1);
  bytes.remove_prefix(taken.size());
  if (length > 0 && !is_invisible(point)) return {std::string(taken), static_cast<size_t>(utf8proc_charwidth(point))};
  if (first == '\t') return spelt("\\t");
  if (first == '\n') return spelt("\\n");
  if (first == '\r') return spelt("\\r");
  return spelt(taken.size() == 1 ? fmt::format("\\x{:02x}", first) : fmt::format("\\u{:04x}", point));
}

std::vector<Glyph> glyphs_of(std::string_view bytes) {
  std::vector<Glyph> glyphs;
  while (!bytes.empty()) glyphs.push_back(take_glyph(bytes));
  return glyphs;
}

std::string with_commas(std::string digits) {
  const size_t sign = digits.starts_with('-') ? 1 : 0;
  for (size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) text += take_glyph(bytes).text;
  return text;
}

std::string take_printable(std::string_view& bytes) {
  constexpr size_t kPieceBytes = 4096;
  std::string text;
  while (!bytes.empty() && text.size() < kPieceBytes) {
    const bool is_tab = bytes.front() == '\t';
    const Glyph glyph = take_glyph(bytes);
    text += is_tab ? "\t" : glyph.text;
  }
  return text;
}

std::string printable(std::string_view bytes, size_t width) {
  // A key may be of any size, and only its ends can show.
  const size_t end_bytes = 8 * width;
  if (bytes.size() <= end_bytes && display_width(bytes) <= width) return printable(bytes);
  std::string head;
  std::string tail;
  size_t used = 1;
  for (const Glyph& glyph : glyphs_of(bytes.substr(0, end_bytes))) {
    if (used + glyph.width > (width + 1) / 2) break;
    head += glyph.text;
    used += glyph.width;
  }
  std::vector<Glyph> last = glyphs_of(bytes.substr(bytes.size() - std::min(bytes.size(), end_bytes)));
  for (; !last.empty() && used + last.back().width <= width; last.pop_back()) {
    tail.insert(0, last.back().text);
    used += last.back().width;
  }
  return head + "…" + tail;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += take_glyph(text).width;
  return width;
}

std::string grouped(int64_t number) { return with_commas(std::to_string(number)); }

std::string grouped(uint64_t number) { return with_commas(std::to_string(number)); }

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string percent_text(double share) {
  if (!std::isfinite(share)) return "-";
  if (share == 0) return "0%";
  if (share == 1) return "100%";
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  return fmt::format("{:.1f}%", share * 100);
}

std::string bytes_text(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit > 0 && bytes < 10 ? 1 : 0, kUnits.at(unit));
}

std::string duration_text(double seconds) {
  const auto whole = std::llround(std::ceil(seconds));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace bigset::cli
