#pragma once

#include "config/compiler.h"
#include "operations/base44/app.h"

// A deployment whose config names a Base44 folder as its definition.
namespace postern {

inline bool hasBase44Folder(const Config& config) { return config.file.root.contains("base44"); }

/// Writes the folder's entities, agents and functions into the config, under what the owner lays
/// over them, and compiles that. It changes no database. Blocks.
Result<Draft> compileBase44(Config& config);

/// Gives a tenant's source, or the config's if `url` is empty, the tables that the folder needs. It
/// does nothing for other deployments. Blocks.
Status keepBase44Tables(const Path& deployment, const std::string& url);

/// The text of a first config. `folder` is as the config is to name it.
std::string base44StarterConfig(const Base44App& app, const std::string& name,
                                const std::string& folder, const std::string& source);

}  // namespace postern
