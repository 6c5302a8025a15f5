#pragma once

#include "writes/effect.h"

namespace postern {

/// Judges whether someone could read all the rows that another's change touches, by their own row
/// rules and the source's policies. It writes nothing. The editor must act as that reader.
class ReadableRows {
 public:
  /// Which side of the change the source holds now.
  enum class Stage {
    Waiting,     ///< `before`. What an update would make of a readable row is not judged.
    NotApplied,  ///< `before`.
    Applied,     ///< `after`.
    Handled,     ///< `after`, but a new row has another key than in the trial.
  };

  ReadableRows(Editor& editor, const WritePlanner& reader) : editor_(editor), reader_(reader) {}

  bool readsWhole(const std::string& entity) const;

  /// A row that should be there must be readable as it is now, and each must be as the change kept
  /// it. One that cannot be judged is not readable.
  Result<bool> readsAll(const std::vector<Effect>& effects, Stage stage);

 private:
  using Side = std::optional<RowImage> Effect::*;

  Result<bool> readsSide(const std::vector<Effect>& effects, Side side, Stage stage);
  Result<bool> wouldPass(const Entity& table, const Cells& row, const Filter& rule,
                         const std::vector<Effect>& effects, Side side, bool is_absent);

  Editor& editor_;
  const WritePlanner& reader_;
  std::map<std::string, std::optional<Target>> targets_;
  std::map<std::pair<const Filter*, std::string>, bool> kept_relatives_;  // Of one side.
};

}  // namespace postern
