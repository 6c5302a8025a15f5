SELECT id, name, role, region FROM {{TeamMember}} AS t
