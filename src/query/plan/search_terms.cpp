#include <boost/algorithm/string/replace.hpp>

#include "query/plan/planner.h"

namespace postern {
namespace {

constexpr size_t kMostTerms = 40;

bool isCommonWord(const std::string& word) {
  static const Strings common = split(
      "a about an and any are as at be by can do does for from has have how i if in is it me my of "
      "on or our s should t that the their there this to us was we what when where which who why "
      "will with you your",
      ' ');
  return contains(common, word);
}

}  // namespace

Result<std::string> searchTerms(std::string_view query) {
  std::string text = lowerAscii(query);
  for (const char* quote : {"“", "”"}) boost::replace_all(text, quote, "\"");
  for (const char* mark : {"‘", "’", "—", "–"}) boost::replace_all(text, mark, " ");
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < 0x80 && c != '"' && std::isalnum(c) == 0; }, ' ');
  Strings terms;
  for (size_t start = 0, quotes = 0; start <= text.size(); ++quotes) {
    const size_t end = std::min(text.find('"', start), text.size());
    const Strings words = split(std::string_view(text).substr(start, end - start), ' ');
    const bool is_phrase = quotes % 2 == 1 && end < text.size() && !words.empty();
    for (const std::string& term : is_phrase ? Strings{join(words, " ")} : words) {
      if (!contains(terms, term)) terms.push_back(term);
    }
    start = end + 1;
  }
  if (!std::ranges::all_of(terms, isCommonWord)) std::erase_if(terms, isCommonWord);
  if (terms.empty()) return fail(Code::InvalidArgument, "query needs a word to search for.");
  if (terms.size() > kMostTerms)
    return fail(Code::OverLimit, "query has at most {} words. Keep the telling ones.", kMostTerms);
  return '"' + join(terms, R"(" OR ")") + '"';
}

}  // namespace postern
