#include "operations/import/text_file.h"

#include <cerrno>
#include <cstring>

#include <iconv.h>

namespace postern {

Result<std::unique_ptr<TextFile>> TextFile::open(const Path& path, const std::string& encoding) {
  auto text = std::make_unique<TextFile>();
  text->path_ = path;
  text->encoding_ = encoding;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) && !error)
    return fail(Code::InvalidArgument, "{} is a folder or a pipe. Name a file.", path.string());
  if (!error) text->size_ = std::filesystem::file_size(path, error);
  if (!error) text->file_.open(path, std::ios::binary);
  if (!text->file_.is_open()) {
    return fail(Code::NotFound, "Cannot read {}: {}.", path.string(),
                error ? error.message() : std::strerror(errno));
  }
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return fail(Code::BadRequest, "There is no encoding {}. \"iconv -l\" lists them.",
                inQuotes(encoding));
  }
  text->converter_.reset(converter, iconv_close);
  return text;
}

// Converts the next block into text_, which stays empty at the end of the file. Bad bytes are
// refused only once the good text before them has been read, so that the error has the right line.
Status TextFile::refill() {
  constexpr size_t kBlock = 64 << 10;
  const size_t kept = raw_.size();
  raw_.resize(kept + kBlock);
  file_.read(raw_.data() + kept, kBlock);
  if (file_.bad()) return fail(Code::Unavailable, "Cannot read {}.", path_.string());
  raw_.resize(kept + file_.gcount());
  read_ += file_.gcount();

  at_ = 0;
  text_.resize(4 * raw_.size());
  char* in = raw_.data();
  char* out = text_.data();
  size_t in_left = raw_.size();
  size_t out_left = text_.size();
  iconv(converter_.get(), &in, &in_left, &out, &out_left);
  raw_.erase(0, raw_.size() - in_left);
  text_.resize(text_.size() - out_left);
  if (!text_.empty() || raw_.empty()) return {};
  return fail(
      Code::InvalidArgument,
      "{}: this is not {} text. Save it as text in UTF-8 (in a spreadsheet, \"CSV UTF-8\"), "
      "or name its encoding, as in --encoding windows-1252 or --encoding utf-16.",
      place(number_ + 1), encoding_);
}

Result<bool> TextFile::next(std::string& line) {
  line.clear();
  for (bool has_ended = false; !has_ended;) {
    if (at_ == text_.size()) RETURN_IF_ERROR(refill());
    if (text_.empty()) {
      if (line.empty()) return false;
      break;
    }
    if (std::exchange(follows_return_, false) && text_[at_] == '\n') ++at_;
    size_t end = at_;
    while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
    line.append(text_, at_, end - at_);
    has_ended = end < text_.size();
    follows_return_ = has_ended && text_[end] == '\r';
    at_ = end + (has_ended ? 1 : 0);
    if (line.size() > kLongestRecord) {
      return fail(Code::OverLimit, "{}: a line has at most {} MiB.", place(number_ + 1),
                  kLongestRecord >> 20);
    }
  }
  ++number_;
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  return true;
}

std::string TextFile::place(int64_t line) const {
  return fmt::format("{}, line {}", path_.string(), line);
}

}  // namespace postern
