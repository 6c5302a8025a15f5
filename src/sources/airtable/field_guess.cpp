#include "sources/airtable/mapping.h"

namespace postern {
namespace {

// What each kind of evidence adds to a score.
constexpr double kForName = 1.2;
constexpr double kForLink = 1.5;
constexpr double kForOptions = 0.9;
constexpr double kForPrimary = 0.7;
constexpr double kForType = 0.5;
constexpr double kAgainstComputed = 0.2;
constexpr double kLeastScore = 0.45;

// Returns a name's words, roughly in the singular. That is enough, since both sides are treated
// alike.
Strings wordsIn(std::string_view name) {
  Strings words = split(snakeCase(name), '_');
  for (std::string& word : words) {
    if (word.ends_with("ies")) word.replace(word.size() - 3, 3, "y");
    if (word.size() > 2 && word.ends_with('s')) word.pop_back();
  }
  return words;
}

// An option must match in all its words, since "Not active" is not "Active".
std::optional<std::string> meaningOf(const std::string& option, const Json& meanings) {
  for (const auto& meaning : meanings.items()) {
    if (likenessOf(option, meaning.key(), meaning.value()) == 1) return meaning.key();
  }
  return {};
}

bool mayFill(const BaseField& field, const Field& column, const Json& hint) {
  const std::string type = field.valueType();
  if (column.type == Type::Boolean && type == "singleSelect") return hint.contains("values");
  if (column.type != Type::Text) return canFill(field, {.type = column.type});
  // Contact details may fill only a field that expects them, since only that field is masked.
  if (type == "email" || type == "phoneNumber") return contains(member(hint, "types"), type);
  return field.kind() == CellKind::Text && type != "multipleAttachments" && type != "button";
}

// Maps the field's options by the hint, and returns the share of them that it understood.
double guessOptions(const Json& hint, FieldGuess& guess) {
  const Strings options = guess.field->choices();
  if (options.empty() || !hint.contains("values")) return 0;
  const bool is_flag = guess.column->type == Type::Boolean;
  Strings unknown;
  for (const std::string& option : options) {
    const auto meaning = meaningOf(option, hint["values"]);
    if (!meaning) unknown.push_back(toJson(option));
    if (is_flag) {
      guess.values[option] = meaning ? Json(*meaning == "true") : Json();
    } else if (meaning && *meaning != option) {
      guess.values[option] = *meaning;
    }
  }
  if (!unknown.empty()) {
    Strings meanings;
    for (const auto& meaning : hint["values"].items()) meanings.push_back(meaning.key());
    guess.doubts.push_back(fmt::format("no meaning is known for {}; known are {}",
                                       join(unknown, ", "), join(meanings, ", ")));
  }
  return 1 - double(unknown.size()) / double(options.size());
}

FieldGuess guessLink(const Field& column, const Json& hint, const BaseField& field,
                     const std::string& target) {
  const double likeness = std::max(likenessOf(field.name, target, member(hint, "names")),
                                   likenessOf(field.name, column.name, {}));
  FieldGuess guess{&column, &field,
                   kForLink + kForName * likeness + (field.linksToOne() ? 0.1 : 0)};
  if (likeness < 1) guess.doubts.emplace_back("matched by the table that it links to");
  if (!field.linksToOne())
    guess.doubts.emplace_back("it may link several records, and only the first is taken");
  return guess;
}

FieldGuess guessValue(const Field& column, const Json& hint, const BaseField& field,
                      const BaseTable& table) {
  FieldGuess guess{&column, &field};
  double likeness = likenessOf(field.name, column.name, member(hint, "names"));
  const double opposite = likenessOf(field.name, "", member(hint, "opposites"));
  if (opposite > likeness && field.kind() == CellKind::Flag) {
    likeness = opposite;
    guess.values = {{"true", false}, {"false", true}};
    guess.doubts.emplace_back("taken to say the opposite");
  }
  const double understood = guessOptions(hint, guess);
  const Json& types = member(hint, "types");
  const bool is_primary = contains(types, "primary") && field.id == table.primary_field;
  const bool has_type = contains(types, field.valueType());
  guess.score = kForName * likeness + (understood >= 0.5 ? kForOptions * understood : 0) +
                (is_primary ? kForPrimary : 0) + (has_type ? kForType : 0) -
                (field.isComputed() ? kAgainstComputed : 0);
  if (column.type == Type::Boolean && field.kind() != CellKind::Flag && understood == 0)
    guess.score = 0;
  if (likeness < 1) {
    const char* evidence = likeness > 0        ? "a part of its name"
                           : understood >= 0.5 ? "its options"
                           : is_primary        ? "being the primary field"
                                               : "its type alone";
    guess.doubts.insert(guess.doubts.begin(), fmt::format("matched by {}", evidence));
  }
  const Json& seconds = member(hint, "unit_seconds");
  if (field.valueType() == "duration" && seconds.is_number_integer())
    guess.divide_by = seconds.get<int64_t>();
  if (hint.contains("check")) guess.doubts.push_back(textMember(hint, "check"));
  return guess;
}

}  // namespace

double likenessOf(std::string_view name, std::string_view own, const Json& synonyms) {
  const Strings words = wordsIn(name);
  Strings candidates{std::string(own)};
  for (const Json& synonym : synonyms) {
    if (synonym.is_string()) candidates.push_back(synonym.get<std::string>());
  }
  double best = 0;
  for (const std::string& candidate : candidates) {
    const Strings wanted = wordsIn(candidate);
    if (wanted.empty()) continue;
    if (join(wanted, "") == join(words, "")) return 1;
    if (std::search(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end())
      best = 0.5;
  }
  return best;
}

std::vector<FieldGuess> guessFields(const Catalog& catalog, const Entity& entity, const Json& hints,
                                    const BaseTable& table, const TableGuesses& tables) {
  std::vector<FieldGuess> candidates;
  for (const Field& column : entity.fields) {
    if (entity.key == Strings{column.name}) continue;
    const Json& hint = member(member(hints, "fields"), column.name);
    const std::string target = linkTargetOf(catalog, entity, column.name);
    for (const BaseField& field : table.fields) {
      if (target.empty() && mayFill(field, column, hint)) {
        candidates.push_back(guessValue(column, hint, field, table));
      } else if (tables.contains(target) && field.linkedTable() == tables.at(target)->id) {
        candidates.push_back(guessLink(column, hint, field, target));
      }
    }
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const FieldGuess& a, const FieldGuess& b) { return a.score > b.score; });
  std::vector<FieldGuess> chosen;
  const auto is_taken = [&](auto FieldGuess::*part, const FieldGuess& guess) {
    return std::any_of(chosen.begin(), chosen.end(),
                       [&](const FieldGuess& one) { return one.*part == guess.*part; });
  };
  for (const FieldGuess& guess : candidates) {
    if (guess.score >= kLeastScore && !is_taken(&FieldGuess::column, guess) &&
        !is_taken(&FieldGuess::field, guess))
      chosen.push_back(guess);
  }
  for (FieldGuess& guess : chosen) {
    for (const FieldGuess& rival : candidates) {
      if (rival.column == guess.column && rival.score >= guess.score &&
          !is_taken(&FieldGuess::field, rival))
        guess.doubts.push_back(toJson(rival.field->name) + " fits as well");
    }
  }
  std::sort(chosen.begin(), chosen.end(),
            [](const FieldGuess& a, const FieldGuess& b) { return a.column < b.column; });
  return chosen;
}

}  // namespace postern
