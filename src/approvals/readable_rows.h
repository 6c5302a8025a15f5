#pragma once

#include "writes/effect.h"

namespace postern {

/// Tests whether an approver could read all the rows that another person's change touches, under
/// the approver's row rules and the source's policies. It writes nothing. The editor must act as
/// the approver.
class ReadableRows {
 public:
  /// Which side of the change the source holds now.
  enum class Stage {
    Waiting,     ///< It holds `before`. What an update would make of a readable row is not tested.
    NotApplied,  ///< It holds `before`.
    Applied,     ///< It holds `after`.
    Handled,     ///< It holds `after`, but a new row has another key than in the trial.
  };

  ReadableRows(Editor& editor, const WritePlanner& reader) : editor_(editor), reader_(reader) {}

  bool readsWhole(const std::string& entity) const;

  /// Each row must be readable as the change recorded it and, if the source should hold it, as it
  /// is now. A row that cannot be tested counts as unreadable.
  Result<bool> readsAll(const std::vector<Effect>& effects, Stage stage);

 private:
  using Side = std::optional<RowImage> Effect::*;

  Result<bool> readsSide(const std::vector<Effect>& effects, Side side, Stage stage);
  Result<bool> wouldPass(const Entity& table, const Cells& row, const Filter& rule,
                         const std::vector<Effect>& effects, Side side, bool is_absent);

  Editor& editor_;
  const WritePlanner& reader_;
  std::map<std::string, std::optional<Target>> targets_;
  // Cached answers for one side.
  std::map<std::pair<const Filter*, std::string>, bool> kept_relatives_;
};

}  // namespace postern
