#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "http/message.h"

namespace postern {

/// Renders web/templates/NAME.html inside the layout, with the headers that every page needs. All
/// text in `values` is escaped. Null, false, empty text and an empty list skip a section.
/// {{>inner}} stands for the template that "inner_template" names.
Response renderPage(int status, std::string_view name, const Json& values);

/// Lets a rendered page run the scripts under /assets/ and frame the view.
void allowView(Response& page);

/// Formats a time, or the text that formatTime gives, as in "2026-07-21 14:32 UTC".
std::string shownTime(const std::string& time);
inline std::string shownTime(Time time) { return shownTime(formatTime(time)); }

/// Returns a 303 redirect to `location`.
Response seeOther(std::string location);

/// Returns the file that a path under /assets/ names, if there is one.
std::optional<Response> staticAsset(std::string_view path);

}  // namespace postern
