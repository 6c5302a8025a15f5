#pragma once

#include "cli/commands.h"

namespace postern {

constexpr std::string_view kBase44Scheme = "base44:";

/// `init --source base44:FOLDER`, in a deployment's folder that exists and has no config.
Status initFromBase44(const Options& options);

}  // namespace postern
