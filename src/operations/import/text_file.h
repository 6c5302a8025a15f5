#pragma once

#include <fstream>
#include <memory>

#include "base/files.h"
#include "base/text.h"

namespace postern {

/// The most bytes in a line, or in a record of several lines.
constexpr size_t kLongestRecord = 4 << 20;

/// Reads the lines of a file as UTF-8, without a byte order mark. Lines end in LF, CRLF or CR.
class TextFile {
 public:
  /// `encoding` is a name that iconv knows.
  static Result<std::unique_ptr<TextFile>> open(const Path& path, const std::string& encoding);

  /// Puts the next line in `line`, without its line break, and returns whether there was one.
  Result<bool> next(std::string& line);

  /// Returns the number of the latest line, counting from 1.
  int64_t number() const { return number_; }

  /// Returns the share of the file that has been read.
  double fraction() const { return double(read_) / double(size_ + 1); }

  /// Returns "FILE, line N".
  std::string place(int64_t line) const;

 private:
  Status refill();

  Path path_;
  std::string encoding_;
  std::ifstream file_;
  std::shared_ptr<void> converter_;
  std::string raw_;  // Read and not yet converted.
  std::string text_;
  size_t at_ = 0;  // The next unread byte of text_.
  bool follows_return_ = false;
  int64_t number_ = 0;
  uintmax_t size_ = 0;
  uintmax_t read_ = 0;
};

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
