#pragma once

#include <string_view>

#include "query/catalog/catalog.h"

// Guesses from names alone. They choose safe starting points, and replace no owner's decision.
namespace postern {

/// Passwords, tokens, keys, and card, bank or identity numbers.
bool looksLikeCredential(const Field& field);

/// E-mail and street addresses, and telephone numbers.
bool looksLikeContact(const Field& field);
bool looksLikeEmail(const Field& field);

/// A key such as address_id, which names a thing and holds nothing of it.
bool looksLikeId(const Entity& entity, const Field& field);

/// JSON, which may hold anything: by its type or, in a text column, by a name such as "settings".
bool looksLikeDocument(const Field& field);

/// Contact details, a person's own names, and what is private about a person, such as birth, pay or
/// health.
bool looksPersonal(const Field& field);

/// A table of sessions, tokens, keys or secrets.
bool looksLikeCredentialStore(const Entity& entity);

/// Why no default should open it: it looks like that, or like a log. Otherwise empty.
std::string_view reasonToDecideByName(const Entity& entity);

}  // namespace postern
