#include "input/csv_rows.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "input/csv_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "platform/match-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bigset::HWY_NAMESPACE {

// Separators are found from the left, so with "||" the text "a|||" does not end in one.
bool ends_in_separator(std::string_view text, std::string_view separator) {
  if (!text.ends_with(separator)) return false;
  size_t first = text.size() - separator.size();
  for (size_t at = first; at > 0 && at - 1 + separator.size() > first; --at) {
    if (text.substr(at - 1).starts_with(separator)) first = at - 1;
  }
  size_t end = first;
  for (size_t at = first; at != std::string_view::npos; at = text.find(separator, end)) end = at + separator.size();
  return end == text.size();
}

// Those of `quotes`, a mask of the 64 bytes at `at`, that come after a separator, or after one and a space.
HWY_INLINE uint64_t after_separators(std::string_view text, size_t at, uint64_t quotes, std::string_view separator) {
  if (separator.empty()) return 0;
  const char* before = text.data() + at - 1;
  const uint64_t next_to = match64(before, separator.back()) & ~uint64_t{at == 0};
  const uint64_t one_apart = next_to << 1 | uint64_t{at >= 2 && before[-1] == separator.back()};
  uint64_t found = quotes & (next_to | (one_apart & match64(before, ' ')));
  if (separator.size() == 1) return found;
  for (uint64_t rest = found; rest != 0; rest &= rest - 1) {
    const std::string_view lead = text.substr(0, at + std::countr_zero(rest));
    const bool spaced = lead.ends_with(' ') && ends_in_separator(lead.substr(0, lead.size() - 1), separator);
    if (!spaced && !ends_in_separator(lead, separator)) found ^= rest & -rest;
  }
  return found;
}

// Walks up to 64 bytes, and returns a mask of the terminators among them that end rows.
HWY_INLINE uint64_t step(std::string_view text, CsvRows::State& state) {
  const size_t at = state.walked;
  const size_t last = std::min<size_t>(text.size() - at, 64) - 1;
  const uint64_t valid = UINT64_MAX >> (63 - last);
  const uint64_t terminators = match64(text.data() + at, state.terminator) & valid;
  uint64_t quotes = match64(text.data() + at, '"') & valid;
  const uint64_t carried = state.quoted ? UINT64_MAX : 0;
  state.walked += last + 1;
  state.terminators += std::popcount(terminators);
  if (quotes == 0) {
    state.just_closed = false;
    return terminators & ~carried;
  }

  const uint64_t cell_starts = terminators << 1 | uint64_t{at == 0 || text[at - 1] == state.terminator} |
                               after_separators(text, at, quotes, state.separator);
  // Parity is right up to the first quote that it would have open a cell where none starts. Drop that, and try again.
  for (;;) {
    const uint64_t inside = running_parity(quotes) ^ carried;
    const uint64_t closing = quotes & ~inside;
    const uint64_t opening = quotes & inside & ~(closing << 1 | uint64_t{state.just_closed});
    if (const uint64_t bare = opening & ~cell_starts; bare != 0) {
      quotes ^= bare & -bare;
      continue;
    }
    if (opening != 0) state.opened_at = at + 63 - std::countl_zero(opening);
    state.quoted = (inside >> last & 1) != 0;
    state.just_closed = (closing >> last & 1) != 0;
    return terminators & ~inside;
  }
}

size_t find_csv_ends(std::string_view text, CsvRows::State& saved, uint32_t* offsets, size_t limit) {
  CsvRows::State state = saved;
  size_t found = 0;
  while (state.walked < text.size() && found < limit) {
    const size_t at = state.walked;
    uint64_t ends = step(text, state);
    // Whether a row ends here cannot be predicted, but a second seldom does unless rows are short.
    do {
      offsets[found] = at + std::countr_zero(ends);
      found += ends != 0 ? 1 : 0;
      ends &= ends - 1;
    } while (ends != 0 && found < limit);
  }
  if (found != 0) state.row_start = offsets[found - 1] + 1;
  if (found != 0 && found == limit) {
    state.terminators -= std::count(text.begin() + state.row_start, text.begin() + state.walked, state.terminator);
    state.walked = state.row_start;
    state.quoted = state.just_closed = false;
  }
  saved = state;
  return found;
}

size_t skip_csv_rows(std::string_view text, CsvRows::State& saved) {
  CsvRows::State state = saved;
  while (state.walked < text.size()) {
    const size_t at = state.walked;
    const uint64_t ends = step(text, state);
    state.row_start = ends != 0 ? at + 64 - std::countl_zero(ends) : state.row_start;
  }
  saved = state;
  return state.row_start;
}

}  // namespace bigset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bigset {

HWY_EXPORT(find_csv_ends);
HWY_EXPORT(skip_csv_rows);

size_t CsvRows::find_ends(std::string_view text, uint32_t* offsets, size_t limit) {
  return HWY_DYNAMIC_DISPATCH(find_csv_ends)(text, state_, offsets, limit);
}

size_t CsvRows::skip(std::string_view text) { return HWY_DYNAMIC_DISPATCH(skip_csv_rows)(text, state_); }

}  // namespace bigset
#endif
