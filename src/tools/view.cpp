#include "tools/view.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"

namespace postern {
namespace {

// Joins the modules into one script, each after those that it imports. So an import must take one
// line, and top-level names must be unique among them.
std::string viewScript() {
  std::string script;
  for (const char* name : {"dom", "values", "lists", "plots", "chart", "answer", "bridge"}) {
    for (const std::string& line : split(asset(fmt::format("tools/view/{}.js", name)), '\n')) {
      if (!line.starts_with("import ")) script.append(line).append("\n");
    }
  }
  return script;
}

ViewDocument assembleView() {
  ViewDocument view{std::string(asset("tools/view/view.html")),
                    std::string(asset("tools/view/view.css")), viewScript()};
  // A checkout may have added carriage returns, which a browser drops before it hashes.
  for (std::string* text : {&view.style, &view.script}) std::erase(*text, '\r');
  boost::replace_first(view.html, "/* script */", view.script);
  boost::replace_first(view.html, "/* style */", view.style);
  return view;
}

}  // namespace

const ViewDocument& viewDocument() {
  static const ViewDocument view = assembleView();
  return view;
}

bool hasView(const Tool& tool) { return tool.named != nullptr && !tool.named->panels.is_null(); }

bool hasView(const Toolbox& toolbox) {
  return std::ranges::any_of(toolbox.tools(), [](const Tool& tool) { return hasView(tool); });
}

}  // namespace postern
