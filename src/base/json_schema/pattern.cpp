#include "base/json_schema/pattern.h"

#include <array>
#include <cstdint>
#include <new>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace postern {
namespace {

constexpr uint32_t kMostMatchKibibytes = 16 << 10;

// These make PCRE2 read a pattern as JavaScript does.
constexpr uint32_t kJavaScriptOptions = PCRE2_UTF | PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY |
                                        PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF |
                                        PCRE2_NEVER_BACKSLASH_C;
constexpr uint32_t kJavaScriptExtras = PCRE2_EXTRA_ALT_BSUX | PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES;

template <typename T>
std::unique_ptr<T, void (*)(T*)> ownedByPcre(T* made, void (*release)(T*)) {
  if (made == nullptr) throw std::bad_alloc();
  return {made, release};
}

PCRE2_SPTR codeUnitsOf(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

int askWhetherToStop(pcre2_callout_block* /*place*/, void* must_stop) {
  return (*static_cast<std::function<bool()>*>(must_stop))() ? PCRE2_ERROR_CALLOUT : 0;
}

}  // namespace

struct Pattern::Compiled {
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code;
};

Result<Pattern> Pattern::compile(std::string_view source) {
  const auto context =
      ownedByPcre(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_compile_extra_options(context.get(), kJavaScriptExtras);
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANYCRLF);
  int fault = 0;
  PCRE2_SIZE offset = 0;
  // PCRE2's own limit on steps starts again at each place in the text, so callouts count them.
  pcre2_code* code =
      pcre2_compile(codeUnitsOf(source), source.size(), kJavaScriptOptions | PCRE2_AUTO_CALLOUT,
                    &fault, &offset, context.get());
  if (code == nullptr) {
    std::array<PCRE2_UCHAR, 256> words{};
    pcre2_get_error_message(fault, words.data(), words.size());
    return fail(Code::InvalidConfig, "{}", reinterpret_cast<const char*>(words.data()));
  }
  Pattern pattern;
  pattern.compiled_ = std::make_shared<const Compiled>(Compiled{{code, pcre2_code_free}});
  return pattern;
}

std::optional<bool> Pattern::search(std::string_view text, std::function<bool()> must_stop) const {
  const auto context = ownedByPcre(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  const auto match = ownedByPcre(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  pcre2_set_heap_limit(context.get(), kMostMatchKibibytes);
  pcre2_set_callout(context.get(), askWhetherToStop, &must_stop);
  const int found = pcre2_match(compiled_->code.get(), codeUnitsOf(text), text.size(), 0, 0,
                                match.get(), context.get());
  if (found < 0 && found != PCRE2_ERROR_NOMATCH) return {};
  return found >= 0;
}

}  // namespace postern
