#pragma once

#include <string>
#include <string_view>

namespace bigset {

/// redis://[USER:PASSWORD@]HOST[:PORT][/DB][?set=NAME]
struct RedisUrl {
  /// Its errors never quote `url`, which may hold a password. Without one, takes it from $REDISCLI_AUTH.
  static RedisUrl parse(std::string_view url);

  std::string user;
  std::string password;
  std::string host;
  int port = 6379;
  int database = 0;
  std::string set = "seen";
};

}  // namespace bigset
