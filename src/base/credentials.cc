#include "base/credentials.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "base/text.h"

namespace heapcensus {
namespace {

bool IsAlphanumeric(char c) { return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }
bool IsInWord(char c) { return IsAlphanumeric(c) || c == '_' || c == '-'; }

template <std::size_t kCount>
bool StartsWithAny(std::string_view text, const std::array<std::string_view, kCount>& starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// Keys and session identifiers are long runs in which digits, small letters and capitals take turns. Names
/// in camel case change far less often, and a UUID is broken up by its dashes.
bool LooksRandom(std::string_view run) {
  constexpr std::size_t kShortest = 20;
  if (run.size() < kShortest) return false;
  const auto kind = [](char c) { return c <= '9' ? 0 : c <= 'Z' ? 1 : 2; };
  std::size_t turns = 0;
  for (std::size_t i = 1; i < run.size(); ++i)
    turns += kind(run[i]) != kind(run[i - 1]) && (kind(run[i - 1]) != 1 || kind(run[i]) != 2) ? 1U : 0U;
  const bool has_digit = run.find_first_of("0123456789") != std::string_view::npos;
  const bool is_long_hex = run.size() >= 32 && turns > 0 &&
                           run.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  return is_long_hex || (has_digit && turns * 4 >= run.size());
}

bool IsToken(std::string_view word) {
  constexpr std::size_t kShortest = 16;
  constexpr std::array<std::string_view, 15> kIssued{"eyJ",   "AKIA", "ASIA",        "AIza",     "ghp_",
                                                     "gho_",  "ghs_", "github_pat_", "glpat-",   "xoxb-",
                                                     "xoxp-", "sk-",  "sk_live_",    "sk_test_", "rk_live_"};
  if (word.size() < kShortest) return false;
  if (StartsWithAny(word, kIssued)) return true;
  for (std::size_t begin = 0, end = 0; begin < word.size(); begin = end + 1) {
    for (end = begin; end < word.size() && IsAlphanumeric(word[end]);) ++end;
    if (LooksRandom(word.substr(begin, end - begin))) return true;
  }
  return false;
}

struct Span {
  std::size_t begin;
  std::size_t end;
};

/// The credential that the word at `word` is, or announces.
std::optional<Span> CredentialAt(std::string_view text, Span word) {
  const auto until = [&](std::string_view ends, std::size_t from) {
    return std::min(text.find_first_of(ends, from), text.size());
  };
  const std::string_view name = text.substr(word.begin, word.end - word.begin);
  const std::string_view rest = text.substr(word.end);
  if (name.starts_with("-----BEGIN") && rest.substr(0, 40).find("PRIVATE") != std::string_view::npos)
    return Span{word.begin, text.size()};
  if (IsToken(name)) return Span{word.begin, until(" \"',;&\r\n", word.begin)};
  // A password may have a slash or an @ in it, so the user's part goes up to the last @.
  if (rest.starts_with("://") || (name == "thin" && rest.starts_with(':'))) {
    const std::size_t begin = word.end + (rest.starts_with("://") ? 3 : 1);
    const std::size_t at = text.substr(0, until(" \"'\r\n", begin)).rfind('@');
    if (at != std::string_view::npos && at > begin &&
        (until("/", begin) > at || until(":", begin) < at || name == "thin"))
      return Span{begin, at};
  }
  const std::string scheme = rest.starts_with(' ') && name.size() <= 9 ? Lowercase(name) : "";
  const bool has_one_word = rest.find(' ', 1) == std::string_view::npos;
  if (scheme == "bearer" ||
      (has_one_word && rest.size() > 8 && (scheme == "basic" || scheme == "negotiate" || scheme == "token")))
    return Span{word.end + 1, until(" \"',;\r\n", word.end + 1)};
  // As in `password=x`, `"token": "x"` and `Cookie: x`.
  const std::size_t sign = text.find_first_not_of("\"' ", word.end);
  if (sign == std::string_view::npos || (text[sign] != '=' && text[sign] != ':') || !IsSecretName(name))
    return std::nullopt;
  const std::size_t begin = std::min(text.find_first_not_of("\"' ", sign + 1), text.size());
  const char before = text[begin - 1];
  return Span{begin, until(before == '"'       ? "\""
                           : before == '\''    ? "'"
                           : text[sign] == ':' ? "\r\n"
                                               : "&;\r\n",
                           begin)};
}

}  // namespace

bool IsSecretName(std::string_view name) {
  constexpr std::array<std::string_view, 17> kWords{
      "pass",      "pwd",        "secret",     "token",         "credential", "apikey",
      "accesskey", "privatekey", "accountkey", "encryptionkey", "authoriz",   "bearer",
      "cookie",    "signature",  "sessionid",  "sessid",        "jwt"};
  std::string letters = Lowercase(name);
  std::erase_if(letters, [](char c) { return !IsAlphanumeric(c); });
  return letters.ends_with("auth") || std::ranges::any_of(kWords, [&](std::string_view word) {
           return letters.find(word) != std::string::npos;
         });
}

std::string WithoutCredentials(std::string_view text) {
  std::string masked;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    Span word{at, at};
    while (word.end < text.size() && IsInWord(text[word.end])) ++word.end;
    if (word.end == at) continue;
    at = word.end;
    const std::optional<Span> found = CredentialAt(text, word);
    if (!found || found->begin == found->end) continue;
    masked.append(text.substr(copied, found->begin - copied)).append(kMasked);
    at = copied = found->end;
  }
  return masked.append(text.substr(copied));
}

}  // namespace heapcensus
