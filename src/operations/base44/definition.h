#pragma once

#include "config/compiler.h"
#include "operations/base44/app.h"

// A deployment whose config names a Base44 folder as its definition.
namespace postern {

inline bool hasBase44Folder(const Config& config) { return config.file.root.contains("base44"); }

/// Merges the folder's entities, agents and functions into the config, under the owner's own
/// settings for them, and compiles the result. It changes no database. Blocks.
Result<Draft> compileBase44(Config& config);

/// Gives a tenant's source, or the config's if `url` is empty, the tables that the folder needs. It
/// does nothing for other deployments. Blocks.
Status keepBase44Tables(const Path& deployment, const std::string& url);

/// Returns the text of a starter config. `folder` is the path that the config is to name.
std::string base44StarterConfig(const Base44App& app, const std::string& name,
                                const std::string& folder, const std::string& source);

// The tables that hold a Base44 app's records. Postern adds tables and columns, and drops none.

/// Returns the source's catalog as extendTables will leave it. Refuses a column of another type.
/// Blocks.
Result<Catalog> catalogWithTables(const Base44App& app, const std::string& url, const Path& folder);

/// Adds the missing tables and columns, all or nothing. Blocks.
Status extendTables(const Base44App& app, const std::string& url, const Path& folder);

}  // namespace postern
