#include "cli/venn.h"

#include <fmt/format.h>

#include <array>

#include "cli/text.h"

namespace bigset::cli {
namespace {

struct Point {
  int x = 0;
  int y = 0;
};

struct Layout {
  int bottom;
  std::array<Point, 3> circles;
  std::array<Point, 8> regions;  ///< By the set of inputs, one bit each.
};

constexpr int kWidth = 640;
constexpr int kRadius = 170;
constexpr int kLegendStep = 28;
constexpr size_t kNameColumns = 40;
constexpr Layout kTwo{410, {{{230, 230}, {410, 230}}}, {{{}, {150, 230}, {490, 230}, {320, 230}}}};
constexpr Layout kThree{566,
                        {{{230, 230}, {410, 230}, {320, 386}}},
                        {{{}, {155, 195}, {485, 195}, {320, 165}, {320, 470}, {217, 342}, {423, 342}, {320, 278}}}};
// Told apart with any colour vision.
constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73"};

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&';
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string circle(Point centre, int radius, size_t input) {
  return fmt::format(
      R"(<circle cx="{0}" cy="{1}" r="{2}" fill="{3}" fill-opacity="0.25" stroke="{3}" stroke-width="2"/>)"
      "\n",
      centre.x, centre.y, radius, kColours.at(input));
}

std::string label(Point at, std::string_view anchor, int size, std::string_view text) {
  return fmt::format(R"(<text x="{}" y="{}" text-anchor="{}" font-size="{}">{}</text>)"
                     "\n",
                     at.x, at.y, anchor, size, xml_text(text));
}

std::array<uint64_t, 8> keys_by_region(const Overlap& overlap) {
  std::array<uint64_t, 8> keys{};
  for (const Overlap::Region& region : overlap.regions) {
    size_t bits = 0;
    for (const unsigned input : region.inputs) bits |= 1U << (input - 1);
    keys.at(bits) = region.keys;
  }
  return keys;
}

}  // namespace

std::string venn_svg(const Overlap& overlap) {
  const size_t inputs = overlap.inputs.size();
  const Layout& layout = inputs == 2 ? kTwo : kThree;
  std::string body = label({kWidth / 2, 36}, "middle", 20, counted(overlap.distinct, "distinct key"));
  int y = layout.bottom;
  for (size_t i = 0; i < inputs; ++i) {
    y += kLegendStep;
    body += circle(layout.circles.at(i), kRadius, i) + circle({68, y - 5}, 8, i);
    body += label({86, y}, "start", 14, printable(overlap.inputs[i].path, kNameColumns));
    body += label({kWidth - 60, y}, "end", 14, counted(overlap.inputs[i].distinct, "key"));
  }
  const std::array<uint64_t, 8> keys = keys_by_region(overlap);
  const int size = overlap.distinct < 10'000'000 ? 18 : 13;
  for (size_t bits = 1; bits < size_t{1} << inputs; ++bits) {
    const Point at = layout.regions.at(bits);
    body += label(at, "middle", size, grouped(keys.at(bits)));
    body += label({at.x, at.y + 18}, "middle", 12, percent_text(share_of(keys.at(bits), overlap.distinct)));
  }
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}"
     font-family="sans-serif" fill="#222">
<rect width="{0}" height="{1}" fill="#fff"/>
{2}</svg>
)",
                     kWidth, y + kLegendStep, body);
}

}  // namespace bigset::cli
