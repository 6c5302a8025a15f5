#include <array>

#include "operations/import/import.h"
#include "operations/import/loader.h"
#include "operations/import/spellings.h"
#include "operations/import/text_file.h"

namespace postern {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFiles = 100'000;
constexpr uintmax_t kLargestFile = 4 << 20;
constexpr auto kExtensions =
    std::to_array<std::string_view>({".md", ".markdown", ".mdx", ".txt", ".text"});

bool isPlainText(const Path& file) {
  return lowerAscii(file.extension().string()).starts_with(".t");
}

// This reads the config as it is written, since that cannot be compiled before its corpora exist.
Result<SearchTarget> findSearchTarget(const Config& config, const std::string& name) {
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  std::map<std::string, SearchTarget> targets;
  for (const ConfigNode& corpus : root["corpora"].members()) {
    std::string url;
    corpus.read(url);
    targets[corpus.key()] = {corpus.key(), std::string(kCorpusTable)};
  }
  for (const ConfigNode& tool : root["tools"].membersAsWritten()) {
    const ConfigNode search = tool["search"];
    SearchTarget target;
    search["corpus"].read(target.corpus);
    search["entity"].read(target.entity);
    search["title"].read(target.title);
    search["body"].read(target.body);
    search["source"].read(target.source);
    if (!target.corpus.empty()) {
      if (targets.contains(target.corpus)) targets.emplace(tool.key(), targets[target.corpus]);
    } else if (!target.entity.empty()) {
      targets.emplace(tool.key(), target);
      targets.emplace(target.entity, target);
    }
  }
  RETURN_IF_ERROR(problems.status());
  if (targets.contains(name)) return targets[name];
  Strings names;
  names.reserve(targets.size());
  for (const auto& [known, target] : targets) names.push_back(known);
  return fail(Code::NotFound, "{} is no corpus, no search tool and no entity that one searches. {}",
              inQuotes(name),
              names.empty() ? R"(Add one to the config's "tools".)" : suggestion(name, names));
}

bool leadsOutOf(const Path& folder, const Path& link) {
  std::error_code error;
  const Path inside = fs::canonical(link, error).lexically_relative(fs::canonical(folder, error));
  return inside.empty() || *inside.begin() == "..";
}

// Returns the documents' paths relative to the folder, sorted. Links to folders are not followed.
Result<Strings> listDocuments(const ImportContext& context, const Path& folder) {
  Strings files;
  int64_t others = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const Path& path = entry->path();
    std::error_code ignored;
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink(ignored) && leadsOutOf(folder, path)) {
      context.notice(
          fmt::format("Skipped {}, a link that leads out of the folder.", path.string()));
    } else if (entry->is_regular_file(ignored) &&
               contains(kExtensions, lowerAscii(path.extension().string()))) {
      if (entry->file_size(ignored) > kLargestFile) {
        return fail(Code::OverLimit, "{} is larger than {} MiB. Split it, or move it out.",
                    path.string(), kLargestFile >> 20);
      }
      files.push_back(path.lexically_relative(folder).generic_string());
      if (files.size() > kMostFiles)
        return fail(Code::OverLimit, "A folder has at most {} documents.", kMostFiles);
    } else if (!entry->is_directory(ignored)) {
      ++others;
    }
  }
  if (error)
    return fail(Code::NotFound, "Cannot read the folder {}: {}.", folder.string(), error.message());
  if (others > 0)
    context.notice(
        fmt::format("Skipped {} other than Markdown and text.", counted(others, "file")));
  if (files.empty()) return fail(Code::NotFound, "{} holds no .md or .txt file.", folder.string());
  std::sort(files.begin(), files.end());
  return files;
}

Result<std::vector<DocumentPart>> readDocument(const Path& file, const std::string& encoding,
                                               bool keeps_whole) {
  ASSIGN_OR_RETURN(const auto text, TextFile::open(file, encoding));
  Strings lines;
  for (std::string line;;) {
    ASSIGN_OR_RETURN(const bool found, text->next(line));
    if (!found) break;
    if (contains(line, '\0')) {
      return fail(Code::InvalidArgument, "{}: this holds a NUL character, so it is not text.",
                  text->place(text->number()));
    }
    lines.push_back(line);
  }
  return splitDocument(lines, repairUtf8(file.stem().string()), !isPlainText(file), keeps_whole);
}

