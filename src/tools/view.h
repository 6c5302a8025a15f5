#pragma once

#include "tools/toolbox.h"

namespace postern {

/// The one HTML document that draws panels. It holds no data and loads nothing.
struct ViewDocument {
  std::string html;
  std::string style;   ///< The text of its one style element, for a content policy to hash.
  std::string script;  ///< The text of its one script, for the same purpose.
};

const ViewDocument& viewDocument();

bool hasView(const Tool& tool);
bool hasView(const Toolbox& toolbox);

}  // namespace postern
