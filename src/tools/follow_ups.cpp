#include "tools/answer.h"

namespace postern {
namespace {

constexpr size_t kMostSpellings = 5;

struct UnreadableValues {
  // Reads the one row of a plan from Planner::unreadableCounts.
  Status add(const Aggregation& counts, Rows& rows) {
    RETURN_IF_ERROR(rows.next());
    for (size_t i = 0; i < counts.outputs.size(); ++i) {
      const int64_t count = std::get<int64_t>(rows.cell(i));
      const std::string& name = counts.outputs[i].name;
      if (count == 0 || by_field.contains(name)) continue;
      by_field[name] = count;
      sentences.push_back(fmt::format(
          "{} of {} could not be read as {}.", counted(count, "value"), name,
          counts.measures[i].op == Measure::Op::UnreadableDates ? "a date" : "a number"));
    }
    return {};
  }

  Json by_field;
  Strings sentences;
};

Async<void> noteUnreadableValues(Source& source, const Planner& planner, const Plan& plan,
                                 Listing& listing) {
  UnreadableValues found;
  const std::vector<Plan> plans = planner.unreadableCounts(plan);
  for (const Plan& counts : plans) {
    const RowReader reader = [&](Rows& rows) { return found.add(*counts.aggregation(), rows); };
    const Status outcome = co_await source.read(counts, reader);
    if (outcome) continue;
    listing.notes.emplace_back(
        "The search for stored values that are not of their field's type did not finish. If there "
        "are any, filters and measures have left them out.");
    break;
  }
  if (found.sentences.empty()) co_return;
  listing.page.add("unreadable", found.by_field);
  listing.notes.push_back(join(found.sentences, " "));
  listing.notes.emplace_back(
      "Filters, date buckets and measures other than counts leave such values out, and they sort "
      "last. Tell the person that the answer may be incomplete.");
}

struct OtherSpellings {
  Status read(const Planner::CaseSearch& search, Rows& rows) {
    const Aggregation& groups = *search.plan.aggregation();
    while (true) {
      ASSIGN_OR_RETURN(const bool has_row, rows.next());
      if (!has_row) return {};
      are_there |= std::get<int64_t>(rows.cell(groups.groups.size())) > 0;
      for (size_t i = 0; i < groups.groups.size(); ++i) {
        const Cell cell = rows.cell(i);
        const auto* text = std::get_if<std::string_view>(&cell);
        if (text == nullptr || !contains(search.folded, foldCase(*text))) continue;
        std::string example = fmt::format("{} is {}", groups.outputs[i].name, inQuotes(*text));
        if (examples.size() < kMostSpellings && !contains(examples, example))
          examples.push_back(std::move(example));
      }
    }
  }

  bool are_there = false;
  Strings examples;
};

Async<void> noteLetterCase(Source& source, const Planner& planner, const Plan& plan,
                           Listing& listing) {
  const std::optional<Planner::CaseSearch> search = planner.searchInAnyCase(plan);
  if (!search) co_return;
  OtherSpellings found;
  const RowReader reader = [&](Rows& rows) { return found.read(*search, rows); };
  const Status outcome = co_await source.read(search->plan, reader);
  if (!outcome) {
    listing.notes.emplace_back(
        "Text must match in letter case. If unsure of the spelling, use $contains, which ignores "
        "case.");
  } else if (found.are_there) {
    listing.notes.push_back(fmt::format(
        "Text must match in letter case, and some rows differ only in that{}{}. Ask again with the "
        "stored spelling, or with $contains, which ignores case.",
        found.examples.empty() ? "" : ": ", join(found.examples, ", ")));
  }
}

}  // namespace

Async<void> addFollowUpNotes(Source& source, const Planner& planner, const Plan& plan,
                             Listing& listing) {
  const Selection* selection = plan.selection();
  if (!(selection != nullptr ? selection->after : plan.aggregation()->after).empty()) co_return;
  if (selection == nullptr || !selection->by_id)
    co_await noteUnreadableValues(source, planner, plan, listing);
  if (listing.found_nothing) co_await noteLetterCase(source, planner, plan, listing);
}

}  // namespace postern
