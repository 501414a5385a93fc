#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <memory>
#include <string>
#include <string_view>

#include "platform/context.h"

namespace bigset {

template <class T>
using Pcre2Pointer = std::unique_ptr<T, void (*)(T*)>;

/// A compiled pattern, for any number of threads. It matches bytes, unless it speaks of characters beyond ASCII.
class Regex {
 public:
  explicit Regex(std::string pattern);

  [[nodiscard]] const std::string& pattern() const { return pattern_; }
  [[nodiscard]] uint32_t groups() const { return groups_; }
  /// Where the character after the one at `at` starts.
  [[nodiscard]] size_t step(std::string_view text, size_t at) const;

 private:
  friend class Matcher;

  std::string pattern_;
  Pcre2Pointer<pcre2_code> code_;
  uint32_t groups_ = 0;
  bool utf_ = false;
};

/// One thread's means of running patterns that have up to `groups` groups.
class Matcher {
 public:
  Matcher(uint32_t groups, const Context& context);
  static size_t memory_needed(const Context& context);

  /// Throws BadRecord if a limit stops the search.
  bool find(const Regex& regex, std::string_view text, size_t from = 0) {
    const int result = pcre2_jit_match(regex.code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                                       0, data_.get(), settings_.get());
    if (result < PCRE2_ERROR_NOMATCH) give_up(regex, result);
    groups_set_ = result;
    return result >= 0;
  }

  /// Of the last match in `text`. Group 0 is the whole match, and one that took no part is empty.
  [[nodiscard]] std::string_view group(std::string_view text, int number) const {
    const size_t start = offsets_[2 * number];
    if (number >= groups_set_ || start == PCRE2_UNSET) return text.substr(0, 0);
    return {text.data() + start, offsets_[2 * number + 1] - start};
  }

 private:
  [[noreturn]] void give_up(const Regex& regex, int error) const;

  const Context& context_;
  Pcre2Pointer<pcre2_match_data> data_;
  Pcre2Pointer<pcre2_jit_stack> stack_;
  Pcre2Pointer<pcre2_match_context> settings_;
  const size_t* offsets_ = nullptr;
  int groups_set_ = 0;
};

}  // namespace bigset
