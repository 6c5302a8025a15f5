#include "surface/panels.h"

namespace postern {

Json readPanels(const ConfigNode& node, const std::vector<ResultSet>& /*results*/) {
  return node.json();
}

}  // namespace postern
