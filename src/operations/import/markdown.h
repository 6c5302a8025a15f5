#pragma once

#include "base/text.h"

namespace postern {

struct DocumentPart {
  std::string title;
  std::string body;
};

/// Splits a file into the parts that are searched. A long file is cut at headings and then at
/// paragraphs, unless it `keeps_whole`. Each part has a title of its own, and an empty file has no
/// part. The title comes from the front matter, or else the first heading, or else
/// `fallback_title`.
std::vector<DocumentPart> splitDocument(const Strings& lines, const std::string& fallback_title,
                                        bool is_markdown, bool keeps_whole);

}  // namespace postern