Result<Destination> openSearchTarget(const ImportContext& context, const DocumentsRequest& request,
                                     const SearchTarget& target) {
  if (target.corpus.empty()) return openDestination(context, target.entity);
  if (request.names_tenant) {
    return fail(Code::NotAllowed,
                "Every tenant can search the corpus {}, so it takes no --tenant. Load what is "
                "private into an entity.",
                target.corpus);
  }
  return openCorpus(context,
                    textMember(member(context.config.file.root, "corpora"), target.corpus));
}

// Returns the columns for the source, title and body, and then the key if Postern must make it.
Result<std::vector<LoadColumn>> documentColumns(const Destination& destination,
                                                const SearchTarget& target) {
  const Entity& table = *destination.table;
  std::vector<LoadColumn> columns;
  Strings key = table.key;
  for (const std::string& name : {target.source, target.title, target.body}) {
    if (table.field(name) == nullptr)
      return fail(Code::UnknownField, "{} has no field {} to fill.", table.name, inQuotes(name));
    columns.push_back({table.field(name)});
    std::erase(key, name);
  }
  if (key.empty() || destination.makesKeys()) return columns;
  if (key.size() > 1 || !newKey(*table.field(key[0]))) {
    return fail(Code::NotAllowed, "{} needs a key that is text, a UUID, or has a default.",
                table.name);
  }
  columns.push_back({.field = table.field(key[0]), .is_for_new = true});
  return columns;
}

// Deletes the parts that a file no longer has and, with `prunes`, those of files that are gone. A
// row whose source is not a document's path came from elsewhere, and stays.
Result<int64_t> removeStaleParts(Destination& destination, Loader& loader,
                                 const SearchTarget& target, bool prunes) {
  const std::string source = "t." + quoteIdentifier(target.source);
  ASSIGN_OR_RETURN(const std::string has_file, loader.wasGiven({target.source}));
  ASSIGN_OR_RETURN(const std::string has_part, loader.wasGiven({target.source, target.title}));
  Strings reasons{has_file};
  for (const std::string_view extension : kExtensions) {
    if (prunes) {
      reasons.push_back(
          fmt::format("(lower({0}) LIKE '%{1}' AND {0} NOT LIKE '%://%')", source, extension));
    }
  }
  OwnerTransaction& database = *destination.database;
  return database.run(fmt::format("DELETE FROM {} AS t WHERE {} AND ({}) AND NOT {}",
                                  destination.loading->tableName(*destination.table),
                                  destination.owns(*destination.table, "t"), join(reasons, " OR "),
                                  has_part));
}

}  // namespace

Result<DocumentsTally> loadDocuments(const ImportContext& context,
                                     const DocumentsRequest& request) {
  ASSIGN_OR_RETURN(const SearchTarget target, findSearchTarget(context.config, request.name));
  ASSIGN_OR_RETURN(const Strings files, listDocuments(context, request.folder));
  ASSIGN_OR_RETURN(Destination destination, openSearchTarget(context, request, target));
  ASSIGN_OR_RETURN(const auto columns, documentColumns(destination, target));
  OwnerTransaction& database = *destination.database;

  std::vector<size_t> file_of_part;
  const bool keeps_whole = destination.table->isIdentifiedBy({target.source});
  const Strings match = keeps_whole ? Strings{target.source} : Strings{target.source, target.title};
  Loader loader(context, destination, columns, match, [&](int64_t part) {
    return (request.folder / files[file_of_part[part - 1]]).string();
  });
  RETURN_IF_ERROR(loader.start());
  DocumentsTally tally;
  for (size_t i = 0; i < files.size(); ++i) {
    context.progress("Reading", double(i) / double(files.size()));
    ASSIGN_OR_RETURN(auto parts,
                     readDocument(request.folder / files[i], request.encoding, keeps_whole));
    if (parts.empty()) context.notice(fmt::format("Skipped {}, which is empty.", files[i]));
    tally.files += int(!parts.empty());
    for (DocumentPart& part : parts) {
      std::vector<Value> values{tidyText(repairUtf8(files[i])), std::move(part.title),
                                std::move(part.body)};
      if (columns.back().is_for_new)
        values.emplace_back(newKey(*columns.back().field).value_or(""));
      file_of_part.push_back(i);
      RETURN_IF_ERROR(loader.add(int64_t(file_of_part.size()), std::move(values)));
    }
  }
  ASSIGN_OR_RETURN(tally.parts, loader.finish());
  ASSIGN_OR_RETURN(tally.parts.removed,
                   removeStaleParts(destination, loader, target, request.prunes));
  RETURN_IF_ERROR(database.ensureSearchIndex(destination.catalog, target));
  RETURN_IF_ERROR(database.commit());
  return tally;
}

}  // namespace postern
