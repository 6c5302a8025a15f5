#pragma once

#include <fstream>
#include <memory>

#include "base/files.h"

namespace postern {

/// No line, and no record of several lines, is longer.
constexpr size_t kLongestRecord = 4 << 20;

/// The lines of a file as UTF-8, without a byte order mark. Lines end in LF, CRLF or CR.
class TextFile {
 public:
  /// `encoding` is a name that iconv knows.
  static Result<std::unique_ptr<TextFile>> open(const Path& path, const std::string& encoding);

  /// Puts the next line in `line`, without its end, and says whether there was one.
  Result<bool> next(std::string& line);

  /// Of the latest line, from 1.
  int64_t number() const { return number_; }

  /// How much of the file has been read.
  double fraction() const { return double(read_) / double(size_ + 1); }

  /// "FILE, line N".
  std::string place(int64_t line) const;

 private:
  Status refill();

  Path path_;
  std::string encoding_;
  std::ifstream file_;
  std::shared_ptr<void> converter_;
  std::string raw_;  // Read and not yet converted.
  std::string text_;
  size_t at_ = 0;  // In text_.
  bool follows_return_ = false;
  int64_t number_ = 0;
  uintmax_t size_ = 0;
  uintmax_t read_ = 0;
};

}  // namespace postern
