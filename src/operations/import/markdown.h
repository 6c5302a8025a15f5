#pragma once

#include "base/text.h"

namespace postern {

struct DocumentPart {
  std::string title;
  std::string body;
};

/// A file's lines as what is searched: one part or, if it is long and not kept whole, several, cut
/// at headings and then at paragraphs. Their titles differ. There is none if it has no words. The
/// title is that of the front matter, or else the first heading, or else `fallback_title`.
std::vector<DocumentPart> splitDocument(const Strings& lines, const std::string& fallback_title,
                                        bool is_markdown, bool keeps_whole);

}  // namespace postern
