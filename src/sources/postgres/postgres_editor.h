#pragma once

#include "db/postgres/connection.h"
#include "sources/source.h"

namespace postern {

/// Implements Source::edit on an idle connection.
Status editPostgres(PgConnection& connection, const Publication& publication, const EditWork& work);

}  // namespace postern
